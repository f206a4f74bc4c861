"""A short ordered list of rules."""

from dataclasses import dataclass
from math import inf
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from orepan._threads import n_threads
from orepan.data.classifier import Classifier
from orepan.data.explanation import Explanation
from orepan.data.model import Size
from orepan.data.schema import Schema
from orepan.data.sections import Section
from orepan.formatting import percent, rows_text
from orepan.io.values import label, plain
from orepan.stats import wilson_interval
from orepan.trees.c45 import C45Classifier
from orepan.trees.engine.tree import decided, most_likely
from orepan.trees.forms import RulesForm
from orepan.trees.inspection.conditions import Condition, joined
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.explaining import explain_rules
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.rules import Rule, RuleList
from orepan.trees.inspection.sections import rules_section
from orepan.trees.pruning.simplifying import Clause, covered, simplify

_NO_ROWS = 1e-9  # gives a rule that no training row reaches its class


@dataclass(eq=False, repr=False)
class RuleListClassifier(Classifier):
    """A short decision list from C4.5's rules: the first rule that a row meets decides (Quinlan 1993).

    Each rule of the unpruned tree drops the conditions that it does not need. The rules are then ordered by
    reliability, and those that prevent few errors are removed. A missing value meets no condition.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the pessimistic error estimate. Smaller values drop more conditions.
    min_samples_leaf : float, default=2
        The weight that at least two branches of a test must have, in the tree that the rules come from.

    Attributes
    ----------
    clauses_ : list
        The rules in their order, in an internal form. `rules()` gives them as text.
    counts_ : ndarray
        Rules x classes: the weight of the training rows that each rule decides.

    Examples
    --------
    >>> RuleListClassifier().fit([[1], [2], [3], [7], [8]], list("aaabb")).rules()
    if x0 > 3 then y = b (2 rows, 100% right)
    otherwise y = a (3 rows, 100% right)
    """

    confidence: float = 0.25
    min_samples_leaf: float = 2
    n_jobs: int | None = None

    settings = tuple(
        setting for setting in C45Classifier.settings if setting.name in ("confidence", "min_samples_leaf", "n_jobs")
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow an unpruned C4.5 tree, and simplify its rules."""
        self._check_settings()
        grower = C45Classifier(
            min_samples_leaf=self.min_samples_leaf, prune=False, n_jobs=self.n_jobs, class_weight=self.class_weight
        )
        training, target = grower._prepare(X, y, sample_weight)
        self.decision_ = grower.decision_
        assert target.classes is not None
        costs = self.decision_.weights(target.classes)
        weighted = training if costs is None else training.reweighted(costs)
        tree = grower._build(weighted, target, n_threads(self.n_jobs), Log())
        describer = Describer(tree, training.schema, target.name, target.classes)
        classes = target.values.astype(np.int64)
        self.clauses_ = simplify(describer, training.columns, classes, weighted.rows.weight, self.confidence)
        self._set_schema(training.schema, target.name, target.classes)
        self._count(training.columns, classes, training.rows.weight)
        return self

    def _count(self, columns: np.ndarray, classes: np.ndarray, weight: np.ndarray) -> None:
        self.counts_ = np.zeros((len(self.clauses_), len(self._classes)))
        np.add.at(self.counts_, (self._first_fitting(columns), classes), np.where(classes < 0, 0.0, weight))
        for place in np.flatnonzero(~self.counts_.any(axis=1)):
            self.counts_[place, self.clauses_[place].label] = _NO_ROWS

    def recount(self, X: Any, y: Any, weight: np.ndarray) -> bool:
        self._count(self._encode(X), pd.Index(self._classes).get_indexer(y), weight)
        return True

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        """The conditions of the rule that decides."""
        texts = np.array([joined(clause.conditions) or "no rule fits" for clause in self.clauses_], object)
        return texts[self._first_fitting(self._encode(X))]

    def _first_fitting(self, columns: np.ndarray) -> np.ndarray:
        named = dict(zip(self.schema_.names, columns, strict=True))
        first = np.zeros(columns.shape[1], np.int64)
        # Backwards, so that an earlier rule overwrites a later one.
        for place in reversed(range(len(self.clauses_))):
            first[covered(self.clauses_[place].conditions, named, len(first))] = place
        return first

    @property
    def answers_(self) -> np.ndarray:
        """Rules x classes: the class shares of the training rows that each rule decides."""
        return self.counts_ / self.counts_.sum(axis=1, keepdims=True)

    def _shares(self, columns: np.ndarray) -> np.ndarray:
        return self.answers_[self._first_fitting(columns)]

    def _likeliest(self, X: Any) -> np.ndarray:
        shares = self._shares(self._encode(X))
        return self._classes[most_likely(shares)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, from the rule that decides it, in the order of `classes_`."""
        return self._shares(self._encode(X))[:, np.argsort(self._classes)]

    def rules(self) -> RuleList:
        """The rules, in the order in which they are tried. Their figures count the training rows that each decides."""
        check_is_fitted(self)
        labels = decided(self.answers_, self._costs)
        return RuleList(self._rule(place, class_) for place, class_ in enumerate(labels))

    def _rule(self, place: int, class_: int) -> Rule:
        rows = round(float(self.counts_[place].sum()), 6)  # The rounding drops `_NO_ROWS`.
        accuracy = float(self.answers_[place, class_])
        return Rule(
            conditions=self.clauses_[place].conditions,
            prediction=plain(self._classes[class_]),
            leaf=place,
            rows=rows,
            coverage=rows / float(self.counts_.sum()),
            accuracy=accuracy,
            interval=wilson_interval(accuracy * rows, rows),
            spread=None,
            target=self.target_name_,
            answer=label(self._classes[class_]),
            evidence=f"{rows_text(rows)}, {percent(accuracy)} right" if rows else "no rows",
            bare="otherwise",
        )

    def explain(self, X: Any) -> list[Explanation]:
        """For each row: the rule that decides, and a small change that alters the answer."""
        columns = self._encode(X)
        frame = self.schema_.select(self._new_rows(X))
        return explain_rules(
            self.rules(), self._first_fitting, self.answers_, self._classes, self.schema_, frame, columns, self._costs
        )

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [rules_section(self.rules(), self._classes, "list")]

    def size(self) -> Size:
        return Size(len(self.clauses_), "rules")

    def export_form(self) -> RulesForm:
        return RulesForm(rules=self.rules(), counts=self.counts_, **self._form_basis())

    def _columns_read(self) -> set[str]:
        return {condition.column.name for clause in self.clauses_ for condition in clause.conditions}

    def to_state(self) -> dict[str, Any]:
        rules = [
            [_condition_state(condition, self.schema_) for condition in clause.conditions] for clause in self.clauses_
        ]
        return self._schema_state() | {"rules": rules, "counts": self.counts_}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, classifies=True)
        self.counts_ = np.array(stored["counts"], float)
        rules = stored["rules"]
        sound = (self.counts_ >= 0).all() and np.isfinite(self.counts_).all() and self.counts_.any(axis=1).all()
        if rules[-1] or not sound or self.counts_.shape != (len(rules), len(self._classes)):
            raise ValueError("the rules do not add up")
        labels = most_likely(self.answers_).tolist()
        self.clauses_ = []
        for rule, class_ in zip(rules, labels, strict=True):
            conditions = tuple(_restore_condition(condition, self.schema_) for condition in rule)
            self.clauses_.append(Clause(conditions, class_))
        return self


def _condition_state(condition: Condition, schema: Schema) -> dict[str, Any]:
    """JSON has no infinity, so an open end is None."""
    return {
        "column": schema.names.index(condition.column.name),
        "low": None if abs(condition.low) == inf else condition.low,
        "high": None if abs(condition.high) == inf else condition.high,
        "categories": sorted(condition.codes),
    }


def _restore_condition(stored: dict[str, Any], schema: Schema) -> Condition:
    column = schema.columns[stored["column"]]
    codes = frozenset(map(int, stored["categories"]))
    low = -inf if stored["low"] is None else float(stored["low"])
    high = inf if stored["high"] is None else float(stored["high"])
    if column.nominal != bool(codes) or not codes <= set(range(len(column.categories))) or not low < high:
        raise ValueError("a condition does not fit its column")
    return Condition(column, low, high, codes)
