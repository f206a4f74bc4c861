"""Turn an encoded table into ranks, once, for any number of trees."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from orepan._threads import in_chunks
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation.splitters import inner_folds, inner_units
from orepan.trees.engine.kernels import rank
from orepan.trees.engine.kernels.layout import SMALL, NodeRows, Ranked
from orepan.trees.engine.tree import Tree

MOST_COUNTED_VALUES = 128  # above this, carrying a sorted list costs less than scanning a histogram
MOST_HISTOGRAM_CELLS = 50_000_000
CELLS_WORTH_THREADS = 50_000
_CELLS_PER_TASK = 32_768
_ROWS_WORTH_THREADS = 200_000  # for counting a column, which is much quicker than sorting it


@dataclass(frozen=True, eq=False)
class Training:
    """A training table as the engine needs it."""

    schema: Schema
    columns: np.ndarray
    ranked: Ranked
    values: np.ndarray  # the value of each rank of each numeric column
    first_value: np.ndarray  # where each column's start
    rows: NodeRows
    groups: np.ndarray | None = None  # what a learner's own folds keep together
    tested: np.ndarray | None = None  # the columns that `ranked` has, if not all

    def folds(self, n_folds: int, seed: int | None) -> np.ndarray:
        """Each row's fold. There are fewer where there are fewer rows, or groups."""
        regression = not self.ranked.n_classes
        random = np.random.default_rng(seed)
        return inner_folds(self.columns.T, self.ranked.target, regression, self.groups, n_folds, random)

    def units(self) -> np.ndarray:
        """A number for each row, shared by those that are held out together."""
        return inner_units(self.columns.T, self.ranked.target, not self.ranked.n_classes, self.groups)

    def reweighted(self, costs: np.ndarray) -> "Training":
        """With each class's rows weighted by its cost, and the same weight in all."""
        weight = self.rows.weight * costs[self.ranked.target.astype(np.int64)]
        return replace(self, rows=self.rows._replace(weight=weight * self.rows.weight.sum() / weight.sum()))

    def with_tests_on(self, chosen: np.ndarray) -> "Training":
        """The table for a tree that tests only these columns."""
        ranked = self.ranked
        counted = ranked.counted[chosen]
        slot = ranked.slot[chosen]
        entries = self.rows.entries[slot[~counted]]
        ranked = ranked._replace(
            nominal=ranked.nominal[chosen],
            n_values=ranked.n_values[chosen],
            has_missing=ranked.has_missing[chosen],
            counted=counted,
            slot=np.where(counted, slot, np.cumsum(~counted) - 1),
            first_bin=ranked.first_bin[chosen],
        )
        return replace(self, ranked=ranked, rows=self.rows._replace(entries=entries), tested=chosen)

    def subset(self, chosen: np.ndarray) -> NodeRows:
        """The rows where `chosen` is true, still sorted."""
        # The last place of each line lets the kernel write without asking.
        entries = np.empty((len(self.rows.entries), int(chosen.sum()) + 1), np.int64)
        if len(entries):
            new_place = np.where(chosen, np.cumsum(chosen) - 1, -1)
            rank.select_entries(self.rows.entries, new_place, entries)
        return NodeRows(self.rows.index.compress(chosen), self.rows.weight.compress(chosen), entries, depth=0, seed=0)

    def recounted(self, tree: Tree) -> Tree:
        """The same tests, with the summaries of these rows."""
        every_row = np.arange(len(self.rows.index))
        if not tree.regression:
            return tree.with_counts(self.class_counts(tree, every_row))
        centre = tree.summary[0, 0]  # Large targets would cancel in a sum of squares.
        weight, total, squares = self.moments(tree, every_row, centre)
        mean = total / np.maximum(weight, SMALL)
        summary = np.column_stack([centre + mean, np.maximum(squares - mean * total, 0.0)])
        return replace(tree, nodes=tree.nodes._replace(weight=weight.copy()), summary=summary)

    def class_counts(self, tree: Tree, rows: np.ndarray) -> np.ndarray:
        """Nodes x classes: the weight of `rows` that passes each node of `tree`."""
        return tree.class_counts(self.columns, rows, self.ranked.target, self.rows.weight)

    def moments(self, tree: Tree, rows: np.ndarray, centre: float) -> np.ndarray:
        """Three lines by node: the weight of `rows` there, and their targets' sum and sum of squares about `centre`."""
        powers = (self.ranked.target[rows, None] - centre) ** np.arange(3)
        return tree.accumulate(self.columns, rows, powers * self.rows.weight[rows, None]).T


