"""Change prototypes' categories, which no gradient can move, by a local search."""

from collections.abc import Iterator

import numpy as np

from orepan.neighbors.kernels.distance import MAXIMUM, MetricArrays

# These were set on 14 public tables other than those of the benchmark.
_SHARPNESS = 10
_SHARE = 0.5  # of the prototypes change in a round: all at once would undo each other's gains
_MOST_PAIRS = 2**24  # of a prototype and a category; a column with more stays as it is


def swappable(arrays: MetricArrays, n_prototypes: int) -> np.ndarray:
    """The columns in which another category adds one fixed amount to a measure: not under HVDM or Chebyshev."""
    adds_up = arrays.power != MAXIMUM and not arrays.profile.size
    n_categories = np.diff(arrays.first_line)
    small_enough = n_categories * n_prototypes <= _MOST_PAIRS
    return np.flatnonzero(arrays.nominal & adds_up & (n_categories > 1) & small_enough)


def gains(
    arrays: MetricArrays,
    prototypes: np.ndarray,
    labels: np.ndarray,
    batch: tuple[np.ndarray, np.ndarray, np.ndarray],
    nearby: np.ndarray,
    measures: np.ndarray,
) -> Iterator[tuple[int, np.ndarray]]:
    """For each column, prototypes x categories: what that one change would add to the rows' score.

    A row's score is the square root of the probability that a `nearby` prototype of its own class wins it. That falls
    with a power of the measure plus a typical one, so a row that equals a prototype still feels the others.
    """
    points, label, weight = batch
    columns = swappable(arrays, len(prototypes))
    mismatches = measures / arrays.cap[columns[0]] ** arrays.power  # in units of one differing category
    same_class = labels[nearby] == label[:, None]
    typical = min(mismatches[:, 0].mean() or 1.0, 1.0)

    def affinities(added_mismatches: int) -> np.ndarray:
        return ((mismatches[:, :1] + typical) / (np.maximum(mismatches + added_mismatches, 0) + typical)) ** _SHARPNESS

    current = affinities(0)
    total = current.sum(axis=1, keepdims=True)
    total_right = (current * same_class).sum(axis=1, keepdims=True)

    def score(change: np.ndarray | float) -> np.ndarray:
        """Rows x nearby prototypes: the row's score if only that prototype's affinity changes."""
        probability = (total_right + change * same_class) / np.maximum(total + change, 1e-300)
        return weight[:, None] * np.sqrt(probability.clip(0, 1))

    # A new category adds or removes one mismatch, whatever the column, so these two serve for all columns.
    current_score = score(0.0)
    loss_if_unmatched = current_score - score(affinities(1) - current)
    gain_if_matched = score(affinities(-1) - current) - current_score
    for j in columns:
        n_codes = (
            arrays.first_line[j + 1] - arrays.first_line[j] + 1
        )  # The last code is for missing cells, which match nothing.
        row_code = np.nan_to_num(points[:, j], nan=n_codes - 1).astype(np.int64)[:, None]
        prototype_code = np.nan_to_num(prototypes[:, j], nan=n_codes - 1).astype(np.int64)
        at_stake = np.where(prototype_code[nearby] == row_code, loss_if_unmatched, gain_if_matched)
        # What each category is worth to each prototype, beside matching no row at all.
        value = np.bincount((nearby * n_codes + row_code).ravel(), at_stake.ravel(), len(prototypes) * n_codes)
        value = value.reshape(len(prototypes), n_codes)
        value[:, -1] = 0.0
        current_value = value[np.arange(len(prototypes)), prototype_code, None]
        yield j, value[:, :-1] - current_value


def swap(prototypes: np.ndarray, column_gains: Iterator[tuple[int, np.ndarray]], random: np.random.Generator) -> None:
    """Give a random share of the prototypes the one category that `gains` most."""
    best_gain = np.zeros(len(prototypes))
    column = np.zeros(len(prototypes), np.int64)
    category = np.zeros(len(prototypes), np.int64)
    for j, gain in column_gains:
        largest = gain.max(axis=1)
        better = largest > best_gain
        best_gain[better] = largest[better]
        column[better] = j
        category[better] = gain[better].argmax(axis=1)
    chosen = np.flatnonzero((best_gain > 0) & (random.random(len(prototypes)) < _SHARE))
    prototypes[chosen, column[chosen]] = category[chosen]
