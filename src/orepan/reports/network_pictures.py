"""Pictures of a network's summary."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from orepan.formatting import COLOURS
from orepan.networks.grid import Grid
from orepan.reports.charts import INK, chart, clipped, date_axis

Summary = dict[str, Any]

# in a diagram: between layers, between nodes, and the room for column names
_ACROSS = 104
_DOWN = 34
_LABELS = 170


def pictures_of_network(network: Summary) -> Summary:
    pictures: Summary = {
        "learning": network["learning"] and chart(partial(_draw_learning, network["learning"]), 7, 2.6),
        "responses": [chart(partial(_draw_response, own), 4, 2.7) for own in network.get("responses", ())],
        "diagrams": [_lay_out(diagram) for diagram in network.get("diagrams", ())],
    }
    return pictures | (pictures_of_map(network["map"]) if "map" in network else {})


def _draw_learning(learning: Summary, plot: Any) -> None:
    for colour, (name, curve) in zip(COLOURS, learning["curves"].items(), strict=False):
        plot.plot(learning["first"] + np.arange(len(curve)), curve, color=colour, label=name)
    plot.set(xlabel=learning["step"], ylabel=learning["measure"], ylim=(0, None))
    plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    plot.legend()


def _draw_response(response: Summary, plot: Any) -> None:
    nominal = response["type"] == "nominal"
    x = np.arange(len(response["values"])) if nominal else np.array(response["values"])
    for line in response["lines"]:
        colour = COLOURS[(line["class"] or 0) % len(COLOURS)]
        y = np.array(line["answer"])
        if nominal:
            plot.errorbar(x, y, line["spread"], fmt="o", color=colour)
            continue
        plot.plot(x, y, color=colour)
        if line["spread"]:
            plot.fill_between(x, y - line["spread"], y + line["spread"], color=colour, alpha=0.2, linewidth=0)
    if nominal:
        plot.set_xticks(x, [clipped(name, 14) for name in response["values"]], rotation=30, ha="right")
        plot.set_xlim(-0.5, len(x) - 0.5)
    else:
        for beyond in ((x[0], response["seen"][0]), (response["seen"][1], x[-1])):
            plot.axvspan(*beyond, color=INK, alpha=0.12, linewidth=0)
        plot.margins(x=0)
    if response["type"] == "date":
        date_axis(plot.xaxis)
    if response["lines"][0]["class"] is not None:
        plot.set_ylim(0, 1)
        plot.yaxis.set_major_formatter(PercentFormatter(1))
    plot.set_xlabel(clipped(response["column"]))


def _lay_out(diagram: Summary) -> Summary:
    """Columns are on the left. Each unit is as near to the middle of its inputs as its layer has room for."""
    nodes = diagram["nodes"]
    places = dict[str, tuple[float, float]]()
    sizes = Counter(node["layer"] for node in nodes.values())
    height = max(4, *sizes.values()) * _DOWN
    for layer in sorted(sizes):
        keys = [key for key, node in nodes.items() if node["layer"] == layer]
        keys.sort(key=lambda key: np.mean([places[own][1] for own in nodes[key]["inputs"]] or [0]))
        # Uneven offsets keep a link across layers from running through the units between.
        offset = 0.5 if layer == 0 else 0.25 + 0.5 * (layer * 0.618 % 1)
        places |= {key: (_LABELS + layer * _ACROSS, (n + offset) * height / len(keys)) for n, key in enumerate(keys)}
    return {
        "output": diagram["output"],
        "width": _LABELS + (max(sizes) + 0.5) * _ACROSS,
        "height": height + 20,
        "nodes": [node | {"place": places[key], "name": clipped(node["name"], 24)} for key, node in nodes.items()],
        "links": [(*places[own], *places[key], own[0] == "c") for key, node in nodes.items() for own in node["inputs"]],
    }


def pictures_of_map(summary: Summary) -> Summary:
    grid = Grid("square" if summary["grid"] == "line" else summary["grid"], summary["rows"], summary["columns"])

    def picture(title: str, values: list[Any], kind: str, width: float, order: list[str] | None = None) -> Markup:
        height = 0.6 + (width - 1.2) * np.clip(grid.rows / grid.columns, 0.3, 1.3)
        return chart(partial(_draw_units, grid, title, values, kind, order), width, height)

    maps = [picture("Distance to the neighbours", summary["u_matrix"], "distance", 4.2)]
    if "answers" in summary:
        maps.append(picture("Answer", summary["answers"], "nominal", 4.2, summary["classes"]))
    maps.append(picture("Share of the rows", summary["hits"], "share", 4.2))
    planes = [picture(plane["column"], plane["values"], plane["type"], 3.6) for plane in summary["planes"]]
    return {"maps": maps, "planes": planes}


def _draw_units(grid: Grid, title: str, values: list[Any], kind: str, order: list[str] | None, plot: Any) -> None:
    sides = 6 if grid.kind == "hexagonal" else 4
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / np.cos(np.pi / sides)
    cells = PolyCollection(grid.places[:, None] + corners, edgecolors="face", linewidths=0.3, rasterized=True)
    plot.add_collection(cells)
    plot.autoscale(tight=True)
    plot.invert_yaxis()
    plot.set_aspect("equal" if 0.3 <= grid.rows / grid.columns <= 1.3 else "auto")
    plot.set_axis_off()
    plot.set_title(clipped(title), fontsize=10)
    if kind == "nominal":
        order = order or [name for name, _ in Counter(values).most_common()]
        colours = {name: COLOURS[k % len(COLOURS)] for k, name in enumerate(order)}
        cells.set_facecolor([colours[name] for name in values])
        listed = [name for name in order if name in values][: len(COLOURS)]
        patches = [Patch(color=colours[name]) for name in listed]
        names = [clipped(name, 12) for name in listed]
        plot.legend(patches, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=0.8)
        return
    cells.set(array=values, cmap={"distance": "magma_r", "share": "Blues"}.get(kind, "viridis"))
    bar = plot.figure.colorbar(cells, ax=plot, shrink=0.8)
    bar.outline.set_visible(False)
    if kind == "share":
        bar.formatter = FuncFormatter(lambda share, _: f"{100 * share:.3g}%")
    if kind == "date":
        date_axis(bar.ax.yaxis)
