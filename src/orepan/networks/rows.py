"""The rows that a network learns from, and samples of them."""

from dataclasses import dataclass, replace

import numpy as np

from orepan.evaluation.splitters import inner_folds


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

    def evened(self) -> "DenseRows":
        """With weights that average 1."""
        return replace(self, weight=self.weight / self.weight.mean())

    def sample(self, size: int, random: np.random.Generator) -> "DenseRows":
        """At most `size` rows that stand for all. Rare classes get more than their share, at a lower weight."""
        if len(self) <= size:
            return self
        if self.has_classes:
            class_weight = np.bincount(self.target, self.weight)
            importance = class_weight[self.target] ** -0.5
        else:
            importance = np.ones(len(self))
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


def priority_sample(
    weight: np.ndarray, importance: np.ndarray, size: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn by weight times importance, with the weights that undo that bias (Duffield, Lund and Thorup 2007)."""
    priority = weight * importance / (1 - random.random(len(weight)))
    order = np.argsort(-priority)
    chosen = random.permutation(order[:size])
    threshold = priority[order[size]] if size < len(order) else 0  # the highest priority that was left out
    return chosen, np.maximum(weight[chosen], threshold / importance[chosen])
