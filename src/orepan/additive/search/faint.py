"""Effects that are too faint to be sure of one by one, though together they are real.

A teacher has the card's lines, and a gentle curve for every column under a strong ridge. The card then learns from the
teacher's answers, which have far less noise than the targets.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from orepan.additive.search import newton
from orepan.additive.search.candidates import Residuals
from orepan.additive.search.kernels.layout import RISE, SET, STEP, Bins
from orepan.additive.search.lines import Product, as_lines, design_of
from orepan.additive.search.rounds import Search

# Twice the log Bayes factor that the curves need: more if the card is empty, or explains much already.
_LEAST_EVIDENCE = 0.5
_EVIDENCE_PER_EXPLAINED = 0.0015
_STRONG_EVIDENCE = 7.0

_QUANTILES = (0.25, 0.5, 0.75)
_RIDGES = np.geomspace(0.1, 3_000, 25)
# A table that needs more pieces of curves, or more work for them, gets only its clear effects.
_MOST_PIECES = 600
_MOST_WORK = 2e9

_LINES_PER_ROUND = 6
_BOLD_ROUNDS = 3  # which give the teacher lines that may be chance
_WARINESS = 0.8  # of those lines
_RIDGE_FACTOR = 0.5  # of the curves' likeliest ridge, as the card smooths the teacher once more
_TAUGHT_ROUNDS = 8
_TAUGHT_NOISE = 0.05  # of the targets'
_SMALLEST_LINE = 0.02  # of the noise; a line that moves the sum less is not worth reading


def add_faint_effects(search: Search, max_terms: int) -> None:
    bins = search.sample.bins
    n_pieces = np.where(bins.n_bins == 2, 1, np.where(bins.nominal, bins.n_bins, len(_QUANTILES) + 2)).sum()
    if n_pieces > _MOST_PIECES or n_pieces**2 * search.fit.mean.size > _MOST_WORK:
        return
    pieces, stiffness = _pieces(bins, search.sample.count[:, 0])
    curves = design_of(bins, pieces, search.sample.threads)
    residuals = search.residuals()
    ridge = _likeliest_ridge(search, residuals, curves, stiffness)
    if ridge is None:
        return

    search.faint = True
    for _ in range(_BOLD_ROUNDS):
        search.advance(min(max_terms, len(search) + _LINES_PER_ROUND))
    residuals = search.residuals()
    taught = _teacher_answers(search, curves, _RIDGE_FACTOR * ridge * stiffness, residuals.dispersion)
    search.retarget(replace(search.loss, target=taught), _TAUGHT_NOISE * residuals.dispersion)
    # A line's worth is its variance times the Hessian. The noise in log odds is about 2.
    noise = (
        residuals.dispersion * search.sample.count.sum() if search.loss.has_dispersion else 4 * residuals.hessian.sum()
    )
    search.least_worth = max(search.least_worth, _SMALLEST_LINE**2 * float(noise))
    for _ in range(_TAUGHT_ROUNDS):
        if not search.advance(min(max_terms, len(search) + _LINES_PER_ROUND)):
            break


def _pieces(bins: Bins, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lines, and a factor on the ridge of each: a whole slope may be steeper than its bends."""
    pieces: dict[Product, float] = {}
    for j, n_bins in enumerate(bins.n_bins.tolist()):
        if n_bins == 2:
            pieces[(j, STEP, 1, 2),] = 0.5
        elif bins.nominal[j]:
            pieces |= {((j, SET, 1 << b, 0),): 1.0 for b in range(n_bins)}
        else:
            passed = np.cumsum(np.bincount(bins.by_column[j], count, n_bins)) / count.sum()
            knots = sorted({0, *(np.searchsorted(passed, _QUANTILES) + 1).tolist(), n_bins})
            spans = [(first, last) for first, last in pairwise(knots) if bins.knot[j, first] < bins.knot[j, last]]
            pieces |= {((j, RISE, first, last),): 1.0 for first, last in spans}
            pieces[(j, RISE, 0, n_bins),] = 0.25
    return as_lines(list(pieces)), np.array(list(pieces.values()))


def _likeliest_ridge(search: Search, residuals: Residuals, curves: np.ndarray, stiffness: np.ndarray) -> float | None:
    """The ridge under which the residuals are likeliest (MacKay 1992). None if they are as likely without curves."""
    n_own = len(search.lines)
    design = np.concatenate([search.design, curves])
    grams = newton.grams_of(design, residuals.hessian, search.sample.threads)
    moments = newton.by_line(design, residuals.gradient)
    moments[:n_own] -= search.ridge[:, None] * search.fit.points
    design_effect = _design_effect(search, residuals)
    dispersion = residuals.dispersion * design_effect
    ridges = _RIDGES * design_effect

    root = np.sqrt(stiffness)
    evidence = np.zeros(len(ridges))
    for gram, moment in zip(grams, moments.T, strict=True):
        # What the card's own lines can take up is projected out.
        taken = np.linalg.solve(gram[:n_own, :n_own] + np.diag(search.ridge + 1e-9), gram[:n_own, n_own:])
        remaining = (gram[n_own:, n_own:] - gram[n_own:, :n_own] @ taken) / np.outer(root, root)
        variances, axes = np.linalg.eigh(remaining)
        variances = variances.clip(0)[:, None]
        along = (axes.T @ ((moment[n_own:] - taken.T @ moment[:n_own]) / root))[:, None]
        evidence += (along**2 / (variances + ridges) / dispersion - np.log1p(variances / ridges)).sum(axis=0)
    explained = search.worth[1:].sum() / dispersion if len(search) else np.inf
    needed = min(_LEAST_EVIDENCE + _EVIDENCE_PER_EXPLAINED * explained, _STRONG_EVIDENCE)
    return float(ridges[evidence.argmax()]) if evidence.max() > needed else None


def _design_effect(search: Search, residuals: Residuals) -> float:
    """How many rows of a group are worth one separate row (Kish 1965)."""
    if search.sample.group_starts is None:
        return 1.0
    by_group = np.add.reduceat(residuals.gradient, search.sample.group_starts)
    return max(1.0, float((by_group**2).sum() / max(residuals.variance.sum(), 1e-300)))


def _teacher_answers(search: Search, curves: np.ndarray, curve_ridge: np.ndarray, dispersion: float) -> np.ndarray:
    design = np.concatenate([search.design, curves])
    ridge = np.append(search.wary_ridge(_WARINESS) + search.ridge, curve_ridge)
    points = np.vstack([search.fit.points, np.zeros((len(curves), search.fit.points.shape[1]))])
    start = newton.fit_at(design, search.loss, ridge, points)
    return newton.improved(design, search.loss, ridge, start, n_steps=4, tolerance=5 * dispersion).mean
