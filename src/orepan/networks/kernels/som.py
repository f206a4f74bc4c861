"""Kohonen's online rule. Weights are stored as inputs x units, so that loops over the units vectorise."""

import numpy as np

from orepan._arrays import floats
from orepan._jit import kernel

_SITS_OUT = 3.0  # under a conscience: how many wins a unit may be ahead of its fair share


@kernel
def train_online(
    weights: np.ndarray, points: np.ndarray, rows: np.ndarray, reach: np.ndarray, ring: np.ndarray, lead: np.ndarray
) -> None:
    """Each row pulls every unit by `reach[ring[winner, unit]]`.

    `lead` counts each unit's wins beyond its share, times the units. It is empty unless frequent winners sit out.
    """
    n_inputs, n_units = weights.shape
    distance = floats(n_units)
    pull = floats(n_units)
    winner = 0
    previous = points[rows[0]]
    for turn in range(len(rows) + 1):  # One sweep of the weights makes a row's update and measures the next row.
        point = points[rows[min(turn, len(rows) - 1)]]
        for u in range(n_units):
            distance[u] = 0.0
        for j in range(n_inputs):
            own = weights[j]
            old = previous[j]
            new = point[j]
            for u in range(n_units):
                moved = own[u] + pull[u] * (old - own[u])
                own[u] = moved
                distance[u] += (new - moved) * (new - moved)
        least = np.inf
        for u in range(n_units):
            if distance[u] < least and not (len(lead) and lead[u] > _SITS_OUT * n_units):
                winner = u
                least = distance[u]
        for u in range(len(lead) * (turn < len(rows))):
            lead[u] += (u == winner) * n_units - 1
        rings = ring[winner]
        previous = point
        for u in range(n_units):
            pull[u] = reach[rings[u]]
