"""Error on training rows and on held-out rows, as a tree gets larger."""

from dataclasses import replace

import numpy as np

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
    whole, target = learner._prepare(data.X, data.y, None)
    threads = n_threads(learner.n_jobs)
    curves = []
    for train, test in splitter.split():
        values = target.values[train]
        columns = whole.columns.take(train, axis=1)
        part = rank_table(whole.schema, columns, values, whole.ranked.n_classes, whole.rows.weight[train], threads)
        tree = learner._unpruned(part, replace(target, values=values), threads)
        path = PruningPath.of(tree, tree.impurity(entropy=True))
        alphas = path.alphas[::-1]
        lost = held_out_loss(tree, whole, test) / len(test)
        curves.append((path.n_leaves(alphas), path.total(tree.errors, alphas) / len(train), path.total(lost, alphas)))
    sizes = np.unique(np.geomspace(1, np.mean([leaves[-1] for leaves, *_ in curves]), _SIZES).round())
    errors = np.maximum(
        np.mean([[np.interp(sizes, own[0], error) for error in own[1:]] for own in curves], axis=0), 0.0
    )
    training, validation = (errors if whole.ranked.n_classes else np.sqrt(errors)).tolist()
    return {"leaves": sizes.tolist(), "training": training, "validation": validation}
