"""A tree in which every row takes one path, and that answers as the blending tree does.

A row that lacks a tested value goes down all branches at once. Here it takes a branch of its own, below which the
tests of all those branches are asked in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from orepan.errors import OrepanError
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer

MOST_NODES = 20_000

Path = dict[str, Condition]  # what is known of a row, by column
Shares = dict[int, float]  # how much of it stands at each of several nodes of the blending tree


@dataclass(frozen=True, eq=False)
class Node:
    depth: int
    condition: Condition | None  # None at the root
    answer: np.ndarray
    weight: float  # the training rows; 0 for a blend, which no row was counted in


def unblended(fitted: Describer) -> Iterator[Node]:
    """The nodes, depth first."""
    tree = fitted.tree
    waiting: list[tuple[int, Condition | None, Path, Shares]] = [(0, None, {}, {0: 1.0})]
    for _ in range(MOST_NODES):
        if not waiting:
            return
        depth, condition, path, shares = waiting.pop()
        shares = _advanced(fitted, shares, path)
        answer = sum((share * tree.answer[node] for node, share in shares.items()), np.zeros(1))
        blend = any(own.missing for own in path.values())
        yield Node(depth, condition, answer, 0.0 if blend else float(tree.nodes.weight[next(iter(shares))]))
        asked = next((node for node in shares if not tree.is_leaf[node]), None)
        for branch in () if asked is None else reversed(_branches(fitted, asked, path)):
            name = branch.column.name
            waiting.append((depth + 1, branch, path | {name: path[name] & branch if name in path else branch}, shares))
    raise OrepanError(
        f"With a branch for each missing value, this TreeModel would have over {MOST_NODES:,} nodes. "
        "Export it as plain pmml, or as svg to look at."
    )


def _branches(fitted: Describer, node: int, path: Path) -> list[Condition]:
    """The outcomes of a node's test that are still possible."""
    known = [fitted.condition(child) for child in _open_children(fitted, node, path)]
    column = fitted.schema.columns[fitted.tree.nodes.column[node]]
    return known if column.name in path else [*known, Condition(column, missing=True)]


def _open_children(fitted: Describer, node: int, path: Path) -> list[int]:
    """Those that a known value can still reach."""
    conditions = {child: fitted.condition(child) for child in fitted.tree.children(node)}
    return [child for child, own in conditions.items() if (path.get(own.column.name, own) & own).can_hold]


def _advanced(fitted: Describer, shares: Shares, path: Path) -> Shares:
    """Moved past every test that the path has answered."""
    tree = fitted.tree
    settled: Shares = {}
    waiting = list(shares.items())[::-1]
    while waiting:
        node, share = waiting.pop()
        known = None if tree.is_leaf[node] else path.get(fitted.schema.names[tree.nodes.column[node]])
        if known is not None and known.missing:
            parts = zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True)
            waiting += [(child, share * part) for child, part in parts if part]
        elif known is not None and len(children := _open_children(fitted, node, path)) == 1:
            waiting.append((children[0], share))
        else:
            settled[node] = share
    return settled
