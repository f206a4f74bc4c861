"""Why one row got its answer."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import inf

import numpy as np
import pandas as pd

from orepan.data.explanation import Explanation, Passage
from orepan.data.schema import Schema
from orepan.formatting import count, percent, quote, rounded
from orepan.io.values import label, plain
from orepan.trees.engine.kernels.layout import BLEND
from orepan.trees.engine.splits import split_at
from orepan.trees.engine.tree import decided
from orepan.trees.inspection.changes import Box, ChangeFinder
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import RuleList

_MOST_BOXES = 20_000


# From a row's number and its encoded values to its path.
Paths = Callable[[int, np.ndarray], list[Passage]]


def explain_with(
    schema: Schema,
    classes: np.ndarray | None,
    shares_of: Callable[[np.ndarray], np.ndarray],
    boxes: Iterator[Box],
    paths: Paths,
    columns: np.ndarray,
    costs: np.ndarray | None,
) -> list[Explanation]:
    def answers(rows: np.ndarray) -> np.ndarray:
        return shares_of(rows)[:, 0] if classes is None else decided(shares_of(rows), costs)

    def text(answer: float) -> str:
        return rounded(answer, answer / 100) if classes is None else label(classes[int(answer)])

    finder = ChangeFinder(schema, islice(boxes, _MOST_BOXES), answers)
    explanations = []
    for i, (row, answer, shares) in enumerate(zip(columns.T, answers(columns), shares_of(columns), strict=True)):
        changes, changed = finder.smallest(row)
        otherwise = text(answers(changed[:, None].copy())[0]) if changes else None
        prediction: object
        if classes is None:
            prediction = float(answer)
            probabilities = {}
            headline = f"The answer is {text(answer)}."
        else:
            prediction = plain(classes[answer])
            probabilities = dict(zip(map(label, classes), shares.tolist(), strict=True))
            headline = f"The answer is {text(answer)}, with a probability of {percent(shares[answer])}."
            if costs is not None and shares[answer] < shares.max():
                headline += " Another class is likelier, but missing this one costs more."
        explanations.append(Explanation(prediction, headline, probabilities, paths(i, row), changes, otherwise))
    return explanations


def value_text(schema: Schema, j: int, encoded: np.ndarray, cells: pd.Series) -> str:
    """Of column j in one row."""
    if not np.isnan(encoded[j]):
        return f"it is {schema.columns[j].show(encoded[j])}"
    raw = cells.iloc[schema.source[j]]
    return "it is missing" if pd.isna(raw) else f"{quote(label(raw))} was not seen in training"


def _leaf_boxes(describer: Describer) -> Iterator[Box]:
    """The conditions of each leaf that has training rows."""
    tree = describer.tree
    for node, _, path in describer.walk(tree.heaviest_part(2 * _MOST_BOXES)):
        if tree.is_leaf[node] and tree.nodes.weight[node]:
            yield tuple(path.values())


def explain_tree(describer: Describer, frame: pd.DataFrame, columns: np.ndarray) -> list[Explanation]:
    def path(i: int, row: np.ndarray) -> list[Passage]:
        return list(_passages(describer, frame, i, row))

    tree = describer.tree
    return explain_with(
        describer.schema, describer.classes, tree.answers, _leaf_boxes(describer), path, columns, tree.costs
    )


def _passages(describer: Describer, frame: pd.DataFrame, i: int, row: np.ndarray) -> Iterator[Passage]:
    """The nodes that row `i` passes, depth first. The root is left out, unless it is the only node."""
    tree = describer.tree
    waiting = [(0, -1, "", 1.0)]
    while waiting:
        node, depth, because, share = waiting.pop()
        condition = str(describer.condition(node)) if node else "all rows"
        tested = (describer.schema.names[tree.nodes.column[tree.parent[node]]],) if node else ()
        if tree.is_leaf[node]:
            answer = describer.prediction_text(node)
            yield Passage(node, max(depth, 0), condition, because, share, answer, describer.evidence_text(node), tested)
            continue
        if node:
            yield Passage(node, depth, condition, because, share, columns=tested)

        j = tree.nodes.column[node]
        because = value_text(describer.schema, j, row, frame.iloc[i])
        branch = split_at(tree, node).branches(row[[j]], tree.nodes.on_missing[node])[0]
        if branch != BLEND:
            child = tree.children(node)[branch]
            if np.isnan(row[j]) and not (tree.routes_missing or describer.condition(child).missing):
                because += ", so it takes the heaviest branch"
            waiting.append((child, depth + 1, because, share))
            continue
        blend = list(zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True))
        for child, fraction in reversed(blend):  # The stack turns them round again.
            if fraction > 0:
                waiting.append((child, depth + 1, f"{because}, so {percent(fraction)} goes here", share * fraction))


def explain_forest(
    trees: list[Describer], shares_of: Callable[[np.ndarray], np.ndarray], columns: np.ndarray
) -> list[Explanation]:
    classes = trees[0].classes
    votes = np.array(
        [own.tree.answers(columns)[:, 0] if classes is None else own.tree.labels(columns) for own in trees]
    )

    def path(i: int, row: np.ndarray) -> list[Passage]:
        if classes is None:
            low, high = np.quantile(votes[:, i], [0.1, 0.9])
            answers = f"{rounded(low, high - low)} to {rounded(high, high - low)}"
            return [Passage(0, 0, f"the middle 80% of {count(len(trees), 'tree')}", "", 1.0, answers)]
        most_votes_first = sorted(
            zip(*np.unique(votes[:, i], return_counts=True), strict=True), key=lambda pair: -pair[1]
        )
        return [
            Passage(
                0,
                0,
                count(n_votes, "tree"),
                "",
                n_votes / len(trees),
                label(classes[class_]),
                percent(n_votes / len(trees)),
            )
            for class_, n_votes in most_votes_first
        ]

    boxes = islice(chain.from_iterable(map(_leaf_boxes, trees)), _MOST_BOXES // 4)
    return explain_with(trees[0].schema, classes, shares_of, boxes, path, columns, trees[0].tree.costs)


def explain_rules(
    rules: RuleList,
    first_fitting: Callable[[np.ndarray], np.ndarray],
    answers: np.ndarray,
    classes: np.ndarray,
    schema: Schema,
    frame: pd.DataFrame,
    columns: np.ndarray,
    costs: np.ndarray | None,
) -> list[Explanation]:
    def path(i: int, row: np.ndarray) -> list[Passage]:
        rule = rules[first_fitting(row[:, None])[0]]
        places = [schema.names.index(condition.column.name) for condition in rule.conditions]
        steps = [
            Passage(
                rule.leaf, 1, str(condition), value_text(schema, j, row, frame.iloc[i]), 1.0, columns=(schema.names[j],)
            )
            for condition, j in zip(rule.conditions, places, strict=True)
        ]
        title = f"rule {rule.leaf + 1} is the first that fits" if steps else "no rule fits, so the default decides"
        return [Passage(rule.leaf, 0, title, "", 1.0, rule.answer, rule.evidence), *steps]

    # The answer can change by leaving a rule, as well as by entering one.
    escapes = ((other,) for rule in rules for condition in rule.conditions for other in opposites_of(condition))
    boxes = chain((rule.conditions for rule in rules), escapes)
    return explain_with(schema, classes, lambda rows: answers[first_fitting(rows)], boxes, path, columns, costs)


def opposites_of(condition: Condition) -> list[Condition]:
    """The ways in which a known value can fail the condition."""
    column = condition.column
    if column.nominal:
        return [Condition(column, codes=condition.codes, negated=not condition.negated)]
    opposites = []
    if condition.low > -inf:
        opposites.append(Condition(column, high=condition.low))
    if condition.high < inf:
        opposites.append(Condition(column, low=condition.high))
    return opposites
