"""Curate: a tenth of the rows for forests and boosting

The points that a learner loses when it is trained on a tenth of the rows, with their weights. Each figure is the mean
of three splits into three quarters and a quarter, which are stratified for classes.
"""

import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone, is_regressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split

from benchmarks.common import continuous_table, print_header, print_row, public_table
from orepan.additive import BoostClassifier, BoostRegressor
from orepan.reduction import Curate, RandomSample
from orepan.trees import ForestClassifier

CLEAN = ("letter", "satimage", "pendigits", "magic", "phoneme")
RISKS = ("telco", "bank", "credit-default", "stroke")
NUMBERS = ("california", "diamonds", "bike")
SEEDS = range(3)


def on_split(learner: object, X: pd.DataFrame, y: pd.Series, measure: str, seed: int) -> list[float]:
    """The losses with Curate and with a random sample, and Curate's mean probability over the rarer class's rate."""
    regression = is_regressor(learner)
    X, X_test, y, y_test = train_test_split(X, y, stratify=None if regression else y, random_state=seed)
    task = "regression" if regression else "classification"
    models = []
    for reducer in (Curate(learner, 0.1, task, seed, n_jobs=1), RandomSample(0.1, task, seed)):
        models.append(clone(learner).fit(*reducer.fit_resample(X, y), sample_weight=reducer.sample_weight_))
    whole, *reduced = (get_scorer(measure)(model, X_test, y_test) for model in (clone(learner).fit(X, y), *models))
    ratio = np.nan
    if measure == "roc_auc":
        rates = y.value_counts(normalize=True)[models[0].classes_].to_numpy()
        ratio = models[0].predict_proba(X_test)[:, rates.argmin()].mean() / rates.min()
    return [*(100 * (whole - own) for own in reduced), ratio]


def on_table(learner: object, file: str, measure: str) -> np.ndarray:
    X, y = public_table(file)
    y = y.astype(float if is_regressor(learner) else str)
    return np.mean(Parallel(-1)(delayed(on_split)(learner, X, y, measure, seed) for seed in SEEDS), axis=0)


def accuracy() -> None:
    print_header("accuracy lost", "forest, Curate", "random", "Boost, Curate", "random")
    found = []
    for name in CLEAN:
        learners = (ForestClassifier(n_jobs=1), BoostClassifier(n_jobs=1))
        found.append(np.concatenate([on_table(own, f"{name}.parquet", "accuracy")[:2] for own in learners]))
        print_row(name, *(f"{loss:.1f}" for loss in found[-1]))
    print_row("mean", *(f"{loss:.1f}" for loss in np.mean(found, axis=0)))


def everyday() -> None:
    print_header("Boost", "loss of", "Curate", "random", "mean probability / rate")
    for name in RISKS:
        *losses, ratio = on_table(BoostClassifier(n_jobs=1), f"everyday/{name}.parquet", "roc_auc")
        print_row(name, "AUC", *(f"{loss:.1f}" for loss in losses), f"{ratio:.2f}")
    for name in NUMBERS:
        *losses, _ = on_table(BoostRegressor(n_jobs=1), f"everyday/{name}.parquet", "r2")
        print_row(name, "R²", *(f"{loss:.1f}" for loss in losses), "")


def cost() -> None:
    X, y = continuous_table(100_000)
    print_header("100,000 rows x 20", "Curate's time, in fits on all rows")
    for name, learner in {"forest": ForestClassifier(), "Boost": BoostClassifier()}.items():
        seconds = []
        for estimator in (learner, Curate(learner)):
            clone(estimator).fit(X[:500], y[:500])
            start = time.perf_counter()
            clone(estimator).fit(X, y)
            seconds.append(time.perf_counter() - start)
        print_row(name, f"{seconds[1] / seconds[0]:.1f}")


def main() -> None:
    for table in (accuracy, everyday, cost):
        table()
        print()


if __name__ == "__main__":
    main()
