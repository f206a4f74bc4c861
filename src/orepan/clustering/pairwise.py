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
_BYTES_PER_CELL = 8.5  # of a square matrix; SciPy keeps two halves


class Pairwise(Clusterer):
    """Their clusters can have any shape, so the model holds the rows at which the nearest centre would be wrong.

    A new row joins the nearest of those and the centres. `n_rows_` says how many are held.
    """

    metric = "heom"

    def _check_size(self, n_rows: int) -> None:
        needed = _BYTES_PER_CELL * n_rows**2
        if n_rows > MOST_ROWS or needed > psutil.virtual_memory().available:
            why = f"The limit is {MOST_ROWS:,} rows" if n_rows > MOST_ROWS else "That much is not free"
            raise OrepanError(
                f"{type(self).__name__} needs all pairs of rows: {needed / 1e9:,.1f} GB for {n_rows:,}. {why}. "
                "Use kmeans, fuzzy or som, which take any number."
            )

    def _size(self, rows: ClusterRows) -> Any:
        name = "euclidean" if self.metric == "heom" and not self.scale else self.metric
        self._metric = Metric.learn(name, self.schema_, rows.points, None, rows.weight)
        return self._own_size(rows)

    def _own_size(self, rows: ClusterRows) -> Any:
        return super()._size(rows)

    def _measures(self, rows: ClusterRows, square: bool) -> np.ndarray:
        """Between all rows; as SciPy's condensed list unless `square`."""
        n = len(rows)
        ruler = self._metric.ruler
        columns = np.ascontiguousarray(rows.points.T)
        out = np.empty(n * n if square else n * (n - 1) // 2)

        def part(some: slice) -> None:
            measure_rows(ruler, rows.points, columns, some.start, min(some.stop, n), out)

        in_chunks(part, n, n_threads(self.n_jobs), 256)
        return out.reshape(n, n) if square else out

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        super()._finish(rows, labels, order)
        held = np.zeros(len(rows), bool)
        shuffled = np.random.default_rng(0).permutation(len(rows))
        while True:
            self._held = rows.points[held]
            self._held_labels = labels[held]
            wrong = shuffled[((self._assign(rows.points.T) != labels) & ~held)[shuffled]]
            if not len(wrong):
                return
            held[wrong[: 1 + (held.sum() + len(wrong)) // 8]] = True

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
        if (
            self._held_labels.shape != (len(self._held),)
            or not np.isin(self._held_labels, range(self.n_clusters_)).all()
        ):
            raise ValueError("the rows do not fit the clusters")
        return self
