"""Quality-threshold clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orepan._settings import Setting
from orepan._threads import n_threads, thread_map
from orepan.clustering.base import COMMON, ClusterRows, SizeScore, most_clusters_to_try
from orepan.clustering.kernels.pairs import grow_candidates, weigh_neighbours
from orepan.clustering.pairwise import Pairwise
from orepan.errors import OrepanError
from orepan.neighbors.metrics import METRIC

_SEEDS_AT_ONCE = 64
_MOST_WORK = 1e12  # pairs looked at for one cluster: about ten minutes
_WORK_FOR_THREADS = 1e7  # pairs, below which threads cost more than they save
_SAMPLE_ROWS = 600
_COUNTS = (2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 40)
# Factors on the diameters that are tried.
_SAMPLE_MARGIN = 1.1  # all rows reach farther than a sample
_ROUNDING_MARGIN = 1.005  # three digits must not round a diameter down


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

    def _size(self, rows: ClusterRows) -> float:
        self._learn_metric(rows)
        self.max_diameter_ = self._suggest(rows) if self.max_diameter is None else self.max_diameter
        return self.max_diameter_

    def _suggest(self, rows: ClusterRows) -> float:
        """The diameters that are tried are those of complete linkage's clusters."""
        sample = rows.sample(_SAMPLE_ROWS, self.random_state)
        if len(sample) < 3:
            return 0.0
        distances = self._metric.distance(squareform(self._measures(sample, square=True), checks=False))
        margin = _SAMPLE_MARGIN if len(sample) < len(rows) else _ROUNDING_MARGIN
        heights = hierarchy.linkage(distances, "complete")[::-1, 2] * margin  # the widest of 1, 2, 3 ... clusters
        diameters = {float(f"{heights[k - 1]:.3g}") for k in _COUNTS if k <= most_clusters_to_try(len(sample))}
        scores = {diameter: SizeScore.of(sample, self._cluster(sample, diameter)) for diameter in sorted(diameters)}
        return self._suggest_best("max_diameter", scores)

    def _cluster(self, rows: ClusterRows, size: float) -> np.ndarray:
        measures = self._measures(rows, square=True)
        candidates = _Candidates(measures, self._metric.measure(size), rows.weight, n_threads(self.n_jobs))
        labels = np.full(len(rows), -1)
        while (labels < 0).any():
            seed = candidates.heaviest(free=np.flatnonzero(labels < 0))
            labels[candidates.take(seed)] = labels.max() + 1
        return labels


class _Candidates:
    """The candidate cluster of each seed row, grown only when it could be the heaviest.

    The paper grows every candidate again for each cluster. Two facts spare most of that, with the same result:
    a candidate stays as it is until it loses a member, and it cannot outweigh its seed's free neighbours.
    """

    def __init__(self, measures: np.ndarray, limit: float, weight: np.ndarray, threads: int) -> None:
        n = len(weight)
        self._measures = measures
        self._limit = limit
        self._weight = weight
        self._threads = threads
        self._members = np.zeros((n, (n + 7) // 8), np.uint8)  # for each seed, a bit for each row
        self._grown_weight = np.full(n, np.nan)  # NaN where the candidate is not grown, or is stale
        self._upper_bound = np.zeros(n)
        weigh_neighbours(measures, limit, weight, np.arange(n), self._upper_bound)

    def heaviest(self, free: np.ndarray) -> int:
        """The seed of the heaviest candidate among the `free` rows."""
        while True:
            grown_weight = self._grown_weight[free]
            unknown = np.isnan(grown_weight)
            # Rounded, so that the order of summing cannot decide a tie.
            at_most = np.where(unknown, self._upper_bound[free], grown_weight).round(6)
            best = at_most.argmax()
            if not unknown[best]:
                return free[best]
            to_beat = np.fmax.reduce(grown_weight, initial=0.0)
            contenders = np.flatnonzero(unknown & (at_most >= round(to_beat, 6)))
            if to_beat * at_most[contenders].sum() / self._weight.mean() ** 2 > _MOST_WORK:
                raise OrepanError("QT would take too long on such large clusters. Lower max_diameter, or use kmeans.")
            contenders = contenders[np.argsort(-at_most[contenders], kind="stable")]
            self._grow(free[contenders[:_SEEDS_AT_ONCE]], free, to_beat)

    def _grow(self, seeds: np.ndarray, free: np.ndarray, expected_weight: float) -> None:
        def grow(chunk: np.ndarray) -> None:
            grow_candidates(self._measures, self._limit, self._weight, free, chunk, self._members, self._grown_weight)

        worth_threads = len(seeds) * expected_weight * len(free) > _WORK_FOR_THREADS
        thread_map(grow, np.array_split(seeds, self._threads), self._threads if worth_threads else 1)

    def take(self, seed: int) -> np.ndarray:
        """The rows of the seed's candidate, which are then no longer free."""
        bits = self._members[seed]
        taken = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
        used_bytes = np.flatnonzero(bits)
        overlaps = (self._members[:, used_bytes] & bits[used_bytes]).any(axis=1)
        self._grown_weight[overlaps] = np.nan
        weigh_neighbours(self._measures, self._limit, -self._weight, taken, self._upper_bound)
        return taken
