"""Quality-threshold clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orepan._settings import Setting
from orepan._threads import n_threads, thread_map
from orepan.clustering.base import COMMON, ClusterRows, Trial
from orepan.clustering.kernels.pairs import grow_candidates, weigh_neighbours
from orepan.clustering.pairwise import Pairwise
from orepan.errors import OrepanError
from orepan.neighbors.metrics import METRIC

_SEEDS_AT_ONCE = 64
_MOST_WORK = 1e12  # pairs looked at for one cluster: about ten minutes
_SAMPLE_ROWS = 600
_COUNTS = (2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 40)
_ROOM = 1.1  # all rows reach farther than a sample


@dataclass(eq=False, repr=False)
class QTClustering(Pairwise):
    """Take the largest cluster that is no wider than `max_diameter`, and repeat on the rest (Heyer and others 1999).

    Each row grows a candidate, by adding the row that widens it least. Ties go to the lower row number.
    Without `max_diameter`, one is suggested from a sample, and is `max_diameter_`.

    >>> QTClustering(2, scale=False).fit([[0], [5], [6], [7], [8]]).labels_
    array([1, 0, 0, 0, 2])
    """

    max_diameter: float | None = None
    metric: str = "heom"

    settings = (
        Setting("max_diameter", "The widest that a cluster may be; none suggests it.", float, 0, choices=(None,)),
        METRIC,
        *COMMON,
    )

    def _own_size(self, rows: ClusterRows) -> float:
        self.max_diameter_ = self._suggest(rows) if self.max_diameter is None else self.max_diameter
        return self.max_diameter_

    def _suggest(self, rows: ClusterRows) -> float:
        """The diameters that are tried are those of complete linkage's clusters."""
        if len(sample := rows.sample(_SAMPLE_ROWS, self.random_state)) < 3:
            return 0.0
        distances = self._metric.distance(squareform(self._measures(sample, square=True), checks=False))
        heights = hierarchy.linkage(distances, "complete")[::-1, 2] * (_ROOM if len(sample) < len(rows) else 1.005)
        tried = {float(f"{heights[k - 1]:.3g}") for k in _COUNTS if k <= max(2, len(sample) // 3)}
        return self._best("max_diameter", {d: Trial.of(sample, self._cluster(sample, d)) for d in sorted(tried)})

    def _cluster(self, rows: ClusterRows, size: float) -> np.ndarray:
        """A candidate stays as it is until it loses a member, and cannot outweigh its seed's neighbours."""
        n = len(rows)
        measures = self._measures(rows, square=True)
        limit = self._metric.measure(size)
        weight = rows.weight
        threads = n_threads(self.n_jobs)
        labels = np.full(n, -1)
        members = np.zeros((n, -(-n // 8)), np.uint8)
        bound = np.zeros(n)
        known = np.full(n, np.nan)
        weigh_neighbours(measures, limit, weight, np.arange(n), bound)

        def grow(seeds: np.ndarray) -> None:
            grow_candidates(measures, limit, weight, free, seeds, members, known)

        while len(free := np.flatnonzero(labels < 0)):
            while True:
                hopes = np.where(np.isnan(known[free]), bound[free], known[free]).round(6)
                if not np.isnan(known[best := free[hopes.argmax()]]):
                    break
                least = np.fmax.reduce(known[free], initial=0.0)
                waiting = np.flatnonzero(np.isnan(known[free]) & (hopes >= round(least, 6)))
                if least * hopes[waiting].sum() / weight.mean() ** 2 > _MOST_WORK:
                    raise OrepanError(
                        "QT would take too long on such large clusters. Lower max_diameter, or use kmeans."
                    )
                seeds = free[waiting[np.argsort(-hopes[waiting], kind="stable")[:_SEEDS_AT_ONCE]]]
                many = len(seeds) * least * len(free) > 1e7
                thread_map(grow, np.array_split(seeds, threads), threads if many else 1)
            taken = np.flatnonzero(np.unpackbits(members[best], bitorder="little"))
            labels[taken] = labels.max() + 1
            used = np.flatnonzero(members[best])
            known[(members[:, used] & members[best, used]).any(axis=1)] = np.nan
            weigh_neighbours(measures, limit, -weight, taken, bound)
        return labels
