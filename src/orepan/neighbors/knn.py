"""The nearest-neighbour classifier and regressor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from orepan._settings import N_JOBS, Setting
from orepan._threads import n_threads
from orepan.data.classifier import Classifier
from orepan.data.model import Model, Size
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.target import encode_classes, encode_numbers
from orepan.errors import OrepanError
from orepan.neighbors.index import Index, Space
from orepan.neighbors.kernels.duplicates import group_duplicates
from orepan.neighbors.kernels.vote import Ballot, average, vote
from orepan.neighbors.kernels.voters import Queries
from orepan.neighbors.metrics import METRIC, Metric

N_NEIGHBORS = Setting("n_neighbors", "How many nearest rows vote.", int, 1, 1_000)
_QUARTILES = (0.25, 0.5, 0.75)
_WINNER_LEAD = 1 + 1e-12  # so that the largest probability names the predicted class, even in a tie


@dataclass(eq=False, repr=False)
class NearestNeighbors(Model):
    """What the classifier and the regressor share: they hold the training rows, and search them.

    Attributes
    ----------
    metric_ : Metric
        The distance, with the column scales that it learned from the training rows.
    n_rows_ : int
        The number of rows that the model holds.
    """

    n_neighbors: int = 1
    metric: str = "heom"
    n_jobs: int | None = None

    settings = (N_NEIGHBORS, METRIC, N_JOBS)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the metric, and store the rows."""
        self._store_rows(*self._learn_metric(X, y, sample_weight))
        _, weight = self._inputs(X, sample_weight)
        self._row_numbers = np.flatnonzero(weight)  # Rows of weight 0 are not stored, but keep their numbers.
        return self

    def fit_reduced(self, whole: tuple[Any, Any, Any], reduced: tuple[Any, Any, Any]) -> Self:
        """Learn the metric from the `whole` X, y and weights, but store only the `reduced` ones."""
        metric, *_ = self._learn_metric(*whole)
        frame, y, weight = Model._training_rows(self, *reduced)  # A classifier's decision stays that of the whole.
        target = y.to_numpy(float) if self._classes is None else pd.Index(self._classes).get_indexer(y.astype(object))
        return self._store_rows(metric, self.schema_.points(frame), target, weight)

    def _learn_metric(self, X: Any, y: Any, sample_weight: Any) -> tuple[Metric, np.ndarray, np.ndarray, np.ndarray]:
        frame, y, weight = self._training_rows(X, y, sample_weight)
        schema = Schema.learn(frame)
        target = encode_classes(y) if is_classifier(self) else encode_numbers(y)
        points = schema.encode(frame).T  # The metric reads whole columns, so they stay contiguous.
        self._set_schema(schema, target.name, target.classes)
        # The metric judges categories by classes, for which a number's quarters stand in.
        label = target.values
        if target.classes is None:
            label = np.searchsorted(np.quantile(label, _QUARTILES, weights=weight, method="inverted_cdf"), label)
        metric = Metric.learn(self.metric, schema, points, label, weight, n_threads(self.n_jobs))
        return metric, np.ascontiguousarray(points), target.values, weight

    def _store_rows(self, metric: Metric, points: np.ndarray, target: np.ndarray, weight: np.ndarray) -> Self:
        if metric.ignored.any():  # The model must not hold values that it does not use.
            points = np.where(metric.ignored, np.nan, points)
        self.metric_ = metric
        self._points = points
        self._target = target
        self._weight = weight
        self._row_numbers = np.arange(len(points))
        # Equal rows are searched as one: the first of them has the weight of all, and the others are off.
        first_equal = self._merge_equal_rows()
        self._voter_weight = np.bincount(first_equal, weight, len(points))
        space = Space.of(metric, points, n_threads(self.n_jobs))
        self._tree = space.index(points, on=self._voter_weight > 0).tree
        return self

    def _merge_equal_rows(self) -> np.ndarray:
        """Work out what each row answers, and return the row that answers for it."""
        raise NotImplementedError

    @property
    def _index(self) -> Index:
        return Index(self._tree, n_threads(self.n_jobs))

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the nearest training rows, and their numbers. Without X, each training row's others."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        N_NEIGHBORS.check(k)
        queries = None if X is None else np.ascontiguousarray(self._encode(X).T)
        n_candidates = len(self._points) - 1 if X is None else len(self._points)
        if not n_candidates:
            raise OrepanError("The only training row has no neighbours.")
        # Duplicates are off for the vote, but here each is a neighbour.
        index = self._index.among(np.ones(len(self._points), bool))
        neighbours, measures = index.nearest(min(k, n_candidates), queries)
        return self.metric_.distance(measures), self._row_numbers[neighbours]

    @property
    def n_rows_(self) -> int:
        return len(self._points)

    def size(self) -> Size:
        return Size(self.n_rows_, "rows")

    def _columns_read(self) -> list[str]:
        return [name for name, ignored in zip(self.schema_.names, self.metric_.ignored, strict=True) if not ignored]

    def to_state(self) -> dict[str, Any]:
        rows = {"points": self._points, "label": self._target, "weight": self._weight}
        return self._schema_state() | {"metric": self.metric_.to_state(), **rows}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, is_classifier(self))
        points = self.schema_.check_points(stored["points"])
        weight = np.array(stored["weight"], float)
        target = stored["label"].astype(float if self._classes is None else np.int64, casting="safe")
        is_known = np.isfinite(target) if self._classes is None else (target >= 0) & (target < len(self._classes))
        sound = (is_known & (weight > 0) & (weight < np.inf)).all()
        if not (sound and len(points) and target.shape == weight.shape == (len(points),)):
            raise ValueError("the rows do not add up")
        return self._store_rows(Metric.from_state(stored["metric"], self.schema_), points, target, weight)


