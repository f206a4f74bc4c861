"""Move prototypes so that the nearest one classifies the training rows well. Distill and LVQ share the descent."""

import math

import numpy as np

from orepan.neighbors.index import Space
from orepan.networks.kernels.refinement import Learner, add_gradient, take_step
from orepan.networks.swapping import gains, swap, swappable

# These were set on eight public tables other than those of the benchmark.
_RIVALS = 8  # the nearest prototypes, which compete for a row
_RATE = 0.3  # the first step, in typical distances from a row to its prototype
_BATCH = 1_000
_SWAPPING = 0.25  # of the epochs go to categories, if they change
_NEARLY_ALL = 0.9  # of the columns. Where there are numbers to move, changing categories as well fits noise.
_FEWEST_STEPS = 5  # in an epoch
# an epoch of a larger table is a sample
_ROWS_PER_PROTOTYPE = 50
_AMPLE_ROWS = 20_000
# A search for the rivals costs far more than a step, so one serves many steps.
_SEARCHED_ROWS = 400_000  # in all
_FEWEST_SEARCHES = 10
_FULL_STEPS = 25  # more steps between two searches are shorter, or the prototypes would outrun their rivals


class Descent:
    """Adam with a cosine schedule. It moves `prototypes` in place, within the range of `points`.

    Steps are measured in each column times its `scale`, and a column whose scale is 0 stays as it is.
    """

    def __init__(
        self, prototypes: np.ndarray, labels: np.ndarray, points: np.ndarray, scale: np.ndarray, n_steps: int
    ) -> None:
        self.learner = Learner(
            prototypes,
            labels,
            mean=np.zeros_like(prototypes),
            square=np.zeros(len(prototypes)),
            low=np.fmin.reduce(points),
            high=np.fmax.reduce(points),
        )
        self.gradient = np.zeros_like(prototypes)
        self._scale = scale
        self._n_steps = n_steps
        self._done = 0

    @property
    def pace(self) -> float:
        """Falls from 1 to 0."""
        return (1 + np.cos(np.pi * self._done / self._n_steps)) / 2

    def step(self, rate: float) -> None:
        """Climb `gradient`, and clear it."""
        take_step(self._scale, self.learner, self.gradient, rate * self.pace, self._done + 1)
        self._done += 1


def refine(
    prototypes: np.ndarray,
    labels: np.ndarray,
    training: tuple[np.ndarray, np.ndarray, np.ndarray],
    space: Space,
    n_epochs: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Lower a soft nearest-neighbour loss on the `training` points, labels and weights: by categories, then numbers."""
    points, label, weight = training
    prototypes = prototypes.copy()
    weight = weight / weight.mean()
    arrays = space.arrays
    n_rivals = min(_RIVALS, len(prototypes))
    batch_size = min(len(points), max(_BATCH, len(prototypes)))
    epoch_size = min(len(points), max(_ROWS_PER_PROTOTYPE * len(prototypes), _AMPLE_ROWS))

    swapping = arrays.nominal.mean() >= _NEARLY_ALL and len(swappable(arrays, len(prototypes)))
    n_swaps = int(n_epochs * _SWAPPING) if swapping else 0
    for _ in range(n_swaps):
        rows = random.choice(len(points), epoch_size, replace=False)
        batch = points[rows], label[rows], weight[rows]
        nearby, measures = space.index(prototypes).nearest(n_rivals, batch[0])
        swap(prototypes, gains(arrays, prototypes, labels, batch, nearby, measures), random)

    n_epochs -= n_swaps
    if arrays.nominal.all() or not n_epochs:
        return prototypes

    fewest_searches = _FEWEST_SEARCHES * (2 if len(points) > 2 * epoch_size else 1)  # Each then brings new rows.
    n_searches = min(n_epochs, max(_SEARCHED_ROWS // epoch_size, fewest_searches))
    n_steps = n_epochs * max(epoch_size // batch_size, _FEWEST_STEPS) // n_searches  # after each
    rate = _RATE * min(1.0, math.sqrt(_FULL_STEPS / n_steps))
    descent = Descent(prototypes, labels, points, np.where(arrays.nominal, 0.0, arrays.scale), n_searches * n_steps)
    typical_distance = 0.0
    for _ in range(n_searches):
        rows = np.sort(random.choice(len(points), epoch_size, replace=False))
        nearby, measures = space.index(prototypes).nearest(n_rivals, points[rows])
        if not typical_distance:  # It is measured once, in the first search in which it is not 0.
            typical_distance = float(np.median(space.metric.distance(measures[:, 0]))) / space.metric.unit
        # A row pulls only if some of its rivals are of its class, and some are not.
        is_right = labels[nearby] == label[rows, None]
        is_contested = is_right.any(axis=1) & ~is_right.all(axis=1)
        rows = rows[is_contested]
        contested = points[rows], label[rows], weight[rows], nearby[is_contested]
        for drawn in random.integers(len(rows), size=(n_steps, math.ceil(batch_size * is_contested.mean()))):
            add_gradient(arrays, descent.learner, *contested, drawn, descent.gradient)
            descent.step(rate * typical_distance)
    return prototypes
