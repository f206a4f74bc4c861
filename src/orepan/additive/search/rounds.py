"""Grow a card in rounds: propose lines from the bins' sums, choose among them exactly, and refit all points."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from orepan.additive.search import newton
from orepan.additive.search.candidates import Proposer, Residuals
from orepan.additive.search.kernels.layout import Bins
from orepan.additive.search.kernels.stepwise import select
from orepan.additive.search.lines import as_lines, charges_of, design_of, signs_of
from orepan.additive.search.losses import Loss

_RIDGE = 1.5  # on a line's log odds
_NEWTON_STEPS = 6
_NEWTON_TOLERANCE = 20  # in units of dispersion; the next round goes on from there
_LEAST_DISPERSION = 1e-7  # of the first; less would be rounding errors
_NEGLIGIBLE = 1e-5  # of the variance
_NEARLY_EXACT = 0.03  # of the variance is left; then a knot that is off by one bin matters
_MOST_WAITING = 8
_SAME = 0.9999  # a squared correlation
_MOST_SHRINKING = 0.7


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that the search sees. Those of a group are together."""

    bins: Bins
    count: np.ndarray  # rows x 1: the rows that each is, whatever more it stands for as part of a sample
    group_starts: np.ndarray | None
    direction: np.ndarray  # for each column: 1 or -1 if its effect may only rise or fall, and otherwise 0
    threads: int


