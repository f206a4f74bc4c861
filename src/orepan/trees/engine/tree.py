"""The one tree structure that every learner returns."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orepan._threads import in_chunks
from orepan.trees.engine.kernels import route, shape
from orepan.trees.engine.kernels.layout import BLEND, LEAF, SMALL, SUBSET, THRESHOLD, Nodes

_ROWS_WORTH_THREADS = 25_000
_ROWS_PER_TASK = 65_536


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree as flat arrays. Node 0 is the root, and the others follow level by level.

    `summary` has a row for each node: the training weight of each class or, in regression, the mean and
    the squared error. Tables are passed as `Schema.encode` returns them: columns x rows.
    """

    nodes: Nodes
    summary: np.ndarray
    regression: bool
    source: np.ndarray | None = None  # after pruning, each node's number in the tree as it was grown
    shrinkage: float = 0.0  # the rows' worth of its parent's answer that is mixed into each node's
    routes_missing: bool = False  # whether `on_missing` says where the training rows went, and so is part of a test
    costs: np.ndarray | None = None  # a factor on each class's share, for the choice of a node's class

    @classmethod
    def reachable(cls, nodes: Nodes, summary: np.ndarray, regression: bool, source: np.ndarray | None = None) -> "Tree":
        """The nodes that node 0 reaches, in the standard order, with nothing left of tests that were cut."""
        order = np.empty(len(nodes.test), np.int64)
        order = order[: shape.breadth_first(nodes.first_child, nodes.n_children, order)]
        test = nodes.test[order]
        n_children = nodes.n_children[order]
        n_members = np.where(test == SUBSET, nodes.n_members[order], 0)
        first_member = np.cumsum(n_members) - n_members
        # Each kept subset moves as a whole, by the difference between its old start and its new one.
        member_places = np.repeat(nodes.first_member[order] - first_member, n_members) + np.arange(n_members.sum())
        kept = Nodes(
            test=test,
            column=np.where(test == LEAF, 0, nodes.column[order]),
            first_child=1 + np.cumsum(n_children) - n_children,
            n_children=n_children,
            first_member=first_member,
            n_members=n_members,
            on_missing=np.where(test == LEAF, BLEND, nodes.on_missing[order]),
            threshold=np.where(test == THRESHOLD, nodes.threshold[order], 0.0),
            weight=nodes.weight[order],
            members=nodes.members[member_places],
        )
        return cls(kept, summary[order], regression, None if source is None else source[order])

    def cut(self, at: np.ndarray) -> "Tree":
        """The tree with a leaf at every node where `at` is true."""
        nodes = self.nodes._replace(
            test=np.where(at, LEAF, self.nodes.test), n_children=np.where(at, 0, self.nodes.n_children)
        )
        return Tree.reachable(nodes, self.summary, self.regression, self.numbers).answering_like(self)

    def without_empty_branches(self) -> "Tree":
        """Where all rows take one branch of a test, that branch takes the test's place."""
        weight = self.nodes.weight
        place = np.arange(len(self))
        for child in np.flatnonzero(weight[1:] > weight[self.parent[1:]] - SMALL)[::-1] + 1:
            place[self.parent[child]] = place[child]
        return self.rearranged(place)

    def rearranged(self, place: np.ndarray) -> "Tree":
        """The tree in which each node, with all that is below it, is the one that was at its `place`."""
        nodes = Nodes._make([*(field[place] for field in self.nodes[:-1]), self.nodes.members])
        return Tree.reachable(nodes, self.summary[place], self.regression, self.numbers[place]).answering_like(self)

    def answering_like(self, other: "Tree") -> "Tree":
        return replace(self, shrinkage=other.shrinkage, routes_missing=other.routes_missing, costs=other.costs)

    def with_counts(self, counts: np.ndarray) -> "Tree":
        """The same tests, with other weights of the classes at each node."""
        return replace(self, nodes=self.nodes._replace(weight=counts.sum(axis=1)), summary=counts)

    def __len__(self) -> int:
        return len(self.summary)

    def children(self, node: int) -> range:
        first = self.nodes.first_child[node]
        return range(first, first + self.nodes.n_children[node])

    def members(self, node: int) -> np.ndarray:
        """The categories that take the first branch of a subset test."""
        first = self.nodes.first_member[node]
        return self.nodes.members[first : first + self.nodes.n_members[node]]

    @property
    def numbers(self) -> np.ndarray:
        """Each node's number in the tree as it was grown."""
        return np.arange(len(self)) if self.source is None else self.source

    def missing_shares(self, node: int) -> np.ndarray:
        """How much of a row that lacks the node's column goes to each child."""
        children = self.children(node)
        branch = self.nodes.on_missing[node]
        if branch == BLEND:
            return self.nodes.weight[children.start : children.stop] / self.nodes.weight[node]
        return (np.arange(len(children)) == branch).astype(float)

    def toward_heaviest(self) -> "Tree":
        """The tree in which a missing value takes the heaviest branch, the first on a tie."""
        # Siblings stay in their run, heaviest first. Rounding makes ties of weights that differ by rounding errors.
        by_parent_then_weight = np.lexsort((-self.nodes.weight[1:].round(6), self.parent[1:])) + 1
        on_missing = self.nodes.on_missing.copy()
        first = self.nodes.first_child[~self.is_leaf]
        heaviest = by_parent_then_weight[first - 1]
        on_missing[~self.is_leaf] = heaviest - first
        return replace(self, nodes=self.nodes._replace(on_missing=on_missing))

    def heaviest_part(self, most: int, deepest: float = np.inf) -> np.ndarray:
        """The nodes to show the children of, heaviest first, so that about `most` nodes are shown."""
        opened = np.zeros(len(self), bool)
        shown = 1
        waiting = [(0.0, 0, 0)]
        while waiting:
            _, node, depth = heapq.heappop(waiting)
            children = self.children(node)
            if children and depth < deepest and (not node or shown + len(children) <= most):
                opened[node] = True
                shown += len(children)
                for child in children:
                    heapq.heappush(waiting, (-self.nodes.weight[child], child, depth + 1))
        return opened

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.nodes.test == LEAF

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def tested(self) -> np.ndarray:
        """The columns that have a test, ascending."""
        return np.unique(self.nodes.column[~self.is_leaf])

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent; -1 for the root."""
        return np.concatenate([[-1], np.repeat(np.arange(len(self)), self.nodes.n_children)])

    @property
    def depth(self) -> int:
        node = len(self) - 1  # In level order, the last node is among the deepest.
        depth = 0
        while node:
            node = self.parent[node]
            depth += 1
        return depth

    @cached_property
    def observed(self) -> np.ndarray:
        """Each node's class shares, or mean, in training. An empty leaf has its parent's."""
        source = np.where(self.nodes.weight > SMALL, np.arange(len(self)), np.maximum(self.parent, 0))
        if self.regression:
            return self.summary[source, :1]
        return self.summary[source] / np.maximum(self.nodes.weight[source, None], SMALL)

    @cached_property
    def answer(self) -> np.ndarray:
        """What each node predicts: probabilities, or a number."""
        return self.shrunk(self.shrinkage)

    def shrunk(self, rows: float) -> np.ndarray:
        if not rows:
            return self.observed
        answer = np.array(self.observed, float, order="C")
        shape.shrink(self.parent, self.nodes.weight, rows, answer)
        return answer

    @cached_property
    def label(self) -> np.ndarray:
        """The class that each node predicts."""
        if self.shrinkage or self.costs is not None:
            return decided(self.answer, self.costs)
        label = np.empty(len(self), np.int64)
        shape.likeliest(self.summary.astype(float, copy=False), self.nodes.weight, self.parent, label)
        return label

    @property
    def errors(self) -> np.ndarray:
        """What each node would get wrong as a leaf: misclassified weight, or squared error."""
        return self.summary[:, 1] if self.regression else self.nodes.weight - self.summary.max(axis=1)

    def impurity(self, entropy: bool) -> np.ndarray:
        """Each node's entropy or Gini index times its weight, or its squared error."""
        if self.regression:
            return self.errors
        node, label = np.nonzero(self.summary)  # With many classes, few are present in a node.
        count = self.summary[node, label]
        share = count / np.maximum(self.nodes.weight[node], SMALL)
        return np.bincount(node, count * (-np.log2(share) if entropy else 1.0 - share), len(self))

    def saved(self, cost: np.ndarray) -> np.ndarray:
        """For each test, how much less its children cost than it does; 0 at leaves."""
        saved = np.zeros_like(cost)
        tests = ~self.is_leaf
        if tests.any():
            saved[tests] = cost[tests] - np.add.reduceat(cost, self.nodes.first_child[tests])
        return saved

    def importances(self, n_columns: int) -> np.ndarray:
        """Each column's share of the entropy, or squared error, that the tests remove."""
        gains = np.maximum(self.saved(self.impurity(entropy=True)), 0.0)
        total = np.bincount(self.nodes.column, gains, n_columns)
        return total / total.sum() if total.any() else total

    def over_leaves(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of `values` over the leaves at or below it."""
        sums = np.where(self.is_leaf, values, 0.0)
        shape.sum_up(self.parent, sums)
        return sums

    @cached_property
    def _packed_tests(self) -> np.ndarray:
        return route.pack_tests(self.nodes)

    def answers(self, columns: np.ndarray, threads: int = 1) -> np.ndarray:
        """Rows x class shares, or rows x 1 in regression."""
        return self._predict(columns, threads, self.answer, np.asarray)

    def labels(self, columns: np.ndarray, threads: int = 1) -> np.ndarray:
        """Each row's class."""
        return self._predict(columns, threads, self.label, lambda shares: decided(shares, self.costs))

    def blends(self, columns: np.ndarray) -> np.ndarray:
        """Which rows reach several leaves."""
        rows = np.flatnonzero(np.isnan(columns[self.tested]).any(axis=0))
        # Each leaf answers with its number and the square. A mix of several numbers then has a variance.
        number = np.arange(len(self), dtype=float)
        moments = route.blend(self.nodes, self._packed_tests, columns, rows, np.column_stack([number, number**2]))
        blended = np.zeros(columns.shape[1], bool)
        blended[rows] = moments[:, 1] > moments[:, 0] ** 2
        return blended

    def leaves(self, columns: np.ndarray) -> np.ndarray:
        """Each row's leaf. A value that would be blended takes the heaviest branch."""
        leaf = route.find_leaves(self.nodes, self._packed_tests, columns, 0, columns.shape[1])
        lacking = np.flatnonzero(leaf == route.BLENDED)
        if len(lacking):
            blends = self.nodes.on_missing == BLEND
            on_missing = np.where(blends, self.toward_heaviest().nodes.on_missing, self.nodes.on_missing)
            numbers = np.arange(len(self), dtype=float)[:, None]
            nodes = self.nodes._replace(on_missing=on_missing)
            leaf[lacking] = route.blend(nodes, self._packed_tests, columns, lacking, numbers)[:, 0]
        return leaf

    def _predict(
        self, columns: np.ndarray, threads: int, at_leaf: np.ndarray, of_blend: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """`at_leaf` for each row that reaches one leaf, and `of_blend` of the mixed answers for the others."""
        n_rows = columns.shape[1]
        threads = threads if n_rows > _ROWS_WORTH_THREADS else 1
        chunk_size = min(_ROWS_PER_TASK, n_rows // threads + 1)
        tests = self._packed_tests
        out = np.empty((n_rows, *at_leaf.shape[1:]), at_leaf.dtype)

        def predict_chunk(rows: slice) -> None:
            start = rows.start
            leaf = route.find_leaves(self.nodes, tests, columns, start, min(chunk_size, n_rows - start))
            out[rows] = at_leaf[leaf]  # BLENDED is a valid index too, and those rows are overwritten below.
            blended = start + np.flatnonzero(leaf == route.BLENDED)
            if len(blended):
                out[blended] = of_blend(route.blend(self.nodes, tests, columns, blended, self.answer))

        in_chunks(predict_chunk, n_rows, threads, chunk_size)
        return out

    def class_counts(self, columns: np.ndarray, rows: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Nodes x classes: the weight of `rows` that passes each node."""
        load = np.zeros((len(rows), self.summary.shape[1]))
        load[np.arange(len(rows)), label[rows].astype(np.int64)] = weight[rows]
        return self.accumulate(columns, rows, load)

    def accumulate(self, columns: np.ndarray, rows: np.ndarray, load: np.ndarray) -> np.ndarray:
        """For each node, the sum of `load` (a line for each of `rows`) over the rows that pass it."""
        return route.accumulate(self.nodes, self._packed_tests, columns, rows, load)


def recounted(tree: Tree, columns: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Tree:
    """The tree with the counts of these rows, less the tests that none of them reaches. A label of -1 is left out."""
    rows = np.flatnonzero(label >= 0)
    counted = tree.with_counts(tree.class_counts(columns, rows, label, weight))
    return counted.cut(counted.nodes.weight <= SMALL)


def decided(shares: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    return most_likely(shares) if costs is None else (shares * costs).argmax(axis=1)


def most_likely(shares: np.ndarray) -> np.ndarray:
    """The first class whose share is the largest, rounding errors aside."""
    return (shares >= shares.max(axis=1, keepdims=True) - SMALL).argmax(axis=1)
