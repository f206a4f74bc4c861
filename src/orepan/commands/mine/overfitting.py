"""Training and validation error against a tree's size."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from orepan.data.dataset import Dataset
from orepan.evaluation.splitters import default_splitter, one_part, stratified_folds
from orepan.rendering.charts import INK, chart, colour_of, percent_axis
from orepan.trees.base import BaseTree
from orepan.trees.inspection.overfitting import overfitting_curve

_N_FOLDS = 5
_ROWS_FOR_ONE_FOLD = 20_000


@dataclass(frozen=True)
class Overfitting:
    leaves: list[float]
    training: list[float]
    validation: list[float]

    def chart(self, own_leaves: int, regression: bool) -> Markup:
        from matplotlib.ticker import LogLocator

        def draw(plot: Any) -> None:
            plot.plot(self.leaves, self.training, color=colour_of(0), label="rows it learned from")
            plot.plot(self.leaves, self.validation, color=colour_of(1), label="rows it has not seen")
            plot.axvline(own_leaves, color=INK, linestyle="--", linewidth=1, label="this tree")
            error = "root mean squared error" if regression else "wrong answers"
            plot.set(xscale="log", xlabel="leaves", ylabel=error, ylim=(0, None))
            plot.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            plot.xaxis.set_major_formatter("{x:,.0f}")
            plot.xaxis.set_minor_formatter("")
            if not regression:
                percent_axis(plot.yaxis)
            plot.figure.legend(loc="outside right upper")

        return chart(draw, 8, 3)


def overfitting_of(model: Any, data: Dataset, seed: int) -> Overfitting | None:
    if not isinstance(model, BaseTree) or data.weight is not None:
        return None
    if len(data) > _ROWS_FOR_ONE_FOLD:
        splitter = one_part(data, _N_FOLDS, seed)
    elif data.time is None:
        splitter = stratified_folds(data, _N_FOLDS, seed)
    else:
        splitter = default_splitter(data, seed)
    curve = Overfitting(**overfitting_curve(model, data, splitter))
    return curve if len(curve.leaves) > 1 else None
