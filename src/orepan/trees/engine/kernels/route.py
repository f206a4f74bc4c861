"""The one routing rule: which branch a value takes, and how a missing one blends them all."""

import numpy as np

from orepan._arrays import floats, indices
from orepan._jit import inline, kernel
from orepan.trees.engine.kernels.layout import BLEND, EACH, LEAF, SUBSET, THRESHOLD, Nodes

BLENDED = -1  # in place of a leaf, for a row that met a missing value
_SIGNPOST = np.dtype(
    {
        "names": ["threshold", "outside", "column", "first_child", "each", "inner", "wide"],
        "formats": ["f8", "i8", "u4", "u4", "u1", "u1", "u1"],
    },
    align=True,
)
_BLOCK = 256  # rows that descend side by side, so that one's wait for memory hides behind the others


@inline
def branch_of(nodes: Nodes, node: int, value: float) -> int:
    """The branch for a known value."""
    if nodes.test[node] == THRESHOLD:
        return np.int64(value > nodes.threshold[node])
    if nodes.test[node] == EACH:
        return np.int64(value)
    at = nodes.first_member[node]
    n = nodes.n_members[node]
    while n > 1:
        half = n >> 1
        at += half * (nodes.members[at + half] <= value)
        n -= half
    return np.int64(nodes.members[at] != value)


def signposts(nodes: Nodes) -> np.ndarray:
    """Each node's test in one record, in a form that `find_leaves` can follow without asking its kind."""
    posts = np.zeros(len(nodes.test), _SIGNPOST)
    inside = np.zeros(len(posts), np.int64)
    owner = np.repeat(np.arange(len(posts)), nodes.n_members)
    np.bitwise_or.at(inside, owner, 1 << np.minimum(nodes.members, 63))
    posts["threshold"] = np.where(nodes.test == THRESHOLD, nodes.threshold, np.inf)
    posts["outside"] = np.where(nodes.test == SUBSET, ~inside, 0)
    posts["column"] = nodes.column
    posts["first_child"] = nodes.first_child
    posts["each"] = nodes.test == EACH
    posts["inner"] = nodes.test != LEAF
    posts["wide"] = inside < 0  # A member past the 63rd category has set the sign bit.
    return posts


@inline
def _child(nodes: Nodes, posts: np.ndarray, node: int, value: float) -> int:
    post = posts[np.uint64(node)]
    code = np.int64(min(abs(value), 1e18))
    branch = (value > post.threshold) + (post.outside >> min(code, 63) & 1) + post.each * code
    return post.first_child + (branch_of(nodes, node, value) if post.wide else branch)


@kernel
def find_leaves(nodes: Nodes, posts: np.ndarray, columns: np.ndarray, start: int, leaf: np.ndarray) -> None:
    """Write the leaf of each row from `start` on, or BLENDED. `leaf` starts as zeros.

    A block of rows descends a level at a time, with no jump to mispredict.
    """
    active = indices(_BLOCK)
    for first in range(0, len(leaf) if posts[0].inner else 0, _BLOCK):
        n = min(_BLOCK, len(leaf) - first)
        for i in range(n):
            active[i] = first + i
        while n:
            still = np.uint64(0)
            for i in range(n):
                row = active[i]
                value = columns[posts[np.uint64(leaf[row])].column, np.uint64(start + row)]
                if value != value:
                    leaf[row] = BLENDED
                    continue
                child = _child(nodes, posts, leaf[row], value)
                leaf[row] = child
                active[still] = row
                still += posts[np.uint64(child)].inner
            n = np.int64(still)


@inline
def reach(nodes: Nodes, posts: np.ndarray, columns: np.ndarray, row: int, found: np.ndarray, share: np.ndarray) -> int:
    """List every node that a row passes and the share of the row there, and return how many."""
    found[0] = 0
    share[0] = 1.0
    done = np.uint64(0)
    n = np.uint64(1)
    while done < n:
        node = found[done]
        part = share[done]
        done += np.uint64(1)
        value = columns[posts[node].column, np.uint64(row)]
        first = posts[node].first_child
        if value == value:
            found[n] = _child(nodes, posts, np.int64(node), value)
            share[n] = part
            n += posts[node].inner
            continue
        if nodes.on_missing[node] != BLEND:
            found[n] = first + nodes.on_missing[node]
            share[n] = part
            n += posts[node].inner
            continue
        for child in range(first, first + nodes.n_children[node]):
            found[n] = child
            share[n] = part * nodes.weight[child] / nodes.weight[node]
            n += np.uint64(nodes.weight[child] > 0.0)
    return np.int64(n)


@kernel
def blend(
    nodes: Nodes, posts: np.ndarray, columns: np.ndarray, rows: np.ndarray, answer: np.ndarray, out: np.ndarray
) -> None:
    """Add to `out[i]` the answers of the leaves that `rows[i]` reaches, each by its share."""
    found = indices(len(posts) + 1)
    share = floats(len(posts) + 1)
    for i in range(len(rows)):
        for j in range(reach(nodes, posts, columns, rows[i], found, share)):
            part = 0.0 if posts[found[j]].inner else share[j]
            for k in range(answer.shape[1]):
                out[i, k] += part * answer[found[j], k]


@kernel
def deposit(
    nodes: Nodes, posts: np.ndarray, columns: np.ndarray, rows: np.ndarray, load: np.ndarray, out: np.ndarray
) -> None:
    """Add `load[i]` to every node that `rows[i]` passes, by its share there."""
    found = indices(len(posts) + 1)
    share = floats(len(posts) + 1)
    for i in range(len(rows)):
        for j in range(reach(nodes, posts, columns, rows[i], found, share)):
            for k in range(load.shape[1]):
                out[found[j], k] += share[j] * load[i, k]
