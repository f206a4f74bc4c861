"""Selectors that add or remove one row at a time. `boxes` has the kept rows switched on."""

import heapq

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel
from orepan.neighbors.kernels.boxes import Boxes, new_probe, switch_off, switch_on
from orepan.neighbors.kernels.search import NOBODY, nearest, within


@kernel
def release(boxes: Boxes, label: np.ndarray, order: np.ndarray, chain: np.ndarray, kept: np.ndarray) -> None:
    """Drop each row of `order` unless a row that was right would turn wrong.

    `chain` links the rows that have the same nearest kept row.
    """
    probe = new_probe(boxes)
    found = integers(1)
    measures = floats(1)
    heir = integers(len(label))
    heads = chain[len(label) :]
    for candidate in order:
        row = heads[candidate]
        while row != NOBODY:
            if not nearest(boxes, probe, boxes.points[row], candidate, found, measures):
                break
            heir[row] = found[0]
            if label[row] == label[candidate] != label[found[0]]:
                break
            row = chain[row]
        if row == NOBODY:
            switch_off(boxes, candidate)
            kept[candidate] = False
            row = heads[candidate]
            while row != NOBODY:
                following = chain[row]
                chain[row] = heads[heir[row]]
                heads[heir[row]] = row
                row = following


@kernel
def link(owner: np.ndarray, chain: np.ndarray) -> None:
    """Fill a `chain` that starts as NOBODY: first each item's next, then each owner's first."""
    for item in range(len(owner)):
        if owner[item] != NOBODY:
            chain[item] = chain[len(owner) + owner[item]]
            chain[len(owner) + owner[item]] = item


@kernel
def cover_borders(boxes: Boxes, order: np.ndarray, radius: np.ndarray, kept: np.ndarray) -> None:
    """Keep each row of `order` that has no kept row nearer than its `radius`."""
    probe = new_probe(boxes)
    found = integers(1)
    measures = floats(1)
    for row in order:
        if not (nearest(boxes, probe, boxes.points[row], NOBODY, found, measures) and measures[0] < radius[row]):
            switch_on(boxes, row)
            kept[row] = True


@kernel
def keep_densest(boxes: Boxes, radius: float, crowd: np.ndarray, kept: np.ndarray) -> None:
    """Keep the row with most others within `radius`, switch them all off, and repeat.

    Crowds only shrink, so a row's is counted again only when it comes to the top of the heap.
    """
    probe = new_probe(boxes)
    found = integers(len(kept))
    measures = floats(len(kept))
    heap = [(-np.float64(crowd[row]), row) for row in range(len(kept))]
    heapq.heapify(heap)
    while len(heap):
        claimed, row = heapq.heappop(heap)
        if crowd[row] < 0:
            continue
        n = within(boxes, probe, boxes.points[row], row, radius, found, measures)
        if n < -claimed:
            heapq.heappush(heap, (-np.float64(n), row))
            continue
        kept[row] = True
        found[n] = row
        for gone in found[: n + 1]:
            switch_off(boxes, gone)
            crowd[gone] = -1
