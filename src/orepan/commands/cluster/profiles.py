"""What sets each cluster apart from the whole table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan.clustering.base import centres_of
from orepan.data.dense import moments
from orepan.data.schema import Schema
from orepan.formatting import percent
from orepan.io.column import Column

MOST_LISTED = 40
_STANDS_OUT = 0.5  # standard deviations
_MOST_NAMED = 3


@dataclass(frozen=True)
class Typical:
    """A cluster's mean or commonest value, and how many standard deviations it is from the whole table's."""

    name: str
    type: str
    typical: str
    shift: float

    def __str__(self) -> str:
        if self.type == "nominal":
            return f"{self.name} is {self.typical}"
        low, high = ("early", "late") if self.type == "date" else ("low", "high")
        return f"{high if self.shift > 0 else low} {self.name} ({self.typical})"


@dataclass(frozen=True)
class Cluster:
    cluster: int
    rows: float
    share: float
    columns: list[Typical]  # empty beyond the `MOST_LISTED` largest
    description: str


def profiles_of(X: pd.DataFrame, labels: np.ndarray, weight: np.ndarray, n_clusters: int) -> list[Cluster]:
    schema = Schema.learn(X)
    points = schema.points(X)
    centres = centres_of(points, labels, weight, schema.nominal)[:MOST_LISTED]
    by_column = [
        _typical_values(column, points[:, j], centres[:, j], labels, weight) for j, column in enumerate(schema.columns)
    ]
    sizes = np.bincount(labels, weight, n_clusters)
    clusters = []
    for k, size in enumerate(sizes):
        columns = [values[k] for values in by_column] if k < len(centres) else []
        clusters.append(Cluster(k, float(size), float(size / sizes.sum()), columns, _description(columns)))
    return clusters


def _typical_values(
    column: Column, values: np.ndarray, centres: np.ndarray, labels: np.ndarray, weight: np.ndarray
) -> list[Typical]:
    known = ~np.isnan(values)
    mean, deviation = moments(values[known], weight[known])
    found = []
    for k, centre in enumerate(centres.tolist()):
        text = column.show_typical(centre, deviation)
        shift = (centre / 2 - mean / 2) / (deviation or np.inf) * 2  # Halved, the difference cannot overflow.
        if column.nominal and text:
            members = known & (labels == k)
            usual_share = np.average(values[known] == centre, weights=weight[known])
            share = np.average(values[members] == centre, weights=weight[members])
            shift = max(0.0, share - usual_share) / (np.sqrt(usual_share * (1 - usual_share)) or np.inf)
            text = f"{text} ({percent(share)})"
        found.append(Typical(column.name, column.kind.value, text, float(np.nan_to_num(shift))))
    return found


def _description(columns: list[Typical]) -> str:
    if not columns:
        return ""
    unusual = sorted((own for own in columns if abs(own.shift) >= _STANDS_OUT), key=lambda own: -abs(own.shift))
    return ", ".join(map(str, unusual[:_MOST_NAMED])) or "near the average in every column"
