"""The textbook measures of a test, from its `counts`: branches x classes."""

import numpy as np
from scipy.special import xlogy


def entropy(counts: np.ndarray) -> np.ndarray:
    """In bits, along the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return 0.0 - xlogy(shares, shares).sum(axis=-1) / np.log(2)


def gini(counts: np.ndarray) -> np.ndarray:
    return 1 - ((counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)) ** 2).sum(axis=-1)


def remaining(counts: np.ndarray, measure: np.ndarray) -> float:
    """The mean of each branch's `measure`, by its weight."""
    return float(np.average(measure, weights=counts.sum(axis=1)))


def gain(counts: np.ndarray) -> float:
    return float(entropy(counts.sum(axis=0))) - remaining(counts, entropy(counts))


def gini_gain(counts: np.ndarray) -> float:
    return float(gini(counts.sum(axis=0))) - remaining(counts, gini(counts))


def gain_ratio(counts: np.ndarray) -> float:
    return gain(counts) / float(entropy(counts.sum(axis=1)))


def figures(counts: np.ndarray, unknown: float) -> dict[str, float]:
    """As C4.5 has them, when rows of weight `unknown` lack the column."""
    gained = gain(counts) * float(counts.sum() / (counts.sum() + unknown))
    split_info = float(entropy(np.append(counts.sum(axis=1), unknown)))
    return {
        "info": remaining(counts, entropy(counts)),
        "gini": remaining(counts, gini(counts)),
        "gain": gained,
        "split_info": split_info,
        "gain_ratio": gained / split_info if split_info else 0.0,
    }
