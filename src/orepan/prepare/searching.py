"""Search for the columns that help a learner."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.errors import OrepanError
from orepan.evaluation.metrics import losses
from orepan.evaluation.splitters import stratified_folds
from orepan.evaluation.validation import cross_validate
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, StepTable, how_many
from orepan.prepare.selecting import Selection
from orepan.trees import C45Classifier, CARTRegressor

_FOLDS = 5
_MOST_ROWS = 5_000
_MOST_FITS = 50_000


@dataclass(eq=False, repr=False)
class SearchColumns(Selection):
    """Add or remove one column at a time, for as long as that helps `estimator` in cross-validation.

    scikit-learn's own search takes only numbers, and cannot step back.

    Parameters
    ----------
    direction : {"forward", "backward", "stepwise"}, default="forward"
        Stepwise goes forward, and after each step drops a column if that now helps.
    keep : int or float, optional
        Go on to exactly this number, or share, of the columns.
    estimator : optional
        By default C4.5, or for numbers a regression tree. It is scored on five folds of up to 5,000 rows.
    """

    direction: str = "forward"
    keep: float | None = None
    estimator: Any = None
    random_state: int | None = 0

    settings = (
        Setting(
            "direction", "Start with none, with all, or go both ways.", choices=("forward", "backward", "stepwise")
        ),
        Setting("keep", "A number of columns or a share; none stops at no gain.", float, 1e-6, choices=(None,)),
        COLUMNS,
        RANDOM_STATE,
    )

    def _choose(self, rows: StepTable, chosen: list[Column]) -> list[str]:
        names = [column.name for column in chosen]
        forward = self.direction != "backward"
        size = None if self.keep is None else min(how_many(self.keep, len(names)), len(names))
        n_steps = (size or 10) if forward else len(names) - (size or 1)
        if n_steps * len(names) * _FOLDS / (1 if forward else 2) > _MOST_FITS:
            raise OrepanError(f"Searching {len(names):,} columns would take too long. Put rank-columns before it.")
        score = self._scorer(rows, names)
        kept = set() if forward else set(names)

        best: dict[int, float] = {}  # for each size: a step back must beat it, so the search cannot go in circles

        def best_of(options: list[set[str]]) -> set[str]:
            return max(options, key=lambda option: score(frozenset(option)))

        def without_one() -> set[str]:
            return best_of([kept - {name} for name in names if name in kept])

        while len(kept) != (size or (len(names) if forward else 1)):
            rival = best_of([kept | {name} for name in names if name not in kept]) if forward else without_one()
            gain = score(frozenset(rival)) - score(frozenset(kept)) if kept else 1.0
            if size is None and (gain <= 0 if forward else gain < 0):
                break
            kept = rival
            best[len(kept)] = max(score(frozenset(kept)), best.get(len(kept), -np.inf))
            while self.direction == "stepwise" and len(kept) > 2:
                merit = score(frozenset(rival := without_one()))
                if merit <= best[len(rival)] or (size is None and merit < score(frozenset(kept))):
                    break
                kept = rival
                best[len(rival)] = merit
        return list(kept)

    def _scorer(self, rows: StepTable, names: list[str]) -> Callable[[frozenset[str]], float]:
        """Minus the cross-validated loss of a set of columns, each found once."""
        sample = np.sort(np.random.default_rng(self.random_state).permutation(len(rows))[:_MOST_ROWS])
        data = rows.take(sample).dataset()
        weight = rows.weights[sample]
        usual = C45Classifier(n_jobs=1) if rows.has_classes else CARTRegressor(min_samples_leaf=10, n_jobs=1)
        estimator = usual if self.estimator is None else self.estimator
        splitter = stratified_folds(data, _FOLDS, self.random_state)

        @cache
        def score(kept: frozenset[str]) -> float:
            if len(splitter.tested) < 2:
                return 0.0
            # Rows that are equal in a few columns are no duplicates, so the units stay those of all columns.
            fewer = replace(data.without(set(names) - kept), groups=pd.Series(data.units, data.X.index))
            found = cross_validate(estimator, fewer, splitter, probabilities=False)
            return -float(f"{weight[found.rows] @ losses(found):.10g}")  # Rounded, so that ties are ties.

        return score
