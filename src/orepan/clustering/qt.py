"""Quality-threshold clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

from orepan._settings import Setting
from orepan._threads import in_chunks, n_threads
from orepan.clustering.base import COMMON, ClusterRows, SizeScore, most_clusters_to_try
from orepan.clustering.kernels.candidates import (
    BEYOND,
    Candidates,
    Pairs,
    fill_levels,
    forget_rows,
    grow_candidates,
    weigh_neighbours,
)
from orepan.clustering.pairwise import Pairwise
from orepan.errors import OrepanError
from orepan.neighbors.index import Space, blocks_for
from orepan.neighbors.kernels.simd import BLOCK_SIZE
from orepan.neighbors.metrics import METRIC

_FIRST_SEEDS = 4  # Where clusters stand apart, the first candidate reaches its bound, and no other is needed.
_MORE_SEEDS = 4  # times as many in each round
_SEEDS_PER_TASK = 128  # at most; those of one task share their work where their candidates become equal
_ROWS_PER_TASK = 256
_NEIGHBOURS_FOR_THREADS = 20_000  # of the seeds in all, below which threads cost more than they save
_MOST_WORK = 1e13  # pairs looked at for one cluster: about ten minutes
_DIGITS = 6  # of a weight, so that the order of summing cannot decide a tie
_SAMPLE_ROWS = 600
_COUNTS = (2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 40)
# Factors on the diameters that are tried.
_SAMPLE_MARGIN = 1.1  # all rows reach farther than a sample
_ROUNDING_MARGIN = 1.005  # three digits must not round a diameter down


@dataclass(eq=False, repr=False)
class QTClustering(Pairwise):
    """Quality-threshold clustering (Heyer and others 1999).

    It takes the largest cluster that is no wider than `max_diameter`, and repeats on the remaining rows. Each row grows
    a candidate cluster, by adding the row that widens it least. Ties go to the lower row number.

    Attributes
    ----------
    max_diameter_ : float
        The diameter that was used. Without `max_diameter`, it is chosen on a sample.

    Examples
    --------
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

    _bytes_per_cell = 2.1  # for the pairs' levels, and the candidates' members

    def _size(self, rows: ClusterRows) -> float:
        self._learn_metric(rows)
        self.max_diameter_ = self._suggest(rows) if self.max_diameter is None else self.max_diameter
        return self.max_diameter_

    def _suggest(self, rows: ClusterRows) -> float:
        """The diameters that are tried are those of complete linkage's clusters."""
        sample = rows.sample(_SAMPLE_ROWS, self.random_state)
        if len(sample) < 3:
            return 0.0
        distances = self._distances(sample)
        margin = _SAMPLE_MARGIN if len(sample) < len(rows) else _ROUNDING_MARGIN
        heights = hierarchy.linkage(distances, "complete")[::-1, 2] * margin  # the widest of 1, 2, 3 ... clusters
        diameters = {float(f"{heights[k - 1]:.3g}") for k in _COUNTS if k <= most_clusters_to_try(len(sample))}
        scores = {diameter: SizeScore.of(sample, self._cluster(sample, diameter)) for diameter in sorted(diameters)}
        return self._suggest_best("max_diameter", scores)

    def _cluster(self, rows: ClusterRows, size: float) -> np.ndarray:
        threads = n_threads(self.n_jobs)
        limit = self._metric.measure(size)
        search = _Search(_pairs_of(rows, Space.of(self._metric, rows.points, threads), limit), threads)
        labels = np.full(len(rows), -1)
        while (labels < 0).any():
            labels[search.take_heaviest()] = labels.max() + 1
        return labels


