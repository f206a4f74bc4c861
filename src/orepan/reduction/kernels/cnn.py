"""CNN's passes. A row is compared only with the rows that were kept since it was last seen."""

from typing import NamedTuple

import numpy as np

from orepan._jit import kernel
from orepan.neighbors.kernels.distance import Ruler, measure
from orepan.neighbors.kernels.lanes import LANES, SPENT, key_of, least_key, scan_shadows
from orepan.neighbors.kernels.search import NOBODY, rank_in
from orepan.neighbors.kernels.shadow import reach
from orepan.neighbors.kernels.vote import majority


class Condensing(NamedTuple):
    points: np.ndarray
    label: np.ndarray
    shadows: np.ndarray  # for each row
    blur: np.ndarray
    found: np.ndarray  # its k nearest kept rows so far, which start as NOBODY
    measures: np.ndarray  # and as infinity
    compared: np.ndarray  # with how many kept rows; -1 once it is kept itself
    kept: np.ndarray  # in the order of their keeping
    blocks: np.ndarray  # their shadows: blocks x dimensions x lanes
    offset: np.ndarray  # their blur, and infinity in empty lanes


@kernel
def absorb(ruler: Ruler, job: Condensing, order: np.ndarray, n_kept: int) -> int:
    """Keep each row of `order` that the kept rows misclassify, and return how many are kept in all."""
    keys = np.zeros(LANES, np.int32)
    k = job.found.shape[1]
    for row in order:
        if not -1 < job.compared[row] < max(n_kept, 1):
            continue
        shadow = job.shadows[row]
        found = job.found[row]
        measures = job.measures[row]
        size = 0.0
        for value in shadow:
            size += abs(value)
        limit = key_of(reach(ruler, measures[k - 1], size) - job.blur[row])
        for block in range(job.compared[row] // LANES, (n_kept + LANES - 1) // LANES):
            scan_shadows(job.blocks[block], job.offset[block], shadow, keys, limit, ruler.power)
            key = least_key(keys)
            while key <= limit:
                keys[key & LANES - 1] = SPENT
                place = block * LANES + (key & LANES - 1)
                if place >= job.compared[row]:
                    rank_in(
                        found, measures, job.kept[place], measure(ruler, job.points[row], job.points[job.kept[place]])
                    )
                    limit = key_of(reach(ruler, measures[k - 1], size) - job.blur[row])
                key = least_key(keys)
        job.compared[row] = n_kept
        if majority(job.label, found, np.int64(NOBODY), k) != job.label[row]:
            job.compared[row] = -1
            job.kept[n_kept] = row
            job.offset[n_kept // LANES, n_kept % LANES] = job.blur[row]
            for dimension in range(len(shadow)):
                job.blocks[n_kept // LANES, dimension, n_kept % LANES] = shadow[dimension]
            n_kept += 1
    return n_kept
