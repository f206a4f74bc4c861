"""Kohonen's online rule. Weights are stored as inputs x units, so that loops over the units vectorise."""

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Shorts2D, floats
from orepan._jit import kernel

_MOST_EXCESS_WINS = 3.0  # under a conscience: how many wins a unit may be ahead of its fair share


@kernel
def train_online(
    weights: Floats2D,
    points: Floats2D,
    rows: Integers,
    rates: Floats,
    ring: Shorts2D,
    excess_wins: Floats,
) -> None:
    """Each row moves every unit toward itself, by the share `rates[ring[winner, unit]]` of the way.

    `excess_wins` is the conscience, and is empty without one. It counts each unit's wins beyond its fair share,
    times the number of units, so that the counts stay whole.
    """
    n_inputs, n_units = weights.shape
    conscience = len(excess_wins) > 0
    distance = floats(n_units)
    unit_rate = floats(n_units)
    winner = 0
    previous = points[rows[0]]
    # One sweep of the weights makes the previous row's update and measures the distances to the next row.
    # So the first turn moves nothing, as its rates are 0, and an extra turn makes the last update.
    for turn in range(len(rows) + 1):
        point = points[rows[min(turn, len(rows) - 1)]]
        for u in range(n_units):
            distance[u] = 0.0
        for j in range(n_inputs):
            plane = weights[j]
            old = previous[j]
            new = point[j]
            for u in range(n_units):
                moved = plane[u] + unit_rate[u] * (old - plane[u])
                plane[u] = moved
                distance[u] += (new - moved) * (new - moved)

        least = np.inf
        for u in range(n_units):
            if distance[u] < least and not (conscience and excess_wins[u] > _MOST_EXCESS_WINS * n_units):
                winner = u
                least = distance[u]
        if conscience and turn < len(rows):
            for u in range(n_units):
                excess_wins[u] -= 1
            excess_wins[winner] += n_units

        rings = ring[winner]
        previous = point
        for u in range(n_units):
            unit_rate[u] = rates[rings[u]]
