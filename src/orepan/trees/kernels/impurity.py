"""Entropy, Gini and squared error in one form: a set's score is a function of a sum over its channels."""

import math

import numpy as np

from orepan._jit import inline
from orepan.trees.kernels.layout import SMALL, Policy

LARGEST_SIDE = 25.0  # C4.5 never asks for more rows than this on a side of a numeric cut


@inline
def xlogx(x: float, table: np.ndarray) -> float:
    whole = np.int64(x)
    if whole == x and 0 <= whole < len(table):
        return table[whole]
    return x * math.log2(x) if x > 1e-300 else 0.0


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
