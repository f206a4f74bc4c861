"""A tree's leaves as segments of the rows, for a reader who must act on them."""

from dataclasses import replace

import numpy as np

from orepan.data.sections import Segment, SegmentsSection
from orepan.io.values import label
from orepan.stats.intervals import wilson_interval, z_score
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import Rule, rules_of
from orepan.trees.inspection.sections import MOST_RULES
from orepan.trees.pruning.cost_complexity import PruningPath

MOST_SEGMENTS = 12
_STRETCH = 1.5  # `benchmarks/risk.py` measures the coverage.


def segments_section(describer: Describer, positive: int | None, columns: np.ndarray) -> SegmentsSection:
    """`positive` is a place among the describer's classes, and `columns` are the encoded training rows."""
    tree = describer.tree
    coarse = _with_few_leaves(tree, positive)
    segments = _segments(replace(describer, tree=coarse), positive)
    place_of_node = np.full(len(coarse), -1)
    place_of_node[[segment.node for segment in segments]] = np.arange(len(segments))
    if describer.classes is None:
        overall = float(tree.observed[0, 0])
    else:
        overall = float(tree.observed[0].max() if positive is None else tree.observed[0, positive])
    return SegmentsSection(
        positive=None if describer.classes is None or positive is None else label(describer.classes[positive]),
        overall=overall,
        segments=segments,
        leaves=_segments(describer, positive) if positive is not None and len(coarse) < len(tree) else [],
        n_leaves=tree.n_leaves,
        of_row=place_of_node[coarse.leaves(columns)],
    )


def _with_few_leaves(tree: Tree, positive: int | None) -> Tree:
    """The top of the tree that says most about the positive class, or else about the target."""
    if tree.n_leaves <= MOST_SEGMENTS:
        return tree
    judged = tree
    if positive is not None:
        of_positive = tree.summary[:, positive]
        judged = tree.with_counts(np.column_stack([of_positive, np.maximum(tree.nodes.weight - of_positive, 0.0)]))
    path = PruningPath.of(tree, judged.impurity(entropy=True))
    return path.at(path.least_alpha(MOST_SEGMENTS))


def _segments(describer: Describer, positive: int | None) -> list[Segment]:
    """By falling rate or mean. Among several classes that count alike, by falling rows."""
    segments = [_segment(describer.tree, rule, positive) for rule in rules_of(describer, MOST_RULES) if rule.rows]
    if positive is None and describer.classes is not None:
        return segments
    return sorted(segments, key=lambda segment: -segment.rate)


def _segment(tree: Tree, rule: Rule, positive: int | None) -> Segment:
    parent = max(tree.parent[rule.leaf], 0)
    lift = None
    share = None
    if rule.spread is not None:
        rate = float(tree.observed[rule.leaf, 0])
        margin = z_score() * rule.spread / max(rule.rows - 1, 1) ** 0.5
        interval = _toward(float(tree.observed[parent, 0]), rate, (rate - margin, rate + margin))
    else:
        counted = tree.label[rule.leaf] if positive is None else positive
        rate = float(tree.observed[rule.leaf, counted])
        interval = _toward(float(tree.observed[parent, counted]), rate, wilson_interval(rate * rule.rows, rule.rows))
        if in_all := float(tree.summary[0, counted]):
            lift = rate / float(tree.observed[0, counted])
            share = rate * rule.rows / in_all
    conditions = list(map(str, rule.conditions))
    return Segment(rule.leaf, conditions, rule.rows, rule.coverage, rule.answer, rate, interval, lift, share)


def _toward(parents_rate: float, rate: float, interval: tuple[float, float]) -> tuple[float, float]:
    """A segment was chosen for standing out, partly by luck. So its interval reaches toward its parent's rate."""
    low, high = interval
    if parents_rate < rate:
        return max(rate - _STRETCH * (rate - low), min(low, parents_rate)), high
    return low, min(rate + _STRETCH * (high - rate), max(high, parents_rate))
