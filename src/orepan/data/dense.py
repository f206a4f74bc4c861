"""A mixed table as plain numbers on one scale, for learners that need them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import quote

LARGEST = 1e30  # no dense value is larger, so that its powers stay finite
MOST_DENSE_CELLS = 250_000_000
_MOST_CATEGORIES = 100  # the rarer ones share the code of a missing cell


@dataclass(frozen=True, eq=False)
class DenseEncoder:
    """Numbers become z-scores, with the mean where they are missing. A category becomes a column of 0 and 1."""

    schema: Schema
    source: np.ndarray  # for each dense column, the column that it comes from
    category: np.ndarray  # and the category that it marks, or -1
    mean: np.ndarray
    centre: np.ndarray
    spread: np.ndarray  # infinite where the column is constant

    @classmethod
    def learn(cls, frame: pd.DataFrame, weight: np.ndarray, scale: bool = True) -> "DenseEncoder":
        """Without `scale`, numbers stay as they are."""
        schema = Schema.learn(frame)
        parts = []
        for j, (column, values) in enumerate(zip(schema.columns, schema.encode(frame), strict=True)):
            known = ~np.isnan(values)
            if column.nominal and known.any():
                common = np.argsort(-np.bincount(values[known].astype(np.int64), weight[known]), kind="stable")
                parts += [(j, code, 0.0, 0.0, 1.0) for code in np.sort(common[:_MOST_CATEGORIES])]
                continue
            mean, deviation = moments(values[known], weight[known])
            if not scale and np.abs(values[known]).max(initial=0) > LARGEST:
                raise OrepanError(f"Column {quote(column.name)} has values over {LARGEST:g}. Use scale=True.")
            parts.append((j, -1, mean, *((mean, deviation or np.inf) if scale or not known.any() else (0.0, 1.0))))
        if len(frame) * len(parts) > MOST_DENSE_CELLS:
            raise OrepanError(
                f"With a column for each category, the table is {len(frame):,} x {len(parts):,}, over the limit of "
                f"{MOST_DENSE_CELLS:,} cells. Reduce its rows first, or use a tree."
            )
        source, category, *numbers = np.array(parts).T
        return cls(schema, source.astype(np.int64), category.astype(np.int64), *numbers)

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
            own = np.flatnonzero(self.source == j)
            if not column.nominal:
                spread = np.nan_to_num(self.spread[own[0]], posinf=0.0)
                with np.errstate(over="ignore"):
                    points[:, j] = np.nan_to_num((self.centre[own[0]] / 2 + spread / 2 * dense[:, own[0]]) * 2)
            elif self.category[own[0]] >= 0:
                points[:, j] = self.category[own[dense[:, own].argmax(axis=1)]]
        return points

    def to_state(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("source", "category", "mean", "centre", "spread")}

    @classmethod
    def from_state(cls, stored: dict[str, Any], schema: Schema) -> "DenseEncoder":
        source, category = (stored[key].astype(np.int64, casting="safe") for key in ("source", "category"))
        mean, centre, spread = (np.array(stored[key], float) for key in ("mean", "centre", "spread"))
        sizes = np.array([len(column.categories) for column in schema.columns])
        if not (
            np.array_equal(np.unique(source), np.arange(len(sizes)))
            and {array.shape for array in (source, category, mean, centre, spread)} == {(len(source),)}
            and ((category < sizes[source]) & np.isfinite(mean) & np.isfinite(centre) & (spread > 0)).all()
        ):
            raise ValueError("the scales do not fit the columns")
        return cls(schema, source, category, mean, centre, spread)


def moments(values: np.ndarray, weight: np.ndarray | None) -> tuple[float, float]:
    """The mean and the standard deviation, however large or small the values are."""
    if not len(values) or (low := values.min()) == (high := values.max()):
        return float(values[0]) if len(values) else 0.0, 0.0
    unit = np.ldexp(0.5, np.frexp(max(high, -low))[1])
    shares = values / unit
    shares -= (mean := np.average(shares, weights=weight))
    return float(mean * unit), float(unit * np.sqrt(np.average(np.square(shares, out=shares), weights=weight)))
