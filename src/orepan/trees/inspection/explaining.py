"""Why one row got its answer."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import inf

import numpy as np
import pandas as pd

from orepan.data.explanation import Explanation, Passage
from orepan.data.schema import Schema
from orepan.formatting import count, percent, quote, rounded
from orepan.io.column import Column
from orepan.io.values import label, plain
from orepan.trees.engine.kernels.layout import BLEND
from orepan.trees.engine.splits import split_at
from orepan.trees.engine.tree import most_likely
from orepan.trees.inspection.changes import Box, ChangeFinder
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import RuleList

_MOST_BOXES = 20_000


# From a row's number and its encoded values to its path.
Paths = Callable[[int, np.ndarray], list[Passage]]


def _explain(
    schema: Schema,
    classes: np.ndarray | None,
    shares_of: Callable[[np.ndarray], np.ndarray],
    boxes: Iterator[Box],
    paths: Paths,
    columns: np.ndarray,
) -> list[Explanation]:
    def answers(rows: np.ndarray) -> np.ndarray:
        return shares_of(rows)[:, 0] if classes is None else most_likely(shares_of(rows))

    def text(answer: float) -> str:
        return rounded(answer, answer / 100) if classes is None else label(classes[int(answer)])

    finder = ChangeFinder(schema, islice(boxes, _MOST_BOXES), answers)
    explanations = []
    for i, (row, answer, shares) in enumerate(zip(columns.T, answers(columns), shares_of(columns), strict=True)):
        changes, changed = finder.smallest(row)
        otherwise = text(answers(changed[:, None].copy())[0]) if changes else None
        prediction = float(answer)
        headline = f"The answer is {text(answer)}."
        named = {}
        if classes is not None:
            prediction, named = plain(classes[answer]), dict(zip(map(label, classes), shares.tolist(), strict=True))  # type: ignore[assignment]
            headline = f"The answer is {text(answer)}, with {percent(shares[answer])}."
        explanations.append(Explanation(prediction, headline, named, paths(i, row), changes, otherwise))
    return explanations


def _value_text(column: Column, encoded: float, raw: object) -> str:
    if encoded == encoded:
        return f"it is {column.show(encoded)}"
    return "it is missing" if pd.isna(raw) else f"{quote(label(raw))} was not seen in training"


def _leaf_boxes(fitted: Describer) -> Iterator[Box]:
    walk = fitted.walk(fitted.tree.heaviest_part(2 * _MOST_BOXES))
    return (
        tuple(path.values()) for node, _, path in walk if fitted.tree.is_leaf[node] and fitted.tree.nodes.weight[node]
    )


def explain_tree(fitted: Describer, frame: pd.DataFrame, columns: np.ndarray) -> list[Explanation]:
    tree = fitted.tree

    def path(i: int, row: np.ndarray) -> list[Passage]:
        passages = []
        waiting = [(0, -1, "", 1.0)]
        while waiting:
            node, depth, because, share = waiting.pop()
            condition = str(fitted.condition(node)) if node else "all rows"
            if tree.is_leaf[node]:
                end = fitted.prediction_text(node), fitted.evidence_text(node)
                passages.append(Passage(node, max(depth, 0), condition, because, share, *end))
                continue
            passages += [Passage(node, depth, condition, because, share)] * bool(node)
            j = tree.nodes.column[node]
            because = _value_text(fitted.schema.columns[j], row[j], frame.iloc[i, j])
            if (branch := split_at(tree, node).branches(row[[j]], tree.nodes.on_missing[node])[0]) != BLEND:
                child = tree.children(node)[branch]
                heaviest = row[j] != row[j] and not fitted.condition(child).missing
                waiting.append(
                    (child, depth + 1, because + ", so it takes the heaviest branch" * bool(heaviest), share)
                )
                continue
            for child, part in reversed(
                list(zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True))
            ):
                waiting += [(child, depth + 1, f"{because}, so {percent(part)} goes here", share * part)] * (part > 0)
        return passages

    return _explain(fitted.schema, fitted.classes, tree.answers, _leaf_boxes(fitted), path, columns)


def explain_forest(
    trees: list[Describer], shares_of: Callable[[np.ndarray], np.ndarray], columns: np.ndarray
) -> list[Explanation]:
    classes = trees[0].classes
    votes = np.array([fitted.tree.labels(columns) for fitted in trees])
    assert classes is not None

    def path(i: int, row: np.ndarray) -> list[Passage]:
        tally = sorted(zip(*np.unique(votes[:, i], return_counts=True), strict=True), key=lambda pair: -pair[1])
        return [
            Passage(0, 0, count(n, "tree"), "", n / len(trees), label(classes[k]), percent(n / len(trees)))
            for k, n in tally
        ]

    boxes = islice(chain.from_iterable(map(_leaf_boxes, trees)), _MOST_BOXES // 4)
    return _explain(trees[0].schema, classes, shares_of, boxes, path, columns)


def explain_rules(
    rules: RuleList,
    first_fitting: Callable[[np.ndarray], np.ndarray],
    answers: np.ndarray,
    classes: np.ndarray,
    schema: Schema,
    frame: pd.DataFrame,
    columns: np.ndarray,
) -> list[Explanation]:
    def path(i: int, row: np.ndarray) -> list[Passage]:
        rule = rules[first_fitting(row[:, None])[0]]
        places = [schema.names.index(c.column.name) for c in rule.conditions]
        steps = [
            Passage(rule.leaf, 1, str(c), _value_text(c.column, row[j], frame.iloc[i, j]), 1.0)
            for c, j in zip(rule.conditions, places, strict=True)
        ]
        title = f"rule {rule.leaf + 1} is the first that fits" if steps else "no rule fits, so the default decides"
        return [Passage(rule.leaf, 0, title, "", 1.0, rule.answer, rule.evidence), *steps]

    escapes = ((other,) for rule in rules for c in rule.conditions for other in _opposites(c))
    boxes = chain((rule.conditions for rule in rules), escapes)
    return _explain(schema, classes, lambda rows: answers[first_fitting(rows)], boxes, path, columns)


def _opposites(c: Condition) -> list[Condition]:
    if c.column.nominal:
        return [Condition(c.column, codes=c.codes, negated=not c.negated)]
    return [Condition(c.column, high=c.low)] * (c.low > -inf) + [Condition(c.column, low=c.high)] * (c.high < inf)
