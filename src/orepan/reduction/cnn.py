"""Condensed nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.alignment import aligned
from orepan.neighbors.index import Index, Space, blocks_for
from orepan.neighbors.kernels.search import NO_ROW
from orepan.neighbors.kernels.simd import BLOCK_SIZE
from orepan.neighbors.knn import N_NEIGHBORS
from orepan.reduction.base import RANDOMISED, Reducer
from orepan.reduction.kernels.cnn import STORED, CNNState, store_misclassified
from orepan.reduction.neighborhoods import in_batches
from orepan.reduction.rows import ReductionContext, WeightedRows

_ROWS_PER_CALL = 5_000
_MOST_SCANNED = 1_500  # stored rows that a row has not met; more are searched through an index


def condense(
    rows: WeightedRows, space: Space, order: np.ndarray, k: int, once: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """True for each row that is kept, and for the others their nearest kept row when they were last seen."""
    n_rows = len(rows)
    projections, penalty = space.project(rows.points)
    n_blocks = blocks_for(n_rows)
    state = CNNState(
        rows.points,
        rows.label,
        projections,
        penalty,
        neighbours=np.full((n_rows, k), NO_ROW),
        measures=np.full((n_rows, k), np.inf),
        n_compared=np.zeros(n_rows, np.int64),
        store=np.empty(n_rows, np.int64),
        store_projections=aligned((n_blocks, projections.shape[1], BLOCK_SIZE), 0.0),
        store_offset=aligned((n_blocks, BLOCK_SIZE), np.inf),
    )
    n_stored = 0
    indexed = state.store[:0]
    index = None
    while True:
        n_before = n_stored
        for batch in in_batches(order, _ROWS_PER_CALL):
            if n_stored - len(indexed) > _MOST_SCANNED:
                # They are sorted, as the lower number wins a tie. A row that had met the last would not be judged.
                indexed = np.sort(state.store[: n_stored - 1])
                index = space.index(rows.points[indexed])
            if index is not None:
                _catch_up(state, batch, index, indexed)
            n_stored = store_misclassified(space.arrays, state, batch, n_stored)
        if once or n_stored == n_before:
            return state.n_compared == STORED, state.neighbours[:, 0]


def _catch_up(state: CNNState, batch: np.ndarray, index: Index, indexed: np.ndarray) -> None:
    """Give the rows that are far behind their neighbours among the `indexed`, which were the first to be stored."""
    n_compared = state.n_compared[batch]
    behind = batch[(n_compared != STORED) & (len(indexed) - n_compared > _MOST_SCANNED)]
    found, state.measures[behind] = index.nearest(state.neighbours.shape[1], state.points[behind])
    state.neighbours[behind] = np.where(found == NO_ROW, NO_ROW, indexed[found])
    state.n_compared[behind] = len(indexed)


@dataclass(eq=False, repr=False)
class CNN(Reducer):
    """Condensed nearest neighbour (Hart 1968).

    In random order, it keeps each row that the rows kept so far misclassify, until a pass adds none.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> len(CNN().fit(X, y).sample_indices_)
    2
    """

    n_neighbors: int = 1
    random_state: int | None = 0

    settings = (N_NEIGHBORS, *RANDOMISED)

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        # No class can vanish, as its rows would be misclassified.
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        kept, nearest = condense(rows, context.space(self.metric), order, self.n_neighbors)
        if self.n_neighbors > 1:  # Weights would change the vote for which the rows were chosen.
            return rows.take(kept)
        # After the last pass, each removed row's nearest kept row is known, and is of its class.
        inherited = np.bincount(nearest[~kept], rows.weight[~kept], len(rows))
        return rows.take(kept, (rows.weight + inherited)[kept])
