"""The union of several selectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from orepan.errors import OrepanError
from orepan.reduction.all_knn import AllKNN
from orepan.reduction.base import RANDOMISED, Reducer, represented_weights
from orepan.reduction.chain import Chain, steps_of
from orepan.reduction.cnn import CNN
from orepan.reduction.drop import DROP3
from orepan.reduction.enn import ENN
from orepan.reduction.ib import IB3
from orepan.reduction.rnn import RNN
from orepan.reduction.rows import ReductionContext, WeightedRows


@dataclass(eq=False, repr=False)
class MergeAll(Reducer):
    """Keep the rows that any of several selectors keeps (Krkošková 2009).

    Parameters
    ----------
    selectors : list of reducers, optional
        Each gets its own random order. By default they are AllKNN then CNN, AllKNN then RNN, ENN then IB3, and DROP3,
        all with this `metric`.

    Examples
    --------
    >>> from orepan.reduction import FCNN, LSBo
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> MergeAll([FCNN(), LSBo()]).fit(X, y).sample_indices_.tolist()
    [0, 1, 4, 5]
    """

    selectors: Sequence[Reducer] | None = None
    random_state: int | None = 0

    settings = RANDOMISED

    def _members(self) -> list[Reducer]:
        usual = [Chain([AllKNN(), CNN()]), Chain([AllKNN(), RNN()]), Chain([ENN(), IB3()]), DROP3()]
        members = clone(list(self.selectors or usual))
        random = np.random.default_rng(self.random_state)
        for member in members:
            for step in steps_of(member):
                if not self.selectors:
                    step.set_params(metric=self.metric, keep_classes=self.keep_classes)
                if "random_state" in step.get_params(deep=False):
                    step.set_params(random_state=int(random.integers(2**32)))
        return members

    def check_size(self, n_rows: int) -> None:
        for member in self._members():
            Chain([member]).check_size(n_rows)

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        kept = np.zeros(len(rows), bool)
        numbered = replace(rows, origin=np.arange(len(rows)))
        for member in self._members():
            chosen = Chain([member])._reduce(numbered, context).origin  # A chain checks its steps and their settings.
            if chosen is None:
                raise OrepanError(f"MergeAll takes only methods that select rows, and {member} makes new ones.")
            kept[chosen] = True
        return rows.take(kept, represented_weights(rows, kept, context.space(self.metric)))
