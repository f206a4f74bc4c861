"""ID3."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan.data.target import Target
from orepan.trees.base import TreeClassifier
from orepan.trees.cart import CART_POLICY
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.kernels.layout import EACH
from orepan.trees.engine.ranking import Training
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.replay import Replay
from orepan.trees.pruning.pessimistic import prune_pessimistically


@dataclass(eq=False, repr=False)
class ID3Classifier(TreeClassifier):
    """ID3 (Quinlan 1986, *Induction of Decision Trees*): split until a node is pure or no test is left.

    A nominal column gets a branch for each category, and an empty branch takes its parent's majority.
    Beyond the paper, a numeric column is cut in two, and missing values are blended as in C4.5.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio", "random"}, default="gain"
        How a test is chosen. The gain ratio is compared only among the tests of at least average gain.
    random_state : int or None, default=0
        Seed for the criterion "random".
    n_jobs : int, optional
        Threads to use; every core by default.
    confidence : float, optional
        Prune by C4.5's error estimate at this confidence level, without subtree raising. By default nothing is pruned.

    Examples
    --------
    >>> from orepan.datasets import load_weather
    >>> table = load_weather()
    >>> print(ID3Classifier().trace(table.drop(columns="play"), table["play"]).steps[0])
    all rows: Test outlook. It has the highest gain, 0.247. Next is humidity, with 0.152.
    """

    criterion: str = "gain"
    random_state: int | None = 0
    n_jobs: int | None = None
    confidence: float | None = None

    settings = (
        Setting("criterion", "How a test is chosen.", choices=("gain", "gain_ratio", "random")),
        Setting("confidence", "Prune as C4.5 does; smaller values prune more.", float, 1e-6, 0.5, (None,)),
        RANDOM_STATE,
        N_JOBS,
    )
    _keeps_unused_categories = True

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        policy = CART_POLICY._replace(
            entropy=True,
            nominal_test=EACH,
            gain_ratio=self.criterion == "gain_ratio",
            least_ratio=-1.0,  # ID3 goes on where nothing is gained, as in XOR.
            charged_from=np.inf,
            max_features=1 if self.criterion == "random" else 0,  # The best of one random column is that column.
        )
        seed = int(np.random.default_rng(self.random_state).integers(2**62))
        tree = grow_tree(training, training.rows._replace(seed=seed), policy, near_midpoint, threads)
        log.grew(tree, Replay(training, policy, near_midpoint, seed))
        if self.confidence is None:
            return tree
        return prune_pessimistically(tree, training, training.rows, self.confidence, raising=False, log=log)
