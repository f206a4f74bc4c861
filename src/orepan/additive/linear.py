"""scikit-learn's ridge and logistic regression, as a card."""

import math
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from orepan._settings import Setting
from orepan._threads import one_blas_thread
from orepan.additive.base import AdditiveClassifier, AdditiveRegressor, EncodedRows
from orepan.additive.card import Card, Lines
from orepan.additive.card_model import CardModel
from orepan.additive.links import Link, Scale, n_outputs_for
from orepan.additive.terms import Slope, Term, handy_unit, known_or_missing
from orepan.data.date_parts import DatePart
from orepan.data.dense import MOST_DENSE_CELLS, moments
from orepan.data.limits import Limits
from orepan.data.wild import tamed
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.trees.inspection.conditions import Condition

ALPHA = Setting("alpha", "The cost of large points.", float, 1e-9, 1e9)

_MOST_CATEGORIES = 100  # the rarer ones count as the commonest
_FEWEST_IN_CATEGORY = 2  # rows
_LARGEST = 1e300
_MOST_NEWTON_COEFFICIENTS = 300
# Rounding must not show beside scikit-learn's own answers, so it is finer than a scorecard's.
_ROUNDING = 0.05


class _Standardised(NamedTuple):
    lines: Lines
    values: np.ndarray  # lines x rows: z-scores for slopes, and 0 or 1 for conditions
    spread: np.ndarray


@dataclass(eq=False, repr=False)
class _Linear(CardModel):
    alpha: float = 1.0

    settings = (ALPHA,)
    _title = "Linear model"

    def _standardised(self, rows: EncodedRows) -> _Standardised:
        columns = tamed(rows.columns.T, rows.schema.nominal).T.clip(-_LARGEST, _LARGEST)
        terms: list[Term] = []
        typical = np.zeros(len(columns))
        for j, (column, values) in enumerate(zip(rows.schema.columns, columns, strict=True)):
            known = ~np.isnan(values)
            if known.any():
                terms_of = _category_terms if column.nominal else _slope_terms
                own, typical[j] = terms_of(column, values[known], rows.weight[known])
                terms += own
                if not (known.all() or isinstance(column, DatePart)):  # A part is missing just where its date is.
                    terms.append((known_or_missing(column, missing=True),))
        if len(terms) * len(rows) > MOST_DENSE_CELLS:
            raise OrepanError(
                f"With a column for each category, the table is {len(rows):,} x {len(terms):,}, over the limit of "
                f"{MOST_DENSE_CELLS:,} cells. Use a scorecard, or reduce its rows first."
            )
        lines = Lines(rows.schema, terms, typical)
        values = lines.values(columns)
        is_slope = [isinstance(term[0], Slope) for term in terms]
        spread = np.array(
            [moments(line, rows.weight)[1] if own else 1.0 for line, own in zip(values, is_slope, strict=True)]
        )
        values /= spread[:, None]
        return _Standardised(lines, values, spread)

    def _set_card(self, design: _Standardised, exact: np.ndarray, weight: np.ndarray, noise: float, link: Link) -> None:
        """`exact` has the start, and then the points of the standardised lines."""
        exact[1:] /= design.spread[:, None]
        values = np.multiply(design.values, design.spread[:, None], out=design.values)
        self.card_ = Card.rounded(design.lines, exact, values, weight, _ROUNDING * noise, link)


def _category_terms(column: Column, codes: np.ndarray, weight: np.ndarray) -> tuple[list[Term], float]:
    """A line for each category but the commonest, and that one."""
    totals = np.bincount(codes.astype(np.int64), weight)
    commonest, *others = np.argsort(-totals, kind="stable")[:_MOST_CATEGORIES].tolist()
    listed = [code for code in others if totals[code] >= _FEWEST_IN_CATEGORY and not column.identifies]
    return [(Condition(column, codes=frozenset([code])),) for code in listed], commonest


def _slope_terms(column: Column, values: np.ndarray, weight: np.ndarray) -> tuple[list[Term], float]:
    """A slope from about the mean, and that value. It goes on past the training values by as much as they span."""
    mean, deviation = moments(values, weight)
    width = float(np.ptp(values))
    if not deviation:
        return [], mean
    unit = handy_unit(column, width)

    def on_unit(count: int) -> float:
        return float(f"{count * unit:.15g}")

    origin = on_unit(round(mean / unit))
    low = on_unit(math.floor((values.min() - width) / unit))
    high = on_unit(math.ceil((values.max() + width) / unit))
    return [(Slope(column, origin, low, high, unit),)], origin


@dataclass(eq=False, repr=False)
class LinearClassifier(AdditiveClassifier, _Linear):
    """Logistic regression on z-scores and one-hot categories, shown and stored as a scorecard.

    Parameters
    ----------
    alpha : float, default=1
        The ridge (L2) penalty. It is the inverse of scikit-learn's `C`.

    Examples
    --------
    >>> X = [[x] for x in range(10)]
    >>> model = LinearClassifier().fit(X, ["low"] * 5 + ["high"] * 5)
    >>> model.n_terms_, model.predict([[1], [8]]).tolist()
    (1, ['low', 'high'])
    """

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        design = self._standardised(rows)
        link = Link.of_odds()
        exact = np.zeros((len(design.lines) + 1, n_outputs_for(classes)))
        if rows.n_classes > 1:
            # Newton's method is quicker while the coefficients are few. A constant column stands in for none.
            solver = "newton-cholesky" if exact.size <= _MOST_NEWTON_COEFFICIENTS else "lbfgs"
            inputs = design.values.T if len(design.lines) else np.zeros((len(rows), 1))
            from sklearn.linear_model import LogisticRegression

            model = LogisticRegression(C=1 / self.alpha, solver=solver, max_iter=1_000, tol=1e-6)
            with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(inputs, rows.target, rows.weight)
            exact = np.vstack([model.intercept_, model.coef_.T[: len(design.lines)]]) / link.per_point
        self._set_card(design, exact, rows.weight, 2 / link.per_point, link)


class LinearRegressor(AdditiveRegressor, _Linear):
    """Ridge regression on z-scores and one-hot categories, shown and stored as a scorecard.

    Parameters
    ----------
    alpha : float, default=1
        The ridge penalty.

    Examples
    --------
    >>> X = [[x] for x in range(10)]
    >>> print(LinearRegressor(alpha=1e-9).fit(X, [5 + 2 * x for x in range(10)]).to_text())
    Linear model for y (1 line)
      +13  to start with
    x0
       +2  per unit of x0 from 4, within -9 to 18
    The total is y, but at least 0.
    A missing or unseen value counts as: x0 = 4
    """

    def _learn(self, rows: EncodedRows, classes: np.ndarray | None) -> None:
        design = self._standardised(rows)
        mean, deviation = moments(rows.target, rows.weight)
        target = (rows.target - mean) / (deviation or 1.0)
        exact = np.zeros((len(design.lines) + 1, 1))
        if len(design.lines):
            with one_blas_thread():
                from sklearn.linear_model import Ridge

                model = Ridge(self.alpha).fit(design.values.T, target, rows.weight)
            exact[:, 0] = model.intercept_, *model.coef_
        fitted = exact[0] + exact[1:, 0] @ design.values
        noise = max(moments(target - fitted, rows.weight)[1], 1e-4) * (deviation or abs(mean) * 1e-9)
        exact *= deviation
        exact[0] += mean
        limits = Limits.of(rows.target, rows.weight, mean + deviation * fitted)
        self._set_card(design, exact, rows.weight, noise, Link(Scale.VALUE, limits=limits))
