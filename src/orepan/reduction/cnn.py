"""Condensed nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space, aligned
from orepan.neighbors.kernels.lanes import LANES
from orepan.neighbors.kernels.search import NOBODY
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import RANDOMISED, Reducer
from orepan.reduction.kernels.cnn import Condensing, absorb
from orepan.reduction.neighborhoods import in_turns
from orepan.reduction.rows import Job, WeightedRows


def condense(
    rows: WeightedRows, space: Space, order: np.ndarray, k: int, once: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """True for each row that is kept, and for the others their nearest kept row when they were last seen."""
    n, (shadows, blur) = len(rows), space.shadows(rows.points)
    n_blocks = -(-n // LANES)
    job = Condensing(
        rows.points,
        rows.label,
        shadows,
        blur,
        found=np.full((n, k), NOBODY),
        measures=np.full((n, k), np.inf),
        compared=np.zeros(n, np.int64),
        kept=np.empty(n, np.int64),
        blocks=aligned((n_blocks, shadows.shape[1], LANES), 0.0),
        offset=aligned((n_blocks, LANES), np.inf),
    )
    before = -1
    n_kept = 0
    while n_kept > before and not (once and n_kept):
        before = n_kept
        for part in in_turns(order, 5_000):
            n_kept = absorb(space.ruler, job, part, n_kept)
    return job.compared < 0, job.found[:, 0]


@dataclass(eq=False, repr=False)
class CNN(Reducer):
    """In random order, keep each row that the kept rows misclassify, until a pass adds none (Hart 1968)."""

    n_neighbors: int = 1
    random_state: int | None = 0

    settings = (N_NEIGHBORS, *RANDOMISED)

    def _reduce(self, rows: WeightedRows, job: Job) -> WeightedRows:
        """No class can vanish. With one neighbour, each row's nearest is of its class, and is known already."""
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        kept, nearest = condense(rows, job.space(self.metric), order, self.n_neighbors)
        handed = np.bincount(nearest[~kept], rows.weight[~kept], len(rows)) * (self.n_neighbors == 1)
        return rows.take(kept, (rows.weight + handed)[kept])
