"""GMDH's combinatorial algorithm: one polynomial, searched by rising complexity.

There are too many subsets of terms to try them all, so each size extends the best few of the size before.
"""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from orepan.networks.growing import limits_of
from orepan.networks.kernels.units import LINEAR, POLYNOMIAL
from orepan.networks.rows import DenseRows
from orepan.networks.units import MOST_LOG_ODDS, Term, Unit

_MOST_CANDIDATES = 2_000
_MOST_CELLS = 20_000_000
_MOST_LINEAR_TERMS = 100
_BEAM_WIDTH = 12
# what a smaller size may lose: standard errors, and a share of the best error
_MOST_STANDARD_ERRORS = 1.5
_MOST_EXCESS = 0.1
_LEAST_NEW_VARIANCE = 1e-9  # a term of which less than this share is new adds nothing
_EXACT = 1e-12  # a share of the target's variance that is rounding

Subset = tuple[int, ...]


def combi(
    training: DenseRows, validation: DenseRows, logistic: bool, degree: int, max_terms: int
) -> tuple[list[Unit], list[float]]:
    """The polynomial as a unit, and the validation error at each size."""
    terms = _candidates(training, degree)
    sample = training.sample(_MOST_CELLS // max(len(terms), 1), np.random.default_rng(0))
    root_weight = np.sqrt(sample.weight / sample.weight.sum())
    design = _standardised(_design(sample.points, terms), sample.weight)[0]
    design *= root_weight[:, None]
    target = (sample.target - np.average(sample.target, weights=sample.weight)) * root_weight
    subsets = _best_of_each_size(design.T @ design, design.T @ target, float(target @ target), max_terms)
    polynomials = [[terms[t] for t in subset] for subset in subsets]

    # Ivakhnenko's external criterion: the size is chosen on rows that the coefficients were not fitted on.
    # Classes too are compared by least squares, and only the chosen terms get a logistic fit.
    squared_errors = []
    for polynomial in polynomials:
        constant, coef = _fit(training, polynomial, logistic=False)
        squared_errors.append((constant + _design(validation.points, polynomial) @ coef - validation.target) ** 2)
    size, curve = _smallest_good_size(np.array(squared_errors), validation.weight / validation.weight.sum())
    chosen = polynomials[size]

    rows = DenseRows.joined(training, validation)
    constant, coef = _fit(rows, chosen, logistic)
    coefficients = {(): constant, **dict(zip(chosen, coef.tolist(), strict=True))}
    low, high = (-MOST_LOG_ODDS, MOST_LOG_ODDS) if logistic else limits_of(rows.target)
    return [Unit(POLYNOMIAL, coefficients, low, high)], curve.tolist()


def linear_unit(rows: DenseRows, logistic: bool) -> Unit | None:
    """Of the columns that go best with the target, under a ridge. Its limits are left open."""
    terms = _candidates(rows, degree=1, most=_MOST_LINEAR_TERMS)
    if not terms or not np.ptp(rows.target):
        return None
    design = _design(rows.points, terms)
    spread = np.sqrt(np.maximum(design.var(axis=0), 0.25))  # A rare category must not be blown up.
    model = LogisticRegression(C=0.3, solver="newton-cholesky") if logistic else Ridge(3.0)
    model.fit(design / spread, rows.target, rows.weight)
    coefficients = dict(zip(terms, (model.coef_.ravel() / spread).tolist(), strict=True))
    return Unit(LINEAR, {(): float(np.ravel(model.intercept_)[0]), **coefficients}, -np.inf, np.inf)


def _smallest_good_size(squared_errors: np.ndarray, weight: np.ndarray) -> tuple[int, np.ndarray]:
    """From errors for sizes x rows: the first size that is not clearly worse than the best, and each size's mean."""
    curve = squared_errors @ weight
    excess = squared_errors - squared_errors[curve.argmin()]
    mean_excess = excess @ weight
    standard_error = np.sqrt((excess - mean_excess[:, None]) ** 2 @ weight**2)
    allowed = np.minimum(_MOST_STANDARD_ERRORS * standard_error, _MOST_EXCESS * curve.min()) + _EXACT * curve[0]
    return int(np.argmax(mean_excess <= allowed)), curve


def _candidates(rows: DenseRows, degree: int, most: int = _MOST_CANDIDATES) -> list[Term]:
    """Where there would be too many, higher powers are of the columns that go best with the target."""
    varied = np.flatnonzero(np.ptp(rows.points, axis=0))
    columns = _standardised(rows.points[:, varied], rows.weight)[0]
    target = rows.weight * (rows.target - np.average(rows.target, weights=rows.weight))
    promise = (target @ columns) ** 2 + (target @ _standardised(columns**2, rows.weight)[0]) ** 2
    ranked = (varied[np.argsort(-promise, kind="stable")] + 1).tolist()
    terms = list[Term]()
    for power in range(1, degree + 1):
        # Each degree but the last leaves half of what remains to the higher ones.
        budget = (most - len(terms)) / (1 if power == degree else 2)
        width = max(n for n in range(len(ranked) + 1) if comb(n + power - 1, power) <= budget)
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
    variance = np.einsum("i,ij,ij->j", weight, design, design) / weight.sum()
    spread = np.where(constant, np.inf, np.sqrt(variance))  # A constant term becomes 0.
    design /= spread
    return design, centre, spread


def _best_of_each_size(gram: np.ndarray, moment: np.ndarray, variance: float, max_terms: int) -> list[Subset]:
    """A beam search by training error, on the normal equations alone."""
    best: list[tuple[float, Subset]] = [(variance, ())]  # the error and the subset, for each size
    beam: list[Subset] = [()]
    while len(best) <= max_terms and best[-1][0] > _EXACT * variance:
        # Forward: extend each subset of the beam by its most useful terms.
        extensions = {}
        for subset in beam:
            _, errors = _errors(gram, moment, variance, subset)
            errors = errors.round(13)  # Rounding noise must not decide between equal terms.
            n_kept = min(_BEAM_WIDTH, np.isfinite(errors).sum())
            for t in np.argsort(errors, kind="stable")[:n_kept].tolist():
                extensions[tuple(sorted((*subset, t)))] = errors[t]
        if not extensions:
            break
        # Terms are numbered by rising degree, so a tie goes to the simpler ones.
        beam = sorted(extensions, key=lambda subset: (extensions[subset], sum(subset)))[:_BEAM_WIDTH]
        subset = beam[0]
        best.append((extensions[subset], subset))

        # Backward: a term that stood in for later ones is dropped again, which improves a smaller size.
        while len(subset) > 1:
            subset = _without_weakest(gram, moment, subset)
            error, _ = _errors(gram, moment, variance, subset)
            if error >= best[len(subset)][0] - _EXACT * variance:
                break
            best[len(subset)] = error, subset
    return [subset for _, subset in best]


def _errors(gram: np.ndarray, moment: np.ndarray, variance: float, subset: Subset) -> tuple[float, np.ndarray]:
    """The subset's training error, and what it would be with each further term."""
    included = list(subset)
    cholesky = np.linalg.cholesky(_gram_of(gram, subset))
    # These are the coordinates of every term, and of the target, in an orthonormal basis of the subset.
    solved = np.linalg.solve(cholesky, np.column_stack([gram[included], moment[included]]))
    of_terms = solved[:, :-1]
    of_target = solved[:, -1]
    error = variance - of_target @ of_target
    new_variance = gram.diagonal() - (of_terms**2).sum(axis=0)
    gain = (moment - of_target @ of_terms) ** 2 / np.maximum(new_variance, _LEAST_NEW_VARIANCE)
    return error, np.where(new_variance > _LEAST_NEW_VARIANCE, error - gain, np.inf)


def _gram_of(gram: np.ndarray, subset: Subset) -> np.ndarray:
    """With a trace of ridge: on few rows, rounding can let in a term that the others already make up."""
    included = list(subset)
    return gram[np.ix_(included, included)] + 1e-13 * np.eye(len(included))


def _without_weakest(gram: np.ndarray, moment: np.ndarray, subset: Subset) -> Subset:
    inverse = np.linalg.inv(_gram_of(gram, subset))
    coef = inverse @ moment[list(subset)]
    weakest = int(np.argmin(coef**2 / inverse.diagonal()))  # That is what dropping each term adds to the error.
    return subset[:weakest] + subset[weakest + 1 :]


def _fit(rows: DenseRows, terms: list[Term], logistic: bool) -> tuple[float, np.ndarray]:
    """The constant and the coefficients."""
    design, centre, spread = _standardised(_design(rows.points, terms), rows.weight)
    constant = float(np.average(rows.target, weights=rows.weight))
    root_weight = np.sqrt(rows.weight)
    if logistic and terms and 0 < constant < 1:
        model = LogisticRegression(C=10, solver="newton-cholesky").fit(design, rows.target, rows.weight)
        constant = model.intercept_[0]
        coef = model.coef_[0]
    elif logistic:  # no terms, or only one class
        constant = np.log((constant + 1e-9) / (1 - constant + 1e-9))
        coef = np.zeros(len(terms))
    else:
        coef = np.linalg.lstsq(design * root_weight[:, None], (rows.target - constant) * root_weight)[0]
    return float(constant - coef / spread @ centre), coef / spread
