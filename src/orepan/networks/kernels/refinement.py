"""Gradient steps on prototypes."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import floats
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import Ruler, root

_SHARPNESS = 20  # a prototype's chance to win a row falls with this power of its distance
# Adam's (Kingma and Ba 2015)
_MOMENTUM = 0.9
_MEMORY = 0.999
_FLOOR = 1e-3  # gradients far below this, in rows, move nothing


class Learner(NamedTuple):
    prototypes: np.ndarray
    label: np.ndarray
    mean: np.ndarray  # Adam's moments, the second for a whole prototype, so that steps keep their direction
    square: np.ndarray
    low: np.ndarray  # for each column
    high: np.ndarray


@kernel
def add_gradient(
    ruler: Ruler,
    learner: Learner,
    points: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
    nearby: np.ndarray,
    measures: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Climb the square root of the chance that a prototype of the row's own class wins it.

    Unlike the logarithm, the root gives up on a row deep among enemies, so wrong labels do little harm
    (Zhang and Sabuncu 2018). A row's pull is its gradient times the distance, so near rows pull no harder.
    """
    chance = floats(nearby.shape[1])
    for i in range(len(points)):
        if measures[i, 0] == 0.0:
            continue
        total = right = 0.0
        for k in range(len(chance)):
            chance[k] = root(ruler, measures[i, 0] / measures[i, k]) ** _SHARPNESS
            total += chance[k]
            right += chance[k] * (learner.label[nearby[i, k]] == label[i])
        if right < 1e-100:
            continue
        care = weight[i] * math.sqrt(right / total)
        for k in range(len(chance)):
            own = nearby[i, k]
            pull = (
                care * chance[k] * ((learner.label[own] == label[i]) / right - 1 / total) / root(ruler, measures[i, k])
            )
            for j in range(points.shape[1]):
                toward = (points[i, j] - learner.prototypes[own, j]) * ruler.scale[j]
                gradient[own, j] += pull * toward if toward == toward else 0.0


@kernel
def take_step(scale: np.ndarray, learner: Learner, gradient: np.ndarray, rate: float, step: int) -> None:
    early_mean = 1 - _MOMENTUM**step
    early_square = 1 - _MEMORY**step
    for own in range(len(gradient)):
        size = 0.0
        for j in range(gradient.shape[1]):
            size += gradient[own, j] ** 2 if scale[j] > 0 else 0.0
        learner.square[own] += (1 - _MEMORY) * (size - learner.square[own])
        pace = rate / early_mean / (math.sqrt(learner.square[own] / early_square) + _FLOOR)
        for j in range(gradient.shape[1]):
            learner.mean[own, j] += (1 - _MOMENTUM) * (gradient[own, j] - learner.mean[own, j])
            gradient[own, j] = 0.0
            value = learner.prototypes[own, j]
            if scale[j] > 0 and value == value:
                value += pace * learner.mean[own, j] / scale[j]
                learner.prototypes[own, j] = max(learner.low[j], min(learner.high[j], value))
