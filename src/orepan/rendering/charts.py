"""Matplotlib figures as inline SVG, in the page's colours."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan.formatting import COLOURS, printable
from orepan.io.column import DAY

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
    import matplotlib  # A report without charts need not wait for it.
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        figure = Figure((width, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(
            svg := io.StringIO(),
            format="svg",
            dpi=144,
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    text = svg.getvalue()
    element = re.sub(r' xmlns(:\w+)?="[^"]*"', "", text[text.index("<svg") :], count=2)
    # Any narrower, its text would be under 12 px.
    return Markup(element.replace("<svg", f'<svg style="min-width:{width}in"', 1))


def clipped(text: str, longest: int = 40) -> str:
    """A user's text, short enough for a label."""
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def date_axis(axis: Any) -> None:
    """Label seconds since 1970 as dates."""
    unit = "D" if np.ptp(axis.get_view_interval()) > 5 * DAY else "m"
    axis.get_major_locator().set_params(nbins=3)
    axis.set_major_formatter(lambda seconds, _: str(np.datetime64(int(seconds), "s").astype(f"M8[{unit}]")))


def percent_axis(axis: Any) -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1))


def colour_of(number: int) -> str:
    """Of a class or a cluster, as in the page's own swatches."""
    return COLOURS[number % len(COLOURS)]
