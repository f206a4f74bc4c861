"""Summarize or Distill a table that is too large for memory: each part alone, under one scaling, and then their union.

Weighted centroids of weighted centroids keep every class's weight and means, however the rows are sorted.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from orepan._threads import one_blas_thread
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN, Column, distinct
from orepan.io.kinds import Kind, kind_of
from orepan.io.partitions import Partition
from orepan.io.values import label as text_of
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.networks.refinement import refine
from orepan.reduction.curate import Curate
from orepan.reduction.distill import Distill
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.summarize import cluster_classes

MOST_CATEGORIES = 10_000
_FINER = 4  # the parts together keep this many times the rows that are wanted in the end
_MOST_FINER_SHARE = 0.2  # but no more than this share, unless more is wanted
_SPARE_ROWS_PER_CLASS = 2


@dataclass(frozen=True)
class Draw:
    """Each row has a random number. Under `tested` it is held out, and under `sampled` it is looked at.

    Rows with one value in the column `group` have one number.
    """

    seed: int
    tested: float
    sampled: float
    group: str | None = None

    def numbers(self, part: int, frame: pd.DataFrame) -> np.ndarray:
        numbers = np.random.default_rng([self.seed, part]).random(len(frame))
        if self.group is None:
            return numbers
        codes, labels = distinct(frame[self.group])
        hashes = pd.util.hash_array(np.array([*labels, ""], object), hash_key=f"{self.seed:016}")
        return np.where(codes < 0, numbers, hashes[codes] / 2.0**64)


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass finds in a part."""

    sample: pd.DataFrame
    tested: np.ndarray  # of the sample
    kinds: dict[str, Kind]  # of the columns that have values
    ranges: dict[str, tuple[Any, Any]]
    values: dict[str, list[Any] | None]  # of a text column or the target; None if there are too many
    unanswered: int


def _without_unused_categories(column: pd.Series) -> pd.Series:
    return column.cat.remove_unused_categories() if column.dtype == "category" else column


def survey_part(shared: tuple[Draw, str], part: Partition, number: int) -> Survey:
    draw, target = shared
    frame = part.frame()
    numbers = draw.numbers(number, frame)
    answered = frame[target].notna().to_numpy()
    kinds = {}
    ranges = {}
    values = {}
    with_target = frame if answered.all() else frame[answered]
    for name, column in with_target.items():
        if not column.count():
            continue
        kinds[name] = kind_of(column)
        if kinds[name] is not Kind.NOMINAL:
            ranges[name] = column.min(), column.max()
        if kinds[name] is Kind.NOMINAL or name == target:
            unique = column.dropna().unique()
            values[name] = list(unique) if len(unique) <= MOST_CATEGORIES else None
    sampled = answered & (numbers < draw.sampled)
    sample = frame[sampled].apply(_without_unused_categories)
    return Survey(sample, numbers[sampled] < draw.tested, kinds, ranges, values, int((~answered).sum()))


@dataclass(frozen=True, eq=False)
class Scaling:
    """What all parts share."""

    metric: Metric
    target: Column

    @property
    def schema(self) -> Schema:
        return self.metric.schema

    def rows(self, frame: pd.DataFrame) -> WeightedRows:
        """Those that have a target and a weight."""
        answer = self.target.encode(frame[self.target.name])
        weight = frame[WEIGHT_COLUMN].to_numpy(float) if WEIGHT_COLUMN in frame else np.ones(len(frame))
        points = self.schema.points(frame)
        if self.target.nominal:
            rows = WeightedRows(points, np.nan_to_num(answer).astype(np.int64), weight, None)
        else:
            rows = WeightedRows(points, np.zeros(len(frame), np.int64), weight, None, answer)
        used = ~np.isnan(answer) & (weight > 0)
        return rows if used.all() else rows.take(used)

    def summarized(self, rows: WeightedRows, size: int, seed: int, threads: int) -> WeightedRows:
        size = max(size, len(np.unique(rows.label)))
        if size >= len(rows):
            return rows
        space = Space.of(self.metric, rows.points, threads)
        return rows.merge(cluster_classes(rows, space, size, seed), space)

    def curated(self, pool: WeightedRows, size: int, learner: Any, seed: int, threads: int) -> WeightedRows:
        classes = np.array(self.target.categories) if self.target.nominal else None
        size = max(size, len(np.unique(pool.label)))
        return Curate(learner, size, random_state=seed)._reduce(
            pool, ReductionContext(self.schema, pool, classes, threads)
        )

    def distilled(self, start: WeightedRows, sample: WeightedRows, seed: int, threads: int) -> WeightedRows:
        """The prototypes are among the training rows, so a class that the sample lacks keeps its place."""
        rare = start.take(~np.isin(start.label, sample.label))
        training = union([sample, replace(rare, weight=np.full(len(rare), sample.weight.mean()))])
        space = Space.of(self.metric, training.points, threads)
        random = np.random.default_rng(seed)
        data = training.points, training.label, training.weight
        return replace(start, points=refine(start.points, start.label, data, space, Distill.n_epochs, random))


def _training_rows(draw: Draw, scaling: Scaling, part: Partition, number: int) -> WeightedRows:
    frame = part.frame()
    return scaling.rows(frame[draw.numbers(number, frame) >= draw.tested])


def pooled(rows: WeightedRows, shares: np.ndarray, seed: int) -> WeightedRows:
    """Real rows at random, each class in its own share. They keep the weight of their class."""
    random = np.random.default_rng(seed)
    drawn = [
        random.choice(members, math.ceil(shares[rows.label[members[0]]] * len(members)), replace=False)
        for members in rows.by_class()
        if len(members)
    ]
    kept = np.sort(np.concatenate([np.empty(0, np.int64), *drawn]))
    return rows.take(kept, rows.class_restoring_weights(kept))


def pool_part(shared: tuple[Draw, Scaling, np.ndarray], part: Partition, number: int) -> WeightedRows:
    """Its candidates for Curate. A part may hold one class alone, so it cannot judge them itself."""
    draw, scaling, shares = shared
    return pooled(_training_rows(draw, scaling, part, number), shares, draw.seed + number)


def summarize_part(shared: tuple[Draw, Scaling, float], part: Partition, number: int) -> WeightedRows:
    """Its rows that are not held out, as a `share` of their number, made finer."""
    draw, scaling, share = shared
    with one_blas_thread():
        rows = _training_rows(draw, scaling, part, number)
        finer_share = min(_FINER * share, max(share, _MOST_FINER_SHARE))
        size = round(finer_share * len(rows)) + _SPARE_ROWS_PER_CLASS * len(np.unique(rows.label))
        return scaling.summarized(rows, size, draw.seed + number, threads=1)


def union(parts: list[WeightedRows]) -> WeightedRows:
    points = np.concatenate([part.points for part in parts])
    label = np.concatenate([part.label for part in parts])
    weight = np.concatenate([part.weight for part in parts])
    value = None if parts[0].value is None else np.concatenate([part.value for part in parts])
    return WeightedRows(points, label, weight, None, value)


def whole_column(column: Column, surveys: list[Survey]) -> Column:
    """With the categories of all parts."""
    if not column.nominal:
        return column
    values_by_part = [survey.values.get(column.name, ()) for survey in surveys]
    categories = set(column.categories)
    for values in values_by_part:
        categories.update(map(text_of, values or ()))
    if None in values_by_part or len(categories) > MOST_CATEGORIES:
        raise OrepanError(f"{quote(column.name)} has over {MOST_CATEGORIES:,} categories. Leave it out with --ignore.")
    return replace(column, categories=tuple(sorted(categories)))
