"""Turn columns into bins, and a line over bins back into a term in the user's own values."""

import math
from dataclasses import dataclass

import numpy as np

from orepan._threads import thread_map
from orepan.additive.search.kernels.knots import place_knots
from orepan.additive.search.kernels.layout import FALL, MOST_BINS, MOST_CATEGORIES, NONE, RISE, Bins
from orepan.additive.terms import Factor, Slope, Term, known_or_missing
from orepan.data.date_parts import DatePart
from orepan.data.schema import Schema
from orepan.data.wild import tamed
from orepan.io.column import DAY, Column
from orepan.io.kinds import Kind
from orepan.trees.inspection.conditions import Condition

_ROWS_WORTH_THREADS = 10_000  # A shorter column is mostly Python's work, and threads only wait for its lock.
_ROWS_PER_BIN = 10
_FEWEST_BINS = 64
_FEWEST_IN_CATEGORY = 3  # rows; a rarer category is in no set, as its points would be those of its rows
_QUARTILES = np.array([0.25, 0.75])
_LARGEST = 1e300  # so that a column's range is finite


@dataclass(frozen=True, eq=False)
class Feature:
    """A binned column, or the two bins of whether it is missing."""

    column: Column
    bin: np.ndarray  # of each row
    knots: np.ndarray | None = None  # of numbers
    centres: np.ndarray | None = None
    codes: np.ndarray | None = None  # of the categories that have a bin

    @property
    def n_bins(self) -> int:
        if self.knots is not None:
            return len(self.knots) - 1
        return 2 if self.codes is None else len(self.codes)

    def factor(self, shape: int, first: int, last: int) -> Factor:
        if self.knots is None:
            members = [b for b in range(self.n_bins) if first >> b & 1]
            if self.codes is None:
                return known_or_missing(self.column, missing=members == [1])
            return Condition(self.column, codes=frozenset(self.codes[members].tolist()))
        low = float(self.knots[first])
        high = float(self.knots[last])
        if shape in (RISE, FALL):
            return Slope.between(self.column, low, high) if shape == RISE else Slope.between(self.column, high, low)
        return Condition(self.column, low if first else -math.inf, high if last < self.n_bins else math.inf)


@dataclass(frozen=True, eq=False)
class Binned:
    features: list[Feature]
    bins: Bins
    typical: np.ndarray  # for each of the table's columns, its median or its commonest category

    @classmethod
    def of(cls, schema: Schema, columns: np.ndarray, weight: np.ndarray, threads: int) -> "Binned":
        most_bins = int(np.clip(weight.sum() / _ROWS_PER_BIN, _FEWEST_BINS, MOST_BINS))
        threads = threads if len(weight) > _ROWS_WORTH_THREADS else 1
        columns = tamed(columns.T, schema.nominal).T
        if max(np.fmax.reduce(columns, None, initial=0), -np.fmin.reduce(columns, None, initial=0)) > _LARGEST:
            columns = columns.clip(-_LARGEST, _LARGEST)
        found = thread_map(
            lambda j: _features(schema.columns[j], columns[j], weight, most_bins), range(len(columns)), threads
        )
        features = [feature for own, _ in found for feature in own]
        by_column = np.zeros((len(features), len(weight)), np.uint8)
        knot = np.zeros((len(features), MOST_BINS + 1))
        centre = np.zeros((len(features), MOST_BINS))
        for j, feature in enumerate(features):
            by_column[j] = feature.bin
            if feature.knots is not None:
                knot[j, : feature.n_bins + 1] = _position(feature.knots, feature.knots)
                centre[j, : feature.n_bins] = feature.centres
        n_bins = np.array([feature.n_bins for feature in features], np.int64)
        nominal = np.array([feature.knots is None for feature in features], bool)
        bins = Bins(by_column, np.ascontiguousarray(by_column.T), n_bins, nominal, knot, centre)
        return cls(features, bins, np.array([typical for _, typical in found]))

    def term(self, line: np.ndarray) -> Term:
        return tuple(self.features[j].factor(*rest) for j, *rest in line.tolist() if rest[0] != NONE)


