"""The compact tree."""

from dataclasses import dataclass

import numpy as np

from orepan._settings import N_JOBS, RANDOM_STATE
from orepan._threads import thread_map
from orepan.data.target import Target
from orepan.trees.base import TreeClassifier
from orepan.trees.cart import CART_POLICY, MAX_LEAVES
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.kernels.layout import NodeRows, Policy
from orepan.trees.engine.ranking import CELLS_WORTH_THREADS, Training
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log
from orepan.trees.inspection.replay import Replay
from orepan.trees.pruning.cost_complexity import PruningPath
from orepan.trees.pruning.pessimistic import collapse

# Two ways to grow compete. The second pays for the search of every column, as C4.5 does.
_POLICIES = (
    CART_POLICY._replace(entropy=True),
    CART_POLICY._replace(entropy=True, gain_ratio=True, search_cost=1.0, charged_from=np.inf),
)
_BYTES_SIDE_BY_SIDE = 2**27  # of sorted columns; each growing tree holds a few times as much
_MOST_ROWS_FOR_TEN_FOLDS = 5_000
_MOST_ROWS_FOR_ALL_FOLDS = 100_000
_ROUNDING = 1e-6  # errors

# These were set on 36 public tables other than those of the benchmark.
_TOLERANCE = 0.75  # standard errors by which a smaller tree may trail the best
_ENTROPY_WEIGHT = 0.05  # errors for each bit: it orders tests that save equally many errors
_LEAST_ALPHA = 0.3  # errors that a leaf must save
_ALPHAS_PER_DECADE = 20
_SMOOTHING = np.array([1, 4, 8, 10, 8, 4, 1]) / 36  # over neighbouring alphas

# A class is *learnable* if a tree that is as good as the best has this recall, and this many rows right.
_LEAST_RECALL = 0.3
_LEAST_HITS = 3.0
_KEPT_SHARE = 0.75  # of those rows, which the chosen tree must get right too


@dataclass(frozen=True, eq=False)
class _Contender:
    """One way to grow, with its pruning path on all rows and its cross-validated results."""

    policy: Policy
    path: PruningPath
    hits: np.ndarray  # alphas x classes: the held-out weight that was classified right


@dataclass(eq=False, repr=False)
class CompactTreeClassifier(TreeClassifier):
    """The smallest tree that inner cross-validation cannot tell from the best.

    Binary trees are grown by entropy and by gain ratio, with subset tests on nominal columns, and pruned by
    the errors that each leaf saves (Breiman and others 1984). Among the sizes that score as well as the
    best, the smallest is taken that still finds every class which the larger ones find.

    Parameters
    ----------
    max_leaves : int, optional
        Consider only trees with at most this many leaves.
    random_state : int or None, default=0
        Seed for the inner folds.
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

    def _unpruned(self, training: Training, target: Target, threads: int) -> Tree:
        return grow_tree(training, training.rows, _POLICIES[0], near_midpoint, threads)

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        weight = training.rows.weight
        alphas = _alpha_grid(float(weight.sum()))

        n_folds, n_tested = _inner_folds(len(weight))
        fold = training.folds(n_folds, self.random_state)
        n_tested = min(n_tested, fold.max() + 1)
        threads = threads if training.columns.size * n_tested > CELLS_WORTH_THREADS else 1

        def paths_on(rows: NodeRows, threads: int) -> list[PruningPath]:
            """Side by side, as the top of a tree grows on one thread."""
            at_once = threads if training.rows.entries.nbytes <= _BYTES_SIDE_BY_SIDE else 1
            return thread_map(lambda policy: _path(training, rows, policy, threads), _POLICIES, at_once)

        def hits(held_out: int) -> list[np.ndarray]:
            paths = paths_on(training.subset(fold != held_out), threads if n_tested == 1 else 1)
            return [_hits(path, training, np.flatnonzero(fold == held_out), alphas) for path in paths]

        if n_folds < 2:  # One row leaves nothing to hold out.
            return _finish(training, _POLICIES[0], _path(training, training.rows, _POLICIES[0], 1), np.inf, log)
        hits_by_policy = np.sum(thread_map(hits, range(n_tested), threads), axis=0)
        paths = paths_on(training.rows, threads)
        tested = np.bincount(target.values, weight * (fold < n_tested), training.ranked.n_classes)
        contenders = list(map(_Contender, _POLICIES, paths, hits_by_policy))
        winner, alpha = _smallest_good(contenders, alphas, tested, self.max_leaves or np.inf)
        return _finish(training, winner.policy, winner.path, alpha, log)


def _alpha_grid(total_weight: float) -> np.ndarray:
    """A geometric series from `_LEAST_ALPHA` errors to all rows, for each unit of weight, and then infinity."""
    total_weight = max(total_weight, 1.0)
    n_steps = int(_ALPHAS_PER_DECADE * np.log10(total_weight / _LEAST_ALPHA))
    errors_per_leaf = _LEAST_ALPHA * 10 ** (np.arange(n_steps + 1) / _ALPHAS_PER_DECADE)
    return np.append(errors_per_leaf / total_weight, np.inf)


def _inner_folds(n_rows: int) -> tuple[int, int]:
    """How many folds to split into, and how many of them to test: large tables need fewer."""
    n_folds = min(n_rows, 10) if n_rows <= _MOST_ROWS_FOR_TEN_FOLDS else 5
    n_tested = n_folds if n_rows <= _MOST_ROWS_FOR_ALL_FOLDS else 1
    return n_folds, n_tested


def _path(training: Training, rows: NodeRows, policy: Policy, threads: int) -> PruningPath:
    tree = collapse(grow_tree(training, rows, policy, near_midpoint, threads))
    return PruningPath.of(tree, tree.errors + _ENTROPY_WEIGHT * tree.impurity(entropy=True))


def _hits(path: PruningPath, training: Training, tested: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Alphas x classes: the weight of the rows `tested` that the pruned tree classifies right."""
    counts = training.class_counts(path.tree, tested)
    return path.total_by_class(counts[np.arange(len(counts)), path.tree.label], alphas)


