"""Cards and boosted trees as programs."""

from dataclasses import replace

import numpy as np

from orepan.additive.card import Card
from orepan.additive.forms import BoostedForm, CardForm
from orepan.additive.links import LARGEST_EXPONENT, Link, Scale
from orepan.additive.terms import Slope, Term, asks_if_known, term_text
from orepan.data.model import ExportForm
from orepan.export.programs.expressions import (
    Cell,
    Choice,
    Expression,
    Program,
    Remarked,
    Stage,
    Value,
    Walk,
    call,
    clipped,
    times,
)
from orepan.export.programs.trees import named_scores
from orepan.formatting import signed
from orepan.io.values import label
from orepan.trees.inspection.describe import Describer

_LEAVES_PER_BLENDED = 10  # A boosted tree is one plain choice, so many more of its leaves can be spelled out.


def card_program(form: CardForm) -> Program:
    card = form.card
    totals = {f"points{_suffix(k, len(card.start))}": card_total(card, k, form.sign) for k in range(len(card.start))}
    title = "The card. A line's points count if its conditions hold, and once for each unit along its slopes."
    if form.classes is not None and len(totals) == 1:
        title += f" They speak for {label(form.classes[0 if form.sign < 0 else -1])}."
    sums = [times(form.sign, Value(name)) for name in totals]
    return linked(form, [Stage(title, totals)], sums, card.link)


def _suffix(k: int, n_outputs: int) -> str:
    return "" if n_outputs == 1 else f"_{k + 1}"


def card_total(card: Card, output: int, sign: int = 1) -> Expression:
    lines = [
        Remarked(_earned(card, term, points), f"{signed(points)} {term_text(term)}")
        for term, points in zip(card.lines.terms, (sign * card.points[:, output]).tolist(), strict=True)
        if points
    ]
    return call("sum", Remarked(float(sign * card.start[output]) + 0.0, "to start with"), *lines)


def _earned(card: Card, term: Term, points: float) -> Expression:
    slopes = []
    conditions = []
    for factor in term:
        typical = card.lines.typical[[card.lines.place[factor.column.name]]]
        if isinstance(factor, Slope):
            slopes.append(_units(factor, float(typical[0])))
        else:
            conditions.append(
                factor if asks_if_known(factor) else replace(factor, or_missing=bool(factor.holds(typical)[0]))
            )
    amount = call("product", points, *slopes)
    return Choice([(conditions, amount)], 0.0) if conditions else amount


def _units(slope: Slope, typical: float) -> Expression:
    value = clipped(Cell(slope.column, typical), slope.low, slope.high)
    if slope.unit < 0:
        value = call("-", slope.origin, value)
    elif slope.origin:
        value = call("-", value, slope.origin)
    return value if abs(slope.unit) == 1 else call("/", value, abs(slope.unit))


def boosted_program(form: BoostedForm, most_leaves: float) -> Program:
    n_outputs = len(form.trees)
    names = [f"trees{_suffix(k, n_outputs)}" for k in range(n_outputs)]
    sums = [call("sum", start, Value(name)) for start, name in zip(form.start.tolist(), names, strict=True)]
    if sum(own.tree.n_leaves for trees in form.trees for own in trees) > _LEAVES_PER_BLENDED * most_leaves:
        amounts = [
            (own, own.tree.answer * (np.arange(n_outputs) == k)) for k, trees in enumerate(form.trees) for own in trees
        ]
        return replace(linked(form, [], sums, form.link), walk=Walk(names, amounts))
    values = {
        name: call("sum", *(_nested(own, 0) for own in trees)) for name, trees in zip(names, form.trees, strict=True)
    }
    return linked(form, [Stage("The sum of the trees.", values)], sums, form.link)


def _nested(describer: Describer, node: int) -> Expression:
    """Only the smaller branch is nested, so the depth grows with the logarithm of the leaves."""
    tree = describer.tree
    n_leaves = tree.over_leaves(np.ones(len(tree)))
    branches = []
    while not tree.is_leaf[node]:
        smaller, node = sorted(tree.children(node), key=lambda child: n_leaves[child])
        branches.append(([describer.condition(smaller)], _nested(describer, smaller)))
    answer = float(tree.answer[node, 0])
    return Choice(branches, answer) if branches else answer


def value_of(total: Expression, link: Link) -> Expression:
    if link.scale is Scale.LOG_VALUE:
        total = times(link.base, _exp(times(link.per_point, total)))
    return clipped(total, link.limits.low, link.limits.high)


def _exp(exponent: Expression) -> Expression:
    """PostgreSQL refuses a result that is too large or too small."""
    return call("exp", clipped(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT))


def linked(form: ExportForm, stages: list[Stage], sums: list[Expression], link: Link) -> Program:
    """The stages, and those that turn their sums into the answer."""
    scores: list[Expression]
    if form.classes is None:
        scores = [value_of(sums[0], link)]
    elif len(form.classes) == 1:
        scores = [1.0]
    elif len(form.classes) == 2:
        stages = [*stages, Stage("The odds of the second class.", {"odds": _exp(times(link.per_point, sums[0]))})]
        scores = [call("/", share, call("sum", 1.0, Value("odds"))) for share in (1.0, Value("odds"))]
    else:
        odds = {
            f"odds_{k + 1}": _exp(times(link.per_point, call("-", own, Value("most")))) for k, own in enumerate(sums)
        }
        stages = [
            *stages,
            Stage("The largest sum.", {"most": call("max", *sums)}),
            Stage("Each class's odds against that one.", odds),
            Stage("Their sum.", {"all_odds": call("sum", *map(Value, odds))}),
        ]
        scores = [call("/", Value(name), Value("all_odds")) for name in odds]
    values = named_scores(form, scores)
    return Program([*stages, Stage("The answer.", values)], list(values))
