"""Thinning by a radius."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan._threads import thread_map
from orepan.neighbors.index import Index, Space
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.kernels.covering import keep_densest
from orepan.reduction.rows import WeightedRows

_DEFAULT_NEIGHBOURS = 10
_LARGEST_RADIUS = 1e300


@dataclass(eq=False, repr=False)
class LeaveOutNeighbors(Selector):
    """Keep the row that has most rows of its class within `radius`, discard those rows, and repeat.

    Parameters
    ----------
    radius : float, optional
        The radius, in the metric's units. By default it is the median distance from a row to the tenth nearest row of
        its class.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> LeaveOutNeighbors(radius=0.2).fit(X, y).sample_indices_.tolist()
    [1, 5]
    """

    radius: float | None = None

    settings = (Setting("radius", "In the metric's units.", float, 0, choices=(None,)), *COMMON)

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        classes = rows.by_class()
        kept = np.zeros(len(rows), bool)
        indexes = [space.on_one_thread().index(rows.points[members]) for members in classes]
        if self.radius is None:
            radius = _default_radius(indexes, space.threads)
        else:
            radius = min(space.metric.measure(self.radius), _LARGEST_RADIUS)

        def thin_class(c: int) -> None:
            members = classes[c]
            index = indexes[c]
            just_beyond = np.nextafter(radius, np.inf)  # so that rows exactly at the radius count
            n_nearby, _ = index.count_nearer(np.full(len(members), just_beyond))
            chosen = np.zeros(len(members), bool)
            keep_densest(index.tree, radius, n_nearby, chosen)
            kept[members] = chosen

        thread_map(thin_class, range(len(classes)), space.threads)
        return kept


def _default_radius(indexes: list[Index], threads: int) -> float:
    """As a measure. In a small class, the farthest row stands in for the tenth nearest."""
    measures = np.vstack(thread_map(lambda index: index.nearest(_DEFAULT_NEIGHBOURS)[1], indexes, threads))
    to_farthest = np.where(np.isinf(measures), 0.0, measures).max(axis=1)
    return float(np.quantile(to_farthest, 0.5, method="lower"))
