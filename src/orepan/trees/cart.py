"""CART."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Bunch

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import n_threads, thread_map
from orepan.data.target import Target
from orepan.stats.association import MANY_CATEGORIES
from orepan.trees.base import BaseTree, TreeClassifier, TreeRegressor
from orepan.trees.engine.growing import NO_DEPTH_LIMIT, grow_tree
from orepan.trees.engine.kernels.layout import ONE, SUBSET, NodeRows, Policy
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.replay import Replay
from orepan.trees.pruning.cost_complexity import PruningPath

_FOLDS = 5
_ROUNDING = 1e-9  # relative: losses this close are equal

MAX_LEAVES = Setting("max_leaves", "Prune until the tree has at most this many leaves.", int, 1, choices=(None,))
_SETTINGS = (
    Setting("max_depth", "Most tests on one path.", int, 1, 2**31, (None,)),
    MAX_LEAVES,
    Setting("min_samples_leaf", "Rows that each branch must have.", float, 1),
    Setting("nominal_split", "Test for any subset of categories, or for one.", choices=("subset", "one")),
    Setting("ccp_alpha", "The penalty for each leaf, or how to choose it.", float, 0, choices=("cv", "1se")),
    RANDOM_STATE,
    N_JOBS,
)

# Binary tests by plain gain. Less than half a row's worth of error is only slivers of rows with missing
# values, and not worth a test; the tolerance is just above the rounding error of a scan. Without a limit on
# copies, work would grow exponentially with depth where many cells are missing.
CART_POLICY = Policy(
    entropy=False,
    nominal_test=SUBSET,
    min_leaf=1.0,
    max_depth=NO_DEPTH_LIMIT,
    min_errors=0.5,
    tolerance=1e-10,
    side_share=0.0,
    search_cost=0.0,
    gain_ratio=False,
    most_copies=20.0,
    many_values=np.inf,
    charged_from=float(MANY_CATEGORIES),
)


@dataclass(eq=False, repr=False, kw_only=True)
class _CART(BaseTree):
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_leaf: float = 1
    nominal_split: str = "subset"
    ccp_alpha: float | str = 0.0
    random_state: int | None = 0
    n_jobs: int | None = None

    settings: ClassVar[tuple[Setting, ...]] = _SETTINGS

    @property
    def _entropy(self) -> bool:
        return False

    @property
    def _policy(self) -> Policy:
        return CART_POLICY._replace(
            entropy=self._entropy,
            nominal_test=ONE if self.nominal_split == "one" else SUBSET,
            min_leaf=float(self.min_samples_leaf),
            max_depth=int(self.max_depth or NO_DEPTH_LIMIT),
        )

    def _grow(self, training: Training, rows: NodeRows, threads: int) -> Tree:
        return grow_tree(training, rows, self._policy, near_midpoint, threads)

    def _unpruned(self, training: Training, target: Target, threads: int) -> Tree:
        return self._grow(training, training.rows, threads)

    def _path(self, tree: Tree) -> PruningPath:
        return PruningPath.of(tree, tree.impurity(self._entropy))

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        tree = self._grow(training, training.rows, threads)
        log.grew(tree, Replay(training, self._policy, near_midpoint))
        too_large = tree.n_leaves > (self.max_leaves or np.inf)
        if self.ccp_alpha == 0 and not too_large:
            return tree
        path = self._path(tree)
        alphas = path.candidates(self.max_leaves)
        if isinstance(self.ccp_alpha, str):
            return path.at(self._cross_validate(training, alphas, threads), log)
        least_alpha = alphas[0] if too_large else 0.0
        return path.at(max(self.ccp_alpha, least_alpha), log)

    def _cross_validate(self, training: Training, alphas: np.ndarray, threads: int) -> float:
        """The largest of `alphas` with the least held-out loss, or with "1se" within one standard error of it."""
        if len(alphas) == 1:
            return alphas[0]
        weight = training.rows.weight
        fold = training.folds(_FOLDS, self.random_state)
        n_folds = fold.max() + 1

        def mean_losses(held_out: int) -> np.ndarray:
            tree = self._grow(training, training.subset(fold != held_out), 1)
            rows = np.flatnonzero(fold == held_out)
            return self._path(tree).total(held_out_loss(tree, training, rows), alphas) / weight[rows].sum()

        losses = np.array(thread_map(mean_losses, range(n_folds), threads))
        mean = losses.mean(axis=0)
        standard_error = losses[:, mean.argmin()].std(ddof=1) / np.sqrt(n_folds) if self.ccp_alpha == "1se" else 0.0
        as_good = mean <= mean.min() + standard_error + _ROUNDING * mean.max()
        return alphas[as_good][-1]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The `ccp_alphas` at which the tree shrinks, with the `impurities` and `n_leaves` that remain."""
        training, _ = self._prepare(X, y, sample_weight)
        tree = self._grow(training, training.rows, n_threads(self.n_jobs))
        path = self._path(tree)
        return Bunch(
            ccp_alphas=path.alphas,
            impurities=path.total(tree.impurity(self._entropy), path.alphas) / tree.nodes.weight[0],
            n_leaves=path.n_leaves(path.alphas).astype(int),
        )


