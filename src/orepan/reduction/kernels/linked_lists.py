"""Many singly linked lists in one array, so that a kernel can move an item between them without allocating.

`links` has each item's successor, and then each list's first item. NO_ROW ends a list.
"""

from orepan._arrays import Integers
from orepan._jit import kernel
from orepan.neighbors.kernels.search import NO_ROW


@kernel
def link(owner: Integers, links: Integers) -> None:
    """Put each item in the list of its `owner`, if it has one. `links` must start as NO_ROW."""
    for item in range(len(owner)):
        if owner[item] != NO_ROW:
            head = len(owner) + owner[item]
            links[item] = links[head]
            links[head] = item
