"""How much a column of categories says about a target, once chance is taken out."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

MANY_CATEGORIES = 15  # from here on, what a column explains by chance can outweigh a real column


class Explained(NamedTuple):
    share: float  # of the target's variance; about 0 for noise, however many categories it has
    p_value: float


def explained_by(categories: np.ndarray, target: np.ndarray, regression: bool) -> Explained:
    """Kelley's epsilon squared and the F-test, from a one-way analysis of variance. Classes count by Gini's index.

    `categories` are codes from 0, and classes are too.
    """
    sizes = np.bincount(categories)
    n_rows = len(target)
    n_categories = np.count_nonzero(sizes)
    if regression:
        centred = target - target.mean()
        total = centred @ centred
        within = total - (np.bincount(categories, centred) ** 2 / np.maximum(sizes, 1)).sum()
    else:
        n_classes = target.max() + 1
        pairs, counts = np.unique(categories * n_classes + target, return_counts=True)
        total = n_rows - (np.bincount(target) ** 2.0).sum() / n_rows
        within = n_rows - (counts**2.0 / sizes[pairs // n_classes]).sum()
    if not 1 < n_categories < n_rows or total <= 0:
        return Explained(0.0, 1.0)
    variance_within = max(within, 1e-12 * total) / (n_rows - n_categories)
    f_ratio = max(total - within, 0.0) / (n_categories - 1) / variance_within
    share = 1 - variance_within / (total / (n_rows - 1))
    return Explained(float(share), float(fdtrc(n_categories - 1, n_rows - n_categories, f_ratio)))
