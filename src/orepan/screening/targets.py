"""Find the targets that are far beyond all others."""

import re

import numpy as np

from orepan.data.wild import MOST_WILD_CELLS, MOST_WILD_TARGETS, wild_cells

_MOST_NINES = 0.25  # of the rows, for a value such as 999999
_SMALL_TABLE = 50  # rows; `wild_cells` judges no fewer
_FEWEST_VALUES = 10
_SMALL_TABLE_GAP = 50  # times the farthest other distance from the median; in few rows, a long tail has wide gaps too


def wild_targets(target: np.ndarray) -> np.ndarray:
    """Which targets are errors or codes for "unknown", rather than a part of what is to be predicted."""
    if len(target) < _SMALL_TABLE:
        return _wild_among_few(target)
    # Real amounts differ from each other. A code is the same each time, so it may be more common.
    far = wild_cells(target, _MOST_NINES)
    if far.any() and all(re.fullmatch(r"9{3,}", f"{abs(value):.0f}") for value in np.unique(target[far])):
        return far
    far = wild_cells(target, MOST_WILD_CELLS)
    if len(np.unique(target[far])) == 1:
        return far
    return wild_cells(target, MOST_WILD_TARGETS)


def _wild_among_few(target: np.ndarray) -> np.ndarray:
    distances = np.abs(target - np.median(target))
    ordered = np.sort(distances)
    for n_wild in (2, 1):
        if len(np.unique(target)) - n_wild >= _FEWEST_VALUES:
            farthest_tame = ordered[-n_wild - 1]
            if ordered[-n_wild] / _SMALL_TABLE_GAP > farthest_tame:
                return distances > farthest_tame
    return np.zeros(len(target), bool)
