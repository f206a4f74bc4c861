"""Change a tree by hand, and score it only on rows that were set aside first."""

from copy import copy
from dataclasses import dataclass, replace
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
from orepan.io.frames import as_frame
from orepan.io.kinds import Kind
from orepan.io.values import label, match
from orepan.trees.base import BaseTree
from orepan.trees.cart import CARTClassifier, CARTRegressor
from orepan.trees.engine.kernels.layout import BLEND
from orepan.trees.engine.ranking import rank_table
from orepan.trees.engine.splits import Split, Weighted, assemble, graft, split_at
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Candidate, Log
from orepan.trees.inspection.replay import describe_split


@dataclass(frozen=True, eq=False)
class HeldOut:
    X: pd.DataFrame
    y: pd.Series


class TreeEditor:
    """Sets a quarter of the rows aside, fits `learner` on the others, and takes edits.

    Nodes are numbered level by level, as `to_text` shows, and an edit renumbers those after it. `held_out`
    marks other rows to set aside. Rows with one label in `groups` stay on one side.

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
            regression = not is_classifier(learner)
            target = y.to_numpy() if regression else pd.factorize(y)[0]
            random = np.random.default_rng(random_state)
            held_out = inner_folds(Schema.learn(frame).points(frame), target, regression, groups, 4, random) == 0
        if (aside := np.asarray(held_out, bool)).shape != (len(frame),) or aside.all() or not aside.any():
            raise OrepanError("Editing needs rows to learn from and rows to set aside: held_out has a flag for each.")
        self.held_out = HeldOut(frame[aside], y[aside])
        self._places = np.flatnonzero(~aside)
        self.labels = frame.index
        groups = None if groups is None else np.asarray(groups)[~aside]
        self._training, self._target = learner._prepare(frame[~aside], y[~aside], None, groups)
        self._history = [fit_with(clone(learner), frame[~aside], y[~aside], None, groups)]

    @property
    def model(self) -> BaseTree:
        """The tree as it now stands: it predicts, saves and exports like any other."""
        return self._history[-1]

    def score(self) -> float:
        """Accuracy, or R squared, on the rows that were set aside."""
        return float(self.model.score(self.held_out.X, self.held_out.y))

    def to_text(self) -> str:
        return self.model.describer().to_text(numbered=True)

    def undo(self) -> "TreeEditor":
        self._history = self._history[:-1] or self._history
        return self

    def cut(self, node: int) -> "TreeEditor":
        """Make `node` a leaf."""
        return self._adopt(self.model.tree_.cut(np.arange(len(self.model.tree_)) == self._checked(node)))

    def regrow(self, node: int) -> "TreeEditor":
        """Let the learner grow and prune a subtree at `node`, from the rows that reach it."""
        if not len((rows := self._rows_at(self._checked(node))).index):
            raise OrepanError(f"No row reaches node {node}, so nothing can grow there.")
        return self._adopt(
            graft(self.model.tree_, node, self._grow(self.model, rows, self._training.schema, slice(None)))
        )

    def rows(self, node: int) -> np.ndarray:
        """The places in X of the training rows that reach `node`, wholly or in part."""
        return self._places[self._rows_at(self._checked(node)).index]

    def candidates(self, node: int) -> list[Candidate]:
        """What `force` would test on each column that parts the rows, by falling gain or variance removed."""
        rows = self._rows_at(self._checked(node))
        found = []
        for name in self._training.schema.names if len(rows.index) > 1 else ():
            split = self._split(rows, name, None, None)
            counts = split.counts(self._training, rows)[0]
            if np.count_nonzero(counts.any(axis=1)) < 2:
                continue
            candidate = describe_split(self._training, split, rows)
            if not is_classifier(self.model):
                weight, total = counts[counts[:, 0] > 0].T
                removed = (total**2 / weight).sum() - total.sum() ** 2 / weight.sum()
            found.append(
                replace(
                    candidate, score=candidate.gain if is_classifier(self.model) else float(removed / rows.weight.sum())
                )
            )
        return sorted(found, key=lambda candidate: -(candidate.score or 0.0))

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
        if getattr(self.model, "missing", None) == "branch" and training.ranked.gappy[split.column]:
            branch[branch == BLEND] = n_branches
            on_missing = n_branches
            n_branches = n_branches + 1
        parts = rows.parts(branch, n_branches)
        if sum(len(part.index) > 0 for part in parts) < 2:
            raise OrepanError(f"That test on {quote(column)} does not part the rows at node {node}. Try another.")
        nodes = [rows, *parts]
        regression = not training.ranked.n_classes
        weights = [own.weight.sum() for own in nodes]
        summary = np.array([own.summary(training) for own in nodes])
        stump = assemble([split, *[None] * n_branches], [n_branches, *[0] * n_branches], weights, summary, regression)
        stump.nodes.on_missing[0] = on_missing
        if getattr(self.model, "missing", None) == "heaviest":
            stump = stump.toward_heaviest()
        for child, part in enumerate(parts, 1):
            if len(part.index):
                stump = graft(stump, child, self._grow(self.model, part, training.schema, slice(None)))
        return self._adopt(graft(self.model.tree_, node, stump))

    def _adopt(self, tree: Tree) -> "TreeEditor":
        self._history = [*self._history, copy(self.model)]  # A copy of the editor keeps its own.
        self.model.tree_ = tree
        return self

    def _checked(self, node: int) -> int:
        if not 0 <= node < len(self.model.tree_):
            raise OrepanError(f"There is no node {node}. The tree has nodes 0 to {len(self.model.tree_) - 1}.")
        return node

    def _rows_at(self, node: int) -> Weighted:
        tree = self.model.tree_
        training = self._training
        path = [node]
        while path[-1]:
            path.append(tree.parent[path[-1]])
        rows = Weighted(training.rows.index, training.rows.weight)
        for parent, child in zip(path[:0:-1], path[-2::-1], strict=True):
            values = training.columns[tree.nodes.column[parent], rows.index]
            learned_whole = getattr(self.model, "missing", None) == "branch"
            branch = split_at(tree, parent).branches(values, tree.nodes.on_missing[parent] if learned_whole else BLEND)
            rows = rows.parts(branch, len(tree.children(parent)))[tree.children(parent).index(child)]
        return rows

    def _grow(self, learner: BaseTree, rows: Weighted, schema: Schema, columns: Any) -> Tree:
        whole = self._training
        threads = n_threads(learner.n_jobs)
        target = replace(self._target, values=self._target.values[rows.index])
        values = whole.columns[columns].take(rows.index, axis=1)
        part = rank_table(schema, values, target.values, whole.ranked.n_classes, rows.weight, threads)
        part.ranked.gappy[:] = whole.ranked.gappy[columns]  # The same columns get a branch for missing values.
        part = replace(part, groups=None if whole.groups is None else whole.groups[rows.index])
        return learner._build(part, target, threads, Log())

    def _split(self, rows: Weighted, name: str, threshold: Any, categories: Any) -> Split:
        schema = self._training.schema
        if (j := match([name], schema.names)[0]) < 0:
            raise OrepanError(f"There is no column {quote(name)}. {suggest(name, schema.names)}")
        column = schema.columns[j]
        if (threshold if column.nominal else categories) is not None:
            raise OrepanError(
                f"{quote(name)} is {column.kind}, so it takes {'categories' if column.nominal else 'a threshold'}."
            )
        if column.nominal:
            labels = [] if categories is None else list(map(label, np.array(categories, object).ravel()))
            for text, code in zip(labels, codes := match(labels, column.categories), strict=True):
                if code < 0:
                    raise OrepanError(
                        f"{quote(name)} has no category {quote(text)}. {suggest(text, column.categories)}"
                    )
            return Split(j, members=tuple(sorted(set(codes))))
        if threshold is not None:
            try:
                value = column.encode(pd.Series([threshold], dtype=object))
            except OrepanError:
                wanted = "date such as 2024-01-31" if column.kind is Kind.DATE else "number"
                raise OrepanError(
                    f"The threshold on {quote(name)} must be a {wanted}, not {quote(threshold)}."
                ) from None
            return Split(j, float(value[0]))
        stump = (
            CARTClassifier(criterion="entropy", max_depth=1)
            if is_classifier(self.model)
            else CARTRegressor(max_depth=1)
        )
        best = self._grow(stump, rows, Schema((column,), True), [j]) if len(rows.index) else None
        return Split(j, np.inf if best is None or len(best) == 1 else float(best.nodes.threshold[0]))
