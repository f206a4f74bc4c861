"""Where prototypes and the centres of RBF units start."""

import math

import numpy as np

from orepan._settings import Setting
from orepan.networks.grid import Grid
from orepan.networks.rows import DenseRows
from orepan.networks.som import SOM
from orepan.stats.kmeans import ROUGH_ITERATIONS, allowing_fewer_clusters, fit_k_means

START = Setting(
    "start", "Where they start: k-means in each class, rows, or a map.", choices=("kmeans", "random", "som")
)

_ROWS_PER_CENTRE = 100
_FEWEST_SAMPLED_ROWS = 1_000
_FINAL_RADIUS = 0.3  # small, because only the fit of this map matters, and not its order


def class_centres(
    rows: DenseRows, wanted: np.ndarray, start: str, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and their classes: as many as are `wanted` for each class, but no more than it has distinct rows."""
    by_class = []
    for label, k in enumerate(wanted.tolist()):
        sample = rows[rows.target == label].sample(max(_FEWEST_SAMPLED_ROWS, k * _ROWS_PER_CENTRE), random)
        by_class.append(_centres(sample, k, start, random))
    labels = np.repeat(np.arange(len(by_class)), [len(centres) for centres in by_class])
    return np.vstack(by_class), labels


def _centres(rows: DenseRows, k: int, start: str, random: np.random.Generator) -> np.ndarray:
    # Distinct rows have distinct random projections, which are quicker to sort.
    projection = rows.points @ random.standard_normal(rows.points.shape[1])
    _, distinct = np.unique(projection, return_index=True)
    if len(distinct) <= k or start == "random":
        return rows.points[random.permutation(np.sort(distinct))[:k]]
    if start == "som":
        side = max(n for n in range(1, math.isqrt(k) + 1) if k % n == 0)  # of the squarest grid with exactly k units
        weights, _ = SOM(final_radius=_FINAL_RADIUS).train(Grid("square", side, k // side), rows, random)
        return weights
    seed = int(random.integers(2**32))
    with allowing_fewer_clusters():
        return fit_k_means(rows.points, rows.weight, k, seed=seed, max_iter=ROUGH_ITERATIONS).cluster_centers_
