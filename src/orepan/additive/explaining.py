"""The lines that a row earned."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from orepan.additive.card import Card
from orepan.additive.reading import Reading
from orepan.additive.terms import Slope, asks_if_known, term_text
from orepan.data.explanation import Explanation, Passage
from orepan.data.reasons import MOST_REASONS
from orepan.formatting import signed
from orepan.io.kinds import Kind
from orepan.trees.inspection.changes import Box
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.explaining import explain_with, opposites_of, value_text

_STOPS_ON_SLOPE = 20  # for classes; a number changes with any move, so only the ends are news
_LEAST_REASON = 0.1  # of the row's strongest
_MOST_ALTERNATIVES = 10  # categories


def explain_card(reading: Reading, frame: pd.DataFrame, columns: np.ndarray) -> list[Explanation]:
    card = reading.card
    lines = card.lines
    costs = None if reading.classes is None else reading.decision.weights(reading.classes)

    def because(j: int, row: np.ndarray, cells: pd.Series, is_filled: bool) -> str:
        said = value_text(lines.schema, j, row, cells)
        if is_filled and np.isnan(row[j]):
            return f"{said}, so it counts as {lines.schema.columns[j].show(lines.typical[j])}"
        return said

    def path(i: int, row: np.ndarray) -> list[Passage]:
        # Of several classes, the points are those of the answer.
        shares = card.answers(row[:, None])[0]
        output = 0 if card.points.shape[1] == 1 else int((shares if costs is None else shares * costs).argmax())
        start = reading.sign * card.start[output]
        earned = reading.sign * lines.values(row[:, None])[:, 0] * card.points[:, output]
        passages = [Passage(0, 0, "start", "", 1.0, signed(start))]
        for t in np.argsort(-np.abs(earned), kind="stable")[: np.count_nonzero(earned)].tolist():
            term = lines.terms[t]
            reasons = (
                because(lines.place[own.column.name], row, frame.iloc[i], not asks_if_known(own)) for own in term
            )
            names = tuple(own.column.name for own in term)
            passages.append(
                Passage(t + 1, 0, term_text(term), "; ".join(reasons), 1.0, signed(earned[t], 6), "", names)
            )
        whose = "" if reading.classes is None else f" for {reading.classes[reading.shown_class or output]}"
        return [*passages, Passage(0, 0, f"total{whose}", "", 1.0, signed(start + earned.sum(), 6))]

    def answers(rows: np.ndarray) -> np.ndarray:
        return card.answers(rows)[:, -len(reading.classes) :] if reading.classes is not None else card.answers(rows)

    return explain_with(
        lines.schema,
        reading.classes,
        answers,
        _boxes(card, 2 if reading.classes is None else _STOPS_ON_SLOPE),
        path,
        columns,
        costs,
    )


def _boxes(card: Card, n_stops: int) -> Iterator[Box]:
    """Changes that may be worth trying: into or out of each condition, and along each slope."""
    for term in card.lines.terms:
        conditions = tuple(factor for factor in term if isinstance(factor, Condition) and not asks_if_known(factor))
        yield conditions
        yield from ((opposite,) for condition in conditions for opposite in opposites_of(condition))
        for slope in (factor for factor in term if isinstance(factor, Slope)):
            step = abs(slope.unit)
            if slope.column.kind is not Kind.DATE:
                step = min(step, 10 ** np.floor(np.log10((slope.high - slope.low) / n_stops)))
            for stop in np.unique(np.rint(np.linspace(slope.low, slope.high, n_stops) / step)).tolist():
                value = float(f"{stop * step:.12g}")
                if value or value == slope.low:  # "Above 0" is tried at a round number, which may be far up the slope.
                    yield (Condition(slope.column, low=value),)
                yield (Condition(slope.column, high=value),)


def _sums_otherwise(card: Card, columns: np.ndarray, j: int) -> np.ndarray:
    """With the typical value in column j. A row that has it already gets the mean over the other categories."""
    typical = card.lines.typical[j]
    changed = columns.copy()
    changed[j] = typical
    sums = card.sums(changed)
    others = [code for code in range(len(card.lines.schema.columns[j].categories)) if code != typical]
    is_typical = columns[j] == typical
    # The commonest contract may be the risky one, and then it is a reason too.
    if 0 < len(others) <= _MOST_ALTERNATIVES and is_typical.any():
        changed = columns.compress(is_typical, axis=1)
        sums[is_typical] = 0.0
        for code in others:
            changed[j] = code
            sums[is_typical] += card.sums(changed) / len(others)
    return sums


def strongest_lines(card: Card, columns: np.ndarray, of_class: np.ndarray | None) -> np.ndarray:
    """For each row, the values that raise its number or its class most, with the points that they add."""
    lines = card.lines
    n_rows = columns.shape[1]
    sums = card.sums(columns)
    effects = np.zeros((n_rows, len(lines.read)))
    for k, j in enumerate(lines.read):
        change = sums - _sums_otherwise(card, columns, j)
        if of_class is None:
            effects[:, k] = change[:, 0]
        elif change.shape[1] == 1:
            effects[:, k] = np.where(of_class == 1, change[:, 0], -change[:, 0])
        else:
            effects[:, k] = change[np.arange(n_rows), of_class] - change.mean(axis=1)
    least = _LEAST_REASON * np.abs(effects).max(axis=1, initial=0.0)

    def reason(i: int, k: int) -> str:
        column = lines.schema.columns[lines.read[k]]
        value = columns[lines.read[k], i]
        said = f"{column.name} is missing" if np.isnan(value) else f"{column.name} = {column.show(value)}"
        return f"{said} ({signed(effects[i, k], 3)})"

    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_REASONS].tolist()
    texts = ["; ".join(reason(i, k) for k in strongest[i] if effects[i, k] > least[i]) for i in range(n_rows)]
    return np.array(texts, object)
