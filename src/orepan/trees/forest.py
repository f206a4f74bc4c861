"""Random forests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import in_chunks, n_threads, pool, thread_map
from orepan.data.classifier import Classifier, decision_of
from orepan.data.explanation import Explanation
from orepan.data.model import Model, Size
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.sections import OutOfBagSection, Section
from orepan.data.target import encode_classes, encode_numbers
from orepan.trees.cart import CART_POLICY
from orepan.trees.engine import state
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.ranking import rank_table
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree, most_likely, recounted
from orepan.trees.forms import TreesForm
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.explaining import explain_forest

_ROWS_PER_TASK = 8_192
_ROWS_WORTH_THREADS = 800  # A smaller tree is mostly Python's work, and threads only get in each other's way.
_EXACT_IN_FLOAT32 = 2**24
_SEARCHED_COLUMNS: dict[str, Callable[[int], int]] = {"sqrt": lambda n: int(n**0.5), "half": lambda n: n // 2 + 1}


@dataclass(eq=False, repr=False)
class _Forest(Model):
    n_estimators: int = 100
    max_features: int | str = "sqrt"
    min_samples_leaf: float = 1
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (
        Setting("n_estimators", "How many trees.", int, 1, 10_000),
        Setting("max_features", "Columns searched at each node.", int, 1, 10**6, tuple(_SEARCHED_COLUMNS)),
        Setting("min_samples_leaf", "Rows that each branch must have.", float, 1),
        RANDOM_STATE,
        N_JOBS,
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow each tree on a bootstrap sample of the rows."""
        frame, y, weight = self._training_rows(X, y, sample_weight)
        schema = Schema.learn(frame).with_date_parts(frame)
        target = encode_classes(y) if is_classifier(self) else encode_numbers(y)
        n_classes = 0 if target.classes is None else len(target.classes)
        threads = n_threads(self.n_jobs)
        training = rank_table(schema, schema.encode(frame), target.values, n_classes, weight, threads)
        max_features = self.max_features
        if isinstance(max_features, str):
            max_features = _SEARCHED_COLUMNS[max_features](len(schema.columns))
        policy = CART_POLICY._replace(min_leaf=float(self.min_samples_leaf), max_features=int(max_features))

        # Whole counts are exact in float32, which halves the forest's memory.
        are_whole = n_classes and not training.ranked.has_missing.any() and weight.sum() < _EXACT_IN_FLOAT32
        dtype = np.float32 if are_whole else float

        def grow(seed: int) -> tuple[Tree, np.ndarray, np.ndarray]:
            n_draws = _bootstrap(weight, seed)
            # A bootstrap sample is a weighting of the rows, so the columns are sorted once for all trees.
            in_bag = n_draws > 0
            rows = training.subset(in_bag)._replace(weight=n_draws.compress(in_bag).astype(float), seed=seed)
            tree = grow_tree(training, rows, policy, near_midpoint, 1, dtype)
            out_of_bag = np.flatnonzero(n_draws == 0)
            columns = training.columns.take(out_of_bag, axis=1)
            return tree, out_of_bag, tree.labels(columns) if n_classes else tree.answers(columns)[:, 0]

        # Each tree has its own seed, and they are counted in order, so the threads change nothing.
        seeds = np.random.default_rng(self.random_state).integers(2**62, size=self.n_estimators).tolist()
        self.trees_ = []
        tally = np.zeros((len(weight), n_classes or 2))  # votes for each class; or the answers' number and their sum
        with pool(threads if len(weight) >= _ROWS_WORTH_THREADS else 1) as executor:
            for tree, out_of_bag, answers in executor.map(grow, seeds):
                self.trees_.append(tree)
                tally[out_of_bag, answers if n_classes else 0] += 1
                if not n_classes:
                    tally[out_of_bag, 1] += answers
        judged = tally.any(axis=1)
        self.oob_score_ = (
            self._out_of_bag(tally[judged], target.values[judged], weight[judged]) if judged.any() else np.nan
        )
        self._set_schema(schema, target.name, target.classes)
        return self

    def _out_of_bag(self, tally: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
        raise NotImplementedError

    def _mean_answers(self, columns: np.ndarray) -> np.ndarray:
        def mean_answer(rows: slice) -> np.ndarray:
            chunk = np.ascontiguousarray(columns[:, rows])
            return sum((tree.answers(chunk) for tree in self.trees_), np.zeros(1)) / len(self.trees_)

        return np.vstack(in_chunks(mean_answer, max(columns.shape[1], 1), n_threads(self.n_jobs), _ROWS_PER_TASK))

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        total = np.sum([tree.importances(len(self.schema_.columns)) for tree in self.trees_], axis=0)
        return self.schema_.by_source(total / (total.sum() or 1.0))

    def describers(self) -> list[Describer]:
        check_is_fitted(self)
        costs = None if self._classes is None else decision_of(self).weights(self._classes)
        return [
            Describer(replace(tree, costs=costs), self.schema_, self.target_name_, self._classes)
            for tree in self.trees_
        ]

    def explain(self, X: Any) -> list[Explanation]:
        """For each row: the trees' answers, and a small change that alters the forest's."""
        columns = self._encode(X)
        return explain_forest(self.describers(), self._mean_answers, columns)

    def describe(self, X: pd.DataFrame) -> list[Section]:
        return [] if np.isnan(self.oob_score_) else [OutOfBagSection(self.oob_score_)]

    def size(self) -> Size:
        return Size(sum(tree.n_leaves for tree in self.trees_), "leaves")

    def reliance(self) -> np.ndarray:
        return self.feature_importances_

    def export_form(self) -> TreesForm:
        return TreesForm(trees=self.describers(), is_forest=True, **self._form_basis())

    def _columns_read(self) -> set[str]:
        return {self.schema_.names[j] for tree in self.trees_ for j in tree.tested}

    def to_state(self) -> dict[str, Any]:
        score = None if np.isnan(self.oob_score_) else self.oob_score_
        return self._schema_state() | {"trees": list(map(state.arrays_of, self.trees_)), "oob_score": score}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        self.trees_ = [state.restore(arrays, self.schema_, self._classes) for arrays in stored["trees"]]
        self.oob_score_ = np.nan if stored["oob_score"] is None else float(stored["oob_score"])
        if not self.trees_:
            raise ValueError("the forest has no trees")
        return self


@dataclass(eq=False, repr=False)
class ForestClassifier(Classifier, _Forest):
    """Bagged CART trees that search a few random columns at each node (Breiman 2001, *Random Forests*).

    Parameters
    ----------
    n_estimators : int, default=100
    max_features : int, "sqrt" or "half", default="sqrt"
        How many columns are searched at each node. A column that offers no test there does not count.
    min_samples_leaf : float, default=1
    random_state : int or None, default=0
    n_jobs : int, optional
        Threads to use; every core by default.

    Attributes
    ----------
    oob_score_ : float
        The out-of-bag accuracy, or R squared for a regressor: each row is predicted by the trees that did not draw it.
        It is NaN if every tree drew every row.
    feature_importances_ : ndarray
        Each column's share of the impurity that the tests remove, averaged over the trees.
    trees_ : list of Tree
        The fitted trees.

    Examples
    --------
    >>> X = [[x] for x in range(20)]
    >>> ForestClassifier(n_estimators=10).fit(X, ["low"] * 10 + ["high"] * 10).predict([[2], [17]]).tolist()
    ['low', 'high']
    """

    def _out_of_bag(self, tally: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
        return float(np.average(tally.argmax(axis=1) == target, weights=weight))

    def _likeliest(self, X: Any) -> np.ndarray:
        shares = self._mean_answers(self._encode(X))
        return self._classes[most_likely(shares)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The mean of the trees' class shares, in the order of `classes_`."""
        return self._mean_answers(self._encode(X))[:, np.argsort(self._classes)]

    def recount(self, X: Any, y: Any, weight: np.ndarray) -> bool:
        columns = self._encode(X)
        label = pd.Index(self._classes).get_indexer(y)
        self.trees_ = thread_map(
            lambda tree: recounted(tree, columns, label, weight), self.trees_, n_threads(self.n_jobs)
        )
        self.oob_score_ = np.nan  # It was of other rows.
        return True


@dataclass(eq=False, repr=False)
class ForestRegressor(Regressor, _Forest):
    """A random forest for regression.

    It has the parameters and attributes of `ForestClassifier`, with the defaults `max_features="half"` and
    `min_samples_leaf=2`.

    Examples
    --------
    >>> X = [[x] for x in range(40)]
    >>> ForestRegressor(n_estimators=10).fit(X, [10] * 20 + [30] * 20).predict([[2], [37]]).round().tolist()
    [10.0, 30.0]
    """

    max_features: int | str = "half"
    min_samples_leaf: float = 2

    def _out_of_bag(self, tally: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
        unit = float(np.abs(target).max()) or 1.0  # Squares of very small numbers would be 0.
        predicted = tally[:, 1] / tally[:, 0]
        return float(r2_score(target / unit, predicted / unit, sample_weight=weight)) if len(target) > 1 else np.nan

    def predict(self, X: Any) -> np.ndarray:
        """The mean of the trees' answers."""
        return self._mean_answers(self._encode(X))[:, 0]


def _bootstrap(weight: np.ndarray, seed: int) -> np.ndarray:
    """How often each row is drawn. A row of weight 3 is three times as likely."""
    random = np.random.default_rng(seed)
    if (weight == 1).all():
        return np.bincount(random.integers(len(weight), size=len(weight)), minlength=len(weight))
    return random.multinomial(max(round(weight.sum()), 1), weight / weight.sum())
