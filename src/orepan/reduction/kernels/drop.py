"""The removal loop of DROP1 to DROP3."""

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel
from orepan.neighbors.kernels.boxes import Boxes, new_probe, switch_off
from orepan.neighbors.kernels.search import NOBODY, nearest
from orepan.neighbors.kernels.vote import majority


@kernel
def drop(
    boxes: Boxes,
    label: np.ndarray,
    order: np.ndarray,
    neighbours: np.ndarray,
    chain: np.ndarray,
    removed_vote: bool,
    kept: np.ndarray,
) -> None:
    """Remove each row of `order` without which its associates do as well.

    `neighbours` holds each row's k + 1 nearest kept rows. A row has as many links in `chain`, each in the
    list of one of those neighbours, whose associate it thereby is.
    """
    probe = new_probe(boxes)
    width = neighbours.shape[1]
    heads = chain[neighbours.size :]
    found = integers(width)
    measures = floats(width)
    for candidate in order:
        change = 0
        at = heads[candidate]
        while at != NOBODY:
            associate = at // width
            if removed_vote or kept[associate]:
                change += majority(label, neighbours[associate], candidate, width - 1) == label[associate]
                change -= majority(label, neighbours[associate], np.int64(NOBODY), width - 1) == label[associate]
            at = chain[at]
        if change < 0:
            continue
        switch_off(boxes, candidate)
        kept[candidate] = False
        at = heads[candidate]
        while at != NOBODY:
            associate = at // width
            following = chain[at]
            if removed_vote or kept[associate]:
                n = nearest(boxes, probe, boxes.points[associate], associate, found, measures)
                for i in range(width):
                    neighbours[associate, i] = found[i]
                if n == width:
                    chain[at] = heads[found[n - 1]]
                    heads[found[n - 1]] = at
            at = following
