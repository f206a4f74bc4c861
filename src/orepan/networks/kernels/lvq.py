"""The rules of learning vector quantisation. Distances are squared, and weighted by the columns' relevance."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers
from orepan._jit import inline, kernel, summing

LVQ1, LVQ21, LVQ3, GLVQ = range(4)


class Rule(NamedTuple):
    kind: int
    window: float  # the least ratio of the two nearest distances at which LVQ2.1 and LVQ3 act
    stabiliser: float  # LVQ3's share of a step for two prototypes that are both right
    slope: float  # of GLVQ's sigmoid


class Codebook(NamedTuple):
    prototypes: Floats2D
    label: Integers
    relevance: Floats


@summing
def _distance(codebook: Codebook, point: np.ndarray, p: int) -> float:
    total = 0.0
    for j in range(len(point)):
        total += codebook.relevance[j] * (point[j] - codebook.prototypes[p, j]) ** 2
    return total


@inline
def _two_winners(codebook: Codebook, point: np.ndarray, label: int, by_class: bool) -> tuple[int, float, int, float]:
    """The two nearest prototypes and their distances; or `by_class`, the nearest right and the nearest wrong one.

    The second is -1 if there is none.
    """
    first = second = -1
    d1 = d2 = np.inf
    for p in range(len(codebook.label)):
        distance = _distance(codebook, point, p)
        if distance < d1 and (not by_class or codebook.label[p] == label):
            if not by_class:
                second = first
                d2 = d1
            first = p
            d1 = distance
        elif distance < d2 and (not by_class or codebook.label[p] != label):
            second = p
            d2 = distance
    return first, d1, second, d2


@inline
def _attract(
    codebook: Codebook,
    point: np.ndarray,
    p: int,
    force: float,
    prototype_steps: np.ndarray,
    relevance_steps: np.ndarray,
) -> None:
    """Move prototype `p` toward the point, or away from it if the `force` is negative."""
    for j in range(len(point)):
        difference = point[j] - codebook.prototypes[p, j]
        prototype_steps[p, j] += force * difference
        relevance_steps[j] -= force * difference * difference


@kernel
def apply_rule(
    rule: Rule,
    codebook: Codebook,
    points: Floats2D,
    label: Integers,
    rate: float,
    prototype_steps: Floats2D,
    relevance_steps: Floats,
) -> float:
    """Add each row's update to `prototype_steps` and `relevance_steps`, and return the number of rows misclassified.

    Pass the prototypes themselves as `prototype_steps` to learn row by row. For GLVQ, `relevance_steps` is the negated
    gradient of sigmoid(slope * (d+ - d-) / (d+ + d-)), and so is `prototype_steps` times twice the relevance.
    """
    missed = 0.0
    for i in range(len(points)):
        point = points[i]
        first, d1, second, d2 = _two_winners(codebook, point, label[i], rule.kind == GLVQ)
        first_is_right = codebook.label[first] == label[i]
        second_is_right = codebook.label[second] == label[i]
        # Under GLVQ the first is always right, and the row is missed if the second is nearer.
        missed += d1 > d2 or not first_is_right
        if rule.kind == LVQ1:
            _attract(codebook, point, first, rate if first_is_right else -rate, prototype_steps, relevance_steps)
        elif second < 0 or d2 == 0.0:
            continue  # The other rules need a second prototype, and divide by its distance.
        elif rule.kind == GLVQ:
            # d1 is the paper's d+, and d2 its d-.
            cost = 1 / (1 + math.exp(-rule.slope * (d1 - d2) / (d1 + d2)))
            force = rate * rule.slope * cost * (1 - cost) * 2 / (d1 + d2) / (d1 + d2)
            _attract(codebook, point, first, force * d2, prototype_steps, relevance_steps)
            _attract(codebook, point, second, -force * d1, prototype_steps, relevance_steps)
        elif first_is_right != second_is_right and math.sqrt(d1 / d2) > rule.window:
            # LVQ2.1 and LVQ3: the row lies in the window around the border of two classes.
            _attract(codebook, point, first, rate if first_is_right else -rate, prototype_steps, relevance_steps)
            _attract(codebook, point, second, rate if second_is_right else -rate, prototype_steps, relevance_steps)
        elif first_is_right and second_is_right and rule.kind == LVQ3:
            # This keeps prototypes within their class, from which LVQ2.1 lets them drift.
            _attract(codebook, point, first, rate * rule.stabiliser, prototype_steps, relevance_steps)
            _attract(codebook, point, second, rate * rule.stabiliser, prototype_steps, relevance_steps)
    return missed
