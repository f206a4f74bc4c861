"""What GMDH and GAME share: they build networks of units, and are their own formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan._threads import n_threads, thread_map
from orepan.data.classifier import decision_of
from orepan.data.dense import LARGEST, DenseEncoder, moments
from orepan.data.limits import Limits
from orepan.data.missing import Markers
from orepan.data.model import Size
from orepan.data.regressor import Regressor
from orepan.data.sections import FormulaSection, LearningCurves, Section
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label
from orepan.networks.base import Network, NetworkClassifier, checked
from orepan.networks.forms import FormulaForm
from orepan.networks.formula import Writer
from orepan.networks.rescaling import change_of_scales, converted, plain_scales, shortened, substituted
from orepan.networks.rows import DenseRows
from orepan.networks.sections import diagrams_of
from orepan.networks.units import Unit, UnitNetwork

MAX_LAYERS = Setting("max_layers", "The most layers to grow.", int, 1, 100)
N_SURVIVORS = Setting("n_survivors", "Units kept from each layer.", int, 1, 100)
ROWS_PER_UNIT = Setting(
    "rows_per_unit", "Rows that a candidate unit is fitted on; none for all.", int, 10, choices=(None,)
)
POLISH = Setting("polish", "At the end, fit all units together.", bool)

MOST_CLASSES = 100
MOST_ROWS = 30_000  # for one model; more are sampled
FOLDS = 3  # one of them validates
_POLISHING_STEPS = 100
_POLISHING_RIDGE = 5.0  # toward the coefficients that each unit had alone
_CHECKED_ROWS = 1_000  # for rounding the coefficients, and for the importances

# From training and validation rows, whose target is 0 and 1 if the flag is set, to units and a learning curve.
Builder = Callable[[DenseRows, DenseRows, bool, np.random.Generator], tuple[list[Unit], list[float]]]


class ModelRows(NamedTuple):
    """The rows of one model of an ensemble."""

    training: DenseRows
    validation: DenseRows
    polishing: DenseRows


@dataclass(eq=False, repr=False, kw_only=True)
class Inductive(Network):
    """The base of GMDH and GAME, which grow a network layer by layer.

    Attributes
    ----------
    networks_ : list
        The fitted networks, in an internal form: one for each member of the ensemble. `formula()` prints them.
    n_units_ : int
        The number of units in all networks.
    learning_curve_ : ndarray
        The validation loss as layers, or COMBI's terms, are added.
    feature_importances_ : ndarray
        Each column's share of the change in the predictions when that column is shuffled.
    """

    n_jobs: int | None = None

    def _build(self, rows: DenseRows, random: np.random.Generator) -> list[UnitNetwork]:
        """Networks over the dense columns. A numeric target comes as z-scores."""
        raise NotImplementedError

    def _working_scales(self, plain: DenseEncoder) -> DenseEncoder:
        """The columns that `_build` is given. `plain` are those of the formula."""
        return self._dense

    @property
    def _n_outputs(self) -> int:
        """Of two classes, the second's log odds say all."""
        return len(self._classes) if self._classes is not None and len(self._classes) > 2 else 1

    def _networks(
        self,
        splits: Sequence[ModelRows],
        builder: Builder,
        polish: bool,
        random: np.random.Generator,
    ) -> list[UnitNetwork]:
        """A network for each of the `splits`. Its outputs are grown apart, each class against the rest."""
        logistic = self._classes is not None
        n_outputs = self._n_outputs
        threads = n_threads(self.n_jobs)
        # Each output has its own generator, so that the result does not depend on the threads.
        generators = random.spawn(len(splits) * n_outputs)

        def build(index: int) -> tuple[list[Unit], list[float]]:
            model, output = divmod(index, n_outputs)
            training, validation, _ = splits[model]
            if logistic:
                positive_class = 1 if n_outputs == 1 else output
                training = _one_against_rest(training, positive_class)
                validation = _one_against_rest(validation, positive_class)
            return builder(training, validation, logistic, generators[index])

        built = thread_map(build, range(len(generators)), threads)
        self.learning_curve_ = _mean_curve([curve for _, curve in built])

        def join(model: int) -> UnitNetwork:
            outputs = [units for units, _ in built[model * n_outputs : (model + 1) * n_outputs]]
            network = UnitNetwork.joined(len(self._dense), outputs)
            return _polished(network, splits[model].polishing, logistic) if polish else network

        return thread_map(join, range(len(splits)), threads)

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        if rows.has_classes and len(self._classes) > MOST_CLASSES:
            raise OrepanError(
                f"{quote(self.target_name_)} has {len(self._classes):,} classes, and each needs its own network. "
                f"The limit is {MOST_CLASSES}: use LVQ or a tree."
            )
        true_target = rows.target, rows.weight
        if rows.has_classes:
            self._centre = 0.0
            self._spread = 1.0
        else:
            self._centre, self._spread = moments(rows.target, rows.weight)
            rows = replace(rows, target=(rows.target - self._centre) / (self._spread or 1.0))
        plain = plain_scales(self._dense, rows.points)
        working = self._working_scales(plain)
        networks = self._build(replace(rows, points=converted(rows.points, self._dense, working)), random)

        # The networks are rewritten in the user's own numbers, so that the formula is the model and not a copy of it.
        rows = rows.sample(_CHECKED_ROWS, random)
        points = converted(rows.points, self._dense, plain)
        factor, shift = change_of_scales(working, plain)
        self._dense = plain
        self.networks_ = []
        for network in networks:
            units = [substituted(unit, factor, shift, plain.category >= 0) for unit in network.units]
            units[-1] = units[-1].scaled(self._spread, self._centre)
            self.networks_.append(shortened(UnitNetwork.of(len(plain), units, self._n_outputs), points))
        if not rows.has_classes:
            limits = Limits.of(*true_target, self._outputs(points))
            self.networks_ = [network.within(limits.low, limits.high) for network in self.networks_]
        self.feature_importances_ = self._importances(self._answers, replace(rows, points=points))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Any:
        super().fit(X, y, sample_weight, groups)
        frame, _ = self._inputs(X, sample_weight)
        gaps = np.isnan(self.schema_.encode(frame)).any(axis=1)
        self._gaps = gaps[self._dense.source] & (self._dense.category < 0)
        return self

    def _outputs(self, points: np.ndarray) -> np.ndarray:
        """Models x rows x outputs."""
        return np.array([model.run(points.clip(-LARGEST, LARGEST)) for model in self.networks_])

    def _answers(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @property
    def n_units_(self) -> int:
        return sum(len(model.circuit.kind) for model in self.networks_)

    def _writer(self, markers: Markers) -> Writer:
        check_is_fitted(self)
        classes = [] if self._classes is None else self._classes[-self._n_outputs :]
        answers = [f"score {label(c)}" for c in classes] or [self.target_name_]
        return Writer(self._dense, self._gaps, answers, markers.numbers)

    def formula(self, model: int | None = None) -> str:
        """The model as lines of Python, in the columns' own names and units. It is exactly what `predict` computes.

        Each variable may be a number or a whole column. `model` picks one member of an ensemble, from 0.
        """
        return self._formula(self.markers, model)

    def _formula(self, markers: Markers, model: int | None = None) -> str:
        writer = self._writer(markers)
        remark = ""
        if self._classes is not None:
            classes = [repr(label(c)) for c in self._classes]
            scores = writer.names()[1]
            costs = decision_of(self).weights(self._classes)
            bonus = [0] * len(classes) if costs is None else np.log(costs).tolist()  # The scores are logarithms.
            if len(classes) > 2:
                remark = f"The largest score wins. In order, they stand for {', '.join(classes)}."
                remark += "" if costs is None else f" For the costs, first add {', '.join(map(repr, bonus))}."
            else:
                cutoff = bonus[0] - bonus[-1]
                remark = f"The answer is {classes[-1]} if {scores[0]} > {cutoff!r}, and otherwise {classes[0]}."
        return writer.text(self.networks_ if model is None else [self.networks_[model]], remark)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        diagrams = diagrams_of(self.networks_[0], self._writer(self.markers))
        formula = FormulaSection(self.formula(), len(self.networks_), self.n_units_, diagrams)
        return [replace(self._curves_section(X), models=len(self.networks_)), formula, self._learning_section()]

    def _learning_curves(self) -> LearningCurves:
        return LearningCurves("layers", 0, "loss", {"validation rows": self.learning_curve_.tolist()})

    def size(self) -> Size:
        return Size(sum(len(network.circuit.coef) for network in self.networks_), "terms")

    def reliance(self) -> np.ndarray:
        return self.feature_importances_

    def export_form(self) -> FormulaForm:
        return FormulaForm(dense=self._dense, networks=self.networks_, write=self._formula, **self._form_basis())

    def _learned(self) -> dict[str, Any]:
        return {
            "networks": [model.to_state() for model in self.networks_],
            "gaps": self._gaps,
            "importances": self.feature_importances_,
            "curve": self.learning_curve_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        self.networks_ = [
            UnitNetwork.from_state(state, len(self._dense), self._n_outputs) for state in stored["networks"]
        ]
        self._gaps = checked(stored["gaps"], len(self._dense)) > 0
        self.learning_curve_ = checked(stored["curve"], -1)
        self.feature_importances_ = checked(stored["importances"], self.n_features_in_)
        if not self.networks_:
            raise ValueError("no network")


def _one_against_rest(rows: DenseRows, positive_class: int) -> DenseRows:
    return replace(rows, target=(rows.target == positive_class).astype(float))


def _mean_curve(curves: list[list[float]]) -> np.ndarray:
    """A curve that ended early stays at its last value."""
    longest = max(len(curve) for curve in curves)
    return np.mean([curve + curve[-1:] * (longest - len(curve)) for curve in curves], axis=0)


def _polished(network: UnitNetwork, rows: DenseRows, logistic: bool) -> UnitNetwork:
    weight = rows.weight
    if not logistic:  # Over the variance of the residuals, the loss is a log likelihood, as it is for classes.
        residuals = network.run(rows.points)[:, 0] - rows.target
        weight = weight / (np.mean(residuals**2) + 1e-10)
    data = rows.points, rows.target.astype(float), weight
    return network.polished(data, logistic, _POLISHING_RIDGE, _POLISHING_STEPS)


class InductiveClassifier(Inductive, NetworkClassifier):
    def _as_scores(self, outputs: np.ndarray) -> np.ndarray:
        if len(self._classes) != 2:
            return outputs
        return np.concatenate([np.zeros_like(outputs), outputs], axis=-1)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        return self._as_scores(self._outputs(points).mean(axis=0))

    def _answers(self, points: np.ndarray) -> np.ndarray:
        return self._probabilities(points)

    def decision_function(self, X: Any) -> np.ndarray:
        """The formula's scores, in the order of `classes_`. Of two classes, the log odds of the second."""
        scores = self._in_batches(X, self._scores)[:, np.argsort(self._classes)]
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class InductiveRegressor(Regressor, Inductive):
    def _answers(self, points: np.ndarray) -> np.ndarray:
        return self._outputs(points).mean(axis=0)[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected value."""
        return self._in_batches(X, self._answers)
