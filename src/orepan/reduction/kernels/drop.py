"""The removal loop of DROP1 to DROP3. A row's *associates* are the rows that have it as a neighbour."""

import numpy as np

from orepan._arrays import Flags, Integers, Integers2D, floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree, new_workspace, switch_off
from orepan.neighbors.kernels.search import NO_ROW, nearest
from orepan.neighbors.kernels.vote import majority


@kernel
def drop(
    tree: BoxTree,
    label: Integers,
    order: Integers,
    neighbours: Integers2D,
    spares: Integers2D,
    links: Integers,
    count_removed: bool,
    kept: Flags,
) -> None:
    """Remove each row of `order` without which its associates do as well.

    `neighbours` holds each row's k + 1 nearest kept rows, so that k are left without any one of them. A row has
    k + 1 items in `links`, one in each neighbour's list of associates. With `count_removed`, as in DROP2, a removed
    row stays an associate. `spares` holds the rows that came next in a row's last search, some of them since removed.
    """
    workspace = new_workspace(tree)
    width = neighbours.shape[1]
    k = width - 1
    heads = links[neighbours.size :]
    found = integers(width + spares.shape[1])
    measures = floats(len(found))
    for candidate in order:
        right_with = 0
        right_without = 0
        item = heads[candidate]
        while item != NO_ROW:
            associate = item // width
            if count_removed or kept[associate]:
                right_without += majority(label, neighbours[associate], candidate, k) == label[associate]
                right_with += majority(label, neighbours[associate], np.int64(NO_ROW), k) == label[associate]
            item = links[item]
        if right_without < right_with:
            continue

        switch_off(tree, candidate)
        kept[candidate] = False
        # Each associate finds a new neighbour, and joins that one's associates.
        item = heads[candidate]
        while item != NO_ROW:
            associate = item // width
            following = links[item]
            if count_removed or kept[associate]:
                newcomer = _take_spare(spares[associate], kept)
                if newcomer == NO_ROW:
                    nearest(tree, workspace, tree.points[associate], associate, found, measures)
                    newcomer = found[k]  # It is farther than the k that stay.
                    for i in range(spares.shape[1]):
                        spares[associate, i] = found[width + i]
                _replace(neighbours[associate], candidate, newcomer)
                if newcomer != NO_ROW:
                    links[item] = heads[newcomer]
                    heads[newcomer] = item
            item = following


@step
def _take_spare(spares: np.ndarray, kept: np.ndarray) -> int:
    """The nearest that is still kept, or NO_ROW."""
    for i, row in enumerate(spares):
        if row != NO_ROW and kept[row]:
            spares[i] = NO_ROW
            return row
    return np.int64(NO_ROW)


@step
def _replace(neighbours: np.ndarray, removed: int, newcomer: int) -> None:
    """The others move up, and the newcomer is the last."""
    place = 0
    for row in neighbours:
        if row != removed:
            neighbours[place] = row
            place += 1
    neighbours[place] = newcomer
