"""The one routing rule: which branch a value takes, and how a missing one blends them all."""

from typing import Annotated, NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Indices, Integers
from orepan._jit import inline, lean_kernel
from orepan.trees.engine.kernels.layout import BLEND, EACH, LEAF, SUBSET, THRESHOLD, Nodes

BLENDED = -1  # in place of a leaf, for a row that met a missing value
_LAST_BIT = 63  # of the mask that stands for a subset
_LARGEST_CODE = 1e18  # keeps the cast of any value to a 64-bit integer defined
_PACKED_TEST = np.dtype(
    [
        ("threshold", "f8"),  # infinite unless it is a THRESHOLD
        ("outside", "i8"),  # for a SUBSET, a bit for each category that takes branch 1
        ("column", "u4"),
        ("first_child", "u4"),
        ("each", "u1"),  # whether it has a branch for each category
        ("is_split", "u1"),
        ("is_wide", "u1"),  # whether its members do not fit in the mask
    ],
    align=True,
)
PackedTests = Annotated[np.ndarray, _PACKED_TEST, 1]
_BLOCK = 256  # rows that descend side by side, so that one's wait for memory hides behind the others


@inline
def branch_of(nodes: Nodes, node: int, value: float) -> int:
    """The branch for a known value."""
    if nodes.test[node] == THRESHOLD:
        return np.int64(value > nodes.threshold[node])
    if nodes.test[node] == EACH:
        return np.int64(value)
    # A bisection of the members, which ascend. The product stands for an `if` that would be mispredicted.
    at = nodes.first_member[node]
    n = nodes.n_members[node]
    while n > 1:
        half = n >> 1
        at += half * (nodes.members[at + half] <= value)
        n -= half
    return np.int64(nodes.members[at] != value)


def pack_tests(nodes: Nodes) -> np.ndarray:
    """Each node's test in one record, in a form that `find_leaves` can follow without asking its kind."""
    tests = np.zeros(len(nodes.test), _PACKED_TEST)
    inside = np.zeros(len(tests), np.int64)
    owner = np.repeat(np.arange(len(tests)), nodes.n_members)
    np.bitwise_or.at(inside, owner, 1 << np.minimum(nodes.members, _LAST_BIT))
    tests["threshold"] = np.where(nodes.test == THRESHOLD, nodes.threshold, np.inf)
    tests["outside"] = np.where(nodes.test == SUBSET, ~inside, 0)
    tests["column"] = nodes.column
    tests["first_child"] = nodes.first_child
    tests["each"] = nodes.test == EACH
    tests["is_split"] = nodes.test != LEAF
    tests["is_wide"] = inside < 0  # A member past the 63rd category has set the sign bit.
    return tests


@inline
def _child(nodes: Nodes, tests: np.ndarray, node: int, value: float) -> int:
    test = tests[np.uint64(node)]
    code = np.int64(min(abs(value), _LARGEST_CODE))
    # One term for each kind of test. Those of the other kinds are 0, so the sum needs no jump.
    branch = (value > test.threshold) + ((test.outside >> min(code, _LAST_BIT)) & 1) + test.each * code
    return test.first_child + (branch_of(nodes, node, value) if test.is_wide else branch)


def find_leaves(nodes: Nodes, tests: np.ndarray, columns: np.ndarray, start: int, n_rows: int) -> np.ndarray:
    """The leaf of each row from `start` on, or BLENDED."""
    leaf = np.zeros(n_rows, np.int64)
    if nodes.test[0] != LEAF:
        _descend(nodes, tests, columns, start, np.empty(_BLOCK, np.uint32), leaf)
    return leaf


