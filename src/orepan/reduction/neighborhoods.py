"""What several selectors ask about each row's surroundings."""

from collections.abc import Iterator

import numpy as np

from orepan._threads import thread_map
from orepan.neighbors.index import Space
from orepan.neighbors.kernels.search import NO_ROW
from orepan.neighbors.kernels.vote import majorities
from orepan.reduction.kernels.linked_lists import link
from orepan.reduction.rows import WeightedRows

_ROWS_PER_CALL = 20_000


def in_batches(order: np.ndarray, size: int = _ROWS_PER_CALL) -> Iterator[np.ndarray]:
    """Slices of `order`. Python hears Ctrl-C only between two calls of a kernel."""
    return (order[start : start + size] for start in range(0, len(order), size))


def outvoted(label: np.ndarray, neighbours: np.ndarray, k: int) -> np.ndarray:
    """The rows that their first k neighbours misclassify. A row with no neighbours is not one."""
    winner = np.empty(len(label), np.int64)
    majorities(label, neighbours, int(k), winner)
    return (winner != label) & (winner != NO_ROW)


def noisy(rows: WeightedRows, space: Space, k: int) -> np.ndarray:
    """Wilson's editing rule: the rows that their k nearest others misclassify."""
    neighbours, _ = space.index(rows.points).nearest(k)
    return outvoted(rows.label, neighbours, k)


def nearest_enemies(rows: WeightedRows, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest row of another class and the measure to it, or -1 and infinity."""
    enemy = np.empty(len(rows), np.int64)
    to_enemy = np.empty(len(rows))
    index = space.on_one_thread().index(rows.points)

    def search(members: np.ndarray) -> None:
        others = index.among(rows.label != rows.label[members[0]])
        enemy[members], to_enemy[members] = others.nearest_one(rows.points[members])

    batches = [batch for members in rows.by_class() for batch in in_batches(members)]
    thread_map(search, batches, space.threads)
    return enemy, to_enemy


def local_sets(rows: WeightedRows, space: Space, to_enemy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of each row's local set, and how many local sets hold the row.

    A row's local set is itself and the rows nearer to it than its nearest enemy.
    """
    if np.isinf(to_enemy).all():  # With one class, every local set is the whole table.
        return np.full(len(rows), len(rows)), np.full(len(rows), len(rows))
    n_inside, n_covering = space.index(rows.points).count_nearer(to_enemy)
    return n_inside + 1, n_covering + 1


def linked_lists(owner: np.ndarray, n_owners: int) -> np.ndarray:
    """For each owner a list of its items, in the form that `kernels.linked_lists` describes."""
    links = np.full(len(owner) + n_owners, NO_ROW)
    link(owner, links)
    return links
