"""Steps one after another, alone or before a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from types import MappingProxyType
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from orepan.data.classifier import Classifier, decision_of, gives_probabilities
from orepan.data.decision import Decision, class_rows
from orepan.data.estimator import TableEstimator, TakesGroups
from orepan.data.explanation import Explanation
from orepan.data.model import ExportForm, Model, Obstacle, Size, columns_used_by, form_of, sections_of, size_of
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.sections import Section
from orepan.data.target import encode_classes, encode_numbers
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_with, weight_parameter
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.frames import as_frame, has_names
from orepan.io.values import fold, label
from orepan.prepare.balancing import Balance
from orepan.prepare.base import ColumnStep, Step, StepTable, new_row_labels, only
from orepan.prepare.selecting import Selection
from orepan.trees import CARTRegressor, CompactTreeClassifier


def run_step(step: Any, rows: StepTable) -> StepTable:
    """Fit one of our steps, or any reducer, and return the training rows after it."""
    if isinstance(step, Step):
        return step.run(rows)
    if not hasattr(step, "fit_resample"):  # Any sampler of imbalanced-learn's kind will do.
        raise OrepanError(f"A step must be one of orepan.prepare's or a reducer, not {type(step).__name__}.")
    if rows.y is not None and rows.y.isna().any():
        raise OrepanError("A reducer needs a target in every row. Put drop-incomplete on the target before it.")
    if rows.weight is None:  # Another library's sampler may take no weights.
        X, y = step.fit_resample(rows.X, rows.y)
    else:
        X, y = step.fit_resample(rows.X, rows.y, rows.weight)
    kept = getattr(step, "sample_indices_", None)
    weight = getattr(step, "sample_weight_", None)
    index = new_row_labels(len(X)) if kept is None else rows.X.index[kept]
    return StepTable(X.set_axis(index), None if y is None else y.set_axis(index), weight)


def fit_steps(steps: Sequence[Any], rows: StepTable) -> tuple[list[Any], StepTable]:
    fitted = list(map(clone, steps))
    identifiers = Schema.learn(rows.X).identifiers if steps else frozenset[str]()
    input_groups = rows.input_groups

    def with_input_facts(table: StepTable) -> StepTable:
        """A step returns a table without them."""
        return replace(table, identifiers=identifiers, input_groups=input_groups)

    for step in fitted:
        rows = with_input_facts(run_step(step, with_input_facts(rows)))
    return fitted, rows


def without_needless_balance(steps: Sequence[Any], learner: Any) -> tuple[list[Any], Any]:
    """The compact tree finds a rare class anyway, and would only learn the copies' noise. It weights its answers."""
    others = [step for step in steps if not isinstance(step, Balance)]
    if len(others) == len(steps) or not isinstance(learner, CompactTreeClassifier):
        return list(steps), learner
    return others, clone(learner).set_params(class_weight=learner.class_weight or "balanced")


def fit_learner(learner: Any, rows: StepTable, weighted: bool) -> Any:
    """`weighted` says that the weights are the user's, and not only a reducer's, so the learner must take them."""
    if isinstance(learner, TableEstimator):  # Only our own are sure to take a weight for as many rows.
        rows = rows.merged()
    weight = rows.weight if weighted or weight_parameter(learner) else None
    return fit_with(learner, rows.X, rows.y, weight, rows.groups)


def apply_steps(fitted: Sequence[Any], X: pd.DataFrame) -> pd.DataFrame:
    """New rows as a model must see them. Steps that drop rows, add rows or add noise do nothing here."""
    for step in fitted:
        if isinstance(step, ColumnStep):
            X = step.apply(X)
    return X


