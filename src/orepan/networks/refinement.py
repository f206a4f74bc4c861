"""Move prototypes so that the nearest one classifies the training rows well."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.networks.kernels.refinement import Learner, add_gradient, take_step

# These were set on eight public tables other than those of the benchmark.
_RIVALS = 8  # the nearest prototypes, which compete for a row
_RATE = 0.3  # the first step, in typical distances from a row to its prototype
_BATCH = 1_000
_FEWEST_STEPS = 5  # in an epoch
_ROWS_PER_PROTOTYPE, _AMPLE_ROWS = 50, 20_000  # an epoch of a larger table is a sample


def refine(
    prototypes: np.ndarray,
    labels: np.ndarray,
    training: tuple[np.ndarray, np.ndarray, np.ndarray],
    space: Space,
    n_epochs: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Adam on random batches of the `training` points, labels and weights, with a cosine schedule."""
    points, label, weight = training
    prototypes, weight = prototypes.copy(), weight / weight.mean()
    moments = np.zeros_like(prototypes), np.zeros(len(prototypes))
    learner = Learner(prototypes, labels, *moments, np.fmin.reduce(points), np.fmax.reduce(points))
    gradient, k, unit = np.zeros_like(prototypes), min(_RIVALS, len(prototypes)), 0.0
    batch = min(len(points), max(_BATCH, len(prototypes)))
    epoch = min(len(points), max(_ROWS_PER_PROTOTYPE * len(prototypes), _AMPLE_ROWS))
    n_steps = n_epochs * max(epoch // batch, _FEWEST_STEPS)
    for step in range(n_steps):
        rows = random.integers(len(points), size=batch)
        nearby, measures = space.index(prototypes).nearest(k, points[rows])
        unit = unit or float(np.median(space.metric.distance(measures[:, 0]))) / space.metric.unit
        add_gradient(space.ruler, learner, points[rows], label[rows], weight[rows], nearby, measures, gradient)
        take_step(space.ruler, learner, gradient, _RATE * unit * (1 + np.cos(np.pi * step / n_steps)) / 2, step + 1)
    return prototypes