@dataclass(eq=False, repr=False)
class KNNClassifier(Classifier, NearestNeighbors):
    """k nearest neighbours (Cover and Hart 1967), by exact search over mixed columns with missing cells.

    Every row tied at the k-th distance votes. A tied vote goes to the class with the nearest row, then to
    the more frequent class, and then by class order, so the order of the rows never matters. A row of
    weight 3 is three neighbours. The model, and its file, hold the training rows.

    Parameters
    ----------
    n_neighbors : int, default=1
    metric : {"heom", "hvdm", "euclidean", "manhattan", "chebyshev"}, default="heom"
    n_jobs : int, optional
        Threads to use; every core by default.

    Examples
    --------
    >>> KNNClassifier().fit([[1, "red"], [9, "blue"]], ["a", "b"]).predict([[8, None]])
    array(['b'], dtype=object)
    """

    def _merge_equal_rows(self) -> np.ndarray:
        # The kernel gives a tie to the lower label, so it gets the classes ranked by falling weight.
        class_weight = np.bincount(self._target, self._weight, len(self._classes)).round(9)
        self._by_rank = np.argsort(-class_weight, kind="stable")
        self._voter_rank = np.argsort(self._by_rank)[self._target]
        first_row, group = distinct_rows(self._points, self._target)
        return first_row[group]

    def _vote(self, X: Any, only_winners: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each row's votes and winner, with the classes by rank."""
        columns = self._encode(X)
        votes = np.zeros((columns.shape[1], 0 if only_winners else len(self._classes)))
        winner = np.zeros(columns.shape[1], np.int64)
        k = int(self.n_neighbors)

        def vote_chunk(rows: slice, queries: Queries, order: np.ndarray) -> None:
            ballot = Ballot(self._voter_rank, np.zeros(len(self._classes)), votes[rows], winner[rows])
            vote(self._tree, self._voter_weight, k, queries, order, ballot)

        self._index.in_groups(vote_chunk, columns.T)
        return votes, winner

    def _likeliest(self, X: Any) -> np.ndarray:
        _, winner = self._vote(X, only_winners=True)
        return self._classes[self._by_rank[winner]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote, in the order of `classes_`. The winner of a tie leads by a hair."""
        votes, winner = self._vote(X, only_winners=False)
        votes[np.arange(len(votes)), winner] = votes.max(axis=1) * _WINNER_LEAD
        shares = votes / votes.sum(axis=1, keepdims=True)
        return shares[:, np.argsort(self._classes[self._by_rank])]

    def _for_decision(self, X: Any) -> np.ndarray:
        """A few neighbours rule no class out, so a very costly one can win without a vote."""
        return self.predict_proba(X) + 1 / (len(self._points) + 1) ** 2


@dataclass(eq=False, repr=False)
class KNNRegressor(Regressor, NearestNeighbors):
    """`KNNClassifier` for numbers: the mean of the nearest rows, by default five.

    Examples
    --------
    >>> KNNRegressor(2).fit([[1], [2], [9]], [10, 20, 90]).predict([[0]])
    array([15.])
    """

    n_neighbors: int = 5

    def _merge_equal_rows(self) -> np.ndarray:
        first_row, group = distinct_rows(self._points, np.zeros(len(self._points)))
        self._voter_mean = (np.bincount(group, self._weight * self._target) / np.bincount(group, self._weight))[group]
        return first_row[group]

    def predict(self, X: Any) -> np.ndarray:
        """The mean of all rows that are as near as the k-th."""
        columns = self._encode(X)
        means = np.zeros(columns.shape[1])
        k = int(self.n_neighbors)

        def average_chunk(rows: slice, queries: Queries, order: np.ndarray) -> None:
            average(self._tree, self._voter_mean, self._voter_weight, k, queries, order, means[rows])

        self._index.in_groups(average_chunk, columns.T)
        return means


def distinct_rows(points: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows of one class, and each row's set."""
    first_row, group = np.empty((2, len(points)), np.int64)
    hash_table = np.full(2 << len(points).bit_length(), -1)  # at most half full
    n_groups = group_duplicates(points, label.astype(np.int64), hash_table, first_row, group)
    return first_row[:n_groups], group
