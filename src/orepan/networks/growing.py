"""Grow one output's units layer by layer, as GMDH and GAME both do."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from orepan.networks.kernels import evolution
from orepan.networks.kernels.evolution import Fitness, Population
from orepan.networks.kernels.units import LINEAR, MOST_INPUTS, MOST_TERMS, SCRATCH, Objective, Sample, Workspace
from orepan.networks.rows import DenseRows
from orepan.networks.units import MOST_LOG_ODDS, Unit, UnitNetwork
from orepan.stats.sampling import priority_sample

# These were set on 26 public tables other than those of the benchmark.
_RIDGE = 2.0
_PENALTY = 0.5  # for each term, in log likelihood
_TRAINING_SHARE = 0.5  # what the loss on training rows counts, beside that on validation rows
_LEAST_GAIN = 0.02  # a share of the loss
_PATIENCE = 2  # the layers in a row that may gain less
_FIRST_LAYERS = 3  # always grown: two columns may matter only together
_HIDDEN_LOG_ODDS = 12.0  # the limit while the network grows; the output's is widened at the end
_MARGIN = 0.25  # how far, in ranges of the target, an output may leave that range
_COMPARED_ROWS = 200  # on which the residuals of two units are compared


@dataclass(frozen=True, eq=False)
class Layer:
    """What a search for the next units is given."""

    number: int  # from 1
    fitness: Fitness
    promise: np.ndarray  # how well each input column alone fits what is left to explain
    survivors: list[int]  # of the layer before, the best first
    random: np.random.Generator

    def population(self, size: int) -> Population:
        kind, n_inputs, n_terms, split = np.zeros((4, size), np.int64)
        # Before it is trimmed, a child may have the inputs of both parents and one more.
        inputs = np.zeros((size, 2 * MOST_INPUTS + 1), np.int64)
        terms = np.zeros((size, MOST_TERMS, 2), np.int64)
        change = np.zeros((size, min(_COMPARED_ROWS, len(self.fitness.validation.target))))
        coef = np.zeros((size, MOST_TERMS))
        error = np.full(size, np.inf)
        return Population(kind, n_inputs, inputs, terms, n_terms, split, coef, error, change)


# Returns units, and the indices of those that survive, the best first.
Search = Callable[[Layer], tuple[Population, list[int]]]


def limits_of(target: np.ndarray) -> tuple[float, float]:
    """The range to which a numeric output is clipped."""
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
    offered: Unit | None = None,
) -> tuple[list[Unit], list[float]]:
    """The units, of which the last is the output; and the validation loss before and after each layer.

    An `offered` unit joins the survivors of the first layer.
    """
    rows = DenseRows.joined(training, validation)
    target = rows.target
    weight = rows.weight
    train = np.arange(len(training))
    held_out = np.arange(len(training), len(rows))
    low, high = (-_HIDDEN_LOG_ODDS, _HIDDEN_LOG_ODDS) if logistic else limits_of(target)
    objective = Objective(logistic, rows.points.shape[1] + 1, low, high, _RIDGE)
    values = np.vstack([np.ones(len(rows)), rows.points.T])  # gains a row for each survivor
    selection_weight = weight.copy()
    selection_weight[train] *= _TRAINING_SHARE
    validation_rows_per_unit = None if rows_per_unit is None else 2 * rows_per_unit
    least_absolute_gain = _PENALTY / len(rows) if logistic else 0.0

    best = _constant_unit(objective, rows)
    base = np.full(len(rows), best.outer[()])  # the output of `best`
    least_loss = _loss(logistic, base, target, selection_weight)
    curve = [_loss(logistic, base[held_out], target[held_out], weight[held_out])]
    units: list[Unit] = []
    survivors: list[int] = []
    last_gain = 0  # the number of the layer
    for number in range(1, max_layers + 1):
        # Candidates compete on samples, which are drawn anew for each layer.
        all_rows = Sample(values, target, weight, base)
        fitting = _sample(objective, all_rows, train, rows_per_unit, random)
        checking = _sample(objective, all_rows, held_out, validation_rows_per_unit, random)
        workspace = new_workspace(len(rows))
        fitness = Fitness(objective, fitting, checking, workspace, _PENALTY, _TRAINING_SHARE)
        candidates, chosen = search(Layer(number, fitness, _promise(objective, fitting), survivors, random))

        # The survivors are fitted on all training rows and frozen. Later layers read them as z-scores.
        was_sampled = len(fitting.target) < len(train)
        refitting = _sample(objective, all_rows, train, None, random) if was_sampled else None
        survivors = []
        frozen = [_frozen(candidates, u, fitness, refitting) for u in chosen]
        if offered is not None and number == 1:
            frozen.append(replace(offered, low=low, high=high))
        for unit in frozen:
            out = _run(unit, values)
            loss = _loss(logistic, out, target, selection_weight)
            if loss < least_loss * (1 - _LEAST_GAIN) - least_absolute_gain:
                best = unit
                base = out
                least_loss = loss
                last_gain = number
            centre = float(out.mean())
            spread = float(out.std()) if out.std() > 1e-9 else 1.0
            survivors.append(len(values))
            units.append(unit.scaled(1 / spread, -centre / spread))
            values = np.vstack([values, (out - centre) / spread])

        curve.append(_loss(logistic, base[held_out], target[held_out], weight[held_out]))
        if number - last_gain >= _PATIENCE and number >= _FIRST_LAYERS:
            break
    if logistic:
        best = replace(best, low=-MOST_LOG_ODDS, high=MOST_LOG_ODDS)
    return [*units, best], curve


def _constant_unit(objective: Objective, rows: DenseRows) -> Unit:
    """The model that the first layer must beat."""
    constant = float(np.average(rows.target, weights=rows.weight))
    if objective.logistic:
        constant = float(np.clip(logit(constant), objective.low, objective.high))
    return Unit(LINEAR, {(): constant}, objective.low, objective.high)


def _frozen(candidates: Population, u: int, fitness: Fitness, refitting: Sample | None) -> Unit:
    """Candidate `u` as a unit, after a last fit if there are rows for one."""
    objective = fitness.objective
    kind = candidates.kind[u]
    split = candidates.split[u]
    terms = candidates.terms[u, : candidates.n_terms[u]]
    coef = candidates.coef[u, : candidates.n_terms[u]]
    if refitting is not None:
        evolution.refit(objective, refitting, kind, terms, coef, split, fitness.workspace)
    return Unit.of(kind, terms, coef, split, objective.low, objective.high)


def _run(unit: Unit, values: np.ndarray) -> np.ndarray:
    inputs = unit.inputs
    alone = unit.renumbered({old: new for new, old in enumerate(inputs, 1)})
    return UnitNetwork.of(len(inputs), [alone], 1).run(values[inputs].T)[:, 0]


def _loss(logistic: bool, out: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    losses = np.logaddexp(0, np.where(target > 0, -out, out)) if logistic else (out - target) ** 2
    return float(losses @ weight / weight.sum())


def _residuals(objective: Objective, sample: Sample) -> np.ndarray:
    return sample.target - (expit(sample.base) if objective.logistic else sample.base)


def _sample(
    objective: Objective, all_rows: Sample, rows: np.ndarray, size: int | None, random: np.random.Generator
) -> Sample:
    """Classes are sampled most where the network is unsure or wrong, which also finds a rare one."""
    error = np.abs(_residuals(objective, all_rows))[rows]
    importance = error + error.mean() / 2 + 1e-9 if objective.logistic else np.ones(len(rows))
    chosen, weight = priority_sample(all_rows.weight[rows], importance, size or len(rows), random)
    rows = rows[chosen]
    importance = importance[chosen]
    # Scaled to Kish's effective size, the rows hold no more evidence than the rows that they are.
    weight *= (weight @ importance) / (weight**2 @ importance)
    if not objective.logistic:  # Over the variance of the residuals, half a squared error is a log likelihood.
        weight /= np.average(error[chosen] ** 2, weights=weight) + 1e-10
    return Sample(all_rows.values.take(rows, axis=1), all_rows.target[rows], weight, all_rows.base[rows])


def _promise(objective: Objective, sample: Sample) -> np.ndarray:
    """The share of the residuals that a column and its square explain. It is -1 for a constant one."""
    columns = sample.values[1 : objective.first_unit]
    weight = sample.weight / sample.weight.sum()
    residuals = _residuals(objective, sample)
    explained = np.zeros(len(columns))
    for power in (columns, columns**2):
        centred = power - (power @ weight)[:, None]
        explained += (centred @ (weight * residuals)) ** 2 / (centred**2 @ weight + 1e-12)
    return np.where(np.ptp(columns, axis=1) > 0, explained / (residuals**2 @ weight + 1e-300), -1.0)


def new_workspace(n_rows: int) -> Workspace:
    design, jacobian = np.empty((2, MOST_TERMS, n_rows))
    buffers = np.empty((SCRATCH + 1, n_rows))
    normal = np.empty((MOST_TERMS, MOST_TERMS))
    return Workspace(design, jacobian, buffers, normal, np.empty((2, MOST_TERMS)))
