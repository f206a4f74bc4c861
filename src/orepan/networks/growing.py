"""Grow one output's units layer by layer, as GMDH and GAME both do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from orepan.networks.kernels import evolution
from orepan.networks.kernels.evolution import Population, Trial
from orepan.networks.kernels.units import LINEAR, MOST_INPUTS, MOST_TERMS, SCRATCH, Bench, Sample, Task
from orepan.networks.rows import DenseRows, priority_sample
from orepan.networks.units import MOST_LOG_ODDS, Unit, UnitNetwork

# These were set on 26 public tables other than those of the benchmark.
_RIDGE = 2.0
_PENALTY = 0.5  # for each term, in log likelihood
_TRUST = 0.5
# a share of the loss, and the layers in a row that may fall short of it
_LEAST_GAIN = 0.02
_PATIENCE = 2
_FIRST_LAYERS = 3  # always grown: two columns may matter only together
_SURE = 12.0  # log odds
_MARGIN = 0.25  # how far, in ranges of the target, an output may leave that range
_COMPARED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Layer:
    """What a search for the next units is given."""

    number: int  # from 1
    trial: Trial
    appeal: np.ndarray  # how well each input column alone fits what is left to explain
    survivors: list[int]  # of the layer before, the best first
    random: np.random.Generator

    def population(self, size: int) -> Population:
        kind, n_inputs, n_terms, split = np.zeros((4, size), np.int64)
        inputs = np.zeros((size, 2 * MOST_INPUTS + 1), np.int64)
        terms = np.zeros((size, MOST_TERMS, 2), np.int64)
        change = np.zeros((size, min(_COMPARED_ROWS, len(self.trial.validation.target))))
        coef = np.zeros((size, MOST_TERMS))
        error = np.full(size, np.inf)
        return Population(kind, n_inputs, inputs, terms, n_terms, split, coef, error, change)


# Returns units, and the places of those that survive, the best first.
Search = Callable[[Layer], tuple[Population, list[int]]]


def limits_of(target: np.ndarray) -> tuple[float, float]:
    margin = _MARGIN * float(np.ptp(target))
    return float(target.min()) - margin, float(target.max()) + margin


def grow(
    training: DenseRows,
    validation: DenseRows,
    logistic: bool,
    search: Search,
    max_layers: int,
    rows_per_unit: int | None,
    random: np.random.Generator,
) -> tuple[list[Unit], list[float]]:
    """The units, of which the last is the output; and the validation loss before and after each layer."""
    rows = DenseRows.joined(training, validation)
    points = rows.points
    target = rows.target
    weight = rows.weight
    taught = np.arange(len(training))
    held = np.arange(len(training), len(target))
    low, high = (-_SURE, _SURE) if logistic else limits_of(target)
    task = Task(logistic, points.shape[1] + 1, low, high, _RIDGE)
    values = np.vstack([np.ones(len(target)), points.T])

    mean = float(np.average(target, weights=weight))
    output = Unit(LINEAR, {(): float(np.clip(logit(mean), low, high)) if logistic else mean}, low, high)
    base = np.full(len(target), output.outer[()])
    units = list[Unit]()
    survivors = list[int]()
    idle = 0
    curve = [_loss(logistic, base[held], target[held], weight[held])]
    worth = np.where(np.arange(len(target)) < len(training), _TRUST, 1.0) * weight
    least = _loss(logistic, base, target, worth)
    for number in range(1, max_layers + 1):
        every = Sample(values, target, weight, base)
        fitting = _sample(task, every, taught, rows_per_unit, random)
        checking = _sample(task, every, held, rows_per_unit and 2 * rows_per_unit, random)
        bench = _bench(len(target))
        trial = Trial(task, fitting, checking, bench, _PENALTY, _TRUST)
        found, chosen = search(Layer(number, trial, _appeal(task, fitting), survivors, random))
        whole = fitting if len(fitting.target) == len(taught) else _sample(task, every, taught, None, random)
        survivors = []
        for u in chosen:
            terms = found.terms[u, : found.n_terms[u]]
            coef = found.coef[u, : found.n_terms[u]]
            if whole is not fitting:
                evolution.refit(task, whole, found.kind[u], terms, coef, found.split[u], bench)
            unit = Unit.of(found.kind[u], terms, coef, found.split[u], low, high)
            out = _run(unit, values)
            centre = float(out.mean())
            spread = float(out.std()) if out.std() > 1e-9 else 1.0
            if (loss := _loss(logistic, out, target, worth)) < least * (1 - _LEAST_GAIN) - logistic * _PENALTY / len(
                target
            ):
                output = unit
                base = out
                least = loss
                idle = -1
            survivors.append(len(values))
            units.append(unit.scaled(1 / spread, -centre / spread))
            values = np.vstack([values, (out - centre) / spread])
        curve.append(_loss(logistic, base[held], target[held], weight[held]))
        if (idle := idle + 1) >= _PATIENCE and number >= _FIRST_LAYERS:
            break
    if logistic:
        output = Unit(output.kind, output.outer, -MOST_LOG_ODDS, MOST_LOG_ODDS, output.amplitude, output.inner)
    return [*units, output], curve


def _run(unit: Unit, values: np.ndarray) -> np.ndarray:
    inputs = unit.inputs
    alone = unit.renumbered({old: new for new, old in enumerate(inputs, 1)})
    return UnitNetwork.of(len(inputs), [alone], 1).run(values[inputs].T)[:, 0]


def _loss(logistic: bool, out: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    losses = np.logaddexp(0, np.where(target > 0, -out, out)) if logistic else (out - target) ** 2
    return float(losses @ weight / weight.sum())


def _residuals(task: Task, sample: Sample) -> np.ndarray:
    return sample.target - (expit(sample.base) if task.logistic else sample.base)


def _sample(task: Task, every: Sample, rows: np.ndarray, size: int | None, random: np.random.Generator) -> Sample:
    """Classes are sampled most where the network is unsure or wrong, which also finds a rare one."""
    miss = np.abs(_residuals(task, every))[rows]
    interest = miss + miss.mean() / 2 + 1e-9 if task.logistic else np.ones(len(rows))
    chosen, weight = priority_sample(every.weight[rows], interest, size or len(rows), random)
    rows = rows[chosen]
    interest = interest[chosen]
    weight *= (weight @ interest) / (weight**2 @ interest)  # They hold no more evidence than the rows that they are.
    if not task.logistic:
        weight /= np.average(miss[chosen] ** 2, weights=weight) + 1e-10
    return Sample(every.values.take(rows, axis=1), every.target[rows], weight, every.base[rows])


def _appeal(task: Task, sample: Sample) -> np.ndarray:
    """The share of the residuals that a column and its square explain. It is -1 for a constant one."""
    columns = sample.values[1 : task.first_unit]
    weight = sample.weight / sample.weight.sum()
    residuals = _residuals(task, sample)
    explained = np.zeros(len(columns))
    for power in (columns, columns**2):
        power = power - (power @ weight)[:, None]
        explained += (power @ (weight * residuals)) ** 2 / (power**2 @ weight + 1e-12)
    return np.where(np.ptp(columns, axis=1) > 0, explained / (residuals**2 @ weight + 1e-300), -1.0)


def _bench(n_rows: int) -> Bench:
    design, slopes = np.empty((2, MOST_TERMS, n_rows))
    rows = np.empty((SCRATCH + 1, n_rows))
    normal = np.empty((MOST_TERMS, MOST_TERMS))
    return Bench(design, slopes, rows, normal, np.empty((2, MOST_TERMS)))
