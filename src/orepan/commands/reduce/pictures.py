"""The pictures of a reduction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import FuncFormatter, NullFormatter
from sklearn.decomposition import PCA

from orepan.data.dataset import Dataset
from orepan.data.dense import DenseEncoder
from orepan.formatting import COLOURS
from orepan.neighbors import KNNClassifier
from orepan.reports.charts import INK, chart
from orepan.reports.reduction import shown

_MOST_DOTS = 1_500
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


def pictures_of(summary: dict[str, Any], whole: Dataset, reduced: Dataset, kept: np.ndarray | None) -> dict[str, Any]:
    X = whole.X
    y = whole.y
    sample = np.sort(np.random.default_rng(0).permutation(len(y))[:_MOST_FOR_BOUNDARY])
    project, axes = plane_of(X.iloc[sample])
    names = y.cat.remove_unused_categories().cat.categories if not whole.regression else None

    def flat(X: pd.DataFrame, y: pd.Series) -> Flat:
        return Flat(project(X), np.zeros(len(y), int) if names is None else names.get_indexer(y))

    before = flat(X.iloc[sample], y.iloc[sample])
    after = flat(reduced.X, reduced.y)
    gone = np.ones(len(sample), bool) if kept is None else ~np.isin(sample, kept)
    removed = Flat(before.places[gone], before.label[gone])
    pictures = {
        "curve": chart(lambda plot: _draw_curve(plot, summary), 8, 3.2),
        "rows": chart(lambda plot: draw_rows(plot, removed, after, axes), 4, 3.6),
    }
    if names is not None:
        pictures["before"] = chart(lambda plot: draw_boundary(plot, before, before, axes), 4, 3.6)
        pictures["after"] = chart(lambda plot: draw_boundary(plot, after, before, axes), 4, 3.6)
    return {"pictures": pictures, "projected": axes != tuple(X.columns), "most_dots": _MOST_DOTS}


def plane_of(X: pd.DataFrame) -> tuple[Callable[[pd.DataFrame], np.ndarray], tuple[str, ...]]:
    """Two numeric columns as they are, and anything else by its first two principal components."""
    if [dtype.kind for dtype in X.dtypes] == ["f", "f"]:
        return lambda rows: rows.fillna(X.mean()).to_numpy(), tuple(X.columns)
    dense = DenseEncoder.learn(X, np.ones(len(X)))
    pca = PCA(min(2, len(dense.source)), random_state=0).fit(dense.encode(X.iloc[:: 1 + len(X) // 5_000]))
    padding = ((0, 0), (0, 2 - pca.n_components_))
    return lambda rows: np.pad(pca.transform(dense.encode(rows)), padding), ("first component", "second component")


def _colours(label: np.ndarray) -> np.ndarray:
    return to_rgba_array(COLOURS)[label % len(COLOURS)]


def _name_axes(plot: Any, names: tuple[str, ...]) -> None:
    plot.set(xlabel=names[0][:40], ylabel=names[1][:40])


def draw_rows(plot: Any, removed: Flat, kept: Flat, axes: tuple[str, ...]) -> None:
    removed = removed.some(_MOST_DOTS)
    kept = kept.some(_MOST_DOTS)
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


def _draw_curve(plot: Any, summary: dict[str, Any]) -> None:
    scores = summary["scores"]
    share = (
        scores["reduced"]["training_rows"] / scores["all"]["training_rows"]
        if summary["curve"]
        else summary["method"]["keep"]
    )
    plot.axhline(scores["all"]["value"], color=INK, linestyle="--", linewidth=1, label=summary["whole"])
    for name, points in summary["curve"].items():
        if points:
            colour = COLOURS[name != summary["method"]["name"]]
            plot.plot(*np.transpose(points), marker="o", markersize=3, color=colour, label=name)
    plot.plot(share, scores["reduced"]["value"], "*", markersize=13, color=COLOURS[0], label="this reduction")
    plot.set(xscale="log", xlabel="share of the rows kept", ylabel=scores["all"]["measure"].replace("_", "-"))
    low, high = plot.get_xlim()
    plot.set_xticks(
        [tick for tick in np.outer(10.0 ** np.arange(-5, 1), [1, 2, 5]).ravel() if low <= tick <= min(high, 1)]
    )
    plot.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    plot.xaxis.set_minor_formatter(NullFormatter())
    plot.yaxis.set_major_formatter(FuncFormatter(lambda value, _: shown(summary, value)))
    plot.figure.legend(loc="outside right upper")
