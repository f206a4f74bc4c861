"""The baseline."""

from dataclasses import dataclass

import numpy as np

from orepan.reduction.base import KEEP, RANDOMISED, TASK, Reducer, apportion, own_shares, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows


@dataclass(eq=False, repr=False)
class RandomSample(Reducer):
    """A stratified random sample of `keep` rows. A numeric target is sampled evenly along its range.

    Parameters
    ----------
    task : {"auto", "classification", "regression"}, default="auto"
        Whether a numeric target holds classes. With "auto", a few different whole numbers are taken as classes.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(RandomSample(keep=4).fit_resample(X, y)[1].tolist())
    ['a', 'a', 'b', 'b']
    """

    keep: float = 0.1
    task: str = "auto"
    random_state: int | None = 0

    settings = (KEEP, TASK, *RANDOMISED)

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        random = np.random.default_rng(self.random_state)
        classes = rows.by_class()
        sizes = np.array(list(map(len, classes)))
        kept = np.zeros(len(rows), bool)
        n_wanted = rows_wanted(self.keep, rows, context)
        quotas = apportion(n_wanted, sizes, own_shares(n_wanted, sizes, sizes), sizes)
        for members, n_chosen in zip(classes, quotas, strict=True):
            order = random.permutation(members)
            if rows.value is not None:
                order = order[np.argsort(rows.value[order], kind="stable")]
            # Systematic sampling: even steps from a random start.
            start = random.integers(len(order))
            kept[order[(np.arange(n_chosen) * len(order) + start) // n_chosen]] = True
        return rows.take(kept, rows.class_restoring_weights(kept))
