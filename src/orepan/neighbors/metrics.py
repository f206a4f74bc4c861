"""The five metrics, learned from a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orepan._settings import Setting
from orepan._threads import in_chunks
from orepan.data.schema import Schema
from orepan.data.wild import tamed
from orepan.errors import OrepanError
from orepan.neighbors.kernels.distance import MAXIMUM, SQUARES, SUM, MetricArrays, measure_pairs
from orepan.stats.association import MANY_CATEGORIES, explained_by

_POWERS = {"heom": SQUARES, "hvdm": SQUARES, "euclidean": SQUARES, "manhattan": SUM, "chebyshev": MAXIMUM}
_SCALED = ("heom", "hvdm")
_SIGNIFICANCE = 0.001  # at which a column of many categories must explain the classes
_CELLS_PER_TASK = 200_000  # where columns are contiguous; each task copies and sorts those that may be wild
_TINY = 1e-300
_LARGEST_VALUE = 1e300
_MEASURE_SLACK = 1 + 1e-10  # more than the rounding of a measure
_SIGMAS = 4  # HVDM's unit: 95% of a normal column lies within it

METRIC = Setting("metric", "The distance between rows.", choices=tuple(_POWERS))


@dataclass(frozen=True, eq=False)
class Metric:
    """HEOM and HVDM are those of Wilson and Martinez (1997, *Improved Heterogeneous Distance Functions*).

    Under the unscaled metrics, two categories are 1 apart, and a missing number is its column's range
    from any other. Points are rows x columns, as `Schema.encode` gives them when transposed.
    """

    name: str
    schema: Schema
    # For a numeric column, its range or four standard deviations. Two categories are 1 / spread apart, or not at all.
    spread: np.ndarray
    profile: np.ndarray  # see MetricArrays

    @classmethod
    def learn(
        cls,
        name: str,
        schema: Schema,
        points: np.ndarray,
        label: np.ndarray | None,
        weight: np.ndarray,
        threads: int = 1,
    ) -> "Metric":
        by_class = name == "hvdm" and any(column.nominal for column in schema.columns)
        if by_class and label is None:
            raise OrepanError("hvdm compares categories by their classes, and there are none. Use heom.")

        def spread_of(columns: slice) -> np.ndarray:
            return _spread(tamed(points[:, columns], schema.nominal[columns]), weight, by_deviation=name == "hvdm")

        columns_per_task = _CELLS_PER_TASK // len(points) + 1 if points.flags.f_contiguous else points.shape[1]
        spread = np.concatenate(in_chunks(spread_of, points.shape[1], threads, columns_per_task))
        for j in np.flatnonzero(schema.nominal):
            many = label is not None and len(schema.columns[j].categories) >= MANY_CATEGORIES
            spread[j] = _category_spread(points[:, j], label) if many else 1.0
        if not spread.any():  # With nothing else to go by, chance is better than nothing.
            spread[schema.nominal] = 1.0
        first = _first_lines(schema)
        if by_class and label is not None:
            profile = _class_shares(schema, points, label, weight)
        else:
            profile = np.zeros((first[-1], 0))
        # HVDM compares categories by their lines of the profile, which shrink with their column.
        divisor = np.where(spread > 0, spread, np.inf)
        profile /= np.repeat(divisor, np.diff(first))[:, None]
        return cls(name, schema, spread, profile)

    @property
    def unit(self) -> float:
        """The distance that a measure of 1 stands for: a power of two that keeps squares in range."""
        if self.name in _SCALED:
            return 1.0
        widest = np.where(self.schema.nominal, 1.0, self.spread).max()
        _, exponent = np.frexp(widest)
        return float(np.ldexp(1.0, exponent))

    @property
    def ignored(self) -> np.ndarray:
        """The nominal columns that play no part."""
        return self.schema.nominal & (self.spread == 0)

    @property
    def arrays(self) -> MetricArrays:
        nominal = self.schema.nominal
        scale = np.divide(1, self.spread, np.zeros(len(nominal)), where=self.spread > _TINY)
        to_missing = np.where(nominal, scale, 1.0)
        if self.name not in _SCALED:
            scale = np.where(nominal, scale, 1.0) / self.unit
            to_missing = np.where(nominal, scale, self.spread / self.unit)
        cap = np.where(nominal, scale, np.inf)
        return MetricArrays(
            _POWERS[self.name], nominal, scale, cap, to_missing, _first_lines(self.schema), self.profile
        )

    def distance(self, measure: np.ndarray) -> np.ndarray:
        return (np.sqrt(measure) if _POWERS[self.name] == SQUARES else measure) * self.unit

    def measure(self, distance: float) -> float:
        """The measure of a distance, a hair too large so that rows exactly that far are within it."""
        exponent = 2 if _POWERS[self.name] == SQUARES else 1
        return (distance / self.unit) ** exponent * _MEASURE_SLACK

    def between(self, points: np.ndarray, others: np.ndarray, partner: np.ndarray) -> np.ndarray:
        """The measure from each point to `others[partner]`."""
        measures = np.empty(len(points))
        measure_pairs(self.arrays, points, others, partner, measures)
        return measures

    def to_state(self) -> dict[str, Any]:
        """For a schema that has forgotten the categories of the `ignored` columns, which keep one line each."""
        first = _first_lines(self.schema)
        lines = np.repeat(~self.ignored, np.diff(first))
        lines[first[:-1]] = True
        return {"name": self.name, "spread": self.spread, "profile": self.profile[lines]}

    @classmethod
    def from_state(cls, stored: dict[str, Any], schema: Schema) -> "Metric":
        spread = np.array(stored["spread"], float)
        profile = np.array(stored["profile"], float)
        fits = spread.shape == (len(schema.columns),) and profile.ndim == 2 and len(profile) == _first_lines(schema)[-1]
        sound = ((spread >= 0) & (spread < 1e308)).all() and ((profile >= 0) & (profile <= 1)).all()
        if not (fits and sound and stored["name"] in _POWERS):
            raise ValueError("the metric does not fit the columns")
        return cls(stored["name"], schema, spread, profile)


def _first_lines(schema: Schema) -> np.ndarray:
    """Where each column's lines start, and where the last ends. A category has a line, as has a numeric column."""
    return np.cumsum([0, *(max(len(column.categories), 1) for column in schema.columns)])


