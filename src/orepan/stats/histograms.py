"""Count values in bins that are closed on the left."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from orepan.errors import OrepanError

MOST_BINS = 10_000
_MOST_USUAL_BINS = 30
_FINEST = 6  # decimals that are tried as the values' resolution


@dataclass(frozen=True, eq=False)
class Histogram:
    """Counts in bins that are closed on the left.

    Attributes
    ----------
    edges : ndarray
        Bin i holds the values from `edges[i]` up to, but not including, `edges[i + 1]`.
    counts : ndarray
        The number of values in each bin.
    """

    edges: np.ndarray
    counts: np.ndarray

    def merged(self, least: int = 5) -> "Histogram":
        """Merge neighbouring bins from the left, until each holds `least` values. The remainder joins the last bin."""
        ends = [0]
        held = 0
        for end, count in enumerate(self.counts.tolist(), 1):
            held += count
            if held >= least:
                ends.append(end)
                held = 0
        if len(ends) > 1:
            ends.pop()  # The last full bin reaches to the end instead.
        ends.append(len(self.counts))
        return Histogram(self.edges[ends], np.add.reduceat(self.counts, ends[:-1]))


def known_values(values: Any) -> np.ndarray:
    """As floats, without the missing ones."""
    try:
        values = np.asarray(values, float).ravel()
    except (TypeError, ValueError):
        raise OrepanError("The values must be numbers.") from None
    values = values[~np.isnan(values)]
    if not len(values) or np.abs(values).max() >= 1e150:  # Their squares must not overflow.
        raise OrepanError("There must be values, and each must be less than 1e150.")
    return values


def histogram(values: Any, edges: Any = None, width: float | None = None, bins: int | None = None) -> Histogram:
    """Count values in bins. Give at most one of `edges`, `width` and `bins`.

    Parameters
    ----------
    values : array
        The numbers. Missing ones are left out.
    edges : array, optional
        The edges of the bins, in rising order. The last edge belongs to the last bin. Values outside the edges are
        refused.
    width : float, optional
        The width of a bin. The edges are its multiples.
    bins : int, optional
        The number of bins of equal width. By default there are up to about 30, of a round width.

    Returns
    -------
    Histogram

    Examples
    --------
    >>> result = histogram([1, 7, 8, 14], width=7)
    >>> result.edges, result.counts
    (array([ 0.,  7., 14., 21.]), array([1, 2, 1]))
    """
    values = known_values(values)
    edges = edges_for(values, edges, width, bins)
    if values.min() < edges[0] or values.max() > edges[-1]:
        raise OrepanError(f"The values run from {values.min():g} to {values.max():g}. Give edges that cover them.")
    return Histogram(edges, np.histogram(values, edges)[0])


def edges_for(values: np.ndarray, edges: Any, width: float | None, bins: int | None) -> np.ndarray:
    low = float(values.min())
    high = float(values.max())
    if sum(given is not None for given in (edges, width, bins)) > 1:
        raise OrepanError("Give the edges, a width or a number of bins, but only one of them.")
    if edges is not None:
        edges = np.asarray(edges, float)
        if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
            raise OrepanError("The edges must be two numbers or more, in rising order.")
        return edges
    bins_allowed = bins is None or 1 <= bins <= MOST_BINS
    width_allowed = width is None or (width > 0 and width >= (high - low) / MOST_BINS)
    if not (bins_allowed and width_allowed):
        raise OrepanError(f"There must be from 1 to {MOST_BINS:,} bins. Change their width or number.")
    if bins is not None and low < high:
        return np.linspace(low, high, bins + 1)
    if width is not None:
        return multiples(low, high, width)
    usual_bins = min(_MOST_USUAL_BINS, 2 * len(values) ** 0.4)
    width = round_width((high - low) / usual_bins)
    # Rounded values stand for half a step on either side, so edges between them keep each bin's share true.
    step = resolution(values)
    if step:
        width = max(1, round(width / step)) * step
    return multiples(low, high, width, offset=-step / 2)


def round_width(width: float) -> float:
    """1, 2 or 5 times a power of ten: the nearest."""
    width = width or 1
    power = 10.0 ** math.floor(math.log10(width))
    factor = min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * power / width)))
    return factor * power


def resolution(values: np.ndarray) -> float:
    """The step to which the values were rounded, or 0."""
    sample = values[:: 1 + len(values) // 5_000]
    for decimals in range(_FINEST + 1):
        steps = sample * 10**decimals
        if np.abs(steps).max() < 1e12 and np.allclose(steps, np.rint(steps), rtol=1e-12, atol=0):
            return float(np.gcd.reduce(np.rint(steps).astype(np.int64)) or 1) / 10**decimals
    return 0.0


def multiples(low: float, high: float, width: float, offset: float = 0.0) -> np.ndarray:
    """Edges that cover the values, as the decimals that they are meant to be: 0.3, not 3 * 0.1."""
    width = max(width, 1e-13 * max(abs(low), abs(high)))  # Narrower bins would get equal edges at 15 digits.
    # One edge more than is needed on each side allows for rounding. The last line trims them.
    steps = range(math.floor((low - offset) / width) - 1, math.floor((high - offset) / width) + 3)
    edges = np.array([float(f"{step * width + offset:.15g}") for step in steps])
    return edges[np.searchsorted(edges, low, "right") - 1 : np.searchsorted(edges, high, "right") + 1]
