"""Tables, models and notes as plain data."""

import heapq
from collections.abc import Collection
from typing import Any

import numpy as np

from orepan.table.reading import Table
from orepan.table.roles import Problem
from orepan.table.schema import WEIGHT_COLUMN, kind_of
from orepan.table.source import Note
from orepan.table.text import label
from orepan.trees.describe import Describer
from orepan.trees.rules import Rule, rules_of
from orepan.trees.tree import Tree

MOST_NODES, MOST_DEPTH, MOST_RULES = 1_500, 60, 300
_FIRST_VIEW = 119  # the nodes that are shown before anything is unfolded


def summarise_notes(notes: list[Note], used: Collection[object]) -> list[dict[str, Any]]:
    """A `private` example may quote an identifier, and stays out of reports."""
    return [{"text": note.text, "example": note.example, "private": note.column not in used} for note in notes]


def summarise_table(table: Table, problem: Problem) -> dict[str, Any]:
    roles = dict.fromkeys(problem.set_aside, "set aside") | {problem.y.name: "target", WEIGHT_COLUMN: "weight"}
    columns = [
        {
            "name": name,
            "type": kind_of(values).value,
            "role": roles.get(name, "input"),
            "reason": problem.set_aside.get(name),
            "missing": int(values.isna().sum()),
            "distinct": int(values.nunique()),
        }
        for name, values in table.frame.items()
    ]
    return {
        "rows": len(problem.y),
        "rows_read": len(table.frame),
        "target": problem.y.name,
        "task": "regression" if problem.regression else "classification",
        "columns": columns,
    }


def summarise_model(model: Any) -> dict[str, Any]:
    if not hasattr(model, "feature_importances_"):
        return {"importance": []}
    shares = zip(model.schema_.names, model.feature_importances_.tolist(), strict=True)
    ranked = sorted(shares, key=lambda pair: -pair[1])
    fitted = model.describer()
    return {
        "importance": [{"column": name, "share": share} for name, share in ranked if share > 0],
        "tree": summarise_tree(fitted),
        "rules": [_summarise_rule(fitted, rule) for rule in rules_of(fitted, MOST_RULES) if rule.rows],
    }


def summarise_tree(fitted: Describer) -> dict[str, Any]:
    """Nodes come depth first. Of a large tree, they are those that most rows pass."""
    tree = fitted.tree
    listed, unfolded = _opened(tree, MOST_NODES), _opened(tree, _FIRST_VIEW)
    leaves = tree.over_leaves(np.ones(len(tree)))
    nodes = [
        {
            "id": node,
            "depth": depth,
            "branch": fitted.branch_text(node, path) if node else "all rows",
            "prediction": fitted.prediction_text(node),
            "evidence": fitted.evidence_text(node),
            "rows": float(tree.nodes.weight[node]),
            "shares": [] if tree.regression else _largest_shares(tree.answer[node]),
            "class": None if tree.regression else int(tree.label[node]),
            "leaves": int(leaves[node]),
            "is_leaf": bool(tree.is_leaf[node]),
            "has_children": bool(listed[node]),
            "unfolded": bool(unfolded[node]),
        }
        for node, depth, path in fitted.walk(listed)
    ]
    classes = [] if fitted.classes is None else list(map(label, fitted.classes))
    return {"leaves": tree.n_leaves, "depth": tree.depth, "classes": classes, "nodes": nodes}


def _opened(tree: Tree, most: int) -> np.ndarray:
    """The nodes to show the children of, heaviest first, so that about `most` nodes are shown."""
    opened, shown, waiting = np.zeros(len(tree), bool), 1, [(0.0, 0, 0)]
    while waiting:
        _, node, depth = heapq.heappop(waiting)
        children = tree.children(node)
        if children and depth < MOST_DEPTH and (not node or shown + len(children) <= most):
            opened[node] = True
            shown += len(children)
            for child in children:
                heapq.heappush(waiting, (-tree.nodes.weight[child], child, depth + 1))
    return opened


def _largest_shares(shares: np.ndarray) -> list[list[float]]:
    """Pairs of a class and its share, for those large enough to draw."""
    return [[int(k), round(float(shares[k]), 4)] for k in np.flatnonzero(shares >= 0.005)]


def _summarise_rule(fitted: Describer, rule: Rule) -> dict[str, Any]:
    return {
        "conditions": list(map(str, rule.conditions)),
        "prediction": fitted.prediction_text(rule.leaf),
        "class": None if fitted.tree.regression else int(fitted.tree.label[rule.leaf]),
        "evidence": fitted.evidence_text(rule.leaf),
        "rows": rule.rows,
        "coverage": rule.coverage,
        "accuracy": rule.accuracy,
        "interval": rule.interval and list(rule.interval),
        "spread": rule.spread,
    }
