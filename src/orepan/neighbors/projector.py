"""Choose the directions along which projections tell rows apart best."""

import numpy as np
from scipy import sparse

from orepan._threads import one_blas_thread
from orepan.neighbors.kernels.distance import MAXIMUM, SQUARES, SUM, MetricArrays
from orepan.neighbors.kernels.projection import Projector

_SAMPLE_ROWS = 1_000
_MOST_DIMENSIONS = 128
_BUCKETS = 64  # more categories than this share their axes
_CATEGORY_LENGTH = {SQUARES: 0.5**0.5, SUM: 0.5, MAXIMUM: 1.0}  # puts two categories 1 apart


def fit_projector(arrays: MetricArrays, points: np.ndarray) -> Projector:
    """Every choice here changes only the speed of a search, never its result."""
    sample = points[:: max(1, len(points) // _SAMPLE_ROWS)]
    limit, missing_penalty = _share_missing_distance(arrays)
    middle = _middle(arrays, sample, limit)
    axes = _axes(arrays)
    embedded = (_design_matrix(arrays, sample, middle, limit) @ axes).toarray()
    with one_blas_thread():
        if arrays.power == SQUARES:
            directions = _principal_axes(embedded - embedded.mean(axis=0))
        else:
            directions = _widest_axes(embedded)
        basis = np.ascontiguousarray(axes @ directions)
        origin = np.median(embedded, axis=0) @ directions
    return Projector(middle, limit, missing_penalty, basis, origin)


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
        n_known = (~np.isnan(sample)).sum(axis=0)
        return np.nansum(sample, axis=0) / np.maximum(n_known, 1)
    return np.nan_to_num(lows / 2 + highs / 2)


def _design_matrix(arrays: MetricArrays, sample: np.ndarray, middle: np.ndarray, limit: np.ndarray) -> sparse.csr_array:
    """Rows x lines: numbers scaled and clipped, categories one-hot, and missing cells 0."""
    amounts = np.where(arrays.nominal, 1.0, np.clip((sample - middle) * arrays.scale, -limit, limit))
    amounts = np.where(np.isnan(sample), 0.0, amounts)
    codes = np.nan_to_num(np.where(arrays.nominal, sample, 0.0)).astype(np.int64)
    lines = arrays.first_line[:-1] + codes
    row_starts = np.arange(len(sample) + 1) * sample.shape[1]
    return sparse.csr_array((amounts.ravel(), lines.ravel(), row_starts), (len(sample), arrays.first_line[-1]))


def _axes(arrays: MetricArrays) -> sparse.csr_array:
    """Lines x axes: one axis for a number, and for a category its own or its class shares."""
    if not arrays.nominal.any():
        return sparse.eye_array(len(arrays.nominal), format="csr")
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
