"""Change a tree by hand, and score it only on rows that were set aside first."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from orepan._threads import n_threads
from orepan.data.schema import Schema
from orepan.data.target import check_target
from orepan.errors import OrepanError, suggest
from orepan.evaluation.fitting import fit_with
from orepan.evaluation.splitters import inner_folds
from orepan.formatting import quote
from orepan.io.column import Column
from orepan.io.frames import as_frame
from orepan.io.kinds import Kind
from orepan.io.values import label, match, same_values
from orepan.trees.base import BaseTree
from orepan.trees.c45 import C45Classifier
from orepan.trees.cart import CARTClassifier, CARTRegressor
from orepan.trees.engine.kernels.layout import BLEND
from orepan.trees.engine.ranking import rank_table
from orepan.trees.engine.splits import Split, WeightedRows, assemble, graft, split_at
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Candidate, Log
from orepan.trees.inspection.replay import describe_split

_FOLDS = 4  # of which one is set aside


@dataclass(frozen=True, eq=False)
class HeldOut:
    X: pd.DataFrame
    y: pd.Series


class TreeEditor:
    """Edit a tree by hand, and score each version on held-out rows.

    It holds out a quarter of the rows, and fits `learner` on the others. Nodes are numbered level by level, as
    `to_text` shows. An edit renumbers the nodes that come after it.

    Parameters
    ----------
    learner : tree estimator
        A learner of one tree, such as `C45Classifier()`. Copies of it are fitted.
    X : table or array
        The input columns.
    y : array
        The target.
    held_out : array of bool, optional
        True for each row to hold out, in place of a random quarter.
    random_state : int or None, default=0
        The seed that picks the held-out rows.
    groups : array, optional
        A label for each row. A group is either held out or trained on as a whole.

    Examples
    --------
    >>> from orepan.datasets import load_penguins
    >>> from orepan.trees import C45Classifier
    >>> X = load_penguins()
    >>> editor = TreeEditor(C45Classifier(), X.drop(columns="species"), X["species"])
    >>> editor.force(0, "island").cut(1).to_text().splitlines()[0]  # doctest: +ELLIPSIS
    '[1] island = Biscoe: Gentoo (...)'
    """

    def __init__(
        self, learner: BaseTree, X: Any, y: Any, held_out: Any = None, random_state: int | None = 0, groups: Any = None
    ) -> None:
        if not isinstance(learner, BaseTree):
            raise OrepanError(f"Only a learner of one tree can be edited, not {type(learner).__name__}.")
        frame = as_frame(X)
        y = check_target(y, len(frame))
        if held_out is None:
            held_out = _one_fold(frame, y, not is_classifier(learner), groups, random_state)
        aside = np.asarray(held_out, bool)
        if aside.shape != (len(frame),) or aside.all() or not aside.any():
            raise OrepanError("Editing needs rows to learn from and rows to set aside: held_out has a flag for each.")
        self.held_out = HeldOut(frame[aside], y[aside])
        self._places = np.flatnonzero(~aside)
        self.labels = frame.index
        groups = None if groups is None else np.asarray(groups)[~aside]
        self._training, self._target = clone(learner)._prepare(frame[~aside], y[~aside], None, groups)
        self._history = [fit_with(clone(learner), frame[~aside], y[~aside], None, groups)]

    @property
    def model(self) -> BaseTree:
        """The tree as it now stands: it predicts, saves and exports like any other."""
        return self._history[-1]

    def score(self) -> float:
        """Accuracy, or R squared, on the rows that were set aside."""
        return float(self.model.score(self.held_out.X, self.held_out.y))

    def to_text(self) -> str:
        """The tree as indented lines, with each node's number."""
        return self.model.describer().to_text(numbered=True)

    def undo(self) -> "TreeEditor":
        """Take back the last edit, if there is one."""
        self._history = self._history[:-1] or self._history
        return self

    def cut(self, node: int) -> "TreeEditor":
        """Make `node` a leaf."""
        tree = self.model.tree_
        return self._adopt(tree.cut(np.arange(len(tree)) == self._checked(node)))

    def regrow(self, node: int) -> "TreeEditor":
        """Let the learner grow and prune a subtree at `node`, from the rows that reach it."""
        rows = self._rows_at(self._checked(node))
        if not len(rows.index):
            raise OrepanError(f"No row reaches node {node}, so nothing can grow there.")
        return self._adopt(graft(self.model.tree_, node, self._subtree(rows)))

    def rows(self, node: int) -> np.ndarray:
        """The places in X of the training rows that reach `node`, wholly or in part."""
        return self._places[self._rows_at(self._checked(node)).index]

    def candidates(self, node: int) -> list[Candidate]:
        """The test that `force` would make on each column that can split the node, the highest gain first."""
        rows = self._rows_at(self._checked(node))
        if len(rows.index) < 2:
            return []
        candidates = []
        charges = self._charges(rows)
        for name in self._training.schema.names:
            split = self._split(rows, name, None, None)
            counts, _ = split.counts(self._training, rows)
            if np.count_nonzero(counts.any(axis=1)) < 2:
                continue
            candidate = describe_split(self._training, split, rows)
            score = candidate.gain if is_classifier(self.model) else _variance_removed(counts, rows)
            if (charge := charges.get(name)) and candidate.gain is not None and candidate.split_info:
                net = candidate.gain - charge
                candidate = replace(candidate, charge=charge, gain=net, gain_ratio=net / candidate.split_info)
            candidates.append(replace(candidate, score=score))
        return sorted(candidates, key=lambda candidate: -(candidate.score or 0.0))

    def _charges(self, rows: WeightedRows) -> dict[str, float]:
        """By column, what C4.5 takes off a gain for the number of cuts that it could choose from."""
        if not isinstance(self.model, C45Classifier):
            return {}
        self._grow(self.model, rows, self._training.schema, slice(None), log := Log())
        assert log.grown is not None
        tree, search_at = log.grown
        search = search_at(tree, np.zeros(len(tree), bool)).get(0)
        return {candidate.column: candidate.charge for candidate in search.candidates} if search else {}

    def force(self, node: int, column: str, threshold: Any = None, categories: Any = None) -> "TreeEditor":
        """Test `column` at `node`, and let the learner grow and prune each branch anew.

        A numeric column is cut at `threshold`, or else at its best. A nominal one sends `categories` one way
        and the rest another, or else gets a branch for each.
        """
        rows = self._rows_at(self._checked(node))
        training = self._training
        split = self._split(rows, column, threshold, categories)
        n_branches = split.n_branches(training.schema.columns[split.column])
        branch = split.branches(training.columns[split.column, rows.index])
        on_missing = BLEND
        if self.model._missing_policy == "branch" and training.ranked.has_missing[split.column]:
            branch[branch == BLEND] = n_branches
            on_missing = n_branches
            n_branches += 1
        children = rows.by_branch(branch, n_branches)
        if sum(len(child_rows.index) > 0 for child_rows in children) < 2:
            raise OrepanError(f"That test on {quote(column)} does not part the rows at node {node}. Try another.")
        subtree = self._stump(split, rows, children, on_missing)
        # In level order the root's children keep their numbers, whatever is grafted below them.
        for child, child_rows in enumerate(children, 1):
            if len(child_rows.index):
                subtree = graft(subtree, child, self._subtree(child_rows))
        return self._adopt(graft(self.model.tree_, node, subtree))

    def _stump(self, split: Split, rows: WeightedRows, children: list[WeightedRows], on_missing: int) -> Tree:
        """One test, with a leaf for each of `children`."""
        nodes = [rows, *children]
        stump = assemble(
            splits=[split, *(None for _ in children)],
            n_children=[len(children), *(0 for _ in children)],
            weight=[node_rows.weight.sum() for node_rows in nodes],
            summary=np.array([node_rows.summary(self._training) for node_rows in nodes]),
            regression=not self._training.ranked.n_classes,
        )
        stump.nodes.on_missing[0] = on_missing
        return stump.toward_heaviest() if self.model._missing_policy == "heaviest" else stump

    def _adopt(self, tree: Tree) -> "TreeEditor":
        self._history = [*self._history, copy(self.model)]  # A copy of the editor keeps its own.
        self.model.tree_ = tree
        return self

    def _checked(self, node: int) -> int:
        if not 0 <= node < len(self.model.tree_):
            raise OrepanError(f"There is no node {node}. The tree has nodes 0 to {len(self.model.tree_) - 1}.")
        return node

    def _rows_at(self, node: int) -> WeightedRows:
        tree = self.model.tree_
        training = self._training
        path = [node]
        while path[-1]:
            path.append(tree.parent[path[-1]])
        rows = WeightedRows(training.rows.index, training.rows.weight)
        # With "heaviest", `on_missing` holds only at prediction: in training such rows were blended.
        has_missing_branches = self.model._missing_policy == "branch" or tree.routes_missing
        for parent, child in pairwise(reversed(path)):
            values = training.columns[tree.nodes.column[parent], rows.index]
            on_missing = tree.nodes.on_missing[parent] if has_missing_branches else BLEND
            branch = split_at(tree, parent).branches(values, on_missing)
            siblings = tree.children(parent)
            rows = rows.by_branch(branch, len(siblings))[siblings.index(child)]
        return rows

    def _subtree(self, rows: WeightedRows) -> Tree:
        return self._grow(self.model, rows, self._training.schema, slice(None))

    def _grow(
        self, learner: BaseTree, rows: WeightedRows, schema: Schema, columns: slice | list[int], log: Log | None = None
    ) -> Tree:
        """What `learner` builds from `rows` and `columns`, which `schema` describes."""
        whole = self._training
        threads = n_threads(learner.n_jobs)
        target = replace(self._target, values=self._target.values[rows.index])
        values = whole.columns[columns].take(rows.index, axis=1)
        subset = rank_table(schema, values, target.values, whole.ranked.n_classes, rows.weight, threads)
        subset.ranked.has_missing[:] = whole.ranked.has_missing[
            columns
        ]  # The same columns get a branch for missing values.
        subset = replace(subset, groups=None if whole.groups is None else whole.groups[rows.index])
        return learner._build(subset, target, threads, log or Log())

    def _split(self, rows: WeightedRows, name: str, threshold: Any, categories: Any) -> Split:
        """The test that the arguments of `force` ask for."""
        schema = self._training.schema
        j = match([name], schema.names)[0]
        if j < 0:
            raise OrepanError(f"There is no column {quote(name)}. {suggest(name, schema.names)}")
        column = schema.columns[j]
        if column.nominal:
            if threshold is not None:
                raise OrepanError(f"{quote(name)} is {column.kind}, so it takes categories.")
            return Split(j, members=() if categories is None else _category_codes(column, name, categories))
        if categories is not None:
            raise OrepanError(f"{quote(name)} is {column.kind}, so it takes a threshold.")
        if threshold is None:
            return Split(j, self._best_threshold(rows, j))
        return Split(j, _encoded_threshold(column, name, threshold))

    def _best_threshold(self, rows: WeightedRows, j: int) -> float:
        """Infinite if the column offers no cut, so that the test parts nothing."""
        if not len(rows.index):
            return np.inf
        learner = (
            CARTClassifier(criterion="entropy", max_depth=1)
            if is_classifier(self.model)
            else CARTRegressor(max_depth=1)
        )
        column = self._training.schema.columns[j]
        stump = self._grow(learner, rows, Schema((column,), True), [j])
        return np.inf if len(stump) == 1 else float(stump.nodes.threshold[0])