def held_out_loss(tree: Tree, training: Training, rows: np.ndarray) -> np.ndarray:
    """What each node, as a leaf, would get wrong of `rows`: misclassified weight, or squared error."""
    if not tree.regression:
        counts = training.class_counts(tree, rows)
        return counts.sum(axis=1) - counts[np.arange(len(tree)), tree.label]
    # A node's squared error follows from its rows' weight, sum and sum of squares. They are taken about the root's
    # mean, so that large targets do not cancel.
    centre = tree.answer[0, 0]
    weight, total, squares = training.moments(tree, rows, centre)
    prediction = tree.answer[:, 0] - centre
    return squares - 2 * prediction * total + prediction * prediction * weight


@dataclass(eq=False, repr=False, kw_only=True)
class CARTClassifier(TreeClassifier, _CART):
    """CART for classes (Breiman, Friedman, Olshen and Stone 1984, *Classification and Regression Trees*).

    Tests are binary, and missing values go down both branches as in C4.5. By default the tree is fully grown.

    Parameters
    ----------
    criterion : {"gini", "entropy"}, default="gini"
    max_depth : int, optional
        The largest number of tests on one path. By default there is no limit.
    max_leaves : int, optional
        Prune along the cost-complexity path until the tree has at most this many leaves.
    min_samples_leaf : float, default=1
        The weight that each branch must have.
    nominal_split : {"subset", "one"}, default="subset"
        Whether a test may ask for any subset of categories, or for just one.
    ccp_alpha : float, "cv" or "1se", default=0.0
        The alpha of cost-complexity pruning, as in scikit-learn. "cv" takes the alpha with the least error in five-fold
        cross-validation, and "1se" the highest alpha within one standard error of that.
    random_state : int or None, default=0
        The seed for the folds that choose `ccp_alpha`.
    n_jobs : int, optional
        Threads to use; every core by default.

    Examples
    --------
    >>> CARTClassifier().fit([[1], [2], [4], [5]], ["a", "a", "b", "b"]).rules()
    if x0 <= 3 then y = a (2 rows, 100% right)
    if x0 > 3 then y = b (2 rows, 100% right)
    """

    criterion: str = "gini"

    settings = (Setting("criterion", "The impurity that tests lower.", choices=("gini", "entropy")), *_SETTINGS)

    @property
    def _entropy(self) -> bool:
        return self.criterion == "entropy"


class CARTRegressor(TreeRegressor, _CART):
    """CART for regression, by squared error.

    It has the parameters of `CARTClassifier`, except `criterion`.

    Examples
    --------
    >>> CARTRegressor().fit([[1], [2], [4], [5]], [10, 10, 30, 30]).predict([[1.5], [float("nan")]])
    array([10., 20.])
    """
