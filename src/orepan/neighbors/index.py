"""Exact neighbour search, on threads, in memory that is linear in the rows."""

from dataclasses import dataclass, replace

import numpy as np

from orepan._threads import in_chunks
from orepan.neighbors.kernels import boxes as kernel
from orepan.neighbors.kernels import search
from orepan.neighbors.kernels.distance import Ruler
from orepan.neighbors.kernels.lanes import LANES
from orepan.neighbors.kernels.shadow import Lamp, cast_all
from orepan.neighbors.metrics import Metric
from orepan.neighbors.shadows import make_lamp

QUERIES_PER_TASK = 1_024
_PRODUCTS_PER_TASK = 20_000_000


@dataclass(frozen=True, eq=False)
class Space:
    """A metric, made ready for searches among rows like those it was given."""

    metric: Metric
    ruler: Ruler
    lamp: Lamp
    threads: int

    @classmethod
    def of(cls, metric: Metric, points: np.ndarray, threads: int) -> "Space":
        ruler = metric.ruler
        return cls(metric, ruler, make_lamp(ruler, points), threads)

    def on_one_thread(self) -> "Space":
        return replace(self, threads=1)

    def shadows(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's shadow and blur."""
        shadows = np.empty((len(points), len(self.lamp.origin)), np.float32)
        blur = np.empty(len(points))

        def part(rows: slice) -> None:
            cast_all(self.ruler, self.lamp, points[rows], shadows[rows], blur[rows])

        in_chunks(part, len(points), self.threads, _PRODUCTS_PER_TASK // (points.shape[1] * shadows.shape[1]) + 1)
        return shadows, blur

    def index(self, points: np.ndarray, on: np.ndarray | bool = True) -> "Index":
        """An index of `points`, in which only those that are `on` are found."""
        n, (shadows, blur) = len(points), self.shadows(points)
        kernel.arrange(shadows, row := np.arange(n))
        slot = np.empty(n, np.int64)
        slot[row] = np.arange(n)
        sizes = [max(1, -(-n // LANES))]
        while len(sizes) == 1 or sizes[-1] > 1:
            sizes.append(-(-sizes[-1] // LANES))
        corners = (sum(sizes[1:]), min(shadows.shape[1], kernel.BOX_DIMENSIONS), LANES)
        boxes = kernel.Boxes(
            self.ruler,
            self.lamp,
            points,
            blur,
            slot,
            row,
            shadows=aligned((sizes[0], shadows.shape[1], LANES), 0.0),
            offset=aligned((sizes[0], LANES), np.inf),
            low=aligned(corners, np.inf),
            high=aligned(corners, -np.inf),
            level_start=np.cumsum([0, *sizes[1:-1]]),
        )
        kernel.fill(boxes, shadows)
        kernel.switch_all(boxes, np.full(n, on))
        return Index(boxes, self.threads)


@dataclass(frozen=True, eq=False)
class Index:
    boxes: kernel.Boxes
    threads: int

    def among(self, on: np.ndarray) -> "Index":
        """Another index of the same rows, in which only those that are `on` are found."""
        old = self.boxes
        low = aligned(old.low.shape, np.inf)
        high = aligned(old.low.shape, -np.inf)
        kernel.switch_all(boxes := old._replace(offset=aligned(old.offset.shape, np.inf), low=low, high=high), on)
        return Index(boxes, self.threads)

    def nearest(self, k: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Queries x k: the nearest rows and their measures, or -1 and infinity where there are too few.

        Without `queries`, each row of the index asks about the others.
        """
        own = queries is None
        asked = self.boxes.points if queries is None else queries
        order = self.boxes.row if own else np.arange(len(asked))
        found = np.full((len(asked), k), search.NOBODY)
        measures = np.full((len(asked), k), np.inf)

        def part(chunk: slice) -> None:
            search.nearest_to_each(self.boxes, asked, order[chunk], own, found, measures)

        in_chunks(part, len(asked), self.threads, QUERIES_PER_TASK // 2 if k > 4 else QUERIES_PER_TASK)
        return found, measures

    def count_nearer(self, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row: how many others are nearer than its `radius`, and of how many others it is one such."""
        holds, held = np.zeros((2, len(radius)), np.int64)
        size = max(QUERIES_PER_TASK, len(radius) // 32)

        def part(chunk: slice) -> np.ndarray:
            search.count_nearer(self.boxes, self.boxes.row[chunk], radius, holds, own := np.zeros_like(held))
            return own

        return holds, sum(in_chunks(part, len(radius), self.threads, size), held)


def aligned(shape: tuple[int, ...], value: float) -> np.ndarray:
    """Float32 that starts on a cache line, so that no vector load spans two."""
    size = int(np.prod(shape))
    spare = np.full(size + 16, value, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)
