"""The pictures of a reduction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from orepan.commands.reduce.measures import Measures
from orepan.commands.shared.scores import MEASURE_NAMES, measure_text
from orepan.data.dataset import Dataset
from orepan.formatting import COLOURS
from orepan.neighbors import KNNClassifier
from orepan.rendering.charts import INK, chart, colour_of
from orepan.rendering.plane import plane_of

MOST_DOTS = 1_500
_MOST_FOR_BOUNDARY = 50_000
_GRID = 220


@dataclass(frozen=True, eq=False)
class Flat:
    """Rows in the plane, with their classes as numbers."""

    places: np.ndarray
    label: np.ndarray

    def some(self, most: int) -> "Flat":
        rows = np.random.default_rng(0).permutation(len(self.label))[:most]
        return Flat(self.places[rows], self.label[rows])


def plane_charts(whole: Dataset, reduced: Dataset, kept: np.ndarray | None) -> tuple[dict[str, Markup], bool]:
    """The rows and, for classes, the boundaries before and after; and whether the columns had to be projected."""
    sample = np.sort(np.random.default_rng(0).permutation(len(whole))[:_MOST_FOR_BOUNDARY])
    plane = plane_of(whole.X.iloc[sample])
    axes = plane.axes
    classes = None if whole.regression else whole.y.cat.remove_unused_categories().cat.categories

    def flat(X: pd.DataFrame, y: pd.Series) -> Flat:
        return Flat(plane.project(X), np.zeros(len(y), int) if classes is None else classes.get_indexer(y))

    before = flat(whole.X.iloc[sample], whole.y.iloc[sample])
    after = flat(reduced.X, reduced.y)
    gone = np.ones(len(sample), bool) if kept is None else ~np.isin(sample, kept)
    removed = Flat(before.places[gone], before.label[gone])
    charts = {"rows": chart(lambda plot: draw_rows(plot, removed, after, axes), 4, 3.6)}
    if classes is not None:
        charts["before"] = chart(lambda plot: draw_boundary(plot, before, before, axes), 4, 3.6)
        charts["after"] = chart(lambda plot: draw_boundary(plot, after, before, axes), 4, 3.6)
    return charts, axes != tuple(whole.X.columns)


def _colours(label: np.ndarray) -> np.ndarray:
    from matplotlib.colors import to_rgba_array

    return to_rgba_array(COLOURS)[label % len(COLOURS)]


def _name_axes(plot: Any, names: tuple[str, ...]) -> None:
    plot.set(xlabel=names[0][:40], ylabel=names[1][:40])


def draw_rows(plot: Any, removed: Flat, kept: Flat, axes: tuple[str, ...]) -> None:
    removed = removed.some(MOST_DOTS)
    kept = kept.some(MOST_DOTS)
    plot.scatter(*removed.places.T, s=7, c=_colours(removed.label), alpha=0.3, linewidths=0)
    size = 26 if len(kept.label) < 200 else 12
    plot.scatter(*kept.places.T, s=size, c=_colours(kept.label), edgecolors="#1c2330", linewidths=0.5)
    _name_axes(plot, axes)


def draw_boundary(plot: Any, rows: Flat, whole: Flat, axes: tuple[str, ...]) -> None:
    """The class of the nearest of `rows` at each point, in the range and metric of the `whole`."""
    low = whole.places.min(axis=0)
    high = whole.places.max(axis=0)
    margin = np.where(high > low, (high - low) / 20, 1.0)
    xs, ys = np.linspace(low - margin, high + margin, _GRID).T
    model = KNNClassifier().fit_reduced((whole.places, whole.label, None), (rows.places, rows.label, None))
    answers = model.predict(np.column_stack([np.tile(xs, _GRID), np.repeat(ys, _GRID)])).reshape(_GRID, _GRID)
    extent = (xs[0], xs[-1], ys[0], ys[-1])
    plot.imshow(_colours(answers), extent=extent, origin="lower", aspect="auto", alpha=0.45, interpolation="none")
    _name_axes(plot, axes)


def curve_chart(measures: Measures, method: str, keep: float | None, whole_name: str) -> Markup:
    scores = measures.scores
    measure = measures.judged_by
    # Without a curve, the scores are from a sample, whose rows say nothing of the share.
    share = scores.reduced.training_rows / scores.all.training_rows if measures.curve else keep

    def draw(plot: Any) -> None:
        plot.axhline(scores.all.judged, color=INK, linestyle="--", linewidth=1, label=whole_name)
        for name, points in measures.curve.items():
            if points:
                colour = colour_of(0 if name == method else 1)
                plot.plot(*np.transpose(points), marker="o", markersize=3, color=colour, label=name)
        plot.plot(share, scores.reduced.judged, "*", markersize=13, color=colour_of(0), label="this reduction")
        plot.set(xscale="log", xlabel="share of the rows kept", ylabel=MEASURE_NAMES[measure])
        low, high = plot.get_xlim()
        round_shares = np.outer(10.0 ** np.arange(-5, 1), [1, 2, 5]).ravel()
        plot.set_xticks([tick for tick in round_shares if low <= tick <= min(high, 1)])
        plot.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
        plot.xaxis.set_minor_formatter("")
        plot.yaxis.set_major_formatter(lambda value, _: measure_text(measure, value))
        plot.figure.legend(loc="outside right upper")

    return chart(draw, 8, 3.2)
