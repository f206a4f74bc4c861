"""Run the compiled engine one node at a time, to see the very figures that it compared."""

from dataclasses import dataclass, replace

import numpy as np

from orepan.trees.engine.growing import Placement, place_thresholds
from orepan.trees.engine.kernels.choose import AVERAGE_SLACK, CHARGE, GAIN, HIGH, LOW, RATIO, TRIED
from orepan.trees.engine.kernels.layout import EACH, SMALL, NodeRows, Policy
from orepan.trees.engine.pieces import search_node
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.splits import Split, WeightedRows, split_at
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection import criteria
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.log import Candidate, Search

_MOST_DESCRIBED = 40  # tests at a node, which is more than a trace lists


def describe_split(training: Training, split: Split, rows: WeightedRows, missing_branch: bool = False) -> Candidate:
    """The branches of a test with their textbook figures, and no score yet."""
    column = training.schema.columns[split.column]
    counts, unknown = split.counts(training, rows)
    texts = [*map(str, split.conditions(column)), f"{column.name} is missing"]
    lines = dict(zip(texts, [*counts, unknown], strict=True))
    if not training.ranked.n_classes:
        means = {text: [weight, total / weight] for text, (weight, total) in lines.items() if weight}
        return Candidate(column.name, split.text(column), means)
    if missing_branch:
        figures = criteria.figures(np.vstack([counts, unknown]), 0.0)
    else:
        figures = criteria.figures(counts, unknown.sum())
    branches = {text: line.tolist() for text, line in lines.items() if line.any()}
    return Candidate(column.name, split.text(column), branches, **figures)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Replay:
    """The `Searches` of a tree that the engine grew with these arguments."""

    training: Training
    policy: Policy
    placement: Placement
    seed: int = 0

    def __call__(self, tree: Tree, opened: np.ndarray) -> dict[int, Search]:
        searches = {}
        waiting = [(0, self.training.rows._replace(seed=self.seed))]
        while waiting:
            node, rows = waiting.pop()
            scores, members, children = search_node(self.training.ranked, rows, self.policy)
            searches[node] = self._search(tree, node, rows, scores, members)
            if opened[node]:
                waiting += [(tree.children(node)[place - 1], child_rows) for place, child_rows in children]
        return searches

    @property
    def _criterion(self) -> str:
        if not self.training.ranked.n_classes:
            return "variance removed"
        if self.policy.gain_ratio:
            return "gain ratio"
        return "gain" if self.policy.entropy else "Gini removed"

    def _search(self, tree: Tree, node: int, rows: NodeRows, scores: np.ndarray, members: np.ndarray) -> Search:
        policy = self.policy
        table = self.training.ranked
        if tree.is_leaf[node] and (reason := self._why_unsearched(tree, node, rows)):
            return Search(self._criterion, [], None, reason)
        gains = scores[:, GAIN]
        many_valued = table.nominal & (table.n_values >= policy.many_values)
        averaged = np.isfinite(gains) & ~many_valued
        average = gains[averaged].mean() if policy.gain_ratio and averaged.any() else np.nan
        searched = np.flatnonzero(np.isfinite(gains)) if policy.max_features else np.arange(len(gains))
        columns = self._worth_describing(searched, scores, average, tree.nodes.column[node])
        n_unlisted = len(searched) - len(columns)
        candidates = [self._candidate(j, rows, scores[j], members, average) for j in columns]
        if tree.is_leaf[node]:
            return Search(self._criterion, candidates, None, "No test is left that would gain anything.", n_unlisted)
        winner = columns.index(tree.nodes.column[node])
        among = f", among those with at least the average gain, {average:.3f}" if policy.gain_ratio else ""
        reason = (
            "It was drawn at random." if policy.max_features else why_it_won(self._criterion, candidates, winner, among)
        )
        return Search(self._criterion, candidates, winner, reason, n_unlisted)

    def _worth_describing(self, searched: np.ndarray, scores: np.ndarray, average: float, chosen: int) -> list[int]:
        """The columns in order. Of very many, only the `chosen` one and those whose tests a trace might list."""
        if len(searched) <= _MOST_DESCRIBED:
            return searched.tolist()
        gains = scores[searched, GAIN]
        qualifies = np.isfinite(gains) & ~(gains < average - AVERAGE_SLACK)
        score = np.where(qualifies & self.policy.gain_ratio, scores[searched, RATIO], gains)
        best_first = np.lexsort((-score, ~qualifies, searched != chosen))
        return sorted(searched[best_first[:_MOST_DESCRIBED]].tolist())

    def _why_unsearched(self, tree: Tree, node: int, rows: NodeRows) -> str | None:
        if tree.errors[node] < (1e-300 if tree.regression else self.policy.min_errors):
            slivers = "" if tree.errors[node] < SMALL else ", but for parts of rows with missing values"
            return f"All its rows have the same {'value' if tree.regression else 'class'}{slivers}."
        if tree.nodes.weight[node] < 2 * self.policy.min_leaf - SMALL:
            return f"It has too few rows for two branches of {self.policy.min_leaf:g}."
        return "It is as deep as max_depth allows." if rows.depth >= self.policy.max_depth else None

    def _split(self, j: int, scores: np.ndarray, members: np.ndarray) -> Split:
        """The test that the kernel's row of `scores` for the column `j` stands for."""
        table = self.training.ranked
        if not table.nominal[j]:
            low = np.array([scores[LOW]], np.int64)
            high = np.array([scores[HIGH]], np.int64)
            return Split(j, float(place_thresholds(self.training, j, low, high, self.placement)[0]))
        if self.policy.nominal_test == EACH:
            return Split(j)
        subset = members[table.first_bin[j] :][: int(scores[LOW])]
        return Split(j, members=tuple(subset.tolist()))

    def _candidate(self, j: int, rows: NodeRows, scores: np.ndarray, members: np.ndarray, average: float) -> Candidate:
        training = self.training
        policy = self.policy
        column = training.schema.columns[j]
        if not scores[TRIED]:
            return Candidate(column.name, column.name, remark="no usable cut")
        split = self._split(j, scores, members)
        candidate = describe_split(training, split, WeightedRows(rows.index, rows.weight), policy.missing_branch)
        candidate = replace(candidate, charge=float(scores[CHARGE]))
        if not np.isfinite(scores[GAIN]):
            remark = "gain below its charge" if scores[CHARGE] else "would only copy rows"
            net = None if candidate.gain is None else candidate.gain - candidate.charge
            return replace(candidate, gain=net, gain_ratio=None, remark=remark)
        if policy.entropy and candidate.split_info:
            ratio = scores[RATIO] if policy.gain_ratio else scores[GAIN] / candidate.split_info
            candidate = replace(candidate, gain=float(scores[GAIN]), gain_ratio=float(ratio))
        if scores[GAIN] < average - AVERAGE_SLACK:
            return replace(candidate, remark="gain below average")
        return replace(candidate, score=float(scores[RATIO if policy.gain_ratio else GAIN]))


