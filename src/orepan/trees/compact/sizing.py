"""Grow the tree, and find what a leaf must save: from a teacher, or by cross-validation.

The constants were set on 40 public tables other than those of the benchmark.
"""

from dataclasses import dataclass, replace

import numpy as np

from orepan._threads import thread_map
from orepan.data.decision import has_rare_class
from orepan.io.source import MANY_COLUMNS
from orepan.stats.association import MANY_CATEGORIES
from orepan.trees.cart import held_out_loss
from orepan.trees.compact.teacher import teach
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.kernels.choose import GAIN
from orepan.trees.engine.kernels.layout import NodeRows, Policy
from orepan.trees.engine.pieces import search_node
from orepan.trees.engine.ranking import CELLS_WORTH_THREADS, Training
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.pruning.cost_complexity import PruningPath

SHRINKAGE = 2.0  # rows

_ERROR_SHARE = 0.5  # of a node's cost; the rest is its entropy
_TAUGHT_ALPHA = 2.3  # times the cost of one row at the root, as by Mallows' Cp

_FOLDS = 5
_MOST_ROWS_FOR_ALL_FOLDS = 100_000
_ALPHAS = np.append(10 ** np.arange(-7, 0, 0.05), np.inf)  # shares of the root's cost
_MOST_LOST_GAIN = 0.01  # of what the best tree gains on a single leaf
_PROMISING_COLUMNS = 1_000  # of a table with over twice as many
_CLEAR_IN_FOLDS = 2.0  # standard errors
_LEAST_GAIN = 6.0  # times the loss of one row; luck gains less


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree with the counts of the real rows, what each of its tests saves, and what a leaf must save for each row."""

    tree: Tree
    gain: np.ndarray
    alpha: float
    chosen_on: str = "all rows, with missing values tried on either side"


def by_teacher(training: Training, policy: Policy, seed: int | None, threads: int) -> Grown:
    lesson = teach(training, seed, threads)
    if not lesson.is_clear and len(training.columns) > max(len(training.rows.index), MANY_COLUMNS):
        # A forest seldom draws the few columns that matter among so many. A tree that searches them all finds them.
        return by_cross_validation(training, policy, seed, threads)
    # Probabilities never leave a node pure. Without a charge, tests that gain nothing would peel off one row at a time.
    policy = policy._replace(min_errors=0.3, search_cost=1e-6)
    examples = lesson.examples()
    taught = _grow(examples, examples.rows, policy, threads)
    # A test must part the real rows, and pay on them too.
    real = training.recounted(taught).without_empty_branches()
    real_gain = real.saved(_cost(real)) - _gain_by_chance(real, training)
    gain = np.minimum(taught.saved(_cost(taught))[real.numbers], np.maximum(real_gain, 0.0))

    # Among many classes, each leaf has less to gain.
    alpha = _TAUGHT_ALPHA * _gini(real) / np.sqrt(max(training.ranked.n_classes - 1, 1))
    alpha = alpha / real.nodes.weight[0] if lesson.is_clear else np.inf
    return Grown(replace(real, source=None), gain, alpha, "the probabilities that a forest gives the rows")


def by_cross_validation(
    training: Training, policy: Policy, seed: int | None, threads: int, frugal: bool = True
) -> Grown:
    """Alpha gives the best tree or, if `frugal`, the smallest that held-out rows can hardly tell from it."""
    tree = _grow(training, training.rows, policy, threads)
    cost = _cost(tree)
    if len(tree) == 1:
        return Grown(tree, tree.saved(cost), 0.0)
    weight = training.rows.weight
    alphas = _ALPHAS * cost[0] / weight.sum()
    fold = training.folds(_FOLDS, seed)
    n_tested = fold.max() + 1 if len(fold) <= _MOST_ROWS_FOR_ALL_FOLDS else 1
    threads = threads if training.columns.size * n_tested > CELLS_WORTH_THREADS else 1

    def losses(held_out: int) -> np.ndarray:
        rows = training.subset(fold != held_out)
        part = _grow(training, rows, policy, threads if n_tested == 1 else 1)
        loss = _held_out_losses(replace(part, shrinkage=SHRINKAGE), training, np.flatnonzero(fold == held_out))
        return PruningPath.of(part, _cost(part)).total(loss, alphas)

    by_fold = np.array(thread_map(losses, range(n_tested), threads))
    loss, smooth_loss = by_fold.sum(axis=0).T
    if training.groups is not None and n_tested > 2:
        # Luck goes by the patients and not by their rows, so only the folds' agreement can rule it out.
        gains = by_fold[:, -1, 1] - by_fold[:, smooth_loss.argmin(), 1]
        if gains.mean() <= _CLEAR_IN_FOLDS * gains.std(ddof=1) / np.sqrt(n_tested):
            return Grown(tree, tree.saved(cost), np.inf)
    if not tree.regression and has_rare_class(tree.summary[0]):
        loss = smooth_loss  # There it is the order of the rows that matters.
    n_rows = weight[fold < n_tested].sum()
    best = max(loss.min(), 0.0)
    gain = loss[-1] - best
    # Errors are too jumpy to tell a pattern from luck.
    if smooth_loss.min() >= (1 - min(_LEAST_GAIN / n_rows, 0.5)) * smooth_loss[-1]:
        return Grown(tree, tree.saved(cost), np.inf)
    standard_error = best * np.sqrt(2 / n_rows)  # of a sum of squares
    tolerance = min(standard_error, _MOST_LOST_GAIN * gain) if frugal else 0.0
    as_good = loss <= best + tolerance + 1e-9 * gain
    return Grown(tree, tree.saved(cost), alphas[as_good][-1])


def _grow(training: Training, rows: NodeRows, policy: Policy, threads: int) -> Tree:
    """Of thousands of columns, on those that gain most at the root. Among the others, a deep node would find luck."""
    if len(training.columns) > 2 * _PROMISING_COLUMNS:
        gains = search_node(training.ranked, rows, policy).candidates[:, GAIN]
        promising = np.sort(np.argsort(-gains, kind="stable")[:_PROMISING_COLUMNS])
        training = replace(training, rows=rows).with_tests_on(promising)
        rows = training.rows
    return grow_tree(training, rows, policy, near_midpoint, threads)


def _cost(tree: Tree) -> np.ndarray:
    """Of each node as a leaf. Errors alone see no gain where a class is rare, and entropy alone wastes leaves."""
    if tree.regression:
        return tree.errors
    return _ERROR_SHARE * tree.errors + _cost_of_a_bit(tree) * tree.impurity(entropy=True)


def _cost_of_a_bit(tree: Tree) -> float:
    """It puts entropy on the scale of the Brier score, by their ratio at the root."""
    shares = tree.observed[0][tree.observed[0] > 0]
    bits = -shares @ np.log2(shares)
    return (1 - _ERROR_SHARE) * _gini(tree) / bits if bits > 0 else 0.0


def _gini(tree: Tree) -> float:
    """Of all rows."""
    return float(1 - tree.observed[0] @ tree.observed[0])


def _held_out_losses(tree: Tree, training: Training, rows: np.ndarray) -> np.ndarray:
    """For each node as a leaf: its cost on `rows`, and the part of that which is not a count of errors."""
    if tree.regression:
        return np.column_stack([held_out_loss(tree, training, rows)] * 2)
    counts = training.class_counts(tree, rows)
    errors = counts.sum(axis=1) - counts[np.arange(len(tree)), tree.label]
    node, label = np.nonzero(counts)
    # No row costs more bits than one of a class that is a single row.
    probability = np.maximum(tree.answer[node, label], 1 / (1 + tree.nodes.weight[0]))
    bits = np.bincount(node, -counts[node, label] * np.log2(probability), len(tree))
    return np.column_stack([_ERROR_SHARE * errors + _cost_of_a_bit(tree) * bits, bits])


def _gain_by_chance(tree: Tree, training: Training) -> np.ndarray:
    """What each test on many categories would save if they were noise. Made-up rows hide that from the engine."""
    n_categories = np.where(training.ranked.nominal, training.ranked.n_values, 0)[tree.nodes.column]
    pays = (n_categories >= MANY_CATEGORIES) & ~tree.is_leaf & (len(training.columns) > 1)
    explained = np.minimum((n_categories - 1) / np.maximum(tree.nodes.weight - 1, 1), 1.0)
    return np.where(pays, explained * _cost(tree), 0.0)
