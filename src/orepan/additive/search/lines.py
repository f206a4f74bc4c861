"""Lines over bins: their values, what they must earn, and which way their points may go."""

import numpy as np
from scipy.special import gammaln

from orepan._threads import thread_map
from orepan.additive.search.kernels.design import fill_design
from orepan.additive.search.kernels.layout import (
    COLUMN,
    FALL,
    FIRST,
    LAST,
    MOST_BINS,
    MOST_FACTORS,
    NONE,
    SET,
    SHAPE,
    STEP,
    Bins,
)

Product = tuple[tuple[int, ...], ...]  # a line's factors, without the padding

FORBIDDEN = 2  # in place of a sign

# A line is charged for each choice that went into it, in units of deviance (Foster and George 1994).
# These were set on other tables than those of the benchmark.
_BASE = {False: 7.0, True: 0.2}  # by whether faint lines are wanted
_PER_LOG_COLUMN = {False: 2.0, True: 0.0}
_PER_LOG_CHOICE = {False: 1.3, True: 1.2}  # of a knot or a set
_PER_LOG_PARENT = 0.8
_FOR_STEP = 2.0  # most effects of a number are gradual
_DISTINCT_KNOTS = 16  # knots that are close together are hardly separate choices


def as_lines(products: list[Product]) -> np.ndarray:
    padding = ((0, NONE, 0, 0),) * MOST_FACTORS
    return np.array([(product + padding)[:MOST_FACTORS] for product in products], np.int64).reshape(-1, MOST_FACTORS, 4)


def as_products(lines: np.ndarray) -> list[Product]:
    return [tuple(tuple(factor) for factor in line if factor[SHAPE] != NONE) for line in lines.tolist()]


def design_of(bins: Bins, lines: np.ndarray, threads: int) -> np.ndarray:
    """Lines x rows."""
    design = np.empty((len(lines), len(bins.by_row)), np.float32)
    size = -(-len(lines) // threads)
    parts = [slice(start, start + size) for start in range(0, len(lines), size)]

    def fill(part: slice) -> None:
        fill_design(bins, lines[part], np.zeros(MOST_BINS, np.float32), design[part])

    thread_map(fill, parts, threads)
    return design


def charges_of(bins: Bins, lines: np.ndarray, faint: bool) -> np.ndarray:
    shape = lines[..., SHAPE]
    first = lines[..., FIRST]
    n_bins = bins.n_bins[lines[..., COLUMN]]
    size = np.bitwise_count(first).astype(np.int64)
    n_categories = np.maximum(n_bins, size)
    # A set and the other categories are one choice.
    log_sets = gammaln(n_categories + 1) - gammaln(size + 1) - gammaln(n_categories - size + 1) - np.log(2)
    n_knots = (first > 0).astype(int) + (lines[..., LAST] < n_bins)
    log_knots = n_knots * np.log(np.clip(n_bins - 1, 1, _DISTINCT_KNOTS)) + _FOR_STEP * (shape == STEP) * (n_bins > 2)
    log_choices = (np.where(shape == SET, log_sets.clip(0), log_knots) * (shape != NONE)).sum(axis=-1)
    log_columns = np.log(len(bins.n_bins))
    n_more_factors = (shape != NONE).sum(axis=-1) - 1
    return (
        _BASE[faint]
        + _PER_LOG_COLUMN[faint] * log_columns
        + _PER_LOG_CHOICE[faint] * log_choices
        + _PER_LOG_PARENT * (log_columns + 2) * n_more_factors
    )


def signs_of(bins: Bins, lines: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The sign that each line's points must have, or 0, if each column may only rise (1) or fall (-1).

    No factor is negative, so a product moves with one factor as that would alone.
    """
    if not direction.any():
        return np.zeros(len(lines))
    shape = lines[..., SHAPE]
    wanted = direction[lines[..., COLUMN]] * (shape != NONE)
    is_closed_above = (shape == STEP) & (lines[..., LAST] < bins.n_bins[lines[..., COLUMN]])
    sign = wanted * np.where((shape == FALL) | is_closed_above, -1, 1)
    turns = ((wanted != 0) & is_closed_above & (lines[..., FIRST] > 0)).any(axis=-1)
    conflicts = (sign.max(axis=-1) > 0) & (sign.min(axis=-1) < 0)
    return np.where(turns | conflicts, FORBIDDEN, np.sign(sign.sum(axis=-1))).astype(float)
