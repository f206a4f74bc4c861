"""Split groups of rows between their two farthest, as Chen's method and RSP do."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.kernels.groups import radii, split_widest
from orepan.reduction.rows import WeightedRows, groups_from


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
    def split(self) -> tuple[float, list[np.ndarray]]:
        """The measure of its diameter and its two halves; or no halves, if its rows are all equal."""
        ruler = self.space.ruler
        points = self.rows.points
        n = len(self.members)
        differ, margin = radii(ruler, points, self.rows.weight, self.members, radius := np.empty(n))
        if not differ:
            return 0.0, []
        order = np.argsort(-radius)
        far = np.empty(n, bool)
        diameter = split_widest(ruler, points, self.members[order], radius[order], margin, far)
        far[order] = far.copy()
        return diameter, [self.members[~far], self.members[far]]


# How soon a group is split, the highest first; None if it is never.
Urgency = Callable[[Group], tuple[float, ...] | None]


def mixed_and_wide(group: Group) -> tuple[float, ...]:
    return group.mixed, group.split[0]


def split_groups(rows: WeightedRows, space: Space, most: int, urgency: Urgency) -> np.ndarray:
    """Each row's group, once there are `most` or none can be split. A tie goes to the lower first row."""
    done: list[np.ndarray] = []
    waiting: list[tuple[tuple[float, ...], int, Group]] = []
    fresh = [np.arange(len(rows))]
    while fresh and len(done) + len(waiting) + len(fresh) < most:
        for members in fresh:
            group = Group(rows, members, space)
            rank = urgency(group)
            if rank is None or not group.split[1]:
                done.append(members)
            else:
                heapq.heappush(waiting, (tuple(-part for part in rank), members[0], group))
        fresh = heapq.heappop(waiting)[2].split[1] if waiting else []
    return groups_from(done + fresh + [group.members for *_, group in waiting])
