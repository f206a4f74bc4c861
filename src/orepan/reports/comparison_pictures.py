"""Pictures of a comparison."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from orepan.formatting import COLOURS
from orepan.reports.charts import INK, chart, clipped
from orepan.reports.comparison import WORDS

Summary = dict[str, Any]

_MOST_RANKED = 60


def pictures_of(summary: Summary) -> Summary:
    measure = summary["measure"]
    scored = [own for own in summary["candidates"] if own["score"] is not None]
    sized = [own for own in scored if own["size"]]
    listed = scored[:_MOST_RANKED]
    pictures = {
        "front": len(sized) > 1 and chart(partial(_draw_front, sized, measure), 8, 3.8),
        "sweeps": [chart(partial(_draw_sweep, sweep, measure), 8, 3.2) for sweep in summary["sweeps"]],
    }
    if summary["friedman"]:
        draw = partial(_draw_ranks, listed, summary["friedman"]["critical_difference"], len(scored))
        return pictures | {"ranks": chart(draw, 9, 1.3 + 0.14 * len(listed) + 0.06 * min(len(listed), 20))}
    results = {own["name"]: own for own in summary["tables"][0]["results"]}
    draw = partial(_draw_intervals, [results[own["name"]] for own in listed], summary)
    return pictures | {"intervals": listed and chart(draw, 8, 0.8 + 0.26 * len(listed))}


def _score_axis(axis: Any, measure: str) -> None:
    axis.set_label_text(WORDS[measure])
    if "accuracy" in measure:
        axis.set_major_formatter(PercentFormatter(1))


def _draw_intervals(results: list[Summary], summary: Summary, plot: Any) -> None:
    for place, result in enumerate(results):
        score = result[summary["measure"]]
        colour = COLOURS[2 if result["name"] == summary["recommended"] else 0]
        plot.plot(score["interval"] or [score["value"]] * 2, [place, place], color=colour, linewidth=2, alpha=0.6)
        plot.plot(score["value"], place, "o", color=colour)
    plot.set_yticks(range(len(results)), [clipped(result["name"], 50) for result in results])
    plot.set_ylim(len(results) - 0.5, -0.5)
    _score_axis(plot.xaxis, summary["measure"])


def _draw_front(candidates: list[Summary], measure: str, plot: Any) -> None:
    front = sorted((own for own in candidates if own["on_front"]), key=lambda own: own["size"])
    plot.step(
        [own["size"] for own in front], [own["score"] for own in front], where="post", color=COLOURS[0], linewidth=1
    )
    for own in candidates:
        plot.plot(own["size"], own["score"], "o", color=COLOURS[0] if own["on_front"] else INK, markersize=5)
        if own["on_front"] or len(candidates) <= 12:
            place = own["size"], own["score"]
            plot.annotate(clipped(own["name"]), place, (5, -11), textcoords="offset points", fontsize=8)
    plot.set(xscale="log", xlabel="size: leaves, rules, rows, units or weights")
    plot.margins(0.12)
    plot.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    plot.xaxis.set_minor_formatter(NullFormatter())
    _score_axis(plot.yaxis, measure)


def _draw_sweep(sweep: Summary, measure: str, plot: Any) -> None:
    values = list(dict.fromkeys(point["value"] for points in sweep["lines"].values() for point in points))
    for k, (name, points) in enumerate(list(sweep["lines"].items())[: len(COLOURS)]):
        places = [values.index(point["value"]) for point in points]
        plot.plot(places, [point["score"] for point in points], "o-", color=COLOURS[k], label=" " + clipped(name))
    plot.set_xticks(range(len(values)), [clipped(value, 12) for value in values])
    plot.set_xlabel(sweep["setting"])
    _score_axis(plot.yaxis, measure)
    plot.figure.legend(loc="outside right upper")


def _draw_ranks(ranked: list[Summary], critical: float, n_ranked: int, plot: Any) -> None:
    """Demšar's diagram: a bar joins the methods whose mean ranks are within the critical difference."""
    ranks = np.array([own["rank"] for own in ranked])
    last = np.searchsorted(ranks, ranks + critical, "right") - 1
    cliques = [(a, b) for a, b in enumerate(last) if b > a and (a == 0 or b > last[a - 1])]
    for level, (a, b) in enumerate(cliques, 1):
        plot.plot(ranks[[a, b]], [0.4 * level] * 2, color=COLOURS[1], linewidth=3, solid_capstyle="round", zorder=3)
    half = (len(ranked) + 1) // 2
    top = 0.4 * len(cliques) + 0.8
    for k, own in enumerate(ranked):
        left = k < half
        depth = top + (k if left else len(ranked) - 1 - k)
        edge = 1 if left else n_ranked
        plot.plot([own["rank"], own["rank"], edge], [0, depth, depth], color=INK, linewidth=0.8)
        text = f" {clipped(own['name'])} ({own['rank']:.1f}) "
        plot.text(edge, depth, text, ha="right" if left else "left", va="center", fontsize=8)
    plot.set(xlim=(1, n_ranked), ylim=(top + half - 0.5, 0), yticks=[])
    plot.set_title(f"mean rank; the critical difference is {critical:.2f}", fontsize=9)
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)
