"""Run the compiled engine one node at a time, to see the very figures that it compared."""

from dataclasses import dataclass, replace

import numpy as np

from orepan.trees.engine.growing import Placement, place_thresholds, xlogx_table
from orepan.trees.engine.kernels import grow as kernel
from orepan.trees.engine.kernels.choose import AVERAGE_SLACK, CHARGE, GAIN, HIGH, LOW, RATIO, TRIED
from orepan.trees.engine.kernels.layout import EACH, SMALL, NodeRows, Policy
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.splits import Split, Weighted
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection import criteria
from orepan.trees.inspection.log import Candidate, Search


def describe_split(training: Training, split: Split, rows: Weighted, missing_branch: bool = False) -> Candidate:
    """The branches of a test with their textbook figures, and no score yet."""
    column = training.schema.columns[split.column]
    (counts, unknown), texts = split.counts(training, rows), list(map(str, split.conditions(column)))
    lines = dict(zip([*texts, f"{column.name} is missing"], [*counts, unknown], strict=True))
    if not training.ranked.n_classes:
        return Candidate(column.name, split.text(column), {text: [w, s / w] for text, (w, s) in lines.items() if w})
    figures = (
        criteria.figures(np.vstack([counts, unknown]), 0.0)
        if missing_branch
        else criteria.figures(counts, unknown.sum())
    )
    branches = {text: line.tolist() for text, line in lines.items() if line.any()}
    return Candidate(column.name, split.text(column), branches, **figures)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Replay:
    training: Training
    policy: Policy
    placement: Placement
    seed: int = 0

    def __call__(self, tree: Tree, opened: np.ndarray) -> dict[int, Search]:
        searches = {}
        waiting = [(0, self.training.rows._replace(seed=self.seed))]
        while waiting:
            node, rows = waiting.pop()
            *_, children, found = kernel.grow(self.training.ranked, rows, self.policy, xlogx_table(), 0, 0)
            searches[node] = self._search(tree, node, rows, *found)
            if opened[node]:
                waiting += [(tree.children(node)[place - 1], own) for place, own in children]
        return searches

    @property
    def _criterion(self) -> str:
        if not self.training.ranked.n_classes:
            return "variance removed"
        return "gain ratio" if self.policy.gain_ratio else "gain" if self.policy.entropy else "Gini removed"

    def _search(self, tree: Tree, node: int, rows: NodeRows, found: np.ndarray, members: np.ndarray) -> Search:
        policy = self.policy
        table = self.training.ranked
        if tree.is_leaf[node] and (reason := self._why_unsearched(tree, node, rows)):
            return Search(self._criterion, [], None, reason)
        gains = found[:, GAIN]
        counted = np.isfinite(gains) & ~(table.nominal & (table.n_values >= policy.many_values))
        average = gains[counted].mean() if policy.gain_ratio and counted.any() else np.nan
        columns = [j for j in range(len(found)) if not policy.drawn or np.isfinite(gains[j])]
        candidates = [self._candidate(j, rows, found[j], members, average) for j in columns]
        if tree.is_leaf[node]:
            return Search(self._criterion, candidates, None, "No test is left that would gain anything.")
        winner = columns.index(tree.nodes.column[node])
        among = f", among those with at least the average gain, {average:.3f}" if policy.gain_ratio else ""
        reason = "It was drawn at random." if policy.drawn else why_it_won(self._criterion, candidates, winner, among)
        return Search(self._criterion, candidates, winner, reason)

    def _why_unsearched(self, tree: Tree, node: int, rows: NodeRows) -> str | None:
        if tree.errors[node] < (1e-300 if tree.regression else self.policy.min_errors):
            slivers = "" if tree.errors[node] < SMALL else ", but for parts of rows with missing values"
            return f"All its rows have the same {'value' if tree.regression else 'class'}{slivers}."
        if tree.nodes.weight[node] < 2 * self.policy.min_leaf - SMALL:
            return f"It has too few rows for two branches of {self.policy.min_leaf:g}."
        return "It is as deep as max_depth allows." if rows.depth >= self.policy.max_depth else None

    def _candidate(self, j: int, rows: NodeRows, found: np.ndarray, members: np.ndarray, average: float) -> Candidate:
        training = self.training
        policy = self.policy
        low = int(found[LOW])
        column = training.schema.columns[j]
        if not found[TRIED]:
            return Candidate(column.name, column.name, remark="no usable cut")
        if not column.nominal:
            ranks = found[[[LOW], [HIGH]]].astype(np.int64)
            split = Split(j, float(place_thresholds(training, j, ranks[0], ranks[1], self.placement)[0]))
        else:
            subset = members[training.ranked.first_bin[j] :][: 0 if policy.nominal_test == EACH else low]
            split = Split(j, members=tuple(subset.tolist()))
        candidate = describe_split(training, split, Weighted(rows.index, rows.weight), policy.missing_branch)
        candidate = replace(candidate, charge=float(found[CHARGE]))
        if not np.isfinite(found[GAIN]):
            remark = "gain below its charge" if found[CHARGE] else "would only copy rows"
            net = None if candidate.gain is None else candidate.gain - candidate.charge
            return replace(candidate, gain=net, gain_ratio=None, remark=remark)
        if policy.entropy and candidate.split_info:
            ratio = found[RATIO] if policy.gain_ratio else found[GAIN] / candidate.split_info
            candidate = replace(candidate, gain=float(found[GAIN]), gain_ratio=float(ratio))
        if found[GAIN] < average - AVERAGE_SLACK:
            return replace(candidate, remark="gain below average")
        return replace(candidate, score=float(found[RATIO if policy.gain_ratio else GAIN]))


def why_it_won(criterion: str, candidates: list[Candidate], winner: int, among: str = "") -> str:
    own = candidates[winner]
    rivals = [c for i, c in enumerate(candidates) if i != winner and c.score is not None]
    start = f"It has the highest {criterion}, {own.score:.3g}{among}."
    if not rivals:
        return f"{start} No other test qualifies."
    second = max(rivals, key=lambda rival: rival.score or 0.0)
    if np.isclose(second.score or 0.0, own.score or 0.0, rtol=1e-6, atol=0):
        return f"{start} It ties with {second.test}, and comes first."
    return f"{start} Next is {second.test}, with {second.score:.3g}."
