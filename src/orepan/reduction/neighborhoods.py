"""What several selectors ask about each row's surroundings."""

from collections.abc import Iterator

import numpy as np

from orepan._threads import thread_map
from orepan.neighbors.index import Space
from orepan.neighbors.kernels.search import NOBODY
from orepan.neighbors.kernels.vote import majorities
from orepan.reduction.kernels.condensing import link
from orepan.reduction.rows import WeightedRows

_ROWS_PER_CALL = 20_000  # after which Ctrl-C is heard


def in_turns(order: np.ndarray, size: int = _ROWS_PER_CALL) -> Iterator[np.ndarray]:
    return (order[start : start + size] for start in range(0, len(order), size))


def outvoted(label: np.ndarray, neighbours: np.ndarray, k: int) -> np.ndarray:
    """The rows that their first k neighbours misclassify. A row with no neighbours is not one."""
    majorities(label, neighbours, int(k), winner := np.empty(len(label), np.int64))
    return (winner != label) & (winner != NOBODY)


def noisy(rows: WeightedRows, space: Space, k: int) -> np.ndarray:
    return outvoted(rows.label, space.index(rows.points).nearest(k)[0], k)


def nearest_enemies(rows: WeightedRows, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest row of another class and the measure to it, or -1 and infinity."""
    enemy = np.empty(len(rows), np.int64)
    apart = np.empty(len(rows))
    index = space.on_one_thread().index(rows.points)

    def search(members: np.ndarray) -> None:
        others = index.among(rows.label != rows.label[members[0]])
        enemy[members], apart[members] = (result[:, 0] for result in others.nearest(1, rows.points[members]))

    thread_map(search, [part for members in rows.by_class() for part in in_turns(members)], space.threads)
    return enemy, apart


def local_sets(rows: WeightedRows, space: Space, to_enemy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of each row's local set, and how many local sets hold the row.

    A row's local set is itself and the rows nearer to it than its nearest enemy.
    """
    if np.isinf(to_enemy).all():
        return np.full(len(rows), len(rows)), np.full(len(rows), len(rows))
    holds, held = space.index(rows.points).count_nearer(to_enemy)
    return holds + 1, held + 1


def linked(owner: np.ndarray, n_owners: int) -> np.ndarray:
    link(owner, chain := np.full(len(owner) + n_owners, NOBODY))
    return chain
