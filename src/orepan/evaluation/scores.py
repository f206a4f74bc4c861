"""Scores of held-out predictions, each with its interval and its baseline, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from orepan.stats.intervals import wilson_interval, z_score
from orepan.table.text import label


def score(
    y: pd.Series,
    predicted: np.ndarray,
    trained_on: pd.Series,
    n_independent: int | None = None,
    weight: np.ndarray | None = None,
) -> dict[str, Any]:
    """The baseline always answers with the commonest class, or the mean, of `trained_on` by its `weight`."""
    n = n_independent or len(y)
    if y.dtype.kind == "f":
        return _score_numbers(y.to_numpy(), predicted, float(np.average(trained_on, weights=weight)), n)
    codes, classes = trained_on.cat.codes, trained_on.cat.categories
    return _score_classes(y, predicted, pd.Series(np.bincount(codes, weight, len(classes)), classes), n)


def _score_classes(y: pd.Series, predicted: np.ndarray, counts: pd.Series, n: int) -> dict[str, Any]:
    classes = counts.index[counts > 0].astype(object)
    classes = classes.append(pd.Index(y.unique()).astype(object).difference(classes, sort=False))
    actual, guessed = classes.get_indexer(y.astype(object)), classes.get_indexer(predicted.astype(object))
    confusion = np.bincount(actual * len(classes) + guessed, minlength=len(classes) ** 2).reshape(len(classes), -1)
    right, rows, answers = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    accuracy, commonest = float(right.sum() / len(y)), classes.get_loc(counts.idxmax())
    return {
        "measure": "accuracy",
        "value": accuracy,
        "interval": list(wilson_interval(accuracy * n, n)),
        "baseline": float(rows[commonest] / len(y)),
        "baseline_answer": label(classes[commonest]),
        "rows": len(y),
        "balanced_accuracy": float(np.mean(right[rows > 0] / rows[rows > 0])),
        "classes": [
            {
                "name": label(name),
                "rows": int(rows[k]),
                "recall": float(right[k] / rows[k]) if rows[k] else None,
                "precision": float(right[k] / answers[k]) if answers[k] else None,
            }
            for k, name in enumerate(classes)
        ],
        "confusion": confusion.tolist(),
    }


def _score_numbers(y: np.ndarray, predicted: np.ndarray, mean: float, n: int) -> dict[str, Any]:
    """R squared is one less a ratio of two means, so its interval comes from the delta method."""
    unit = float(np.abs(y - mean).max()) or 1.0
    errors, spreads = ((y - predicted) / unit) ** 2, ((y - mean) / unit) ** 2
    spread = float(spreads.mean()) or 1.0
    ratio = float(errors.mean()) / spread
    margin = z_score() * float((errors - ratio * spreads).std() / spread / np.sqrt(max(n - 1, 1)))
    return {
        "measure": "r_squared",
        "value": 1 - ratio,
        "interval": [1 - ratio - margin, min(1.0, 1 - ratio + margin)],
        "baseline": 0.0,
        "baseline_answer": mean,
        "rows": len(y),
        "mean_absolute_error": float(np.abs(y - predicted).mean()),
        "baseline_absolute_error": float(np.abs(y - mean).mean()),
        "root_mean_squared_error": unit * float(np.sqrt(errors.mean())),
    }
