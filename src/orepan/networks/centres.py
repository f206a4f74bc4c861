"""Where prototypes and the centres of RBF units start."""

import math
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from orepan._settings import Setting
from orepan.networks.grid import Grid
from orepan.networks.rows import DenseRows
from orepan.networks.som import SOM

START = Setting(
    "start", "Where they start: k-means in each class, rows, or a map.", choices=("kmeans", "random", "som")
)

_ROWS_PER_CENTRE = 100
_ROUNDS = 20


def class_centres(
    rows: DenseRows, wanted: np.ndarray, start: str, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and their classes: as many as are `wanted` for each class, but no more than it has distinct rows."""
    found = []
    for label, k in enumerate(wanted.tolist()):
        own = rows[rows.target == label].sample(max(1_000, k * _ROWS_PER_CENTRE), random)
        _, distinct = np.unique(own.points @ random.standard_normal(own.points.shape[1]), return_index=True)
        if len(distinct) <= k or start == "random":
            found.append(own.points[random.permutation(np.sort(distinct))[:k]])
        elif start == "som":
            side = max(n for n in range(1, math.isqrt(k) + 1) if not k % n)
            found.append(SOM(final_radius=0.3).train(Grid("square", side, k // side), own, random)[0])
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # Rows may differ by no more than rounding.
                means = KMeans(k, n_init=1, max_iter=_ROUNDS, random_state=random.integers(2**32))
                found.append(means.fit(own.points, sample_weight=own.weight).cluster_centers_)
    return np.vstack(found), np.repeat(np.arange(len(found)), list(map(len, found)))
