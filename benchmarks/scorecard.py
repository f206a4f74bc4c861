"""Scorecards and their peers

Default settings, on the everyday tables and folds of the section before. The peers are LightGBM and interpret's
Explainable Boosting Machine (EBM), also with their defaults. Times are those of one fit on the first fold, on the same
cores. The EBM takes minutes, so it is run only on that fold, for its time, and only on tables of under 2,000 rows
and a dozen columns.
"""

import time
import warnings

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import get_scorer

from benchmarks.common import (
    best_seconds,
    coded,
    continuous_table,
    geometric_mean,
    print_header,
    print_row,
    with_peers_at_their_best,
)
from benchmarks.growth import measure
from benchmarks.risk import CLASSES, NUMBERS, everyday_folds
from orepan import additive, fit_intervals, trees

MOST_EBM_ROWS = 2_000
MOST_EBM_COLUMNS = 12


def models_for(regression: bool) -> dict[str, object]:
    if regression:
        return {
            "scorecard": additive.ScorecardRegressor(),
            "linear": additive.LinearRegressor(),
            "boost": additive.BoostRegressor(),
            "LightGBM": LGBMRegressor(verbose=-1),
        }
    return {
        "scorecard": additive.ScorecardClassifier(),
        "linear": additive.LinearClassifier(),
        "boost": additive.BoostClassifier(),
        "LightGBM": LGBMClassifier(verbose=-1),
    }


def folds_of(name: str, regression: bool) -> list[tuple[pd.DataFrame, pd.Series, pd.DataFrame, pd.Series]]:
    X, y, splits = everyday_folds(name, regression)
    X = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)  # LightGBM refuses some names.
    return [(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]) for train, test in splits]


def seconds_of_ebm(X: pd.DataFrame, y: pd.Series, regression: bool) -> float:
    start = time.perf_counter()
    (ExplainableBoostingRegressor if regression else ExplainableBoostingClassifier)(n_jobs=-1).fit(X, y)
    return time.perf_counter() - start


def scores_and_times() -> None:
    of_lightgbm = []
    of_ebm = []
    for names, regression in ((CLASSES, False), (NUMBERS, True)):
        models = models_for(regression)
        scorer = get_scorer("r2" if regression else "roc_auc")
        print_header("R²" if regression else "AUC", *models, "lines", "time over LightGBM's", "EBM's time over ours")
        table = []
        for name in names:
            folds = folds_of(name, regression)
            fitted = [[clone(model).fit(X, y) for model in models.values()] for X, y, _, _ in folds]
            scores = [[100 * scorer(own, *fold[2:]) for own in row] for row, fold in zip(fitted, folds, strict=True)]
            table.append(np.mean(scores, axis=0))
            X, y, _, _ = folds[0]
            own, peer = (best_seconds(models[key].fit, X, y, repeats=2) for key in ("scorecard", "LightGBM"))
            of_lightgbm.append(own / peer)
            is_small = len(X) < MOST_EBM_ROWS and X.shape[1] <= MOST_EBM_COLUMNS
            of_ebm += [seconds_of_ebm(X, y, regression) / own] if is_small else []
            lines = f"{np.mean([row[0].n_terms_ for row in fitted]):.0f}"
            ebm = f"{of_ebm[-1]:,.0f}" if is_small else ""
            print_row(name, *(f"{score:.1f}" for score in table[-1]), lines, f"{own / peer:.2f}", ebm)
        print_row("mean", *(f"{score:.1f}" for score in np.mean(table, axis=0)), "", "", "")
        print()
    print(
        f"In the geometric mean, a scorecard takes {geometric_mean(of_lightgbm):.2f} of LightGBM's time, "
        f"and is {geometric_mean(of_ebm):,.0f}x as fast as the EBM."
    )


def forest_and_intervals() -> None:
    """On the first fold."""
    print()
    print_header(
        "numbers", "forest's R²", "scikit-learn's", "speed-up", "covered by the scorecard", "in its worst third"
    )
    table = []
    for name in NUMBERS:
        X, y, new, truth = folds_of(name, True)[0]
        figures = []
        for model, encode in ((trees.ForestRegressor(), pd.DataFrame), (RandomForestRegressor(n_jobs=-1), coded)):
            clone(model).set_params(n_estimators=2).fit(encode(X), y)
            start = time.perf_counter()
            model.fit(encode(X), y)
            figures.append((time.perf_counter() - start, 100 * model.score(encode(new), truth)))
        (own_time, own), (peer_time, peer) = figures
        card = fit_intervals(additive.ScorecardRegressor().fit(X, y), X, y)
        covered = truth.between(*card.predict_interval(new))
        worst = covered.groupby(pd.qcut(card.predict(new), 3).codes).mean().min()
        table.append((own, peer, peer_time / own_time, covered.mean(), worst))
        print_row(
            name, f"{own:.1f}", f"{peer:.1f}", f"{peer_time / own_time:.1f}", f"{covered.mean():.1%}", f"{worst:.0%}"
        )
    own, peer, _, covered, worst = np.mean(table, axis=0)
    speed = geometric_mean([row[2] for row in table])
    print_row("mean", f"{own:.1f}", f"{peer:.1f}", f"{speed:.1f}", f"{covered:.1%}", f"{worst:.0%}")


def growth() -> None:
    print()
    print_header("rows x columns", "seconds", "MB beyond the table")
    for shape in ((100_000, 20), (1_000_000, 20), (100_000, 200)):
        seconds, megabytes = measure(additive.ScorecardClassifier(), continuous_table(*shape))
        print_row("{:,} x {}".format(*shape), f"{seconds:.1f}", f"{megabytes:,.0f}")


def main() -> None:
    with_peers_at_their_best()
    warnings.simplefilter("ignore", UserWarning)
    scores_and_times()
    forest_and_intervals()
    growth()


if __name__ == "__main__":
    main()
