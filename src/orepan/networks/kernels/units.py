"""The units of GMDH and GAME networks, and how one is fitted.

A unit is P + a * f(Q), for polynomials P and Q. Its terms are listed in that order, with one for `a` at `split`.
A term is a product of rows of `values`, whose row 0 holds ones.
"""

import math
from typing import NamedTuple

import numpy as np

from orepan._jit import inline, step, summing

LINEAR, POLYNOMIAL, SIGMOID, EXPONENTIAL, SINE, GAUSSIAN, RATIONAL = range(7)

# of any unit, and of a polynomial one
MOST_INPUTS = 8
MOST_SQUARED = 4
MOST_TERMS = 2 * MOST_INPUTS + 3
STEEPEST = 30.0  # an exponential is level beyond this
_HALVINGS = 3
_SETTLED = 0.25  # a gain, in log likelihood, that is not worth another step


class Task(NamedTuple):
    logistic: bool  # outputs are log odds, not numbers
    first_unit: int  # rows of `values` from here on are earlier units
    low: float  # the limits of an output
    high: float
    ridge: float


class Sample(NamedTuple):
    values: np.ndarray  # inputs x rows
    target: np.ndarray
    weight: np.ndarray  # scaled so that the loss is a log likelihood
    base: np.ndarray  # the output of the best unit so far


class Bench(NamedTuple):
    """Room to fit a unit in."""

    design: np.ndarray  # terms x rows
    slopes: np.ndarray
    rows: np.ndarray  # OUT to SCRATCH
    normal: np.ndarray  # terms x terms
    vectors: np.ndarray  # 2 x terms


OUT, BENT, SLOPE, PULL, CURVE, SCRATCH = range(6)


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
def _bend(kind: int, q: float) -> tuple[float, float]:
    """f and its slope."""
    if kind == SIGMOID:
        tanh = 1 - 2 / (math.exp(2 * q) + 1)
        return tanh, 1 - tanh * tanh
    if kind == EXPONENTIAL:
        power = math.exp(min(q, STEEPEST))
        return power, power * (q < STEEPEST)
    if kind == SINE:
        return math.sin(q), math.cos(q)
    if kind == GAUSSIAN:
        bell = math.exp(-q * q)
        return bell, -2 * q * bell
    hump = 1 / (1 + q * q)
    return hump, -2 * q * hump * hump


@step
def lay_out(kind: int, inputs: np.ndarray, first_unit: int, terms: np.ndarray) -> tuple[int, int]:
    """Write the terms of a unit, and return its `split` and their number. Earlier units also pass a bend by."""
    for t in range(len(terms)):
        terms[t, 0] = terms[t, 1] = 0
    n = 1
    for a in range(len(inputs)):
        if kind <= POLYNOMIAL or inputs[a] >= first_unit:
            terms[n, 0] = inputs[a]
            n = n + 1
    if kind > POLYNOMIAL:
        for a in range(len(inputs)):
            terms[n + 2 + a, 0] = inputs[a]
        return n, n + 2 + len(inputs)
    for a in range(len(inputs) if kind == POLYNOMIAL else 0):
        for b in range(a, len(inputs)):
            terms[n, 0] = inputs[a]
            terms[n, 1] = inputs[b]
            n = n + 1
    return n, n


@step
def expand(terms: np.ndarray, values: np.ndarray, n: int, design: np.ndarray) -> None:
    for t in range(len(terms)):
        out = design[t]
        multiply(out, values[terms[t, 0]], values[terms[t, 1]], n)
        for d in range(2, terms.shape[1]):
            multiply(out, out, values[terms[t, d]], n)


@step
def respond(kind: int, coef: np.ndarray, split: int, design: np.ndarray, n: int, rows: np.ndarray) -> None:
    """Set the rows OUT, BENT (f) and SLOPE (the slope of a * f)."""
    out = rows[OUT]
    bent = rows[BENT]
    slope = rows[SLOPE]
    for i in range(n):
        out[i] = bent[i] = 0.0
    for t in range(len(coef)):
        if t != split:
            add_scaled(out if t < split else bent, coef[t], design[t], n)
    for i in range(n if split < len(coef) else 0):
        bent[i], rise = _bend(kind, bent[i])
        slope[i] = coef[split] * rise
        out[i] += coef[split] * bent[i]


