"""Reduction by space partition (Sánchez 2004)."""

from dataclasses import dataclass

import numpy as np

from orepan._threads import thread_map
from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, KEEP, Generator, rows_wanted
from orepan.reduction.kernels.groups import sum_distances
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.splitting import Group, mixed_and_wide, split_groups

_ROWS_PER_TASK = 500


@dataclass(eq=False, repr=False)
class RSP1(Generator):
    """Split the rows into `keep` groups as `Chen` does, and give a centroid for each class in each (Sánchez 2004).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(RSP1(keep=2).fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    keep: float = 0.1

    settings = (KEEP, *COMMON)

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        group = split_groups(rows, space, rows_wanted(self.keep, rows, context), self._priority)
        return rows.merge_by_class(group, space)

    def _priority(self, group: Group) -> tuple[float, ...]:
        return mixed_and_wide(group)


class RSP2(RSP1):
    """RSP1 that first splits the mixed group whose classes overlap most (Sánchez 2004).

    The overlap is the mean distance between classes, divided by the mean distance within them. Sources differ on
    whether the highest or the lowest goes first. On ten public tables both gave 81% accuracy with 1-NN, and the highest
    kept fewer rows: 13% against 15%.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(RSP2(keep=2).fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    quadratic = True

    def _priority(self, group: Group) -> tuple[float, ...]:
        # The first group has no rival, so its overlap, the costliest of all, is not needed.
        if not group.mixed or len(group.members) == len(group.rows):
            return mixed_and_wide(group)
        return True, _overlap(group)


def _overlap(group: Group) -> float:
    """Infinite if no class has two rows that are apart."""
    label = group.rows.label[group.members]
    order = np.argsort(label, kind="stable")
    members = group.members[order]
    class_end = np.searchsorted(label[order], label[order], side="right")
    n_rows = len(members)
    n_tasks = 1 + len(members) // _ROWS_PER_TASK

    def sums(task: int) -> tuple[float, float]:
        return sum_distances(group.space.arrays, group.rows.points, members, class_end, task, n_tasks)

    inside, between = np.sum(thread_map(sums, range(n_tasks), min(n_tasks, group.space.threads)), axis=0)
    n_between = int((n_rows - class_end).sum())
    n_inside = n_rows * (n_rows - 1) // 2 - n_between
    if not inside:
        return np.inf
    overlap = (between / n_between) / (inside / n_inside)
    return float(np.float32(overlap))  # In float32, overlaps that are equal on paper are tied.


class RSP3(Generator):
    """Split the rows until every group has one class or only equal rows, and give the centroids (Sánchez 2004).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(RSP3().fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        return rows.merge(split_groups(rows, space, len(rows), _only_mixed), space)


def _only_mixed(group: Group) -> tuple[float, ...] | None:
    return (0.0,) if group.mixed else None
