"""Samples that stand for all rows."""

import numpy as np


def priority_sample(
    weight: np.ndarray, importance: np.ndarray, size: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn by weight times importance, with the weights that undo that bias (Duffield, Lund and Thorup 2007)."""
    priority = weight * importance / (1 - random.random(len(weight)))
    order = np.argsort(-priority)
    chosen = random.permutation(order[:size])
    threshold = priority[order[size]] if size < len(order) else 0  # the highest priority that was left out
    return chosen, np.maximum(weight[chosen], threshold / importance[chosen])


def favouring_rare(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """An importance for each row, under which a rare class gets more than its share of a sample."""
    return np.bincount(label, weight)[label] ** -0.5
