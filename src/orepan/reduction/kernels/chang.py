"""Chang's merges, each checked against the training rows that it could change."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.boxes import Boxes, Probe, move, new_probe, switch_off
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.lanes import LANES, SPENT, least_key, scan_shadows
from orepan.neighbors.kernels.search import NOBODY, nearest
from orepan.neighbors.kernels.shadow import cast, reach
from orepan.reduction.kernels.centroids import centroid


class Merging(NamedTuple):
    training: Boxes  # its offsets are set so that a prototype which could win a row scores at most 0 there
    prototypes: Boxes  # prototype i starts as row i, and keeps its class
    label: np.ndarray
    pull: np.ndarray  # how much each prototype counts in a merge
    weight: np.ndarray  # the rows that it stands for; 0 once it is gone
    owner: np.ndarray  # for each row, its nearest prototype
    apart: np.ndarray  # and the measure to that
    size: np.ndarray  # of its shadow


@kernel
def start(job: Merging) -> None:
    probe = new_probe(job.training)
    boxes = job.training
    for row in range(len(job.label)):
        job.size[row] = cast(boxes.ruler, boxes.lamp, boxes.points[row], probe.work, probe.shadow)[1]
        _assign(job, row, job.owner[row], job.apart[row])


@step
def _assign(job: Merging, row: int, owner: int, apart: float) -> None:
    job.owner[row] = owner
    job.apart[row] = apart
    slot = job.training.slot[row]
    margin = reach(job.training.ruler, apart, job.size[row])
    job.training.offset[slot // LANES, slot % LANES] = job.training.blur[row] - margin


@step
def _within_reach(job: Merging, probe: Probe, point: np.ndarray, found: np.ndarray) -> int:
    """List the rows that may be as near to `point` as to their owner."""
    boxes = job.training
    keys = probe.keys[0]
    n = 0
    cast(boxes.ruler, boxes.lamp, point, probe.work, probe.shadow)
    for block in range(len(boxes.shadows)):
        scan_shadows(boxes.shadows[block], boxes.offset[block], probe.shadow, keys, LANES - 1, boxes.ruler.power)
        key = least_key(keys)
        while key < LANES:  # At most 0, in any lane.
            keys[key & LANES - 1] = SPENT
            found[n] = boxes.row[block * LANES + (key & LANES - 1)]
            key = least_key(keys)
            n = n + 1
    return n


@kernel
def merge_pairs(job: Merging, pairs: np.ndarray, spent: np.ndarray) -> int:
    """Merge each pair into its first member, unless one is `spent` or a row would turn wrong. Returns how many."""
    boxes = job.prototypes
    points = job.training.points
    label = job.label
    n_rows = len(job.label)
    probe = new_probe(boxes)
    found = integers(2)
    measures = floats(2)
    merged = floats(points.shape[1])
    tally = floats(boxes.ruler.first[-1])
    n_merged = 0
    rows = integers(2 * n_rows)
    heirs = integers(2 * n_rows)
    aparts = floats(2 * n_rows)
    for pair in pairs:
        a = pair[0]
        b = pair[1]
        if spent[a] or spent[b]:
            continue
        centroid(boxes.ruler, boxes.points, job.pull, pair, tally, merged)
        n_own = 0
        for row in range(n_rows):
            if job.owner[row] == a or job.owner[row] == b:
                rows[n_own] = row
                n_own += 1
        i = 0
        n = n_own
        harmless = True
        while harmless and i <= n:
            if i == n_own:  # Only if the pair's own rows are safe is it worth looking at the others.
                n += _within_reach(job, probe, merged, rows[n_own:])
            if i < n:
                row = rows[i]
                heir = job.owner[row]
                apart = job.apart[row]
                if i < n_own:
                    heir = n_rows
                    apart = np.inf
                    for j in range(nearest(boxes, probe, points[row], a, found, measures) - 1, -1, -1):
                        heir, apart = (heir, apart) if found[j] == b else (found[j], measures[j])
                elif heir in (a, b):
                    heir = NOBODY
                    apart = -1.0
                to_merged = measure(boxes.ruler, points[row], merged)
                heirs[i], aparts[i] = (a, to_merged) if (to_merged, a) < (apart, heir) else (heir, apart)
                harmless = heir == NOBODY or label[job.owner[row]] != label[row] or label[heirs[i]] == label[row]
            i += 1
        if harmless:
            for i in range(n):
                if heirs[i] != NOBODY:
                    _assign(job, rows[i], heirs[i], aparts[i])
            move(boxes, probe, a, merged)
            switch_off(boxes, b)
            job.weight[a] = job.weight[a] + job.weight[b]
            job.weight[b] = 0.0
            spent[a] = spent[b] = True
            n_merged += 1
    return n_merged
