"""Gradient steps on prototypes."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Integers2D, floats
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import MetricArrays, measure, root

_SHARPNESS = 20  # the probability that a prototype wins a row falls with this power of its distance
_BETA_1 = 0.9  # Adam's decay rates (Kingma and Ba 2015)
_BETA_2 = 0.999
_EPSILON = 1e-3  # gradients far below this, in rows, move nothing
_NEGLIGIBLE = 1e-5  # a row's pull on a prototype


class Learner(NamedTuple):
    prototypes: Floats2D
    label: Integers
    mean: Floats2D  # Adam's moments, the second for a whole prototype, so that steps keep their direction
    square: Floats
    low: Floats  # for each column
    high: Floats


@kernel
def add_gradient(
    arrays: MetricArrays,
    learner: Learner,
    points: Floats2D,
    label: Integers,
    weight: Floats,
    nearby: Integers2D,
    batch: Integers,
    gradient: Floats2D,
) -> None:
    """Climb the square root of the probability that a prototype of the row's own class wins it.

    Unlike the logarithm, the root gives up on a row deep among enemies, so wrong labels do little harm
    (Zhang and Sabuncu 2018). A row's pull is its gradient times the distance, so near rows pull no harder.
    Only the rows of the `batch` pull, each on the prototypes that are `nearby`.
    """
    measures = floats(nearby.shape[1])
    affinity = floats(nearby.shape[1])
    for i in batch:
        least = np.inf
        for k in range(len(measures)):
            measures[k] = measure(arrays, points[i], learner.prototypes[nearby[i, k]])
            least = min(least, measures[k])
        if least == 0.0:  # A row that lies on a prototype gives no direction.
            continue
        total = total_right = 0.0
        for k in range(len(affinity)):
            # Relative to the nearest prototype it is at most 1, so the high power cannot overflow.
            affinity[k] = root(arrays, least / measures[k]) ** _SHARPNESS
            total += affinity[k]
            is_right = learner.label[nearby[i, k]] == label[i]
            total_right += affinity[k] * is_right  # A branch on the label would often be mispredicted.
        if total_right < 1e-100:
            continue
        row_weight = weight[i] * math.sqrt(total_right / total)
        for k in range(len(affinity)):
            p = nearby[i, k]
            is_right = learner.label[p] == label[i]
            log_slope = is_right / total_right - 1 / total  # of the log probability, by this affinity
            pull = row_weight * affinity[k] * log_slope
            if abs(pull) < _NEGLIGIBLE:
                continue
            pull /= root(arrays, measures[k])
            for j in range(points.shape[1]):
                toward = (points[i, j] - learner.prototypes[p, j]) * arrays.scale[j]
                gradient[p, j] += 0.0 if math.isnan(toward) else pull * toward  # A missing cell does not pull.


@kernel
def take_step(scale: Floats, learner: Learner, gradient: Floats2D, rate: float, step: int) -> None:
    """One step of Adam up the `gradient`, which is then cleared. `step` counts from 1."""
    # The moments start at 0, which biases the first steps.
    mean_correction = 1 - _BETA_1**step
    square_correction = 1 - _BETA_2**step
    for p in range(len(gradient)):
        squared_norm = 0.0
        for j in range(gradient.shape[1]):
            squared_norm += gradient[p, j] ** 2 if scale[j] > 0 else 0.0
        learner.square[p] += (1 - _BETA_2) * (squared_norm - learner.square[p])
        step_size = rate / mean_correction / (math.sqrt(learner.square[p] / square_correction) + _EPSILON)
        for j in range(gradient.shape[1]):
            learner.mean[p, j] += (1 - _BETA_1) * (gradient[p, j] - learner.mean[p, j])
            gradient[p, j] = 0.0
            value = learner.prototypes[p, j]
            if scale[j] > 0 and not math.isnan(value):
                value += step_size * learner.mean[p, j] / scale[j]
                learner.prototypes[p, j] = max(learner.low[j], min(learner.high[j], value))
