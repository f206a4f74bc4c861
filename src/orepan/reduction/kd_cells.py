"""Centroids of the cells of a k-d tree."""

import heapq
from dataclasses import dataclass

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, KEEP, Generator, rows_wanted
from orepan.reduction.rows import Job, WeightedRows, groups_from


@dataclass(eq=False, repr=False)
class KDCells(Generator):
    """One centroid for each class in each cell of a k-d tree, with as many cells as `keep` rows allow.

    The cell with most rows is split on its widest column: at the median, or the mode against the rest.
    Rows that lack the value go with the upper half, or the rest.
    """

    keep: float = 0.1

    settings = (KEEP, *COMMON)

    def _generate(self, rows: WeightedRows, space: Space, job: Job) -> WeightedRows:
        def n_classes(members: np.ndarray) -> int:
            return int(np.count_nonzero(np.bincount(rows.label[members])))

        done = []
        waiting = [(-len(rows), 0, np.arange(len(rows)))]
        room = rows_wanted(self.keep, rows, job) - n_classes(waiting[0][2])
        while waiting and room:
            members = heapq.heappop(waiting)[2]
            lower = _lower_half(rows.points[members], space)
            halves = [members[lower], members[~lower]]
            if lower.any() and (added := sum(map(n_classes, halves)) - n_classes(members)) <= room:
                room -= added
                for half in halves:
                    heapq.heappush(waiting, (-len(half), half[0], half))
            else:
                done.append(members)
        return rows.merge_by_class(groups_from(done + [members for *_, members in waiting]), space)


def _lower_half(points: np.ndarray, space: Space) -> np.ndarray:
    """None of the rows, if no column has two values."""
    widths = np.minimum((np.fmax.reduce(points) - np.fmin.reduce(points)) * space.ruler.scale, space.ruler.cap)
    j = np.nan_to_num(widths).astype(np.float32).argmax()
    values = points[:, j]
    if not widths[j] > 0:
        return np.zeros(len(points), bool)
    known = np.sort(values[values == values])
    if space.ruler.nominal[j]:
        return values == np.bincount(known.astype(np.int64)).argmax()
    median = known[(len(known) - 1) // 2]
    return values <= median if median < known[-1] else values < median
