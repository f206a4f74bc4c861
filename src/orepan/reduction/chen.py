"""Chen and Jóźwik's partition."""

from dataclasses import dataclass

from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, KEEP, Generator, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.splitting import mixed_and_wide, split_groups


@dataclass(eq=False, repr=False)
class Chen(Generator):
    """Split the widest group of rows, mixed groups first, until there are `keep` groups (Chen and Jóźwik 1996).

    Each group gives its centroid, with its majority class.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(Chen(keep=2).fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    keep: float = 0.1

    settings = (KEEP, *COMMON)

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        group = split_groups(rows, space, rows_wanted(self.keep, rows, context), mixed_and_wide)
        return rows.merge(group, space)
