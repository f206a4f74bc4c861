"""Euclidean distances from dense rows to a few centres."""

import numpy as np

from orepan.networks.base import in_parts


def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Rows x centres, by one matrix product. Measuring from the centres' middle keeps it from cancelling."""
    middle = centres.mean(axis=0)
    points = points - middle
    centres = centres - middle
    squares = points @ (-2 * centres.T)
    squares += (points**2).sum(axis=1)[:, None]
    squares += (centres**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def two_nearest(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows x 2: the nearest centres, and their distances. An only centre comes twice."""
    found = np.empty((len(points), 2), np.int64)
    distance = np.empty((len(points), 2))
    for part in in_parts(len(points), len(centres)):
        squares = squared_distances(points[part], centres)
        for k in range(2):
            found[part, k] = nearest = squares.argmin(axis=1)
            squares[np.arange(len(nearest)), nearest] = np.inf
            distance[part, k] = np.linalg.norm(points[part] - centres[nearest], axis=1)
    return found, distance
