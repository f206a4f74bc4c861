"""A tree as rules: one for each leaf."""

from dataclasses import dataclass

import numpy as np

from orepan.stats import wilson_interval
from orepan.trees.inspection.conditions import Condition, joined
from orepan.trees.inspection.describe import Describer


@dataclass(frozen=True)
class Rule:
    """If all `conditions` hold, then `prediction`. The figures count training rows.

    `coverage` is the rule's `rows` as a share of all. A rule for a class has an `accuracy` and its 95%
    Wilson `interval`; one for a number has the standard deviation `spread`.
    """

    conditions: tuple[Condition, ...]
    prediction: object
    leaf: int
    rows: float
    coverage: float
    accuracy: float | None
    interval: tuple[float, float] | None
    spread: float | None
    target: str
    answer: str  # the prediction as text
    evidence: str
    bare: str = "always"  # the word for a rule without conditions

    def __str__(self) -> str:
        premise = f"if {joined(self.conditions)} then" if self.conditions else self.bare
        return f"{premise} {self.target} = {self.answer} ({self.evidence})"


class RuleList(list[Rule]):
    """A list of rules that prints one to a line."""

    def __repr__(self) -> str:
        return "\n".join(map(str, self))


def rules_of(describer: Describer, most: int | None = None) -> RuleList:
    """The rules by falling coverage; with `most`, only that many."""
    tree = describer.tree
    leaves = np.flatnonzero(tree.is_leaf)
    heaviest_first = leaves[np.argsort(-tree.nodes.weight[leaves], kind="stable")]
    wanted = np.zeros(len(tree), bool)
    wanted[heaviest_first[:most]] = True
    walk = describer.walk(open_at=tree.over_leaves(wanted) > 0)
    rules = [_rule(describer, node, tuple(path.values())) for node, _, path in walk if wanted[node]]
    return RuleList(sorted(rules, key=lambda rule: -rule.rows))


def _rule(describer: Describer, leaf: int, conditions: tuple[Condition, ...]) -> Rule:
    tree = describer.tree
    rows = float(tree.nodes.weight[leaf])
    accuracy = None if tree.regression or not rows else describer.accuracy(leaf)
    return Rule(
        conditions=conditions,
        prediction=describer.prediction(leaf),
        leaf=leaf,
        rows=rows,
        coverage=rows / float(tree.nodes.weight[0]),
        accuracy=accuracy,
        interval=None if accuracy is None else wilson_interval(accuracy * rows, rows),
        spread=describer.spread(leaf) if tree.regression else None,
        target=describer.target_name,
        answer=describer.prediction_text(leaf),
        evidence=describer.evidence_text(leaf),
    )
