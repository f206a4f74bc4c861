"""Turn an encoded table into ranks, once, for any number of trees."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orepan._threads import thread_map
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation.splitters import inner_folds, inner_units
from orepan.io.column import Column
from orepan.io.kinds import Kind
from orepan.trees.engine.kernels import rank
from orepan.trees.engine.kernels.layout import SMALL, NodeRows, Ranked
from orepan.trees.engine.tree import Tree

MOST_COUNTED_VALUES = 128  # above this, carrying a sorted list costs less than scanning a histogram
MOST_HISTOGRAM_CELLS = 50_000_000
CELLS_WORTH_THREADS = 50_000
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

    @cached_property
    def dated(self) -> np.ndarray:
        return np.array([column.kind is Kind.DATE for column in self.schema.columns])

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
    n_columns, n_rows = columns.shape
    threads = threads if columns.size > CELLS_WORTH_THREADS else 1
    counting_threads = threads if n_rows > _ROWS_WORTH_THREADS else 1
    counts = thread_map(lambda j: _count(schema.columns[j], columns[j]), range(n_columns), counting_threads)
    few_valued = {j: count for j, count in enumerate(counts) if count is not None}
    counted = np.array([count is not None for count in counts])
    slot = np.where(counted, np.cumsum(counted), np.cumsum(~counted)) - 1

    # All columns' distinct values share one array. A sorted column gets room for as many as it has rows.
    room = np.array([n_rows if count is None else len(count.values) for count in counts])
    first_value = np.cumsum(room) - room
    values = np.empty(room.sum())
    n_values = np.zeros(n_columns, np.int64)
    for j, count in few_valued.items():
        values[first_value[j] :][: room[j]] = count.values
        n_values[j] = len(schema.columns[j].categories) or len(count.values)

    entries = np.empty((int((~counted).sum()), n_rows), np.int64)

    def sort(j: int) -> None:
        order = np.argsort(np.fmin(columns[j], np.inf))  # NumPy's vectorised sort gives up on NaN.
        n_values[j] = rank.pack_entries(columns[j], order, entries[slot[j]], values[first_value[j] :])

    thread_map(sort, np.flatnonzero(~counted).tolist(), threads)

    n_bins = np.where(counted, n_values + 1, 0)
    _check_histogram_size(int(n_bins.sum()), n_classes)
    first_bin = np.cumsum(n_bins) - n_bins
    bins = np.empty((n_rows, len(few_valued)), np.uint16 if n_bins.sum() < 2**16 else np.uint32)
    for j, count in few_valued.items():
        np.add(count.ranks, np.uint32(first_bin[j]), out=bins[:, slot[j]], casting="unsafe")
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


class _Counted(NamedTuple):
    ranks: np.ndarray  # for each row; a missing cell has the one after the last
    values: np.ndarray  # of each rank; none in a nominal column


def _count(column: Column, cells: np.ndarray) -> _Counted | None:
    """Rank a column without sorting its rows. None if it has too many values for that."""
    if column.nominal:
        return _Counted(np.fmin(cells, len(column.categories)).astype(np.uint32), np.empty(0))
    value_in = np.full(rank.SLOTS + 1, np.nan)
    slot_of = np.empty(len(cells), np.uint32)
    if not rank.few_values(cells, MOST_COUNTED_VALUES, value_in, slot_of):
        return None
    used = np.flatnonzero(~np.isnan(value_in))
    by_value = used[np.argsort(value_in[used])]
    rank_in = np.full(len(value_in), len(used), np.uint32)
    rank_in[by_value] = np.arange(len(used))
    return _Counted(rank_in.take(slot_of), value_in[by_value])


def _check_histogram_size(n_bins: int, n_classes: int) -> None:
    if n_bins * n_classes > MOST_HISTOGRAM_CELLS:
        raise OrepanError(
            f"{n_bins:,} values in all columns times {n_classes:,} classes is over the limit of "
            f"{MOST_HISTOGRAM_CELLS:,}. Leave out the columns with most categories."
        )
