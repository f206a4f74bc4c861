"""A learner's log as steps that a person can follow."""

from dataclasses import dataclass, field, replace

import numpy as np

from orepan.io.values import label
from orepan.trees.engine.tree import Tree, most_likely
from orepan.trees.inspection import criteria
from orepan.trees.inspection.conditions import joined
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.log import Candidate, Log, Search, Verdict

MOST_NODES = 200
MOST_CANDIDATES = 25
MOST_BRANCHES = 30
_TITLES = {"keep": "Keep the subtree", "cut": "Cut it to a leaf", "raise": "Raise its heaviest branch"}


@dataclass(frozen=True)
class Step:
    """`action` is "split" or "stop" while growing, and "keep", "cut" or "raise" while pruning.

    `counts` are the node's class weights, or its rows and mean. `info` and `gini` are its own impurity.
    """

    action: str
    node: int
    path: str
    title: str
    reason: str
    counts: dict[str, float]
    answer: str
    info: float | None = None
    gini: float | None = None
    criterion: str = ""
    candidates: list[Candidate] = field(default_factory=list)  # the winner first
    more_candidates: int = 0
    figures: dict[str, float] = field(default_factory=dict)
    child: int | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.title}. {self.reason}"


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The `steps` at the `opened` nodes of the `grown` tree and their children, and the `final` tree."""

    steps: list[Step]
    grown: Describer
    opened: np.ndarray
    final: Describer

    def __repr__(self) -> str:
        return "\n".join(f"{number}. {step}" for number, step in enumerate(self.steps, 1))


def make_trace(log: Log, final: Describer) -> Trace:
    """Of a large tree, the nodes that most rows pass."""
    assert log.grown is not None
    tree, search_at = log.grown
    grown = replace(final, tree=tree)
    opened = tree.heaviest_part(MOST_NODES)
    searches = search_at(tree, opened)
    paths = {}
    steps: list[Step] = []
    for node, _, path in grown.walk(opened):
        if len(steps) <= MOST_NODES:
            paths[node] = joined(path.values()) or "all rows"
            empty = Search("", [], None, "No row comes here, so it answers as its parent does.")
            steps.append(_growing(grown, node, paths[node], searches.get(node, empty)))
    steps += [_pruning(grown, paths[verdict.node], verdict) for verdict in log.verdicts if verdict.node in paths]
    return Trace(steps, grown, opened, final)


def _counts(grown: Describer, node: int, summary: np.ndarray) -> dict[str, float]:
    if grown.classes is None:
        return {"rows": float(grown.tree.nodes.weight[node]), "mean": float(summary[0])}
    return dict(zip(map(label, grown.classes), summary.tolist(), strict=True))


def _growing(grown: Describer, node: int, path: str, search: Search) -> Step:
    tree = grown.tree
    winner = None if search.winner is None else search.candidates[search.winner]

    def best_first(candidate: Candidate) -> tuple[bool, bool, float]:
        """The winner, then the other tests by score, then the barred ones by gain."""
        return candidate is not winner, candidate.score is None, -(candidate.score or candidate.gain or 0.0)

    ranked = sorted(search.candidates, key=best_first)
    return Step(
        action="split" if winner else "stop",
        node=node,
        path=path,
        title=f"Test {winner.test}" if winner else f"Stop, and answer {grown.prediction_text(node)}",
        reason=search.reason,
        counts=_counts(grown, node, tree.summary[node]),
        answer=grown.prediction_text(node),
        criterion=search.criterion,
        candidates=list(map(_with_few_branches, ranked[:MOST_CANDIDATES])),
        more_candidates=len(ranked[MOST_CANDIDATES:]) + search.n_unlisted,
        **_impurity(tree, node),  # type: ignore[arg-type]
    )


def _with_few_branches(candidate: Candidate) -> Candidate:
    return replace(candidate, branches=dict(list(candidate.branches.items())[:MOST_BRANCHES]))


def _impurity(tree: Tree, node: int) -> dict[str, float]:
    if tree.regression or not tree.nodes.weight[node]:
        return {}
    return {"info": float(criteria.entropy(tree.summary[node])), "gini": float(criteria.gini(tree.summary[node]))}


def _pruning(grown: Describer, path: str, verdict: Verdict) -> Step:
    answer = grown.prediction_text(verdict.node)
    if grown.classes is not None:
        # Raising moves rows, so the verdict's counts may differ from those of the grown tree.
        answer = label(grown.classes[most_likely(verdict.summary[None])[0]])
    figures = {name: float(value) for name, value in verdict.figures.items()}
    counts = _counts(grown, verdict.node, verdict.summary)
    child = verdict.child if verdict.action == "raise" else None
    title = _TITLES[verdict.action]
    return Step(verdict.action, verdict.node, path, title, verdict.reason, counts, answer, figures=figures, child=child)
