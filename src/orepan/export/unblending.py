"""A tree in which every row takes one path, and that answers as the blending tree does.

A row that lacks a tested value goes down all branches at once. Here it takes a branch of its own, below which the
tests of all those branches are asked in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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


def unblended(describer: Describer) -> Iterator[Node]:
    """The nodes, depth first."""
    tree = describer.tree
    waiting: list[tuple[int, Condition | None, Path, Shares]] = [(0, None, {}, {0: 1.0})]
    for _ in range(MOST_NODES):
        if not waiting:
            return
        depth, condition, path, shares = waiting.pop()
        shares = _advanced(describer, shares, path)
        answer = sum((share * tree.answer[node] for node, share in shares.items()), np.zeros(1))
        blend = any(known.missing for known in path.values())
        yield Node(depth, condition, answer, 0.0 if blend else float(tree.nodes.weight[next(iter(shares))]))
        asked = next((node for node in shares if not tree.is_leaf[node]), None)
        if asked is None:
            continue
        for branch in reversed(_branches(describer, asked, path)):
            name = branch.column.name
            merged = path[name] & branch if name in path else branch
            waiting.append((depth + 1, branch, path | {name: merged}, shares))
    raise OrepanError(
        f"With a branch for each missing value, this TreeModel would have over {MOST_NODES:,} nodes. "
        "Export it as plain pmml, or as svg to look at."
    )


def _branches(describer: Describer, node: int, path: Path) -> list[Condition]:
    """The outcomes of a node's test that are still possible."""
    known = [_on_known(describer, child) for child in _open_children(describer, node, path)]
    column = describer.schema.columns[describer.tree.nodes.column[node]]
    return known if column.name in path else [*known, Condition(column, missing=True)]


def _on_known(describer: Describer, node: int) -> Condition:
    """Here a missing value always has a branch of its own."""
    return replace(describer.condition(node), or_missing=False)


def _open_children(describer: Describer, node: int, path: Path) -> list[int]:
    """Those that a known value can still reach."""
    conditions = {child: _on_known(describer, child) for child in describer.tree.children(node)}
    return [
        child
        for child, condition in conditions.items()
        if (path.get(condition.column.name, condition) & condition).can_hold
    ]


def _advanced(describer: Describer, shares: Shares, path: Path) -> Shares:
    """Moved past every test that the path has answered."""
    tree = describer.tree
    settled: Shares = {}
    waiting = list(shares.items())[::-1]
    while waiting:
        node, share = waiting.pop()
        known = None if tree.is_leaf[node] else path.get(describer.schema.names[tree.nodes.column[node]])
        if known is None:
            settled[node] = share
        elif known.missing:
            blend = zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True)
            waiting += [(child, share * fraction) for child, fraction in blend if fraction]
        else:
            children = _open_children(describer, node, path)
            if len(children) == 1:
                waiting.append((children[0], share))
            else:
                settled[node] = share
    return settled
