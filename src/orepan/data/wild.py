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
_LARGEST = 1e300


def wild_cells(values: np.ndarray, most: float = MOST_WILD_CELLS) -> np.ndarray:
    """Which values are wild."""
    low, high = _fences(values, most)
    return (values < low) | (values > high)


def tamed(points: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """Rows x columns, with each wild number pulled in. Without any, it is `points` itself."""
    result = points
    suspects = np.flatnonzero(_may_be_wild(points) & ~nominal)
    low, high = _fences_of_each(points.T[suspects], MOST_WILD_CELLS)
    for i in np.flatnonzero(np.isfinite(low)):
        result = points.copy(order="K") if result is points else result
        result[:, suspects[i]] = points[:, suspects[i]].clip(low[i], high[i])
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
    low, high = _fences_of_each(np.array([values], float), most)
    return low[0], high[0]


def _fences_of_each(columns: np.ndarray, most: float) -> tuple[np.ndarray, np.ndarray]:
    """`_fences` for each of columns x rows, which it sorts."""
    low = np.full(len(columns), -np.inf)
    high = np.full(len(columns), np.inf)
    columns.sort()
    n_known = _count_known(columns)
    for n in np.unique(n_known[n_known >= _FEWEST_ROWS]):
        alike = np.flatnonzero(n_known == n)
        alike = alike[(columns[alike, 0] > -_LARGEST) & (columns[alike, n - 1] < _LARGEST)]
        median = columns[alike, (n - 1) // 2] / 2 + columns[alike, n // 2] / 2
        n_suspects = max(1, int(most * n))
        ends = np.hstack([columns[alike, : n_suspects + 1], columns[alike, n - n_suspects - 1 : n]])
        farthest = np.sort(np.abs(ends - median[:, None]))[:, -n_suspects - 1 :]
        is_gap = (farthest[:, 1:] > _GAP * farthest[:, :-1]) & (farthest[:, :-1] > 0)
        for i, gap in zip(*np.nonzero(is_gap), strict=True):
            j = alike[i]
            n_tame = np.count_nonzero(columns[j, :n] != median[i]) - (n_suspects - gap)
            if n_tame >= _FEWEST_TAME and low[j] == -np.inf:
                low[j] = median[i] - _PULLED_IN * farthest[i, gap]
                high[j] = median[i] + _PULLED_IN * farthest[i, gap]
    return low, high


def _count_known(ordered: np.ndarray) -> np.ndarray:
    """In each sorted column, where missing values are last."""
    return np.array([values.searchsorted(np.nan) for values in ordered], int)
