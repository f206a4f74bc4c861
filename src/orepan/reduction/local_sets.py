"""The local-set methods of Leyva, González and Pérez (2015)."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.kernels.search import NOBODY
from orepan.reduction.base import Selector
from orepan.reduction.kernels.condensing import cover_borders
from orepan.reduction.neighborhoods import in_turns, local_sets, nearest_enemies
from orepan.reduction.rows import WeightedRows


def _smooth(rows: WeightedRows, space: Space) -> np.ndarray:
    enemy, to_enemy = nearest_enemies(rows, space)
    _, useful = local_sets(rows, space, to_enemy)
    return useful >= np.bincount(enemy[enemy != NOBODY], minlength=len(rows))


class LSSm(Selector):
    """Remove the rows that are the nearest enemy of more rows than hold them in their local sets
    (Leyva and others 2015)."""

    edits = True

    quadratic = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return _smooth(rows, space)


class LSBo(Selector):
    """After LSSm, and from the smallest local set up, keep each row whose local set has no kept row
    (Leyva and others 2015)."""

    quadratic = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = _smooth(rows, space)
        left = rows.take(kept)
        to_enemy = nearest_enemies(left, space)[1]
        border = np.zeros(len(left), bool)
        boxes = space.index(left.points, on=False).boxes
        for part in in_turns(np.argsort(local_sets(left, space, to_enemy)[0], kind="stable")):
            cover_borders(boxes, part, to_enemy, border)
        kept[kept] = border
        return kept
