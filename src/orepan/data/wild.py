"""Wild values: a few numbers far beyond all others, such as 999999 for "unknown"."""

import numpy as np
import pandas as pd

MOST_WILD_CELLS = 0.05  # of a column
MOST_WILD_TARGETS = 0.01  # more are a part of what is to be predicted

_GAP = 8  # times as far from the median as the farthest tame value; a long tail thins out without such a gap
_FEWEST_ROWS = 50
_FEWEST_TAME = 10  # values other than the median, so that a column of zeros and a few amounts has no wild ones
_PULLED_IN = 2  # times the farthest tame distance: still the most extreme values, but on the others' scale
_SCREENED_ROWS = 64


def wild_cells(values: np.ndarray, most: float = MOST_WILD_CELLS) -> np.ndarray:
    """Which values are wild."""
    low, high = _fences(values, most)
    return (values < low) | (values > high)


def tamed(points: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Rows x columns, with each wild number pulled in. Without any, it is `points` itself."""
    result = points
    for j in np.flatnonzero(_may_be_wild(points) & ~nominal):
        low, high = _fences(points[:, j], MOST_WILD_CELLS)
        if np.isfinite(low):
            result = points.copy() if result is points else result
            result[:, j] = points[:, j].clip(low, high)
    return result


def tamed_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """`tamed`, for a frame's columns of numbers."""
    numeric = np.flatnonzero([dtype.kind in "iuf" for dtype in frame.dtypes])
    points = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    result = tamed(points, np.zeros(len(numeric), bool))
    if result is not points:
        frame = frame.copy()
        for j in np.flatnonzero((np.abs(result - points) > 0).any(axis=0)):
            frame.isetitem(numeric[j], result[:, j])
    return frame


def _may_be_wild(points: np.ndarray) -> np.ndarray:
    """A quick look that clears most columns: their whole range is near to that of a few rows."""
    if len(points) < _FEWEST_ROWS:
        return np.zeros(points.shape[1], bool)
    sample = np.sort(points[:: max(1, len(points) // _SCREENED_ROWS)], axis=0) / 2
    # Wild values are at most a twentieth, so they hardly reach these quantiles. Missing ones sort last.
    n_known = (~np.isnan(sample)).sum(axis=0)
    low, high = np.take_along_axis(sample, np.array([n_known // 6, n_known * 5 // 6]), axis=0)
    whole_range = np.fmax.reduce(points) / 2 - np.fmin.reduce(points) / 2
    return ~(whole_range / _GAP * 2 <= high - low)


def _fences(values: np.ndarray, most: float) -> tuple[float, float]:
    """Bounds that hold every tame value and no wild one. They are infinite if none is wild."""
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_ROWS or not np.abs(known).max() < 1e300:
        return -np.inf, np.inf
    median = np.median(known)
    distances = np.abs(known - median)
    n_suspects = max(1, int(most * len(known)))
    farthest = np.sort(np.partition(distances, -n_suspects - 1)[-n_suspects - 1 :])
    for gap in np.flatnonzero(farthest[1:] > _GAP * farthest[:-1]):
        if np.count_nonzero(distances) - (n_suspects - gap) >= _FEWEST_TAME:
            reach = _PULLED_IN * farthest[gap]
            return median - reach, median + reach
    return -np.inf, np.inf
