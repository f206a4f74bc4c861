"""What the methods share that need the distance between every two rows."""

from typing import Any, Self

import numpy as np
import psutil

from orepan._threads import in_chunks, n_threads
from orepan.clustering.base import Clusterer, ClusterRows
from orepan.clustering.kernels.pairs import measure_rows
from orepan.data.model import Size
from orepan.errors import OrepanError
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric

MOST_ROWS = 30_000
_ROWS_PER_TASK = 256


class Pairwise(Clusterer):
    """The base of the methods that need the distances between all pairs of rows.

    Their clusters can have any shape, so the model holds the rows that the nearest centre would assign wrongly. A new
    row joins the cluster of the nearest centre or held row.

    Attributes
    ----------
    n_rows_ : int
        The number of training rows that the model holds, to assign new rows.
    """

    metric = "heom"

    _bytes_per_cell = 8.5  # of a square matrix; SciPy keeps two halves

    def _check_size(self, n_rows: int) -> None:
        needed = self._bytes_per_cell * n_rows**2
        if n_rows > MOST_ROWS or needed > psutil.virtual_memory().available:
            why = f"The limit is {MOST_ROWS:,} rows" if n_rows > MOST_ROWS else "That much is not free"
            raise OrepanError(
                f"{type(self).__name__} needs all pairs of rows: {needed / 1e9:,.1f} GB for {n_rows:,}. {why}. "
                "Use kmeans, fuzzy or som, which take any number."
            )

    def _learn_metric(self, rows: ClusterRows) -> None:
        """A method's `_size` starts with this."""
        name = "euclidean" if self.metric == "heom" and not self.scale else self.metric
        self._metric = Metric.learn(name, self.schema_, rows.points, None, rows.weight)

    def _distances(self, rows: ClusterRows) -> np.ndarray:
        """Between all rows, as SciPy's condensed list."""
        n = len(rows)
        arrays = self._metric.arrays
        columns = np.ascontiguousarray(rows.points.T)
        out = np.empty(n * (n - 1) // 2)

        def measure_chunk(chunk: slice) -> None:
            measure_rows(arrays, rows.points, columns, chunk.start, min(chunk.stop, n), out)

        in_chunks(measure_chunk, n, n_threads(self.n_jobs), _ROWS_PER_TASK)
        return self._metric.distance(out)

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        """Hart's condensing: hold rows that are assigned wrongly, until none is."""
        super()._finish(rows, labels, order)
        held = np.zeros(len(rows), bool)
        shuffled = np.random.default_rng(0).permutation(len(rows))
        while True:
            self._held = rows.points[held]
            self._held_labels = labels[held]
            is_wrong = (self._assign(rows.points.T) != labels) & ~held
            wrong = shuffled[is_wrong[shuffled]]
            if not len(wrong):
                return
            # One new row often mends many, so only a share is added. That it grows with those held keeps rounds few.
            n_added = 1 + (held.sum() + len(wrong)) // 8
            held[wrong[:n_added]] = True

    def _assign(self, columns: np.ndarray) -> np.ndarray:
        anchors = np.vstack([self._held, self._centres])
        index = Space.of(self._metric, anchors, n_threads(self.n_jobs)).index(anchors)
        nearest = index.nearest(1, np.ascontiguousarray(columns.T))[0][:, 0]
        return np.append(self._held_labels, np.arange(self.n_clusters_))[nearest]

    @property
    def n_rows_(self) -> int:
        return len(self._held)

    def size(self) -> Size:
        return Size(self.n_rows_, "rows")

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {
            "metric": self._metric.to_state(),
            "points": self._held,
            "label": self._held_labels,
        }

    def from_state(self, stored: dict[str, Any]) -> Self:
        super().from_state(stored)
        self._metric = Metric.from_state(stored["metric"], self.schema_)
        self._held = self.schema_.check_points(stored["points"])
        self._held_labels = np.array(stored["label"], np.int64)
        one_for_each_row = self._held_labels.shape == (len(self._held),)
        if not one_for_each_row or not np.isin(self._held_labels, range(self.n_clusters_)).all():
            raise ValueError("the rows do not fit the clusters")
        return self