def _smallest_good(
    contenders: list[_Contender], alphas: np.ndarray, tested: np.ndarray, max_leaves: float
) -> tuple[_Contender, float]:
    """Choose a contender and an alpha. `tested` is the held-out weight of each class."""
    # One line for each pair of a contender and an alpha.
    hits = np.concatenate([contender.hits for contender in contenders])
    leaves = np.concatenate([contender.path.n_leaves(alphas) for contender in contenders])
    errors = np.concatenate([_smooth(tested.sum() - contender.hits.sum(axis=1)) for contender in contenders])
    errors[leaves > max_leaves] = np.inf
    best = max(errors.min(), 0.0)
    standard_error = np.sqrt(best * max(1 - best / tested.sum(), 0.0))  # of a binomial count
    good = errors <= best + _TOLERANCE * standard_error + _ROUNDING

    # Errors alone would give up a rare class. A learnable class is lost once if the folds' trees miss too many of
    # its rows, and once if no leaf of the final tree predicts it.
    most_hits = hits[good].max(axis=0)
    learnable = (most_hits >= _LEAST_HITS) & (most_hits >= _LEAST_RECALL * tested)
    lost = (hits[:, learnable] < _KEPT_SHARE * most_hits[learnable]).sum(axis=1)
    lost += np.concatenate([_classes_left_out(contender.path, alphas, learnable) for contender in contenders])

    # The last key counts most: good trees first, then the fewest lost classes, leaves and errors.
    by_preference = np.lexsort((errors, leaves, lost, ~good))
    winner, step = divmod(by_preference[0], len(alphas))
    return contenders[winner], alphas[step]


def _finish(training: Training, policy: Policy, path: PruningPath, alpha: float, log: Log) -> Tree:
    if log.recording:  # The winner was not known while it grew.
        tree = grow_tree(training, training.rows, policy, near_midpoint, 1)
        log.grew(tree, Replay(training, policy, near_midpoint))
        collapse(tree, log)
    return collapse(path.at(alpha, log), log)


def _classes_left_out(path: PruningPath, alphas: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each alpha, how many of the `wanted` classes no leaf predicts."""
    return (path.total_by_class(np.ones(len(path.tree)), alphas)[:, wanted] < 0.5).sum(axis=1)


def _smooth(values: np.ndarray) -> np.ndarray:
    return np.convolve(np.pad(values, len(_SMOOTHING) // 2, mode="edge"), _SMOOTHING, mode="valid")
