"""Chen and Jóźwik's partition."""

from dataclasses import dataclass

from orepan.neighbors.index import Space
from orepan.reduction.base import COMMON, KEEP, Generator, rows_wanted
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.splitting import mixed_and_wide, split_groups


@dataclass(eq=False, repr=False)
class Chen(Generator):
    """Split the widest group, mixed ones first, until there are `keep` (Chen and Jóźwik 1996).

    Each group gives its centroid, with its majority class.
    """

    keep: float = 0.1

    settings = (KEEP, *COMMON)

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        group = split_groups(rows, space, rows_wanted(self.keep, rows, context), mixed_and_wide)
        return rows.merge(group, space)
