"""Chang's merging of prototypes."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, Generator
from orepan.reduction.kernels import chang as kernel
from orepan.reduction.neighborhoods import in_turns
from orepan.reduction.rows import Job, WeightedRows, members_of


@dataclass(eq=False, repr=False)
class Chang(Generator):
    """Merge the closest prototypes of one class, unless a row that was right turns wrong (Chang 1974).

    They merge into their weighted mean or, without `weighted`, their midpoint.
    """

    weighted: bool = True

    settings = (Setting("weighted", "Merge into the weighted mean, not the midpoint.", bool), *COMMON)

    quadratic = True

    def _generate(self, rows: WeightedRows, space: Space, job: Job) -> WeightedRows:
        training = space.index(rows.points)
        prototypes = space.index(rows.points.copy())
        weight = rows.weight.copy()
        owner, apart = (result.ravel() for result in training.nearest(1, rows.points))
        pull = weight if self.weighted else np.ones(len(rows))
        merging = kernel.Merging(
            training.boxes, prototypes.boxes, rows.label, pull, weight, owner, apart, np.empty(len(rows))
        )
        kernel.start(merging)
        while True:
            pairs = _closest_pairs(prototypes.boxes.points, rows.label, weight > 0, space)
            spent = np.zeros(len(rows), bool)
            if not sum(kernel.merge_pairs(merging, part, spent) for part in in_turns(pairs, 2_000)):
                return WeightedRows(prototypes.boxes.points, rows.label, weight, None).take(weight > 0)


def _closest_pairs(points: np.ndarray, label: np.ndarray, alive: np.ndarray, space: Space) -> np.ndarray:
    """Each prototype with its nearest of the same class, the lower first, and the closest pairs first."""
    partner = np.arange(len(label))
    apart = np.full(len(label), np.inf)
    for members in members_of(label[alive]):
        own = np.flatnonzero(alive)[members]
        found, measures = space.index(points[own]).nearest(1)
        partner[own] = own[found[:, 0]]
        apart[own] = measures[:, 0]
    paired = np.flatnonzero(apart < np.inf)
    pairs, first = np.unique(np.sort([paired, partner[paired]], axis=0).T, axis=0, return_index=True)
    return np.ascontiguousarray(pairs[np.argsort(apart[paired][first], kind="stable")])
