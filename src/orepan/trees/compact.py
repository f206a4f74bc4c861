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
_RIVALS = (
    CART_POLICY._replace(entropy=True),
    CART_POLICY._replace(entropy=True, gain_ratio=True, search_cost=1.0, charged_from=np.inf),
)
_BYTES_SIDE_BY_SIDE = 2**27  # of sorted columns; each growing tree holds a few times as much

# These were set on 36 public tables other than those of the benchmark.
_TOLERANCE = 0.75  # standard errors by which a smaller tree may trail the best
_ENTROPY_WEIGHT = 0.05  # errors for each bit: it orders tests that save equally many errors
_LEAST_PRICE = 0.3  # errors that a leaf must save
_PRICES_PER_DECADE = 20
_SMOOTHING = np.array([1, 4, 8, 10, 8, 4, 1]) / 36  # over neighbouring prices

# A class is *found* if some tree that is as good as the best gets this share and this many of its rows right.
_FOUND_SHARE = 0.3
_FOUND_ROWS = 3.0
_KEPT_SHARE = 0.75  # of those rows, which the chosen tree must get right too


@dataclass(frozen=True, eq=False)
class _Rival:
    path: PruningPath
    hits: np.ndarray  # prices x classes: the held-out weight that was classified right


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
        return grow_tree(training, training.rows, _RIVALS[0], near_midpoint, threads)

    def _build(self, training: Training, target: Target, threads: int, log: Log) -> Tree:
        weight = training.rows.weight
        total = max(float(weight.sum()), 1.0)
        steps = int(_PRICES_PER_DECADE * np.log10(total / _LEAST_PRICE))
        prices = np.append(_LEAST_PRICE * 10 ** (np.arange(steps + 1) / _PRICES_PER_DECADE) / total, np.inf)

        n_folds, n_tested = _inner_folds(len(weight))
        fold = training.folds(n_folds, self.random_state)
        n_tested = min(n_tested, fold.max() + 1)
        threads = threads if training.columns.size * n_tested > CELLS_WORTH_THREADS else 1

        def paths_on(rows: NodeRows, threads: int) -> list[PruningPath]:
            """Side by side, as the top of a tree grows on one thread."""
            at_once = threads if training.rows.entries.nbytes <= _BYTES_SIDE_BY_SIDE else 1
            return thread_map(lambda policy: _path(training, rows, policy, threads), _RIVALS, at_once)

        def hits(held_out: int) -> list[np.ndarray]:
            paths = paths_on(training.subset(fold != held_out), threads if n_tested == 1 else 1)
            return [_hits(path, training, np.flatnonzero(fold == held_out), prices) for path in paths]

        if n_folds < 2:
            return _finish(training, 0, _path(training, training.rows, _RIVALS[0], 1), np.inf, log)
        found = np.sum(thread_map(hits, range(n_tested), threads), axis=0)
        paths = paths_on(training.rows, threads)
        tested = np.bincount(target.values, weight * (fold < n_tested), training.ranked.n_classes)
        rivals = [_Rival(path, right) for path, right in zip(paths, found, strict=True)]
        rival, price = _smallest_good(rivals, prices, tested, self.max_leaves or np.inf)
        return _finish(training, rival, paths[rival], price, log)


def _inner_folds(n_rows: int) -> tuple[int, int]:
    """How many folds to deal, and how many of them to test: large tables need fewer."""
    n_folds = min(n_rows, 10) if n_rows <= 5_000 else 5
    return n_folds, n_folds if n_rows <= 100_000 else 1


def _path(training: Training, rows: NodeRows, policy: Policy, threads: int) -> PruningPath:
    tree = collapse(grow_tree(training, rows, policy, near_midpoint, threads))
    return PruningPath.of(tree, tree.errors + _ENTROPY_WEIGHT * tree.impurity(entropy=True))


def _hits(path: PruningPath, training: Training, tested: np.ndarray, prices: np.ndarray) -> np.ndarray:
    counts = training.class_counts(path.tree, tested)
    return path.total_by_class(counts[np.arange(len(counts)), path.tree.label], prices)


def _smallest_good(
    rivals: list[_Rival], prices: np.ndarray, tested: np.ndarray, max_leaves: float
) -> tuple[int, float]:
    """Choose a rival and a price. `tested` is the held-out weight of each class."""
    hits = np.concatenate([rival.hits for rival in rivals])
    leaves = np.concatenate([rival.path.n_leaves(prices) for rival in rivals])
    errors = np.concatenate([_smooth(tested.sum() - rival.hits.sum(axis=1)) for rival in rivals])
    errors[leaves > max_leaves] = np.inf
    best = max(errors.min(), 0.0)
    good = errors <= best + _TOLERANCE * np.sqrt(best * max(1 - best / tested.sum(), 0.0)) + 1e-6

    most = hits[good].max(axis=0)
    found = (most >= _FOUND_ROWS) & (most >= _FOUND_SHARE * tested)
    lost = (hits[:, found] < _KEPT_SHARE * most[found]).sum(axis=1)
    lost += np.concatenate([_classes_left_out(rival.path, prices, found) for rival in rivals])
    rival, price = divmod(np.lexsort((errors, leaves, lost, ~good))[0], len(prices))
    return rival, prices[price]


def _finish(training: Training, rival: int, path: PruningPath, price: float, log: Log) -> Tree:
    if log.recording:  # The winner was not known while it grew.
        tree = grow_tree(training, training.rows, _RIVALS[rival], near_midpoint, 1)
        log.grew(tree, Replay(training, _RIVALS[rival], near_midpoint))
        collapse(tree, log)
    return collapse(path.at(price, log), log)


def _classes_left_out(path: PruningPath, prices: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each price, how many of the `wanted` classes no leaf predicts."""
    return (path.total_by_class(np.ones(len(path.tree)), prices)[:, wanted] < 0.5).sum(axis=1)


def _smooth(values: np.ndarray) -> np.ndarray:
    return np.convolve(np.pad(values, len(_SMOOTHING) // 2, mode="edge"), _SMOOTHING, mode="valid")
