"""The instance-based learners of Aha, Kibler and Albert (1991)."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import Setting
from orepan._threads import pool
from orepan.neighbors.index import Space
from orepan.reduction.base import RANDOMISED, Selector
from orepan.reduction.cnn import condense
from orepan.reduction.kernels.ib3 import IB3Inputs, ib3
from orepan.reduction.rows import WeightedRows


@dataclass(eq=False, repr=False)
class IB2(Selector):
    """One pass of CNN (Aha, Kibler and Albert 1991).

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> len(IB2().fit(X, y).sample_indices_)
    2
    """

    random_state: int | None = 0

    settings = RANDOMISED

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        kept, _ = condense(rows, space, order, k=1, once=True)
        return kept


@dataclass(eq=False, repr=False)
class IB3(Selector):
    """IB2 that uses only rows with a good record of predictions, and drops those with a bad one (Aha and others 1991).

    A kept row is acceptable if the lower bound on its accuracy, at `z_accept`, is above the upper bound on its class's
    frequency. It is dropped if the upper bound on its accuracy, at `z_drop`, is below the lower bound on that
    frequency. The acceptable rows are the result.

    Examples
    --------
    >>> X, y = [[x] for x in [*range(20), *range(100, 120)]], ["a"] * 20 + ["b"] * 20
    >>> len(IB3().fit(X, y).sample_indices_) < 10
    True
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
        inputs = IB3Inputs(
            order=random.permutation(len(rows)),
            draws=random.random(len(rows)),
            n_seeds=round(self.seed_fraction * len(rows)),
            z_accept=float(self.z_accept),
            z_drop=float(self.z_drop),
        )
        stored = space.index(rows.points, on=False)
        acceptable = np.zeros(len(rows), bool)
        acceptable_tree = stored.among(acceptable).tree
        with pool(1) as executor:  # It is one long call, and only a waiting thread hears Ctrl-C.
            executor.submit(ib3, stored.tree, acceptable_tree, rows.label, inputs, acceptable).result()
        return acceptable
