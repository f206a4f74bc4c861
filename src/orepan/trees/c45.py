"""C4.5."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import N_JOBS, Setting
from orepan.data.target import Target
from orepan.trees.base import TreeClassifier
from orepan.trees.engine.growing import NO_DEPTH_LIMIT, grow_tree
from orepan.trees.engine.kernels.layout import EACH, SMALL, Policy
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.thresholds import at_training_value
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.replay import Replay
from orepan.trees.pruning.pessimistic import collapse, prune_pessimistically

# Both from release 8 of C4.5.
_SIDE_SHARE = 0.1  # of a node's known weight for each class, on each side of a numeric cut
_MANY_VALUES = 0.3  # categories for each row, from which a column's gain is too flattering to be averaged


@dataclass(eq=False, repr=False)
class C45Classifier(TreeClassifier):
    """C4.5, release 8 (Quinlan 1993, *C4.5: Programs for Machine Learning*).

    It grows the trees of Weka's J48, except that it can cut between values closer than 1e-5.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the pessimistic error estimate. Smaller values prune more.
    min_samples_leaf : float, default=2
        The weight that at least two branches of a test must have.
    prune : bool, default=True
        Prune by the estimated errors. If False, only subtrees that do not lower the training error are removed.
    subtree_raising : bool, default=True
        Whether pruning may replace a test by its heaviest branch.
    missing : {"blend", "heaviest", "branch"}, default="blend"
        Where a row with a missing value goes. "blend" sends a part of it down every branch. "heaviest" does so in
        training, and takes the heaviest branch at prediction. "branch" adds a branch for missing values to the tests on
        columns that had any in training.
    n_jobs : int, optional
        Threads to use; every core by default.

    Examples
    --------
    >>> from orepan.datasets import load_weather
    >>> table = load_weather()
    >>> print(C45Classifier().fit(table.drop(columns="play"), table["play"]).to_text())
    outlook = sunny
    |   humidity = high: no (3 rows, 100% right)
    |   humidity = normal: yes (2 rows, 100% right)
    outlook = overcast: yes (4 rows, 100% right)
    outlook = rainy
    |   windy = true: no (2 rows, 100% right)
    |   windy = false: yes (3 rows, 100% right)
    """

    confidence: float = 0.25
    min_samples_leaf: float = 2
    prune: bool = True
    subtree_raising: bool = True
    missing: str = "blend"
    n_jobs: int | None = None

    settings = (
        Setting("confidence", "Smaller values prune more.", float, 1e-6, 0.5),
        Setting("min_samples_leaf", "Rows that at least two branches of a test must have.", float, 1),
        Setting("prune", "Prune by estimated errors.", bool),
        Setting("subtree_raising", "Let pruning replace a test by its heaviest branch.", bool),
        Setting("missing", "Where a missing value goes.", choices=("blend", "heaviest", "branch")),
        N_JOBS,
    )
    _keeps_unused_categories = True

    @property
    def _missing_policy(self) -> str:
        return self.missing

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        table = training.ranked
        rows = training.rows
        many_values = _MANY_VALUES * float(rows.weight.sum()) - SMALL
        if (table.nominal & (table.n_values >= many_values)).all():
            many_values = np.inf  # Else no column would be left to average.
        policy = Policy(
            entropy=True,
            nominal_test=EACH,
            min_leaf=float(self.min_samples_leaf),
            max_depth=NO_DEPTH_LIMIT,
            min_errors=SMALL,
            tolerance=SMALL,
            side_share=_SIDE_SHARE / target.n_declared,
            search_cost=1.0,
            gain_ratio=True,
            most_copies=np.inf,
            missing_branch=self.missing == "branch",
            many_values=many_values,
        )
        tree = grow_tree(training, rows, policy, at_training_value, threads)
        log.grew(tree, Replay(training, policy, at_training_value))
        # C4.5 does this even when it does not prune.
        tree = collapse(tree, log)
        if self.prune:
            tree = prune_pessimistically(tree, training, rows, self.confidence, self.subtree_raising, log)
        return tree.toward_heaviest() if self.missing == "heaviest" else tree
