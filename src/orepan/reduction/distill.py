"""Prototypes that are trained to classify."""

from dataclasses import dataclass, replace

import numpy as np

from orepan._settings import Setting
from orepan.neighbors.index import Space
from orepan.networks.refinement import refine
from orepan.reduction.base import KEEP, RANDOMISED, Generator, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.summarize import cluster_classes


@dataclass(eq=False, repr=False)
class Distill(Generator):
    """Run `Summarize`, then move the prototypes so that 1-NN on them classifies the training rows well.

    The prototypes are then no longer typical of their class, so they suit k-NN better than other learners. Numbers stay
    within their column's range. If nearly all columns are nominal, categories change too, except under the metrics
    "hvdm" and "chebyshev".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> Distill(keep=2).fit_resample(X, y)[1].tolist()
    ['a', 'b']
    """

    keep: float = 0.1
    n_epochs: int = 60
    random_state: int | None = 0

    settings = (KEEP, Setting("n_epochs", "Passes over the rows.", int, 0, 10_000), *RANDOMISED)

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        group = cluster_classes(rows, space, rows_wanted(self.keep, rows, context), self.random_state)
        start = rows.merge(group, space)
        training = (rows.points, rows.label, rows.weight)
        random = np.random.default_rng(self.random_state)
        moved = refine(start.points, start.label, training, space, self.n_epochs, random)
        return replace(start, points=moved)