@dataclass(frozen=True, eq=False)
class Review(Replay):
    """For a tree whose tests were chosen on something else: how each compares with the others on these rows."""

    reason: str = ""

    def __call__(self, tree: Tree, opened: np.ndarray) -> dict[int, Search]:
        training = self.training
        searches = {}
        waiting = [(0, np.ones(len(training.rows.index), bool))]
        while waiting:
            node, reached = waiting.pop()
            searches[node] = self._review(tree, node, training.subset(reached))
            if opened[node]:
                split = split_at(tree, node)
                branch = split.branches(training.columns[split.column], tree.nodes.on_missing[node])
                waiting += [(child, reached & (branch == b)) for b, child in enumerate(tree.children(node))]
        return searches

    def _review(self, tree: Tree, node: int, rows: NodeRows) -> Search:
        if tree.is_leaf[node]:
            reason = self._why_unsearched(tree, node, rows) or "No test is left that would gain anything."
            return Search(self._criterion, [], None, reason)
        scores, members, _ = search_node(self.training.ranked, rows, self.policy)
        columns = self._worth_describing(np.arange(len(scores)), scores, np.nan, tree.nodes.column[node])
        candidates = [self._candidate(j, rows, scores[j], members, np.nan) for j in columns]
        winner = columns.index(tree.nodes.column[node])
        candidates[winner] = self._as_it_stands(tree, node)
        return Search(self._criterion, candidates, winner, self.reason, len(scores) - len(columns))

    def _as_it_stands(self, tree: Tree, node: int) -> Candidate:
        """The node's own test, with the missing values where it sends them."""
        describer = Describer(tree, self.training.schema, "", None)
        children = list(tree.children(node))
        conditions = list(map(describer.condition, children))
        counts = tree.summary[children]
        lines = np.column_stack([tree.nodes.weight[children], counts[:, 0]]) if tree.regression else counts
        return Candidate(
            column=conditions[0].column.name,
            test=str(conditions[0]),
            branches=dict(zip(map(str, conditions), lines.tolist(), strict=True)),
            score=float(tree.saved(tree.impurity(entropy=True))[node] / tree.nodes.weight[node]),
            **({} if tree.regression else criteria.figures(counts, 0.0)),  # type: ignore[arg-type]
        )


def why_it_won(criterion: str, candidates: list[Candidate], winner: int, among: str = "") -> str:
    best = candidates[winner]
    others = [other for i, other in enumerate(candidates) if i != winner and other.score is not None]
    start = f"It has the highest {criterion}, {best.score:.3g}{among}."
    if not others:
        return f"{start} No other test qualifies."
    runner_up = max(others, key=lambda other: other.score or 0.0)
    if np.isclose(runner_up.score or 0.0, best.score or 0.0, rtol=1e-6, atol=0):
        return f"{start} It ties with {runner_up.test}, and comes first."
    return f"{start} Next is {runner_up.test}, with {runner_up.score:.3g}."
