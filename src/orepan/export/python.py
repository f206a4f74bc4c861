"""A model as a Python module with no dependencies. Nodes are data, so no depth is too great."""

import math
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from orepan.export.parts import tested_columns, trees_of, unwrapped
from orepan.table.cells.markers import AMONG_NUMBERS
from orepan.table.schema import plain_spelling
from orepan.table.text import label, plain
from orepan.trees.describe import Describer
from orepan.trees.kernels.layout import SMALL
from orepan.trees.splits import split_at

Node = tuple[Any, ...]


def to_python(model: Any) -> str:
    """Source code with the functions `predict(row)` and `predict_proba(row)`."""
    exported = unwrapped(model, "Python", cuts=True)
    model = exported.learner
    roots = []
    nodes: list[Node] = []
    for fitted in trees_of(model):
        roots.append(len(nodes))
        nodes += _tree_nodes(fitted, len(nodes))
    columns = {
        c.name: (
            c.kind.value,
            {text: code for code, text in enumerate(c.categories)},
            c.other_spellings() if c.nominal else {},
        )
        for c in tested_columns(model)
    }
    classes = [] if model._classes is None else map(plain, model._classes)
    return Template(Path(__file__).with_name("scorer.py.txt").read_text("utf-8")).substitute(
        columns="{\n" + "".join(f"    {name!a}: {column!a},\n" for name, column in columns.items()) + "}",
        classes=ascii([value if isinstance(value, int | float) else label(value) for value in classes]),
        roots=roots or [0],
        nodes="[\n" + "".join(f"    {node!a},\n" for node in nodes or _rule_nodes(model)) + "]",
        tie=SMALL,
        cutoff=exported.cutoff and (exported.cutoff.positive, float(exported.cutoff.probability)),
        missing=ascii([*map(plain_spelling, exported.markers.texts), *exported.markers.numbers]),
        no_numbers=ascii(sorted(AMONG_NUMBERS)),
    )


def _leaf(answer: np.ndarray) -> Node:
    return ({k: share for k, share in enumerate(answer.tolist()) if share},)


def _tree_nodes(fitted: Describer, start: int) -> list[Node]:
    tree, nodes = fitted.tree, []
    for node in range(len(tree)):
        if tree.is_leaf[node]:
            nodes.append(_leaf(tree.answer[node]))
            continue
        split, children = split_at(tree, node), [start + child for child in tree.children(node)]
        missing = [pair for pair in zip(children, tree.missing_shares(node).tolist(), strict=True) if pair[1]]
        nodes.append((fitted.schema.names[split.column], set(split.members) or split.threshold, children, missing))
    return nodes


def _rule_nodes(model: Any) -> list[Node]:
    """Each test leads on to the next if it is met, and otherwise to the next rule."""
    nodes: list[Node] = []
    for clause, answer in zip(model.clauses_, model.answers_, strict=True):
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
