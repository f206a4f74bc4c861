"""Exact neighbour search, on threads, in memory that is linear in the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from orepan._threads import in_chunks
from orepan.neighbors.alignment import aligned
from orepan.neighbors.kernels import search
from orepan.neighbors.kernels.box_tree import BOX_DIMENSIONS, BoxTree, fill_blocks, switch_all
from orepan.neighbors.kernels.distance import MetricArrays
from orepan.neighbors.kernels.kd_order import sort_kd
from orepan.neighbors.kernels.projection import Projector, project_all
from orepan.neighbors.kernels.simd import BLOCK_SIZE
from orepan.neighbors.kernels.voters import Queries, locate
from orepan.neighbors.metrics import Metric
from orepan.neighbors.projector import fit_projector

QUERIES_PER_TASK = 1_024
_FEW_NEIGHBOURS = 4  # a search for more is slower, so its tasks are smaller
_PRODUCTS_PER_TASK = 4_000_000
_ROWS_PER_SUBTREE = BLOCK_SIZE**2
_MOST_CELLS_PER_TASK = 10**10  # that it may have to scan, so that it can be stopped soon
_FEWEST_CELLS_PER_TASK = 10**7  # so that it is worth a thread
_GROUPED_QUERIES_PER_TASK = (512, 8_192)  # bounds on the most
_COUNTING_TASKS = 32  # about the most, as each returns an array over all rows


@dataclass(frozen=True, eq=False)
class Space:
    """A metric, made ready for searches among rows like those it was given."""

    metric: Metric
    arrays: MetricArrays
    projector: Projector
    threads: int

    @classmethod
    def of(cls, metric: Metric, points: np.ndarray, threads: int) -> "Space":
        arrays = metric.arrays
        return cls(metric, arrays, fit_projector(arrays, points), threads)

    def on_one_thread(self) -> "Space":
        return replace(self, threads=1)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's projection, and the penalty for its missing cells."""
        n_dimensions = len(self.projector.origin)
        projections = np.empty((len(points), n_dimensions), np.float32)
        penalty = np.empty(len(points))

        def project_chunk(rows: slice) -> None:
            project_all(self.arrays, self.projector, points[rows], projections[rows], penalty[rows])

        rows_per_task = _PRODUCTS_PER_TASK // (points.shape[1] * self.projector.basis.shape[1]) + 1
        in_chunks(project_chunk, len(points), self.threads, rows_per_task)
        return projections, penalty

    def index(self, points: np.ndarray, on: np.ndarray | bool = True) -> "Index":
        """An index of `points`, in which only those that are `on` are found."""
        projections, penalty = self.project(points)
        n_rows, n_dimensions = projections.shape
        is_on = np.full(n_rows, on)
        # The rows that are on get blocks of their own, so that a search scans no others.
        parts = [np.flatnonzero(is_on), np.flatnonzero(~is_on)]
        for part in parts:
            self._sort_kd(projections, part)
        row_in_slot = np.concatenate(parts)
        slot_of_row = np.empty(n_rows, np.int64)
        slot_of_row[row_in_slot] = np.arange(n_rows)

        n_row_blocks, *n_box_blocks = _blocks_per_level(n_rows)
        corners_shape = (sum(n_box_blocks), min(n_dimensions, BOX_DIMENSIONS), BLOCK_SIZE)
        tree = BoxTree(
            self.arrays,
            self.projector,
            points,
            penalty,
            slot_of_row,
            row_in_slot,
            projections=aligned((n_row_blocks, n_dimensions, BLOCK_SIZE), 0.0),
            offset=aligned((n_row_blocks, BLOCK_SIZE), np.inf),
            low=aligned(corners_shape, np.inf),
            high=aligned(corners_shape, -np.inf),
            level_start=np.cumsum([0, *n_box_blocks[:-1]]),
        )
        fill_blocks(tree, projections)
        switch_all(tree, is_on)
        return Index(tree, self.threads)

    def _sort_kd(self, projections: np.ndarray, rows: np.ndarray) -> None:
        """The upper cuts are made first, and then each subtree is a task."""
        sort_kd(projections, rows, _ROWS_PER_SUBTREE)
        threads = self.threads if len(rows) > 2 * _ROWS_PER_SUBTREE else 1
        in_chunks(lambda chunk: sort_kd(projections, rows[chunk], BLOCK_SIZE), len(rows), threads, _ROWS_PER_SUBTREE)


