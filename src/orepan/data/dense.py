"""A mixed table as plain numbers on one scale, for learners that need them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import Column

LARGEST = 1e30  # no dense value is larger, so that its powers stay finite
MOST_DENSE_CELLS = 250_000_000
_MOST_CATEGORIES = 100  # the rarer ones share the code of a missing cell
_NO_CATEGORY = -1


class _Feature(NamedTuple):
    """One dense column, with the fields of `DenseEncoder`. The defaults leave values as they are."""

    source: int
    category: int = _NO_CATEGORY
    mean: float = 0.0
    centre: float = 0.0
    spread: float = 1.0


@dataclass(frozen=True, eq=False)
class DenseEncoder:
    """Numbers become z-scores, with the mean where they are missing. A category becomes a column of 0 and 1."""

    schema: Schema
    source: np.ndarray  # for each dense column, the column that it comes from
    category: np.ndarray  # and the category that it marks, or -1
    mean: np.ndarray  # fills the missing cells
    centre: np.ndarray
    spread: np.ndarray  # infinite where the column is constant

    @classmethod
    def learn(
        cls, frame: pd.DataFrame, weight: np.ndarray, scale: bool = True, date_parts: bool = False
    ) -> "DenseEncoder":
        """Find the categories and the weighted scales of a table. Without `scale`, numbers stay as they are."""
        schema = Schema.learn(frame).with_date_parts(frame) if date_parts else Schema.learn(frame)
        features = []
        for j, (column, values) in enumerate(zip(schema.columns, schema.encode(frame), strict=True)):
            known = ~np.isnan(values)
            if column.nominal and known.any():
                features += _one_hot_features(j, values[known], weight[known])
            else:
                features.append(_numeric_feature(j, column, values[known], weight[known], scale))
        if len(frame) * len(features) > MOST_DENSE_CELLS:
            raise OrepanError(
                f"With a column for each category, the table is {len(frame):,} x {len(features):,}, over the limit of "
                f"{MOST_DENSE_CELLS:,} cells. Reduce its rows first, or use a tree."
            )
        source, category, mean, centre, spread = np.array(features).T
        return cls(schema, source.astype(np.int64), category.astype(np.int64), mean, centre, spread)

    def __len__(self) -> int:
        return len(self.source)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows x dense columns."""
        return self.expand(self.schema.encode(frame))

    def expand(self, columns: np.ndarray) -> np.ndarray:
        """`encode`, from what `Schema.encode` gave."""
        dense = np.empty((columns.shape[1], len(self)))
        with np.errstate(over="ignore"):
            for k, j in enumerate(self.source):
                if self.category[k] >= 0:
                    dense[:, k] = (columns[j] == self.category[k]) / self.spread[k]
                else:  # The difference of two halves cannot overflow.
                    values = np.where(np.isnan(columns[j]), self.mean[k], columns[j])
                    dense[:, k] = (values / 2 - self.centre[k] / 2) / self.spread[k] * 2
        return dense.clip(-LARGEST, LARGEST, out=dense)

    def decode(self, dense: np.ndarray) -> np.ndarray:
        """Rows x the table's columns: numbers in their own units, and the code of the strongest category."""
        points = np.full((len(dense), len(self.schema.columns)), np.nan)
        for j, column in enumerate(self.schema.columns):
            features = np.flatnonzero(self.source == j)
            first = features[0]
            if not column.nominal:
                spread = np.nan_to_num(self.spread[first], posinf=0.0)  # A constant column decodes to its centre.
                with np.errstate(over="ignore"):
                    halves = self.centre[first] / 2 + spread / 2 * dense[:, first]
                    points[:, j] = np.nan_to_num(halves * 2)
            elif self.category[first] >= 0:
                strongest = features[dense[:, features].argmax(axis=1)]
                points[:, j] = self.category[strongest]
        return points

    def to_state(self) -> dict[str, Any]:
        """The arrays for a model file. The schema is stored apart."""
        return {key: getattr(self, key) for key in ("source", "category", "mean", "centre", "spread")}

    @classmethod
    def from_state(cls, stored: dict[str, Any], schema: Schema) -> "DenseEncoder":
        """Undo `to_state`. Raises ValueError if the arrays do not fit the schema."""
        source, category = (stored[key].astype(np.int64, casting="safe") for key in ("source", "category"))
        mean, centre, spread = (np.array(stored[key], float) for key in ("mean", "centre", "spread"))
        n_categories = np.array([len(column.categories) for column in schema.columns])
        covers_columns = np.array_equal(np.unique(source), np.arange(len(schema.columns)))
        same_shape = all(array.shape == (len(source),) for array in (source, category, mean, centre, spread))
        usable_scales = np.isfinite(mean).all() and np.isfinite(centre).all() and (spread > 0).all()
        if not (covers_columns and same_shape and usable_scales and (category < n_categories[source]).all()):
            raise ValueError("the scales do not fit the columns")
        return cls(schema, source, category, mean, centre, spread)


def _one_hot_features(source: int, codes: np.ndarray, weight: np.ndarray) -> list[_Feature]:
    """A feature for each of the commonest categories, in the order of their codes."""
    totals = np.bincount(codes.astype(np.int64), weight)
    commonest = np.argsort(-totals, kind="stable")[:_MOST_CATEGORIES]
    return [_Feature(source, code) for code in np.sort(commonest)]


def _numeric_feature(source: int, column: Column, known: np.ndarray, weight: np.ndarray, scale: bool) -> _Feature:
    """The feature of a column of numbers or dates, or of one with no `known` values."""
    mean, deviation = moments(known, weight)
    if scale or not len(known):
        # An infinite spread encodes every value as 0, so a column that was constant or empty has no effect.
        return _Feature(source, mean=mean, centre=mean, spread=deviation or np.inf)
    if np.abs(known).max() > LARGEST:
        raise OrepanError(f"Column {quote(column.name)} has values over {LARGEST:g}. Use scale=True.")
    return _Feature(source, mean=mean)


def moments(values: np.ndarray, weight: np.ndarray | None) -> tuple[float, float]:
    """The mean and the standard deviation, however large or small the values are."""
    if not len(values):
        return 0.0, 0.0
    low = values.min()
    high = values.max()
    if low == high:
        return float(values[0]), 0.0
    # Dividing by a power of two is exact. One near the largest magnitude keeps the squares in range.
    _, exponent = np.frexp(max(high, -low))
    unit = np.ldexp(0.5, exponent)
    scaled = values / unit
    mean = np.average(scaled, weights=weight)
    scaled -= mean
    variance = np.average(np.square(scaled, out=scaled), weights=weight)
    return float(mean * unit), float(unit * np.sqrt(variance))