def rank_table(
    schema: Schema, columns: np.ndarray, target: np.ndarray, n_classes: int, weight: np.ndarray, threads: int
) -> Training:
    """Rank every column. `n_classes` is 0 in regression."""
    n_rows = columns.shape[1]
    threads = threads if columns.size > CELLS_WORTH_THREADS else 1
    n_categories = np.array([len(column.categories) for column in schema.columns])
    few = _few_values(columns, n_categories, threads if n_rows > _ROWS_WORTH_THREADS else 1)
    counted = few.n_values != rank.TOO_MANY
    n_values = few.n_values.copy()

    # All columns' distinct values share one array. A sorted column gets room for as many as it has rows.
    few_valued = np.flatnonzero(counted)
    many_valued = np.flatnonzero(~counted)
    slot = np.where(counted, np.cumsum(counted), np.cumsum(~counted)) - 1
    width = few.distinct.shape[1]
    start_of_sorted = len(few_valued) * width
    values = np.empty(start_of_sorted + len(many_valued) * n_rows)
    first_value = np.where(counted, slot * width, start_of_sorted + slot * n_rows)

    entries = np.empty((len(many_valued), n_rows), np.int64)
    sorted_values = values[start_of_sorted:].reshape(entries.shape)

    def sort(part: slice) -> None:
        chosen = many_valued[part]
        cells = columns[chosen]
        entries[part] = np.argsort(np.fmin(cells, np.inf, out=cells))  # NumPy's vectorised sort gives up on NaN.
        rank.pack_entries(columns, chosen, entries[part], sorted_values[part], n_values)

    in_chunks(sort, len(many_valued), threads, max(1, _CELLS_PER_TASK // n_rows))

    n_bins = np.where(counted, n_values + 1, 0)
    _check_histogram_size(int(n_bins.sum()), n_classes)
    first_bin = np.cumsum(n_bins) - n_bins
    distinct = few.distinct[few_valued]
    values[:start_of_sorted] = np.sort(distinct).ravel()
    # The unused places hold NaN, which sorts last. They all get the bin of missing cells.
    ranks = np.minimum(distinct.argsort(kind="stable").argsort(), n_values[few_valued, None])
    bins = np.empty((n_rows, len(few_valued)), np.uint16 if n_bins.sum() < 2**16 else np.uint32)
    rank.fill_bins(columns, few.codes, few_valued, n_categories, first_bin[few_valued, None] + ranks, bins)
    ranked = Ranked(
        nominal=schema.nominal,
        n_values=n_values,
        has_missing=np.isnan(columns.min(axis=1)),
        counted=counted,
        slot=slot,
        first_bin=first_bin,
        bins=bins,
        n_bins=int(n_bins.sum()),
        target=target.astype(float),
        n_classes=n_classes,
    )
    root = NodeRows(np.arange(n_rows, dtype=np.uint32), weight, entries, depth=0, seed=0)
    return Training(schema, columns, ranked, values, first_value, root)


class _FewValues(NamedTuple):
    distinct: np.ndarray
    codes: np.ndarray
    n_values: np.ndarray


def _few_values(columns: np.ndarray, n_categories: np.ndarray, threads: int) -> _FewValues:
    """What `rank.few_values` finds. A nominal column has its categories as its values, however many."""
    n_columns, n_rows = columns.shape
    # A histogram gains nothing where hardly two rows share a bin.
    most = min(MOST_COUNTED_VALUES, n_rows // 2 + 1)
    few = _FewValues(np.full((n_columns, most + 1), np.nan), np.empty(columns.shape, np.uint8), n_categories.copy())

    def count(part: slice) -> None:
        rank.few_values(columns[part], np.empty(rank.SLOTS, np.int64), *(field[part] for field in few))

    in_chunks(count, n_columns, threads, -(-n_columns // threads))
    return few


def _check_histogram_size(n_bins: int, n_classes: int) -> None:
    if n_bins * n_classes > MOST_HISTOGRAM_CELLS:
        raise OrepanError(
            f"{n_bins:,} values in all columns times {n_classes:,} classes is over the limit of "
            f"{MOST_HISTOGRAM_CELLS:,}. Leave out the columns with most categories."
        )