@dataclass(frozen=True, eq=False)
class Index:
    tree: BoxTree
    threads: int

    def among(self, on: np.ndarray) -> "Index":
        """Another index of the same rows, in which only those that are `on` are found."""
        tree = self.tree._replace(
            offset=aligned(self.tree.offset.shape, np.inf),
            low=aligned(self.tree.low.shape, np.inf),
            high=aligned(self.tree.high.shape, -np.inf),
        )
        switch_all(tree, on)
        return Index(tree, self.threads)

    def nearest(self, k: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Queries x k: the nearest rows and their measures, or -1 and infinity where there are too few.

        Without `queries`, each row of the index asks about the others.
        """
        skip_self = queries is None
        points = self.tree.points if queries is None else queries
        # In the tree's order, one search after another reads the same blocks.
        order = self.tree.row if skip_self else np.arange(len(points))
        neighbours = np.full((len(points), k), search.NO_ROW)
        measures = np.full((len(points), k), np.inf)

        def search_chunk(chunk: slice) -> None:
            search.nearest_to_each(self.tree, points, order[chunk], skip_self, neighbours, measures)

        queries_per_task = QUERIES_PER_TASK // 2 if k > _FEW_NEIGHBOURS else QUERIES_PER_TASK
        in_chunks(search_chunk, len(points), self.threads, queries_per_task)
        return neighbours, measures

    def nearest_one(self, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`nearest` for k = 1, as flat arrays."""
        neighbours, measures = self.nearest(1, queries)
        return neighbours.ravel(), measures.ravel()

    def in_groups(self, ask: Callable[[slice, Queries, np.ndarray], None], points: np.ndarray) -> None:
        """Call `ask` with each chunk of `points`, its queries, and the order that sorts those by home."""
        n_dimensions = self.tree.projections.shape[1]

        def ask_chunk(chunk: slice) -> None:
            own = np.ascontiguousarray(points[chunk])
            n = len(own)
            projections = np.empty((n, n_dimensions), np.float32)
            queries = Queries(own, projections, penalty=np.empty(n), norm=np.empty(n), home=np.empty(n, np.int64))
            locate(self.tree, queries)
            ask(chunk, queries, np.argsort(queries.home))

        in_chunks(ask_chunk, len(points), self.threads, self._group_task_size(len(points)))

    def _group_task_size(self, n_queries: int) -> int:
        """As large as can be, for large groups. No answer depends on it, so it may follow the number of threads."""
        cells_per_query = self.tree.projections.size  # at worst
        most = int(np.clip(_MOST_CELLS_PER_TASK // cells_per_query, *_GROUPED_QUERIES_PER_TASK))
        fewest = min(most, _FEWEST_CELLS_PER_TASK // cells_per_query + 1)
        n_rounds = n_queries // (self.threads * most) + 1
        return max(fewest, math.ceil(n_queries / (self.threads * n_rounds)))

    def count_nearer(self, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row: how many others are inside its `radius`, and how many others have it inside theirs."""
        n_rows = len(radius)
        n_inside = np.zeros(n_rows, np.int64)

        def count_chunk(chunk: slice) -> np.ndarray:
            n_covering = np.zeros(n_rows, np.int64)  # A task may add to any row, so it needs its own array.
            search.count_nearer(self.tree, self.tree.row[chunk], radius, n_inside, n_covering)
            return n_covering

        rows_per_task = max(QUERIES_PER_TASK, n_rows // _COUNTING_TASKS)
        counts = in_chunks(count_chunk, n_rows, self.threads, rows_per_task)
        return n_inside, sum(counts, np.zeros(n_rows, np.int64))


def blocks_for(n_items: int) -> int:
    return (n_items + BLOCK_SIZE - 1) // BLOCK_SIZE


def _blocks_per_level(n_rows: int) -> list[int]:
    """From the rows up to the root. There is always a level of boxes, even above a single block."""
    n_blocks = [max(1, blocks_for(n_rows))]
    while len(n_blocks) == 1 or n_blocks[-1] > 1:
        n_blocks.append(blocks_for(n_blocks[-1]))
    return n_blocks
