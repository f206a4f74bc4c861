"""Folds for cross-validation."""

import numpy as np


def deal_folds(strata: np.ndarray, n_folds: int, random: np.random.Generator) -> np.ndarray:
    """Each row's fold. Rows are shuffled, ordered by class or value, and dealt out in turn.

    Unlike scikit-learn's stratified folds, this accepts classes with fewer rows than there are folds.
    """
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    rounds = np.tile(np.arange(n_folds), (-(-len(strata) // n_folds), 1))
    fold = np.empty(len(strata), np.int64)
    fold[order] = random.permuted(rounds, axis=1).ravel()[: len(strata)]
    return fold
