"""Reduced nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import RANDOMISED, Selector
from orepan.reduction.cnn import condense
from orepan.reduction.kernels.condensing import release
from orepan.reduction.neighborhoods import in_turns, linked
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class RNN(Selector):
    """After CNN, and in its order, drop each kept row whose removal turns no row wrong (Gates 1972)."""

    random_state: int | None = 0

    settings = RANDOMISED

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        kept, _ = condense(rows, space, order, 1)
        index = space.index(rows.points, on=kept)
        chain = linked(index.nearest(1, rows.points)[0].ravel(), len(rows))
        for part in in_turns(order[kept[order]], 1_000):
            release(index.boxes, rows.label, part, chain, kept)
        return kept
