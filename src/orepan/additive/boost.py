"""Gradient boosting: scikit-learn fits it, and the model holds its trees as our own."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import in_chunks, n_threads, openmp_threads
from orepan.additive.base import Additive, AdditiveClassifier, AdditiveRegressor, EncodedRows
from orepan.additive.boosted_trees import Inputs, coarsened
from orepan.additive.forms import BoostedForm
from orepan.additive.links import Link, Scale, n_outputs_for
from orepan.data.dense import moments
from orepan.data.limits import Limits
from orepan.data.model import Size
from orepan.evaluation.splitters import inner_folds
from orepan.trees.engine import state
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.describe import Describer

# Rows count as far as they tell something: of classes, twice those outside the commonest.
_VALIDATED_FROM = 5_000  # such rows; a smaller table cannot spare any, and gets a fixed number of rounds
_VALIDATION_FOLDS = 10
_MOST_ROUNDS = 300
# For a number, two classes and more: that number, and the root of the rows for each leaf. Two classes say least.
_USUAL = {0: (150, 4), 2: (60, 6), 3: (70, 4)}
# The leaves, and the rows in each, grow with the root of the rows, between these.
_LEAVES = (4, 31)
_ROWS_IN_LEAF = (2, 20)
_SEARCHED_COLUMNS = 0.5  # at each node
_RIDGE = 5.0
_CELLS_WORTH_THREADS = 200_000  # On a smaller table, OpenMP's threads only wait for each other.
_ROWS_PER_TASK = 16_384


@dataclass(eq=False, repr=False)
class _Boost(Additive):
    n_rounds: int | None = None
    learning_rate: float = 0.1
    max_leaves: int | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (
        Setting("n_rounds", "How many trees for each class; none suits the table.", int, 1, 10_000, (None,)),
        Setting("learning_rate", "The share of each tree's answer that counts.", float, 1e-4, 1),
        Setting("max_leaves", "Leaves in a tree; none suits the table's size.", int, 2, 1_000, (None,)),
        RANDOM_STATE,
        N_JOBS,
    )

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        n_outputs = n_outputs_for(classes)
        centre, spread = (0.0, 1.0) if rows.n_classes else moments(rows.target, rows.weight)
        self.start_ = np.full(n_outputs, centre)
        self.trees_: list[list[Tree]] = [[] for _ in range(n_outputs)]
        if np.ptp(rows.target) and not np.isnan(rows.columns).all():
            # scikit-learn keeps gradients in four bytes, so a number must be on a scale near 1.
            booster, inputs = self._boosted(
                rows if rows.n_classes else replace(rows, target=(rows.target - centre) / spread)
            )
            self.start_ += spread * booster._baseline_prediction.ravel()
            self.trees_ = [
                [inputs.tree_of(own, spread) for own in trees] for trees in zip(*booster._predictors, strict=True)
            ]
        self.link_ = Link(Scale.LOG_ODDS)
        if not rows.n_classes:
            fitted = self._sums(np.ascontiguousarray(rows.columns[:, :: 1 + len(rows) // _ROWS_PER_TASK]))
            self.link_ = Link(Scale.VALUE, limits=Limits.of(rows.target, rows.weight, fitted))

    def _boosted(self, rows: EncodedRows) -> tuple[Any, Inputs]:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        telling = 2 * (len(rows) - np.bincount(rows.target).max()) if rows.n_classes else len(rows)
        held = np.zeros(len(rows), bool)
        if self.n_rounds is None and telling >= _VALIDATED_FROM:
            held = self._validation_rows(rows)
        training = ~held if held.any() else slice(None)
        inputs = Inputs.of(rows.schema, rows.columns[:, training])
        points = inputs.points(rows.columns)
        rounds, root_per_leaf = _USUAL[min(rows.n_classes, 3)]
        kind = HistGradientBoostingClassifier if rows.n_classes else HistGradientBoostingRegressor
        booster = kind(
            learning_rate=self.learning_rate,
            max_iter=self.n_rounds or (_MOST_ROUNDS if held.any() else rounds),
            max_leaf_nodes=self.max_leaves or int(np.clip(telling**0.5 / root_per_leaf, *_LEAVES)),
            min_samples_leaf=int(np.clip(len(rows) ** 0.5 / 5, *_ROWS_IN_LEAF)),
            max_features=_SEARCHED_COLUMNS,
            l2_regularization=_RIDGE if rows.n_classes <= 2 else _RIDGE / rows.n_classes,
            categorical_features=inputs.nominal,
            early_stopping=bool(held.any()),
            random_state=self.random_state,
        )
        weight = None if (rows.weight == 1).all() else rows.weight
        if weight is not None:
            points = coarsened(points)
        validation = {"X_val": points[held], "y_val": rows.target[held]} if held.any() else {}
        if validation and weight is not None:
            validation["sample_weight_val"] = weight[held]
        with openmp_threads(n_threads(self.n_jobs) if points.size > _CELLS_WORTH_THREADS else 1):
            booster.fit(
                points[training], rows.target[training], None if weight is None else weight[training], **validation
            )
        return booster, inputs

    def _validation_rows(self, rows: EncodedRows) -> np.ndarray:
        random = np.random.default_rng(self.random_state)
        held = inner_folds(rows.columns.T, rows.target, not rows.n_classes, rows.groups, _VALIDATION_FOLDS, random) == 0
        if rows.n_classes:  # Every class must be learned.
            held &= np.isin(rows.target, rows.target[~held])
        return held

    def _sums(self, columns: np.ndarray) -> np.ndarray:
        def of_chunk(rows: slice) -> np.ndarray:
            chunk = np.ascontiguousarray(columns[:, rows])
            zeros = np.zeros((chunk.shape[1], 1))
            return np.hstack([sum((tree.answers(chunk) for tree in trees), zeros) for trees in self.trees_])

        return self.start_ + np.vstack(
            in_chunks(of_chunk, max(columns.shape[1], 1), n_threads(self.n_jobs), _ROWS_PER_TASK)
        )

    def _answers(self, columns: np.ndarray) -> np.ndarray:
        return self.link_.answers(self._sums(columns))

    @property
    def _all_trees(self) -> list[Tree]:
        return [tree for trees in self.trees_ for tree in trees]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the loss that the tests remove."""
        check_is_fitted(self)
        gains = np.zeros(len(self.schema_.columns))
        for tree in self._all_trees:
            np.add.at(gains, tree.nodes.column, tree.summary[:, 1])
        return self.schema_.by_source(gains / (gains.sum() or 1.0))

    def size(self) -> Size:
        return Size(sum(tree.n_leaves for tree in self._all_trees), "leaves")

    def export_form(self) -> BoostedForm:
        trees = [
            [Describer(replace(tree, routes_missing=True), self.schema_, self.target_name_, None) for tree in own]
            for own in self.trees_
        ]
        return BoostedForm(start=self.start_, trees=trees, link=self.link_, **self._form_basis())

    def _columns_read(self) -> set[str]:
        return {self.schema_.names[j] for tree in self._all_trees for j in tree.tested}

    def to_state(self) -> dict[str, Any]:
        trees = [list(map(state.arrays_of, own)) for own in self.trees_]
        return self._schema_state() | {"start": self.start_, "trees": trees, "link": self.link_.to_state()}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        self.start_ = np.array(stored["start"], float)
        self.trees_ = [[state.restore(arrays, self.schema_, None) for arrays in own] for own in stored["trees"]]
        self.link_ = Link.from_state(stored["link"], is_classifier(self))
        n_outputs = n_outputs_for(self._classes)
        if not (self.start_.shape == (len(self.trees_),) == (n_outputs,) and np.isfinite(self.start_).all()):
            raise ValueError("the trees do not fit the classes")
        return self


