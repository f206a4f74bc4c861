"""Tests outside the compiled engine: for the user's own learners, for edits, and for traces."""

from dataclasses import dataclass

import numpy as np

from orepan.io.column import Column
from orepan.trees.engine.kernels.layout import BLEND, EACH, LEAF, SUBSET, THRESHOLD, Nodes
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.conditions import Condition


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """The training rows at a node."""

    index: np.ndarray
    weight: np.ndarray

    def summary(self, training: Training) -> np.ndarray:
        """As a row of `Tree.summary`."""
        y = training.ranked.target[self.index]
        if training.ranked.n_classes:
            return np.bincount(y.astype(np.int64), self.weight, training.ranked.n_classes).astype(float)
        mean = np.average(y, weights=self.weight) if len(y) else 0.0
        return np.array([mean, self.weight @ (y - mean) ** 2])

    def by_branch(self, branch: np.ndarray, n_branches: int) -> list["WeightedRows"]:
        """The rows of each branch, with their share of those whose branch is BLEND."""
        known = branch != BLEND
        shares = np.bincount(branch[known], self.weight[known], n_branches) / (self.weight[known].sum() or 1.0)
        weights = (self.weight * np.where(known, branch == b, share) for b, share in enumerate(shares))
        return [WeightedRows(self.index[weight > 0], weight[weight > 0]) for weight in weights]


@dataclass(frozen=True)
class Split:
    """A threshold, a subset of `members`, or else a branch for each category."""

    column: int
    threshold: float | None = None
    members: tuple[int, ...] = ()

    @property
    def kind(self) -> int:
        """As in `Nodes.test`."""
        if self.threshold is not None:
            return THRESHOLD
        return SUBSET if self.members else EACH

    def condition(self, column: Column, branch: int) -> Condition:
        """A branch past the last is that of missing values."""
        if branch == self.n_branches(column):
            return Condition(column, missing=True)
        if self.asks_if_missing(column):
            return Condition(column, missing=True) if branch else Condition(column, negated=column.nominal)
        if self.threshold is not None:
            return Condition(column, low=self.threshold) if branch else Condition(column, high=self.threshold)
        if self.members:
            return Condition(column, codes=frozenset(self.members), negated=bool(branch))
        return Condition(column, codes=frozenset([branch]))

    def asks_if_missing(self, column: Column) -> bool:
        """Then every known value takes the first branch."""
        return self.threshold == np.inf or 0 < len(column.categories) == len(self.members)

    def conditions(self, column: Column) -> list[Condition]:
        return [self.condition(column, branch) for branch in range(self.n_branches(column))]

    def text(self, column: Column) -> str:
        return column.name if self.kind == EACH else str(self.condition(column, 0))

    def n_branches(self, column: Column) -> int:
        return len(column.categories) if self.kind == EACH else 2

    def branches(self, values: np.ndarray, on_missing: int = BLEND) -> np.ndarray:
        """The branch that each encoded value takes."""
        if self.threshold is not None:
            branch = values > self.threshold
        elif self.members:
            branch = ~np.isin(values, self.members)
        else:
            branch = np.nan_to_num(values)
        return np.where(np.isnan(values), on_missing, branch).astype(np.int64)

    def counts(self, training: Training, rows: WeightedRows) -> tuple[np.ndarray, np.ndarray]:
        """Branches x classes, and the same for the rows that lack the column. In regression, weight and sum."""
        n_branches = self.n_branches(training.schema.columns[self.column])
        y = training.ranked.target[rows.index]
        branch = self.branches(training.columns[self.column, rows.index], on_missing=n_branches)
        n_classes = training.ranked.n_classes
        if n_classes:
            cell = branch * n_classes + y.astype(np.int64)
            table = np.bincount(cell, rows.weight, (n_branches + 1) * n_classes).reshape(-1, n_classes)
        else:
            table = np.column_stack(
                [np.bincount(branch, load, n_branches + 1) for load in (rows.weight, rows.weight * y)]
            )
        return table[:-1], table[-1]


def split_at(tree: Tree, node: int) -> Split:
    threshold = float(tree.nodes.threshold[node]) if tree.nodes.test[node] == THRESHOLD else None
    return Split(int(tree.nodes.column[node]), threshold, tuple(tree.members(node).tolist()))


def assemble(
    splits: list[Split | None], n_children: list[int], weight: list[float], summary: np.ndarray, regression: bool
) -> Tree:
    """A tree from its nodes, level by level."""
    tests = [split or Split(0) for split in splits]
    kinds = [split.kind if split else LEAF for split in splits]
    counts = np.array(n_children)
    n_members = np.array([len(test.members) for test in tests])
    nodes = Nodes(
        test=np.array(kinds),
        column=np.array([test.column for test in tests]),
        first_child=1 + np.cumsum(counts) - counts,
        n_children=counts,
        first_member=np.cumsum(n_members) - n_members,
        n_members=n_members,
        on_missing=np.full(len(tests), BLEND),
        threshold=np.array([test.threshold or 0.0 for test in tests]),
        weight=np.array(weight, float),
        members=np.array([code for test in tests for code in sorted(test.members)], np.int64),
    )
    return Tree(nodes, summary, regression)


def graft(tree: Tree, node: int, branch: Tree) -> Tree:
    """`tree` with `branch` in place of all that is at and below `node`."""
    moved = branch.nodes._replace(
        first_child=branch.nodes.first_child + len(tree),
        first_member=branch.nodes.first_member + len(tree.nodes.members),
    )
    nodes = Nodes(*map(np.concatenate, zip(tree.nodes, moved, strict=True)))
    summary = np.vstack([tree.summary, branch.summary])
    # The branch's root takes the node's place. The last field, `members`, is not indexed by node.
    for array in (*nodes[:-1], summary):
        array[node] = array[len(tree)]
    return Tree.reachable(nodes, summary, tree.regression).answering_like(tree)
