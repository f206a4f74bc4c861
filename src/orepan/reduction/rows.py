"""The rows that reducers pass along, and what one reduction shares."""

from dataclasses import dataclass, field

import numpy as np

from orepan.data.schema import Schema
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.reduction.kernels.centroids import centroids


@dataclass(frozen=True, eq=False)
class WeightedRows:
    points: np.ndarray
    label: np.ndarray  # class codes; all 0 without classes
    weight: np.ndarray
    origin: np.ndarray | None  # each row's number in the input, unless rows were generated
    value: np.ndarray | None = None  # a numeric target

    def __len__(self) -> int:
        return len(self.label)

    def take(self, chosen: np.ndarray, weight: np.ndarray | None = None) -> "WeightedRows":
        origin, value = (None if field is None else field[chosen] for field in (self.origin, self.value))
        return WeightedRows(
            self.points[chosen], self.label[chosen], self.weight[chosen] if weight is None else weight, origin, value
        )

    def by_class(self) -> list[np.ndarray]:
        """The numbers of each class's rows, ascending, for the classes that have any."""
        return members_of(self.label)

    def merge(self, group: np.ndarray, space: Space) -> "WeightedRows":
        """One row for each group, numbered from 0: its centroid, with its heaviest class and its whole weight."""
        n_groups = group.max() + 1
        n_classes = self.label.max() + 1
        centres = np.empty((n_groups, self.points.shape[1]))
        centroids(space.ruler, self.points, self.weight, group, centres)
        pairs, pair = np.unique(group * n_classes + self.label, return_inverse=True)
        order = np.lexsort((-np.bincount(pair, self.weight), pairs // n_classes))
        label = (pairs % n_classes)[order][np.searchsorted(pairs // n_classes, np.arange(n_groups))]
        weight = np.bincount(group, self.weight)
        value = None if self.value is None else np.bincount(group, self.weight * self.value) / weight
        return WeightedRows(centres, label, weight, None, value)

    def merge_by_class(self, group: np.ndarray, space: Space) -> "WeightedRows":
        """One centroid for each class in each group."""
        return self.merge(np.unique(group * (self.label.max() + 1) + self.label, return_inverse=True)[1], space)

    def most_central(self, group: np.ndarray, space: Space) -> np.ndarray:
        """For each group, numbered from 0, the row nearest to its centroid."""
        order = np.lexsort((space.metric.between(self.points, self.merge(group, space).points, group), group))
        return order[np.searchsorted(group[order], np.arange(group.max() + 1))]

    def class_centres(self, space: Space) -> np.ndarray:
        """The most central row of each class that has rows."""
        return self.most_central(np.unique(self.label, return_inverse=True)[1], space)


def members_of(group: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)


def groups_from(members: list[np.ndarray]) -> np.ndarray:
    """Each row's group, with the groups in the order of their first rows."""
    members = sorted(members, key=lambda rows: rows[0])
    group = np.empty(sum(map(len, members)), np.int64)
    group[np.concatenate(members)] = np.repeat(np.arange(len(members)), list(map(len, members)))
    return group


@dataclass(eq=False)
class Job:
    """Every step of a chain measures, and counts shares, by the whole input."""

    schema: Schema
    rows: WeightedRows
    has_classes: bool
    threads: int
    _spaces: dict[str, Space] = field(default_factory=dict)

    def space(self, metric: str) -> Space:
        if metric not in self._spaces:
            points = self.rows.points
            label = self.rows.label if self.has_classes else None
            learned = Metric.learn(metric, self.schema, points, label, self.rows.weight)
            self._spaces[metric] = Space.of(learned, points, self.threads)
        return self._spaces[metric]
