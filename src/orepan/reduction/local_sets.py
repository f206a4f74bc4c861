"""The local-set methods of Leyva, González and Pérez (2015)."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.neighbors.kernels.search import NO_ROW
from orepan.reduction.base import Selector
from orepan.reduction.kernels.covering import cover_borders
from orepan.reduction.neighborhoods import in_batches, local_sets, nearest_enemies
from orepan.reduction.rows import WeightedRows


def _smooth(rows: WeightedRows, space: Space) -> np.ndarray:
    enemy, to_enemy = nearest_enemies(rows, space)
    _, usefulness = local_sets(rows, space, to_enemy)
    harmfulness = np.bincount(enemy[enemy != NO_ROW], minlength=len(rows))
    return usefulness >= harmfulness


class LSSm(Selector):
    """The local set smoother (Leyva and others 2015).

    A row's local set holds the rows that are nearer to it than its nearest enemy, which is the nearest row of another
    class. A row is removed if it is the nearest enemy of more rows than have it in their local sets.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [1.4], [10], [11], [12], [13]], list("aaaabbbbb")
    >>> LSSm().fit(X, y).sample_indices_.tolist()
    [0, 1, 2, 5, 6, 7, 8]
    """

    edits = True

    quadratic = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return _smooth(rows, space)


class LSBo(Selector):
    """The local set border selector (Leyva and others 2015).

    After `LSSm`, it visits the rows from the smallest local set to the largest, and keeps each row whose local set has
    no kept row yet.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> LSBo().fit(X, y).sample_indices_.tolist()
    [0, 4]
    """

    quadratic = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = _smooth(rows, space)
        left = rows.take(kept)
        _, to_enemy = nearest_enemies(left, space)
        set_size, _ = local_sets(left, space, to_enemy)
        smallest_first = np.argsort(set_size, kind="stable")
        border = np.zeros(len(left), bool)
        tree = space.index(left.points, on=False).tree
        for batch in in_batches(smallest_first):
            cover_borders(tree, batch, to_enemy, border)
        kept[kept] = border
        return kept
