"""What every tree estimator shares: checking the input, predicting, and describing itself."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from orepan._threads import n_threads
from orepan.data.classifier import Classifier, decision_of
from orepan.data.decision import Decision
from orepan.data.estimator import TakesGroups
from orepan.data.explanation import Explanation
from orepan.data.identifiers import why_identifier
from orepan.data.model import Model, Size
from orepan.data.names import Name
from orepan.data.regressor import Regressor
from orepan.data.schema import Schema
from orepan.data.sections import Section
from orepan.data.target import Target, encode_classes, encode_numbers
from orepan.errors import IdentifierWarning
from orepan.formatting import quote
from orepan.trees.engine import state
from orepan.trees.engine.ranking import Training, rank_table
from orepan.trees.engine.tree import Tree, recounted
from orepan.trees.forms import TreesForm
from orepan.trees.inspection.conditions import joined
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.explaining import explain_tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.pictures import svg_of
from orepan.trees.inspection.rules import RuleList, rules_of
from orepan.trees.inspection.sections import leaf_rules_section, tree_section
from orepan.trees.inspection.segments import segments_section
from orepan.trees.inspection.tracing import Trace, make_trace


class BaseTree(TakesGroups, Model):
    """The base of the learners of one tree.

    A subclass supplies its `settings` and `_build`.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, as arrays with one item for each node.
    """

    _keeps_unused_categories: ClassVar[bool] = False
    _uses_date_parts: ClassVar[bool] = False  # C4.5, ID3 and CART give the trees of their books.
    n_jobs: int | None

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        """Grow and prune a tree, and tell `log` how."""
        raise NotImplementedError

    def _encode_target(self, y: Any) -> Target:
        raise NotImplementedError

    @property
    def _missing_policy(self) -> str:
        """Where a missing value goes: "blend", "heaviest" or "branch"."""
        return "blend"

    def _unpruned(self, training: Training, target: Target, threads: int) -> Tree:
        """The tree as it is grown, before any pruning."""
        log = Log()
        self._build(training, target, threads, log)
        assert log.grown is not None
        return log.grown.tree

    def _prepare(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> tuple[Training, Target]:
        frame, y, weight = self._training_rows(X, y, sample_weight)
        target = self._encode_target(y)
        schema = Schema.learn(frame, self._keeps_unused_categories)
        if self._uses_date_parts:
            schema = schema.with_date_parts(frame)
        n_classes = 0 if target.classes is None else len(target.classes)
        training = rank_table(schema, schema.encode(frame), target.values, n_classes, weight, n_threads(self.n_jobs))
        return replace(training, groups=self._training_groups(X, sample_weight, groups)), target

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn a tree.

        Parameters
        ----------
        X : frame or array
            Columns of numbers, text, booleans or dates, with or without missing cells.
        y : column or array
            The target. The order of a Categorical breaks ties between classes.
        sample_weight : array, optional
            How many rows each row stands for. By default the column `orepan_weight`, if X has it.
        groups : array, optional
            Rows with one label, such as a patient's, share their fold where the learner chooses its size.
        """
        training, target = self._prepare(X, y, sample_weight, groups)
        self.tree_ = self._learn(training, target, Log())
        self._set_schema(training.schema, target.name, target.classes)
        _warn_of_identifiers(training, self.tree_)
        return self

    def _learn(self, training: Training, target: Target, log: Log) -> Tree:
        return self._build(training, target, n_threads(self.n_jobs), log)

    def get_n_leaves(self) -> int:
        """The number of leaves, those that no training row reaches included."""
        check_is_fitted(self)
        return self.tree_.n_leaves

    def get_depth(self) -> int:
        """The number of tests on the longest path."""
        check_is_fitted(self)
        return self.tree_.depth

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the entropy, or squared error, that the tree's tests remove."""
        check_is_fitted(self)
        return self.schema_.by_source(self.tree_.importances(len(self.schema_.columns)))

    def describer(self) -> Describer:
        """The tree's branches and answers in the user's own words."""
        check_is_fitted(self)
        return Describer(self.tree_, self.schema_, self.target_name_, self._classes)

    def rules(self) -> RuleList:
        """One rule for each leaf, those that cover most training rows first."""
        return rules_of(self.describer())

    def explain(self, X: Any) -> list[Explanation]:
        """For each row: its path, the evidence at its end, and the smallest change that alters the answer."""
        frame = self._tested(X)
        return explain_tree(self.describer(), self.schema_.select(frame), self.schema_.encode(frame))

    def trace(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, hidden: Collection[str] = ()
    ) -> Trace:
        """Fit a copy of this learner, and return each step of its growing and pruning.

        Tests on the `hidden` columns are shown without their values.
        """
        copy = clone(self)
        log = Log(recording=True)
        training, target = copy._prepare(X, y, sample_weight, groups)
        training = replace(training, schema=training.schema.hiding(hidden))
        tree = copy._learn(training, target, log)
        return make_trace(log, Describer(tree, training.schema, target.name, target.classes))

    def _tested(self, X: Any) -> pd.DataFrame:
        """The columns that the tree's tests read."""
        check_is_fitted(self)
        return self._new_rows(X)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "image/svg+xml": svg_of(self.describer())}

    def to_text(self) -> str:
        """The tree as indented lines."""
        return self.describer().to_text()

    def describe(self, X: pd.DataFrame) -> list[Section]:
        describer = self.describer()
        positive = None if self._classes is None else decision_of(self).place_of_positive(self._classes)
        segments = segments_section(describer, positive, self._encode(X))
        return [tree_section(describer), segments, leaf_rules_section(describer)]

    def reasons(self, X: Any, positive: int | None = None) -> np.ndarray:
        """The conditions of each row's leaf."""
        texts = np.empty(len(self.tree_), object)
        for node, _, path in self.describer().walk():
            texts[node] = joined(path.values()) or "all rows"
        columns = self._encode(X)
        reasons = texts[self.tree_.leaves(columns)]
        reasons[self.tree_.blends(columns)] += " (a tested value is missing, so this is only its likeliest leaf)"
        return reasons

    def size(self) -> Size:
        return Size(self.get_n_leaves(), "leaves")

    def reliance(self) -> np.ndarray | None:
        return self.feature_importances_

    def export_form(self) -> TreesForm:
        return TreesForm(trees=[self.describer()], **self._form_basis())

    def _columns_read(self) -> list[str]:
        return [self.schema_.names[j] for j in self.tree_.tested]

    def to_state(self) -> dict[str, Any]:
        """What a model file holds: plain data and arrays."""
        return self._schema_state() | {"tree": state.arrays_of(self.tree_)}

    def from_state(self, stored: dict[str, Any]) -> Self:
        """Become the fitted model that `to_state` described, after checking it."""
        self._load_schema_state(stored, classifies=isinstance(self, ClassifierMixin))
        self.tree_ = state.restore(stored["tree"], self.schema_, self._classes)
        return self


