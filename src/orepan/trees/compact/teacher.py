"""A forest that teaches the tree (Craven and Shavlik 1996; Domingos 1997).

A tree that is grown on the classes of a few rows follows their luck. Here it is grown on a forest's probabilities, for
the real rows and for made-up ones between them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orepan._threads import thread_map
from orepan.evaluation.uncertainty import standard_error
from orepan.trees.cart import CART_POLICY
from orepan.trees.engine.growing import grow_tree
from orepan.trees.engine.ranking import CELLS_WORTH_THREADS, Training, rank_table
from orepan.trees.engine.thresholds import near_midpoint
from orepan.trees.engine.tree import Tree

_MOST_TREES = 48
_FEWEST_TREES = 24
_ROWS_IN_ALL_TREES = 150_000  # On more rows, fewer trees are as steady.
_MOST_COLUMNS = 500  # for one tree, or else
_DRAWS_OF_COLUMNS = 8  # times those that a node searches
_LEAST_LEAF_SHARE = 0.0005  # of the rows
# The forest is calibrated by the pair of these that is best out of bag. At a sharpness of 0 it knows nothing.
_SHRINKAGES = (0.0, 3.0, 10.0, 30.0, 100.0)  # rows
_SHARPNESSES = (0.0, 0.25, 0.5, 0.7, 1.0, 1.3, 1.7, 2.2, 3.0)
_CLEAR = 1.5  # standard errors

_WANTED_ROWS = 6_000  # real and made up
_MOST_MADE_UP_PER_ROW = 60
_MOST_MADE_UP_CELLS = 500_000
_NEIGHBOURHOOD = 20  # rows, in a node of one of the forest's trees
_N_NEIGHBOURHOOD_TREES = 10
_SWAPPED_SHARE = 0.3  # of a made-up row's cells, which come from the neighbour
_LEAST_PROBABILITY = 0.08  # among many classes; each probability that is kept costs a row


@dataclass(frozen=True, eq=False)
class Lesson:
    """The `examples` have a row for each pair of a case and a class, weighted by the probability.

    Their total weight is the table's.
    """

    examples: Callable[[], Training]
    is_clear: bool  # whether the forest beats the classes' overall shares by more than luck


class _Bagged(NamedTuple):
    tree: Tree
    out_of_bag: np.ndarray  # the rows that it did not draw
    leaves: np.ndarray  # of those rows


@dataclass(frozen=True, eq=False)
class _Calibration:
    prior: np.ndarray
    shrinkage: float
    sharpness: float

    def __call__(self, shares: np.ndarray) -> np.ndarray:
        """Stretch the distance from the prior, on the scale of logarithms."""
        stretched = self.prior * (shares / np.maximum(self.prior, 1e-300) + 1e-9) ** self.sharpness
        return stretched / np.einsum("ij->i", stretched)[:, None]  # `sum` is slow along a short axis.


def teach(training: Training, seed: int | None, threads: int) -> Lesson:
    """`training` has no gaps."""
    random = np.random.default_rng(seed)
    threads = threads if training.columns.size * 10 > CELLS_WORTH_THREADS else 1
    weight = training.rows.weight
    truth = np.eye(training.ranked.n_classes)[training.ranked.target.astype(np.int64)]
    prior = np.average(truth, axis=0, weights=weight)

    def squared_errors(probabilities: np.ndarray) -> np.ndarray:
        errors = probabilities - truth
        return weight * np.einsum("ij,ij->i", errors, errors)

    def brier_score(probabilities: np.ndarray) -> float:
        return float(squared_errors(probabilities).sum() / weight.sum())

    units = training.units()
    forest = _bagged_trees(training, units, random, threads)
    trees = [bagged.tree for bagged in forest]
    tried = {}
    for shrinkage in _SHRINKAGES:
        votes = np.tile(1e-9 * prior, (len(weight), 1))  # A row that every tree drew gets the prior.
        for tree, rows, leaves in forest:
            votes[rows] = votes.take(rows, axis=0) + tree.shrunk(shrinkage).take(leaves, axis=0)
        shares = votes / votes.sum(axis=1, keepdims=True)
        for sharpness in _SHARPNESSES:
            calibration = _Calibration(prior, shrinkage, sharpness)
            tried[calibration] = brier_score(calibration(shares)), shares
    calibration = min(tried, key=lambda candidate: tried[candidate][0])
    noise, shares = tried[calibration]

    # Where the columns decide the class, the real one is worth more than the forest's blurred view of it.
    prior_noise = brier_score(prior)
    trust = (1 - noise / prior_noise) ** 2 if prior_noise else 1.0
    for_real = trust * truth + (1 - trust) * calibration(shares)

    def examples() -> Training:
        base, made_up = _made_up_rows(training, trees, random)
        answers = (tree.shrunk(calibration.shrinkage).take(tree.leaves(made_up), axis=0) for tree in trees)
        probabilities = np.vstack([for_real, calibration(sum(answers, np.zeros(1)) / len(trees))])
        cases = np.hstack([training.columns, made_up])
        return _weighted_copies(training, cases, probabilities, np.append(weight, weight[base]), threads)

    saved = squared_errors(prior) - squared_errors(calibration(shares))
    # A row of weight 50 is as much evidence as 50 rows.
    error = standard_error(saved, units) / np.sqrt(max(weight.mean(), 1.0))
    return Lesson(examples, bool(saved.mean() > _CLEAR * error))


def _bagged_trees(training: Training, units: np.ndarray, random: np.random.Generator, threads: int) -> list[_Bagged]:
    """The rows of a unit, such as a patient's, are drawn together."""
    n_units = units.max() + 1
    n_trees = int(np.clip(_ROWS_IN_ALL_TREES // len(units), _FEWEST_TREES, _MOST_TREES))
    n_columns = len(training.columns)
    # A tree carries the order of every column through every split, though it searches few. So it gets only some.
    most_columns = max(_MOST_COLUMNS, _DRAWS_OF_COLUMNS * round(n_columns**0.5))
    policy = CART_POLICY._replace(
        entropy=True,
        max_features=round(n_columns**0.5),
        min_leaf=max(1.0, _LEAST_LEAF_SHARE * len(units)),
    )

    def grow(seed: int) -> _Bagged:
        own_random = np.random.default_rng(seed)
        n_draws = np.bincount(own_random.integers(n_units, size=n_units), minlength=n_units)[units]
        table = training
        if n_columns > most_columns:
            table = training.with_tests_on(own_random.choice(n_columns, most_columns, replace=False))
        rows = table.subset(n_draws > 0)
        rows = rows._replace(weight=rows.weight * n_draws[rows.index], seed=seed)
        tree = grow_tree(table, rows, policy, near_midpoint, 1)
        out_of_bag = np.flatnonzero(n_draws == 0)
        return _Bagged(tree, out_of_bag, tree.leaves(training.columns.take(out_of_bag, axis=1)))

    return thread_map(grow, random.integers(2**62, size=n_trees).tolist(), threads)


def _made_up_rows(training: Training, trees: list[Tree], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each one's real row, and its cells: that row's, with some swapped for a neighbour's."""
    n_columns, n_rows = training.columns.shape
    n_wanted = min(max(_WANTED_ROWS - n_rows, 0), _MOST_MADE_UP_PER_ROW * n_rows, _MOST_MADE_UP_CELLS // n_columns)
    base = random.permutation(np.resize(random.permutation(n_rows), n_wanted))
    if not n_wanted:
        return base, np.empty((n_columns, 0))
    neighbour = np.empty_like(base)
    # Rows in one small node are alike in the columns that matter, which a distance over all columns cannot say.
    for tree, part in zip(trees, np.array_split(np.arange(n_wanted), _N_NEIGHBOURHOOD_TREES), strict=False):
        node = tree.cut(tree.nodes.weight < _NEIGHBOURHOOD * training.rows.weight.mean()).leaves(training.columns)
        by_node = np.argsort(node, kind="stable")
        sizes = np.bincount(node)
        own = node[base[part]]
        neighbour[part] = by_node[(np.cumsum(sizes) - sizes)[own] + random.integers(sizes[own])]
    swapped = random.random((n_columns, n_wanted)) < _SWAPPED_SHARE
    cells = np.where(swapped, training.columns[:, neighbour], training.columns[:, base])
    return base, np.ascontiguousarray(cells)


def _weighted_copies(
    training: Training, examples: np.ndarray, probabilities: np.ndarray, weight: np.ndarray, threads: int
) -> Training:
    n_classes = training.ranked.n_classes
    least = np.minimum(_LEAST_PROBABILITY, probabilities.max(axis=1, keepdims=True)) if n_classes > 2 else 1e-4
    kept = np.where(probabilities >= least, probabilities, 0.0)
    kept *= (weight / kept.sum(axis=1) * training.rows.weight.sum() / weight.sum())[:, None]
    example, label = np.nonzero(kept)
    return rank_table(training.schema, examples.take(example, axis=1), label, n_classes, kept[example, label], threads)
