"""Error on training rows and on held-out rows, as a tree gets larger."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from orepan._threads import n_threads
from orepan.data.dataset import Dataset
from orepan.evaluation.splitters import Splitter
from orepan.trees.base import BaseTree
from orepan.trees.cart import held_out_loss
from orepan.trees.engine.ranking import rank_table
from orepan.trees.pruning.cost_complexity import PruningPath

_SIZES = 40


def overfitting_curve(learner: BaseTree, data: Dataset, splitter: Splitter) -> dict[str, list[float]]:
    """The `leaves`, and the `training` and `validation` error at each, averaged over the splits.

    The learner's unpruned tree is cut back along its cost-complexity path. The error is the share
    misclassified, or the root mean squared error.
    """
    learner = clone(learner)
    whole, target = learner._prepare(data.X, data.y, None)
    threads = n_threads(learner.n_jobs)
    leaves_by_split = []
    training_errors = []
    validation_errors = []
    for train, test in splitter.split():
        values = target.values[train]
        columns = whole.columns.take(train, axis=1)
        subset = rank_table(whole.schema, columns, values, whole.ranked.n_classes, whole.rows.weight[train], threads)
        tree = learner._unpruned(subset, replace(target, values=values), threads)
        path = PruningPath.of(tree, tree.impurity(entropy=True))
        alphas = path.alphas[::-1]
        loss = held_out_loss(tree, whole, test) / len(test)
        leaves_by_split.append(path.n_leaves(alphas))
        training_errors.append(path.total(tree.errors, alphas) / len(train))
        validation_errors.append(path.total(loss, alphas))
    most_leaves = np.mean([leaves[-1] for leaves in leaves_by_split])
    sizes = np.unique(np.geomspace(1, most_leaves, _SIZES).round())

    def mean_curve(errors_by_split: list[np.ndarray]) -> list[float]:
        """Each split's path has its own sizes, so the errors are interpolated at common ones."""
        curves = [
            np.interp(sizes, leaves, errors) for leaves, errors in zip(leaves_by_split, errors_by_split, strict=True)
        ]
        mean = np.maximum(np.mean(curves, axis=0), 0.0)  # Rounding can leave a perfect fit just below 0.
        return (mean if whole.ranked.n_classes else np.sqrt(mean)).tolist()

    return {
        "leaves": sizes.tolist(),
        "training": mean_curve(training_errors),
        "validation": mean_curve(validation_errors),
    }
