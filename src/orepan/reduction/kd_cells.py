"""Centroids of the cells of a k-d tree."""

import heapq
from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, KEEP, Generator, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows, groups_from


@dataclass(eq=False, repr=False)
class KDCells(Generator):
    """Give one centroid for each class in each cell of a k-d tree, with as many cells as `keep` rows allow.

    The cell with most rows is split on its widest column. A numeric column is split at its median, and a nominal one
    into its mode and the rest. Rows that lack the value go with the upper half, or with the rest.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(KDCells(keep=2).fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    keep: float = 0.1

    settings = (KEEP, *COMMON)

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        def n_classes(members: np.ndarray) -> int:
            return int(np.count_nonzero(np.bincount(rows.label[members])))

        all_rows = np.arange(len(rows))
        done = []
        waiting = [(-len(rows), 0, all_rows)]  # a heap: the largest cell first, and then the lowest first row
        room = rows_wanted(self.keep, rows, context) - n_classes(all_rows)
        while waiting and room:
            _, _, members = heapq.heappop(waiting)
            lower = _lower_half(rows.points[members], space)
            if not lower.any():
                done.append(members)
                continue
            halves = [members[lower], members[~lower]]
            new_centroids = sum(map(n_classes, halves)) - n_classes(members)
            if new_centroids > room:
                done.append(members)
                continue
            room -= new_centroids
            for half in halves:
                heapq.heappush(waiting, (-len(half), half[0], half))
        cells = done + [members for _, _, members in waiting]
        return rows.merge_by_class(groups_from(cells), space)


def _lower_half(points: np.ndarray, space: Space) -> np.ndarray:
    """None of the rows, if no column has two values."""
    ranges = np.fmax.reduce(points) - np.fmin.reduce(points)
    widths = np.minimum(ranges * space.arrays.scale, space.arrays.cap)
    j = np.nan_to_num(widths).astype(np.float32).argmax()  # In float32, widths that are equal on paper are tied.
    values = points[:, j]
    if not widths[j] > 0:
        return np.zeros(len(points), bool)
    known = np.sort(values[~np.isnan(values)])
    if space.arrays.nominal[j]:
        return values == np.bincount(known.astype(np.int64)).argmax()
    median = known[(len(known) - 1) // 2]
    return values <= median if median < known[-1] else values < median  # The upper half must not be empty.
