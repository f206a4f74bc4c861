"""The smallest change to a row that alters a model's answer."""

from collections.abc import Callable, Iterable
from math import inf

import numpy as np

from orepan.data.explanation import Change
from orepan.data.schema import Schema
from orepan.io.column import DAY
from orepan.io.kinds import Kind
from orepan.trees.inspection.conditions import Condition

Box = tuple[Condition, ...]
# From encoded rows (columns x rows) to an answer for each.
Answers = Callable[[np.ndarray], np.ndarray]

_MOST_TRIED = 2_000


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
        self.bounds = [np.array(sorted(own)) for own in bounds]

    def smallest(self, row: np.ndarray) -> tuple[list[Change], np.ndarray]:
        """The changes, and the row after them. There are none if nothing alters the answer."""
        moves = {c: self._move(c, row[self.place[c.column.name]]) for c in self.conditions}
        trials = {frozenset(c for c in box if moves[c]) for box in self.boxes}
        trials |= {frozenset([c]) for c in self.conditions if moves[c]}  # One change may tip a blend.

        def cost(trial: frozenset[Condition]) -> tuple[int, float, list[str]]:
            return len(trial), sum(moves[c][1] for c in trial), sorted(c.column.name + str(moves[c]) for c in trial)

        def moved(trials: list[frozenset[Condition]]) -> np.ndarray:
            rows = np.repeat(row[:, None], len(trials), axis=1)
            for i, trial in enumerate(trials):
                for c in trial:
                    rows[self.place[c.column.name], i] = moves[c][0]
            return rows

        before = self.answers(moved([frozenset()]))[0]
        best = frozenset[Condition]()
        ordered = sorted((trial for trial in trials if cost(trial)[1] < inf), key=cost)
        for start in range(0, len(ordered), _MOST_TRIED):
            batch = ordered[start : start + _MOST_TRIED]
            while len(works := np.flatnonzero(self.answers(moved(batch)) != before)):
                best = batch[works[0]]
                batch = sorted((best - {c} for c in best), key=cost)
            if best:
                break
        changes = [self._change(c, moves[c][0]) for c in sorted(best, key=lambda c: self.place[c.column.name])]
        return changes, moved([best])[:, 0]

    def _move(self, condition: Condition, value: float) -> tuple[float, ...]:
        """Nothing if the value meets the condition; else the nearest that does, and how far that is."""
        column = condition.column
        bounds = self.bounds[self.place[condition.column.name]]
        if condition.missing or condition.low >= condition.high:
            return () if condition.missing and value != value else (np.nan, 1.0 if condition.missing else inf)
        if column.nominal:
            if value == value and (value in condition.codes) != condition.negated:
                return ()
            codes = (code for code in range(len(column.categories)) if (code in condition.codes) != condition.negated)
            return next(((float(code), 1.0) for code in codes), (np.nan, inf))
        if condition.low < value <= condition.high:
            return ()
        bound = condition.low if value <= condition.low or condition.high == inf else condition.high
        span = bounds[-1] - bounds[0] or abs(bound) or 1.0
        target = bound if bound == condition.high else _just_above(bound, bounds, column.kind is Kind.DATE)
        return target, 1.0 if value != value else abs(bound - value) / span

    def _change(self, condition: Condition, value: float) -> Change:
        column = condition.column
        if value != value:
            return Change(column.name, str(condition), None, "missing")
        if not column.nominal:  # Only the bound that is crossed is news.
            condition = (
                Condition(column, high=value) if value == condition.high else Condition(column, low=condition.low)
            )
        shown = column.show(value)
        return Change(column.name, str(condition), value if column.kind is Kind.NUMERIC else shown, shown)


def _just_above(bound: float, bounds: np.ndarray, dated: bool) -> float:
    """A short number above `bound` that passes no other threshold."""
    limit = float(np.append(bounds[bounds > bound], inf)[0])
    if dated:
        return next((bound + step for step in (DAY, 1.0) if bound + step <= limit), limit)
    start = 2 - int(np.floor(np.log10(abs(bound)))) if bound else 0
    for digits in range(start, start + 14):
        for value in (round(bound, digits), round(bound + 10.0**-digits, digits)):
            if bound < value <= limit:
                return value
    return float(np.nextafter(bound, inf))
