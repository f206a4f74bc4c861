"""Where the units of a network go in its picture."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from orepan.data.sections import Diagram
from orepan.rendering.charts import clipped

# in pixels
_BETWEEN_LAYERS = 104
_BETWEEN_NODES = 34
_ROOM_FOR_NAMES = 170
_GOLDEN_RATIO = 0.618

Point = tuple[float, float]


@dataclass(frozen=True)
class PlacedNode:
    name: str
    kind: str
    place: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    nodes: list[PlacedNode]
    links: list[tuple[Point, Point, bool]]  # from, to, and whether it starts at a column


def lay_out(diagram: Diagram) -> Layout:
    """Columns are on the left. Each unit is as near to the middle of its inputs as its layer has room for."""
    nodes = diagram.nodes
    places: dict[str, Point] = {}
    layer_sizes = Counter(node.layer for node in nodes.values())
    height = max(4, *layer_sizes.values()) * _BETWEEN_NODES
    for layer in sorted(layer_sizes):
        keys = [key for key, node in nodes.items() if node.layer == layer]
        keys.sort(key=lambda key: np.mean([places[source][1] for source in nodes[key].inputs] or [0]))
        # Uneven offsets keep a link across layers from running through the units between.
        offset = 0.5 if layer == 0 else 0.25 + 0.5 * (layer * _GOLDEN_RATIO % 1)
        for rank, key in enumerate(keys):
            places[key] = (_ROOM_FOR_NAMES + layer * _BETWEEN_LAYERS, (rank + offset) * height / len(keys))
    return Layout(
        width=_ROOM_FOR_NAMES + (max(layer_sizes) + 0.5) * _BETWEEN_LAYERS,
        height=height + 20,
        nodes=[PlacedNode(clipped(node.name, 24), node.kind, places[key]) for key, node in nodes.items()],
        links=[
            (places[source], places[key], nodes[source].kind == "column")
            for key, node in nodes.items()
            for source in node.inputs
        ],
    )
