"""What a reduction loses

Accuracy in percent, over three stratified 75/25 splits. The SVM is scikit-learn's default, on min-max scaled columns.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from benchmarks.common import print_header, print_row, public_table
from orepan.neighbors import KNNClassifier
from orepan.reduction import Distill, RandomSample, ReducedClassifier, Summarize

TABLES = ["letter", "satimage", "pendigits", "magic", "phoneme", "banana"]


def splits(X: Any, y: pd.Series, wrong: float) -> Iterator[tuple[Any, Any, pd.Series, pd.Series]]:
    """Three stratified 75/25 splits. A share of the training labels is changed to another class."""
    for seed in range(3):
        X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=seed)
        random, classes = np.random.default_rng(seed), y.cat.categories
        shift = random.integers(1, len(classes), len(y_train)) * (random.random(len(y_train)) < wrong)
        yield X_train, X_test, pd.Series(classes[(y_train.cat.codes + shift) % len(classes)]), y_test


def accuracy(model: Any, X: Any, y: pd.Series, wrong: float = 0.0) -> float:
    return 100 * np.mean([clone(model).fit(a, c).score(b, d) for a, b, c, d in splits(X, y, wrong)])


def main() -> None:
    reducers = {"2% at random": RandomSample(0.02), "Distill, 2%": Distill(0.02), "Distill, 1%": Distill(0.01)}
    models = [KNNClassifier(), *map(ReducedClassifier, reducers.values())]
    print_header("1-NN", "all rows", *reducers)
    results = [[accuracy(model, *public_table(f"{name}.parquet")) for model in models] for name in TABLES]
    results.append(list(np.mean(results, axis=0)))
    results.append([accuracy(model, *public_table("letter.parquet"), wrong=0.2) for model in models])
    results.append([accuracy(model, *public_table("adult.parquet")) for model in models])
    for name, figures in zip([*TABLES, "mean", "letter, 20% wrong labels", "adult"], results, strict=True):
        print_row(name, *(f"{figure:.2f}" for figure in figures))

    print()
    print_header("SVM", "all rows", "10% at random, weighted", "Summarize, 10%")
    models = [SVC(), ReducedClassifier(RandomSample(0.1), SVC()), ReducedClassifier(Summarize(0.1), SVC())]
    for name in TABLES[:-1]:
        X, y = public_table(f"{name}.parquet")
        print_row(name, *(f"{accuracy(model, minmax_scale(X), y):.2f}" for model in models))


if __name__ == "__main__":
    main()
