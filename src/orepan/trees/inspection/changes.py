"""The smallest change to a row that alters a model's answer."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from orepan.data.explanation import Change
from orepan.data.schema import Schema
from orepan.io.column import DAY
from orepan.io.kinds import Kind
from orepan.trees.inspection.conditions import Condition

Box = tuple[Condition, ...]
# From encoded rows (columns x rows) to an answer for each.
Answers = Callable[[np.ndarray], np.ndarray]

_MOST_TRIED = 2_000  # in one call of the model


class _Move(NamedTuple):
    """The nearest value that meets a condition."""

    value: float
    distance: float


Trial = frozenset[Condition]  # the conditions that a row is moved into, at once
Moves = dict[Condition, _Move]

_IMPOSSIBLE = _Move(np.nan, inf)


class ChangeFinder:
    """Moves a row into each of the nearest boxes of conditions, and keeps the least move that works.

    Fewer columns come first. Numbers are compared by the span of the model's thresholds on their column.
    """

    def __init__(self, schema: Schema, boxes: Iterable[Box], answers: Answers) -> None:
        self.schema = schema
        self.answers = answers
        self.boxes = list(dict.fromkeys(boxes))
        self.place = {name: j for j, name in enumerate(schema.names)}
        self.conditions = list(dict.fromkeys(condition for box in self.boxes for condition in box))
        bounds: list[set[float]] = [set() for _ in schema.columns]
        for condition in self.conditions:
            bounds[self.place[condition.column.name]] |= {condition.low, condition.high} - {inf, -inf}
        self.bounds = [np.array(sorted(thresholds)) for thresholds in bounds]

    def smallest(self, row: np.ndarray) -> tuple[list[Change], np.ndarray]:
        """The changes, and the row after them. There are none if nothing alters the answer."""
        moves: Moves = {}  # for the conditions that the row fails
        for condition in self.conditions:
            move = self._move(condition, row[self._column_of(condition)])
            if move is not None:
                moves[condition] = move
        best = self._cheapest_that_works(row, moves)
        changes = [self._change(condition, moves[condition].value) for condition in sorted(best, key=self._column_of)]
        return changes, self._moved(row, [best], moves)[:, 0]

    def _column_of(self, condition: Condition) -> int:
        return self.place[condition.column.name]

    def _cheapest_that_works(self, row: np.ndarray, moves: Moves) -> Trial:
        def distance(trial: Trial) -> float:
            return sum(moves[condition].distance for condition in trial)

        def cost(trial: Trial) -> tuple[int, float, list[str]]:
            # Sets have no fixed order, so ties are broken by text.
            texts = sorted(condition.column.name + str(tuple(moves[condition])) for condition in trial)
            return len(trial), distance(trial), texts

        trials = {frozenset(filter(moves.__contains__, box)) for box in self.boxes}
        trials |= {frozenset([condition]) for condition in moves}  # One change may tip a blend.
        cheapest_first = sorted((trial for trial in trials if distance(trial) < inf), key=cost)

        best: Trial = frozenset()
        before = self.answers(self._moved(row, [best], moves))[0]
        for start in range(0, len(cheapest_first), _MOST_TRIED):
            batch = cheapest_first[start : start + _MOST_TRIED]
            while (alters := self.answers(self._moved(row, batch, moves)) != before).any():
                best = batch[alters.argmax()]
                # It may work with one change fewer.
                batch = sorted((best - {condition} for condition in best), key=cost)
            if best:
                break
        return best

    def _moved(self, row: np.ndarray, trials: list[Trial], moves: Moves) -> np.ndarray:
        """Columns x trials: the row after each."""
        rows = np.repeat(row[:, None], len(trials), axis=1)
        for i, trial in enumerate(trials):
            for condition in trial:
                rows[self._column_of(condition), i] = moves[condition].value
        # Another date has another weekday, unless that was moved too.
        for j, part in enumerate(self.schema.date_parts, len(self.schema.given.columns)):
            follows = [all(condition.column != part for condition in trial) for trial in trials]
            rows[j, follows] = part.of(rows[self.schema.source[j], follows])
        return rows

    def _move(self, condition: Condition, value: float) -> _Move | None:
        """None if the value meets the condition. A change of category, or to or from missing, has distance 1."""
        if condition.missing:
            return None if isnan(value) else _Move(np.nan, 1.0)
        if condition.or_missing and isnan(value):
            return None
        if condition.low >= condition.high:
            return _IMPOSSIBLE
        if condition.column.nominal:
            return _move_to_category(condition, value)
        if condition.low < value <= condition.high:
            return None
        bounds = self.bounds[self._column_of(condition)]
        if condition.is_any_value:  # Only a missing value gets here, and any known one will do.
            return _Move(float(bounds[0]) if len(bounds) else 0.0, 1.0)
        bound = condition.low if value <= condition.low or condition.high == inf else condition.high
        span = bounds[-1] - bounds[0] or abs(bound) or 1.0
        # The upper bound is inside the interval, and the lower is not.
        target = bound if bound == condition.high else _just_above(bound, bounds, condition.column.kind is Kind.DATE)
        return _Move(target, 1.0 if isnan(value) else abs(bound - value) / span)

    def _change(self, condition: Condition, value: float) -> Change:
        column = condition.column
        if isnan(value):
            return Change(column.name, str(condition), None, "missing")
        condition = replace(condition, or_missing=False)
        if not column.nominal and not condition.is_any_value:  # Only the bound that is crossed is news.
            condition = (
                Condition(column, high=value) if value == condition.high else Condition(column, low=condition.low)
            )
        shown = column.show(value)
        return Change(column.name, str(condition), value if column.kind is Kind.NUMERIC else shown, shown)


def _move_to_category(condition: Condition, value: float) -> _Move | None:
    if not isnan(value) and (value in condition.codes) != condition.negated:
        return None
    for code in range(len(condition.column.categories)):
        if (code in condition.codes) != condition.negated:
            return _Move(float(code), 1.0)
    return _IMPOSSIBLE


def _just_above(bound: float, bounds: np.ndarray, dated: bool) -> float:
    """A short number above `bound` that passes no other threshold."""
    limit = float(np.append(bounds[bounds > bound], inf)[0])
    if dated:
        return next((bound + step for step in (DAY, 1.0) if bound + step <= limit), limit)
    # From three significant digits up to all that a float holds.
    start = 2 - int(np.floor(np.log10(abs(bound)))) if bound else 0
    for digits in range(start, start + 14):
        for value in (round(bound, digits), round(bound + 10.0**-digits, digits)):
            if bound < value <= limit:
                return value
    return float(np.nextafter(bound, inf))
