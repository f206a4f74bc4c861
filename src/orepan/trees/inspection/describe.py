"""A tree's branches and answers in the user's own names and units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from orepan.data.schema import Schema
from orepan.formatting import percent, rounded, rows_text
from orepan.io.values import label, plain
from orepan.trees.engine.splits import split_at
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.conditions import Condition


@dataclass(frozen=True, eq=False)
class Describer:
    tree: Tree
    schema: Schema
    target_name: str
    classes: np.ndarray | None  # in the tree's order

    def condition(self, node: int) -> Condition:
        """The test that leads to `node` from its parent."""
        nodes = self.tree.nodes
        parent = self.tree.parent[node]
        column = self.schema.columns[nodes.column[parent]]
        branch = int(node - nodes.first_child[parent])
        condition = split_at(self.tree, parent).condition(column, branch)
        takes_missing = self.tree.routes_missing and nodes.on_missing[parent] == branch
        return replace(condition, or_missing=True) if takes_missing and not condition.missing else condition

    def walk(self, open_at: np.ndarray | None = None) -> Iterator[tuple[int, int, dict[str, Condition]]]:
        """Each node depth first, with its depth and the conditions on its path, merged by column.

        With `open_at`, the walk goes below only the nodes where that is true.
        """
        stack: list[tuple[int, int, dict[str, Condition]]] = [(0, 0, {})]
        while stack:
            node, depth, path = stack.pop()
            if node:
                condition = self.condition(node)
                name = condition.column.name
                path = path | {name: path[name] & condition if name in path else condition}
            yield node, depth, path
            if open_at is None or open_at[node]:
                stack += [(child, depth + 1, path) for child in reversed(self.tree.children(node))]

    def branch_text(self, node: int, path: dict[str, Condition]) -> str:
        """The branch into `node`, without the categories that earlier tests have ruled out."""
        condition = self.condition(node)
        merged = path[condition.column.name]
        if merged.missing or (condition.column.nominal and merged.codes):
            return str(merged)
        return str(replace(condition, or_missing=merged.or_missing))

    def prediction(self, node: int) -> object:
        if self.classes is None:
            return float(self.tree.answer[node, 0])
        return plain(self.classes[self.tree.label[node]])

    def accuracy(self, node: int) -> float:
        """The share of the node's training rows that are of the class it predicts."""
        return float(self.tree.observed[node, self.tree.label[node]])

    def spread(self, node: int) -> float:
        """In regression, the standard deviation of the node's training rows."""
        return float(np.sqrt(self.tree.summary[node, 1] / self.tree.nodes.weight[node]))

    def prediction_text(self, node: int) -> str:
        if self.classes is not None:
            return label(self.prediction(node))
        return rounded(self.tree.answer[node, 0], self.spread(0))

    def evidence_text(self, node: int) -> str:
        """`52 rows, 96% right`, or `52 rows, ±3.1`."""
        weight = self.tree.nodes.weight[node]
        if weight <= 0:
            return "no rows"
        if self.classes is None:
            return f"{rows_text(weight)}, ±{rounded(self.spread(node), self.spread(0))}"
        return f"{rows_text(weight)}, {percent(self.accuracy(node))} right"

    def to_text(self, numbered: bool = False) -> str:
        lines = []
        for node, depth, path in self.walk():
            branch = self.branch_text(node, path) if node else "always"
            number = f"[{node}] " if numbered else ""
            line = "|   " * (depth - 1) + number + branch
            if self.tree.is_leaf[node]:
                lines.append(f"{line}: {self.prediction_text(node)} ({self.evidence_text(node)})")
            elif node:
                lines.append(line)
        return "\n".join(lines)
