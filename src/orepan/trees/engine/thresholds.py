"""Where a threshold goes in the gap between two training values.

Thresholds are printed in full, so a printed rule and the model agree on every value.
"""

import numpy as np

from orepan.io.column import DAY

_EXACT_POWERS = 22  # 10^22 is the largest power of ten that a float holds exactly


def at_training_value(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """C4.5's choice: the largest value in the whole training set that is not above the midpoint."""
    middle = values[low] / 2 + values[high] / 2  # Halving first cannot overflow.
    while (high - low > 1).any():  # A bisection for each cut, as the values rise only within a column.
        probe = (low + high) // 2
        not_above = values[probe] <= middle
        low = np.where(not_above, probe, low)
        high = np.where(not_above, high, probe)
    return values[low]


def near_midpoint(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The midpoint, rounded to a short decimal that is within a hundredth of the gap from it."""
    below = values[low]
    above = values[high]
    middle = below / 2 + above / 2
    with np.errstate(all="ignore"):
        # The last digit is worth at most a fiftieth of the gap, and rounding moves by half of that.
        digits = -np.floor(np.log10((above / 2 - below / 2) / 25))
        scale = 10.0 ** np.abs(digits)
        short = np.where(digits > 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale)
    for i in np.flatnonzero(np.isfinite(digits) & (np.abs(digits) > _EXACT_POWERS)):
        short[i] = round(float(middle[i]), int(digits[i]))
    # Between neighbouring floats there is no midpoint, and the lower value must do.
    return np.where((below <= short) & (short < above), short, below)


def on_whole_dates(thresholds: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Thresholds moved back to midnight, or else to a whole second, where that passes no training value."""
    day = np.floor(thresholds / DAY) * DAY
    second = np.floor(thresholds)
    return np.select([day >= below, second >= below], [day, second], default=below)
