"""A fitted tree as plain data and arrays, and back."""

from typing import Any

import numpy as np

from orepan.errors import OrepanError
from orepan.table.schema import Kind, Schema
from orepan.table.text import plain
from orepan.trees.describe import Describer
from orepan.trees.kernels.layout import EACH, LEAF, SUBSET, THRESHOLD, Nodes
from orepan.trees.tree import Tree

_WHOLE = ("test", "column", "n_children", "n_members", "members")
_REAL = ("threshold", "weight")
_LAST_SECOND = 9e12  # microseconds since 1970 must fit in 64 bits


def describe(fitted: Describer) -> dict[str, Any]:
    classes = None if fitted.classes is None else [plain(value) for value in fitted.classes]
    if classes and not all(isinstance(value, str | int | float) for value in classes):
        raise OrepanError("Only classes that are text, numbers or booleans can be saved. Make the target text.")
    arrays = {name: getattr(fitted.tree.nodes, name) for name in _WHOLE + _REAL}
    tree = arrays | {"summary": fitted.tree.summary}
    return {"schema": fitted.schema.to_plain(), "target": fitted.target_name, "classes": classes, "tree": tree}


def restore(data: dict[str, Any], regression: bool) -> tuple[Tree, Schema, str, np.ndarray | None]:
    """Raises ValueError, TypeError or LookupError on anything that `describe` could not have returned."""
    schema, arrays = Schema.from_plain(data["schema"]), data["tree"]
    classes = None
    if not regression:
        classes = np.array(data["classes"], dtype=object if isinstance(data["classes"][0], str) else None)
        _require(classes.ndim == 1 and len(np.unique(classes)) == len(classes), "the classes")
    fields = {name: arrays[name].astype(np.int64, casting="safe") for name in _WHOLE}
    fields |= {name: arrays[name].astype(np.float64, casting="safe") for name in _REAL}
    summary = arrays["summary"].astype(np.float64, casting="safe", order="C")
    n_children, n_members = fields["n_children"], fields["n_members"]
    nodes = Nodes(
        first_child=1 + np.cumsum(n_children) - n_children, first_member=np.cumsum(n_members) - n_members, **fields
    )
    _require(summary.shape[1:] == (2 if classes is None else len(classes),), "the leaves")
    _check(nodes, summary, schema, regression)
    return Tree(nodes, summary, regression), schema, str(data["target"]), classes


def _check(nodes: Nodes, summary: np.ndarray, schema: Schema, regression: bool) -> None:
    """The kernels check no index, so nothing may point outside its array, or back up the tree."""
    n = len(summary)
    _require(n > 0 and all(field.shape == (n,) for field in nodes[:-1]), "the arrays")
    _require(all(np.isfinite(real).all() for real in (nodes.threshold, nodes.weight, summary)), "the numbers")
    _require(((nodes.column >= 0) & (nodes.column < len(schema.columns))).all(), "the columns")
    nominal = np.array([column.nominal for column in schema.columns])[nodes.column]
    dated = np.array([column.kind is Kind.DATE for column in schema.columns])[nodes.column]
    n_categories = np.array([len(column.categories) for column in schema.columns])[nodes.column]
    is_leaf, is_subset = nodes.test == LEAF, nodes.test == SUBSET
    sound = np.select(
        [is_leaf, nodes.test == THRESHOLD, nodes.test == EACH, is_subset],
        [
            nodes.n_children == 0,
            (nodes.n_children == 2) & ~nominal & (~dated | (np.abs(nodes.threshold) < _LAST_SECOND)),
            (nodes.n_children == n_categories) & (n_categories > 0) & nominal,
            (nodes.n_children == 2) & nominal & (nodes.n_members > 0) & (nodes.n_members < n_categories),
        ],
        default=False,
    )
    _require(sound.all() and not nodes.n_members[~is_subset].any(), "the tests")
    _require(nodes.n_children.sum() == n - 1 and (is_leaf | (nodes.first_child > np.arange(n))).all(), "the branches")
    _require(nodes.members.shape == (nodes.n_members.sum(),), "the subsets")
    _require(((nodes.members >= 0) & (nodes.members < np.repeat(n_categories, nodes.n_members))).all(), "the subsets")
    counts = summary[:, 1:] if regression else summary
    _require((nodes.weight >= 0).all() and (nodes.weight[~is_leaf] > 0).all() and (counts >= 0).all(), "the weights")


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(f"{part} of its tree do not add up")
