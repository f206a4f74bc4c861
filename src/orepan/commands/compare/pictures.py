"""The charts of a comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan.commands.compare.ranking import Estimate, Ranked, Sweep
from orepan.commands.shared.scores import MEASURE_NAMES
from orepan.formatting import COLOURS
from orepan.rendering.charts import INK, chart, clipped, colour_of, percent_axis

_MOST_LISTED = 60
_MOST_LABELLED = 12


def _score_axis(axis: Any, measure: str) -> None:
    axis.set_label_text(MEASURE_NAMES[measure])
    if measure.endswith("accuracy"):
        percent_axis(axis)


def intervals_chart(estimates: Mapping[str, Estimate | None], recommended: str | None, measure: str) -> Markup | None:
    listed = [(name, estimate) for name, estimate in estimates.items() if estimate][:_MOST_LISTED]

    def draw(plot: Any) -> None:
        for place, (name, estimate) in enumerate(listed):
            colour = colour_of(2 if name == recommended else 0)
            plot.plot(estimate.interval or [estimate.value] * 2, [place, place], color=colour, linewidth=2, alpha=0.6)
            plot.plot(estimate.value, place, "o", color=colour)
        plot.set_yticks(range(len(listed)), [clipped(name, 50) for name, _ in listed])
        plot.set_ylim(len(listed) - 0.5, -0.5)
        _score_axis(plot.xaxis, measure)

    return chart(draw, 8, 0.8 + 0.26 * len(listed)) if listed else None


def front_chart(candidates: list[Ranked], measure: str) -> Markup | None:
    sized = [own for own in candidates if own.means.size]
    front = sorted((own.means.size, own.score) for own in sized if own.on_front)

    def draw(plot: Any) -> None:
        plot.step(
            [size for size, _ in front], [score for _, score in front], where="post", color=colour_of(0), linewidth=1
        )
        for own in sized:
            place = own.means.size, own.score
            plot.plot(*place, "o", color=colour_of(0) if own.on_front else INK, markersize=5)
            if own.on_front or len(sized) <= _MOST_LABELLED:
                plot.annotate(clipped(own.name), place, (5, -11), textcoords="offset points")
        plot.set(xscale="log", xlabel="size: leaves, rules, rows, units or weights")
        plot.margins(0.12)
        plot.xaxis.set_major_formatter("{x:,.0f}")
        plot.xaxis.set_minor_formatter("")
        _score_axis(plot.yaxis, measure)

    return chart(draw, 8, 3.8) if len(sized) > 1 else None


def sweep_chart(sweep: Sweep, measure: str) -> Markup:
    values = list(dict.fromkeys(point.value for points in sweep.lines.values() for point in points))

    def draw(plot: Any) -> None:
        for colour, (name, points) in zip(COLOURS, sweep.lines.items(), strict=False):
            places = [values.index(point.value) for point in points]
            # A legend leaves out a label that starts with an underscore, so a space comes first.
            plot.plot(places, [point.score for point in points], "o-", color=colour, label=" " + clipped(name))
        plot.set_xticks(range(len(values)), [clipped(value, 12) for value in values])
        plot.set_xlabel(sweep.setting)
        _score_axis(plot.yaxis, measure)
        plot.figure.legend(loc="outside right upper")

    return chart(draw, 8, 3.2)


def ranks_chart(candidates: list[Ranked], critical_difference: float) -> Markup:
    """Demšar's diagram: a bar joins the methods whose mean ranks are within the critical difference."""
    listed = candidates[:_MOST_LISTED]
    ranks = np.array([own.rank for own in listed])
    last_alike = np.searchsorted(ranks, ranks + critical_difference, "right") - 1
    # A clique that lies within the one before it is left out.
    cliques = [(a, b) for a, b in enumerate(last_alike) if b > a and (a == 0 or b > last_alike[a - 1])]
    n_on_left = (len(listed) + 1) // 2
    top = 0.4 * len(cliques) + 0.8

    def draw(plot: Any) -> None:
        for level, (a, b) in enumerate(cliques, 1):
            plot.plot(
                ranks[[a, b]], [0.4 * level] * 2, color=colour_of(1), linewidth=3, solid_capstyle="round", zorder=3
            )
        for k, own in enumerate(listed):
            is_left = k < n_on_left
            depth = top + (k if is_left else len(listed) - 1 - k)
            edge = 1 if is_left else len(candidates)
            plot.plot([own.rank, own.rank, edge], [0, depth, depth], color=INK, linewidth=0.8)
            text = f" {clipped(own.name)} ({own.rank:.1f}) "
            plot.text(edge, depth, text, ha="right" if is_left else "left", va="center")
        plot.set(xlim=(1, len(candidates)), ylim=(top + n_on_left - 0.5, 0), yticks=[])
        plot.set_title(f"mean rank; the critical difference is {critical_difference:.2f}")
        plot.xaxis.tick_top()
        plot.spines[["left", "bottom"]].set_visible(False)
        plot.spines["top"].set_visible(True)

    return chart(draw, 9, 1.3 + 0.14 * len(listed) + 0.06 * min(len(listed), 20))
