"""A fitted tree as arrays, and back."""

from typing import Any

import numpy as np

from orepan._json import Json
from orepan.data.schema import Schema
from orepan.trees.engine.kernels.layout import BLEND, EACH, LEAF, SUBSET, THRESHOLD, Nodes
from orepan.trees.engine.tree import Tree

_WHOLE = ("test", "column", "n_children", "n_members", "members", "on_missing")
_REAL = ("threshold", "weight")
_LAST_SECOND = 9e12  # microseconds since 1970 must fit in 64 bits


def arrays_of(tree: Tree) -> Json:
    arrays = {name: getattr(tree.nodes, name) for name in _WHOLE + _REAL}
    summary = np.asarray(tree.summary, float)
    return arrays | {"summary": summary, "shrinkage": tree.shrinkage, "routes_missing": tree.routes_missing}


def restore(arrays: Json, schema: Schema, classes: np.ndarray | None) -> Tree:
    """Raises ValueError, TypeError or LookupError on anything that `arrays_of` could not have returned."""
    regression = classes is None
    fields = {name: arrays[name].astype(np.int64, casting="safe") for name in _WHOLE}
    fields |= {name: arrays[name].astype(np.float64, casting="safe") for name in _REAL}
    summary = arrays["summary"].astype(np.float64, casting="safe", order="C")
    n_children = fields["n_children"]
    n_members = fields["n_members"]
    # Nodes are stored in level order, so the offsets follow from the counts.
    nodes = Nodes(
        first_child=1 + np.cumsum(n_children) - n_children, first_member=np.cumsum(n_members) - n_members, **fields
    )
    _require(summary.shape[1:] == (2 if classes is None else len(classes),), "the leaves")
    _check(nodes, summary, schema, regression)
    shrinkage = float(arrays.get("shrinkage", 0.0))  # Format 1 has neither.
    _require(0 <= shrinkage < np.inf, "the numbers")
    return Tree(nodes, summary, regression, shrinkage=shrinkage, routes_missing=bool(arrays.get("routes_missing")))


def _check(nodes: Nodes, summary: np.ndarray, schema: Schema, regression: bool) -> None:
    """The kernels check no index, so nothing may point outside its array, or back up the tree."""
    n_nodes = len(summary)
    _require(n_nodes > 0 and all(field.shape == (n_nodes,) for field in nodes[:-1]), "the arrays")
    # The test "is missing" sends every known value to the first branch, and a missing one to the second.
    may_ask_missing = (nodes.on_missing == 1) & (nodes.n_children == 2)
    threshold = np.where(may_ask_missing & (nodes.threshold == np.inf), 0.0, nodes.threshold)
    _require(all(np.isfinite(real).all() for real in (threshold, nodes.weight, summary)), "the numbers")
    _require(((nodes.column >= 0) & (nodes.column < len(schema.columns))).all(), "the columns")
    nominal = schema.nominal[nodes.column]
    dated = schema.dated[nodes.column]
    n_categories = np.array([len(column.categories) for column in schema.columns])[nodes.column]
    is_leaf = nodes.test == LEAF
    is_subset = nodes.test == SUBSET
    n_known_branches = np.where(nodes.test == EACH, n_categories, 2)
    has_missing_branch = nodes.on_missing == n_known_branches
    n_branches = nodes.n_children - has_missing_branch
    _require(((nodes.on_missing >= BLEND) & (nodes.on_missing < nodes.n_children)).all(), "the missing values")
    sound = np.select(
        [is_leaf, nodes.test == THRESHOLD, nodes.test == EACH, is_subset],
        [
            nodes.n_children == 0,
            (n_branches == 2) & ~nominal & (~dated | (np.abs(threshold) < _LAST_SECOND)),
            (n_branches == n_categories) & (n_categories > 0) & nominal,
            (n_branches == 2) & nominal & (nodes.n_members > 0) & (nodes.n_members < n_categories + may_ask_missing),
        ],
        default=False,
    )
    _require(sound.all() and not nodes.n_members[~is_subset].any(), "the tests")
    points_down = is_leaf | (nodes.first_child > np.arange(n_nodes))
    _require(nodes.n_children.sum() == n_nodes - 1 and points_down.all(), "the branches")
    _require(nodes.members.shape == (nodes.n_members.sum(),), "the subsets")
    _require(((nodes.members >= 0) & (nodes.members < np.repeat(n_categories, nodes.n_members))).all(), "the subsets")
    counts = summary[:, 1:] if regression else summary
    _require((nodes.weight >= 0).all() and (nodes.weight[~is_leaf] > 0).all() and (counts >= 0).all(), "the weights")


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} of its tree do not add up")
