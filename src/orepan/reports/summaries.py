"""Tables, models and notes as plain data."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from orepan.data.roles import Survey
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import kind_of
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.io.values import label
from orepan.screening.problem import Problem
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import Rule, rules_of

MOST_NODES = 1_500
MOST_DEPTH = 60
MOST_RULES = 300
_FIRST_VIEW = 119  # the nodes that are shown before anything is unfolded


def summarise_notes(notes: list[Note], used: Collection[object]) -> list[dict[str, Any]]:
    """A `private` example quotes a stray cell or a column that is not `used`. Files get the `places` instead."""
    return [
        {
            "text": note.text,
            "example": note.example,
            "private": bool(note.places) or note.column not in used,
            "places": note.places,
        }
        for note in notes
    ]


def summarise_table(table: Table, problem: Survey) -> dict[str, Any]:
    target = getattr(problem.y, "name", None)
    roles = dict.fromkeys(problem.set_aside, "set aside") | {target: "target", WEIGHT_COLUMN: "weight"}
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
        "rows": len(problem.X),
        "rows_read": len(table.frame),
        "target": target,
        "task": "regression" if problem.regression else "classification",
        "columns": columns,
    }


def summarise_problem(table: Table, problem: Problem) -> dict[str, Any]:
    data = problem.data
    return summarise_table(table, problem.roles) | {
        "group": None if data.groups is None else data.groups.name,
        "time": None if data.time is None else data.time.name,
        "leaks": problem.leaks,
    }


def summarise_shares(names: Sequence[str], shares: np.ndarray) -> list[dict[str, Any]]:
    """The columns that have a share, the largest first."""
    ranked = sorted(zip(names, shares.tolist(), strict=True), key=lambda pair: -pair[1])
    return [{"column": name, "share": share} for name, share in ranked if share > 0]


def summarise_model(model: Any) -> dict[str, Any]:
    """What the model has of these: a tree, rules, an out-of-bag score."""
    summary: dict[str, Any] = {}
    if np.isfinite(getattr(model, "oob_score_", np.nan)):
        summary["oob_score"] = model.oob_score_
    if hasattr(model, "describer"):
        fitted = model.describer()
        rules = [_summarise_rule(rule, fitted.classes) for rule in rules_of(fitted, MOST_RULES) if rule.rows]
        return summary | {"tree": summarise_tree(fitted), "rules": rules}
    if hasattr(model, "clauses_") or getattr(model, "rule_tree_", None):
        summary["rules"] = [_summarise_rule(rule, model._classes) for rule in model.rules()]
    return summary


def summarise_tree(fitted: Describer) -> dict[str, Any]:
    """Nodes come depth first. Of a large tree, they are those that most rows pass."""
    tree = fitted.tree
    listed = tree.heaviest_part(MOST_NODES, MOST_DEPTH)
    unfolded = tree.heaviest_part(_FIRST_VIEW, MOST_DEPTH)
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


def _largest_shares(shares: np.ndarray) -> list[list[float]]:
    """Pairs of a class and its share, for those large enough to draw."""
    return [[int(k), round(float(shares[k]), 4)] for k in np.flatnonzero(shares >= 0.005)]


def _summarise_rule(rule: Rule, classes: np.ndarray | None) -> dict[str, Any]:
    return {
        "conditions": list(map(str, rule.conditions)),
        "prediction": rule.answer,
        "class": None if classes is None else classes.tolist().index(rule.prediction),
        "evidence": rule.evidence,
        "rows": rule.rows,
        "coverage": rule.coverage,
        "accuracy": rule.accuracy,
        "interval": rule.interval and list(rule.interval),
        "spread": rule.spread,
    }
