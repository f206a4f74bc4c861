"""Thinning by a radius."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan._threads import thread_map
from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, Selector
from orepan.reduction.kernels.condensing import keep_densest
from orepan.reduction.rows import WeightedRows

_USUAL_CROWD = 10


@dataclass(eq=False, repr=False)
class LeaveOutNeighbors(Selector):
    """Keep the row with most rows of its class within `radius`, discard those, and repeat.

    By default the radius is the median distance from a row to the tenth nearest of its class.
    """

    radius: float | None = None

    settings = (Setting("radius", "In the metric's units.", float, 0, choices=(None,)), *COMMON)

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        classes = rows.by_class()
        kept = np.zeros(len(rows), bool)
        indexes = [space.on_one_thread().index(rows.points[members]) for members in classes]
        if self.radius is None:
            nearby = np.vstack(thread_map(lambda index: index.nearest(_USUAL_CROWD)[1], indexes, space.threads))
            radius = float(np.quantile(np.where(np.isinf(nearby), 0.0, nearby).max(axis=1), 0.5, method="lower"))
        else:
            radius = min(space.metric.measure(self.radius), 1e300)

        def thin(own: int) -> None:
            members = classes[own]
            index = indexes[own]
            crowd, _ = index.count_nearer(np.full(len(members), np.nextafter(radius, np.inf)))
            keep_densest(index.boxes, radius, crowd, chosen := np.zeros(len(members), bool))
            kept[members] = chosen

        thread_map(thin, range(len(classes)), space.threads)
        return kept
