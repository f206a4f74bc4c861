"""The compact tree, for classes and for numbers."""

from dataclasses import dataclass, replace

import numpy as np

from orepan._settings import N_JOBS, RANDOM_STATE
from orepan.data.decision import has_rare_class
from orepan.data.target import Target
from orepan.trees.base import BaseTree, TreeClassifier
from orepan.trees.cart import CART_POLICY, MAX_LEAVES, CARTRegressor
from orepan.trees.compact import sizing
from orepan.trees.compact.gaps import Filled
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.kernels.layout import Policy
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.replay import Review
from orepan.trees.pruning.cost_complexity import PruningPath

# A larger table gains little from a teacher, and cross-validation can size its tree.
_MOST_TAUGHT_ROWS = 10_000
_FACTOR_FOR_RARE = 3  # A rare class has few rows even in a large table.
_MOST_TAUGHT_PROBABILITIES = 200_000  # rows times classes


class _CompactTree(BaseTree):
    max_leaves: int | None
    _policy: Policy
    _uses_date_parts = True

    def _grown(self, training: Training, threads: int) -> sizing.Grown:
        raise NotImplementedError

    def _unpruned(self, training: Training, target: Target, threads: int) -> Tree:
        return grow_tree(training, training.rows, self._policy, near_midpoint, threads)

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        filled = Filled.of(training, threads)
        grown = self._grown(filled.training, threads)
        path = PruningPath.of_gains(grown.tree, grown.gain)
        alpha = grown.alpha
        if self.max_leaves is not None:
            alpha = max(alpha, path.least_alpha(self.max_leaves))
        if log.recording:
            whole = filled.restore(grown.tree)
            path = PruningPath(replace(whole, source=None), path.effective_alpha[whole.numbers])
            reason = f"It was chosen on {grown.chosen_on}, so it need not lead in these figures."
            log.grew(path.tree, Review(training, self._policy, near_midpoint, reason=reason))
            return replace(path.at(alpha, log), shrinkage=sizing.SHRINKAGE)
        return replace(filled.restore(path.at(alpha)), shrinkage=sizing.SHRINKAGE)


@dataclass(eq=False, repr=False)
class CompactTreeClassifier(TreeClassifier, _CompactTree):
    """A small tree, sized by the quality of its probabilities.

    It is grown on the probabilities of a forest, and pruned by cost complexity (Breiman and others 1984). Its counts
    are those of the real rows, and a small leaf's probabilities are shrunk toward its parent's (Agarwal and others
    2022). Each test learns where missing values go.

    Parameters
    ----------
    max_leaves : int, optional
        Prune until the tree has at most this many leaves.
    random_state : int or None, default=0
    n_jobs : int, optional
        Threads to use; every core by default.

    Examples
    --------
    >>> from orepan.datasets import load_penguins
    >>> table = load_penguins()
    >>> model = CompactTreeClassifier(max_leaves=3).fit(table.drop(columns="species"), table["species"])
    >>> print(model.to_text())
    flipper_length_mm <= 206.5
    |   bill_length_mm <= 43.35: Adelie (151 rows, 96% right)
    |   bill_length_mm > 43.35: Chinstrap (63 rows, 92% right)
    flipper_length_mm > 206.5: Gentoo (130 rows, 94% right)
    """

    max_leaves: int | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (MAX_LEAVES, RANDOM_STATE, N_JOBS)

    _policy = CART_POLICY._replace(entropy=True)
    _grows_on_class_weights = False  # It has a leaf for each level of risk, whatever the decision.

    def _grown(self, training: Training, threads: int) -> sizing.Grown:
        n_rows = len(training.rows.index)
        is_rare = has_rare_class(np.bincount(training.ranked.target.astype(np.int64)))
        most_rows = _MOST_TAUGHT_ROWS * (_FACTOR_FOR_RARE if is_rare else 1)
        is_taught = n_rows <= most_rows and n_rows * training.ranked.n_classes <= _MOST_TAUGHT_PROBABILITIES
        grow = sizing.by_teacher if is_taught else sizing.by_cross_validation
        return grow(training, self._policy, self.random_state, threads)


@dataclass(eq=False, repr=False, kw_only=True)
class CompactTreeRegressor(_CompactTree, CARTRegressor):
    """The smallest regression tree whose cross-validated error is within one standard error of the best.

    The values in its leaves are shrunk toward their parents', and each test learns where missing values go. It has the
    parameters of `CARTRegressor`, with the defaults `min_samples_leaf=3` and `ccp_alpha="1se"`.

    Examples
    --------
    >>> X = [[x] for x in range(40)]
    >>> CompactTreeRegressor().fit(X, [10] * 20 + [30] * 20).get_n_leaves()
    2
    """

    min_samples_leaf: float = 3
    ccp_alpha: float | str = "1se"

    def _grown(self, training: Training, threads: int) -> sizing.Grown:
        if isinstance(self.ccp_alpha, str):
            frugal = self.ccp_alpha == "1se"
            return sizing.by_cross_validation(training, self._policy, self.random_state, threads, frugal)
        tree = self._grow(training, training.rows, threads)
        return sizing.Grown(tree, tree.saved(tree.errors), self.ccp_alpha)
