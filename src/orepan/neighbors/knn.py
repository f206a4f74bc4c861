"""The nearest-neighbour classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from orepan._settings import N_JOBS, Setting
from orepan._threads import in_chunks, n_threads
from orepan.data.model import Model, Size
from orepan.data.schema import Schema
from orepan.data.target import encode_classes
from orepan.errors import OrepanError
from orepan.neighbors.index import QUERIES_PER_TASK, Index, Space
from orepan.neighbors.kernels.copies import number_copies
from orepan.neighbors.kernels.vote import vote
from orepan.neighbors.metrics import METRIC, Metric

N_NEIGHBORS = Setting("n_neighbors", "How many nearest rows vote.", int, 1, 1_000)


@dataclass(eq=False, repr=False)
class KNNClassifier(ClassifierMixin, Model):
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

    n_neighbors: int = 1
    metric: str = "heom"
    n_jobs: int | None = None

    settings = (N_NEIGHBORS, METRIC, N_JOBS)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._hold(*self._learn_metric(X, y, sample_weight))
        self._numbers = np.flatnonzero(self._inputs(X, sample_weight)[1])
        return self

    def fit_reduced(self, whole: tuple[Any, Any, Any], reduced: tuple[Any, Any, Any]) -> Self:
        """Learn the metric from the `whole` X, y and weights, but store only the `reduced` ones."""
        metric, *_ = self._learn_metric(*whole)
        frame, y, weight = self._training_rows(*reduced)
        label = pd.Index(self._classes).get_indexer(y.astype(object))
        return self._hold(metric, self.schema_.points(frame), label, weight)

    def _learn_metric(self, X: Any, y: Any, sample_weight: Any) -> tuple[Metric, np.ndarray, np.ndarray, np.ndarray]:
        frame, y, weight = self._training_rows(X, y, sample_weight)
        schema = Schema.learn(frame)
        target = encode_classes(y)
        points = schema.points(frame)
        self._set_schema(schema, target.name, target.classes)
        return Metric.learn(self.metric, schema, points, target.values, weight), points, target.values, weight

    def _hold(self, metric: Metric, points: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Self:
        if metric.ignored.any():
            points = np.where(metric.ignored, np.nan, points)
        self.metric_ = metric
        self._points = points
        self._label = label
        self._weight = weight
        self._numbers = np.arange(len(points))
        # Equal rows are searched as one, and classes are renumbered in the order that wins a tie.
        self._by_rank = np.argsort(-np.bincount(label, weight, len(self._classes)).round(9), kind="stable")
        first, copy_of = distinct_rows(points, label)
        votes = np.bincount(first[copy_of], weight, len(points))
        self._voters = np.argsort(self._by_rank)[label], votes
        self._boxes = Space.of(metric, points, n_threads(self.n_jobs)).index(points, votes > 0).boxes
        return self

    def _vote(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        queries = np.ascontiguousarray(self._encode(X).T)
        votes = np.zeros((len(queries), len(self._classes)))
        winner = np.zeros(len(queries), np.int64)

        def part(rows: slice) -> None:
            vote(self._boxes, *self._voters, int(self.n_neighbors), queries[rows], votes[rows], winner[rows])

        in_chunks(part, len(queries), n_threads(self.n_jobs), QUERIES_PER_TASK)
        return votes, winner

    def predict(self, X: Any) -> np.ndarray:
        winner = self._vote(X)[1]
        return self._classes[self._by_rank[winner]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote, in the order of `classes_`. The winner of a tie leads by a hair."""
        votes, winner = self._vote(X)
        votes[np.arange(len(votes)), winner] = votes.max(axis=1) * (1 + 1e-12)
        return (votes / votes.sum(axis=1, keepdims=True))[:, np.argsort(self._classes[self._by_rank])]

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the nearest training rows, and their numbers. Without X, each training row's others."""
        N_NEIGHBORS.check(k := self.n_neighbors if n_neighbors is None else n_neighbors)
        queries = None if X is None else np.ascontiguousarray(self._encode(X).T)
        if X is None and len(self._points) == 1:
            raise OrepanError("The only training row has no neighbours.")
        index = Index(self._boxes, n_threads(self.n_jobs)).among(np.ones(len(self._points), bool))
        found, measures = index.nearest(min(k, len(self._points) - (X is None)), queries)
        return self.metric_.distance(measures), self._numbers[found]

    @property
    def n_rows_(self) -> int:
        return len(self._points)

    def size(self) -> Size:
        return Size(self.n_rows_, "rows")

    def _columns_read(self) -> list[str]:
        return [name for name, ignored in zip(self.schema_.names, self.metric_.ignored, strict=True) if not ignored]

    def to_state(self) -> dict[str, Any]:
        rows = {"points": self._points, "label": self._label.astype(np.int64), "weight": self._weight}
        return self._schema_state() | {"metric": self.metric_.to_state(), **rows}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, classifies=True)
        points = self.schema_.check_points(stored["points"])
        weight = np.array(stored["weight"], float)
        label = stored["label"].astype(np.int64, casting="safe")
        sound = ((label >= 0) & (label < len(self._classes)) & (weight > 0) & (weight < np.inf)).all()
        if not (sound and len(points) and label.shape == weight.shape == (len(points),)):
            raise ValueError("the rows do not add up")
        return self._hold(Metric.from_state(stored["metric"], self.schema_), points, label, weight)


def distinct_rows(points: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows of one class, and each row's set."""
    first, copy_of = np.empty((2, len(points)), np.int64)
    slots = np.full(2 << len(points).bit_length(), -1)
    return first[: number_copies(points, label.astype(np.int64), slots, first, copy_of)], copy_of
