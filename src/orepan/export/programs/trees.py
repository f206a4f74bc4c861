"""Trees, forests and rule lists as programs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orepan.data.model import ExportForm
from orepan.export.programs.expressions import (
    Choice,
    Expression,
    Program,
    Remarked,
    Stage,
    Value,
    Walk,
    call,
    score_names,
    times,
)
from orepan.io.values import label
from orepan.trees.forms import RulesForm, TreesForm
from orepan.trees.inspection.conditions import Condition, joined
from orepan.trees.inspection.describe import Describer


def trees_program(form: TreesForm, most_leaves: float) -> Program:
    """A row that lacks a tested value may reach several leaves in part, so the answer is a sum over all leaves."""
    names = score_names(0 if form.classes is None else len(form.classes))
    amounts = [describer.tree.answer / len(form.trees) for describer in form.trees]
    if sum(describer.tree.n_leaves for describer in form.trees) > most_leaves:
        return Program([], names, Walk(names, list(zip(form.trees, amounts, strict=True))))
    leaves: dict[str, Expression] = {}
    parts: list[list[Expression]] = [[] for _ in names]
    for describer, amount in zip(form.trees, amounts, strict=True):
        for node, share in _leaf_shares(describer):
            name = f"leaf_{len(leaves) + 1}"
            leaves[name] = share
            for k in np.flatnonzero(amount[node]):
                parts[k].append(times(amount[node, k], Value(name)))
    stages = [
        Stage("The share of the row that reaches each leaf: 1 or 0, unless a tested value is missing.", leaves),
        Stage("The leaves' answers, each by its share.", named_scores(form, [call("sum", *own) for own in parts])),
    ]
    return Program(stages, names)


def named_scores(form: ExportForm, scores: list[Expression]) -> dict[str, Expression]:
    if form.classes is None:
        return {score_names(0)[0]: scores[0]}
    named = zip(score_names(len(scores)), form.classes, scores, strict=True)
    return {name: Remarked(score, f"the probability of {label(class_)}") for name, class_, score in named}


def _leaf_shares(describer: Describer) -> Iterator[tuple[int, Expression]]:
    tree = describer.tree
    # For each node still to come: by column, the share that reaches it of a row that lacks the column.
    if_missing = {0: dict[str, float]()}
    for node, _, path in describer.walk():
        shares = if_missing.pop(node)
        if tree.is_leaf[node]:
            product = call("product", *(_let_through(condition, shares[name]) for name, condition in path.items()))
            answer = f"{describer.prediction_text(node)} ({describer.evidence_text(node)})"
            yield node, Remarked(product, f"if {joined(path.values())}: {answer}" if path else answer)
            continue
        name = describer.schema.names[tree.nodes.column[node]]
        for child, share in zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True):
            if_missing[child] = shares | {name: shares.get(name, 1.0) * share}


def _let_through(condition: Condition, if_missing: float) -> Expression:
    branches = [([replace(condition, or_missing=False)], 1.0)] if condition.can_hold else []
    if if_missing:
        branches.append(([Condition(condition.column, missing=True)], if_missing))
    return Choice(branches, 0.0) if branches else 0.0


def rules_program(form: RulesForm) -> Program:
    tests = [rule.conditions for rule in form.rules[:-1]]
    scores: list[Expression] = [
        Choice(list(zip(tests, shares, strict=False)), shares[-1]) if tests else shares[-1]
        for shares in form.answers.T.tolist()
    ]
    values = named_scores(form, scores)
    return Program([Stage("The first rule that fits decides.", values)], list(values))
