"""The Group Method of Data Handling."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from orepan._settings import N_JOBS, Setting
from orepan.data.dense import DenseEncoder
from orepan.data.sections import LearningCurves
from orepan.networks.base import COMMON
from orepan.networks.combi import combi, linear_unit
from orepan.networks.growing import Layer, grow
from orepan.networks.inductive import (
    FOLDS,
    MAX_LAYERS,
    MOST_ROWS,
    N_SURVIVORS,
    POLISH,
    Inductive,
    InductiveClassifier,
    InductiveRegressor,
    ModelRows,
)
from orepan.networks.kernels import evolution
from orepan.networks.kernels.evolution import N_DRAWS, Population
from orepan.networks.kernels.units import POLYNOMIAL
from orepan.networks.rows import DenseRows
from orepan.networks.units import Unit, UnitNetwork

_MANY_COLUMNS = 10
_MOST_PAIRED = 40  # of more columns, each layer pairs the most promising
_ROWS_PER_UNIT = 1_000  # to choose the pairs; the survivors are fitted on all


@dataclass(eq=False, repr=False)
class _GMDH(Inductive):
    algorithm: str = "mia"
    max_layers: int = 12
    n_survivors: int = 5
    polish: bool = True
    degree: int = 3
    max_terms: int = 30

    settings = (
        Setting("algorithm", "Layers of quadratic units, or one sparse polynomial.", choices=("mia", "combi")),
        MAX_LAYERS,
        N_SURVIVORS,
        POLISH,
        Setting("degree", "For combi: the most factors in a term.", int, 1, 6),
        Setting("max_terms", "For combi: the most terms.", int, 1, 200),
        N_JOBS,
        *COMMON,
    )

    def _working_scales(self, plain: DenseEncoder) -> DenseEncoder:
        """A polynomial is sparse only in the user's own numbers."""
        return plain if self.algorithm == "combi" else self._dense

    def _learning_curves(self) -> LearningCurves:
        return replace(super()._learning_curves(), step="terms" if self.algorithm == "combi" else "layers")

    def _build(self, rows: DenseRows, random: np.random.Generator) -> list[UnitNetwork]:
        rows = rows.sample(MOST_ROWS, random)
        training, validation = rows.split(rows.held_out(FOLDS, random) == 0)
        splits = [ModelRows(training, validation, rows)]
        if self.algorithm == "combi":
            return self._networks(splits, self._combi, polish=False, random=random)
        return self._networks(splits, self._mia, self.polish, random)

    def _combi(
        self, training: DenseRows, validation: DenseRows, logistic: bool, random: np.random.Generator
    ) -> tuple[list[Unit], list[float]]:
        return combi(training, validation, logistic, self.degree, self.max_terms)

    def _mia(
        self, training: DenseRows, validation: DenseRows, logistic: bool, random: np.random.Generator
    ) -> tuple[list[Unit], list[float]]:
        # Each layer takes in only one more column, which is too slow where many matter a little.
        linear = linear_unit(training, logistic) if training.points.shape[1] >= _MANY_COLUMNS else None
        return grow(training, validation, logistic, self._best_pairs, self.max_layers, _ROWS_PER_UNIT, random, linear)

    def _best_pairs(self, layer: Layer) -> tuple[Population, list[int]]:
        """One layer of MIA: fit a quadratic of each pair of inputs, and keep those with the least error."""
        n_varying = (layer.promise >= 0).sum()
        columns = np.argsort(-layer.promise, kind="stable")[: max(1, min(_MOST_PAIRED, n_varying))]
        inputs = sorted([*(columns + 1).tolist(), *layer.survivors])
        pairs = list(combinations(inputs, 2))
        if layer.survivors:  # Two columns were already paired in the first layer. A survivor sorts after them.
            pairs = [pair for pair in pairs if pair[1] in layer.survivors]
        units = layer.population(len(pairs) or 1)
        units.kind[:] = POLYNOMIAL
        units.n_inputs[:] = min(len(inputs), 2)
        units.inputs[:, :2] = pairs or inputs  # An only input makes a unit by itself.
        no_draws = np.zeros((len(units.kind), N_DRAWS))  # A polynomial has no random start.
        evolution.fit_and_score_all(layer.fitness, units, no_draws)
        return units, np.argsort(units.error, kind="stable")[: self.n_survivors].tolist()


@dataclass(eq=False, repr=False)
class GMDHClassifier(InductiveClassifier, _GMDH):
    """GMDH for classification. Each class has a model of its log odds, and the largest decides.

    It has the parameters of `GMDHRegressor`.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> GMDHClassifier().fit(X, ["low"] * 15 + ["high"] * 15).predict([[2], [27]]).tolist()
    ['low', 'high']
    """


class GMDHRegressor(InductiveRegressor, _GMDH):
    """Polynomial models that grow for as long as their validation error falls (Ivakhnenko 1971).

    Parameters
    ----------
    algorithm : {"mia", "combi"}, default="mia"
        MIA fits a quadratic of each pair of inputs, freezes the best, and adds another layer on them. With ten inputs
        or more, its first layer also has a linear unit of all inputs. COMBI adds terms to one polynomial, and takes the
        smallest that is as good as the best.
    max_layers : int, default=12
        For MIA: the largest number of layers.
    n_survivors : int, default=5
        For MIA: the number of units kept from each layer.
    polish : bool, default=True
        For MIA: at the end, fit all units together on all rows.
    degree : int, default=3
        For COMBI: the highest degree of a term.
    max_terms : int, default=30
        For COMBI: the largest number of terms.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (90, 3)), columns=["width", "height", "noise"])
    >>> print(GMDHRegressor("combi").fit(X, 1 + 2 * X.width * X.height).formula())  # doctest: +ELLIPSIS
    from numpy import clip
    <BLANKLINE>
    y = clip(1 + 2*width*height, ...)
    """
