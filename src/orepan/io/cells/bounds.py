"""Results beyond what an instrument can measure, such as <5 and >200."""

import re

import numpy as np

_BOUND = re.compile(r"(?:(?P<below><=?|≤)|>=?|≥)\s*(?P<limit>.+)")
_JUST_ABOVE = 0.01  # of the limit


def split_bounds(text: np.ndarray, suspects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells without their signs, and each one's side of its limit: -1, 1, or 0 if it is no bound."""
    limits = text.copy()
    sides = np.zeros(len(text), np.int8)
    for i in np.flatnonzero(suspects):
        if bound := _BOUND.fullmatch(text[i]):
            limits[i] = bound["limit"]
            sides[i] = -1 if bound["below"] else 1
    return limits, sides


def beyond_limits(values: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Half the limit is the custom below it. The value depends on the cell alone, so it is the same in every file."""
    size = np.where(values == 0, 1, np.abs(values))
    with np.errstate(invalid="ignore"):  # A limit may be infinite.
        return np.select([sides < 0, sides > 0], [values - size / 2, values + _JUST_ABOVE * size], values)
