"""Search for the columns that help a learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from orepan._settings import RANDOM_STATE, Setting
from orepan.errors import OrepanError
from orepan.prepare.base import COLUMNS, Rows, how_many
from orepan.prepare.ranking import classes_of
from orepan.prepare.selecting import Selection, typed_target
from orepan.stats.folds import deal_folds
from orepan.table.schema import Column
from orepan.trees import C45Classifier, CARTRegressor

_FOLDS, _MOST_ROWS, _MOST_FITS = 5, 5_000, 50_000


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

    def _choose(self, rows: Rows, chosen: list[Column]) -> list[str]:
        names, forward = [column.name for column in chosen], self.direction != "backward"
        size = None if self.keep is None else min(how_many(self.keep, len(names)), len(names))
        n_steps = (size or 10) if forward else len(names) - (size or 1)
        if n_steps * len(names) * _FOLDS / (1 if forward else 2) > _MOST_FITS:
            raise OrepanError(f"Searching {len(names):,} columns would take too long. Put rank-columns before it.")
        score, kept = self._scorer(rows, names), set() if forward else set(names)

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
                kept, best[len(rival)] = rival, merit
        return list(kept)

    def _scorer(self, rows: Rows, names: list[str]) -> "_Scorer":
        random = np.random.default_rng(self.random_state)
        rows = rows.take(np.sort(random.permutation(len(rows))[:_MOST_ROWS]))
        usual = C45Classifier(n_jobs=1) if rows.has_classes else CARTRegressor(min_samples_leaf=10, n_jobs=1)
        fold = deal_folds(classes_of(rows.y, rows.has_classes), min(_FOLDS, len(rows)), random)
        others = [name for name in rows.X.columns if name not in names]
        return _Scorer(usual if self.estimator is None else self.estimator, rows, fold, others)


class _Scorer:
    """The cross-validated merit of sets of columns, each found once."""

    def __init__(self, estimator: Any, rows: Rows, fold: np.ndarray, always: list[str]) -> None:
        self.estimator, self.rows, self.fold, self.always = estimator, rows, fold, set(always)
        self.known: dict[frozenset[str], float] = {}

    def __call__(self, names: frozenset[str]) -> float:
        if names not in self.known:
            self.known[names] = float(f"{self._merit(names | self.always):.10g}")
        return self.known[names]

    def _merit(self, names: frozenset[str]) -> float:
        X, y, weight = (
            self.rows.X[[name for name in self.rows.X if name in names]],
            typed_target(self.rows),
            self.rows.weights,
        )
        merit = 0.0
        for test in (self.fold == k for k in range(self.fold.max() + 1 if self.fold.any() else 0)):
            weighted = self.rows.weight is not None and has_fit_parameter(self.estimator, "sample_weight")
            model = clone(self.estimator).fit(
                X[~test], y[~test], **({"sample_weight": weight[~test]} if weighted else {})
            )
            predicted, actual = model.predict(X[test]), y[test].to_numpy()
            merit += weight[test] @ (predicted == actual if self.rows.has_classes else -((predicted - actual) ** 2))
        return merit
