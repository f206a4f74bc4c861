"""A mixed table as plain numbers on one scale, for learners that need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan.table.schema import Schema

_MOST_CATEGORIES = 100  # the rarer ones share the code of a missing cell


@dataclass(frozen=True, eq=False)
class Dense:
    """Numbers become z-scores, and 0 where missing. A category becomes a column of 0 and 1."""

    schema: Schema
    source: np.ndarray  # for each dense column, the column that it comes from
    category: np.ndarray  # and the category that it marks, or -1
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(cls, frame: pd.DataFrame, weight: np.ndarray) -> "Dense":
        schema, parts = Schema.learn(frame), []
        for j, (column, values) in enumerate(zip(schema.columns, schema.encode(frame), strict=True)):
            known = ~np.isnan(values)
            if column.nominal:
                common = np.argsort(-np.bincount(values[known].astype(np.int64), weight[known]), kind="stable")
                parts += [(j, code, 0.0, 1.0) for code in np.sort(common[:_MOST_CATEGORIES])]
            else:
                parts.append((j, -1, *_moments(values[known], weight[known])))
        source, category, centre, spread = np.array(parts or [(0, 0, 0.0, 1.0)]).T
        return cls(schema, source.astype(np.int64), category.astype(np.int64), centre, spread)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        values = self.schema.encode(frame)[self.source].T
        return np.where(self.category < 0, np.nan_to_num((values - self.centre) / self.spread), values == self.category)


def _moments(values: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    if not len(values) or not (width := float(np.ptp(values))):
        return float(values[0]) if len(values) else 0.0, np.inf
    mean = float(np.average(values, weights=weight))
    return mean, width * float(np.sqrt(np.average(((values - mean) / width) ** 2, weights=weight)))
