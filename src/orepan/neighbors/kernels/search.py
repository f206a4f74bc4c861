"""The one exact search. Of rows at equal distance, the lower number is the nearer."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import inline, kernel, step
from orepan.neighbors.kernels.boxes import Boxes, Probe, new_probe
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.lanes import LANES, SPENT, key_of, least_key, scan_boxes, scan_shadows
from orepan.neighbors.kernels.shadow import cast, reach

NOBODY = -1


@inline
def rank_in(found: np.ndarray, measures: np.ndarray, row: int, apart: float) -> None:
    """Put a row in its place in a list of the nearest, if it has one. An empty place is NOBODY's."""
    at = len(found)
    while at and (
        measures[at - 1] > apart or found[at - 1] == NOBODY or (measures[at - 1] == apart and found[at - 1] > row)
    ):
        at -= 1
        if at + 1 < len(found):
            found[at + 1] = found[at]
            measures[at + 1] = measures[at]
    if at < len(found):
        found[at] = row
        measures[at] = apart


@step
def _search(
    boxes: Boxes, probe: Probe, point: np.ndarray, skip: int, radius: float, found: np.ndarray, measures: np.ndarray
) -> int:
    """With a finite `radius`, every row within it. Otherwise the `len(found)` nearest, in order."""
    ruler = boxes.ruler
    shadow = probe.shadow
    top = len(boxes.level_start)
    ranked = radius == np.inf
    blur, size = cast(ruler, boxes.lamp, point, probe.work, shadow)
    limit = key_of(reach(ruler, radius, size) - blur)
    for i in range(len(found) if ranked else 0):
        found[i] = NOBODY
        measures[i] = np.inf
    n = 0
    level = top
    block = 0
    entering = True
    while level <= top:
        keys = probe.keys[level]
        if entering and level:
            at = boxes.level_start[level - 1] + block
            scan_boxes(boxes.low[at], boxes.high[at], shadow, keys, limit, ruler.power)
        elif entering:
            scan_shadows(boxes.shadows[block], boxes.offset[block], shadow, keys, limit, ruler.power)
        key = least_key(keys)
        entering = key <= limit and level > 0
        if key > limit:
            level = level + 1
            block = block >> 6
            continue
        lane = key & LANES - 1
        keys[lane] = SPENT
        if entering:
            level = level - 1
            block = block * LANES + lane
            continue

        row = boxes.row[block * LANES + lane]
        apart = measure(ruler, point, boxes.points[row]) if row != skip else np.nan
        if apart <= radius and ranked:
            rank_in(found, measures, row, apart)
            n = min(n + 1, len(found))
            radius = measures[len(found) - 1]
            limit = key_of(reach(ruler, radius, size) - blur)
        elif apart <= radius:
            found[n] = row
            measures[n] = apart
            n += 1
    return n


@inline
def nearest(boxes: Boxes, probe: Probe, point: np.ndarray, skip: int, found: np.ndarray, measures: np.ndarray) -> int:
    """Write the `len(found)` nearest rows other than `skip`, nearest first, and return how many there are."""
    return _search(boxes, probe, point, np.int64(skip), np.inf, found, measures)


@inline
def within(
    boxes: Boxes, probe: Probe, point: np.ndarray, skip: int, radius: float, found: np.ndarray, measures: np.ndarray
) -> int:
    """Write every row whose measure is at most `radius`, in no order. There must be room for all."""
    return _search(boxes, probe, point, np.int64(skip), min(radius, 1.7e308), found, measures)


@kernel
def nearest_to_each(
    boxes: Boxes, queries: np.ndarray, order: np.ndarray, own: bool, found: np.ndarray, measures: np.ndarray
) -> None:
    """For the queries in `order`. If they are the tree's `own` rows, each is left out of its search."""
    probe = new_probe(boxes)
    for i in order:
        nearest(boxes, probe, queries[i], i if own else NOBODY, found[i], measures[i])


@kernel
def count_nearer(boxes: Boxes, order: np.ndarray, radius: np.ndarray, holds: np.ndarray, held: np.ndarray) -> None:
    """For the rows in `order`, count in `holds` the others nearer than `radius`, and add 1 to `held` of those."""
    probe = new_probe(boxes)
    found = integers(len(radius))
    measures = floats(len(radius))
    for i in order:
        for j in range(within(boxes, probe, boxes.points[i], i, radius[i], found, measures)):
            holds[i] += measures[j] < radius[i]
            held[found[j]] += measures[j] < radius[i]
