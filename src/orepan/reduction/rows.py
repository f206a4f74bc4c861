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
        return WeightedRows(
            self.points[chosen],
            self.label[chosen],
            self.weight[chosen] if weight is None else weight,
            None if self.origin is None else self.origin[chosen],
            None if self.value is None else self.value[chosen],
        )

    def class_restoring_weights(self, kept: np.ndarray) -> np.ndarray:
        """The `kept` rows of a class share its whole weight."""
        label = self.label[kept]
        weight = self.weight[kept]
        return weight * np.bincount(self.label, self.weight)[label] / np.bincount(label, weight)[label]

    def by_class(self) -> list[np.ndarray]:
        """The numbers of each class's rows, ascending, for the classes that have any."""
        return members_of(self.label)

    def merge(self, group: np.ndarray, space: Space) -> "WeightedRows":
        """One row for each group, numbered from 0: its centroid, with its heaviest class and its whole weight."""
        centres = np.empty((group.max() + 1, self.points.shape[1]))
        centroids(space.arrays, self.points, self.weight, group, centres)
        label = self._heaviest_classes(group)
        weight = np.bincount(group, self.weight)
        value = None if self.value is None else np.bincount(group, self.weight * self.value) / weight
        return WeightedRows(centres, label, weight, None, value)

    def _heaviest_classes(self, group: np.ndarray) -> np.ndarray:
        """For each group; a tie goes to the lower class."""
        n_classes = self.label.max() + 1
        # Only the pairs of group and class that occur are weighed, as a full table could be huge.
        pairs, pair_of_row = np.unique(group * n_classes + self.label, return_inverse=True)
        pair_group, pair_class = np.divmod(pairs, n_classes)
        pair_weight = np.bincount(pair_of_row, self.weight)
        heaviest_first = np.lexsort((-pair_weight, pair_group))
        group_start = np.searchsorted(pair_group, np.arange(group.max() + 1))
        return pair_class[heaviest_first][group_start]

    def merge_by_class(self, group: np.ndarray, space: Space) -> "WeightedRows":
        """One centroid for each class in each group."""
        n_classes = self.label.max() + 1
        _, group_and_class = np.unique(group * n_classes + self.label, return_inverse=True)
        return self.merge(group_and_class, space)

    def most_central(self, group: np.ndarray, space: Space) -> np.ndarray:
        """For each group, numbered from 0, the row nearest to its centroid."""
        to_centroid = space.metric.between(self.points, self.merge(group, space).points, group)
        nearest_first = np.lexsort((to_centroid, group))
        group_start = np.searchsorted(group[nearest_first], np.arange(group.max() + 1))
        return nearest_first[group_start]

    def class_centres(self, space: Space) -> np.ndarray:
        """The most central row of each class that has rows."""
        _, group = np.unique(self.label, return_inverse=True)
        return self.most_central(group, space)


def members_of(group: np.ndarray) -> list[np.ndarray]:
    """The rows of each group that has any, ascending."""
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)


def groups_from(members: list[np.ndarray]) -> np.ndarray:
    """Each row's group, with the groups in the order of their first rows."""
    members = sorted(members, key=lambda rows: rows[0])
    group = np.empty(sum(map(len, members)), np.int64)
    group[np.concatenate(members)] = np.repeat(np.arange(len(members)), list(map(len, members)))
    return group


@dataclass(eq=False)
class ReductionContext:
    """Every step of a chain measures, and counts shares, by the whole input."""

    schema: Schema
    rows: WeightedRows
    classes: np.ndarray | None
    threads: int
    _spaces: dict[str, Space] = field(default_factory=dict)

    def space(self, metric: str) -> Space:
        if metric not in self._spaces:
            points = self.rows.points
            label = self.rows.label if self.classes is not None else None
            learned = Metric.learn(metric, self.schema, points, label, self.rows.weight)
            self._spaces[metric] = Space.of(learned, points, self.threads)
        return self._spaces[metric]
