"""Matplotlib figures as inline SVG, in the page's colours."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

INK = "#7b8494"  # legible on light and dark

_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "orepan",
    "text.parse_math": False,  # A user's $ is text.
    "text.usetex": False,
}


def chart(draw: Callable[[Any], None], width: float = 5.0, height: float = 3.4) -> Markup:
    """Call `draw` with the axes. Sizes are in inches."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        figure = Figure((width, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(
            svg := io.StringIO(),
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    text = svg.getvalue()
    return Markup(re.sub(r' xmlns(:\w+)?="[^"]*"', "", text[text.index("<svg") :], count=2))
