"""A column's fitted distribution, as figures, in words and as a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan._json import Custom, Json, fields_as_json
from orepan.formatting import percent, quote, rounded, some
from orepan.io.values import label
from orepan.rendering.charts import chart, clipped, colour_of
from orepan.stats import wilson_interval
from orepan.stats.distributions import DistributionFit
from orepan.stats.intervals import SIGNIFICANCE

_MANY_VALUES = 5_000  # with which the test notices a difference that may not matter
_CURVE_POINTS = 121


@dataclass(frozen=True)
class Fit:
    family: str
    parameters: dict[str, float]
    shown: str
    chi2: float
    dof: int
    p_value: float | None  # None where the bins are too few
    limit: float | None
    verdict: str


@dataclass(frozen=True)
class Bin:
    bin: str
    observed: int
    expected: float


@dataclass(frozen=True)
class Bars:
    edges: list[float]
    counts: list[int]


@dataclass(frozen=True)
class Curve:
    x: list[float]
    density: list[float]


@dataclass(frozen=True)
class Question:
    """What share of the values lies between two bounds, by the fit and in the data."""

    at_least: float | None
    at_most: float | None
    fitted: float | None
    observed: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Distribution(Custom):
    column: str
    rows: int
    mean: float
    sd: float
    family: str | None  # None if every one is rejected
    fits: list[Fit]  # the best first
    not_tried: dict[str, str]
    table: list[Bin]
    histogram: Bars
    curve: Curve
    question: Question | None

    def to_json(self) -> Json:
        return fields_as_json(self) | {"verdict": self.verdict, "answer": self.answer}

    @property
    def verdict(self) -> str:
        best, *others = self.fits
        if best.p_value is None:
            return "There are too few values or bins to test any family."
        test = f"chi-square is {best.chi2:.4g} on {best.dof} degrees of freedom, and the 5% limit is {best.limit:.5g}"
        if self.family:
            rivals = [fit.family for fit in others if fit.verdict == "not rejected"]
            also = f" Nor are these rejected: {some(rivals)}." if rivals else ""
            return (
                f"The {best.family} distribution ({best.shown}) is not rejected, which does not prove it: {test}.{also}"
            )
        start = f"No family fits. The nearest is {best.family}" if others else f"The {best.family} family does not fit"
        caveat = " With so many values, even a small difference shows." if self.rows >= _MANY_VALUES else ""
        return f"{start}: {test}.{caveat}"

    @property
    def answer(self) -> str | None:
        question = self.question
        if question is None:
            return None
        bounds = {"at least": question.at_least, "at most": question.at_most}
        condition = " and ".join(f"{words} {label(bound)}" for words, bound in bounds.items() if bound is not None)
        low, high = (percent(bound, 1) for bound in question.interval)
        observed = f"{percent(question.observed, 1)} of the {self.rows:,} rows (95% interval {low} to {high})"
        if question.fitted is None:
            return f"Without a fit, the data must answer: {quote(self.column)} is {condition} in {observed}."
        return (
            f"By the {self.family} fit, {quote(self.column)} is {condition} "
            f"in {_share_text(question.fitted)} of cases. It is so in {observed}."
        )

    def chart(self) -> Markup:
        return chart(self._draw, 6, 3.4)

    def _draw(self, plot: Any) -> None:
        edges = np.array(self.histogram.edges)
        widths = np.diff(edges)
        usual_width = np.median(widths)
        heights = np.array(self.histogram.counts) * usual_width / widths  # Areas are in proportion to the rows.
        blue = colour_of(0)
        plot.bar(edges[:-1], heights, widths, align="edge", color=blue, alpha=0.55, label="observed", edgecolor=blue)
        name = self.fits[0].family + ("" if self.family else ", which does not fit")
        expected = np.array(self.curve.density) * usual_width * self.rows
        plot.plot(self.curve.x, expected, color=colour_of(1), linewidth=2, label=name)
        if self.question:
            low = edges[0] if self.question.at_least is None else self.question.at_least
            high = edges[-1] if self.question.at_most is None else self.question.at_most
            asked = np.clip([low, high], edges[0], edges[-1])
            plot.axvspan(*asked, color=colour_of(2), alpha=0.12, linewidth=0, label="asked about")
        plot.set(xlabel=clipped(self.column), ylabel="rows", ylim=(0, 1.25 * heights.max()))
        plot.legend()


def _share_text(share: float) -> str:
    if share >= 0.001:
        return percent(share, 1)
    return f"{rounded(100 * share, 0)}%" if share > 1e-7 else "almost 0%"


def distribution_of(
    name: str,
    values: np.ndarray,
    edges: np.ndarray,
    fits: Sequence[DistributionFit],
    refused: dict[str, str],
    bounds: tuple[float | None, float | None],
) -> Distribution:
    """The best fit is the one that the test doubts least."""
    fits = sorted(fits, key=lambda fit: (fit.dof < 1, -np.nan_to_num(fit.p_value), fit.chi2))
    best = fits[0]
    holds = best.dof > 0 and best.p_value >= SIGNIFICANCE
    places = edges if best.family == "poisson" else np.linspace(edges[0], edges[-1], _CURVE_POINTS)
    density = np.diff(best.below(places)) / np.diff(places)
    return Distribution(
        column=name,
        rows=len(values),
        mean=float(values.mean()),
        sd=float(values.std(ddof=1)),
        family=best.family if holds else None,
        fits=list(map(_described, fits)),
        not_tried=refused,
        table=_bins(best),
        histogram=Bars(edges.tolist(), np.histogram(values.clip(edges[0], edges[-1]), edges)[0].tolist()),
        curve=Curve((places[1:] / 2 + places[:-1] / 2).tolist(), density.tolist()),
        question=_question(values, best if holds else None, *bounds),
    )


def _bins(fit: DistributionFit) -> list[Bin]:
    cuts = [label(float(f"{edge:.10g}")) for edge in fit.edges[1:-1]]
    names = ["all"]
    if cuts:
        names = [f"under {cuts[0]}", *(f"{low} to {high}" for low, high in pairwise(cuts)), f"{cuts[-1]} and over"]
    return [
        Bin(name, int(observed), float(expected))
        for name, observed, expected in zip(names, fit.observed, fit.expected, strict=True)
    ]


def _described(fit: DistributionFit) -> Fit:
    shown = ", ".join(f"{name} {value:.5g}" for name, value in fit.parameters.items())
    if fit.dof < 1:
        return Fit(fit.family, fit.parameters, shown, fit.chi2, fit.dof, None, None, "too few bins")
    verdict = "not rejected" if fit.p_value >= SIGNIFICANCE else "rejected"
    return Fit(
        fit.family, fit.parameters, shown, fit.chi2, fit.dof, fit.p_value, fit.critical_value(SIGNIFICANCE), verdict
    )


def _question(
    values: np.ndarray, fit: DistributionFit | None, low: float | None, high: float | None
) -> Question | None:
    if low is None and high is None:
        return None
    within = (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
    n_within = int(within.sum())
    fitted = None if fit is None else fit.probability(low, high)
    return Question(low, high, fitted, n_within / len(values), wilson_interval(n_within, len(values)))