def _warn_of_identifiers(training: Training, tree: Tree) -> None:
    for j in tree.tested:
        column = training.schema.columns[j]
        # Only the name is looked at first, as most columns need no more.
        is_suspect = Name.of(column.name).says_id and why_identifier(column.name, pd.Series(training.columns[j]))
        if column.identifies or is_suspect:
            text = f"The tree tests {quote(column.name)}, which looks like an identifier. Leave it out of X."
            warnings.warn(text, IdentifierWarning, stacklevel=3)


class TreeClassifier(Classifier, BaseTree):
    _grows_on_class_weights: ClassVar[bool] = True

    def _encode_target(self, y: Any) -> Target:
        return encode_classes(y)

    def _learn(self, training: Training, target: Target, log: Log) -> Tree:
        assert target.classes is not None
        costs = self.decision_.weights(target.classes)
        if costs is None or not self._grows_on_class_weights:
            return super()._learn(training, target, log)
        # Otherwise pruning would remove the tests that find the costly class.
        return recounted(
            super()._learn(training.reweighted(costs), target, log),
            training.columns,
            target.values,
            training.rows.weight,
        )

    def recount(self, X: Any, y: Any, weight: np.ndarray) -> bool:
        self.tree_ = recounted(self.tree_, self._encode(X), pd.Index(self._classes).get_indexer(y), weight)
        return True

    def describer(self) -> Describer:
        describer = super().describer()
        return replace(describer, tree=replace(self.tree_, costs=self._costs)) if self.decision_.costs else describer

    def from_state(self, stored: dict[str, Any]) -> Self:
        super().from_state(stored)
        if "decision" not in stored:  # Format 1 has none, but its counts say which class is the rarer.
            self.decision_ = Decision.of(pd.Series(self._classes), self.tree_.summary[0])
        return self

    def _likeliest(self, X: Any) -> np.ndarray:
        columns = self._encode(X)
        return np.take(self._classes, self.tree_.labels(columns, n_threads(self.n_jobs)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of `classes_`."""
        columns = self._encode(X)
        return self.tree_.answers(columns, n_threads(self.n_jobs))[:, np.argsort(self._classes)]


class TreeRegressor(Regressor, BaseTree):
    def _encode_target(self, y: Any) -> Target:
        return encode_numbers(y)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected value. Columns are matched by name; unseen categories count as missing."""
        columns = self._encode(X)
        return self.tree_.answers(columns, n_threads(self.n_jobs))[:, 0]
