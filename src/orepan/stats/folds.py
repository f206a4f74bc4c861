"""Folds for cross-validation."""

import numpy as np
import pandas as pd

_BEYOND_CHANCE = 10  # times the equal pairs of rows that three independent columns would give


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


def deal_with_copies(
    columns: np.ndarray, y: np.ndarray, classes: bool, n_folds: int, random: np.random.Generator
) -> np.ndarray:
    """`deal_folds` for a learner's own choices, with the copies of a row in one fold.

    Where every large class is mostly repeats, new rows will be too. Knowing them pays, so they are dealt singly.
    """
    group = copies(pd.DataFrame(columns.T, copy=False), pd.Series(y))
    if n_folds <= group.max() + 1 < len(y):
        first, label = np.unique(group, return_index=True)[1], y.astype(np.int64) if classes else np.zeros_like(group)
        rows, distinct = np.bincount(label), np.bincount(label[first])
        if ((2 * distinct >= rows) & (2 * rows >= rows.max())).any():
            return deal_folds(y[first], n_folds, random)[group]
    return deal_folds(y, n_folds, random)


def copies(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """A number for each row, shared by its copies.

    Where columns have few values, equal rows are separate cases and tomorrow's rows will equal them too.
    They are copies if the columns are too fine for chance, or if the whole table is repeated.
    """
    group = pd.factorize(pd.util.hash_pandas_object(pd.concat([X, y], axis=1), index=False))[0]
    sizes = np.bincount(group).astype(float)
    if len(sizes) == len(y):
        return group
    collisions = sorted((values.value_counts(normalize=True, dropna=False) ** 2).sum() for _, values in X.items())
    by_chance = len(y) * (len(y) - 1) * np.prod(collisions[:3])
    repeated = sizes.min() > 1 and len(sizes) > max(len(y) / 10, 10) and np.median(sizes) == sizes.min()
    return group if (sizes * (sizes - 1)).sum() > _BEYOND_CHANCE * by_chance or repeated else np.arange(len(y))
