"""How much each column of a wide table goes with the target, for all columns at once."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from orepan.data.dataset import Dataset
from orepan.data.schema import Schema

# Each is far looser than any test in `leaks`.
_LEAST_CHANGES = 0.5  # of the rows outside the commonest class
_LEAST_ROUGHNESS = 0.6  # 1 for noise, and 0 for the target itself
_EXCLUSIVE = 0.9  # of a column's filled cells, or of its blanks, in one class
_MOST_CLASSES = 50


def surely_unrelated(columns: np.ndarray, data: Dataset) -> np.ndarray:
    """Which `columns` of numbers go too little with the target to give it away. The rows are in a random order."""
    known = ~np.isnan(columns)
    order = np.argsort(columns, kind="stable")  # Missing cells come last.
    is_pair = np.arange(1, len(data)) < known.sum(axis=1, keepdims=True)  # of neighbours that are both known
    if data.regression:
        return _have_rough_targets(columns, order, is_pair, data.target)
    if len(data.classes) > _MOST_CLASSES:
        return np.zeros(len(columns), bool)

    membership = np.eye(len(data.classes), dtype=np.float32)[data.target]
    filled = known @ membership
    blank = membership.sum(axis=0) - filled
    has_blanks = blank.any(axis=1)
    blanks_tell = has_blanks & (_is_exclusive(filled) | (_is_exclusive(blank) & (blank.sum(axis=1) > 2)))
    # In the order of a leak's values, the class seldom changes.
    changes = ((np.diff(data.target[order]) != 0) & is_pair).sum(axis=1)
    baseline_errors = filled.sum(axis=1) - filled.max(axis=1)
    return (changes > _LEAST_CHANGES * baseline_errors + 2 * len(data.classes)) & ~blanks_tell


def strongest_columns(data: Dataset, most: int) -> np.ndarray:
    """The places of the columns whose ranks correlate most with the target, or with a class."""
    schema = Schema.learn(data.X)
    ranks = pd.DataFrame(schema.encode(data.X).T).rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    targets = rankdata(data.target)[:, None] if data.regression else np.eye(len(data.classes))[data.target]
    targets = (targets - targets.mean(axis=0)) / np.maximum(targets.std(axis=0), 1e-12)
    strength = np.abs(ranks.T @ targets).max(axis=1) / np.maximum(ranks.std(axis=0), 1e-12)
    if 2 * schema.nominal.sum() <= most:  # The order of categories says little, so they all stay if there is room.
        strength[schema.nominal] = np.inf
    return np.sort(np.argsort(-strength, kind="stable")[:most])


def _is_exclusive(counts: np.ndarray) -> np.ndarray:
    return counts.max(axis=1) >= _EXCLUSIVE * counts.sum(axis=1)


def _have_rough_targets(columns: np.ndarray, order: np.ndarray, is_pair: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Whether the target's rank jumps about in the column's order. A column of few values may be a code for it."""
    ranks = np.searchsorted(np.sort(target), target).astype(float)[order]
    is_known = np.hstack([is_pair[:, :1], is_pair])
    n_known = np.maximum(is_known.sum(axis=1), 1)
    mean = ranks.sum(axis=1, where=is_known) / n_known
    squares = ((ranks - mean[:, None]) ** 2).sum(axis=1, where=is_known)
    jumps = (np.diff(ranks) ** 2).sum(axis=1, where=is_pair) / 2
    n_distinct = 1 + (np.diff(np.take_along_axis(columns, order, axis=1)) > 0).sum(axis=1)
    return (jumps > _LEAST_ROUGHNESS * squares) & (2 * n_distinct > n_known)