@dataclass(eq=False, repr=False)
class BoostClassifier(AdditiveClassifier, _Boost):
    """Gradient-boosted trees for classification.

    It has the parameters and attributes of `BoostRegressor`.

    Examples
    --------
    >>> X = [[x] for x in range(100)]
    >>> BoostClassifier(n_rounds=5).fit(X, ["low"] * 50 + ["high"] * 50).predict([[5], [95]]).tolist()
    ['low', 'high']
    """


class BoostRegressor(AdditiveRegressor, _Boost):
    """Gradient-boosted trees (Friedman 2001), by scikit-learn's histogram boosting.

    The model is accurate, but too large to read.

    Parameters
    ----------
    n_rounds : int, optional
        The number of boosting rounds. By default it depends on the table: a large one holds out a tenth of its rows for
        early stopping.
    learning_rate : float, default=0.1
        The shrinkage: the factor on each tree's answer.
    max_leaves : int, optional
        The largest number of leaves in a tree. By default it is from 4 on a small table to 31 on a large one.
    random_state : int or None, default=0
    n_jobs : int, optional
        Threads to use; every core by default.

    Attributes
    ----------
    trees_ : list of lists of Tree
        The trees of each output. A number or two classes have one output; more classes have one each.
    start_ : ndarray
        Each output's initial value, to which its trees are added.
    link_ : Link
        The function from those sums to probabilities or to the predicted number.

    Examples
    --------
    >>> X = [[x] for x in range(100)]
    >>> model = BoostRegressor(n_rounds=10, learning_rate=0.8).fit(X, [10] * 50 + [30] * 50)
    >>> model.predict([[5], [95]]).round().tolist()
    [10.0, 30.0]
    """