@lean_kernel
def _descend(nodes: Nodes, tests: PackedTests, columns: Floats2D, start: int, active: Indices, leaf: Integers) -> None:
    """A block of rows descends a level at a time, with no jump to mispredict. The `active` ones are at no leaf yet."""
    for first in range(0, len(leaf), _BLOCK):
        n_active = min(_BLOCK, len(leaf) - first)
        for i in range(n_active):
            active[i] = first + i
        while n_active:
            n_kept = np.uint64(0)
            for i in range(n_active):
                row = active[i]
                value = columns[tests[np.uint64(leaf[row])].column, np.uint64(start + row)]
                if np.isnan(value):
                    leaf[row] = BLENDED
                    continue
                child = _child(nodes, tests, leaf[row], value)
                leaf[row] = child
                active[n_kept] = row
                n_kept += tests[np.uint64(child)].is_split
            n_active = np.int64(n_kept)


class _Path(NamedTuple):
    """Room for the nodes that one row passes, and for its share at each."""

    passed: Indices
    share: Floats


def _new_path(n_nodes: int) -> _Path:
    return _Path(np.empty(n_nodes + 1, np.uint32), np.empty(n_nodes + 1))


@inline
def _nodes_passed(nodes: Nodes, tests: np.ndarray, columns: np.ndarray, row: int, path: _Path) -> int:
    """Write the row's `path`, and return its length."""
    passed = path.passed
    share = path.share
    passed[0] = 0
    share[0] = 1.0
    done = np.uint64(0)
    n_listed = np.uint64(1)
    # The list is its own queue. A child is always written, and counted only if it is real: a leaf has none. That is why
    # the lists have a spare place.
    while done < n_listed:
        node = passed[done]
        node_share = share[done]
        done += np.uint64(1)
        value = columns[tests[node].column, np.uint64(row)]
        first = tests[node].first_child
        if not np.isnan(value):
            passed[n_listed] = _child(nodes, tests, np.int64(node), value)
            share[n_listed] = node_share
            n_listed += tests[node].is_split
            continue
        if nodes.on_missing[node] != BLEND:
            passed[n_listed] = first + nodes.on_missing[node]
            share[n_listed] = node_share
            n_listed += tests[node].is_split
            continue
        for child in range(first, first + nodes.n_children[node]):
            passed[n_listed] = child
            share[n_listed] = node_share * nodes.weight[child] / nodes.weight[node]
            n_listed += np.uint64(nodes.weight[child] > 0.0)
    return np.int64(n_listed)


def blend(nodes: Nodes, tests: np.ndarray, columns: np.ndarray, rows: np.ndarray, answer: np.ndarray) -> np.ndarray:
    """For each of `rows`, the sum of the answers of the leaves that it reaches, each by its share."""
    out = np.zeros((len(rows), answer.shape[1]))
    _blend(nodes, tests, columns, rows, answer, _new_path(len(tests)), out)
    return out


@lean_kernel
def _blend(
    nodes: Nodes, tests: PackedTests, columns: Floats2D, rows: Integers, answer: Floats2D, path: _Path, out: Floats2D
) -> None:
    for i in range(len(rows)):
        for j in range(_nodes_passed(nodes, tests, columns, rows[i], path)):
            leaf_share = 0.0 if tests[path.passed[j]].is_split else path.share[j]
            for k in range(answer.shape[1]):
                out[i, k] += leaf_share * answer[path.passed[j], k]


def accumulate(nodes: Nodes, tests: np.ndarray, columns: np.ndarray, rows: np.ndarray, load: np.ndarray) -> np.ndarray:
    """For each node, the sum of `load[i]` where `rows[i]` passes it, by its share there."""
    out = np.zeros((len(tests), load.shape[1]))
    _accumulate(nodes, tests, columns, rows, load, _new_path(len(tests)), out)
    return out


@lean_kernel
def _accumulate(
    nodes: Nodes, tests: PackedTests, columns: Floats2D, rows: Integers, load: Floats2D, path: _Path, out: Floats2D
) -> None:
    for i in range(len(rows)):
        for j in range(_nodes_passed(nodes, tests, columns, rows[i], path)):
            for k in range(load.shape[1]):
                out[path.passed[j], k] += path.share[j] * load[i, k]
