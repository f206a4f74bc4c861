"""From the sums of one column's bins, its most promising factors.

A factor f gains (sum of g f)^2 / (sum of h f^2) for each output, where g and h are the rows' gradients and Hessians.
If it is `centred`, that is beyond what a constant would gain.
"""

from typing import NamedTuple

import numpy as np

from orepan._jit import inline, part, step
from orepan.additive.search.kernels.layout import COLUMN, FALL, FIRST, LAST, RISE, SET, SHAPE, STEP

# What a scan proposes. A nominal column uses the first two, for a single category and for a set.
ONE_SIDED, TWO_SIDED, WHOLE_SLOPE, HINGE, RAMP, BEND = range(6)
N_PROPOSALS = 6
_NARROWEST = 1e-6  # of a slope, in ranges; the sums of a narrower one would be rounding errors

# Sums over the bins from each knot up. The last three are of g d, h d and h d^2, for the distance d past the knot.
G, H, GD, HD, HDD = range(5)


class Scan(NamedTuple):
    cells: np.ndarray  # bins x outputs x (G, H)
    sums: np.ndarray  # knots x outputs x (G to HDD)
    knot: np.ndarray
    n_bins: int
    centred: bool
    ridge: float


@inline
def _moments(scan: Scan, k: int, first: int, last: int, sloped: bool) -> tuple[float, float, float]:
    """The sums of g f, h f and h f^2, for a step or a rise."""
    low = scan.sums[first, k]
    high = scan.sums[last, k]
    if not sloped:
        return low[G] - high[G], low[H] - high[H], low[H] - high[H]
    # A rise is the difference of two hinges.
    width = scan.knot[last] - scan.knot[first]
    per_width = 1 / width
    squares = (low[HDD] - high[HDD] - 2 * width * high[HD]) * per_width**2
    return (low[GD] - high[GD]) * per_width, (low[HD] - high[HD]) * per_width, squares


@inline
def _gain_of(scan: Scan, k: int, moment: float, mass: float, squares: float) -> float:
    if scan.centred:
        share = mass / scan.sums[0, k, H]
        moment -= share * scan.sums[0, k, G]
        squares -= share * mass
    return moment**2 / (max(squares, 0.0) + scan.ridge)


@inline
def _gain(scan: Scan, first: int, last: int, shape: int) -> float:
    gain = 0.0
    if shape != STEP and scan.knot[last] - scan.knot[first] < _NARROWEST:
        return gain
    for k in range(scan.sums.shape[1]):
        moment, mass, squares = _moments(scan, k, first, last, shape != STEP)
        if shape == FALL:
            total = scan.sums[0, k]
            moment, mass, squares = total[G] - moment, total[H] - mass, total[H] - 2 * mass + squares
        gain += _gain_of(scan, k, moment, mass, squares)
    return gain


@step
def _best_end(scan: Scan, shape: int, first: int, last: int, moves_first: bool) -> tuple[float, int, int]:
    """The best place for one knot, while the other stays."""
    best = (0.0, first, last)
    for knot in range(0 if moves_first else first + 1, last if moves_first else scan.n_bins + 1):
        low, high = (knot, last) if moves_first else (first, knot)
        gain = _gain(scan, low, high, shape)
        if gain > best[0]:
            best = (gain, low, high)
    return best


@step
def _best_bend(scan: Scan) -> tuple[float, int]:
    """The hinge that gains most beyond a straight line. Beside a slope, that is what a second one can add."""
    best = (0.0, 1)
    for knot in range(1, scan.n_bins):
        gain = 0.0
        for k in range(scan.sums.shape[1]):
            line = scan.sums[0, k]
            hinge = scan.sums[knot, k]
            line_variance = line[HDD] - line[HD] ** 2 / line[H] + 1e-12
            covariance = hinge[HDD] + scan.knot[knot] * hinge[HD] - hinge[HD] * line[HD] / line[H]
            share = covariance / line_variance
            moment = hinge[GD] - hinge[HD] * line[G] / line[H] - share * (line[GD] - line[HD] * line[G] / line[H])
            variance = hinge[HDD] - hinge[HD] ** 2 / line[H] - share * covariance
            gain += moment**2 / (max(variance, 0.0) + scan.ridge * (1 - scan.knot[knot]) ** 2)
        if gain > best[0] and _NARROWEST < scan.knot[knot] < 1 - _NARROWEST:
            best = (gain, knot)
    return best


@part
def _write(factor: np.ndarray, column: int, shape: int, first: int, last: int) -> None:
    factor[COLUMN] = column
    factor[SHAPE] = shape
    factor[FIRST] = first
    factor[LAST] = last


@inline
def _is_mostly_one(scan: Scan, first: int, last: int, sloped: bool) -> bool:
    """A centred factor gains as much as its mirror image. The one that is 0 for most rows stands better alone."""
    return scan.centred and 2 * _moments(scan, np.int64(0), first, last, sloped)[1] > scan.sums[0, 0, H]


