"""Choose the directions along which projections tell rows apart best."""

import math

import numpy as np
from scipy import sparse

from orepan._threads import one_blas_thread
from orepan.neighbors.alignment import aligned
from orepan.neighbors.kernels.distance import MAXIMUM, SQUARES, SUM, MetricArrays
from orepan.neighbors.kernels.projection import Projector
from orepan.neighbors.kernels.vectors import VECTOR_SIZE

_SAMPLE_ROWS = (300, 1_000)  # at least, and at most
_SAMPLE_ROWS_PER_LINE = 8
_ORIGIN_ROWS = 50
_MOST_DIMENSIONS = 128
_BUCKETS = 64  # more categories than this share their axes
_CATEGORY_LENGTH = {SQUARES: 0.5**0.5, SUM: 0.5, MAXIMUM: 1.0}  # puts two categories 1 apart


def fit_projector(arrays: MetricArrays, points: np.ndarray) -> Projector:
    """Every choice here changes only the speed of a search, never its result."""
    n_sampled = np.clip(_SAMPLE_ROWS_PER_LINE * arrays.first_line[-1], *_SAMPLE_ROWS)
    sample = points[:: max(1, len(points) // n_sampled)]
    limit, missing_penalty = _share_missing_distance(arrays)
    middle = _middle(arrays, sample, limit)
    amounts = np.clip((sample - middle) * arrays.scale, -limit, limit)
    amounts[np.isnan(amounts)] = 0.0
    if arrays.nominal.any():
        axes = _axes(arrays)
        directions, origin = _directions((_design_matrix(arrays, sample, amounts) @ axes).toarray(), arrays.power)
        basis = axes @ directions
    else:  # Each column is an axis.
        basis, origin = _directions(amounts, arrays.power)
    padded = aligned((len(basis), math.ceil(len(origin) / VECTOR_SIZE) * VECTOR_SIZE), 0.0, np.float64)
    padded[:, : len(origin)] = basis
    return Projector(middle, limit, missing_penalty, padded, origin)


def _directions(embedded: np.ndarray, power: int) -> tuple[np.ndarray, np.ndarray]:
    """Axes x dimensions, and the projection of a typical row."""
    few = np.sort(embedded[:: max(1, len(embedded) // _ORIGIN_ROWS)], axis=0)
    median = few[len(few) // 2]
    with one_blas_thread():
        directions = _principal_axes(embedded - embedded.mean(axis=0)) if power == SQUARES else _widest_axes(embedded)
        return directions, median @ directions


def _share_missing_distance(arrays: MetricArrays) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the most that projections may show of the distance to a missing cell, and its penalty."""
    if arrays.power != SQUARES:
        return arrays.to_missing, np.zeros(len(arrays.to_missing))
    # Half of a missing cell's measure is its penalty, and the projection gives at most the other half.
    limit = arrays.to_missing * 0.5**0.5
    penalty = arrays.to_missing**2 / 2
    if arrays.profile.shape[1]:  # A category's class shares can be as long as the whole distance.
        penalty[arrays.nominal] = 0.0
    return limit, penalty


def _middle(arrays: MetricArrays, sample: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """The value of each column around which numbers are clipped to `limit`."""
    lows = np.fmin.reduce(sample)
    highs = np.fmax.reduce(sample)
    if ((highs - lows) * arrays.scale > 2 * limit).any():  # Not all can fit, so keep the bulk, around the mean.
        known = ~np.isnan(sample)
        return np.where(known, sample, 0.0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.nan_to_num(lows / 2 + highs / 2)


def _design_matrix(arrays: MetricArrays, sample: np.ndarray, amounts: np.ndarray) -> sparse.csr_array:
    """Rows x lines: the numbers' `amounts`, and categories one-hot. Missing cells are 0."""
    amounts = np.where(arrays.nominal, ~np.isnan(sample), amounts)
    codes = np.nan_to_num(np.where(arrays.nominal, sample, 0.0)).astype(np.int64)
    lines = arrays.first_line[:-1] + codes
    row_starts = np.arange(len(sample) + 1) * sample.shape[1]
    return sparse.csr_array((amounts.ravel(), lines.ravel(), row_starts), (len(sample), arrays.first_line[-1]))


def _axes(arrays: MetricArrays) -> sparse.csr_array:
    """Lines x axes: one axis for a number, and for a category its own or its class shares."""
    blocks = []
    for j, nominal in enumerate(arrays.nominal):
        lines = np.arange(arrays.first_line[j + 1] - arrays.first_line[j])
        if nominal and arrays.profile.shape[1]:
            blocks.append(sparse.coo_array(arrays.profile[arrays.first_line[j] + lines]))
        else:
            length = _CATEGORY_LENGTH[arrays.power] * arrays.scale[j] if nominal else 1.0
            blocks.append(sparse.coo_array((np.full(len(lines), length), (lines, lines % _BUCKETS))))
    return sparse.csr_array(sparse.block_diag(blocks))


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """A rotation keeps Euclidean distances, and dropping axes only shortens them."""
    if centred.shape[1] > len(centred):
        _, _, components = np.linalg.svd(centred, full_matrices=False)
        return components[:_MOST_DIMENSIONS].T
    _, by_rising_variance = np.linalg.eigh(centred.T @ centred)
    return by_rising_variance[:, ::-1][:, :_MOST_DIMENSIONS]


def _widest_axes(embedded: np.ndarray) -> np.ndarray:
    """Sums and maxima change when space is rotated, so whole axes are picked."""
    picked = np.argsort(-embedded.var(axis=0))[:_MOST_DIMENSIONS]
    return (np.arange(embedded.shape[1])[:, None] == picked).astype(float)
