"""Reducers one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

from orepan.reduction.base import Reducer
from orepan.reduction.rows import Job, Rows


@dataclass(eq=False, repr=False)
class Chain(Reducer):
    """Apply `steps` in turn: usually an editor, then a condenser.

    Every step learns its metric from all rows, and a share to keep is a share of all rows.

    >>> from orepan.reduction import CNN, ENN
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [1.5]], list("aaaabbbb")
    >>> len(Chain([ENN(), CNN()]).fit(X, y).sample_indices_)
    2
    """

    steps: Sequence[Reducer] = ()

    @property
    def _task(self) -> str | None:
        tasks = {step._task for step in self.steps}
        return tasks.pop() if len(tasks) == 1 else None

    def _reduce(self, rows: Rows, job: Job) -> Rows:
        for step in self.steps:
            step._check_settings()
            if len(rows):
                rows = step._reduce(rows, job)
        return rows
