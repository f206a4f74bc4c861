"""Let each test learn where missing values go (Twala and others 2008, *missing incorporated in attributes*).

The engine grows on a table without gaps. There a missing category is one more category, and a column of numbers comes
twice: with its gaps below all values, and above them. The tree is then put back into the user's columns.
"""

from dataclasses import dataclass, replace

import numpy as np

from orepan.trees.engine.kernels.layout import SMALL, SUBSET, Nodes
from orepan.trees.engine.ranking import Training, rank_table
from orepan.trees.engine.tree import Tree

_FARTHEST = np.finfo(float).max
_FEWEST_MISSING = 5  # rows
_FEW_KNOWN = 0.1  # of the missing rows that they share a branch with


@dataclass(frozen=True, eq=False)
class Filled:
    """The `given` table, and the same rows without gaps."""

    given: Training
    training: Training
    origin: np.ndarray  # for each of its columns, the given one
    filler: np.ndarray  # and the value that stands for missing; NaN if the column has no gaps

    @classmethod
    def of(cls, given: Training, threads: int) -> "Filled":
        gaps = np.isnan(given.columns).any(axis=1)
        if not gaps.any():
            return cls(given, given, np.arange(len(gaps)), np.full(len(gaps), np.nan))
        copies = []
        for j, column in enumerate(given.schema.columns):
            if not gaps[j]:
                copies.append((j, column, np.nan))
            elif column.nominal:
                copies.append((j, replace(column, categories=(*column.categories, "")), len(column.categories)))
            else:
                copies += [(j, column, -_FARTHEST), (j, column, _FARTHEST)]
        places, columns, fillers = zip(*copies, strict=True)
        origin = np.array(places)
        filler = np.array(fillers, float)
        cells = given.columns[origin]
        np.copyto(cells, filler[:, None], where=np.isnan(cells))
        schema = replace(given.schema, columns=columns)
        training = rank_table(schema, cells, given.ranked.target, given.ranked.n_classes, given.rows.weight, threads)
        return cls(given, replace(training, groups=given.groups), origin, filler)

    def restore(self, tree: Tree) -> Tree:
        """A tree of the filled table, with its real counts, in the given columns. `numbers` are those it had."""
        nodes = tree.nodes
        filler = np.where(tree.is_leaf, np.nan, self.filler[nodes.column])
        column = np.where(tree.is_leaf, 0, self.origin[nodes.column])
        fields = Nodes(*map(np.copy, nodes._replace(column=column)))
        members = [tree.members(node) for node in range(len(tree))] if np.isfinite(filler).any() else []
        place = np.arange(len(tree))  # where each node's record comes from
        moves_rows = False

        for node, n_missing in self._missing_at(tree, filler).items():
            is_subset = nodes.test[node] == SUBSET
            goes_right = filler[node] not in members[node] if is_subset else filler[node] > 0
            members[node] = members[node][members[node] != filler[node]]
            left, right = tree.children(node)
            n_known = nodes.weight[right if goes_right else left] - n_missing
            if n_known >= _FEW_KNOWN * n_missing and n_missing < _FEWEST_MISSING:
                moves_rows |= n_missing > SMALL  # So few say little, and are blended as in other trees.
                continue
            fields.on_missing[node] = goes_right
            if n_known < _FEW_KNOWN * n_missing:
                # Hardly a known value goes with them: this is the test "is missing", whose second branch they take.
                moves_rows |= n_known > SMALL
                fields.on_missing[node] = 1
                if not goes_right:
                    place[[left, right]] = right, left
                if is_subset:
                    members[node] = np.arange(int(filler[node]))
                else:
                    fields.threshold[node] = np.inf
        if members:
            n_members = np.array(list(map(len, members)))
            first_member = np.cumsum(n_members) - n_members
            fields = fields._replace(n_members=n_members, first_member=first_member, members=np.concatenate(members))
        restored = replace(tree, nodes=fields).rearranged(place)
        if moves_rows:
            restored = self.given.recounted(restored).without_empty_branches()
        return replace(restored, routes_missing=True)

    def _missing_at(self, tree: Tree, filler: np.ndarray) -> dict[int, float]:
        """For each test on a column with gaps, the weight of the rows there that lack it."""
        rows = self.training.rows
        tests = np.flatnonzero(~np.isnan(filler))
        found: dict[int, float] = {}
        for j in np.unique(tree.nodes.column[tests]):
            lacking = np.flatnonzero(np.isnan(self.given.columns[self.origin[j]]))
            weight = tree.accumulate(self.training.columns, lacking, rows.weight[lacking, None])[:, 0]
            found |= {int(node): float(weight[node]) for node in tests[tree.nodes.column[tests] == j]}
        return found