def _one_fold(frame: pd.DataFrame, y: pd.Series, regression: bool, groups: Any, seed: int | None) -> np.ndarray:
    target = y.to_numpy() if regression else pd.factorize(y)[0]
    points = Schema.learn(frame).points(frame)
    return inner_folds(points, target, regression, groups, _FOLDS, np.random.default_rng(seed)) == 0


def _variance_removed(counts: np.ndarray, rows: WeightedRows) -> float:
    """`counts` has each branch's weight and sum."""
    weight, total = counts[counts[:, 0] > 0].T
    between_branches = (total**2 / weight).sum() - total.sum() ** 2 / weight.sum()
    return float(between_branches / rows.weight.sum())


def _category_codes(column: Column, name: str, categories: Any) -> tuple[int, ...]:
    """Of one category or several. `name` is the column's, as the user spelled it."""
    labels = list(map(label, np.array(categories, object).ravel()))
    codes = same_values(labels, column.categories)
    for text, code in zip(labels, codes, strict=True):
        if code < 0:
            raise OrepanError(f"{quote(name)} has no category {quote(text)}. {suggest(text, column.categories)}")
    return tuple(sorted(set(codes)))


def _encoded_threshold(column: Column, name: str, threshold: Any) -> float:
    try:
        return float(column.encode(pd.Series([threshold], dtype=object))[0])
    except OrepanError:
        wanted = "date such as 2024-01-31" if column.kind is Kind.DATE else "number"
        raise OrepanError(f"The threshold on {quote(name)} must be a {wanted}, not {quote(threshold)}.") from None
