"""Round knots, and the bins between them."""

import math

import numpy as np

from orepan._arrays import Floats
from orepan._jit import lean_kernel, step

_BY_QUANTILE = 0.75  # The other knots are evenly spaced, so that a slope can bend in a thin tail.
_MOST_DIGITS = 22  # 10^22 is the largest power of ten that a float holds exactly


@step
def _roundest(low: float, high: float) -> float:
    """A number from `low` on and below `high`, with as few digits as can be. A last digit of 5 is the roundest."""
    if low <= 0.0 < high:
        return 0.0
    width = high - low
    if not 10.0**-_MOST_DIGITS < width < 10.0**_MOST_DIGITS:
        return low
    power = math.floor(math.log10(width)) + 3
    for exponent in range(power, power - 6, -1):
        scale = 10.0 ** float(abs(exponent))
        for multiple in (5.0, 1.0):
            units = low / scale if exponent > 0 else low * scale
            whole = np.ceil(units / multiple - 1e-9) * multiple
            value = whole * scale if exponent > 0 else whole / scale
            if low <= value < high:
                return value
    return low


@lean_kernel
def place_knots(values: Floats, weight: Floats, most_bins: int, knots: Floats) -> int:
    """Write the knots for these ascending values, and return the number of bins. The outermost knots hold them all.

    A first bin that holds only the lowest value may have no width.
    """
    low = values[0]
    high = values[-1]
    n_gaps = 0
    total = weight[0]
    is_whole = low == np.floor(low)
    for i in range(1, len(values)):
        n_gaps += values[i] > values[i - 1]
        total += weight[i]
        is_whole &= values[i] == np.floor(values[i])
    margin = (high - low) / 1_000
    knots[0] = low if is_whole else -_roundest(-low, margin - low) + 0.0
    n_bins = 1
    # Each window of about one bin's worth of values gets the roundest knot that it has.
    window_start = low
    window = 0
    passed = 0.0
    for i in range(1, len(values)):
        passed += weight[i - 1]
        if values[i] == values[i - 1]:
            continue
        progress = _BY_QUANTILE * passed / total + (1 - _BY_QUANTILE) * (values[i] - low) / (high - low)
        reached = int(progress * (most_bins - 2))
        if n_gaps < most_bins or reached > window or values[i] == high:
            knots[n_bins] = _roundest(window_start, values[i])
            n_bins += 1
            window = reached
            window_start = values[i]
    knots[n_bins] = high if is_whole else _roundest(high, high + margin)
    return n_bins
