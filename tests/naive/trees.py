"""Slow, obvious trees. Rows are lists of (row number, weight), and columns hold NaN where missing."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from statistics import NormalDist

import numpy as np

from orepan.trees.engine.kernels.layout import EACH, THRESHOLD

SMALL = 1e-6


def weight(rows):
    return sum(w for _, w in rows)


def counts(y, rows):
    total = Counter()
    for i, w in rows:
        total[y[i]] += w
    return total


def entropy(weights):
    """In bits, times the total weight."""
    return -sum(w * math.log2(w / sum(weights)) for w in weights if w > 0)


def impurity(y, rows, criterion):
    if criterion == "squares":
        mean = sum(y[i] * w for i, w in rows) / weight(rows)
        return sum(w * (y[i] - mean) ** 2 for i, w in rows)
    weights = list(counts(y, rows).values())
    return entropy(weights) if criterion == "entropy" else sum(w * (1 - w / sum(weights)) for w in weights)


def gain(y, branches, criterion):
    known = [row for branch in branches for row in branch]
    return impurity(y, known, criterion) - sum(impurity(y, branch, criterion) for branch in branches if branch)


def group(values, rows, branch_of, n_branches):
    return [
        [(i, w) for i, w in rows if values[i] == values[i] and branch_of(values[i]) == b] for b in range(n_branches)
    ]


def distribute(values, rows, branch_of, n_branches):
    """Each branch's own rows, and its share of those that lack the value."""
    branches = group(values, rows, branch_of, n_branches)
    known = sum(map(weight, branches))
    shares = [weight(branch) / known if known > SMALL else 1 / n_branches for branch in branches]
    unknown = [(i, w) for i, w in rows if values[i] != values[i]]
    return [
        b + [(i, w * share) for i, w in unknown if share > SMALL] for b, share in zip(branches, shares, strict=True)
    ]


def binary_splits(values, rows, nominal):
    present = sorted({values[i] for i, _ in rows if values[i] == values[i]})
    sizes = range(1, len(present))
    sides = (
        [set(side) for k in sizes for side in combinations(present, k)]
        if nominal
        else [set(present[:k]) for k in sizes]
    )
    return [group(values, rows, lambda value, side=side: value not in side, 2) for side in sides]


def branch_function(tree, node):
    if tree.nodes.test[node] == THRESHOLD:
        return lambda value: int(value > tree.nodes.threshold[node])
    return int if tree.nodes.test[node] == EACH else lambda value: int(value not in tree.members(node))


def rows_at_nodes(tree, columns, rows, node=0):
    yield node, rows
    if children := tree.children(node):
        parts = distribute(columns[tree.nodes.column[node]], rows, branch_function(tree, node), len(children))
        for child, child_rows in zip(children, parts, strict=True):
            yield from rows_at_nodes(tree, columns, child_rows, child)


def answer(tree, row, node=0):
    if tree.is_leaf[node]:
        return tree.answer[node]
    value = row[tree.nodes.column[node]]
    children = tree.children(node)
    weights = tree.nodes.weight
    if value == value:
        return answer(tree, row, children[branch_function(tree, node)(value)])
    if tree.nodes.on_missing[node] >= 0:
        return answer(tree, row, children[tree.nodes.on_missing[node]])
    return sum(weights[child] / weights[node] * answer(tree, row, child) for child in children)


def least_cost(tree, cost, alpha, node=0):
    """The least cost plus alpha for each leaf, over all prunings."""
    below = sum(least_cost(tree, cost, alpha, child) for child in tree.children(node))
    return cost[node] + alpha if tree.is_leaf[node] else min(cost[node] + alpha, below)


@dataclass
class Node:
    rows: list
    column: int = -1
    threshold: float | None = None
    children: list = field(default_factory=list)

    def branch_of(self, value):
        return int(value) if self.threshold is None else int(value > self.threshold)

    def shape(self):
        head = [(self.column, self.threshold) if self.children else None, round(weight(self.rows), 4)]
        return [*head, *(child.shape() for child in self.children)]


def shape(tree, node=0):
    threshold = tree.nodes.threshold[node] if tree.nodes.test[node] == THRESHOLD else None
    test = None if tree.is_leaf[node] else (tree.nodes.column[node], threshold)
    return [test, round(tree.nodes.weight[node], 4), *(shape(tree, child) for child in tree.children(node))]


