"""GAME: the Group of Adaptive Models Evolution."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from orepan._settings import N_JOBS, Setting
from orepan.data.model import CONFIDENCE_DIGITS
from orepan.errors import OrepanError
from orepan.networks.base import COMMON, checked
from orepan.networks.growing import Layer, grow
from orepan.networks.inductive import (
    FOLDS,
    MAX_LAYERS,
    MOST_ROWS,
    N_SURVIVORS,
    POLISH,
    ROWS_PER_UNIT,
    Inductive,
    InductiveClassifier,
    InductiveRegressor,
    ModelRows,
)
from orepan.networks.kernels import evolution
from orepan.networks.kernels.evolution import N_DRAWS, Population
from orepan.networks.kernels.units import MOST_INPUTS, MOST_POLYNOMIAL_INPUTS, POLYNOMIAL
from orepan.networks.rows import DenseRows
from orepan.networks.sections import Responder
from orepan.networks.units import KINDS, Unit, UnitNetwork

_COLUMN_ENTRIES = 1_000  # in the pool from which inputs are drawn
_UNIT_ENTRIES = 200  # for all earlier units, and as many again for those of the last layer
_LEAST_DISSIMILARITY = 0.4  # of a survivor from those before it
_VARIETY_UNITS = 16  # variety is measured among so many units,
_VARIETY_STRIDE = 5  # on one pair in so many
_MOST_PROBABILITY_SPREAD = 0.5  # the largest standard deviation that numbers from 0 to 1 can have
_EXTRAPOLATION = 0.2  # of a column's range


@dataclass(eq=False, repr=False)
class _GAME(Inductive):
    n_models: int = 5
    units: tuple[str, ...] = KINDS
    max_layers: int = 12
    population: int = 16
    n_generations: int = 10
    n_survivors: int = 3
    niching: bool = True
    rows_per_unit: int | None = 300
    reducer: Any = None
    polish: bool = True

    settings = (
        Setting("n_models", "Models in the ensemble. One gives the shortest formula.", int, 1, 100),
        Setting("units", "The types of unit that compete.", choices=KINDS, many=True),
        MAX_LAYERS,
        Setting("population", "Units that evolve in a layer.", int, 2, 1_000),
        Setting("n_generations", "Generations for each layer.", int, 0, 1_000),
        N_SURVIVORS,
        Setting("niching", "Let a child compete only with the parent that it resembles.", bool),
        ROWS_PER_UNIT,
        POLISH,
        N_JOBS,
        *COMMON,
    )

    def _build(self, rows: DenseRows, random: np.random.Generator) -> list[UnitNetwork]:
        splits = self._splits(rows, random)
        varieties: list[float] = []

        def search(layer: Layer) -> tuple[Population, list[int]]:
            units = self._evolve(layer)
            varieties.append(self._variety(units))
            return units, self._survivors(units)

        def build(
            training: DenseRows, validation: DenseRows, logistic: bool, random: np.random.Generator
        ) -> tuple[list[Unit], list[float]]:
            size = self.rows_per_unit if self.reducer is None else None
            return grow(training, validation, logistic, search, self.max_layers, size, random)

        networks = self._networks(splits, build, self.polish, random)
        self.variety_ = float(np.mean(sorted(varieties)))  # Sorted, because threads append in any order.
        return networks

    def _splits(self, rows: DenseRows, random: np.random.Generator) -> list[ModelRows]:
        """Each model validates on another fold. When the folds are used up, new ones are drawn."""
        splits = []
        for m in range(self.n_models):
            if m % FOLDS == 0:
                sample = rows.sample(MOST_ROWS, random)
                fold = sample.held_out(FOLDS, random)
            training, validation = sample.split(fold == m % FOLDS)
            splits.append(ModelRows(self._reduced(training), validation, sample))
        return splits

    def _reduced(self, rows: DenseRows) -> DenseRows:
        if self.reducer is None:
            return rows
        reducer = clone(self.reducer)
        target = pd.Categorical(rows.target) if rows.has_classes else rows.target
        points, target = reducer.fit_resample(rows.points, target, rows.weight)
        return DenseRows(
            np.array(points, float, order="C"), np.array(target, rows.target.dtype), reducer.sample_weight_
        )

    def _evolve(self, layer: Layer) -> Population:
        """The last generation of a layer."""
        random = layer.random
        units = layer.population(self.population + 1)  # The last is where a child is built.
        most_inputs = min(layer.number, MOST_INPUTS)  # Kordik's rule: a unit of layer k has up to k inputs.
        kinds = np.array([KINDS.index(name) for name in np.atleast_1d(self.units)])
        input_pool = _input_pool(layer)

        # In the first generation, each unit reads the best survivor of the last layer, and random inputs.
        units.kind[:] = random.choice(kinds, len(units.kind))
        for u, drawn in enumerate(random.choice(input_pool, (self.population, most_inputs)).tolist()):
            limit = min(most_inputs, MOST_POLYNOMIAL_INPUTS) if units.kind[u] == POLYNOMIAL else most_inputs
            size = limit - u % max(limit - 1, 1)  # in turn, from the limit down to 2
            offered = layer.survivors[:1] + drawn
            inputs = sorted(set(offered[:size]))
            units.inputs[u, : len(inputs)] = inputs
            units.n_inputs[u] = len(inputs)
        evolution.fit_and_score_all(layer.fitness, units, random.random((self.population, N_DRAWS)))

        draws = random.random((self.population * self.n_generations, N_DRAWS))
        evolution.evolve(layer.fitness, units, kinds, input_pool, most_inputs, self.niching, draws)
        return units

    def _variety(self, units: Population) -> float:
        pairs = list(combinations(range(min(self.population, _VARIETY_UNITS)), 2))[::_VARIETY_STRIDE]
        return sum(evolution.dissimilarity(units, a, b) for a, b in pairs) / len(pairs)

    def _survivors(self, units: Population) -> list[int]:
        """The best unit, and good ones unlike it."""
        chosen: list[int] = []
        for u in np.argsort(units.error[:-1], kind="stable").tolist():
            dissimilarities = (evolution.dissimilarity(units, u, other) for other in chosen)
            if not self.niching or all(value > _LEAST_DISSIMILARITY for value in dissimilarities):
                chosen.append(u)
            if len(chosen) == self.n_survivors:
                break
        return chosen

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        super()._learn(rows, random)
        self._target_spread = _MOST_PROBABILITY_SPREAD if rows.has_classes else self._spread

    def _members(self, points: np.ndarray) -> np.ndarray:
        """Models x rows, or models x rows x classes."""
        raise NotImplementedError

    def member_answers(self, X: Any) -> np.ndarray:
        """Models x rows: each model's own answer; or models x rows x `classes_`: its probabilities."""
        return self._in_batches(X, lambda points: self._members(points).swapaxes(0, 1)).swapaxes(0, 1)

    def spread(self, X: Any) -> np.ndarray:
        """For each row, the standard deviation of the models' answers, or of their most disputed probability."""
        if self.n_models < 2:
            raise OrepanError("One model cannot disagree with itself. Set n_models to 2 or more.")
        return self._in_batches(X, lambda points: np.atleast_3d(self._members(points)).std(axis=0).max(axis=1))

    def credibility(self, X: Any) -> np.ndarray:
        """From 1, where the models agree, to 0, where they differ as much as the target itself does."""
        return (1 - self.spread(X) / (self._target_spread or 1.0)).clip(0, 1)

    def answers(self, X: Any) -> dict[str, np.ndarray]:
        answers = super().answers(X)
        if self.n_models > 1:
            answers["credibility"] = self.credibility(X).round(CONFIDENCE_DIGITS)
        return answers

    def _responder(self) -> Responder:
        """The curves go a fifth of the range past the data, where the models begin to disagree."""

        def spread(table: pd.DataFrame) -> np.ndarray:
            return self.member_answers(table).std(axis=0)

        return replace(super()._responder(), spread=spread if self.n_models > 1 else None, beyond=_EXTRAPOLATION)

    def _learned(self) -> dict[str, Any]:
        return super()._learned() | {"unit": self._target_spread, "variety": self.variety_}

    def _restore(self, stored: dict[str, Any]) -> None:
        super()._restore(stored)
        self._target_spread = float(checked(stored["unit"]))
        self.variety_ = float(checked(stored["variety"]))


