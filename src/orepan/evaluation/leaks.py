"""Find the columns that give the answer away."""

import numpy as np
import pandas as pd

from orepan.evaluation.folds import make_folds, predict_held_out
from orepan.evaluation.scores import score
from orepan.trees import CARTClassifier, CARTRegressor

_FEWEST_ROWS, _SAMPLE_ROWS = 8, 5_000
_SUSPECTS, _MOST_LEAKS = 2, 5
_SAME_ORDER = 0.995  # squared rank correlation
_NEARLY_ALL = 0.975  # of the baseline's error, which a leak removes on its own


def likely_leaks(X: pd.DataFrame, y: pd.Series, seed: int) -> list[str]:
    """The columns that predict held-out rows almost perfectly on their own."""
    if len(answered := np.flatnonzero(y.notna())) < _FEWEST_ROWS:
        return []
    rows = np.sort(np.random.default_rng(seed).permutation(answered)[:_SAMPLE_ROWS])
    X, y = X.iloc[rows], y.iloc[rows]
    tree = CARTRegressor(max_depth=12) if y.dtype.kind == "f" else CARTClassifier(criterion="entropy", max_depth=12)
    leaks: list[str] = []
    while X.shape[1] and len(leaks) < _MOST_LEAKS:
        suspects = X.columns[np.argsort(-tree.fit(X, y).feature_importances_, kind="stable")[:_SUSPECTS]]
        if not (found := [name for name in suspects if _gives_away(tree, X, name, y, seed)]):
            break
        leaks += found
        X = X.drop(columns=found)
    return leaks


def _gives_away(tree: CARTClassifier | CARTRegressor, X: pd.DataFrame, name: str, y: pd.Series, seed: int) -> bool:
    """Judged on the rows that have the column, if most do."""
    known = X[name].notna()
    X, y = X[known], y[known]
    if known.mean() < 0.5 or y.nunique() < 2:
        return False
    numeric = y.dtype.kind == X[name].dtype.kind == "f" and X[name].nunique() > 1
    if numeric and np.corrcoef(X[name].rank(), y.rank())[0, 1] ** 2 >= _SAME_ORDER:
        return True  # A tree's steps would miss the extremes of an exact copy.
    folds = make_folds(X, y, seed, count=5)
    result = score(y, predict_held_out(tree, X[[name]], y, folds), y)
    return bool(result["value"] - result["baseline"] >= _NEARLY_ALL * (1 - result["baseline"]))
