"""The textbook measures of a test, from its `counts`: branches x classes, or a stack of those."""

from typing import Any

import numpy as np
from scipy.special import xlogy


def _shares(counts: np.ndarray) -> np.ndarray:
    """All 0 in an empty set."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)


def entropy(counts: np.ndarray) -> np.ndarray:
    """In bits, along the last axis."""
    shares = _shares(counts)
    return 0.0 - xlogy(shares, shares).sum(axis=-1) / np.log(2)  # A plain minus would give -0.0 for a pure set.


def gini(counts: np.ndarray) -> np.ndarray:
    return 1 - (_shares(counts) ** 2).sum(axis=-1)


def remaining(counts: np.ndarray, measure: np.ndarray) -> Any:
    """The mean of each branch's `measure`, by its weight."""
    return (measure * counts.sum(axis=-1)).sum(axis=-1) / counts.sum(axis=(-2, -1))


def gain(counts: np.ndarray) -> Any:
    return entropy(counts.sum(axis=-2)) - remaining(counts, entropy(counts))


def gini_gain(counts: np.ndarray) -> Any:
    return gini(counts.sum(axis=-2)) - remaining(counts, gini(counts))


def gain_ratio(counts: np.ndarray) -> Any:
    return gain(counts) / entropy(counts.sum(axis=-1))


def figures(counts: np.ndarray, unknown: float) -> dict[str, float]:
    """As C4.5 has them, when rows of weight `unknown` lack the column."""
    gained = float(gain(counts) * counts.sum() / (counts.sum() + unknown))
    split_info = float(entropy(np.append(counts.sum(axis=1), unknown)))
    return {
        "info": float(remaining(counts, entropy(counts))),
        "gini": float(remaining(counts, gini(counts))),
        "gain": gained,
        "split_info": split_info,
        "gain_ratio": gained / split_info if split_info else 0.0,
    }
