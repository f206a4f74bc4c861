"""The search for a layer's units: among all that are listed (GMDH), or by a genetic algorithm (GAME)."""

import math
from typing import NamedTuple

import numpy as np

from orepan._jit import inline, kernel, step
from orepan.networks.kernels.units import (
    MOST_INPUTS,
    MOST_SQUARED,
    OUT,
    POLYNOMIAL,
    Bench,
    Sample,
    Task,
    dot,
    expand,
    fit_unit,
    judge,
    lay_out,
    respond,
)

DICE = 4 * MOST_INPUTS + 8  # random numbers that one birth may use
_STEPS = 5
# chances of a mutation
_NEW_KIND = 0.3
_NEW_INPUT = 0.7
_LOST_INPUT = 0.3


class Population(NamedTuple):
    kind: np.ndarray
    n_inputs: np.ndarray
    inputs: np.ndarray  # ascending
    terms: np.ndarray
    n_terms: np.ndarray
    split: np.ndarray
    coef: np.ndarray
    error: np.ndarray
    change: np.ndarray  # units x validation rows: how it moves the residuals of the base, at length 1


class Trial(NamedTuple):
    task: Task
    training: Sample
    validation: Sample
    bench: Bench
    penalty: float  # for each term
    trust: float  # what the loss on training rows counts, beside that on validation rows


@step
def _try(trial: Trial, units: Population, u: int, dice: np.ndarray) -> None:
    """Fit a unit from a random bend, and measure it."""
    kind = units.kind[u]
    rows = trial.bench.rows
    n = len(trial.validation.target)
    split, size = lay_out(kind, units.inputs[u, : units.n_inputs[u]], trial.task.first_unit, units.terms[u])
    terms = units.terms[u, :size]
    coef = units.coef[u, :size]
    units.split[u] = split
    units.n_terms[u] = size
    for t in range(size):
        coef[t] = (3 * dice[t - split] - 1.5) / math.sqrt(units.n_inputs[u]) if t > split else 0.0
    loss = fit_unit(trial.task, trial.training, kind, terms, coef, split, _STEPS, trial.bench)
    expand(terms, trial.validation.values, n, trial.bench.design)
    respond(kind, coef, split, trial.bench.design, n, rows)
    error = judge(trial.task, trial.validation, rows[OUT], rows) + trial.trust * loss + trial.penalty * size
    units.error[u] = error if error == error else np.inf
    change = units.change[u]
    for i in range(len(change)):
        change[i] = min(max(rows[OUT, i], trial.task.low), trial.task.high) - trial.validation.base[i]
    length = math.sqrt(dot(change, change, len(change))) + 1e-300
    for i in range(len(change)):
        change[i] /= length


@kernel
def try_all(trial: Trial, units: Population, dice: np.ndarray) -> None:
    for u in range(len(dice)):
        _try(trial, units, u, dice[u])


@kernel
def refit(task: Task, sample: Sample, kind: int, terms: np.ndarray, coef: np.ndarray, split: int, bench: Bench) -> None:
    fit_unit(task, sample, kind, terms, coef, split, 2 * _STEPS, bench)


@inline
def _shared(units: Population, a: int, b: int) -> int:
    shared = 0
    for i in range(units.n_inputs[a]):
        for j in range(units.n_inputs[b]):
            shared += units.inputs[a, i] == units.inputs[b, j]
    return shared


@kernel
def unlike(units: Population, a: int, b: int) -> float:
    """From 0 to 1: half for the inputs that the two do not share, and half for their residuals."""
    shared = _shared(units, a, b)
    agreement = dot(units.change[a], units.change[b], units.change.shape[1])
    return 1 - (shared / (units.n_inputs[a] + units.n_inputs[b] - shared) + max(agreement, 0.0)) / 2


@step
def _add_input(units: Population, u: int, new: int) -> None:
    inputs = units.inputs[u]
    n = units.n_inputs[u]
    for i in range(n):
        if inputs[i] == new:
            return
    while n and inputs[n - 1] > new:
        inputs[n] = inputs[n - 1]
        n = n - 1
    inputs[n] = new
    units.n_inputs[u] += 1


@step
def _drop_input(units: Population, u: int, die: float) -> None:
    units.n_inputs[u] -= 1
    for i in range(int(die * (units.n_inputs[u] + 1)), units.n_inputs[u]):
        units.inputs[u, i] = units.inputs[u, i + 1]


@step
def _breed(
    units: Population, family: tuple[int, int, int], kinds: np.ndarray, urn: np.ndarray, most: int, dice: np.ndarray
) -> None:
    """A child takes most of one parent's inputs, a few of the other's, and perhaps one from the `urn`."""
    child, near, far = family
    units.kind[child] = kinds[int(dice[0] * len(kinds))] if dice[1] < _NEW_KIND else units.kind[near]
    units.n_inputs[child] = 0
    most = min(most, MOST_SQUARED) if units.kind[child] == POLYNOMIAL else most
    for i in range(units.n_inputs[near]):
        _add_input(units, child, units.inputs[near, i])
    if dice[2] < _LOST_INPUT:
        _drop_input(units, child, dice[3])
    for i in range(units.n_inputs[far]):
        if dice[8 + i] * units.n_inputs[far] < 0.5:
            _add_input(units, child, units.inputs[far, i])
    if dice[4] < _NEW_INPUT or not units.n_inputs[child]:
        _add_input(units, child, urn[int(dice[5] * len(urn))])
    while units.n_inputs[child] > most:
        _drop_input(units, child, dice[8 + MOST_INPUTS + units.n_inputs[child] % MOST_INPUTS])


@step
def _replace(units: Population, old: int, new: int) -> None:
    if not units.error[new] < units.error[old]:
        return
    units.kind[old] = units.kind[new]
    units.n_inputs[old] = units.n_inputs[new]
    units.error[old] = units.error[new]
    units.n_terms[old] = units.n_terms[new]
    units.split[old] = units.split[new]
    for i in range(units.n_inputs[new]):
        units.inputs[old, i] = units.inputs[new, i]
    for t in range(units.n_terms[new]):
        units.terms[old, t, 0], units.terms[old, t, 1] = units.terms[new, t, 0], units.terms[new, t, 1]
        units.coef[old, t] = units.coef[new, t]
    for i in range(units.change.shape[1]):
        units.change[old, i] = units.change[new, i]


@kernel
def evolve(
    trial: Trial, units: Population, kinds: np.ndarray, urn: np.ndarray, most: int, niching: bool, dice: np.ndarray
) -> None:
    """One birth for each line of `dice`. The last place of `units` is the cradle.

    With `niching`, a child competes with the parent that it resembles most (deterministic crowding, Mahfoud 1992).
    Without, it competes with the worst unit.
    """
    child = len(units.kind) - 1
    for birth in range(len(dice)):
        near = birth % child
        far = (near + 1 + int(dice[birth, 6] * (child - 1))) % child
        _breed(units, (child, near, far), kinds, urn, most, dice[birth])
        size = units.n_inputs[child]
        if units.kind[child] == units.kind[near] and _shared(units, child, near) == size == units.n_inputs[near]:
            continue
        _try(trial, units, child, dice[birth, 7 + 2 * MOST_INPUTS :])
        rival = near if unlike(units, child, near) <= unlike(units, child, far) else far
        for u in range(0 if niching else child):
            rival = u if units.error[u] > units.error[rival] else rival
        _replace(units, rival, child)