class C45:
    """`n_categories` is 0 for a numeric column."""

    def __init__(self, columns, n_categories, y, confidence, least, raising):
        self.columns = columns
        self.n_categories = n_categories
        self.y = y
        self.confidence = float(np.float32(confidence))
        self.least = least
        self.raising = raising

    def errors(self, rows):
        return weight(rows) - max(counts(self.y, rows).values(), default=0)

    def candidate(self, j, rows):
        values = self.columns[j]
        total = weight(rows)
        if self.n_categories[j]:
            branches = group(values, rows, int, self.n_categories[j])
            threshold = None
            cost = 0
            if sum(weight(branch) >= self.least - SMALL for branch in branches) < 2:
                return None
        else:
            side = 0.1 * weight([(i, w) for i, w in rows if values[i] == values[i]]) / len(set(self.y))
            side = self.least if side <= self.least else min(side, 25)
            splits = [s for s in binary_splits(values, rows, False) if min(map(weight, s)) >= side - SMALL]
            if not splits:
                return None
            branches = splits[0]
            cost = math.log2(len(splits))
            for split in splits[1:]:
                if gain(self.y, split, "entropy") > gain(self.y, branches, "entropy") + SMALL * total:
                    branches = split
            middle = max(values[i] for i, _ in branches[0]) / 2 + min(values[i] for i, _ in branches[1]) / 2
            threshold = max(value for value in values if value <= middle)
        bits = gain(self.y, branches, "entropy") - cost
        if threshold is not None and bits <= SMALL * total:
            return None
        weights = list(map(weight, branches))
        return j, threshold, bits / total, bits / entropy([*weights, max(total - sum(weights), 0)])

    def grow(self, rows):
        node = Node(rows)
        if weight(rows) < 2 * self.least - SMALL or self.errors(rows) < SMALL:
            return node
        tests = [test for j in range(len(self.columns)) if (test := self.candidate(j, rows))]
        many = [n >= 0.3 * len(self.y) - SMALL for n in self.n_categories]
        gains = [bits for j, _, bits, _ in tests if all(many) or not many[j]]
        best = 0
        if not gains:
            return node
        for j, threshold, bits, ratio in tests:
            if bits >= np.mean(gains) - 0.001 and ratio > best + SMALL:
                node.column = j
                node.threshold = threshold
                best = ratio
        if best:
            node.children = [self.grow(child_rows) for child_rows in self.parts(node, rows)]
            if self.over_leaves(node, rows, self.errors) >= self.errors(rows) - 0.001:
                node.children = []
        return node

    def parts(self, node, rows):
        return distribute(self.columns[node.column], rows, node.branch_of, self.n_categories[node.column] or 2)

    def over_leaves(self, node, rows, cost):
        if not node.children:
            return cost(rows)
        return sum(
            self.over_leaves(child, child_rows, cost)
            for child, child_rows in zip(node.children, self.parts(node, rows), strict=True)
        )

    def estimate(self, rows):
        n = weight(rows)
        z = NormalDist().inv_cdf(1 - self.confidence)

        def extra(e):
            if e < 1:
                none = n * (1 - self.confidence ** (1 / n))
                return none + e * (extra(1) - none)
            if e + 0.5 >= n:
                return max(n - e, 0)
            f = (e + 0.5) / n
            return (
                n * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n) - e
            )

        return self.errors(rows) + extra(self.errors(rows)) if n > SMALL else 0

    def prune(self, node, rows):
        node.rows = rows
        if not node.children:
            return node
        node.children = [
            self.prune(child, child_rows)
            for child, child_rows in zip(node.children, self.parts(node, rows), strict=True)
        ]
        most = max(weight(child.rows) for child in node.children)
        heaviest = [child for child in node.children if weight(child.rows) >= most - SMALL][-1]
        as_tree = self.over_leaves(node, rows, self.estimate)
        raised = self.over_leaves(heaviest, rows, self.estimate) if self.raising else math.inf
        if self.estimate(rows) <= min(as_tree, raised) + 0.1 + SMALL:
            return Node(rows)
        return self.prune(heaviest, rows) if raised <= as_tree + 0.1 + SMALL else node
