"""Euclidean distances from dense rows to a few centres."""

import numpy as np

from orepan.networks.base import row_batches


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
    winners = np.empty((len(points), 2), np.int64)
    distance = np.empty((len(points), 2))
    for batch in row_batches(len(points), len(centres)):
        squares = squared_distances(points[batch], centres)
        for k in range(2):
            nearest = squares.argmin(axis=1)
            winners[batch, k] = nearest
            squares[np.arange(len(nearest)), nearest] = np.inf
            # Measured again, because the matrix product is inexact for a row that is very near its centre.
            distance[batch, k] = np.linalg.norm(points[batch] - centres[nearest], axis=1)
    return winners, distance
