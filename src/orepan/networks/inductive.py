"""What GMDH and GAME share: they build networks of units, and are their own formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan._threads import n_threads, thread_map
from orepan.data.dense import LARGEST, DenseEncoder, moments
from orepan.data.missing import Markers
from orepan.data.model import FormulaForm, Size
from orepan.data.sections import FormulaSection, LearningCurves, Section
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label
from orepan.networks.base import Network, NetworkClassifier, checked
from orepan.networks.formula import Writer, change_of_scales, converted, plain_scales, shortened, substituted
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
_SPRING = 5.0
_CHECKED_ROWS = 1_000

# From training and validation rows, whose target is 0 and 1 if the flag is set, to units and a learning curve.
Builder = Callable[[DenseRows, DenseRows, bool, np.random.Generator], tuple[list[Unit], list[float]]]


@dataclass(eq=False, repr=False, kw_only=True)
class Inductive(Network):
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
        splits: Sequence[tuple[DenseRows, DenseRows, DenseRows]],
        builder: Builder,
        polish: bool,
        random: np.random.Generator,
    ) -> list[UnitNetwork]:
        """One for each set of training, validation and polishing rows, with a model for each class."""
        logistic = self._classes is not None
        width = self._n_outputs
        threads = n_threads(self.n_jobs)
        generators = random.spawn(len(splits) * width)

        def build(task: int) -> tuple[list[Unit], list[float]]:
            parts = splits[task // width][:2]
            own = task % width + (width == 1)
            training, validation = (replace(p, target=(p.target == own) * 1.0) if logistic else p for p in parts)
            return builder(training, validation, logistic, generators[task])

        def join(m: int) -> UnitNetwork:
            network = UnitNetwork.joined(len(self._dense), [units for units, _ in built[m * width : (m + 1) * width]])
            if not polish:
                return network
            rows = splits[m][2]
            noise = 1 if logistic else np.mean((network.run(rows.points)[:, 0] - rows.target) ** 2) + 1e-10
            data = rows.points, rows.target.astype(float), rows.weight / noise
            return network.polished(data, logistic, _SPRING, _POLISHING_STEPS)

        built = thread_map(build, range(len(generators)), threads)
        longest = max(len(curve) for _, curve in built)
        self.learning_curve_ = np.mean([curve + curve[-1:] * (longest - len(curve)) for _, curve in built], axis=0)
        return thread_map(join, range(len(splits)), threads)

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        if rows.has_classes and len(self._classes) > MOST_CLASSES:
            raise OrepanError(
                f"{quote(self.target_name_)} has {len(self._classes):,} classes, and each needs its own network. "
                f"The limit is {MOST_CLASSES}: use LVQ or a tree."
            )
        self._centre, self._spread = (0.0, 1.0) if rows.has_classes else moments(rows.target, rows.weight)
        if not rows.has_classes:
            rows = replace(rows, target=(rows.target - self._centre) / (self._spread or 1.0))
        plain = plain_scales(self._dense, rows.points)
        working = self._working_scales(plain)
        networks = self._build(replace(rows, points=converted(rows.points, self._dense, working)), random)
        rows = rows.sample(_CHECKED_ROWS, random)
        points, (factor, shift) = converted(rows.points, self._dense, plain), change_of_scales(working, plain)
        self._dense = plain
        self.networks_ = []
        for network in networks:
            units = [substituted(unit, factor, shift, plain.category >= 0) for unit in network.units]
            units[-1] = units[-1].scaled(self._spread, self._centre)
            self.networks_.append(shortened(UnitNetwork.of(len(plain), units, self._n_outputs), points))
        self.feature_importances_ = self._importances(self._answers, replace(rows, points=points))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Any:
        super().fit(X, y, sample_weight, groups)
        gaps = np.isnan(self.schema_.encode(self._inputs(X, sample_weight)[0])).any(axis=1)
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
            if len(classes) > 2:
                remark = f"The largest score wins. In order, they stand for {', '.join(classes)}."
            else:
                remark = f"The answer is {classes[-1]} if {scores[0]} > 0, and otherwise {classes[0]}."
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
        return FormulaForm(write=self._formula, **self._form_basis())

    def _learned(self) -> dict[str, Any]:
        return {
            "networks": [model.to_state() for model in self.networks_],
            "gaps": self._gaps,
            "importances": self.feature_importances_,
            "curve": self.learning_curve_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        self.networks_ = [UnitNetwork.from_state(own, len(self._dense), self._n_outputs) for own in stored["networks"]]
        self._gaps = checked(stored["gaps"], len(self._dense)) > 0
        self.learning_curve_ = checked(stored["curve"], -1)
        self.feature_importances_ = checked(stored["importances"], self.n_features_in_)
        if not self.networks_:
            raise ValueError("no network")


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
        scores = self._each_part(X, self._scores)[:, np.argsort(self._classes)]
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class InductiveRegressor(RegressorMixin, Inductive):
    def _answers(self, points: np.ndarray) -> np.ndarray:
        return self._outputs(points).mean(axis=0)[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        return self._each_part(X, self._answers)
