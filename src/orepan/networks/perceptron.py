"""Layers of weighted sums, trained by gradient steps with momentum."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from orepan.networks.base import checked, row_batches
from orepan.networks.rows import DenseRows, wanted_outputs


class Activation(NamedTuple):
    function: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray | float]  # as a function of the output


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda out: 1 - out**2),
    "sigmoid": Activation(expit, lambda out: out * (1 - out)),
    "saturating": Activation(lambda net: net.clip(-1, 1), lambda out: np.abs(out) < 1),
    "linear": Activation(lambda net: net, lambda out: 1.0),
    # A step has no slope, and passes the error on as it is: that is the perceptron rule.
    "step": Activation(lambda net: (net > 0).astype(float), lambda out: 1.0),
}
_LONGEST_GRADIENT = 5.0  # longer ones are cut back, so that no input can make the weights overflow
# The batches in an epoch.
_FEWEST_STEPS = 8
_MOST_STEPS = 200
_MEASURED_ROWS = 2_000


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    momentum: float
    weight_decay: float
    batch_size: int
    n_epochs: int
    target_error: float = 0.0
    least_change: float = 0.0
    patience: int = 20


class DenseLayer(NamedTuple):
    weights: np.ndarray  # inputs x neurons
    bias: np.ndarray
    steepness: np.ndarray


def _shapes(sizes: list[int]) -> list[tuple[int, int]]:
    """Of each layer's parameters: a row for each input, one for the biases and one for the steepness."""
    return [(n_in + 2, n_out) for n_in, n_out in pairwise(sizes)]


def _n_parameters(sizes: list[int]) -> int:
    return sum(n_rows * n_columns for n_rows, n_columns in _shapes(sizes))