@step
def judge(task: Task, sample: Sample, out: np.ndarray, rows: np.ndarray) -> float:
    """The loss of the outputs. Sets the rows PULL and CURVE to its first two derivatives, the first negated."""
    loss = 0.0
    pull = rows[PULL]
    curve = rows[CURVE]
    for i in range(len(sample.target)):
        held = min(max(out[i], task.low), task.high)
        weight = sample.weight[i]
        if task.logistic:
            chance = 1 / (1 + math.exp(-held))
            loss -= weight * math.log(chance if sample.target[i] else 1 - chance)
            pull[i] = weight * (sample.target[i] - chance)
            curve[i] = weight * chance * (1 - chance)
        else:
            loss += weight * (sample.target[i] - held) ** 2 / 2
            pull[i] = weight * (sample.target[i] - out[i])
            curve[i] = weight
    return loss


@inline
def _stiffness(task: Task, terms: np.ndarray, t: int) -> float:
    """The ridge on a term. The constant and what earlier units pass on are almost free."""
    passed_on = terms[t, 1] == 0 and terms[t, 0] >= task.first_unit
    return task.ridge * (0.02 if t == 0 or passed_on else 1.0)


@step
def _solve(normal: np.ndarray, vector: np.ndarray, n: int) -> None:
    """In place, by Cholesky's method. It reads the lower triangle."""
    for a in range(n):
        for b in range(a + 1):
            rest = normal[a, b] - dot(normal[a], normal[b], b)
            normal[a, b] = rest / normal[b, b] if b < a else math.sqrt(max(rest, 1e-12 * normal[a, a]))
        vector[a] = (vector[a] - dot(normal[a], vector, a)) / normal[a, a]
    for a in range(n - 1, -1, -1):
        vector[a] /= normal[a, a]
        add_scaled(vector, -vector[a], normal[a], a)


@step
def _newton_step(task: Task, terms: np.ndarray, coef: np.ndarray, split: int, n: int, bench: Bench) -> None:
    """Gauss and Newton's step, into the first of the bench's vectors."""
    rows = bench.rows
    slopes = bench.slopes
    change = bench.vectors[0]
    for a in range(len(coef)):
        multiply(slopes[a], bench.design[a], bench.design[0] if a < split else rows[BENT if a == split else SLOPE], n)
        multiply(rows[SCRATCH], slopes[a], rows[CURVE], n)
        for b in range(a + 1):
            bench.normal[a, b] = dot(rows[SCRATCH], slopes[b], n)
        stiffness = _stiffness(task, terms, a) if a < split else task.ridge
        bench.normal[a, a] += stiffness
        change[a] = dot(slopes[a], rows[PULL], n) - stiffness * coef[a] * (a <= split or coef[split] != 0)
    _solve(bench.normal, change, len(coef))


@step
def fit_unit(
    task: Task, sample: Sample, kind: int, terms: np.ndarray, coef: np.ndarray, split: int, n_steps: int, bench: Bench
) -> float:
    """Improve `coef`, and return the loss. The first step is taken as if the unit already answered `sample.base`."""
    n = len(sample.target)
    rows = bench.rows
    change = bench.vectors[0]
    before = bench.vectors[1]
    expand(terms, sample.values, n, bench.design)
    respond(kind, coef, split, bench.design, n, rows)
    judge(task, sample, sample.base, rows)
    for i in range(n):
        rows[PULL, i] += rows[CURVE, i] * (sample.base[i] - rows[OUT, i])
    least = np.inf
    loss = np.inf
    for done in range(1 if kind <= POLYNOMIAL and not task.logistic else n_steps):
        _newton_step(task, terms, coef, split, n, bench)
        for t in range(len(coef)):
            before[t] = coef[t]
        cost = tried = np.inf
        for halving in range(_HALVINGS):
            cost = 0.0
            for t in range(len(coef)):
                coef[t] = before[t] + change[t] / 3**halving
                cost += (_stiffness(task, terms, t) if t < split else task.ridge) * coef[t] ** 2 / 2
            respond(kind, coef, split, bench.design, n, rows)
            tried = judge(task, sample, rows[OUT], rows)
            if cost + tried < least:
                break
        if not cost + tried < least:
            for t in range(len(coef)):
                coef[t] = before[t]
            break
        gain = least - cost - tried
        least = cost + tried
        loss = tried
        if gain < _SETTLED and done > (kind > POLYNOMIAL):
            break
    return loss
