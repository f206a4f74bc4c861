"""Chang's merging of prototypes."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, Generator
from orepan.reduction.kernels.chang import ChangState, initialise, merge_pairs
from orepan.reduction.neighborhoods import in_batches
from orepan.reduction.rows import ReductionContext, WeightedRows, members_of

_PAIRS_PER_CALL = 2_000


@dataclass(eq=False, repr=False)
class Chang(Generator):
    """Merge the closest prototypes of one class, unless that would cause a new error on the training rows (Chang 1974).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(Chang().fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    weighted: bool = True

    settings = (Setting("weighted", "Merge into the weighted mean, not the midpoint.", bool), *COMMON)

    quadratic = True

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        training = space.index(rows.points)
        prototypes = space.index(rows.points.copy()).tree  # Every row starts as a prototype.
        weight = rows.weight.copy()
        owner, to_owner = training.nearest_one(rows.points)
        # If weighted, the two are one array, so a merged prototype counts for both of its parts.
        merge_weight = weight if self.weighted else np.ones(len(rows))
        state = ChangState(
            training.tree, prototypes, rows.label, merge_weight, weight, owner, to_owner, norm=np.empty(len(rows))
        )
        initialise(state)
        while True:
            pairs = _closest_pairs(prototypes.points, rows.label, weight > 0, space)
            has_merged = np.zeros(len(rows), bool)  # A prototype merges at most once in a pass.
            n_merged = sum(merge_pairs(state, batch, has_merged) for batch in in_batches(pairs, _PAIRS_PER_CALL))
            if not n_merged:
                return WeightedRows(prototypes.points, rows.label, weight, None).take(weight > 0)


def _closest_pairs(points: np.ndarray, label: np.ndarray, alive: np.ndarray, space: Space) -> np.ndarray:
    """Each prototype with its nearest of the same class, the lower first, and the closest pairs first."""
    partner = np.arange(len(label))
    to_partner = np.full(len(label), np.inf)
    for members in members_of(label[alive]):
        same_class = np.flatnonzero(alive)[members]
        nearest, measures = space.index(points[same_class]).nearest_one()
        partner[same_class] = same_class[nearest]
        to_partner[same_class] = measures
    paired = np.flatnonzero(to_partner < np.inf)
    lower_first = np.sort([paired, partner[paired]], axis=0).T
    pairs, first = np.unique(lower_first, axis=0, return_index=True)  # Mutual neighbours give their pair twice.
    closest_first = np.argsort(to_partner[paired][first], kind="stable")
    return np.ascontiguousarray(pairs[closest_first])