def _pairs_of(rows: ClusterRows, space: Space, limit: float) -> Pairs:
    """In the order of a k-d tree, so that a seed's neighbours lie in few blocks."""
    n = len(rows)
    order = space.index(rows.points).tree.row
    levels = np.full((n, blocks_for(n) * BLOCK_SIZE), BEYOND, np.uint8)
    pairs = Pairs(space.arrays, rows.points[order], rows.weight[order], order, levels, np.zeros(BEYOND + 1))
    columns = np.ascontiguousarray(pairs.points.T)

    def fill_chunk(chunk: slice) -> np.ndarray:
        ceiling = np.zeros(BEYOND + 1)
        fill_levels(pairs, columns, limit, chunk.start, min(chunk.stop, n), ceiling)
        return ceiling

    return pairs._replace(ceiling=np.max(in_chunks(fill_chunk, n, space.threads, _ROWS_PER_TASK), axis=0))


class _Search:
    """The candidate cluster of each seed row, grown only while it could be the heaviest.

    The paper grows every candidate again for each cluster. Three facts spare most of that, with the same result:
    a candidate cannot outweigh its seed's free neighbours; nor its first members and the rows that could join them;
    and it would grow as before, up to the first member that it has lost.
    """

    def __init__(self, pairs: Pairs, threads: int) -> None:
        n, n_padded = pairs.levels.shape
        self._pairs = pairs
        self._threads = threads
        self._free = np.argsort(pairs.number)  # in the order that breaks ties
        self._closed = np.full(n_padded, BEYOND, np.uint8)
        self._closed[:n] = 0
        self._candidates = Candidates(
            joined=np.empty((n, n), np.uint8), bound=np.empty((n, BEYOND + 1)), reached=np.zeros(n, np.uint8)
        )
        self._neighbour_weight = np.zeros(n)
        weigh_neighbours(pairs.levels, pairs.weight, self._free, self._neighbour_weight)

    def take_heaviest(self) -> np.ndarray:
        """The numbers of the heaviest candidate's rows, which are then no longer free."""
        taken = np.flatnonzero(self._candidates.joined[self._heaviest()] < BEYOND)
        self._closed[taken] = BEYOND
        self._free = self._free[self._closed[self._free] == 0]
        forget_rows(self._candidates, self._free, taken)
        weigh_neighbours(self._pairs.levels, -self._pairs.weight, taken, self._neighbour_weight)
        return self._pairs.number[taken]

    def _heaviest(self) -> int:
        """Its seed."""
        n_seeds = _FIRST_SEEDS
        while True:
            at_most = self._upper_bounds()
            is_whole = self._candidates.reached[self._free] == BEYOND
            best = at_most.argmax()
            if is_whole[best]:
                return self._free[best]
            to_beat = at_most[is_whole].max(initial=0.0)
            contenders = np.flatnonzero(~is_whole & (at_most >= to_beat))
            if to_beat * at_most[contenders].sum() / self._pairs.weight.mean() ** 2 > _MOST_WORK:
                raise OrepanError("QT would take too long on such large clusters. Lower max_diameter, or use kmeans.")
            contenders = contenders[np.argsort(-at_most[contenders], kind="stable")]
            self._grow(np.sort(self._free[contenders[:n_seeds]]), to_beat)
            n_seeds *= _MORE_SEEDS

    def _upper_bounds(self) -> np.ndarray:
        """For each free row, the most that its candidate can weigh. For a whole candidate, that is its weight."""
        reached = self._candidates.reached[self._free]
        bound = np.where(reached > 0, self._candidates.bound[self._free, reached], np.inf)
        at_most = np.where(reached == BEYOND, bound, np.minimum(bound, self._neighbour_weight[self._free]))
        return at_most.round(_DIGITS)

    def _grow(self, seeds: np.ndarray, to_beat: float) -> None:
        def grow_chunk(chunk: slice) -> None:
            grow_candidates(self._pairs, self._closed, seeds[chunk], to_beat - 10.0**-_DIGITS, self._candidates)

        work = self._neighbour_weight[seeds].sum() / self._pairs.weight.mean()
        threads = self._threads if work > _NEIGHBOURS_FOR_THREADS else 1
        in_chunks(grow_chunk, len(seeds), threads, min(_SEEDS_PER_TASK, len(seeds) // _FIRST_SEEDS + 1))
