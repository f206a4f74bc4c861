"""How far off a predicted number is, in the target's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan._json import hidden
from orepan.conformal import intervals_of
from orepan.data.dataset import Dataset
from orepan.data.intervals import COVERAGE, Intervals
from orepan.data.regressor import Regressor
from orepan.evaluation.splitters import default_splitter
from orepan.evaluation.validation import Predictions, cross_validate
from orepan.formatting import percent, quote, rounded, some
from orepan.rendering.charts import INK, chart, clipped, colour_of
from orepan.rendering.findings import Finding, fact

_FEWEST_TESTED = 200
_MOST_DOTS = 2_000
_EXAMPLES = (0.1, 0.5, 0.9)  # quantiles of the predictions


@dataclass(frozen=True)
class Example:
    prediction: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Errors:
    """`examples` are the intervals of a low, a middling and a high prediction. The `columns` widen or narrow them."""

    median_absolute_error: float
    coverage: float
    examples: list[Example]
    columns: list[str]
    actual: np.ndarray = hidden()
    predicted: np.ndarray = hidden()
    intervals: Intervals = hidden()

    @classmethod
    def of(cls, predictions: Predictions, intervals: Intervals, seed: int) -> "Errors":
        typical = np.unique(np.quantile(predictions.predicted, _EXAMPLES, method="nearest"))
        lower, upper = intervals.around(typical)
        dots = np.random.default_rng(seed).permutation(len(predictions))[:_MOST_DOTS]
        return cls(
            median_absolute_error=float(np.median(np.abs(predictions.actual - predictions.predicted))),
            coverage=COVERAGE,
            examples=[Example(*map(float, own)) for own in zip(typical, lower, upper, strict=True)],
            columns=[] if intervals.spread is None else intervals.spread.columns_used(),
            actual=predictions.actual[dots],
            predicted=predictions.predicted[dots],
            intervals=intervals,
        )

    def finding(self) -> Finding:
        middle = self.examples[len(self.examples) // 2]
        width = middle.upper - middle.lower
        prediction, lower, upper = (rounded(value, width) for value in (middle.prediction, middle.lower, middle.upper))
        text = (
            f"Half of its answers are off by {rounded(self.median_absolute_error, 0)} or less. "
            f"Where it answers {prediction}, the truth is from {lower} to {upper} "
            f"in {percent(self.coverage)} of the rows."
        )
        if self.columns:
            text += f" The size of its errors also depends on {some(map(quote, self.columns), 3)}."
        return fact("interval", text, lower=middle.lower, upper=middle.upper)

    def fit_chart(self, target: str) -> Markup:
        return self._chart(f"true {clipped(target, 24)}", less_prediction=False)

    def residual_chart(self) -> Markup:
        return self._chart("true less predicted", less_prediction=True)

    def _chart(self, name: str, less_prediction: bool) -> Markup:
        along = np.linspace(self.predicted.min(), self.predicted.max(), 60)
        lower, upper = self.intervals.around(along)
        level = along if less_prediction else 0 * along

        def draw(plot: Any) -> None:
            band = f"{percent(self.coverage)} interval"
            plot.fill_between(
                along, lower - level, upper - level, color=colour_of(1), alpha=0.2, linewidth=0, label=band
            )
            plot.plot(along, along - level, color=INK, linestyle="--", linewidth=1)
            shown = self.actual - self.predicted if less_prediction else self.actual
            # As a picture, the dots are small to store and hold no exact value.
            plot.plot(self.predicted, shown, ".", color=colour_of(0), alpha=0.4, markersize=4, mew=0, rasterized=True)
            plot.set(xlabel="predicted", ylabel=name)
            plot.locator_params(nbins=5)
            plot.legend(loc="upper left")

        return chart(draw, 4.2, 2.9)


def measure_errors(model: Any, data: Dataset, tested: Dataset, predictions: Predictions, seed: int) -> Errors | None:
    """Give a regressor its intervals, from predictions for rows of `tested`. None for any other model."""
    if not isinstance(model, Regressor):
        return None
    if len(predictions) < _FEWEST_TESTED < len(data) and tested is not data and data.weight is None:
        tested = data  # A small test file says less of the errors than the training rows do.
        predictions = cross_validate(model, data, default_splitter(data, seed))
    model.intervals_ = intervals_of(model, data, tested, predictions, seed)
    return Errors.of(predictions, model.intervals_, seed)
