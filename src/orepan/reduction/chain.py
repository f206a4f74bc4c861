"""Reducers one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.base import clone

from orepan.errors import OrepanError
from orepan.reduction.base import Reducer
from orepan.reduction.rows import ReductionContext, WeightedRows


@dataclass(eq=False, repr=False)
class Chain(Reducer):
    """Apply several reducers in turn: usually an editor, then a condenser.

    Every step learns its metric from all rows, and a share to keep is a share of all rows. If the chain's own `metric`
    or `keep_classes` is changed, it overrides that of the steps.

    Parameters
    ----------
    steps : list of reducers
        The reducers, in the order in which they run.

    Examples
    --------
    >>> from orepan.reduction import CNN, ENN
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [1.5]], list("aaaabbbb")
    >>> len(Chain([ENN(), CNN()]).fit(X, y).sample_indices_)
    2
    """

    steps: Sequence[Reducer] = ()

    def _steps(self) -> list[Reducer]:
        if not all(isinstance(step, Reducer) for step in self.steps):
            raise OrepanError("A chain takes a list of reducers, such as [ENN(), CNN()].")
        overrides: dict[str, str | bool] = {}
        if self.metric != Reducer.metric:
            overrides["metric"] = self.metric
        if self.keep_classes != Reducer.keep_classes:
            overrides["keep_classes"] = self.keep_classes
        return [clone(step).set_params(**overrides) for step in self.steps]

    @property
    def _task(self) -> str | None:
        tasks = {step._task for step in self._steps()}
        return tasks.pop() if len(tasks) == 1 else None

    def check_size(self, n_rows: int) -> None:
        for step in self._steps():
            step.check_size(n_rows)
            if not step.edits:  # An editor leaves most rows, and any other step may leave few.
                break

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        for step in self._steps():
            step._check_settings()
            if len(rows):
                rows = step._reduce(rows, context)
        return rows


def steps_of(reducer: Reducer) -> Sequence[Reducer]:
    """A chain's steps themselves, not copies; or the one reducer."""
    return reducer.steps if isinstance(reducer, Chain) else [reducer]
