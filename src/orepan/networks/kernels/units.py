"""The units of GMDH and GAME networks, and how one is fitted by damped Gauss-Newton steps.

A unit is P + a * f(Q), for polynomials P and Q and an activation f. Its terms are listed in that order, with one for
the amplitude `a` at the index `split`. Linear and polynomial units are P alone, and `split` is their number of terms.
A term is a product of rows of `values`, whose row 0 holds ones.
"""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D
from orepan._jit import inline, step, summing

# The order matters: the kinds after POLYNOMIAL are those with an activation.
LINEAR, POLYNOMIAL, SIGMOID, EXPONENTIAL, SINE, GAUSSIAN, RATIONAL = range(7)

MOST_INPUTS = 8
MOST_POLYNOMIAL_INPUTS = 4  # A quadratic of four has 15 terms; one of five would exceed MOST_TERMS.
MOST_TERMS = 2 * MOST_INPUTS + 3  # each input in P and in Q, their two constants, and the amplitude
MAX_EXPONENT = 30.0  # an exponential is level beyond this
_LINE_SEARCH_TRIES = 3
_STEP_DIVISOR = 3  # from one try to the next
_SETTLED = 0.25  # a gain, in log likelihood, that is not worth another step
_LIGHT_RIDGE = 0.02  # a share of the usual ridge
_LEAST_PIVOT = 1e-12  # a share of the diagonal: rounding can take the pivot of collinear terms below 0


class Objective(NamedTuple):
    logistic: bool  # outputs are log odds, not numbers
    first_unit: int  # rows of `values` from here on are earlier units
    low: float  # the limits of an output
    high: float
    ridge: float


class Sample(NamedTuple):
    values: Floats2D  # inputs x rows
    target: Floats
    weight: Floats  # scaled so that the loss is a log likelihood
    base: Floats  # the output of the best unit so far


class Workspace(NamedTuple):
    """Arrays that are allocated once, because the functions here cannot allocate."""

    design: Floats2D  # terms x rows
    jacobian: Floats2D  # terms x rows: the derivative of the output by each coefficient
    buffers: Floats2D  # OUTPUT to SCRATCH x rows
    normal: Floats2D  # terms x terms: the matrix of the normal equations
    vectors: Floats2D  # 2 x terms: the step, and the coefficients before it


# The rows of `buffers`.
OUTPUT, ACTIVATION, SLOPE, RESIDUAL, CURVATURE, SCRATCH = range(6)


@summing
def dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@step
def add_scaled(out: np.ndarray, factor: float, values: np.ndarray, n: int) -> None:
    for i in range(n):
        out[i] += factor * values[i]


@step
def multiply(out: np.ndarray, a: np.ndarray, b: np.ndarray, n: int) -> None:
    for i in range(n):
        out[i] = a[i] * b[i]


@inline
def _activation(kind: int, q: float) -> tuple[float, float]:
    """f and its slope."""
    if kind == SIGMOID:
        tanh = 1 - 2 / (math.exp(2 * q) + 1)
        return tanh, 1 - tanh * tanh
    if kind == EXPONENTIAL:
        power = math.exp(min(q, MAX_EXPONENT))
        return power, power * (q < MAX_EXPONENT)  # without a branch, as this runs for every row
    if kind == SINE:
        return math.sin(q), math.cos(q)
    if kind == GAUSSIAN:
        bell = math.exp(-q * q)
        return bell, -2 * q * bell
    hump = 1 / (1 + q * q)
    return hump, -2 * q * hump * hump


@step
def write_terms(kind: int, inputs: np.ndarray, first_unit: int, terms: np.ndarray) -> tuple[int, int]:
    """Write the terms of a unit, and return its `split` and their number."""
    for t in range(len(terms)):
        terms[t, 0] = terms[t, 1] = 0
    n = 1  # Term 0 is P's constant.
    for a in range(len(inputs)):
        # An earlier unit also bypasses the activation, so that a new unit need only learn a correction to it.
        if kind <= POLYNOMIAL or inputs[a] >= first_unit:
            terms[n, 0] = inputs[a]
            n = n + 1
    if kind > POLYNOMIAL:
        for a in range(len(inputs)):
            terms[n + 2 + a, 0] = inputs[a]  # after the amplitude and Q's constant
        return n, n + 2 + len(inputs)
    if kind == POLYNOMIAL:
        for a in range(len(inputs)):
            for b in range(a, len(inputs)):
                terms[n, 0] = inputs[a]
                terms[n, 1] = inputs[b]
                n = n + 1
    return n, n


@step
def fill_design(terms: np.ndarray, values: np.ndarray, n: int, design: np.ndarray) -> None:
    """Set each term's row of `design` to the product of its factors."""
    for t in range(len(terms)):
        out = design[t]
        multiply(out, values[terms[t, 0]], values[terms[t, 1]], n)
        for d in range(2, terms.shape[1]):
            multiply(out, out, values[terms[t, d]], n)


@step
def forward_unit(kind: int, coef: np.ndarray, split: int, design: np.ndarray, n: int, buffers: np.ndarray) -> None:
    """Set the buffers OUTPUT, ACTIVATION (f) and SLOPE (the slope of a * f)."""
    out = buffers[OUTPUT]
    activation = buffers[ACTIVATION]  # holds Q until f is applied
    slope = buffers[SLOPE]
    for i in range(n):
        out[i] = activation[i] = 0.0
    for t in range(len(coef)):
        if t != split:
            add_scaled(out if t < split else activation, coef[t], design[t], n)
    if split < len(coef):
        for i in range(n):
            activation[i], derivative = _activation(kind, activation[i])
            slope[i] = coef[split] * derivative
            out[i] += coef[split] * activation[i]


