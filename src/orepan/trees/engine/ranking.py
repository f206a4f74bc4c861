"""Turn an encoded table into ranks, once, for any number of trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orepan._threads import thread_map
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation.splitters import inner_folds
from orepan.io.kinds import Kind
from orepan.trees.engine.kernels import rank
from orepan.trees.engine.kernels.layout import NodeRows, Ranked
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

    def subset(self, chosen: np.ndarray) -> NodeRows:
        """The rows where `chosen` is true, still sorted."""
        entries = np.empty((len(self.rows.entries), int(chosen.sum()) + 1), np.int64)
        if len(entries):
            rank.select_entries(self.rows.entries, np.where(chosen, np.cumsum(chosen) - 1, -1), entries)
        return NodeRows(self.rows.index.compress(chosen), self.rows.weight.compress(chosen), entries, 0, 0)

    def class_counts(self, tree: Tree, rows: np.ndarray) -> np.ndarray:
        """Nodes x classes: the weight of `rows` that passes each node of `tree`."""
        load = np.zeros((len(rows), self.ranked.n_classes))
        load[np.arange(len(rows)), self.ranked.target[rows].astype(np.int64)] = self.rows.weight[rows]
        return tree.deposit(self.columns, rows, load)


def rank_table(
    schema: Schema, columns: np.ndarray, target: np.ndarray, n_classes: int, weight: np.ndarray, threads: int
) -> Training:
    """Rank every column. `n_classes` is 0 in regression."""
    n_columns, n_rows = columns.shape
    threads = threads if columns.size > CELLS_WORTH_THREADS else 1
    nominal = schema.nominal
    values = [np.empty(0)] * n_columns

    def count(j: int) -> np.ndarray | None:
        if nominal[j]:
            return np.fmin(columns[j], len(schema.columns[j].categories)).astype(np.uint32)
        value_in = np.full(rank.SLOTS + 1, np.nan)
        slot_of = np.empty(n_rows, np.uint32)
        if not rank.few_values(columns[j], MOST_COUNTED_VALUES, value_in, slot_of):
            return None
        used = np.flatnonzero(value_in == value_in)
        used = used[np.argsort(value_in[used])]
        values[j] = value_in[used]
        rank_in = np.full(len(value_in), len(used), np.uint32)
        rank_in[used] = np.arange(len(used))
        return rank_in.take(slot_of)

    codes = thread_map(count, range(n_columns), threads if n_rows > _ROWS_WORTH_THREADS else 1)
    counted = np.array([code is not None for code in codes])
    slot = np.where(counted, np.cumsum(counted), np.cumsum(~counted)) - 1
    entries = np.empty((int((~counted).sum()), n_rows + 1), np.int64)

    room = np.where(counted, list(map(len, values)), n_rows)
    first_value = np.cumsum(room) - room
    joined = np.empty(room.sum())
    for j in np.flatnonzero(counted).tolist():
        joined[first_value[j] :][: room[j]] = values[j]

    def sort(j: int) -> None:
        order = np.argsort(np.fmin(columns[j], np.inf))  # NumPy's vectorised sort gives up on NaN.
        values[j] = joined[first_value[j] :]
        values[j] = values[j][: rank.pack_entries(columns[j], order, entries[slot[j]], values[j])]

    thread_map(sort, np.flatnonzero(~counted).tolist(), threads)

    n_values = np.array([len(c.categories) or len(v) for c, v in zip(schema.columns, values, strict=True)])
    n_bins = np.where(counted, n_values + 1, 0)
    if n_bins.sum() * n_classes > MOST_HISTOGRAM_CELLS:
        raise OrepanError(
            f"{n_bins.sum():,} values in all columns times {n_classes:,} classes is over the limit of "
            f"{MOST_HISTOGRAM_CELLS:,}. Leave out the columns with most categories."
        )
    first_bin = np.cumsum(n_bins) - n_bins
    bins = np.empty((n_rows, int(counted.sum())), np.uint16 if n_bins.sum() < 2**16 else np.uint32)
    for j, code in enumerate(codes):
        if code is not None:
            np.add(code, np.uint32(first_bin[j]), out=bins[:, slot[j]], casting="unsafe")
    ranked = Ranked(
        nominal,
        n_values,
        np.isnan(columns.min(axis=1)),
        counted,
        slot,
        first_bin,
        bins,
        int(n_bins.sum()),
        target.astype(float),
        n_classes,
    )
    return Training(
        schema,
        columns,
        ranked,
        joined,
        first_value,
        NodeRows(np.arange(n_rows, dtype=np.uint32), weight, entries, 0, 0),
    )
