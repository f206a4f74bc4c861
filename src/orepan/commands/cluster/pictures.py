"""The charts of a clustering."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from orepan.clustering.base import Suggestion
from orepan.rendering.charts import INK, chart, colour_of
from orepan.rendering.plane import plane_of

MOST_DOTS = 2_000
_MOST_ROWS_FOR_PLANE = 20_000


def rows_chart(X: pd.DataFrame, labels: np.ndarray) -> Markup:
    rows = np.random.default_rng(0).permutation(len(X))[:MOST_DOTS]
    plane = plane_of(X.iloc[:: 1 + len(X) // _MOST_ROWS_FOR_PLANE])

    def draw(plot: Any) -> None:
        colours = list(map(colour_of, labels[rows]))
        plot.scatter(*plane.project(X.iloc[rows]).T, c=colours, s=12, linewidths=0, alpha=0.8, rasterized=True)
        plot.set(xlabel=plane.axes[0][:40], ylabel=plane.axes[1][:40])

    return chart(draw, 5, 3.4)


def suggestion_chart(suggestion: Suggestion) -> Markup:
    by_count = suggestion["setting"] == "n_clusters"

    def draw(plot: Any) -> None:
        plot.plot(suggestion["tried"], suggestion["silhouettes"], "o-", color=colour_of(0))
        plot.axvline(suggestion["chosen"], color=INK, linestyle="--", linewidth=1)
        plot.set(xlabel="clusters" if by_count else "largest diameter", ylabel="silhouette")
        plot.locator_params("x", integer=by_count)

    return chart(draw, 5, 3.4)