class Search:
    """A card as it grows. Its first line is the constant."""

    def __init__(self, sample: Sample, loss: Loss) -> None:
        self.sample = sample
        self.loss = loss
        self.lines = as_lines([()])
        self.design = np.ones((1, len(sample.count)), np.float32)
        self.ridge = np.zeros(1)
        self.worth = np.zeros(1)  # the deviance that each line saves
        self.charge = np.zeros(1)
        self.fit = newton.fit_at(self.design, loss, self.ridge, loss.intercept[None])
        self.faint = False  # whether lines are wanted that could be chance
        self.least_worth = 0.0  # what a line must save, however sure it is
        self.fixed_dispersion: float | None = None
        self.first_dispersion = 0.0  # `residuals` reads it.
        self.first_dispersion = self.residuals().dispersion
        if loss.has_dispersion:
            self.least_worth = _NEGLIGIBLE * self.first_dispersion * float(sample.count.sum())
        self._proposer = Proposer(sample.bins, sample.direction, sample.threads)
        self._waiting = self.lines[:0]  # good candidates that had no room

    def __len__(self) -> int:
        return len(self.lines) - 1

    def residuals(self) -> Residuals:
        gradient, hessian = self.loss.derivatives(self.fit.mean)
        variance = gradient**2 / self.sample.count
        dispersion = float(variance.sum() / hessian.sum())
        if not self.loss.has_dispersion:
            if self.fixed_dispersion:
                return Residuals(
                    gradient, hessian, variance, self.fixed_dispersion, _RIDGE * min(self.fixed_dispersion, 1)
                )
            return Residuals(gradient, hessian, variance, max(dispersion, 1.0), _RIDGE)
        # A line that was searched for takes about two degrees of freedom.
        n_rows = float(self.sample.count.sum())
        dispersion *= n_rows / max(n_rows - 2 * len(self.lines), n_rows / 4)
        dispersion = self.fixed_dispersion or max(dispersion, _LEAST_DISPERSION * self.first_dispersion, 1e-300)
        # The prior lets a line be about as large as the target's spread.
        ridge = dispersion / (self.first_dispersion or dispersion) * float(hessian.sum() / self.loss.weight.sum())
        return Residuals(gradient, hessian, variance, dispersion, ridge)

    @property
    def is_nearly_exact(self) -> bool:
        return self.loss.has_dispersion and not self.faint and self.unexplained() < _NEARLY_EXACT

    def retarget(self, loss: Loss, dispersion: float) -> None:
        """Go on toward other targets, which have this much noise."""
        self.loss = loss
        self.fixed_dispersion = dispersion
        self.fit = newton.fit_at(self.design, loss, self.ridge, self.fit.points)
        self._proposer.tried.clear()

    def advance(self, most_lines: int) -> bool:
        """One round. False if it changed no line."""
        bins = self.sample.bins
        residuals = self.residuals()
        n_own = len(self.lines)
        proposed = self._proposer.candidates(self.lines, self.fit.points, self.worth, residuals, self.faint)
        pool = np.concatenate([self.lines, proposed, self._waiting])
        if self.is_nearly_exact:
            pool = np.concatenate([pool, self._proposer.nudged(self.lines)])
        design = design_of(bins, pool, self.sample.threads)
        grams = newton.grams_of(design, residuals.hessian, self.sample.threads)
        moments = newton.by_line(design, residuals.gradient).T + np.einsum(
            "kst,tk->ks", grams[..., :n_own], self.fit.points
        )

        # The ridge acts on what a line gives the rows that it applies to.
        gram = grams.sum(axis=0)
        ridge = residuals.ridge * (gram.diagonal() / np.maximum(gram[0], 1e-30)) ** 2
        ridge[0] = 0.0
        n_outputs = len(grams)
        charge = charges_of(bins, pool, self.faint)
        if n_outputs > 2 and not self.faint:  # Chance gains more on several classes. This keeps it as unlikely to pass.
            charge = chdtri(n_outputs - 1, chdtrc(1, charge.clip(0, 500)))
        charge *= self._dispersions(design, gram, ridge, residuals)
        charge *= n_outputs / max(n_outputs - 1, 1)  # Taken one by one, the classes' gains overlap by this much.
        charge = np.where(_repeats(gram), np.inf, np.maximum(charge, self.least_worth))

        table = np.concatenate([grams + np.diag(ridge), moments[..., None]], axis=2)
        sign = signs_of(bins, pool, self.sample.direction)
        inside, worth = select(table, charge, sign, n_own, most_lines + 1, residuals.dispersion)

        close = np.flatnonzero(~inside & (2 * worth > charge))
        self._waiting = pool[close[np.argsort(charge[close] - worth[close], kind="stable")[:_MOST_WAITING]]]
        self.lines = pool[inside]
        self.design = design[inside]
        self.ridge = ridge[inside]
        self.worth = worth[inside]
        self.charge = charge[inside]
        self._refit(table[:, inside, -1].T.copy(), residuals.dispersion)
        return bool(inside[n_own:].any() or not inside[:n_own].all())

    def _dispersions(self, design: np.ndarray, gram: np.ndarray, ridge: np.ndarray, residuals: Residuals) -> np.ndarray:
        """For each line, how much its gain varies by chance, judged by its own rows (White 1980; Liang and Zeger 1986).

        A line for a few noisy rows, or for a few patients with many rows, must so earn more.
        """
        mean = gram[0] / gram[0, 0]
        variance = residuals.variance.sum(axis=1).astype(np.float32)
        spread = (
            np.einsum("ti,ti->t", design * variance, design) - 2 * mean * (design @ variance) + mean**2 * variance.sum()
        )
        if (starts := self.sample.group_starts) is not None and self.fixed_dispersion is None:
            centred = design - mean[:, None].astype(np.float32)
            by_group = (
                np.add.reduceat(centred * own, starts, axis=1) for own in residuals.gradient.T.astype(np.float32)
            )
            spread = np.maximum(spread, sum((sums**2).sum(axis=1) for sums in by_group))
        expected = gram.diagonal() - mean * gram[0] + ridge
        return np.maximum((spread + ridge * residuals.dispersion) / np.maximum(expected, 1e-30), residuals.dispersion)

    def _refit(self, points: np.ndarray, dispersion: float) -> None:
        """`points` are the best if the loss is quadratic, and otherwise one Newton step toward them."""
        fit = newton.fit_at(self.design, self.loss, self.ridge, points)
        if not self.loss.is_quadratic:
            if not fit.objective <= self.fit.objective + self.charge[1:].sum():  # The step went too far.
                flat = np.zeros_like(points)
                flat[0] = self.loss.intercept
                fit = min(newton.fit_at(self.design, self.loss, self.ridge, flat), fit, key=lambda own: own.objective)
            fit = newton.improved(
                self.design, self.loss, self.ridge, fit, _NEWTON_STEPS, _NEWTON_TOLERANCE * dispersion
            )
        self.fit = fit

    def wary_ridge(self, strength: float) -> np.ndarray:
        """The ridge that shrinks each line by the share of its worth that the search may have found by luck."""
        shrinking = np.minimum(strength * self.charge[1:] / self.worth[1:], _MOST_SHRINKING)
        precision = self.worth[1:] / np.maximum((self.fit.points[1:] ** 2).sum(axis=1), 1e-30)
        return self.ridge + np.append(0.0, precision * shrinking / (1 - shrinking))

    def unexplained(self) -> float:
        """The share of the targets' variance."""
        weight = self.loss.weight[:, 0]
        target = self.loss.target[:, 0]
        variance = weight @ (target - np.average(target, weights=weight)) ** 2
        return float(weight @ (target - self.fit.mean[:, 0]) ** 2 / variance) + _LEAST_DISPERSION


def _repeats(gram: np.ndarray) -> np.ndarray:
    """Which lines say the same as an earlier one. Under a ridge, they would gain by sharing its points."""
    covariance = gram - np.outer(gram[0], gram[0]) / gram[0, 0]
    variance = covariance.diagonal()
    is_same = covariance[1:, 1:] ** 2 > _SAME * np.outer(variance[1:], variance[1:])
    return np.append(False, np.tril(is_same, -1).any(axis=1))