def _class_shares(schema: Schema, points: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Lines x classes: P(class | category), and zeros for a numeric column."""
    first = _first_lines(schema)
    counts = np.zeros((first[-1], label.max() + 1))
    for j in np.flatnonzero(schema.nominal):
        known = ~np.isnan(points[:, j])
        lines = first[j] + points[known, j].astype(np.int64)
        np.add.at(counts, (lines, label[known]), weight[known])
    counts /= np.maximum(counts.sum(axis=1, keepdims=True), _TINY)
    return counts


def _category_spread(codes: np.ndarray, label: Any) -> float:
    """A squared distance is the share of the classes' variance that the column explains beyond chance.

    At a full 1, the nearest row would always be one of the few with the same postcode.
    """
    known = ~np.isnan(codes)
    share, p_value = explained_by(codes[known].astype(np.int64), label[known].astype(np.int64), regression=False)
    return share**-0.5 if p_value < _SIGNIFICANCE else 0.0


def _spread(points: np.ndarray, weight: np.ndarray, by_deviation: bool) -> np.ndarray:
    low = np.nan_to_num(np.fmin.reduce(points))
    high = np.nan_to_num(np.fmax.reduce(points))
    if max(high.max(), -low.min()) > _LARGEST_VALUE:
        raise OrepanError("Distances cannot be measured between values of over 1e300. Rescale them.")
    spread = high - low
    if not by_deviation:
        return spread
    for j in np.flatnonzero(spread):
        known = ~np.isnan(points[:, j])
        shares = (points[known, j] - low[j]) / spread[j]  # of the range, so that their squares cannot overflow
        spread[j] *= _SIGMAS * np.sqrt(np.cov(shares, aweights=weight[known], ddof=0))
    return spread
