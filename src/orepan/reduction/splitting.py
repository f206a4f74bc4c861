"""Split groups of rows between their two farthest, as Chen's method and RSP do."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.kernels.groups import radii, split_widest
from orepan.reduction.rows import WeightedRows, groups_from


class Bisection(NamedTuple):
    diameter: float  # as a measure
    halves: list[np.ndarray]  # none if the rows are all equal


@dataclass(eq=False)
class Group:
    rows: WeightedRows
    members: np.ndarray  # ascending
    space: Space

    @cached_property
    def mixed(self) -> bool:
        label = self.rows.label[self.members]
        return bool((label != label[0]).any())

    @cached_property
    def bisection(self) -> Bisection:
        """Each row goes with the nearer of the two farthest rows."""
        arrays = self.space.arrays
        points = self.rows.points
        radius = np.empty(len(self.members))
        differ, margin = radii(arrays, points, self.rows.weight, self.members, radius)
        if not differ:
            return Bisection(0.0, [])
        outermost_first = np.argsort(-radius)
        far = np.empty(len(self.members), bool)
        diameter = split_widest(arrays, points, self.members[outermost_first], radius[outermost_first], margin, far)
        far[outermost_first] = far.copy()  # back to the order of `members`
        return Bisection(diameter, [self.members[~far], self.members[far]])


# How soon a group is split, the highest first; None if it is never.
Priority = Callable[[Group], tuple[float, ...] | None]


def mixed_and_wide(group: Group) -> tuple[float, ...]:
    return group.mixed, group.bisection.diameter


def split_groups(rows: WeightedRows, space: Space, most: int, priority: Priority) -> np.ndarray:
    """Each row's group, once there are `most` or none can be split. A tie goes to the lower first row."""
    done: list[np.ndarray] = []
    waiting: list[tuple[tuple[float, ...], int, Group]] = []
    fresh = [np.arange(len(rows))]  # not ranked yet, which the last two halves never need to be
    while fresh and len(done) + len(waiting) + len(fresh) < most:
        for members in fresh:
            group = Group(rows, members, space)
            rank = priority(group)
            if rank is None or not group.bisection.halves:
                done.append(members)
            else:
                highest_first = tuple(-value for value in rank)
                heapq.heappush(waiting, (highest_first, members[0], group))
        fresh = []
        if waiting:
            _, _, group = heapq.heappop(waiting)
            fresh = group.bisection.halves
    return groups_from(done + fresh + [group.members for *_, group in waiting])
