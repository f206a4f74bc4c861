"""Layers of weighted sums, trained by gradient steps with momentum."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax

from orepan.networks.base import checked, in_parts
from orepan.networks.rows import DenseRows

# Each with its slope, as a function of its output. A step has none, and passes the error on as it is.
ACTIVATIONS: dict[str, Any] = {
    "tanh": (np.tanh, lambda out: 1 - out**2),
    "sigmoid": (expit, lambda out: out * (1 - out)),
    "saturating": (lambda net: net.clip(-1, 1), lambda out: np.abs(out) < 1),
    "linear": (lambda net: net, lambda out: 1.0),
    "step": (lambda net: 1.0 * (net > 0), lambda out: 1.0),
}
_LONGEST_GRADIENT = 5.0  # longer ones are cut back, so that no input can make the weights overflow
# in an epoch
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


class Perceptron:
    """All parameters are one vector, of which each layer's weights, biases and steepness are views.

    An `output` of "softmax" is trained by cross-entropy, and any other by the delta rule.
    """

    def __init__(self, sizes: list[int], activation: str, output: str, learns_steepness: bool = False) -> None:
        self.sizes = sizes
        self.activation = activation
        self.output = output
        self.learns_steepness = learns_steepness
        self.parameters = np.zeros(sum((n_in + 2) * n_out for n_in, n_out in pairwise(sizes)))
        self.layers = self._views(self.parameters)
        self._gradient = np.zeros_like(self.parameters)
        self._slopes = self._views(self._gradient)
        for _, _, steepness in self.layers:
            steepness[:] = 1.0

    def __reduce__(self) -> Any:  # Views would be copied apart.
        return Perceptron.restored, (self.parameters, self.sizes, self.activation, self.output)

    @classmethod
    def restored(cls, parameters: Any, sizes: list[int], activation: str, output: str) -> "Perceptron":
        parameters = checked(parameters, sum((n_in + 2) * n_out for n_in, n_out in pairwise(sizes)))
        network = cls(sizes, activation, output)
        network.parameters[:] = parameters
        return network

    def _views(self, vector: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        shapes = [(n_in + 2, n_out) for n_in, n_out in pairwise(self.sizes)]
        parts = np.split(vector, np.cumsum([a * b for a, b in shapes])[:-1])
        blocks = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        return [(block[:-2], block[-2], block[-1]) for block in blocks]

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
                inputs.append(ACTIVATIONS[self.activation][0](steepness * sums[-1]))
        return inputs, sums

    def scores(self, points: np.ndarray) -> np.ndarray:
        """The weighted sums of the output layer."""
        return np.vstack([self._forward(points[part])[1][-1] for part in in_parts(len(points), max(self.sizes))])

    def loss(self, rows: DenseRows) -> float:
        scores = self.scores(rows.points)
        wanted = rows.target[:, None] == np.arange(self.sizes[-1])
        if self.output == "softmax":
            return float(np.average(-log_softmax(scores, axis=1)[wanted], weights=rows.weight))
        return float(
            np.average(((ACTIVATIONS[self.output][0](scores) - wanted) ** 2).sum(axis=1), weights=rows.weight) / 2
        )

    def gradient(self, points: np.ndarray, label: np.ndarray, weight_decay: float = 0.0) -> np.ndarray:
        """Of the mean loss, plus half the decay times the squared weights. The next call overwrites it."""
        inputs, sums = self._forward(points)
        if self.output == "softmax":
            error = np.exp(sums[-1] - sums[-1].max(axis=1, keepdims=True))
            slope = 1.0
            error /= error.sum(axis=1, keepdims=True)
        else:
            function, derivative = ACTIVATIONS[self.output]
            error = function(sums[-1]).copy()
            slope = derivative(error)
        error[np.arange(len(label)), label] -= 1
        error *= slope / len(label)
        for k in reversed(range(len(self.layers))):
            (weights, _, steepness), (of_weights, of_bias, of_steepness) = self.layers[k], self._slopes[k]
            if k < len(self.layers) - 1:
                error *= ACTIVATIONS[self.activation][1](inputs[k + 1])
                if self.learns_steepness:
                    of_steepness[:] = (error * sums[k]).sum(axis=0) + weight_decay * (steepness - 1)
                    error *= steepness
            np.add(inputs[k].T @ error, weight_decay * weights, out=of_weights)
            error.sum(axis=0, out=of_bias)
            error = error @ weights.T if k else error
        return self._gradient

    def train(
        self, rows: DenseRows, validation: DenseRows | None, schedule: Schedule, random: np.random.Generator
    ) -> tuple[np.ndarray, str]:
        """Epochs x the loss on training rows (and on validation rows), and why it stopped."""
        batch = min(schedule.batch_size, len(rows))
        velocity = np.zeros_like(self.parameters)
        steps = int(np.clip(len(rows) // batch, _FEWEST_STEPS, _MOST_STEPS))
        watched = [part.sample(_MEASURED_ROWS, random) for part in (rows, validation) if part is not None]
        curve = list[list[float]]()
        best = self.parameters.copy()
        best_epoch = 0
        reason = "epochs"
        for epoch in range(schedule.n_epochs):
            before = self.parameters.copy()
            rate = schedule.learning_rate * (1 + np.cos(np.pi * epoch / schedule.n_epochs)) / 2
            for drawn in rows.draws(steps * batch, random).reshape(steps, batch):
                gradient = self.gradient(rows.points[drawn], rows.target[drawn], schedule.weight_decay)
                velocity *= schedule.momentum
                velocity -= rate / max(1.0, np.sqrt(gradient @ gradient) / _LONGEST_GRADIENT) * gradient
                self.parameters += velocity
            curve.append([self.loss(part) for part in watched])
            if validation is None or curve[-1][1] <= curve[best_epoch][1]:
                best = self.parameters.copy()
                best_epoch = epoch
            reasons = {
                "error": curve[-1][0] <= schedule.target_error,
                "weight change": np.abs(self.parameters - before).max() <= schedule.least_change,
                "validation": epoch - best_epoch >= schedule.patience,
            }
            if (reason := next((name for name, met in reasons.items() if met), reason)) != "epochs":
                break
        self.parameters[:] = best
        return np.array(curve), reason
