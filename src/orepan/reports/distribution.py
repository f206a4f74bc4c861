"""A column's fitted distribution: as plain data, in words, and as a picture."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan.formatting import COLOURS, percent, quote, rounded, some
from orepan.io.values import label
from orepan.reports.charts import chart, clipped
from orepan.stats import wilson_interval
from orepan.stats.distributions import DistributionFit
from orepan.stats.histograms import Histogram
from orepan.stats.intervals import SIGNIFICANCE

Summary = dict[str, Any]

_LARGE = 5_000  # values, with which the test notices a difference that may not matter


def summarise_fits(
    name: str,
    values: np.ndarray,
    bars: Histogram,
    fits: Sequence[DistributionFit],
    refused: dict[str, str],
    bounds: tuple[float | None, float | None],
) -> Summary:
    """The best fit is the one that the test doubts least."""
    fits = sorted(fits, key=lambda fit: (fit.dof < 1, -np.nan_to_num(fit.p_value), fit.chi2))
    best = fits[0]
    holds = best.dof > 0 and best.p_value >= SIGNIFICANCE
    edges = [label(float(f"{edge:.10g}")) for edge in best.edges[1:-1]]
    bins = (
        [f"under {edges[0]}", *(f"{a} to {b}" for a, b in pairwise(edges)), f"{edges[-1]} and over"]
        if edges
        else ["all"]
    )
    places = bars.edges if best.family == "poisson" else np.linspace(bars.edges[0], bars.edges[-1], 121)
    summary = {
        "column": name,
        "rows": len(values),
        "mean": float(values.mean()),
        "sd": float(values.std(ddof=1)),
        "family": best.family if holds else None,
        "fits": list(map(_summarise_fit, fits)),
        "not_tried": refused,
        "table": [
            {"bin": text, "observed": int(observed), "expected": float(expected)}
            for text, observed, expected in zip(bins, best.observed, best.expected, strict=True)
        ],
        "histogram": {"edges": bars.edges.tolist(), "counts": bars.counts.tolist()},
        "curve": {
            "x": (places[1:] / 2 + places[:-1] / 2).tolist(),
            "density": (np.diff(best.below(places)) / np.diff(places)).tolist(),
        },
        "question": _answer(values, best if holds else None, *bounds),
    }
    return summary | {"verdict": _verdict(summary), "answer": _in_words(summary)}


def _summarise_fit(fit: DistributionFit) -> Summary:
    tested = fit.dof > 0
    return {
        "family": fit.family,
        "parameters": fit.parameters,
        "shown": ", ".join(f"{name} {value:.5g}" for name, value in fit.parameters.items()),
        "chi2": fit.chi2,
        "dof": fit.dof,
        "p_value": fit.p_value if tested else None,
        "limit": fit.critical_value(SIGNIFICANCE) if tested else None,
        "verdict": "too few bins" if not tested else "not rejected" if fit.p_value >= SIGNIFICANCE else "rejected",
    }


def _answer(values: np.ndarray, fit: DistributionFit | None, low: float | None, high: float | None) -> Summary | None:
    if low is None and high is None:
        return None
    n = int(((values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))).sum())
    return {
        "at_least": low,
        "at_most": high,
        "fitted": fit and fit.probability(low, high),
        "observed": n / len(values),
        "interval": list(wilson_interval(n, len(values))),
    }


def _verdict(summary: Summary) -> str:
    best, *others = summary["fits"]
    if best["p_value"] is None:
        return "There are too few values or bins to test any family."
    test = (
        f"chi-square is {best['chi2']:.4g} on {best['dof']} degrees of freedom, and the 5% limit is {best['limit']:.5g}"
    )
    if summary["family"]:
        rivals = [fit["family"] for fit in others if fit["verdict"] == "not rejected"]
        also = f" Nor are these rejected: {some(rivals)}." if rivals else ""
        return (
            f"The {best['family']} distribution ({best['shown']}) is not "
            f"rejected, which does not prove it: {test}.{also}"
        )
    start = (
        f"No family fits. The nearest is {best['family']}" if others else f"The {best['family']} family does not fit"
    )
    return f"{start}: {test}." + " With so many values, even a small difference shows." * (summary["rows"] >= _LARGE)


def _in_words(summary: Summary) -> str | None:
    if (question := summary["question"]) is None:
        return None
    bounds = {"at least": question["at_least"], "at most": question["at_most"]}
    condition = " and ".join(f"{words} {label(bound)}" for words, bound in bounds.items() if bound is not None)
    low, high = (percent(bound, 1) for bound in question["interval"])
    observed = f"{percent(question['observed'], 1)} of the {summary['rows']:,} rows (95% interval {low} to {high})"
    if question["fitted"] is None:
        return f"Without a fit, the data must answer: {quote(summary['column'])} is {condition} in {observed}."
    share = (
        percent(question["fitted"], 1)
        if question["fitted"] >= 0.001
        else f"{rounded(100 * question['fitted'], 0)}%"
        if question["fitted"] > 1e-7
        else "almost 0%"
    )
    return (
        f"By the {summary['family']} fit, {quote(summary['column'])} is "
        f"{condition} in {share} of cases. It is so in {observed}."
    )


def draw_fit(summary: Summary) -> Markup:
    edges, counts = (np.array(summary["histogram"][key]) for key in ("edges", "counts"))
    usual = np.median(np.diff(edges))
    question = summary["question"] or {}

    def draw(plot: Any) -> None:
        heights = counts * usual / np.diff(edges)
        plot.bar(
            edges[:-1],
            heights,
            np.diff(edges),
            align="edge",
            color=COLOURS[0],
            alpha=0.55,
            label="observed",
            edgecolor=COLOURS[0],
        )
        name = summary["fits"][0]["family"] + ("" if summary["family"] else ", which does not fit")
        expected = np.array(summary["curve"]["density"]) * usual * summary["rows"]
        plot.plot(summary["curve"]["x"], expected, color=COLOURS[1], linewidth=2, label=name)
        if question:
            low, high = (
                edge if question[key] is None else question[key]
                for key, edge in (("at_least", edges[0]), ("at_most", edges[-1]))
            )
            plot.axvspan(
                *np.clip([low, high], edges[0], edges[-1]),
                color=COLOURS[2],
                alpha=0.12,
                linewidth=0,
                label="asked about",
            )
        plot.set(xlabel=clipped(summary["column"]), ylabel="rows", ylim=(0, 1.25 * heights.max()))
        plot.legend()

    return chart(draw, 6, 3.4)