def _features(column: Column, values: np.ndarray, weight: np.ndarray, most_bins: int) -> tuple[list[Feature], float]:
    """Those that vary, and the typical value."""
    missing = np.isnan(values)
    features = []
    known = slice(None)
    if missing.any():
        if missing.all():
            return [], 0.0
        if not isinstance(column, DatePart):  # It is missing just where its date is.
            features.append(Feature(column, missing))
        known = ~missing
    if column.nominal:
        feature, typical = _of_categories(column, values, known, weight)
    else:
        feature, typical = _of_numbers(column, values, known, weight, most_bins)
    return features if feature is None else [feature, *features], typical


def _of_categories(
    column: Column, values: np.ndarray, known: np.ndarray | slice, weight: np.ndarray
) -> tuple[Feature | None, float]:
    totals = np.bincount(values[known].astype(np.int64), weight[known], len(column.categories))
    commonest = np.argsort(-totals, kind="stable")[:MOST_CATEGORIES]
    codes = commonest[totals[commonest] >= _FEWEST_IN_CATEGORY]
    typical = float(commonest[0])
    if not len(codes) or np.count_nonzero(totals) < 2:
        return None, typical
    bin_of = np.full(len(totals), len(codes), np.uint8)
    bin_of[codes] = np.arange(len(codes))
    return Feature(column, bin_of[np.nan_to_num(values, nan=typical).astype(np.int64)], codes=codes), typical


def _of_numbers(
    column: Column, values: np.ndarray, known: np.ndarray | slice, weight: np.ndarray, most_bins: int
) -> tuple[Feature | None, float]:
    order = values[known].argsort()
    ascending = values[known][order]
    ascending_weight = weight[known][order]
    cumulative = ascending_weight.cumsum()
    median = float(ascending[cumulative.searchsorted(cumulative[-1] / 2)])
    if ascending[0] == ascending[-1]:
        return None, median

    # Counted in days, a round date is a midnight.
    unit = DAY if column.kind is Kind.DATE else 1.0
    median = _short(ascending, cumulative, median, unit)
    scaled = ascending / unit
    knots = np.empty(MOST_BINS + 1)
    n_bins = place_knots(scaled, ascending_weight, most_bins, knots)
    knots = knots[: n_bins + 1] if unit == 1 else (knots[: n_bins + 1] * unit).round(6)

    ends = ascending.searchsorted(knots[1:-1], side="right")
    _clear_of_float32(knots[1:-1], ascending, ends)
    of_known = np.empty(len(order), np.uint8)
    of_known[order] = np.bincount(ends, minlength=len(order) + 1)[:-1].cumsum()
    bins = of_known
    if len(order) < len(values):
        bins = np.full(len(values), knots[1:-1].searchsorted(median), np.uint8)
        bins[known] = of_known
        values = np.nan_to_num(values, nan=median)
    positions = _position(values, knots)
    centres = np.bincount(bins, positions * weight, n_bins) / np.maximum(np.bincount(bins, weight, n_bins), 1e-300)
    return Feature(column, bins, knots, centres), median


def _clear_of_float32(knots: np.ndarray, ascending: np.ndarray, ends: np.ndarray) -> None:
    """A four-byte 0.4 is 0.4000000059. A knot at 0.4 would have it on one side, and the reader on the other."""
    above = ascending.take(ends, mode="clip")
    with np.errstate(over="ignore"):
        is_spelling = (knots < above) & (knots.astype(np.float32) == above)
    for k in is_spelling.nonzero()[0]:
        middle = (ascending[ends[k] - 1] + above[k]) / 2
        knots[k] = round(middle, 1 - math.floor(math.log10(above[k] - middle)))


def _short(ascending: np.ndarray, cumulative: np.ndarray, median: float, unit: float) -> float:
    """The median with few digits, as the card prints it."""
    low, high = ascending[cumulative.searchsorted(cumulative[-1] * _QUARTILES)].tolist()
    if high == low:
        return median
    digits = 1 - math.floor(math.log10(high - low))
    if unit == DAY:
        return median // DAY * DAY if high - low > 3 * DAY else median
    return round(median, digits) + 0.0


def _position(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return (values - knots[0]) / (knots[-1] - knots[0])
