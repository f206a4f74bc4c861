"""Entropy, Gini and squared error in one form: a set's score is a function of a sum over its channels."""

import math

import numpy as np

from orepan._jit import inline, summing
from orepan.trees.engine.kernels.layout import SMALL, Policy

LARGEST_SIDE = 25.0  # C4.5 never asks for more rows than this on a side of a numeric cut
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))
_TWO_BITS = 2 / math.log(2)


@inline
def xlogx(x: float, table: np.ndarray) -> float:
    whole = np.int64(x)
    if whole == x and 0 <= whole < len(table):
        return table[whole]
    return x * math.log2(x) if x > 1e-300 else 0.0


@summing
def xlogx_in_place(values: np.ndarray) -> None:
    """Good to 15 digits. `math.log2` would not vectorise, so this sums the series of the inverse hyperbolic tangent."""
    for i in range(len(values)):
        x = max(values[i], 1e-300)
        bits = np.float64(x).view(np.int64)
        power = bits - _ROOT_HALF >> 52
        near_one = np.int64(bits - (power << 52)).view(np.float64)
        z = (near_one - 1.0) / (near_one + 1.0)
        s = z * z
        high = 1 / 9 + s * (1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17))))
        series = 1.0 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * high)))
        values[i] = x * (np.int32(power) + _TWO_BITS * z * series)


@inline
def term(amount: float, entropy: bool, table: np.ndarray) -> float:
    return xlogx(amount, table) if entropy else amount * amount


@inline
def purity(terms: float, weight: float, entropy: bool, table: np.ndarray) -> float:
    """Minus the weighted impurity of a set, up to a part that no split changes."""
    return terms - xlogx(weight, table) if entropy else terms / weight


@inline
def least_side(policy: Policy, known: float, nominal: bool) -> float:
    """The weight that each side of a cut must reach."""
    wanted = 0.0 if nominal else policy.side_share * known
    return (policy.min_leaf if wanted <= policy.min_leaf + SMALL else min(wanted, LARGEST_SIDE)) - SMALL