@step
def evaluate_loss(objective: Objective, sample: Sample, out: np.ndarray, buffers: np.ndarray) -> float:
    """The loss of the outputs. Sets RESIDUAL and CURVATURE to its first two derivatives, the first negated."""
    loss = 0.0
    residual = buffers[RESIDUAL]
    curvature = buffers[CURVATURE]
    for i in range(len(sample.target)):
        clipped = min(max(out[i], objective.low), objective.high)
        weight = sample.weight[i]
        if objective.logistic:
            probability = 1 / (1 + math.exp(-clipped))
            loss -= weight * math.log(probability if sample.target[i] else 1 - probability)
            residual[i] = weight * (sample.target[i] - probability)
            curvature[i] = weight * probability * (1 - probability)
        else:
            loss += weight * (sample.target[i] - clipped) ** 2 / 2
            residual[i] = weight * (sample.target[i] - out[i])
            curvature[i] = weight
    return loss


@inline
def _ridge_on(objective: Objective, terms: np.ndarray, t: int) -> float:
    """The ridge on a term. The constant and what earlier units pass on are almost free."""
    passed_on = terms[t, 1] == 0 and terms[t, 0] >= objective.first_unit
    return objective.ridge * (_LIGHT_RIDGE if t == 0 or passed_on else 1.0)


@step
def _solve(normal: np.ndarray, vector: np.ndarray, n: int) -> None:
    """Solve the normal equations in place, by Cholesky's method. It reads the lower triangle."""
    for a in range(n):
        for b in range(a + 1):
            remainder = normal[a, b] - dot(normal[a], normal[b], b)
            if b < a:
                normal[a, b] = remainder / normal[b, b]
            else:
                normal[a, b] = math.sqrt(max(remainder, _LEAST_PIVOT * normal[a, a]))
        # Forward substitution needs only the rows that are already factored.
        vector[a] = (vector[a] - dot(normal[a], vector, a)) / normal[a, a]
    for a in range(n - 1, -1, -1):
        vector[a] /= normal[a, a]
        add_scaled(vector, -vector[a], normal[a], a)


@step
def _gauss_newton_step(
    objective: Objective, terms: np.ndarray, coef: np.ndarray, split: int, n: int, workspace: Workspace
) -> None:
    """Write the step into the first of the workspace's vectors."""
    buffers = workspace.buffers
    jacobian = workspace.jacobian
    change = workspace.vectors[0]
    for a in range(len(coef)):
        # The chain rule: a term of P counts once, the amplitude by f, and a term of Q by the slope of a * f.
        if a < split:
            chain = workspace.design[0]  # ones
        elif a == split:
            chain = buffers[ACTIVATION]
        else:
            chain = buffers[SLOPE]
        multiply(jacobian[a], workspace.design[a], chain, n)
        multiply(buffers[SCRATCH], jacobian[a], buffers[CURVATURE], n)
        for b in range(a + 1):
            workspace.normal[a, b] = dot(buffers[SCRATCH], jacobian[b], n)
        ridge = _ridge_on(objective, terms, a) if a < split else objective.ridge
        workspace.normal[a, a] += ridge
        # While the amplitude is 0, Q has no effect, and the ridge alone would erase its random start.
        shrinkage = ridge * coef[a] if a <= split or coef[split] != 0 else 0.0
        change[a] = dot(jacobian[a], buffers[RESIDUAL], n) - shrinkage
    _solve(workspace.normal, change, len(coef))


@step
def fit_unit(
    objective: Objective,
    sample: Sample,
    kind: int,
    terms: np.ndarray,
    coef: np.ndarray,
    split: int,
    n_steps: int,
    workspace: Workspace,
) -> float:
    """Improve `coef`, and return the loss without the ridge penalty."""
    n = len(sample.target)
    buffers = workspace.buffers
    change = workspace.vectors[0]
    before = workspace.vectors[1]
    fill_design(terms, sample.values, n, workspace.design)
    forward_unit(kind, coef, split, workspace.design, n, buffers)

    # The first step expands the loss around the best output so far, a better guess than the unit's own start.
    evaluate_loss(objective, sample, sample.base, buffers)
    for i in range(n):
        buffers[RESIDUAL, i] += buffers[CURVATURE, i] * (sample.base[i] - buffers[OUTPUT, i])

    linear_least_squares = kind <= POLYNOMIAL and not objective.logistic  # which one step solves
    fewest_steps = 3 if kind > POLYNOMIAL else 2  # From an amplitude of 0, the first step cannot move Q.
    least_cost = np.inf
    loss = np.inf
    for done in range(1 if linear_least_squares else n_steps):
        _gauss_newton_step(objective, terms, coef, split, n, workspace)
        for t in range(len(coef)):
            before[t] = coef[t]
        penalty = new_loss = np.inf
        for attempt in range(_LINE_SEARCH_TRIES):
            penalty = 0.0
            for t in range(len(coef)):
                coef[t] = before[t] + change[t] / _STEP_DIVISOR**attempt
                ridge = _ridge_on(objective, terms, t) if t < split else objective.ridge
                penalty += ridge * coef[t] ** 2 / 2
            forward_unit(kind, coef, split, workspace.design, n, buffers)
            new_loss = evaluate_loss(objective, sample, buffers[OUTPUT], buffers)
            if penalty + new_loss < least_cost:
                break
        if not penalty + new_loss < least_cost:  # written so that a NaN is refused too
            for t in range(len(coef)):
                coef[t] = before[t]
            break
        gain = least_cost - penalty - new_loss
        least_cost = penalty + new_loss
        loss = new_loss
        if gain < _SETTLED and done + 1 >= fewest_steps:
            break
    return loss
