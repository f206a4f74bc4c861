"""The instance-based learners of Aha, Kibler and Albert (1991)."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan._threads import pool
from orepan.neighbors.index import Space
from orepan.reduction.base import RANDOMISED, Selector
from orepan.reduction.cnn import condense
from orepan.reduction.kernels.ib3 import Trial, ib3
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class IB2(Selector):
    """One pass of CNN (Aha, Kibler and Albert 1991)."""

    random_state: int | None = 0

    settings = RANDOMISED

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        return condense(rows, space, np.random.default_rng(self.random_state).permutation(len(rows)), 1, once=True)[0]


@dataclass(eq=False, repr=False)
class IB3(Selector):
    """IB2 that trusts only the rows with a good record, and drops those with a bad one (Aha and others 1991).

    A kept row is acceptable if the lower bound on its accuracy, at `z_accept`, is above the upper bound on
    its class's frequency. It is dropped on the reverse at `z_drop`. The acceptable rows are returned.
    `seed_fraction` of the rows are kept from the start.
    """

    seed_fraction: float = 0.0
    z_accept: float = 0.9
    z_drop: float = 0.7
    random_state: int | None = 0

    settings = (
        Setting("seed_fraction", "The share of rows kept from the start.", float, 0, 1),
        Setting("z_accept", "Standard errors of evidence to trust a row.", float, 0.01, 10),
        Setting("z_drop", "Standard errors of evidence to drop a row.", float, 0.01, 10),
        *RANDOMISED,
    )

    quadratic = True

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        random = np.random.default_rng(self.random_state)
        n = len(rows)
        seeds = round(self.seed_fraction * n)
        trial = Trial(random.permutation(n), random.random(n), seeds, float(self.z_accept), float(self.z_drop))
        kept = space.index(rows.points, on=False)
        acceptable = np.zeros(n, bool)
        with pool(1) as executor:  # It is one long call, and only a waiting thread hears Ctrl-C.
            executor.submit(ib3, kept.boxes, kept.among(acceptable).boxes, rows.label, trial, acceptable).result()
        return acceptable
