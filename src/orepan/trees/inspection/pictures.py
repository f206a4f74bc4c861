"""A tree as a picture: DOT for Graphviz, or SVG that needs nothing."""

import textwrap
from xml.sax.saxutils import escape

from orepan.formatting import COLOURS, count, printable, rows_text
from orepan.trees.inspection.describe import Describer

_MOST_NODES = 400  # in SVG
# pixels, for a 12-pixel monospaced font
_LINE = 15
_LETTER = 7.3
_PADDING = 7
_GAP = 26
_WRAP = 32


def _colour(fitted: Describer, node: int) -> str:
    return COLOURS[0 if fitted.classes is None else fitted.tree.label[node] % len(COLOURS)]


def dot_of(fitted: Describer) -> str:
    """The whole tree."""

    def quoted(*lines: str) -> str:
        """Graphviz reads entities in every label."""
        texts = (printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
        return '"' + "\\n".join(texts) + '"'

    tree = fitted.tree
    lines = ["digraph tree {", '  node [shape=box, style="rounded,filled", fillcolor=white];']
    for node, _, path in fitted.walk():
        if tree.is_leaf[node]:
            text = quoted(fitted.prediction_text(node), fitted.evidence_text(node))
            lines.append(f'  n{node} [label={text}, fillcolor="{_colour(fitted, node)}55"];')
        else:
            text = quoted(fitted.schema.names[tree.nodes.column[node]], rows_text(tree.nodes.weight[node]))
            lines.append(f"  n{node} [label={text}];")
        if node:
            branch = textwrap.wrap(fitted.branch_text(node, path), _WRAP, break_long_words=False)
            lines.append(f"  n{tree.parent[node]} -> n{node} [label={quoted(*branch)}];")
    return "\n".join([*lines, "}", ""])


def svg_of(fitted: Describer) -> str:
    """From left to right. Of a large tree, the nodes that most rows pass."""
    tree = fitted.tree
    opened = fitted.tree.heaviest_part(_MOST_NODES)
    leaves = tree.over_leaves(tree.is_leaf)
    texts = {}
    for node, _, path in fitted.walk(opened):
        branch = printable(fitted.branch_text(node, path)) if node else "all rows"
        lines = textwrap.wrap(branch, _WRAP, max_lines=6, placeholder=" ...", break_long_words=False)
        if tree.is_leaf[node]:
            lines += [printable(fitted.prediction_text(node)), fitted.evidence_text(node)]
        else:
            lines.append(
                rows_text(tree.nodes.weight[node]) + f", {count(leaves[node], 'leaf', 'leaves')}" * (not opened[node])
            )
        texts[node] = lines
    width = {node: max(map(len, lines)) * _LETTER + 2 * _PADDING for node, lines in texts.items()}
    height = {node: len(lines) * _LINE + _PADDING for node, lines in texts.items()}
    band = dict(height)  # the height of a node with all that is below it
    for node in sorted(filter(opened.__getitem__, texts), reverse=True):
        band[node] = max(height[node], sum(band[child] + _PADDING for child in tree.children(node)) - _PADDING)

    left = {0: float(_GAP / 2)}
    top = {0: float(_GAP / 2)}
    shapes = []
    for node, lines in texts.items():
        x = left[node]
        middle = top[node] + band[node] / 2
        below = top[node]
        for child in tree.children(node) if opened[node] else ():
            left[child] = x + width[node] + _GAP
            top[child] = below
            below = below + band[child] + _PADDING
            line = f"M{x + width[node]:.1f} {middle:.1f}h{_GAP / 2}V{top[child] + band[child] / 2:.1f}h{_GAP / 2}"
            shapes.append(f'<path d="{line}" fill="none" stroke="#7b8494"/>')
        y, fill = middle - height[node] / 2, _colour(fitted, node) if tree.is_leaf[node] else "#7b8494"
        box = f'x="{x:.1f}" y="{y:.1f}" width="{width[node]:.1f}" height="{height[node]}" rx="6"'
        shapes.append(
            f'<rect {box} fill="{fill}" fill-opacity="{0.22 if tree.is_leaf[node] else 0.06}" stroke="{fill}"/>'
        )
        for i, text in enumerate(lines, 1):
            bold = ' font-weight="bold"' * (bool(tree.is_leaf[node]) and i == len(lines) - 1)
            shapes.append(f'<text x="{x + _PADDING:.1f}" y="{y + i * _LINE:.1f}"{bold}>{escape(text)}</text>')
    right = max(left[node] + width[node] for node in texts) + _GAP / 2
    bottom = band[0] + _GAP
    size = f'width="{right:.0f}" height="{bottom:.0f}" viewBox="0 0 {right:.0f} {bottom:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12" fill="#1c2330">'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>", ""])
