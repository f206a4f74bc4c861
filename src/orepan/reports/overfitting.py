"""The picture of training and validation error against a tree's size."""

from typing import Any

from markupsafe import Markup
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from orepan.formatting import COLOURS
from orepan.reports.charts import INK, chart


def draw_overfitting(summary: dict[str, Any]) -> Markup:
    curve = summary["overfitting"]

    def draw(plot: Any) -> None:
        plot.plot(curve["leaves"], curve["training"], color=COLOURS[0], label="rows it learned from")
        plot.plot(curve["leaves"], curve["validation"], color=COLOURS[1], label="rows it has not seen")
        plot.axvline(summary["tree"]["leaves"], color=INK, linestyle="--", linewidth=1, label="this tree")
        plot.set(xscale="log", xlabel="leaves", ylabel="root mean squared error", ylim=(0, None))
        plot.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        plot.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        plot.xaxis.set_minor_formatter(NullFormatter())
        if summary["task"] == "classification":
            plot.set(ylabel="wrong answers")
            plot.yaxis.set_major_formatter(PercentFormatter(1))
        plot.figure.legend(loc="outside right upper")

    return chart(draw, 8, 3)
