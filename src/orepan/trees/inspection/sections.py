"""A tree, and rules, as sections of a report."""

from collections.abc import Iterable

import numpy as np

from orepan.data.sections import RuleLine, RulesSection, TreeNode, TreeSection
from orepan.io.values import label
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import Rule, rules_of

MOST_NODES = 1_500
MOST_DEPTH = 60
MOST_RULES = 300
_FIRST_VIEW = 119  # the nodes that are shown before anything is unfolded
_LEAST_DRAWN = 0.005  # of a node's rows


def tree_section(describer: Describer) -> TreeSection:
    tree = describer.tree
    listed = tree.heaviest_part(MOST_NODES, MOST_DEPTH)
    unfolded = tree.heaviest_part(_FIRST_VIEW, MOST_DEPTH)
    leaves = tree.over_leaves(np.ones(len(tree)))
    nodes = [
        TreeNode(
            id=node,
            depth=depth,
            branch=describer.branch_text(node, path) if node else "all rows",
            prediction=describer.prediction_text(node),
            evidence=describer.evidence_text(node),
            rows=float(tree.nodes.weight[node]),
            shares=[] if tree.regression else _largest_shares(tree.observed[node]),
            class_=None if tree.regression else int(tree.label[node]),
            leaves=int(leaves[node]),
            is_leaf=bool(tree.is_leaf[node]),
            has_children=bool(listed[node]),
            unfolded=bool(unfolded[node]),
        )
        for node, depth, path in describer.walk(listed)
    ]
    classes = [] if describer.classes is None else list(map(label, describer.classes))
    return TreeSection(tree.n_leaves, tree.depth, classes, nodes)


def leaf_rules_section(describer: Describer) -> RulesSection:
    reached = [rule for rule in rules_of(describer, MOST_RULES) if rule.rows]
    return RulesSection(_lines(reached, describer.classes), "tree", describer.tree.n_leaves)


def rules_section(rules: list[Rule], classes: np.ndarray, origin: str) -> RulesSection:
    return RulesSection(_lines(rules, classes), origin, len(rules))


def _largest_shares(shares: np.ndarray) -> list[tuple[int, float]]:
    return [(int(k), round(float(shares[k]), 4)) for k in np.flatnonzero(shares >= _LEAST_DRAWN)]


def _lines(rules: Iterable[Rule], classes: np.ndarray | None) -> list[RuleLine]:
    return [
        RuleLine(
            conditions=list(map(str, rule.conditions)),
            prediction=rule.answer,
            class_=None if classes is None else classes.tolist().index(rule.prediction),
            evidence=rule.evidence,
            rows=rule.rows,
            coverage=rule.coverage,
            accuracy=rule.accuracy,
            interval=rule.interval,
            spread=rule.spread,
        )
        for rule in rules
    ]
