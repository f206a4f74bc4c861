"""The removal loop of Gates's reduced nearest neighbour rule."""

from orepan._arrays import Flags, Integers, floats, integers
from orepan._jit import kernel
from orepan.neighbors.kernels.box_tree import BoxTree, new_workspace, switch_off
from orepan.neighbors.kernels.search import NO_ROW, nearest


@kernel
def remove_redundant(tree: BoxTree, label: Integers, order: Integers, links: Integers, kept: Flags) -> None:
    """Remove each row of `order` unless a row that was right would turn wrong.

    `tree` has the kept rows switched on. `links` lists, for each kept row, the rows whose nearest it is.
    """
    workspace = new_workspace(tree)
    neighbour = integers(1)
    measures = floats(1)
    next_nearest = integers(len(label))
    heads = links[len(label) :]
    for candidate in order:
        # Only the rows in the candidate's list can change. Stop at the first that needs it.
        row = heads[candidate]
        while row != NO_ROW:
            if not nearest(tree, workspace, tree.points[row], candidate, neighbour, measures):
                break  # It is the last kept row.
            next_nearest[row] = neighbour[0]
            if label[row] == label[candidate] and label[row] != label[neighbour[0]]:
                break
            row = links[row]
        if row != NO_ROW:
            continue

        switch_off(tree, candidate)
        kept[candidate] = False
        # Its rows move to the lists of their next nearest.
        row = heads[candidate]
        while row != NO_ROW:
            following = links[row]
            links[row] = heads[next_nearest[row]]
            heads[next_nearest[row]] = row
            row = following
