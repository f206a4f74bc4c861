"""Choose the directions in which rows cast the shadows that tell them apart best."""

import numpy as np
from scipy import sparse

from orepan._threads import one_blas_thread
from orepan.neighbors.kernels.distance import MAXIMUM, SQUARES, SUM, Ruler
from orepan.neighbors.kernels.shadow import Lamp

_SAMPLE_ROWS = 1_000
_MOST_DIMENSIONS = 128
_BUCKETS = 64  # more categories than this share their axes
_CATEGORY_LENGTH = {SQUARES: 0.5**0.5, SUM: 0.5, MAXIMUM: 1.0}  # puts two categories 1 apart


def make_lamp(ruler: Ruler, points: np.ndarray) -> Lamp:
    """Every choice here changes only the speed of a search, never its result."""
    sample = points[:: max(1, len(points) // _SAMPLE_ROWS)]
    squares = ruler.power == SQUARES
    # Under squares, half of a missing cell's measure is blur, and the shadow gives at most the other half.
    limit = ruler.gap * (0.5**0.5 if squares else 1.0)
    blur = ruler.gap**2 / 2 * squares * ~(ruler.nominal & bool(ruler.profile.shape[1]))
    lows = np.fmin.reduce(sample)
    highs = np.fmax.reduce(sample)
    middle = np.nan_to_num(lows / 2 + highs / 2)
    if ((highs - lows) * ruler.scale > 2 * limit).any():  # Not all can fit, so keep the bulk.
        middle = np.nansum(sample, axis=0) / np.maximum((~np.isnan(sample)).sum(axis=0), 1)

    amounts = np.where(ruler.nominal, 1.0, np.clip((sample - middle) * ruler.scale, -limit, limit))
    lines = ruler.first[:-1] + np.nan_to_num(sample * ruler.nominal).astype(np.int64)
    starts = np.arange(len(sample) + 1) * sample.shape[1]
    design = sparse.csr_array(
        (np.where(np.isnan(sample), 0.0, amounts).ravel(), lines.ravel(), starts), (len(sample), ruler.first[-1])
    )
    axes = _axes(ruler)
    flat = (design @ axes).toarray()
    with one_blas_thread():
        turn = _principal(flat - flat.mean(axis=0)) if squares else _widest(flat)
        return Lamp(middle, limit, blur, np.ascontiguousarray(axes @ turn), np.median(flat, axis=0) @ turn)


def _axes(ruler: Ruler) -> sparse.csr_array:
    """Lines x axes: one axis for a number, and for a category its own or its class shares."""
    if not ruler.nominal.any():
        return sparse.eye_array(len(ruler.nominal), format="csr")
    parts = []
    for j, nominal in enumerate(ruler.nominal):
        lines = np.arange(ruler.first[j + 1] - ruler.first[j])
        if nominal and ruler.profile.shape[1]:
            parts.append(sparse.coo_array(ruler.profile[ruler.first[j] + lines]))
        else:
            length = _CATEGORY_LENGTH[ruler.power] * ruler.scale[j] if nominal else 1.0
            parts.append(sparse.coo_array((np.full(len(lines), length), (lines, lines % _BUCKETS))))
    return sparse.csr_array(sparse.block_diag(parts))


def _principal(centred: np.ndarray) -> np.ndarray:
    if centred.shape[1] > len(centred):
        return np.linalg.svd(centred, full_matrices=False)[2][:_MOST_DIMENSIONS].T
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_MOST_DIMENSIONS]


def _widest(flat: np.ndarray) -> np.ndarray:
    """Sums and maxima change when space is turned, so whole axes are picked."""
    picked = np.argsort(-flat.var(axis=0))[:_MOST_DIMENSIONS]
    return (np.arange(flat.shape[1])[:, None] == picked).astype(float)
