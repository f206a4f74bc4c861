"""A tree as a picture: DOT for Graphviz, or SVG that needs nothing."""

import textwrap
from dataclasses import dataclass
from html import escape

import numpy as np

from orepan.formatting import COLOURS, count, printable, rows_text
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.describe import Describer

_MOST_NODES = 400  # in SVG
_WRAP = 32  # letters in a line
# pixels, for a 12-pixel monospaced font
_LINE = 15
_LETTER = 7.3
_PADDING = 7
_GAP = 26
_GREY = "#7b8494"


def _colour(describer: Describer, node: int) -> str:
    return COLOURS[0 if describer.classes is None else describer.tree.label[node] % len(COLOURS)]


def dot_of(describer: Describer) -> str:
    """The whole tree."""

    def quoted(*lines: str) -> str:
        """Graphviz reads entities in every label."""
        texts = (printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
        return '"' + "\\n".join(texts) + '"'

    tree = describer.tree
    lines = ["digraph tree {", '  node [shape=box, style="rounded,filled", fillcolor=white];']
    for node, _, path in describer.walk():
        if tree.is_leaf[node]:
            text = quoted(describer.prediction_text(node), describer.evidence_text(node))
            lines.append(f'  n{node} [label={text}, fillcolor="{_colour(describer, node)}55"];')
        else:
            text = quoted(describer.schema.names[tree.nodes.column[node]], rows_text(tree.nodes.weight[node]))
            lines.append(f"  n{node} [label={text}];")
        if node:
            branch = textwrap.wrap(describer.branch_text(node, path), _WRAP, break_long_words=False)
            lines.append(f"  n{tree.parent[node]} -> n{node} [label={quoted(*branch)}];")
    return "\n".join([*lines, "}", ""])


@dataclass
class _Box:
    """A node in the picture. It is centred in its band, the strip that it shares with all nodes below it."""

    lines: list[str]
    band_height: float = 0
    band_top: float = _GAP / 2
    left: float = _GAP / 2

    @property
    def width(self) -> float:
        return max(map(len, self.lines)) * _LETTER + 2 * _PADDING

    @property
    def height(self) -> int:
        return len(self.lines) * _LINE + _PADDING

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def middle(self) -> float:
        return self.band_top + self.band_height / 2


def svg_of(describer: Describer) -> str:
    """From left to right. Of a large tree, the nodes that most rows pass."""
    tree = describer.tree
    opened = tree.heaviest_part(_MOST_NODES)
    boxes = _boxes(describer, opened)
    _lay_out(boxes, tree, opened)
    shapes = []
    for node, box in boxes.items():
        if opened[node]:
            shapes += [_edge(box, boxes[child]) for child in tree.children(node)]
        shapes += _box_shapes(describer, node, box)
    right = max(box.right for box in boxes.values()) + _GAP / 2
    bottom = boxes[0].band_height + _GAP
    size = f'width="{right:.0f}" height="{bottom:.0f}" viewBox="0 0 {right:.0f} {bottom:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12" fill="#1c2330">'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>", ""])


def _boxes(describer: Describer, opened: np.ndarray) -> dict[int, _Box]:
    """The text of each node that is shown, depth first."""
    tree = describer.tree
    leaves = tree.over_leaves(tree.is_leaf)
    boxes = {}
    for node, _, path in describer.walk(opened):
        branch = printable(describer.branch_text(node, path)) if node else "all rows"
        lines = textwrap.wrap(branch, _WRAP, max_lines=6, placeholder=" ...", break_long_words=False)
        if tree.is_leaf[node]:
            lines += [printable(describer.prediction_text(node)), describer.evidence_text(node)]
        elif opened[node]:
            lines.append(rows_text(tree.nodes.weight[node]))
        else:
            lines.append(f"{rows_text(tree.nodes.weight[node])}, {count(leaves[node], 'leaf', 'leaves')}")
        boxes[node] = _Box(lines)
    return boxes


def _lay_out(boxes: dict[int, _Box], tree: Tree, opened: np.ndarray) -> None:
    """Size the bands from the leaves up, then place them from the root down."""
    for node, box in reversed(boxes.items()):
        box.band_height = box.height
        if opened[node]:
            below = sum(boxes[child].band_height + _PADDING for child in tree.children(node)) - _PADDING
            box.band_height = max(box.height, below)
    for node, box in boxes.items():
        if not opened[node]:
            continue
        top = box.band_top
        for child in tree.children(node):
            boxes[child].left = box.right + _GAP
            boxes[child].band_top = top
            top += boxes[child].band_height + _PADDING


def _edge(parent: _Box, child: _Box) -> str:
    line = f"M{parent.right:.1f} {parent.middle:.1f}h{_GAP / 2}V{child.middle:.1f}h{_GAP / 2}"
    return f'<path d="{line}" fill="none" stroke="{_GREY}"/>'


def _box_shapes(describer: Describer, node: int, box: _Box) -> list[str]:
    is_leaf = describer.tree.is_leaf[node]
    fill = _colour(describer, node) if is_leaf else _GREY
    opacity = 0.22 if is_leaf else 0.06
    top = box.middle - box.height / 2
    outline = f'x="{box.left:.1f}" y="{top:.1f}" width="{box.width:.1f}" height="{box.height}" rx="6"'
    shapes = [f'<rect {outline} fill="{fill}" fill-opacity="{opacity}" stroke="{fill}"/>']
    for number, text in enumerate(box.lines, 1):
        is_prediction = is_leaf and number == len(box.lines) - 1
        bold = ' font-weight="bold"' if is_prediction else ""
        place = f'x="{box.left + _PADDING:.1f}" y="{top + number * _LINE:.1f}"'
        shapes.append(f"<text {place}{bold}>{escape(text, quote=False)}</text>")
    return shapes
