"""A tree of bounding boxes over shadows, 64 to a node. Rows can be switched off, on, and moved."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import floats
from orepan._jit import allocating, kernel, step
from orepan.neighbors.kernels.distance import Ruler
from orepan.neighbors.kernels.lanes import LANES
from orepan.neighbors.kernels.shadow import Lamp, cast

BOX_DIMENSIONS = 24  # boxes bound only the first, widest ones
_SPREAD_SAMPLE = 64  # rows from which a part's widest dimension is judged


class Boxes(NamedTuple):
    """Level 0 is blocks of shadows. Lane `i % 64` of block `i // 64` on the next level bounds block `i`."""

    ruler: Ruler
    lamp: Lamp
    points: np.ndarray
    blur: np.ndarray  # for each row
    slot: np.ndarray  # for each row, its place in the blocks of level 0
    row: np.ndarray  # for each slot
    shadows: np.ndarray  # blocks x dimensions x lanes
    offset: np.ndarray  # blocks x lanes: a row's blur, or infinity if it is off
    low: np.ndarray  # the blocks of all higher levels
    high: np.ndarray
    level_start: np.ndarray  # where each level from 1 on starts in `low` and `high`


class Probe(NamedTuple):
    """Working space for one search at a time."""

    work: np.ndarray
    shadow: np.ndarray
    keys: np.ndarray  # levels x lanes


@allocating
def new_probe(boxes: Boxes) -> Probe:
    n = len(boxes.lamp.origin)
    return Probe(floats(n), np.zeros(n, np.float32), np.zeros((len(boxes.level_start) + 1, LANES), np.int32))


@kernel
def arrange(shadows: np.ndarray, order: np.ndarray) -> None:
    """Reorder as a k-d tree would, cutting where blocks of every level end."""
    key = floats(len(order))
    parts = [(0, len(order))]
    while len(parts):
        start, stop = parts.pop()
        if stop - start <= LANES:
            continue
        unit = LANES
        while unit * LANES < stop - start:
            unit *= LANES
        middle = start + (stop - start + unit - 1) // unit // 2 * unit
        widest = _widest(shadows, order[start:stop])
        for i in range(start, stop):
            key[i] = shadows[order[i], widest]
        _select(key, order, start, stop, middle)
        parts.append((start, middle))
        parts.append((middle, stop))


@step
def _widest(shadows: np.ndarray, rows: np.ndarray) -> int:
    stride = len(rows) // _SPREAD_SAMPLE
    widest = 0
    most = -1.0
    for k in range(min(shadows.shape[1], BOX_DIMENSIONS)):
        total = squares = 0.0
        for i in range(_SPREAD_SAMPLE):
            value = np.float64(shadows[rows[i * stride], k] - shadows[rows[0], k])
            total += value
            squares += value * value
        if squares - total * total / _SPREAD_SAMPLE > most:
            widest = k
            most = squares - total * total / _SPREAD_SAMPLE
    return widest


@step
def _select(key: np.ndarray, order: np.ndarray, start: int, stop: int, place: int) -> None:
    """Quickselect: no key before `place` is larger than one from there on."""
    while start < place < stop:
        pivot = key[(start + stop) // 2]
        cut = _bring_forward(key, order, start, stop, pivot)
        if cut == start:  # The pivot is the least key, so its equals go first.
            cut = _bring_forward(key, order, start, stop, np.nextafter(pivot, np.inf))
            if cut > place or cut == start:
                return
        start, stop = (start, cut) if place < cut else (cut, stop)


@step
def _bring_forward(key: np.ndarray, order: np.ndarray, start: int, stop: int, bound: float) -> int:
    """Put the keys below `bound` first, and return where they end. Always swapping leaves no jump to mispredict."""
    cut = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        own = key[i]
        key[i], key[cut], order[i], order[cut] = key[cut], own, order[cut], order[i]
        cut += np.uint64(own < bound)
    return np.int64(cut)


@step
def _bound(boxes: Boxes, level: int, block: int) -> None:
    """Fit the box of one block to what is switched on in it."""
    parent = boxes.level_start[level] + block // LANES
    lane = block % LANES
    for k in range(boxes.low.shape[1]):
        low = np.float32(np.inf)
        high = np.float32(-np.inf)
        if level:
            own = boxes.level_start[level - 1] + block
            for i in range(LANES):
                low = min(low, boxes.low[own, k, i])
                high = max(high, boxes.high[own, k, i])
        else:
            for i in range(LANES):
                if boxes.offset[block, i] < np.inf:
                    low = min(low, boxes.shadows[block, k, i])
                    high = max(high, boxes.shadows[block, k, i])
        boxes.low[parent, k, lane] = low
        boxes.high[parent, k, lane] = high


@kernel
def fill(boxes: Boxes, shadows: np.ndarray) -> None:
    for slot, row in enumerate(boxes.row):
        for k in range(shadows.shape[1]):
            boxes.shadows[slot // LANES, k, slot % LANES] = shadows[row, k]


@kernel
def switch_all(boxes: Boxes, on: np.ndarray) -> None:
    """The boxes and offsets start as infinite."""
    for slot, row in enumerate(boxes.row):
        boxes.offset[slot // LANES, slot % LANES] = boxes.blur[row] if on[row] else np.inf
    blocks = len(boxes.shadows)
    for level in range(len(boxes.level_start)):
        for block in range(blocks):
            _bound(boxes, level, block)
        blocks = (blocks + LANES - 1) // LANES


@step
def switch_on(boxes: Boxes, row: int) -> None:
    home = boxes.slot[row] // LANES
    lane = boxes.slot[row] % LANES
    boxes.offset[home, lane] = boxes.blur[row]
    block = home
    for start in boxes.level_start:
        parent = start + block // LANES
        at = block % LANES
        for k in range(boxes.low.shape[1]):
            boxes.low[parent, k, at] = min(boxes.low[parent, k, at], boxes.shadows[home, k, lane])
            boxes.high[parent, k, at] = max(boxes.high[parent, k, at], boxes.shadows[home, k, lane])
        block //= LANES


@step
def switch_off(boxes: Boxes, row: int) -> None:
    """Only the lowest box shrinks. The higher ones stay true, if loose."""
    boxes.offset[boxes.slot[row] // LANES, boxes.slot[row] % LANES] = np.inf
    _bound(boxes, np.int64(0), boxes.slot[row] // LANES)


@step
def move(boxes: Boxes, probe: Probe, row: int, point: np.ndarray) -> None:
    """Give a row new values, and switch it on."""
    for j in range(len(point)):
        boxes.points[row, j] = point[j]
    boxes.blur[row] = cast(boxes.ruler, boxes.lamp, point, probe.work, probe.shadow)[0]
    for k in range(len(probe.shadow)):
        boxes.shadows[boxes.slot[row] // LANES, k, boxes.slot[row] % LANES] = probe.shadow[k]
    switch_on(boxes, row)
