"""From lines over bins to a card: its points are fitted on the rows' exact values, and rounded."""

from dataclasses import replace

import numpy as np

from orepan.additive.base import EncodedRows
from orepan.additive.card import Card, Lines
from orepan.additive.search import newton
from orepan.additive.search.binning import Binned
from orepan.additive.search.kernels.layout import FALL, NONE, RISE, SHAPE
from orepan.additive.search.lines import signs_of
from orepan.additive.search.losses import Loss
from orepan.additive.search.rounds import Search
from orepan.additive.search.targets import Targets
from orepan.additive.search.tidying import tidied
from orepan.additive.terms import Factor, Slope
from orepan.data.limits import Limits

_WARINESS = 0.3
_NEWTON_STEPS = 12
_NEWTON_TOLERANCE = 0.01  # in units of dispersion
_LEAST_NOISE = 2e-3  # of the target's spread, so that even an exact fit has short points


def finished(search: Search, binned: Binned, rows: EncodedRows, loss: Loss, targets: Targets, max_terms: int) -> Card:
    found, points = _all_rising(search.lines, search.fit.points)
    lines = Lines(rows.schema, [binned.term(line) for line in found[1:]], binned.typical)
    # Each line is scaled to at most 1, as it was in the search.
    span = np.array([1.0, *(np.prod(list(map(_span, term))) for term in lines.terms)])
    design = np.ones((len(span), len(rows)))
    np.divide(lines.values(rows.columns), span[1:, None], out=design[1:])
    sign = signs_of(binned.bins, found, search.sample.direction)
    ridge = search.ridge if search.faint else search.wary_ridge(_WARINESS)  # A teacher's answers are shrunk already.
    tolerance = _NEWTON_TOLERANCE * search.residuals().dispersion
    fit = _fit_with_signs(design, loss, ridge, points, sign, tolerance)

    noise = 2.0  # in log odds: one over the standard deviation of a coin
    if loss.has_dispersion:
        # What the bins blurred was no noise. If that was most of the error, the ridge shrinks with it.
        real = _mean_square(loss, fit) / max(_mean_square(search.loss, search.fit), 1e-300)
        if real < 0.5 and not search.faint:
            fit = _fit_with_signs(design, loss, real * ridge, fit.points, sign, real * tolerance)
        mean_hessian = loss.derivatives(fit.mean)[1].sum() / rows.weight.sum()
        noise = max(np.sqrt(_mean_square(targets.loss(type(loss), rows), fit)) / mean_hessian, _LEAST_NOISE)
    del design
    exact, noise, link = targets.in_points(loss, fit.points / span[:, None], noise)
    lines, exact = tidied(lines, exact, max_terms)
    values = lines.values(rows.columns)
    if not rows.n_classes:
        fitted = link.answers(exact[0] + values.T @ exact[1:])
        link = replace(link, limits=Limits.of(rows.target, rows.weight, fitted))
    return Card.rounded(lines, exact, values, rows.weight, noise, link)


def _all_rising(lines: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column reads best if all its slopes count upward. Alone, a fall is 1 less a rise."""
    turned = (lines[:, 0, SHAPE] == FALL) & (lines[:, 1, SHAPE] == NONE)
    lines = lines.copy()
    lines[turned, 0, SHAPE] = RISE
    points = np.where(turned[:, None], -points, points)
    points[0] -= points[turned].sum(axis=0)
    return lines, points


def _span(factor: Factor) -> float:
    return (factor.high - factor.low) / abs(factor.unit) if isinstance(factor, Slope) else 1.0


def _mean_square(loss: Loss, fit: newton.Fit) -> float:
    return float((loss.weight * (loss.target - fit.mean) ** 2).sum() / loss.weight.sum())


def _fit_with_signs(
    design: np.ndarray, loss: Loss, ridge: np.ndarray, points: np.ndarray, sign: np.ndarray, tolerance: float
) -> newton.Fit:
    """A line whose points go against its sign gets none."""
    while True:
        fit = newton.improved(design, loss, ridge, newton.fit_at(design, loss, ridge, points), _NEWTON_STEPS, tolerance)
        against = fit.points[:, 0] * sign < 0
        if not against.any():
            return fit
        design[against] = 0.0
        points = np.where(against[:, None], 0.0, fit.points)
        sign = np.where(against, 0, sign)
