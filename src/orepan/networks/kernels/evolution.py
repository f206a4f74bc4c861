"""The search for a layer's units: among all that are listed (GMDH), or by a genetic algorithm (GAME)."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Integers2D, Integers3D
from orepan._jit import inline, kernel, step
from orepan.networks.kernels.units import (
    MOST_INPUTS,
    MOST_POLYNOMIAL_INPUTS,
    OUTPUT,
    POLYNOMIAL,
    Objective,
    Sample,
    Workspace,
    dot,
    evaluate_loss,
    fill_design,
    fit_unit,
    forward_unit,
    write_terms,
)

_FITTING_STEPS = 5

# The probabilities of the mutations.
_P_NEW_KIND = 0.3
_P_NEW_INPUT = 0.7
_P_LOST_INPUT = 0.3
_MEAN_CROSSED_INPUTS = 0.5  # that a child takes from its second parent

# The caller draws all random numbers, so that a seed fixes the result. These index the uniform draws for one child.
_WHICH_KIND, _IF_NEW_KIND, _IF_LOST_INPUT, _WHICH_LOST_INPUT, _IF_NEW_INPUT, _WHICH_NEW_INPUT, _WHICH_MATE = range(7)
_CROSSOVER = 8  # one for each input of the second parent
_TRIMMING = _CROSSOVER + MOST_INPUTS  # one for each input too many
_START = _TRIMMING + MOST_INPUTS - 1  # Q's coefficients, which are counted from 1
N_DRAWS = 4 * MOST_INPUTS + 8


class Population(NamedTuple):
    """Each array has a row for each unit. The first three are its genes, and the rest comes from fitting it."""

    kind: Integers
    n_inputs: Integers
    inputs: Integers2D  # ascending
    terms: Integers3D
    n_terms: Integers
    split: Integers
    coef: Floats2D
    error: Floats
    change: Floats2D  # units x validation rows: how it moves the residuals of the base, at length 1


class Fitness(NamedTuple):
    """What it takes to fit a candidate unit and to score it."""

    objective: Objective
    training: Sample
    validation: Sample
    workspace: Workspace
    penalty: float  # for each term
    training_share: float  # what the loss on training rows counts, beside that on validation rows


@step
def _fit_and_score(fitness: Fitness, units: Population, u: int, draws: np.ndarray) -> None:
    """Fit unit `u` on the training rows, and set its `error` and `change`."""
    kind = units.kind[u]
    objective = fitness.objective
    validation = fitness.validation
    buffers = fitness.workspace.buffers
    n = len(validation.target)
    split, n_terms = write_terms(kind, units.inputs[u, : units.n_inputs[u]], objective.first_unit, units.terms[u])
    terms = units.terms[u, :n_terms]
    coef = units.coef[u, :n_terms]
    units.split[u] = split
    units.n_terms[u] = n_terms

    # Only Q starts at random, scaled so that its spread does not grow with the number of inputs.
    for t in range(n_terms):
        coef[t] = (3 * draws[t - split] - 1.5) / math.sqrt(units.n_inputs[u]) if t > split else 0.0
    training_loss = fit_unit(objective, fitness.training, kind, terms, coef, split, _FITTING_STEPS, fitness.workspace)

    fill_design(terms, validation.values, n, fitness.workspace.design)
    forward_unit(kind, coef, split, fitness.workspace.design, n, buffers)
    validation_loss = evaluate_loss(objective, validation, buffers[OUTPUT], buffers)
    error = validation_loss + fitness.training_share * training_loss + fitness.penalty * n_terms
    units.error[u] = np.inf if math.isnan(error) else error

    # At length 1, the dot product of two units' changes is their cosine.
    change = units.change[u]
    for i in range(len(change)):
        change[i] = min(max(buffers[OUTPUT, i], objective.low), objective.high) - validation.base[i]
    length = math.sqrt(dot(change, change, len(change))) + 1e-300
    for i in range(len(change)):
        change[i] /= length


@kernel
def fit_and_score_all(fitness: Fitness, units: Population, draws: Floats2D) -> None:
    for u in range(len(draws)):
        _fit_and_score(fitness, units, u, draws[u])


@kernel
def refit(
    objective: Objective,
    sample: Sample,
    kind: int,
    terms: Integers2D,
    coef: Floats,
    split: int,
    workspace: Workspace,
) -> None:
    """Fit a survivor further, on more rows than it was chosen on."""
    fit_unit(objective, sample, kind, terms, coef, split, 2 * _FITTING_STEPS, workspace)


@inline
def _n_shared_inputs(units: Population, a: int, b: int) -> int:
    shared = 0
    for i in range(units.n_inputs[a]):
        for j in range(units.n_inputs[b]):
            shared += units.inputs[a, i] == units.inputs[b, j]
    return shared


@kernel
def dissimilarity(units: Population, a: int, b: int) -> float:
    """From 0 to 1: half for the inputs that the two do not share, and half for their residuals."""
    shared = _n_shared_inputs(units, a, b)
    jaccard = shared / (units.n_inputs[a] + units.n_inputs[b] - shared)
    cosine = dot(units.change[a], units.change[b], units.change.shape[1])
    return 1 - (jaccard + max(cosine, 0.0)) / 2


@step
def _add_input(units: Population, u: int, new: int) -> None:
    """Insert it in order, unless the unit has it."""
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
def _drop_input(units: Population, u: int, draw: float) -> None:
    dropped = int(draw * units.n_inputs[u])
    units.n_inputs[u] -= 1
    for i in range(dropped, units.n_inputs[u]):
        units.inputs[u, i] = units.inputs[u, i + 1]


@step
def _breed(
    units: Population,
    family: tuple[int, int, int],
    kinds: np.ndarray,
    input_pool: np.ndarray,
    most_inputs: int,
    draws: np.ndarray,
) -> None:
    """Crossover and mutation: a child takes most of its parent's inputs, a few of the mate's, and perhaps a new one."""
    child, parent, mate = family
    if draws[_IF_NEW_KIND] < _P_NEW_KIND:
        units.kind[child] = kinds[int(draws[_WHICH_KIND] * len(kinds))]
    else:
        units.kind[child] = units.kind[parent]

    units.n_inputs[child] = 0
    for i in range(units.n_inputs[parent]):
        _add_input(units, child, units.inputs[parent, i])
    if draws[_IF_LOST_INPUT] < _P_LOST_INPUT:
        _drop_input(units, child, draws[_WHICH_LOST_INPUT])
    for i in range(units.n_inputs[mate]):
        if draws[_CROSSOVER + i] * units.n_inputs[mate] < _MEAN_CROSSED_INPUTS:
            _add_input(units, child, units.inputs[mate, i])
    if draws[_IF_NEW_INPUT] < _P_NEW_INPUT or not units.n_inputs[child]:
        _add_input(units, child, input_pool[int(draws[_WHICH_NEW_INPUT] * len(input_pool))])

    if units.kind[child] == POLYNOMIAL:
        most_inputs = min(most_inputs, MOST_POLYNOMIAL_INPUTS)
    while units.n_inputs[child] > most_inputs:
        _drop_input(units, child, draws[_TRIMMING + units.n_inputs[child] % MOST_INPUTS])


@step
def _replace_if_better(units: Population, old: int, new: int) -> None:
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
        units.terms[old, t, 0] = units.terms[new, t, 0]
        units.terms[old, t, 1] = units.terms[new, t, 1]
        units.coef[old, t] = units.coef[new, t]
    for i in range(units.change.shape[1]):
        units.change[old, i] = units.change[new, i]


@kernel
def evolve(
    fitness: Fitness,
    units: Population,
    kinds: Integers,
    input_pool: Integers,
    most_inputs: int,
    niching: bool,
    draws: Floats2D,
) -> None:
    """A steady-state genetic algorithm, with one child for each row of `draws`. It is built in the last of `units`.

    With `niching`, a child competes with the parent that it resembles most (deterministic crowding, Mahfoud 1992).
    Without, it competes with the worst unit.
    """
    size = len(units.kind) - 1
    child = size
    for birth in range(len(draws)):
        # Each unit is the parent in turn, and its mate is any other: selection comes only from replacement.
        parent = birth % size
        mate = (parent + 1 + int(draws[birth, _WHICH_MATE] * (size - 1))) % size
        _breed(units, (child, parent, mate), kinds, input_pool, most_inputs, draws[birth])
        same_inputs = _n_shared_inputs(units, child, parent) == units.n_inputs[child] == units.n_inputs[parent]
        if same_inputs and units.kind[child] == units.kind[parent]:
            continue  # A copy is not worth a fit.
        _fit_and_score(fitness, units, child, draws[birth, _START:])
        rival = parent if dissimilarity(units, child, parent) <= dissimilarity(units, child, mate) else mate
        if not niching:
            for u in range(size):
                if units.error[u] > units.error[rival]:
                    rival = u
        _replace_if_better(units, rival, child)
