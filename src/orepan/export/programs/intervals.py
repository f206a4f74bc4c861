"""The prediction interval, as the last stages of a program."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from orepan.data.intervals import Intervals
from orepan.export.programs.expressions import Expression, Program, Stage, Value, call, clipped, times
from orepan.export.programs.sums import card_total, value_of


def with_intervals(program: Program, intervals: Intervals) -> Program:
    predicted = Value(program.scores[0])
    reach = {"below": _interpolated(predicted, intervals.predicted, intervals.below)}
    reach["above"] = _interpolated(predicted, intervals.predicted, intervals.above)
    stages = [*program.stages, Stage("How far the 90% interval reaches, by the predicted number.", reach)]
    columns = {column.name: column for column in program.columns}
    factor: list[Expression] = []
    if intervals.spread is not None:
        spread = intervals.spread.export_form()
        columns |= {column.name: column for column in spread.columns}
        stages.append(Stage("A card for the size of the errors.", {"error_points": card_total(spread.card, 0)}))
        stages.append(Stage("Its factor on the reach.", {"factor": value_of(Value("error_points"), spread.card.link)}))
        factor = [Value("factor")]
    limits = intervals.limits
    lower = clipped(call("-", predicted, call("product", *factor, Value("below"))), limits.low, limits.high)
    upper = clipped(call("sum", predicted, call("product", *factor, Value("above"))), limits.low, limits.high)
    ends = {"lower": call("min", lower, predicted), "upper": call("max", upper, predicted)}
    stages.append(Stage("The interval.", ends))
    return replace(program, stages=stages, interval=("lower", "upper"), columns=list(columns.values()))


def _interpolated(value: Expression, knots: np.ndarray, heights: np.ndarray) -> Expression:
    """As `np.interp`: the first height, and a slope between each two knots."""
    slopes = [
        times(rise / (high - low), call("-", clipped(value, low, high), low))
        for (low, high), rise in zip(pairwise(knots.tolist()), np.diff(heights).tolist(), strict=True)
        if rise
    ]
    return call("sum", float(heights[0]), *slopes)
