"""Change prototypes' categories, which no gradient can move, by a local search."""

from collections.abc import Iterator

import numpy as np

from orepan.neighbors.kernels.distance import MAXIMUM, Ruler

# These were set on 14 public tables other than those of the benchmark.
_SHARPNESS = 10
_SHARE = 0.5  # of the prototypes change in a round: all at once would undo each other's gains
_MOST_PAIRS = 2**24  # of a prototype and a category; a column with more stays as it is


def swappable(ruler: Ruler, n_prototypes: int) -> np.ndarray:
    """The columns in which another category adds one fixed amount to a measure: not under HVDM or Chebyshev."""
    adds_up = ruler.power != MAXIMUM and not ruler.profile.size
    sizes = np.diff(ruler.first)
    return np.flatnonzero(ruler.nominal & adds_up & (sizes > 1) & (sizes * n_prototypes <= _MOST_PAIRS))


def gains(
    ruler: Ruler,
    prototypes: np.ndarray,
    labels: np.ndarray,
    batch: tuple[np.ndarray, np.ndarray, np.ndarray],
    nearby: np.ndarray,
    measures: np.ndarray,
) -> Iterator[tuple[int, np.ndarray]]:
    """For each column, prototypes x categories: what that one change would add to the rows' worth.

    A row's worth is the square root of the chance that a `nearby` prototype of its own class wins it. That chance
    falls with a power of the measure plus the usual one, so a row that equals a prototype still feels the others.
    """
    (points, label, weight), columns = batch, swappable(ruler, len(prototypes))
    mismatches = measures / ruler.cap[columns[0]] ** ruler.power
    own = labels[nearby] == label[:, None]

    usual = min(mismatches[:, 0].mean() or 1.0, 1.0)

    def probabilities(added: int) -> np.ndarray:
        return ((mismatches[:, :1] + usual) / (np.maximum(mismatches + added, 0) + usual)) ** _SHARPNESS

    def worth(change: np.ndarray | float) -> np.ndarray:
        return weight[:, None] * np.sqrt(((right + change * own) / np.maximum(total + change, 1e-300)).clip(0, 1))

    now = probabilities(0)
    total = now.sum(axis=1, keepdims=True)
    right = (now * own).sum(axis=1, keepdims=True)
    as_it_is = worth(0.0)
    to_lose = as_it_is - worth(probabilities(1) - now)
    to_win = worth(probabilities(-1) - now) - as_it_is
    for j in columns:
        size = ruler.first[j + 1] - ruler.first[j] + 1  # The last place is for missing cells, which match nothing.
        offered, held = (np.nan_to_num(table[:, j], nan=size - 1).astype(np.int64) for table in (points, prototypes))
        at_stake = np.where(held[nearby] == offered[:, None], to_lose, to_win)
        value = np.bincount((nearby * size + offered[:, None]).ravel(), at_stake.ravel(), len(held) * size)
        value = value.reshape(len(held), size)
        value[:, -1] = 0.0
        yield j, value[:, :-1] - value[np.arange(len(held)), held, None]


def swap(prototypes: np.ndarray, offers: Iterator[tuple[int, np.ndarray]], random: np.random.Generator) -> None:
    """Give some of the prototypes the one category that `gains` most."""
    best, column, category = np.zeros(len(prototypes)), *np.zeros((2, len(prototypes)), np.int64)
    for j, gain in offers:
        better = (most := gain.max(axis=1)) > best
        best[better] = most[better]
        column[better] = j
        category[better] = gain[better].argmax(axis=1)
    chosen = np.flatnonzero((best > 0) & (random.random(len(best)) < _SHARE))
    prototypes[chosen, column[chosen]] = category[chosen]