class Perceptron:
    """All parameters are one vector, of which each layer's weights, biases and steepness are views.

    An `output` of "softmax" is trained by cross-entropy, and any other by the delta rule.
    """

    def __init__(self, sizes: list[int], activation: str, output: str, learns_steepness: bool = False) -> None:
        self.sizes = sizes
        self.activation = activation
        self.output = output
        self.learns_steepness = learns_steepness
        self.parameters = np.zeros(_n_parameters(sizes))
        self.layers = self._views(self.parameters)
        self._gradient = np.zeros_like(self.parameters)
        self._layer_gradients = self._views(self._gradient)
        for layer in self.layers:
            layer.steepness[:] = 1.0

    def __reduce__(self) -> Any:  # Views would be copied apart.
        return Perceptron.restored, (self.parameters, self.sizes, self.activation, self.output)

    @classmethod
    def restored(cls, parameters: Any, sizes: list[int], activation: str, output: str) -> "Perceptron":
        parameters = checked(parameters, _n_parameters(sizes))
        network = cls(sizes, activation, output)
        network.parameters[:] = parameters
        return network

    def _views(self, vector: np.ndarray) -> list[DenseLayer]:
        layers = []
        start = 0
        for n_rows, n_columns in _shapes(self.sizes):
            block = vector[start : start + n_rows * n_columns].reshape(n_rows, n_columns)
            layers.append(DenseLayer(block[:-2], block[-2], block[-1]))
            start += block.size
        return layers

    def randomise(self, random: np.random.Generator) -> None:
        for weights, _, _ in self.layers:
            weights[:] = random.uniform(-1, 1, weights.shape) * np.sqrt(6 / sum(weights.shape))  # Glorot and Bengio

    def _forward(self, points: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """What goes into each layer, and its weighted sums."""
        inputs = [points]
        sums = []
        for weights, bias, steepness in self.layers:
            sums.append(inputs[-1] @ weights + bias)
            if len(sums) < len(self.layers):
                inputs.append(ACTIVATIONS[self.activation].function(steepness * sums[-1]))
        return inputs, sums

    def scores(self, points: np.ndarray) -> np.ndarray:
        """The weighted sums of the output layer."""
        scores = []
        for batch in row_batches(len(points), max(self.sizes)):
            _, sums = self._forward(points[batch])
            scores.append(sums[-1])
        return np.vstack(scores)

    def loss(self, rows: DenseRows) -> float:
        scores = self.scores(rows.points)
        wanted = rows.wanted(self.sizes[-1])
        if self.output == "softmax":
            return float(np.average(-log_softmax(scores, axis=1)[wanted > 0], weights=rows.weight))
        squared_error = ((ACTIVATIONS[self.output].function(scores) - wanted) ** 2).sum(axis=1)
        return float(np.average(squared_error, weights=rows.weight) / 2)

    def gradient(self, points: np.ndarray, target: np.ndarray, weight_decay: float = 0.0) -> np.ndarray:
        """Of the mean loss, plus half the decay times the squared weights. The next call overwrites it."""
        inputs, sums = self._forward(points)
        if self.output == "softmax":
            output = np.exp(sums[-1] - sums[-1].max(axis=1, keepdims=True))
            output /= output.sum(axis=1, keepdims=True)
            slope: np.ndarray | float = 1.0  # The softmax's slope cancels against that of the cross-entropy.
        else:
            output = ACTIVATIONS[self.output].function(sums[-1])
            slope = ACTIVATIONS[self.output].slope(output)
        delta = (output - wanted_outputs(target, self.sizes[-1])) * (slope / len(target))

        for k in reversed(range(len(self.layers))):
            layer = self.layers[k]
            gradient = self._layer_gradients[k]
            if k < len(self.layers) - 1:
                delta *= ACTIVATIONS[self.activation].slope(inputs[k + 1])
                if self.learns_steepness:  # It decays toward 1, not 0.
                    gradient.steepness[:] = (delta * sums[k]).sum(axis=0) + weight_decay * (layer.steepness - 1)
                    delta *= layer.steepness
            np.add(inputs[k].T @ delta, weight_decay * layer.weights, out=gradient.weights)
            delta.sum(axis=0, out=gradient.bias)
            if k > 0:
                delta = delta @ layer.weights.T
        return self._gradient

    def train(
        self, rows: DenseRows, validation: DenseRows | None, schedule: Schedule, random: np.random.Generator
    ) -> tuple[np.ndarray, str]:
        """Epochs x the loss on training rows (and on validation rows), and why it stopped."""
        batch = min(schedule.batch_size, len(rows))
        velocity = np.zeros_like(self.parameters)
        steps = int(np.clip(len(rows) // batch, _FEWEST_STEPS, _MOST_STEPS))
        watched = [rows.sample(_MEASURED_ROWS, random)]
        if validation is not None:
            watched.append(validation.sample(_MEASURED_ROWS, random))
        curve = list[list[float]]()
        best = self.parameters.copy()
        best_epoch = 0
        reason = "epochs"
        for epoch in range(schedule.n_epochs):
            before = self.parameters.copy()
            rate = schedule.learning_rate * (1 + np.cos(np.pi * epoch / schedule.n_epochs)) / 2  # cosine annealing
            for drawn in rows.draws(steps * batch, random).reshape(steps, batch):
                gradient = self.gradient(rows.points[drawn], rows.target[drawn], schedule.weight_decay)
                clipping = max(1.0, np.sqrt(gradient @ gradient) / _LONGEST_GRADIENT)
                velocity *= schedule.momentum
                velocity -= rate / clipping * gradient
                self.parameters += velocity
            curve.append([self.loss(sample) for sample in watched])
            if validation is None or curve[-1][1] <= curve[best_epoch][1]:
                best = self.parameters.copy()
                best_epoch = epoch
            if curve[-1][0] <= schedule.target_error:
                reason = "error"
                break
            if np.abs(self.parameters - before).max() <= schedule.least_change:
                reason = "weight change"
                break
            if epoch - best_epoch >= schedule.patience:
                reason = "validation"
                break
        self.parameters[:] = best
        return np.array(curve), reason
