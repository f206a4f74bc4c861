"""The charts of a model's sections. Templates call these, and Matplotlib loads only when one does."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from orepan.data.sections import DendrogramSection, LearningCurves, MapSection, Response
from orepan.formatting import COLOURS
from orepan.networks.grid import Grid
from orepan.rendering.charts import INK, chart, clipped, colour_of, date_axis, percent_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DENDROGRAM_LEAVES = 40
_MIXED = -1  # a branch with rows of several clusters


def learning_chart(learning: LearningCurves) -> Markup:
    def draw(plot: Any) -> None:
        for number, (name, curve) in enumerate(learning.curves.items()):
            plot.plot(learning.first + np.arange(len(curve)), curve, color=colour_of(number), label=name)
        plot.set(xlabel=learning.step, ylabel=learning.measure, ylim=(0, None))
        plot.locator_params("x", integer=True)
        plot.legend()

    return chart(draw, 7, 2.6)


def response_chart(response: Response) -> Markup:
    def draw(plot: "Axes") -> None:
        if response.type == "nominal":
            _draw_by_category(plot, response)
        else:
            _draw_by_value(plot, response)
        if response.lines[0].class_ is not None:
            plot.set_ylim(0, 1)
            percent_axis(plot.yaxis)
        plot.set_xlabel(clipped(response.column))

    return chart(draw, 4, 2.7)


def _draw_by_category(plot: "Axes", response: Response) -> None:
    x = np.arange(len(response.values))
    for line in response.lines:
        plot.errorbar(x, line.answer, line.spread, fmt="o", color=colour_of(line.class_ or 0))
    plot.set_xticks(x, [clipped(str(name), 14) for name in response.values], rotation=30, ha="right")
    plot.set_xlim(-0.5, len(x) - 0.5)


def _draw_by_value(plot: "Axes", response: Response) -> None:
    x = np.array(response.values)
    plot.locator_params("x", nbins=3)  # More long numbers would run into each other.
    for line in response.lines:
        colour = colour_of(line.class_ or 0)
        y = np.array(line.answer)
        plot.plot(x, y, color=colour)
        if line.spread:
            plot.fill_between(x, y - line.spread, y + line.spread, color=colour, alpha=0.2, linewidth=0)
    if response.seen:
        for start, end in ((x[0], response.seen[0]), (response.seen[1], x[-1])):
            plot.axvspan(start, end, color=INK, alpha=0.12, linewidth=0)
    plot.margins(x=0)
    if response.type == "date":
        date_axis(plot.xaxis)


def map_charts(section: MapSection) -> list[Markup]:
    charts = [_units_chart(section, "Distance to the neighbours", section.u_matrix, "distance", 4.2)]
    if section.answers is not None:
        charts.append(_units_chart(section, "Answer", section.answers, "nominal", 4.2, section.classes))
    return [*charts, _units_chart(section, "Share of the rows", section.hits, "share", 4.2)]


def plane_charts(section: MapSection) -> list[Markup]:
    return [_units_chart(section, plane.column, plane.values, plane.type, 3.6) for plane in section.planes]


def _units_chart(
    section: MapSection, title: str, values: Sequence[Any], kind: str, width: float, order: list[str] | None = None
) -> Markup:
    """A cell for each unit, coloured by its value."""
    from matplotlib.collections import PolyCollection

    grid = Grid("square" if section.grid == "line" else section.grid, section.rows, section.columns)
    n_sides = 6 if grid.kind == "hexagonal" else 4
    angles = (np.arange(n_sides) + 0.5) * 2 * np.pi / n_sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / np.cos(np.pi / n_sides)
    shape = grid.rows / grid.columns
    drawn_shape = np.clip(shape, 0.3, 1.3)  # A long thin map is stretched.

    def draw(plot: "Axes") -> None:
        cells = PolyCollection(grid.places[:, None] + corners, edgecolors="face", linewidths=0.3, rasterized=True)
        plot.add_collection(cells)
        plot.autoscale(tight=True)
        plot.invert_yaxis()
        plot.set_aspect("equal" if shape == drawn_shape else "auto")
        plot.set_axis_off()
        plot.set_title(clipped(title), fontsize=10)
        if kind == "nominal":
            _colour_by_category(plot, cells, values, order or [name for name, _ in Counter(values).most_common()])
        else:
            _colour_by_value(plot, cells, values, kind)

    return chart(draw, width, 0.6 + (width - 1.2) * drawn_shape)


def _colour_by_category(plot: "Axes", cells: Any, values: Sequence[str], order: list[str]) -> None:
    from matplotlib.patches import Patch

    colours = {name: colour_of(number) for number, name in enumerate(order)}
    cells.set_facecolor([colours[name] for name in values])
    listed = [name for name in order if name in values][: len(COLOURS)]
    patches = [Patch(color=colours[name]) for name in listed]
    names = [clipped(name, 12) for name in listed]
    plot.legend(patches, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=0.8)


def _colour_by_value(plot: Any, cells: Any, values: Sequence[float], kind: str) -> None:
    cells.set(array=values, cmap={"distance": "magma_r", "share": "Blues"}.get(kind, "viridis"))
    bar = plot.figure.colorbar(cells, ax=plot, shrink=0.8)
    bar.outline.set_visible(False)
    if kind == "share":
        bar.ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    if kind == "date":
        date_axis(bar.ax.yaxis)


def dendrogram_chart(section: DendrogramSection) -> Markup:
    from scipy.cluster import hierarchy

    merges = np.array(section.merges)
    # Nodes are the rows, and then the merges.
    sizes = [1] * len(section.labels) + merges[:, 3].astype(int).tolist()
    cluster = list(section.labels)
    for left, right in merges[:, :2].astype(int).tolist():
        cluster.append(cluster[left] if cluster[left] == cluster[right] else _MIXED)

    def draw(plot: "Axes") -> None:
        hierarchy.dendrogram(
            merges,
            _DENDROGRAM_LEAVES,
            "lastp",
            ax=plot,
            leaf_font_size=7,
            leaf_label_func=lambda node: f"{sizes[node]:,}",
            link_color_func=lambda node: INK if cluster[node] == _MIXED else colour_of(cluster[node]),
        )
        plot.set(xlabel="rows under each branch", ylabel="distance")

    return chart(draw, 9, 3.4)
