"""A model as a Python module with no dependencies. Nodes are data, so no depth is too great."""

import math
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from orepan.export.parts import unwrapped
from orepan.io.cells.markers import AMONG_NUMBERS
from orepan.io.column import Column, plain_spelling
from orepan.io.values import label, plain
from orepan.trees.engine.kernels.layout import SMALL
from orepan.trees.engine.splits import split_at
from orepan.trees.forms import RulesForm
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer

# A leaf is (answer,). A test is (column, threshold or subset or None, children, the children and shares of a missing
# value).
Node = tuple[Any, ...]


def to_python(model: Any) -> str:
    """Source code with the functions `predict(row)` and `predict_proba(row)`."""
    exported = unwrapped(model, "Python")
    form = exported.form
    roots = []
    nodes: list[Node] = []
    if isinstance(form, RulesForm):
        roots.append(0)
        nodes = _rule_nodes(form)
    else:
        for describer in form.trees:
            roots.append(len(nodes))
            nodes += _tree_nodes(describer, len(nodes))
    columns = {column.name: _column_entry(column) for column in form.columns}
    classes = [] if form.classes is None else map(plain, form.classes)
    return Template(Path(__file__).with_name("scorer.py.txt").read_text("utf-8")).substitute(
        columns="{\n" + "".join(f"    {name!a}: {column!a},\n" for name, column in columns.items()) + "}",
        classes=ascii([value if isinstance(value, int | float) else label(value) for value in classes]),
        roots=roots,
        nodes="[\n" + "".join(f"    {node!a},\n" for node in nodes) + "]",
        tie=SMALL,
        costs=exported.costs,
        missing=ascii([*map(plain_spelling, form.markers.texts), *form.markers.numbers]),
        no_numbers=ascii(sorted(AMONG_NUMBERS)),
    )


def _column_entry(column: Column) -> tuple[str, dict[str, int], dict[str, int]]:
    """Its kind, and the codes of its categories by exact and by plain spelling."""
    codes = {text: code for code, text in enumerate(column.categories)}
    return column.kind.value, codes, column.other_spellings() if column.nominal else {}


def _leaf(answer: np.ndarray) -> Node:
    return ({k: share for k, share in enumerate(answer.tolist()) if share},)


def _tree_nodes(describer: Describer, start: int) -> list[Node]:
    tree = describer.tree
    nodes = []
    for node in range(len(tree)):
        if tree.is_leaf[node]:
            nodes.append(_leaf(tree.answer[node]))
            continue
        split = split_at(tree, node)
        children = [start + child for child in tree.children(node)]
        shares = tree.missing_shares(node).tolist()
        missing = [(child, share) for child, share in zip(children, shares, strict=True) if share]
        nodes.append((describer.schema.names[split.column], set(split.members) or split.threshold, children, missing))
    return nodes


def _rule_nodes(form: RulesForm) -> list[Node]:
    """Each test leads on to the next if it is met, and otherwise to the next rule."""
    nodes: list[Node] = []
    for rule, answer in zip(form.rules, form.answers, strict=True):
        tests = [test for condition in rule.conditions for test in _binary_tests(condition)]
        next_rule = len(nodes) + len(tests) + 1
        for name, test, passing_branch in tests:
            children = [next_rule, next_rule]
            children[passing_branch] = len(nodes) + 1
            nodes.append((name, test, children, [(next_rule, 1.0)]))  # A missing value meets no condition.
        nodes.append(_leaf(answer))
    return nodes


def _binary_tests(condition: Condition) -> list[tuple[str, set[int] | float, int]]:
    """Each as a column, a subset or a threshold, and the branch that meets the condition."""
    name = condition.column.name
    if condition.column.nominal:
        return [(name, set(condition.codes), 0)]
    bounds = ((condition.low, 1), (condition.high, 0))
    return [(name, bound, branch) for bound, branch in bounds if math.isfinite(bound)]
