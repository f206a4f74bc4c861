"""The rows that a network learns from, and samples of them."""

from dataclasses import dataclass, replace

import numpy as np

from orepan.evaluation.splitters import inner_folds
from orepan.stats.sampling import favouring_rare, priority_sample


@dataclass(frozen=True, eq=False)
class DenseRows:
    points: np.ndarray  # rows x dense columns
    target: np.ndarray  # numbers, or indices into the classes
    weight: np.ndarray
    groups: np.ndarray | None = None  # what validation keeps together

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, chosen: np.ndarray | slice) -> "DenseRows":
        groups = None if self.groups is None else self.groups[chosen]
        return DenseRows(self.points[chosen], self.target[chosen], self.weight[chosen], groups)

    @classmethod
    def joined(cls, first: "DenseRows", second: "DenseRows") -> "DenseRows":
        points = np.vstack([first.points, second.points])
        return cls(points, np.append(first.target, second.target), np.append(first.weight, second.weight))

    @property
    def has_classes(self) -> bool:
        return self.target.dtype.kind == "i"

    def wanted(self, n_outputs: int) -> np.ndarray:
        return wanted_outputs(self.target, n_outputs)

    def evened(self) -> "DenseRows":
        """With weights that average 1."""
        return replace(self, weight=self.weight / self.weight.mean())

    def sample(self, size: int, random: np.random.Generator) -> "DenseRows":
        """At most `size` rows that stand for all. Rare classes get more than their share, at a lower weight."""
        if len(self) <= size:
            return self
        importance = favouring_rare(self.target, self.weight) if self.has_classes else np.ones(len(self))
        chosen, weight = priority_sample(self.weight, importance, size, random)
        return replace(self[chosen], weight=weight).evened()

    def held_out(self, n_folds: int, random: np.random.Generator) -> np.ndarray:
        """Each row's fold, or -1 for the only row of a class, which must be learned from."""
        fold = inner_folds(self.points, self.target, not self.has_classes, self.groups, n_folds, random)
        if not self.has_classes:
            return fold
        class_size = np.bincount(self.target)[self.target]
        return np.where(class_size > 1, fold, -1)

    def split(self, held: np.ndarray) -> tuple["DenseRows", "DenseRows"]:
        """Training and validation rows. Where there are too few, all are both."""
        return (self[~held], self[held]) if 0 < held.sum() < len(self) else (self, self)

    def draws(self, size: int, random: np.random.Generator) -> np.ndarray:
        """The numbers of rows in a random order, each as often as its weight says."""
        # Systematic resampling: evenly spaced marks along the cumulative weight, from one random offset.
        edges = np.cumsum(self.weight)
        marks = (np.arange(size) + random.random()) * (edges[-1] / size)
        return random.permutation(np.searchsorted(edges, marks, side="right").clip(max=len(self) - 1))


def wanted_outputs(target: np.ndarray, n_outputs: int) -> np.ndarray:
    """Rows x outputs: 1 for a row's class and 0 for the others, or its number."""
    return (target[:, None] == np.arange(n_outputs)).astype(float) if target.dtype.kind == "i" else target[:, None]
