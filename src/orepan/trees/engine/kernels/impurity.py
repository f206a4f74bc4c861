"""Entropy, Gini and squared error in one form: a set's score is a function of a sum over its channels.

For a set of weight W whose channels hold the amounts a:

    W * entropy     = W log W - sum(a log a)
    W * Gini index  = W - sum(a^2) / W
    squared error   = sum(w y^2) - a^2 / W, where a = sum(w y)

The first parts of the last two add up over the branches to the parent's, so they cancel in a gain.
"""

import math

import numpy as np

from orepan._jit import inline, summing
from orepan.trees.engine.kernels.layout import SMALL, Policy

LARGEST_SIDE = 25.0  # C4.5 never asks for more rows than this on a side of a numeric cut
_MANTISSA_BITS = 52
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))  # the bits of sqrt(1/2)
_TWO_OVER_LN_2 = 2 / math.log(2)


@inline
def xlogx(x: float, lookup: np.ndarray) -> float:
    """x log2 x. Most weights are counts of rows, and those are in `lookup`."""
    whole = np.int64(x)
    if whole == x and 0 <= whole < len(lookup):
        return lookup[whole]
    return x * math.log2(x) if x > 1e-300 else 0.0


@summing
def xlogx_in_place(values: np.ndarray) -> None:
    """Good to 15 digits. `math.log2` would not vectorise, so this sums the series of the inverse hyperbolic tangent."""
    for i in range(len(values)):
        x = max(values[i], 1e-300)
        # x = near_one * 2^power, with near_one between sqrt(1/2) and sqrt(2), where the series converges fast.
        bits = np.float64(x).view(np.int64)
        power = (bits - _ROOT_HALF) >> _MANTISSA_BITS
        near_one = np.int64(bits - (power << _MANTISSA_BITS)).view(np.float64)
        # ln(near_one) = 2 atanh(z) = 2 z (1 + z^2 / 3 + z^4 / 5 + ...)
        z = (near_one - 1.0) / (near_one + 1.0)
        z2 = z * z
        tail = 1 / 9 + z2 * (1 / 11 + z2 * (1 / 13 + z2 * (1 / 15 + z2 * (1 / 17))))
        series = 1.0 + z2 * (1 / 3 + z2 * (1 / 5 + z2 * (1 / 7 + z2 * tail)))
        values[i] = x * (np.int32(power) + _TWO_OVER_LN_2 * z * series)


@inline
def term(amount: float, entropy: bool, lookup: np.ndarray) -> float:
    """What one channel adds to a set's sum."""
    return xlogx(amount, lookup) if entropy else amount * amount


@inline
def purity(terms: float, weight: float, entropy: bool, lookup: np.ndarray) -> float:
    """Minus the weighted impurity of a set, up to a part that no split changes."""
    return terms - xlogx(weight, lookup) if entropy else terms / weight


@inline
def least_side(policy: Policy, known: float, nominal: bool) -> float:
    """The weight that each side of a cut must reach."""
    wanted = 0.0 if nominal else policy.side_share * known
    if wanted <= policy.min_leaf + SMALL:
        return policy.min_leaf - SMALL
    return min(wanted, LARGEST_SIDE) - SMALL
