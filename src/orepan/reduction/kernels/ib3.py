"""IB3's one pass."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import floats, integers
from orepan._jit import kernel, step
from orepan.neighbors.kernels.boxes import Boxes, new_probe, switch_off, switch_on
from orepan.neighbors.kernels.distance import measure
from orepan.neighbors.kernels.search import NOBODY, nearest, within


class Trial(NamedTuple):
    order: np.ndarray
    luck: np.ndarray  # for each step, a number below 1 that picks a kept row while none is acceptable
    n_seeds: int
    accept: float  # z for acceptance
    drop: float


@step
def wilson_bound(successes: float, trials: float, z: float) -> float:
    """The upper bound, or with a negative z the lower one."""
    if trials == 0:
        return 1.0 if z > 0 else 0.0
    share = successes / trials
    spread = z * math.sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials))
    return (share + z * z / (2 * trials) + spread) / (1 + z * z / trials)


@kernel
def ib3(kept: Boxes, trusted: Boxes, label: np.ndarray, trial: Trial, acceptable: np.ndarray) -> None:
    """Both trees start with every row off. `trusted` follows `acceptable`."""
    n = len(label)
    points = kept.points
    probe = new_probe(kept)
    found = integers(n)
    measures = floats(n)
    right = floats(n)
    tried = floats(n)
    lower = floats(n)
    members = integers(n)
    n_members = 0
    seen = floats(label.max() + 1)
    upper = floats(len(seen))
    for i in range(n):
        row = trial.order[i]
        missed = True
        seen[label[row]] += 1
        if i >= trial.n_seeds and n_members:
            if not nearest(trusted, probe, points[row], NOBODY, found[:1], measures[:1]):
                found[0] = members[np.int64(trial.luck[i] * n_members)]
                measures[0] = measure(kept.ruler, points[row], points[found[0]])
            missed = label[found[0]] != label[row]
            for other in found[: within(kept, probe, points[row], NOBODY, measures[0], found, measures)]:
                right[other] += label[other] == label[row]
                tried[other] += 1
                lower[other] = wilson_bound(right[other], tried[other], -trial.accept)
                frequency = wilson_bound(seen[label[other]], i + 1.0, -trial.drop)
                if wilson_bound(right[other], tried[other], trial.drop) < frequency:
                    switch_off(kept, other)
                    lower[other] = -1.0
        if missed:
            switch_on(kept, row)
            members[n_members] = row
            n_members += 1

        for own in range(len(seen)):
            upper[own] = wilson_bound(seen[own], i + 1.0, trial.accept)
        staying = 0
        for other in members[:n_members]:
            if (lower[other] > upper[label[other]]) != acceptable[other]:
                acceptable[other] = not acceptable[other]
                switch_on(trusted, other) if acceptable[other] else switch_off(trusted, other)
            members[staying] = other
            staying += lower[other] > -1.0
        n_members = staying
