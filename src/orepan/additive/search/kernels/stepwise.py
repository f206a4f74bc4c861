"""Stepwise selection on the normal equations, by the sweep operator (Goodnight 1979)."""

import numpy as np

from orepan._arrays import Flags, Floats, Floats2D, Floats3D
from orepan._jit import inline, lean_kernel, step

_LEAST_NEW_VARIANCE = 1e-4  # a line of which less than this share is new adds nothing but rounding errors
_MOST_MOVES = 200


@step
def _sweep(table: np.ndarray, j: int, inside: np.ndarray) -> None:
    """Take line j in or out. For the lines that are in, the last column then holds their points."""
    sign = -1.0 if inside[j] else 1.0
    for matrix in table:
        pivot = matrix[j, j]
        for i in range(len(matrix)):
            if i != j:
                share = matrix[i, j] / pivot
                row = matrix[i]
                pivot_row = matrix[j]
                for c in range(len(row)):
                    row[c] -= share * pivot_row[c]
                row[j] = sign * share
        for c in range(matrix.shape[1]):
            matrix[j, c] *= sign / pivot
        matrix[j, j] = -1.0 / pivot
    inside[j] = not inside[j]


@inline
def _worth(table: np.ndarray, j: int) -> float:
    """How much deviance line j saves, or would save."""
    worth = 0.0
    for k in range(len(table)):
        worth += table[k, j, -1] ** 2 / max(abs(table[k, j, j]), 1e-300)
    return worth


@inline
def _swap_gain(table: np.ndarray, least: np.ndarray, sign: np.ndarray, old: int, new: int) -> float:
    """The worth of the `new` line once the `old` one is out."""
    gain = 0.0
    for k in range(len(table)):
        share = table[k, old, new] / table[k, old, old]
        moment = table[k, new, -1] - share * table[k, old, -1]
        variance = table[k, new, new] - share * table[k, old, new]
        if variance < least[k, new] or moment * sign[new] < 0:
            return -np.inf
        gain += moment**2 / variance
    return gain


def select(
    table: np.ndarray, charge: np.ndarray, sign: np.ndarray, n_start: int, most: int, least_gain: float
) -> tuple[np.ndarray, np.ndarray]:
    """Add, drop and swap lines for as long as that lowers the deviance plus the lines' charges.

    `table` is outputs x lines x (lines + 1): each Gram matrix, and its moments as a last column. Line 0 is the
    constant. The search starts from the first `n_start` lines, and ends with `most` at most. A line's points must not
    go against its `sign`. Returns which lines are in, and what each is worth.
    """
    least = np.ascontiguousarray(_LEAST_NEW_VARIANCE * table.diagonal(axis1=1, axis2=2))
    inside = np.zeros(len(charge), bool)
    worth = np.zeros(len(charge))
    _select(table, least, charge, sign, n_start, most, least_gain, inside, worth)
    return inside, worth


@lean_kernel
def _select(
    table: Floats3D,
    least: Floats2D,
    charge: Floats,
    sign: Floats,
    n_start: int,
    most: int,
    least_gain: float,
    inside: Flags,
    worth: Floats,
) -> None:
    n_lines = len(inside)
    n_inside = 0
    for j in range(n_start):
        if _is_new(table, least, j):
            _sweep(table, j, inside)
            n_inside += 1

    for move in range(_MOST_MOVES + n_lines):
        for j in range(n_lines):
            can_enter = inside[j] or (_is_new(table, least, j) and table[0, j, -1] * sign[j] >= 0)
            worth[j] = _worth(table, j) if can_enter else 0.0
        best = least_gain if move < _MOST_MOVES else np.inf
        leaving = np.int64(0)  # not a bare 0, for which `_sweep` would be compiled again
        entering = np.int64(0)
        # A line must go if it is one too many, or has turned against its sign.
        weakest = np.inf
        for j in range(1, n_lines):
            if inside[j]:
                net = -np.inf if table[0, j, -1] * sign[j] < 0 else worth[j] - charge[j]
                if net < weakest and (net < 0 or n_inside > most):
                    weakest = net
                    leaving = j
        for new in range(1, n_lines if not leaving else 0):
            if inside[new]:
                continue
            if n_inside < most and worth[new] - charge[new] > best:
                best = worth[new] - charge[new]
                leaving = 0
                entering = new
            for old in range(1, n_lines):
                if inside[old]:
                    gain = _swap_gain(table, least, sign, old, new) - charge[new] - worth[old] + charge[old]
                    if gain > best:
                        best = gain
                        leaving = old
                        entering = new
        if not (leaving or entering):
            return
        for j in (leaving, entering):
            if j:
                _sweep(table, j, inside)
                n_inside += 1 if inside[j] else -1


@inline
def _is_new(table: np.ndarray, least: np.ndarray, j: int) -> bool:
    for k in range(len(table)):  # noqa: SIM110  Numba has no generators inside `all`.
        if table[k, j, j] <= least[k, j]:
            return False
    return True
