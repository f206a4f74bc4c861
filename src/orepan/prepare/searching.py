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
_USUAL_STEPS = 10  # of a forward search that stops by itself

Scorer = Callable[[frozenset[str]], float]


@dataclass(eq=False, repr=False)
class SearchColumns(Selection):
    """Sequential feature selection: add or remove one column at a time, while the cross-validated score improves.

    scikit-learn's own search takes only numbers, and has no stepwise mode.

    Parameters
    ----------
    direction : {"forward", "backward", "stepwise"}, default="forward"
        "forward" starts with no column, and "backward" with all. "stepwise" goes forward, and after each step drops a
        column if that now helps.
    keep : int or float, optional
        Continue to exactly this number, or share, of the columns. By default the search stops when nothing is gained.
    estimator : estimator, optional
        The learner that is scored, on five folds of up to 5,000 rows. By default it is C4.5, or a regression tree for a
        numeric target.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(40), "noise": [0, 1] * 20})
    >>> SearchColumns().fit(X, ["young"] * 20 + ["old"] * 20).selected_
    ['age']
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
        size = None if self.keep is None else min(how_many(self.keep, len(names)), len(names))
        if self._expected_fits(len(names), size) > _MOST_FITS:
            raise OrepanError(
                f"Searching {len(names):,} columns would take over {_MOST_FITS:,} fits. Put rank-columns before it."
            )
        score = self._scorer(rows, names)
        if self.direction == "backward":
            return list(_search_backward(names, score, size))
        return list(_search_forward(names, score, size, stepwise=self.direction == "stepwise"))

    def _expected_fits(self, n_columns: int, size: int | None) -> float:
        if self.direction == "backward":  # On average, half of the columns are left to try.
            return (n_columns - (size or 1)) * n_columns * _FOLDS / 2
        return (size or _USUAL_STEPS) * n_columns * _FOLDS

    def _scorer(self, rows: StepTable, names: list[str]) -> Scorer:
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
            predictions = cross_validate(estimator, fewer, splitter, probabilities=False)
            loss = weight[predictions.rows] @ losses(predictions)
            return -float(f"{loss:.10g}")  # Rounded, so that ties are ties.

        return score


def _search_forward(names: list[str], score: Scorer, size: int | None, stepwise: bool) -> frozenset[str]:
    """Add columns up to `size`, or without one for as long as the score rises."""
    kept: frozenset[str] = frozenset()
    best_at_size: dict[int, float] = {}  # A step back must beat it, so the search cannot go in circles.
    while len(kept) != (size or len(names)):
        larger = _best_addition(names, kept, score)
        if size is None and kept and score(larger) - score(kept) <= 0:
            break
        kept = larger
        best_at_size[len(kept)] = max(score(kept), best_at_size.get(len(kept), -np.inf))
        while stepwise and len(kept) > 2:
            smaller = _best_removal(names, kept, score)
            if score(smaller) <= best_at_size[len(smaller)] or (size is None and score(smaller) < score(kept)):
                break
            kept = smaller
            best_at_size[len(kept)] = score(kept)
    return kept


def _search_backward(names: list[str], score: Scorer, size: int | None) -> frozenset[str]:
    """Remove columns down to `size`, or without one for as long as the score does not fall."""
    kept = frozenset(names)
    while len(kept) != (size or 1):
        smaller = _best_removal(names, kept, score)
        if size is None and score(smaller) < score(kept):
            break
        kept = smaller
    return kept


def _best_addition(names: list[str], kept: frozenset[str], score: Scorer) -> frozenset[str]:
    return max((kept | {name} for name in names if name not in kept), key=score)


def _best_removal(names: list[str], kept: frozenset[str], score: Scorer) -> frozenset[str]:
    return max((kept - {name} for name in names if name in kept), key=score)
