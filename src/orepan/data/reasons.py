"""The main reasons for each row's answer, from any model: what changes when a value is withheld."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from orepan.io.values import label

MOST_REASONS = 3
_LEAST_EFFECT = 0.1  # of the row's largest


def main_reasons(
    scores_of: Callable[[pd.DataFrame], np.ndarray], rows: pd.DataFrame, used: list[str], of_class: np.ndarray
) -> np.ndarray:
    """For each row, the values that raise its score most. That is the column `of_class` of `scores_of`."""
    every = np.arange(len(rows))
    scores = scores_of(rows)[every, of_class]
    effects = np.zeros((len(rows), len(used)))
    for j, name in enumerate(used):
        withheld = rows.assign(**{name: rows[name].where(np.zeros(len(rows), bool))})
        effects[:, j] = scores - scores_of(withheld)[every, of_class]
    least = _LEAST_EFFECT * np.abs(effects).max(axis=1, initial=0.0)
    cells = rows[used].to_numpy(object)
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_REASONS]
    reasons = [
        "; ".join(f"{used[j]} = {label(cells[i, j])}" for j in strongest[i] if effects[i, j] > least[i]) for i in every
    ]
    return np.array(reasons, object)