def _input_pool(layer: Layer) -> np.ndarray:
    """Inputs to draw from: promising columns more often than others, and earlier survivors."""
    promise = layer.promise
    # A column that shows no promise alone keeps a share, because it may matter together with another.
    odds = np.where(promise < 0, 1e-12, promise + promise.clip(0).mean() / 2 + 1e-6)
    columns = 1 + layer.random.choice(len(promise), _COLUMN_ENTRIES, p=odds / odds.sum())
    earlier = np.arange(len(promise) + 1, len(layer.fitness.training.values))
    if not len(earlier):
        return columns
    return np.concatenate([columns, np.resize(earlier, _UNIT_ENTRIES), np.resize(layer.survivors, _UNIT_ENTRIES)])


@dataclass(eq=False, repr=False)
class GAMEClassifier(InductiveClassifier, _GAME):
    """GAME for classification. Each class has a model of its log odds, and the largest decides.

    It has the parameters and attributes of `GAMERegressor`.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> model = GAMEClassifier(n_models=1, max_layers=2).fit(X, ["low"] * 15 + ["high"] * 15)
    >>> model.predict([[2], [27]]).tolist()
    ['low', 'high']
    """

    def _members(self, points: np.ndarray) -> np.ndarray:
        return softmax(self._as_scores(self._outputs(points)), axis=2)[:, :, np.argsort(self._classes)]


class GAMERegressor(InductiveRegressor, _GAME):
    """An ensemble of networks whose units evolve, layer by layer (Kordik 2006).

    In each layer, a genetic algorithm chooses the units' types and inputs: columns, or any earlier survivor.
    A unit is fitted alone, and judged by its error and its number of terms.

    Parameters
    ----------
    n_models : int, default=5
        The number of models in the ensemble. Each is validated on a different third of the rows. Their `spread` gives a
        prediction's `credibility`.
    units : tuple of str
        The types of unit that compete. By default all do.
    max_layers : int, default=12
        The largest number of layers. Growth also stops when two layers in a row gain little.
    population : int, default=16
    n_generations : int, default=10
    n_survivors : int, default=3
    niching : bool, default=True
        Keep the population diverse by deterministic crowding, and choose survivors that differ from each other. If
        False, the best units survive.
    rows_per_unit : int or None, default=300
        The number of random rows that a candidate unit is fitted on, or None for all. Survivors are fitted again on all
        rows.
    reducer : reducer, optional
        Fit the candidate units on the rows that this gives, such as `Summarize(200)`, and not on random ones.
    polish : bool, default=True
        At the end, fit each model's units together on all rows.

    Attributes
    ----------
    variety_ : float
        How much the units of a layer's last generation differ, from 0 to 1.

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x * x for x in range(30)]
    >>> GAMERegressor(n_models=1, max_layers=2).fit(X, y).score(X, y) > 0.99
    True
    """

    def _members(self, points: np.ndarray) -> np.ndarray:
        return self._outputs(points)[:, :, 0]
