"""GMDH's combinatorial algorithm: one polynomial, searched by rising complexity.

There are too many subsets of terms to try them all, so each size extends the best few of the size before.
"""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from sklearn.linear_model import LogisticRegression

from orepan.networks.growing import limits_of
from orepan.networks.kernels.units import POLYNOMIAL
from orepan.networks.rows import DenseRows
from orepan.networks.units import MOST_LOG_ODDS, Term, Unit

_MOST_CANDIDATES = 2_000
_MOST_CELLS = 20_000_000
_BEAM = 12
# what a smaller size may lose: standard errors, and a share of the best error
_DOUBTS = 1.5
_MOST_EXCESS = 0.1
_NEW = 1e-9  # a term of which less than this share is new adds nothing
_EXACT = 1e-12  # a share of the target's variance that is rounding

Subset = tuple[int, ...]


def combi(
    training: DenseRows, validation: DenseRows, logistic: bool, degree: int, max_terms: int
) -> tuple[list[Unit], list[float]]:
    """The polynomial as a unit, and the validation error at each size."""
    terms = _candidates(training, degree)
    sample = training.sample(_MOST_CELLS // max(len(terms), 1), np.random.default_rng(0))
    root = np.sqrt(sample.weight / sample.weight.sum())
    design = _standardised(_design(sample.points, terms), sample.weight)[0]
    design *= root[:, None]
    target = (sample.target - np.average(sample.target, weights=sample.weight)) * root
    subsets = _best_of_each_size(design.T @ design, design.T @ target, float(target @ target), max_terms)

    errors = []
    for subset in subsets:
        own = [terms[t] for t in subset]
        constant, coef = _fit(training, own, logistic=False)
        errors.append((constant + _design(validation.points, own) @ coef - validation.target) ** 2)
    weight = validation.weight / validation.weight.sum()
    curve = np.array(errors) @ weight
    excess = np.array(errors) - errors[curve.argmin()]
    doubt = np.sqrt((excess - (excess @ weight)[:, None]) ** 2 @ weight**2)  # the standard error of each excess
    allowed = np.minimum(_DOUBTS * doubt, _MOST_EXCESS * curve.min()) + _EXACT * curve[0]
    chosen = [terms[t] for t in subsets[np.argmax(excess @ weight <= allowed)]]

    rows = DenseRows.joined(training, validation)
    constant, coef = _fit(rows, chosen, logistic)
    limits = (-MOST_LOG_ODDS, MOST_LOG_ODDS) if logistic else limits_of(rows.target)
    return [Unit(POLYNOMIAL, {(): constant, **dict(zip(chosen, coef.tolist(), strict=True))}, *limits)], curve.tolist()


def _candidates(rows: DenseRows, degree: int) -> list[Term]:
    """Where there would be too many, higher powers are of the columns that go best with the target."""
    varied = np.flatnonzero(np.ptp(rows.points, axis=0))
    columns = _standardised(rows.points[:, varied], rows.weight)[0]
    target = rows.weight * (rows.target - np.average(rows.target, weights=rows.weight))
    promise = (target @ columns) ** 2 + (target @ _standardised(columns**2, rows.weight)[0]) ** 2
    ranked = (varied[np.argsort(-promise, kind="stable")] + 1).tolist()
    terms = list[Term]()
    for power in range(1, degree + 1):
        room = (_MOST_CANDIDATES - len(terms)) / (1 if power == degree else 2)
        width = max(n for n in range(len(ranked) + 1) if comb(n + power - 1, power) <= room)
        terms += combinations_with_replacement(sorted(ranked[:width]), power)
    return terms


def _design(points: np.ndarray, terms: list[Term]) -> np.ndarray:
    design = np.empty((len(points), len(terms)), order="F")
    for t, term in enumerate(terms):
        design[:, t] = points[:, np.array(term) - 1].prod(axis=1)
    return design


def _standardised(design: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In place, with the centres and spreads."""
    centre = weight @ design / weight.sum()
    constant = np.ptp(design, axis=0) == 0
    design -= centre
    spread = np.where(constant, np.inf, np.sqrt(np.einsum("i,ij,ij->j", weight, design, design) / weight.sum()))
    design /= spread
    return design, centre, spread


def _best_of_each_size(gram: np.ndarray, moment: np.ndarray, variance: float, max_terms: int) -> list[Subset]:
    """By training error. A term that stood in for later ones is dropped again, which improves a smaller size."""

    def left_by(subset: Subset) -> tuple[float, np.ndarray]:
        """The error, and what it would be with each further term."""
        own = list(subset)
        root = np.linalg.cholesky(gram[np.ix_(own, own)] + 1e-13 * np.eye(len(own)))
        solved = np.linalg.solve(root, np.column_stack([gram[own], moment[own]]))
        known = solved[:, :-1]
        explained = solved[:, -1]
        new = gram.diagonal() - (known**2).sum(axis=0)
        error = variance - explained @ explained
        return error, np.where(new > _NEW, error - (moment - explained @ known) ** 2 / np.maximum(new, _NEW), np.inf)

    best: list[tuple[float, Subset]] = [(variance, ())]
    beam: list[Subset] = [()]
    while len(best) <= max_terms and best[-1][0] > _EXACT * variance:
        rivals = {}
        for subset in beam:
            errors = left_by(subset)[1].round(13)
            for t in np.argsort(errors, kind="stable")[: min(_BEAM, np.isfinite(errors).sum())].tolist():
                rivals[tuple(sorted((*subset, t)))] = errors[t]
        if not rivals:
            break
        beam = sorted(rivals, key=lambda subset: (rivals[subset], sum(subset)))[:_BEAM]
        best.append((rivals[beam[0]], subset := beam[0]))
        while len(subset) > 1:
            inverse = np.linalg.inv(gram[np.ix_(subset, subset)])
            weakest = int(np.argmin((inverse @ moment[list(subset)]) ** 2 / inverse.diagonal()))
            subset = subset[:weakest] + subset[weakest + 1 :]
            if (error := left_by(subset)[0]) >= best[len(subset)][0] - _EXACT * variance:
                break
            best[len(subset)] = error, subset
    return [subset for _, subset in best]


def _fit(rows: DenseRows, terms: list[Term], logistic: bool) -> tuple[float, np.ndarray]:
    """The constant and the coefficients."""
    design, centre, spread = _standardised(_design(rows.points, terms), rows.weight)
    constant = float(np.average(rows.target, weights=rows.weight))
    root = np.sqrt(rows.weight)
    if logistic and terms and 0 < constant < 1:
        model = LogisticRegression(C=10, solver="newton-cholesky").fit(design, rows.target, rows.weight)
        constant = model.intercept_[0]
        coef = model.coef_[0]
    elif logistic:
        constant = np.log((constant + 1e-9) / (1 - constant + 1e-9))
        coef = np.zeros(len(terms))
    else:
        coef = np.linalg.lstsq(design * root[:, None], (rows.target - constant) * root)[0]
    return float(constant - coef / spread @ centre), coef / spread