@step
def scan_numbers(scan: Scan, column: int, centre: np.ndarray, slope: int, gains: np.ndarray, out: np.ndarray) -> None:
    """`slope` is RISE or FALL. It matters only if the scan is not centred."""
    top = scan.n_bins
    for k in range(scan.sums.shape[1]):
        for sum_ in range(HDD + 1):
            scan.sums[top, k, sum_] = 0.0
        for b in range(top - 1, -1, -1):
            above = scan.sums[b + 1, k]
            here = scan.sums[b, k]
            g = scan.cells[b, k, G]
            h = scan.cells[b, k, H]
            width = scan.knot[b + 1] - scan.knot[b]
            distance = centre[b] - scan.knot[b]
            here[G] = above[G] + g
            here[H] = above[H] + h + 1e-12
            here[GD] = above[GD] + width * above[G] + g * distance
            here[HD] = above[HD] + width * above[H] + h * distance
            here[HDD] = above[HDD] + 2 * width * above[HD] + width**2 * above[H] + h * distance**2

    zero = np.int64(0)  # A bare 0 or True is a type of its own to Numba, and would compile each callee again.
    for proposal in (ONE_SIDED, HINGE):
        shape = np.int64(STEP) if proposal == ONE_SIDED else slope
        gain, first, last = _best_end(scan, shape, zero, top, np.bool_(True))
        if shape != STEP or not scan.centred:
            other = _best_end(scan, shape, zero, top, np.bool_(False))
            if other[0] > gain:
                gain, first, last = other
        # The open side is then closed, and the first knot placed again.
        is_open_above = last == top
        two_sided = _best_end(scan, shape, first, last, not is_open_above)
        if shape == STEP and scan.centred:
            mirrored = _best_end(scan, shape, zero, first, np.bool_(True))
            if mirrored[0] > two_sided[0]:
                two_sided = mirrored
                is_open_above = False
        two_sided = _best_end(scan, shape, two_sided[1], two_sided[2], is_open_above)
        if shape == STEP and _is_mostly_one(scan, first, last, np.bool_(False)):
            first, last = zero, first
        gains[proposal] = gain
        gains[proposal + 1] = two_sided[0] if two_sided[0] > gain * (1 + 1e-9) else 0.0
        _write(out[proposal], column, shape, first, last)
        _write(out[proposal + 1], column, shape, two_sided[1], two_sided[2])
        if top == 2:  # Between two values, a slope is a step.
            return

    gains[WHOLE_SLOPE] = _gain(scan, zero, top, slope)
    _write(out[WHOLE_SLOPE], column, slope, 0, top)
    if out[HINGE, FIRST] == 0 and out[HINGE, LAST] == top:
        gains[HINGE] = 0.0
    if scan.centred:
        gains[BEND], knot = _best_bend(scan)
        if 2 * scan.sums[knot, 0, H] < scan.sums[0, 0, H]:
            _write(out[BEND], column, RISE, knot, top)
        else:
            _write(out[BEND], column, FALL, 0, knot)
    for proposal in (WHOLE_SLOPE, HINGE, RAMP):
        if _is_mostly_one(scan, out[proposal, FIRST], out[proposal, LAST], np.bool_(True)):
            out[proposal, SHAPE] = FALL


@step
def scan_categories(scan: Scan, column: int, order: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """The best single category, and the best set of those with the highest or the lowest mean gradient."""
    cells = scan.cells
    n_outputs = cells.shape[1]
    total = scan.sums[0]
    running = scan.sums[1]
    key = scan.sums[2:, 0, 0]
    for k in range(n_outputs):
        total[k, G] = 0.0
        total[k, H] = 1e-12
        for b in range(scan.n_bins + 1):
            total[k, G] += cells[b, k, G]
            total[k, H] += cells[b, k, H]

    # Two categories gain the same, unless there are rare ones beside them. The rarer stands better on a card.
    are_mirrored = scan.centred and scan.n_bins == 2 and cells[2, 0, H] == 0.0
    second_is_rarer = are_mirrored and cells[1, 0, H] < cells[0, 0, H]
    leading = 0  # the output that orders the categories
    most = 0.0
    for b in range(scan.n_bins):
        gain = 0.0
        for k in range(n_outputs):
            own = _gain_of(scan, k, cells[b, k, G], cells[b, k, H], cells[b, k, H])
            gain += own
            if own > most:
                most = own
                leading = k
        if (b == 1 and second_is_rarer) or gain > gains[ONE_SIDED] * (1 + 1e-6):
            gains[ONE_SIDED] = gain
            _write(out[ONE_SIDED], column, SET, 1 << b, 0)

    # An insertion sort. A category that has no rows here stays out of every set.
    n_present = 0
    mean = total[leading, G] / total[leading, H]
    for b in range(scan.n_bins):
        if cells[b, leading, H] > 0.0:
            key[b] = (cells[b, leading, G] - mean * cells[b, leading, H]) / (cells[b, leading, H] + scan.ridge)
            place = n_present
            while place and key[order[place - 1]] > key[b]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = b
            n_present += 1

    for from_top in range(2):
        members = 0
        for k in range(n_outputs):
            running[k, G] = 0.0
            running[k, H] = 0.0
        for size in range(1, n_present):
            b = order[n_present - size if from_top else size - 1]
            members |= 1 << b
            gain = 0.0
            for k in range(n_outputs):
                running[k, G] += cells[b, k, G]
                running[k, H] += cells[b, k, H]
                gain += _gain_of(scan, k, running[k, G], running[k, H], running[k, H])
            if size > 1 and gain > gains[TWO_SIDED] and not (scan.centred and 2 * size > n_present + 1):
                gains[TWO_SIDED] = gain
                _write(out[TWO_SIDED], column, SET, members, 0)
