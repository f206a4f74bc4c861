"""Random forests."""

from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import in_chunks, n_threads, thread_map
from orepan.data.classifier import Classifier
from orepan.data.explanation import Explanation
from orepan.data.model import Size
from orepan.data.schema import Schema
from orepan.data.sections import OutOfBagSection, Section
from orepan.data.target import encode_classes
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
_EXACT_IN_FLOAT32 = 2**24


@dataclass(eq=False, repr=False)
class ForestClassifier(Classifier):
    """Bagged CART trees that search a few random columns at each node (Breiman 2001, *Random Forests*).

    Parameters
    ----------
    n_estimators : int, default=100
    max_features : int or "sqrt", default="sqrt"
        How many columns that offer a test are searched at each node.
    min_samples_leaf : float, default=1
    random_state : int or None, default=0
    n_jobs : int, optional
        Threads to use; every core by default.

    Attributes
    ----------
    oob_score_ : float
        The accuracy on each row of the trees that did not draw it. It is NaN if there is no such row.
    feature_importances_ : array
        Each column's share of the entropy that tests remove, averaged over the trees.
    """

    n_estimators: int = 100
    max_features: int | str = "sqrt"
    min_samples_leaf: float = 1
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (
        Setting("n_estimators", "How many trees.", int, 1, 10_000),
        Setting("max_features", "Columns searched at each node.", int, 1, 10**6, ("sqrt",)),
        Setting("min_samples_leaf", "Rows that each branch must have.", float, 1),
        RANDOM_STATE,
        N_JOBS,
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y, weight = self._training_rows(X, y, sample_weight)
        schema = Schema.learn(frame)
        target = encode_classes(y)
        threads = n_threads(self.n_jobs)
        assert target.classes is not None
        training = rank_table(schema, schema.encode(frame), target.values, len(target.classes), weight, threads)
        max_features = int(len(schema.columns) ** 0.5) if self.max_features == "sqrt" else int(self.max_features)
        policy = CART_POLICY._replace(min_leaf=float(self.min_samples_leaf), max_features=max_features)

        # Whole counts are exact in float32, which halves the forest's memory.
        dtype = float if training.ranked.has_missing.any() or weight.sum() >= _EXACT_IN_FLOAT32 else np.float32
        votes = np.zeros((len(weight), len(target.classes)), np.int32)
        voting = Lock()

        def grow(seed: int) -> Tree:
            n_draws = _bootstrap(weight, seed)
            # A bootstrap sample is a weighting of the rows, so the columns are sorted once for all trees.
            in_bag = n_draws > 0
            rows = training.subset(in_bag)._replace(weight=n_draws.compress(in_bag).astype(float), seed=seed)
            tree = grow_tree(training, rows, policy, near_midpoint, 1, dtype)
            out_of_bag = np.flatnonzero(n_draws == 0)
            labels = tree.labels(training.columns.take(out_of_bag, axis=1))
            with voting:
                votes[out_of_bag, labels] += 1
            return tree

        # Each tree has its own seed, and votes are whole numbers, so the order of the threads changes nothing.
        seeds = np.random.default_rng(self.random_state).integers(2**62, size=self.n_estimators).tolist()
        self.trees_ = thread_map(grow, seeds, threads)
        has_votes = np.any(votes, axis=1)
        right = np.argmax(votes, axis=1) == target.values
        self.oob_score_ = float(np.average(right[has_votes], weights=weight[has_votes])) if has_votes.any() else np.nan
        self._set_schema(schema, target.name, target.classes)
        return self

    def _shares(self, columns: np.ndarray) -> np.ndarray:
        def mean_answer(rows: slice) -> np.ndarray:
            chunk = np.ascontiguousarray(columns[:, rows])
            return sum((tree.answers(chunk) for tree in self.trees_), np.zeros(1)) / len(self.trees_)

        return np.vstack(in_chunks(mean_answer, max(columns.shape[1], 1), n_threads(self.n_jobs), _ROWS_PER_TASK))

    def _likeliest(self, X: Any) -> np.ndarray:
        shares = self._shares(self._encode(X))
        return self._classes[most_likely(shares)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The mean of the trees' class shares, in the order of `classes_`."""
        return self._shares(self._encode(X))[:, np.argsort(self._classes)]

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        total = np.sum([tree.importances(self.n_features_in_) for tree in self.trees_], axis=0)
        return total / (total.sum() or 1.0)

    def describers(self) -> list[Describer]:
        check_is_fitted(self)
        costs = self._costs
        return [
            Describer(replace(tree, costs=costs), self.schema_, self.target_name_, self._classes)
            for tree in self.trees_
        ]

    def recount(self, X: Any, y: Any, weight: np.ndarray) -> bool:
        columns = self._encode(X)
        label = pd.Index(self._classes).get_indexer(y)
        self.trees_ = thread_map(
            lambda tree: recounted(tree, columns, label, weight), self.trees_, n_threads(self.n_jobs)
        )
        self.oob_score_ = np.nan  # It was of other rows.
        return True

    def explain(self, X: Any) -> list[Explanation]:
        """For each row: the trees' votes, and a small change that alters the answer."""
        columns = self._encode(X)
        return explain_forest(self.describers(), self._shares, columns)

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
        self._load_schema_state(stored, classifies=True)
        self.trees_ = [state.restore(arrays, self.schema_, self._classes) for arrays in stored["trees"]]
        self.oob_score_ = np.nan if stored["oob_score"] is None else float(stored["oob_score"])
        if not self.trees_:
            raise ValueError("the forest has no trees")
        return self


def _bootstrap(weight: np.ndarray, seed: int) -> np.ndarray:
    """How often each row is drawn. A row of weight 3 is three times as likely."""
    random = np.random.default_rng(seed)
    if (weight == 1).all():
        return np.bincount(random.integers(len(weight), size=len(weight)), minlength=len(weight))
    return random.multinomial(max(round(weight.sum()), 1), weight / weight.sum())
