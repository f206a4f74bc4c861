"""Top-down induction with the user's own tests, criterion and pruner."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from orepan.data.model import Obstacle
from orepan.data.schema import Schema
from orepan.data.target import Target
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.frames import as_frame
from orepan.trees.base import TreeClassifier
from orepan.trees.cart import CART_POLICY
from orepan.trees.engine.growing import place_thresholds
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.splits import Split, WeightedRows, assemble
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.forms import TreesForm
from orepan.trees.inspection import criteria
from orepan.trees.inspection.log import Log, Search, Verdict
from orepan.trees.inspection.replay import describe_split, why_it_won

Criterion = Callable[[np.ndarray], float]

_CRITERIA: dict[str, Criterion] = {"gain": criteria.gain, "gain_ratio": criteria.gain_ratio, "gini": criteria.gini_gain}
_MOST_CUTS = 256  # of a numeric column at a node, evenly spread: each is a call into Python
_ROUNDING = 1e-12  # scores this close tie, and the first wins
_WHOLE_ROW = 1 - 1e-6


class Row(dict[Any, Any]):
    """A row for a test: `row["n"]`, `row.n`, or `row[0]` in an array."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the row has no column {quote(name)}")
        return self[name]


@dataclass(eq=False, repr=False)
class TDIDTClassifier(TreeClassifier):
    """Top-down induction of decision trees (Quinlan 1986), with any part replaced by plain Python.

    A model that holds functions cannot be saved or exported, as a file would have to hold code.

    Parameters
    ----------
    tests : dict from a name to a function, or a list of functions, optional
        Each takes a row and returns its outcome, or None if it is unknown. A test has a branch for each
        outcome. By default the table's own columns are tested.
    criterion : {"gain", "gain_ratio", "gini"} or a function, default="gain"
        A function takes the class weights of a test's branches, as branches x classes, and returns a score.
        The highest wins, and None bars the test. Classes are sorted, or in a Categorical's order.
    pruner : function, optional
        Asked at each test from the bottom up. It takes the node's class weights and those of its leaves
        (leaves x classes), and returns True to make the node a leaf.

    Examples
    --------
    >>> model = TDIDTClassifier(tests={"x is even": lambda row: row[0] % 2 == 0})
    >>> print(model.fit([[1], [2], [3], [4]], ["odd", "even", "odd", "even"]).to_text())
    x is even = False: odd (2 rows, 100% right)
    x is even = True: even (2 rows, 100% right)
    """

    tests: Mapping[str, Callable[[Row], Any]] | Sequence[Callable[[Row], Any]] | None = None
    criterion: str | Criterion = "gain"
    pruner: Callable[[np.ndarray, np.ndarray], bool] | None = None

    n_jobs = 1

    def _outcomes(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.tests is None:
            return frame
        named = dict(self.tests) if isinstance(self.tests, Mapping) else {test.__name__: test for test in self.tests}
        if len(named) < len(self.tests) or not named:
            raise OrepanError("Each test needs a name of its own. Pass a dict from names to functions.")
        rows = [Row(zip(frame.columns, row, strict=True)) for row in frame.itertuples(index=False, name=None)]
        outcomes = {str(name): pd.Categorical([test(row) for row in rows]) for name, test in named.items()}
        return pd.DataFrame(outcomes, index=frame.index)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
        frame, y, weight = super()._training_rows(X, y, sample_weight)
        return self._outcomes(frame), y, weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        super().fit(X, y, sample_weight, groups)
        if self.tests is not None:  # The schema is that of the outcomes, but callers ask about the input.
            self._input_schema = Schema.learn(as_frame(X).drop(columns=WEIGHT_COLUMN, errors="ignore"))
            self._describe_input(self._input_schema)
        return self

    def from_state(self, stored: dict[str, Any]) -> Self:
        if self.tests is not None:
            raise ValueError("a file holds no tests")
        return super().from_state(stored)

    def columns_needed(self) -> Schema:
        return super().columns_needed() if self.tests is None else self._input_schema

    def columns_used(self) -> list[str]:
        """The user's tests may read any column."""
        return super().columns_used() if self.tests is None else self._input_schema.names

    def reliance(self) -> np.ndarray | None:
        return super().reliance() if self.tests is None else None

    def export_form(self) -> TreesForm:
        form = super().export_form()
        return form if self.tests is None else replace(form, obstacles=frozenset({Obstacle.OWN_TESTS}))

    def _tested(self, X: Any) -> pd.DataFrame:
        return self._outcomes(super()._tested(X))

    def _encode(self, X: Any) -> np.ndarray:
        return super()._encode(self._tested(X))

    def _criterion(self) -> tuple[str, Criterion]:
        if callable(self.criterion):
            return getattr(self.criterion, "__name__", "score").replace("<lambda>", "score"), self.criterion
        if self.criterion not in _CRITERIA:
            raise OrepanError(
                f"There is no criterion {quote(self.criterion)}. {suggest(str(self.criterion), _CRITERIA)}"
            )
        return self.criterion.replace("_", " ").replace("gini", "Gini removed"), _CRITERIA[self.criterion]

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        splits: list[Split | None] = []
        n_children = []
        summaries = []
        searches = {}
        waiting = deque([WeightedRows(training.rows.index, training.rows.weight)])
        while waiting:
            rows = waiting.popleft()  # First in, first out gives the level order that `Tree` has.
            counts = rows.summary(training)
            summaries.append(counts)
            pure = counts.sum() - counts.max() < CART_POLICY.min_errors
            scored = {} if pure else dict(self._best_splits(training, rows))
            winner = _first_best(scored)
            if log.recording and counts.any():
                searches[len(splits)] = self._search(training, rows, scored, winner, pure)
            splits.append(winner)
            if winner is None:
                n_children.append(0)
                continue
            n_branches = winner.n_branches(training.schema.columns[winner.column])
            n_children.append(n_branches)
            branch = winner.branches(training.columns[winner.column, rows.index])
            waiting += rows.by_branch(branch, n_branches)
        weights = [counts.sum() for counts in summaries]
        tree = assemble(splits, n_children, weights, np.array(summaries), regression=False)
        log.grew(tree, lambda *_: searches)
        return self._prune(tree, log)

    def _best_splits(self, training: Training, rows: WeightedRows) -> Iterator[tuple[Split, float]]:
        """Each column's best test, if it has two branches of a whole row, with its score on the known rows."""
        _, criterion = self._criterion()
        for j, column in enumerate(training.schema.columns):
            if column.nominal:
                counts = Split(j).counts(training, rows)[0]
                thresholds = [None]
                stack = counts[None, counts.any(axis=1)]
            else:
                thresholds, stack = _cuts(training, j, rows)
            n_filled_branches = (stack.sum(axis=2) > _WHOLE_ROW).sum(axis=1)
            usable = np.flatnonzero(n_filled_branches > 1)
            if criterion in _CRITERIA.values():  # These score a whole stack in one call.
                scores = np.array(criterion(stack[usable]), float)
            else:
                scores = np.array([criterion(stack[i]) for i in usable], float)  # None becomes NaN.
            if not np.isnan(scores).all():
                best = int((scores >= np.nanmax(scores) - _ROUNDING).argmax())
                yield Split(j, thresholds[usable[best]]), float(scores[best])

    def _search(
        self, training: Training, rows: WeightedRows, scored: dict[Split, float], winner: Split | None, pure: bool
    ) -> Search:
        name = self._criterion()[0]
        candidates = [replace(describe_split(training, split, rows), score=score) for split, score in scored.items()]
        if winner is None:
            return Search(name, [], None, "All its rows have the same class." if pure else "No test is left.")
        place = list(scored).index(winner)
        return Search(name, candidates, place, why_it_won(name, candidates, place))

    def _prune(self, tree: Tree, log: Log) -> Tree:
        if self.pruner is None:
            return tree
        cut = np.zeros(len(tree), bool)
        leaves_below = {node: [node] for node in range(len(tree))}
        # Backwards, so that children are settled before their parent.
        for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
            below = [leaf for child in tree.children(node) for leaf in leaves_below.pop(child)]
            cut[node] = self.pruner(tree.summary[node].copy(), tree.summary[below])
            leaves_below[node] = [node] if cut[node] else below
            if log.recording:
                figures = {"training errors as a leaf": tree.errors[node], "of the subtree": tree.errors[below].sum()}
                log.verdicts.append(
                    Verdict(node, "cut" if cut[node] else "keep", tree.summary[node], figures, "The pruner says so.")
                )
        return tree.cut(cut)


def _first_best(scored: dict[Split, float]) -> Split | None:
    best = max(scored.values(), default=0.0)
    return next((split for split, score in scored.items() if score >= best - _ROUNDING), None)


def _cuts(training: Training, j: int, rows: WeightedRows) -> tuple[list[Any], np.ndarray]:
    """Thresholds, and the counts for each: cuts x 2 x classes."""
    values = training.columns[j, rows.index]
    n_classes = training.ranked.n_classes
    known = ~np.isnan(values)
    distinct = training.values[training.first_value[j] :][: training.ranked.n_values[j]]
    ranks, place = np.unique(np.searchsorted(distinct, values[known]), return_inverse=True)
    cells = place * n_classes + training.ranked.target[rows.index[known]].astype(np.int64)
    left = np.bincount(cells, rows.weight[known], len(ranks) * n_classes).reshape(-1, n_classes).cumsum(axis=0)
    n_cuts = _MOST_CUTS if len(ranks) > 1 else 0
    cuts = np.unique(np.linspace(0, len(ranks) - 2, n_cuts).round().astype(np.int64))
    thresholds = place_thresholds(training, j, ranks[cuts], ranks[cuts + 1], near_midpoint)
    return thresholds.tolist(), np.stack([left[cuts], left[-1:] - left[cuts]], axis=1)
