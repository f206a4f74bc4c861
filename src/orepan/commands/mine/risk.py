"""Who is at risk and whom to flag, in sentences and charts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from orepan.data.dataset import Dataset
from orepan.data.sections import Section, Segment, SegmentsSection
from orepan.evaluation.ranking import FIRST_LOOK, Ranking
from orepan.evaluation.uncertainty import effective_rows
from orepan.formatting import all_of, capitalised, percent, quote, rounded
from orepan.rendering.charts import INK, chart, colour_of, percent_axis
from orepan.rendering.findings import Finding, Option, fact, warning
from orepan.rendering.terminal import Printer


def with_honest_intervals(section: Section, data: Dataset) -> Section:
    """The rows of one patient, or a row's copies, are less evidence than as many separate rows."""
    if not isinstance(section, SegmentsSection) or data.units.max() + 1 == len(data):
        return section

    def widened(place: int, segment: Segment) -> Segment:
        rows = section.of_row == place
        if not rows.any():
            return segment
        values = (
            data.target if data.regression else data.target == data.labels.index(section.positive or segment.prediction)
        )
        share = effective_rows(values[rows].astype(float), data.units[rows]) / rows.sum()
        low, high = (segment.rate + (bound - segment.rate) / share**0.5 for bound in segment.interval)
        return replace(segment, interval=(low, high) if data.regression else (max(low, 0.0), min(high, 1.0)))

    # Only the segments know their rows, so the finer leaves are left to the rules.
    return replace(section, segments=[widened(*pair) for pair in enumerate(section.segments)], leaves=[])


def answer_in_a_sentence(section: SegmentsSection, target: str, regression: bool) -> str | None:
    """None unless there are segments to set against each other."""
    if len(section.segments) < 2 or not (regression or section.positive):
        return None
    # The first segment may be a handful of rows, so the one is taken that is most surely high.
    top = max(section.segments, key=lambda segment: segment.interval[0])
    where = all_of(top.conditions)
    if regression:
        scale = top.rate - section.overall
        means = f"{rounded(top.rate, scale)} on average, against {rounded(section.overall, scale)} in all rows"
        return f"Where {where}, {target} is {means}."
    rates = f"{rate_text(top.rate)} of the rows, against {rate_text(section.overall)} in all"
    return f"Where {where}, {target} is {section.positive} in {rates}."


def rate_text(rate: float) -> str:
    return percent(rate, 1 if rate < 0.1 else 0)


def ranking_findings(ranking: Ranking, case: str, was_told_cost: bool, flags_nobody: bool) -> Iterator[Finding]:
    """`flags_nobody` is about the saved model."""
    positive = quote(ranking.positive)
    low, high = ranking.auc_interval
    if low <= 0.5:
        text = f"The model is not clearly better than chance at finding {positive}: its AUC is {ranking.auc:.2f}."
        yield warning("near_baseline", text)
        return
    yield fact(
        "ranking",
        f"{capitalised(case)}, the top {percent(FIRST_LOOK)} by probability hold {percent(ranking.first_gain)} ",
        f"of all {positive}. The AUC is {ranking.auc:.2f} (likely {low:.2f} to {high:.2f}), where chance has 0.5.",
        auc=ranking.auc,
        gain=ranking.first_gain,
    )
    cutoff = ranking.cutoff
    if flags_nobody:
        level = "one half" if ranking.miss_cost == 1 else f"the cut-off of {rate_text(1 / (1 + ranking.miss_cost))}"
        yield warning(
            "nobody_flagged",
            f"Nobody's probability of {positive} passes {level}, so that is never the model's answer. ",
            "Look first at the rows with the highest probability, or say what a miss costs with ",
            Option("miss-cost", f"{max(round((1 - ranking.rate) / ranking.rate), 2)}"),
            ".",
        )
    elif cutoff.precision is not None:
        start = "The model flags"
        if cutoff.probability is not None:
            start = f"From a probability of {rate_text(cutoff.probability)} on, the model flags"
        advice = " If a miss costs more than a false alarm, say how much with ", Option("miss-cost"), "."
        yield fact(
            "cutoff",
            f"{start} {rate_text(cutoff.flagged)} of the rows. That finds {percent(cutoff.recall)} of all {positive} ",
            f"(recall), and {percent(cutoff.precision)} of the flagged are right (precision).",
            *(advice if not was_told_cost and cutoff.recall < 0.5 else ()),
            cutoff=cutoff.probability,
        )


def show_ranking(out: Printer, ranking: Ranking, source: str) -> None:
    out.heading(f"Ranking for {quote(ranking.positive)}", f"from {source}")
    low, high = ranking.auc_interval
    out.line("  AUC ", (f"{ranking.auc:.3f}", "bold"), f" (95% interval {low:.3f} to {high:.3f}); chance 0.5")
    out.line(f"  Average precision {ranking.average_precision:.3f}; chance {ranking.rate:.3f}")
    out.line(f"  The top {percent(FIRST_LOOK)} hold {percent(ranking.first_gain)} of all {quote(ranking.positive)}")
    cutoff = ranking.cutoff
    where = "As it answers" if cutoff.probability is None else f"At the cut-off {cutoff.probability:.3g}"
    precision = "-" if cutoff.precision is None else percent(cutoff.precision, 1)
    out.line(
        f"  {where}: flags {percent(cutoff.flagged, 1)}, recall {percent(cutoff.recall, 1)}, precision {precision}"
    )


def gain_chart(ranking: Ranking) -> Markup:
    def draw(plot: Any) -> None:
        plot.plot(
            np.linspace(0, 1, len(ranking.gains)), ranking.gains, color=colour_of(0), linewidth=2, label="this model"
        )
        plot.plot([0, 1], [0, 1], color=INK, linestyle="--", linewidth=1, label="chance")
        note = f"{percent(FIRST_LOOK)} hold {percent(ranking.first_gain)}"
        plot.plot([FIRST_LOOK], [ranking.first_gain], "o", color=colour_of(1), label=note)
        plot.set(xlabel="rows looked at, likeliest first", ylabel="positive rows found", xlim=(0, 1), ylim=(0, 1.02))
        percent_axis(plot.xaxis)
        percent_axis(plot.yaxis)
        plot.legend(loc="lower right")

    return chart(draw, 4.2, 2.9)


def calibration_chart(ranking: Ranking) -> Markup:
    def draw(plot: Any) -> None:
        predicted = [own.predicted for own in ranking.calibration]
        observed = [own.observed for own in ranking.calibration]
        top = 1.08 * max(*predicted, *observed)
        plot.plot([0, top], [0, top], color=INK, linestyle="--", linewidth=1)
        plot.plot(predicted, observed, "o-", color=colour_of(0), clip_on=False)
        plot.set(xlabel="probability given", ylabel="rate that came true", xlim=(0, top), ylim=(0, top))
        percent_axis(plot.xaxis)
        percent_axis(plot.yaxis)

    return chart(draw, 4.2, 2.9)


def cost_chart(ranking: Ranking) -> Markup:
    def draw(plot: Any) -> None:
        cutoffs = ranking.cutoffs
        plot.plot([own.probability for own in cutoffs], [own.cost for own in cutoffs], ".-", color=colour_of(0))
        if ranking.cutoff.probability is not None:
            plot.plot([ranking.cutoff.probability], [ranking.cutoff.cost], "o", color=colour_of(1), label="this model")
            plot.legend()
        plot.set(xlabel="cut-off", ylabel="cost for each 100 rows", xlim=(0, None), ylim=(0, None))
        percent_axis(plot.xaxis)

    return chart(draw, 4.2, 2.9)
