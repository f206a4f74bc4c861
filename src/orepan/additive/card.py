"""A card: a start, and lines that are each worth some points. Scorecards and linear models are both one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orepan._json import Json
from orepan.additive.links import Link, Scale
from orepan.additive.terms import Factor, Slope, Term, asks_if_known, factor_state, restore_factor
from orepan.data.schema import Schema

_CELLS_AT_ONCE = 2_000_000
# The last digit of a line's points is worth at most this share of the noise, and of the points themselves.
_ROUNDING_BESIDE_NOISE = 0.05
_ROUNDING_BESIDE_POINTS = 0.2


@dataclass(frozen=True, eq=False)
class Lines:
    """Tables are passed as `Schema.encode` returns them: columns x rows."""

    schema: Schema
    terms: Sequence[Term]
    typical: np.ndarray  # for each column, the value that stands in for a missing or unseen one

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def place(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.schema.names)}

    @cached_property
    def read(self) -> list[int]:
        """The columns that have a factor, ascending."""
        return sorted({self.place[factor.column.name] for term in self.terms for factor in term})

    def factor_values(self, factor: Factor, values: np.ndarray) -> np.ndarray:
        """For these values of its column."""
        if not asks_if_known(factor):
            values = np.where(np.isnan(values), self.typical[self.place[factor.column.name]], values)
        return factor.of(values) if isinstance(factor, Slope) else factor.holds(values)

    def values(self, columns: np.ndarray) -> np.ndarray:
        """Lines x rows: how many times each row earns each line's points."""
        values = np.ones((len(self), columns.shape[1]))
        for out, term in zip(values, self.terms, strict=True):
            for factor in term:
                out *= self.factor_values(factor, columns[self.place[factor.column.name]])
        return values

    def in_batches(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        size = max(1_000, _CELLS_AT_ONCE // (len(self) + 1))
        return (self.values(columns[:, start : start + size]) for start in range(0, max(columns.shape[1], 1), size))

    def take(self, places: Sequence[int] | np.ndarray) -> "Lines":
        return replace(self, terms=[self.terms[t] for t in places])


@dataclass(frozen=True, eq=False)
class Card:
    lines: Lines
    start: np.ndarray  # for each output
    points: np.ndarray  # lines x outputs
    importance: np.ndarray  # for each line, the standard deviation of what it gave the training rows
    link: Link

    @classmethod
    def rounded(
        cls, lines: Lines, exact: np.ndarray, values: np.ndarray, weight: np.ndarray, noise: float, link: Link
    ) -> "Card":
        """With points as round as the `noise` in their sum allows, and without the lines that then have none.

        `exact` has the start and then the points. `values` are those of the lines in the training rows.
        """
        share = weight / weight.sum()
        mean = values @ share
        deviation = np.sqrt([(line - centre) ** 2 @ share for line, centre in zip(values, mean, strict=True)])
        # Whole points are round enough, except where they are in the target's own units.
        coarsest = math.inf if link.scale is Scale.VALUE else 1.0
        points = np.zeros_like(exact[1:])
        for t in np.flatnonzero(deviation):
            unnoticed = min(_ROUNDING_BESIDE_NOISE * noise / deviation[t], coarsest)
            largest = np.abs(exact[t + 1]).max()
            if largest > unnoticed / 2:
                is_whole = unnoticed == coarsest
                points[t] = _round(exact[t + 1], 1.0 if is_whole else min(unnoticed, _ROUNDING_BESIDE_POINTS * largest))
        start = _round(exact[0] + mean @ (exact[1:] - points), min(_ROUNDING_BESIDE_NOISE * noise, coarsest))
        importance = deviation * np.sqrt((points**2).mean(axis=1))
        kept = _by_column(lines, importance)
        return cls(lines.take(kept), start, points[kept], importance[kept], link)

    def sums(self, columns: np.ndarray) -> np.ndarray:
        """Rows x outputs."""
        parts = []
        for values in self.lines.in_batches(columns):
            # A matrix product would add in an order that depends on the number of rows, and so would the last digit.
            sums = np.repeat(self.start[:, None], values.shape[1], axis=1)
            for points, line in zip(self.points, values, strict=True):
                sums += points[:, None] * line
            parts.append(sums.T)
        return np.vstack(parts)

    def answers(self, columns: np.ndarray) -> np.ndarray:
        return self.link.answers(self.sums(columns))

    def column_shares(self) -> np.ndarray:
        """Each column's share of the lines' importance. A product's is split evenly."""
        shares = np.zeros(len(self.lines.schema.columns))
        for term, importance in zip(self.lines.terms, self.importance, strict=True):
            for factor in term:
                shares[self.lines.place[factor.column.name]] += importance / len(term)
        return shares / (shares.sum() or 1.0)

    def to_state(self) -> Json:
        lines = self.lines
        return {
            "lines": [[factor_state(factor, lines.schema) for factor in term] for term in lines.terms],
            "typical": lines.typical[lines.read].tolist(),  # No value of an unused column is stored.
            "start": self.start,
            "points": self.points,
            "importance": self.importance,
            "link": self.link.to_state(),
        }

    @classmethod
    def from_state(cls, stored: Json, schema: Schema, n_outputs: int, classifies: bool) -> "Card":
        terms = [tuple(restore_factor(factor, schema) for factor in term) for term in stored["lines"]]
        lines = Lines(schema, terms, np.full(len(schema.columns), np.nan))
        lines.typical[lines.read] = stored["typical"]
        schema.check_points(lines.typical[None])
        start, points, importance = (np.array(stored[key], float) for key in ("start", "points", "importance"))
        fits = start.shape == (n_outputs,) and points.shape == (len(terms), n_outputs) and len(importance) == len(terms)
        numbers = start, points, importance, lines.typical[lines.read]
        if not (fits and all(terms) and all(np.isfinite(array).all() for array in numbers)):
            raise ValueError("the points do not fit the lines")
        return cls(lines, start, points, importance, Link.from_state(stored["link"], classifies))


def _round(values: np.ndarray, step: float) -> np.ndarray:
    """To the largest power of ten that is not above the step."""
    digits = -math.floor(math.log10(step)) if step > 0 else 0
    return np.array([round(value, digits) + 0.0 for value in values.tolist()])


def heading_of(term: Term) -> tuple[str, ...]:
    """The columns under which a line is printed."""
    return tuple(sorted({factor.column.name for factor in term}))


def _by_column(lines: Lines, importance: np.ndarray) -> list[int]:
    """The lines that have points, in their printed order: single columns before products, the weightiest first."""
    kept = np.flatnonzero(importance).tolist()
    total: dict[tuple[str, ...], float] = {}
    for t in kept:
        heading = heading_of(lines.terms[t])
        total[heading] = total.get(heading, 0.0) + importance[t]

    def order(t: int) -> tuple[object, ...]:
        heading = heading_of(lines.terms[t])
        last = lines.terms[t][-1]
        return len(heading), -total[heading], heading, asks_if_known(last), last.low, last.high, -importance[t]

    return sorted(kept, key=order)
