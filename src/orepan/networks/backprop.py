"""A multilayer perceptron, trained by backpropagation."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from orepan._settings import Setting
from orepan.data.model import Size
from orepan.data.sections import LearningCurves, LearningSection
from orepan.errors import OrepanError
from orepan.networks.base import COMMON, Network, NetworkClassifier, NetworkRegressor, checked
from orepan.networks.perceptron import Perceptron, Schedule
from orepan.networks.rows import DenseRows

_MOST_WEIGHTS = 10_000_000
_FOLDS = 100  # so that whole folds can make up any validation share


@dataclass(eq=False, repr=False)
class _Backprop(Network):
    hidden_layer_sizes: int | tuple[int, ...] = (100,)
    activation: str = "tanh"
    learning_rate: float = 0.1
    momentum: float = 0.9
    weight_decay: float = 1.0
    batch_size: int = 64
    learn_steepness: bool = False
    n_epochs: int = 100
    target_error: float = 0.0
    least_change: float = 0.0
    validation_share: float = 0.0
    patience: int = 20

    settings = (
        Setting("hidden_layer_sizes", "Neurons in each hidden layer.", int, 1, 10_000, many=True),
        Setting("activation", "The hidden neurons' function.", choices=("tanh", "sigmoid", "saturating")),
        Setting("learning_rate", "The first step.", float, 1e-6, 10),
        Setting("momentum", "The share of a step that the next one repeats.", float, 0, 0.999),
        Setting("weight_decay", "The cost of large weights.", float, 0, 1_000),
        Setting("batch_size", "Rows for one step.", int, 1),
        Setting("learn_steepness", "Let each hidden neuron learn its steepness.", bool),
        Setting("n_epochs", "The most passes over the rows.", int, 1, 100_000),
        Setting("target_error", "Stop at this loss.", float, 0),
        Setting("least_change", "Stop when no weight moves more in a pass.", float, 0),
        Setting("validation_share", "Hold this share out, and stop when it no longer gains.", float, 0, 0.5),
        Setting("patience", "Passes to wait for such a gain.", int, 1),
        *COMMON,
    )

    @property
    def _sizes(self) -> list[int]:
        return [
            len(self._dense),
            *np.atleast_1d(self.hidden_layer_sizes).tolist(),
            1 if self._classes is None else len(self._classes),
        ]

    @property
    def _output(self) -> str:
        return "linear" if self._classes is None else "softmax"

    def _train(self, rows: DenseRows, random: np.random.Generator) -> None:
        n_weights = sum(n_in * n_out for n_in, n_out in pairwise(self._sizes))
        if n_weights > _MOST_WEIGHTS:
            raise OrepanError(f"That is {n_weights:,} weights, over the limit of {_MOST_WEIGHTS:,}. Use fewer neurons.")
        self._network = Perceptron(self._sizes, self.activation, self._output, self.learn_steepness)
        self._network.randomise(random)
        training = rows
        validation = None
        if self.validation_share:
            fold = rows.held_out(_FOLDS, random)
            n_held_folds = self.validation_share * (fold.max() + 1)
            training, validation = rows.split((fold >= 0) & (fold < n_held_folds))
        schedule = Schedule(
            learning_rate=self.learning_rate,
            momentum=self.momentum,
            weight_decay=self.weight_decay / len(rows),  # The gradient is that of the mean loss, not of the sum.
            batch_size=self.batch_size,
            n_epochs=self.n_epochs,
            target_error=self.target_error,
            least_change=self.least_change,
            patience=self.patience,
        )
        self._curves, self.stopped_by_ = self._network.train(training, validation, schedule, random)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._network.scores(points)

    @property
    def learning_curve_(self) -> np.ndarray:
        return self._curves[:, 0]

    @property
    def validation_curve_(self) -> np.ndarray | None:
        return self._curves[:, 1] if self._curves.shape[1] > 1 else None

    @property
    def coefs_(self) -> list[np.ndarray]:
        return [layer.weights for layer in self._network.layers]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [layer.bias for layer in self._network.layers]

    @property
    def steepness_(self) -> list[np.ndarray]:
        return [layer.steepness for layer in self._network.layers[:-1]]

    def _learning_section(self) -> LearningSection:
        return replace(super()._learning_section(), layers=self._sizes, stopped_by=self.stopped_by_)

    def _learning_curves(self) -> LearningCurves:
        learning = super()._learning_curves()
        if self.validation_curve_ is not None:
            learning.curves["validation rows"] = self.validation_curve_.tolist()
        return learning

    def size(self) -> Size:
        return Size(sum(weights.size for weights in self.coefs_), "weights")

    def reliance(self) -> np.ndarray:
        return self.feature_importances_

    def _learned(self) -> dict[str, Any]:
        return {
            "parameters": self._network.parameters,
            "curves": self._curves,
            "stopped_by": self.stopped_by_,
            "importances": self.feature_importances_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        self._network = Perceptron.restored(stored["parameters"], self._sizes, self.activation, self._output)
        self._curves = checked(stored["curves"], -1, -1)
        self.stopped_by_ = str(stored["stopped_by"])
        self.feature_importances_ = checked(stored["importances"], self.n_features_in_)


@dataclass(eq=False, repr=False)
class BackpropClassifier(_Backprop, NetworkClassifier):
    """A multilayer perceptron, trained by backpropagation with momentum (Rumelhart, Hinton and Williams 1986).

    The output layer is a softmax, and the loss is the cross-entropy.

    Parameters
    ----------
    hidden_layer_sizes : int or tuple of int, default=(100,)
    activation : {"tanh", "sigmoid", "saturating"}, default="tanh"
        The activation function of the hidden neurons. "saturating" is linear from -1 to 1, and constant beyond.
    learning_rate : float, default=0.1
        The initial learning rate. It falls to 0 over `n_epochs`.
    momentum : float, default=0.9
    weight_decay : float, default=1
        The L2 penalty. Half of this times the squared weights is added to the loss, which is summed over the rows.
    batch_size : int, default=64
        The number of rows in a mini-batch.
    learn_steepness : bool, default=False
        Let each hidden neuron learn a factor on its input.
    n_epochs : int, default=100
        The largest number of passes over the rows.
    target_error : float, default=0
        Stop when the training loss falls to this value.
    least_change : float, default=0
        Stop when no weight changes by more than this in an epoch.
    validation_share : float, default=0
        Hold out this share of the rows for early stopping.
    patience : int, default=20
        Stop when the validation loss has not fallen for this many epochs, and restore the best weights.

    Attributes
    ----------
    coefs_ : list of ndarray
        The weights of each layer.
    intercepts_ : list of ndarray
        The biases of each layer.
    steepness_ : list of ndarray
        For each hidden layer, each neuron's factor on its input.
    learning_curve_ : ndarray
        The training loss after each epoch.
    validation_curve_ : ndarray or None
        The validation loss after each epoch, if rows were held out.
    stopped_by_ : str
        What ended the training: "epochs", "error", "weight change" or "validation".
    feature_importances_ : ndarray
        Each column's share of the change in the predictions when that column is shuffled.

    Examples
    --------
    >>> BackpropClassifier(4).fit([[0], [1], [9], [10]], list("aabb")).predict([[2], [8]]).tolist()
    ['a', 'b']
    """

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        self._train(rows, random)
        self.feature_importances_ = self._importances(self._probabilities, rows)


@dataclass(eq=False, repr=False)
class BackpropRegressor(_Backprop, NetworkRegressor):
    """A multilayer perceptron for regression. It has one linear output, and minimises the squared error of z-scores.

    It has the parameters and attributes of `BackpropClassifier`, with the default `learning_rate=0.03`.

    Examples
    --------
    >>> X, y = [[x] for x in range(40)], [2 * x for x in range(40)]
    >>> BackpropRegressor(4).fit(X, y).score(X, y) > 0.9
    True
    """

    learning_rate: float = 0.03

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        self._train(self._standardised(rows), random)
        self._set_limits(rows)
        self.feature_importances_ = self._importances(self._answers, rows)
