"""The rules of learning vector quantisation. Distances are squared, and weighted by the columns' relevance."""

import math
from typing import NamedTuple

import numpy as np

from orepan._jit import inline, kernel, summing

LVQ1, LVQ21, LVQ3, GLVQ = range(4)


class Rule(NamedTuple):
    kind: int
    window: float  # the least ratio of the two nearest distances at which LVQ2.1 and LVQ3 act
    stabiliser: float  # LVQ3's share of a step for two prototypes that are both right
    slope: float  # of GLVQ's sigmoid


class Codebook(NamedTuple):
    prototypes: np.ndarray
    label: np.ndarray
    relevance: np.ndarray


@summing
def _distance(book: Codebook, point: np.ndarray, own: int) -> float:
    total = 0.0
    for j in range(len(point)):
        total += book.relevance[j] * (point[j] - book.prototypes[own, j]) ** 2
    return total


@inline
def _rivals(book: Codebook, point: np.ndarray, label: int, by_class: bool) -> tuple[int, float, int, float]:
    """The two nearest prototypes and their distances; or `by_class`, the nearest right and the nearest wrong one."""
    a = b = -1
    to_a = to_b = np.inf
    for own in range(len(book.label)):
        distance = _distance(book, point, own)
        if distance < to_a and not (by_class and book.label[own] != label):
            if not by_class:
                b = a
                to_b = to_a
            a = own
            to_a = distance
        elif distance < to_b and not (by_class and book.label[own] == label):
            b = own
            to_b = distance
    return a, to_a, b, to_b


@inline
def _pull(book: Codebook, point: np.ndarray, own: int, force: float, moves: np.ndarray, shifts: np.ndarray) -> None:
    for j in range(len(point)):
        toward = point[j] - book.prototypes[own, j]
        moves[own, j] += force * toward
        shifts[j] -= force * toward * toward


@kernel
def apply_rule(
    rule: Rule,
    book: Codebook,
    points: np.ndarray,
    label: np.ndarray,
    rate: float,
    moves: np.ndarray,
    shifts: np.ndarray,
) -> float:
    """Add each row's pull on the prototypes to `moves`, and on the relevances to `shifts`. Returns the rows missed.

    Pass the prototypes themselves as `moves` to learn row by row. For GLVQ, `shifts` is the negated gradient of
    sigmoid(slope * (d+ - d-) / (d+ + d-)), and so is `moves` times twice the relevance.
    """
    missed = 0.0
    for i in range(len(points)):
        point = points[i]
        a, to_a, b, to_b = _rivals(book, point, label[i], rule.kind == GLVQ)
        a_right = book.label[a] == label[i]
        b_right = book.label[b] == label[i]
        missed += to_a > to_b or not a_right
        if rule.kind == LVQ1:
            _pull(book, point, a, rate if a_right else -rate, moves, shifts)
        elif b < 0 or to_b == 0.0:
            continue
        elif rule.kind == GLVQ:
            cost = 1 / (1 + math.exp(-rule.slope * (to_a - to_b) / (to_a + to_b)))
            force = rate * rule.slope * cost * (1 - cost) * 2 / (to_a + to_b) / (to_a + to_b)
            _pull(book, point, a, force * to_b, moves, shifts)
            _pull(book, point, b, -force * to_a, moves, shifts)
        elif a_right != b_right and math.sqrt(to_a / to_b) > rule.window:
            _pull(book, point, a, rate if a_right else -rate, moves, shifts)
            _pull(book, point, b, rate if b_right else -rate, moves, shifts)
        elif a_right and b_right and rule.kind == LVQ3:
            _pull(book, point, a, rate * rule.stabiliser, moves, shifts)
            _pull(book, point, b, rate * rule.stabiliser, moves, shifts)
    return missed
