"""A model as a Python module with no dependencies. Nodes are data, so no depth is too great."""

import math
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from orepan.export.parts import unwrapped
from orepan.io.cells.markers import AMONG_NUMBERS
from orepan.io.column import plain_spelling
from orepan.io.values import label, plain
from orepan.trees.engine.kernels.layout import SMALL
from orepan.trees.engine.splits import split_at
from orepan.trees.forms import RulesForm
from orepan.trees.inspection.describe import Describer

Node = tuple[Any, ...]


def to_python(model: Any) -> str:
    """Source code with the functions `predict(row)` and `predict_proba(row)`."""
    exported = unwrapped(model, "Python", cuts=True)
    form = exported.form
    roots = []
    nodes: list[Node] = []
    if isinstance(form, RulesForm):
        roots.append(0)
        nodes = _rule_nodes(form)
    else:
        for fitted in form.trees:
            roots.append(len(nodes))
            nodes += _tree_nodes(fitted, len(nodes))
    columns = {
        c.name: (
            c.kind.value,
            {text: code for code, text in enumerate(c.categories)},
            c.other_spellings() if c.nominal else {},
        )
        for c in form.columns
    }
    classes = [] if form.classes is None else map(plain, form.classes)
    return Template(Path(__file__).with_name("scorer.py.txt").read_text("utf-8")).substitute(
        columns="{\n" + "".join(f"    {name!a}: {column!a},\n" for name, column in columns.items()) + "}",
        classes=ascii([value if isinstance(value, int | float) else label(value) for value in classes]),
        roots=roots,
        nodes="[\n" + "".join(f"    {node!a},\n" for node in nodes) + "]",
        tie=SMALL,
        cutoff=exported.cutoff and (exported.cutoff.positive, float(exported.cutoff.probability)),
        missing=ascii([*map(plain_spelling, form.markers.texts), *form.markers.numbers]),
        no_numbers=ascii(sorted(AMONG_NUMBERS)),
    )


def _leaf(answer: np.ndarray) -> Node:
    return ({k: share for k, share in enumerate(answer.tolist()) if share},)


def _tree_nodes(fitted: Describer, start: int) -> list[Node]:
    tree = fitted.tree
    nodes = []
    for node in range(len(tree)):
        if tree.is_leaf[node]:
            nodes.append(_leaf(tree.answer[node]))
            continue
        split = split_at(tree, node)
        children = [start + child for child in tree.children(node)]
        missing = [pair for pair in zip(children, tree.missing_shares(node).tolist(), strict=True) if pair[1]]
        nodes.append((fitted.schema.names[split.column], set(split.members) or split.threshold, children, missing))
    return nodes


def _rule_nodes(form: RulesForm) -> list[Node]:
    """Each test leads on to the next if it is met, and otherwise to the next rule."""
    nodes: list[Node] = []
    for clause, answer in zip(form.rules, form.answers, strict=True):
        tests = [
            (c.column.name, rule, passes)
            for c in clause.conditions
            for rule, passes in ([(set(c.codes), 0)] if c.column.nominal else [(c.low, 1), (c.high, 0)])
            if isinstance(rule, set) or math.isfinite(rule)
        ]
        failed = len(nodes) + len(tests) + 1
        for name, rule, passes in tests:
            nodes.append(
                (name, rule, [failed, len(nodes) + 1] if passes else [len(nodes) + 1, failed], [(failed, 1.0)])
            )
        nodes.append(_leaf(answer))
    return nodes