@dataclass(eq=False, repr=False)
class Prepared(TakesGroups, Model):
    """What `PreparedClassifier` and `PreparedRegressor` share."""

    steps: Sequence[Any] | None = None
    estimator: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit each step in turn, and then the estimator on the prepared rows."""
        weighted = sample_weight is not None or WEIGHT_COLUMN in as_frame(X).columns
        frame, y, weight = self._training_rows(X, y, sample_weight)
        classifies = is_classifier(self)
        schema = Schema.learn(frame)
        target = encode_classes(y) if classifies else encode_numbers(y)
        y = pd.Series(pd.Categorical.from_codes(target.values, target.classes) if classifies else target.values)
        schema.encode(frame)  # It names a bad cell's row while the rows still have their labels.
        frame = frame.set_axis(schema.names, axis=1).reset_index(drop=True)
        groups = None if groups is None else pd.Series(self._training_groups(X, sample_weight, groups))
        given = StepTable(frame, y.rename(target.name), weight if weighted else None, input_groups=groups)
        usual = CompactTreeClassifier() if classifies else CARTRegressor()
        steps, learner = without_needless_balance(self.steps or (), usual if self.estimator is None else self.estimator)
        fitted, rows = fit_steps(steps, given)
        learner = fit_learner(clone(learner), rows, weighted)
        self.assemble(schema, target.name, target.classes, fitted, learner)
        self._after_fit(given, rows if any(isinstance(step, Balance) for step in steps) else None)
        return self

    def _after_fit(self, given: StepTable, balanced: StepTable | None) -> None:
        pass

    def assemble_around(self, learner: Model, fitted: Sequence[Any], schema: Schema) -> Self:
        """The model from one of ours and the steps before it, all fitted already, on a table of this `schema`."""
        return self.assemble(schema, learner.target_name_, learner._classes, fitted, learner)

    def assemble(self, schema: Schema, target: str, classes: Any, fitted: Sequence[Any], learner: Any) -> Self:
        """The model from parts that are fitted already."""
        self.steps_ = [step for step in fitted if isinstance(step, ColumnStep)]
        self.learner_ = learner
        # A column that is dropped before any step reads it must leave no categories in the model.
        leading = list(takewhile(lambda step: isinstance(step, Selection), self.steps_))
        unread = {name for step in leading for name in step.learned_["dropped"]}
        for step in leading:
            step.schema_ = step.schema_.forgetting(unread)
        self._set_schema(schema.forgetting(unread), target, classes)
        self.needed_ = self._needed()
        return self

    def _needed(self) -> Schema:
        if not (self.schema_.named and any(isinstance(step, Selection) for step in self.steps_)):
            return self.schema_
        names = set(self.steps_[-1].get_feature_names_out())
        for step in reversed(self.steps_):
            names = step.sources_of(names)
        folded = set(map(fold, names))  # A dropped twin in letter case could otherwise stand in for a needed column.
        return only([column for column in self.schema_.columns if fold(column.name) in folded])

    def _columns_read(self) -> set[str]:
        readers = [reader for reader in (*self.steps_, self.learner_) if isinstance(reader, TableEstimator)]
        return {name for reader in readers for name in reader._columns_read()}

    def prepare(self, X: Any) -> pd.DataFrame:
        """The rows as `learner_` sees them."""
        check_is_fitted(self)
        frame = self._new_rows(X)
        given = self.needed_ if has_names(frame) else self.schema_
        frame = given.select(frame, type(self).__name__).set_axis(given.names, axis=1)
        unneeded = [column for column in self.schema_.columns if column.name not in given.by_name]
        if unneeded:  # The steps expect every column, even one that they drop.
            blanks = only(unneeded).blank(len(frame)).set_axis(frame.index)
            frame = pd.concat([frame, blanks], axis=1)
        return apply_steps(self.steps_, frame)

    def predict(self, X: Any) -> np.ndarray:
        """Prepare the rows, and predict them with `learner_`."""
        prepared = self.prepare(X)
        return self.learner_.predict(prepared)

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        if self.explains:
            return self.learner_.reasons(self.prepare(X), positive)
        return super().reasons(X, positive)

    @property
    def changes_values(self) -> bool:
        """Whether `learner_` needs other values than the table has."""
        return not all(isinstance(step, Selection) for step in self.steps_)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return sections_of(self.learner_, self.prepare(X))

    def size(self) -> Size | None:
        return size_of(self.learner_)

    def columns_needed(self) -> Schema:
        return self.needed_

    def columns_used(self) -> list[str]:
        prepared = self.steps_[-1].get_feature_names_out().tolist() if self.steps_ else self.schema_.names
        used = set(columns_used_by(self.learner_, prepared))
        for step in reversed(self.steps_):
            used = step.sources_of(used)
        return [name for name in self.schema_.names if name in used]

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        return self.learner_.answers(self.prepare(X)) if isinstance(self.learner_, Model) else super().answers(X)

    @property
    def explains(self) -> bool:
        return isinstance(self.learner_, Model) and self.learner_.explains

    def explain(self, X: Any) -> list[Explanation]:
        """Explain each row in terms of the prepared columns. It says which cells a step has filled."""
        if not self.explains:
            return super().explain(X)
        prepared = self.prepare(X)
        frame = self._new_rows(X)
        given = self.needed_ if has_names(frame) else self.schema_
        was_missing = given.select(frame).set_axis(given.names, axis=1).isna()
        shared = was_missing.columns.intersection(prepared.columns)
        is_filled = was_missing[shared].to_numpy() & prepared[shared].notna().to_numpy()
        explanations = self.learner_.explain(prepared)
        return [own.with_filled(shared[filled]) for own, filled in zip(explanations, is_filled, strict=True)]

    def export_form(self) -> ExportForm | None:
        form = form_of(self.learner_)
        if form is None:
            return None
        form = replace(form, intervals=self._form_basis().get("intervals"))
        if self.changes_values:  # The markers are gone by the time that the learner sees a row.
            return replace(form, obstacles=form.obstacles | {Obstacle.STEPS})
        return replace(form, markers=self.markers)

    def to_state(self) -> dict[str, Any]:
        return self._schema_state() | {"steps": self.steps_, "learner": self.learner_}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        self.steps_ = list(stored["steps"])
        self.learner_ = stored["learner"]
        self.needed_ = self._needed()
        self.predict(self.schema_.blank(1))  # Parts that do not fit together show now, not at prediction.
        return self


@dataclass(eq=False, repr=False)
class PreparedClassifier(Classifier, Prepared):
    """Fit preparation steps and then a classifier, as one model that can be cross-validated and saved.

    Parameters
    ----------
    steps : list, optional
        Steps from `orepan.prepare`, or reducers. Those that drop rows, add rows or add noise act only in `fit`. After
        `Balance`, the predictions favour the rare classes, but counts and probabilities are those of the real rows.
    estimator : estimator, optional
        The learner. By default it is `CompactTreeClassifier()`, or `CARTRegressor()` for regression.

    Attributes
    ----------
    steps_ : list
        The fitted steps that change columns.
    learner_ : estimator
        The fitted learner.
    needed_ : Schema
        The columns that new rows must have: all but those that a step drops.

    Examples
    --------
    >>> from orepan.neighbors import KNNClassifier
    >>> from orepan.prepare import Fill
    >>> model = PreparedClassifier([Fill()], KNNClassifier()).fit([[1], [2], [9]], list("aab"))
    >>> model.predict([[np.nan], [8]]).tolist()
    ['a', 'b']
    """

    # By class, how much likelier the learner finds it than it is, after balancing. Empty if the learner knows better.
    _bias = cast("Mapping[str, float]", MappingProxyType({}))

    def _after_fit(self, given: StepTable, balanced: StepTable | None) -> None:
        costs = self.decision_.costs or decision_of(self.learner_).costs
        self._bias = {}
        if balanced is not None:
            real = class_rows(given.y, given.weight)
            bias = {name: rows / real[name] for name, rows in class_rows(balanced.y, balanced.weight).items()}
            costs = {name: factor * (costs or {}).get(name, 1.0) for name, factor in bias.items()}
            real_rows = apply_steps(self.steps_, given.X), given.y, given.weights
            if not (isinstance(self.learner_, Classifier) and self.learner_.recount(*real_rows)):
                self._bias = bias
        self.decide(replace(self.decision_, costs=costs))

    def assemble_around(self, learner: Model, fitted: Sequence[Any], schema: Schema) -> Self:
        self.decision_ = decision_of(learner)
        return super().assemble_around(learner, fitted, schema)

    def decide(self, decision: Decision) -> Self:
        if isinstance(self.learner_, Classifier):
            costs = dict(decision.costs or {})
            costs |= {name: costs.get(name, 1.0) / bias for name, bias in self._bias.items()}
            self.learner_.decide(replace(decision, costs=costs or None))
        return super().decide(decision)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        decides_itself = isinstance(self.learner_, Classifier) or (self.decision_.costs or {}) == self._bias
        return self._likeliest(X) if decides_itself else super().predict(X)

    def _likeliest(self, X: Any) -> np.ndarray:
        return Prepared.predict(self, X)

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        answers = super().answers(X)
        return answers | Model.answers(self, X) if self._bias else answers

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"bias": Decision(costs=self._bias).to_state()}

    def from_state(self, stored: dict[str, Any]) -> Self:
        if "bias" in stored:
            self._bias = Decision.from_state(stored["bias"]).costs or {}
        super().from_state(stored)
        if "decision" not in stored:  # Format 1 has none.
            self.decision_ = decision_of(self.learner_)
        return self

    @available_if(lambda self: self.estimator is None or gives_probabilities(self.estimator))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities. A class of which the steps left no rows has the probability 0."""
        prepared = self.prepare(X)
        probabilities = np.zeros((len(prepared), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, self.learner_.classes_)] = self.learner_.predict_proba(prepared)
        if not self._bias:
            return probabilities
        probabilities /= [self._bias.get(label(name), 1.0) for name in self.classes_]  # Bayes' rule
        return probabilities / probabilities.sum(axis=1, keepdims=True)


class PreparedRegressor(Regressor, Prepared):
    """Fit preparation steps and then a regressor, as one model that can be cross-validated and saved.

    It has the parameters and attributes of `PreparedClassifier`.

    Examples
    --------
    >>> from orepan.prepare import Fill
    >>> PreparedRegressor([Fill()]).fit([[1], [2], [9]], [10, 20, 90]).predict([[np.nan]]).tolist()
    [20.0]
    """
