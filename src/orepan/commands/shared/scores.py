"""A score in words."""

from orepan.evaluation.metrics import ClassificationScore, RegressionScore, Score
from orepan.formatting import count, percent, quote, rounded
from orepan.rendering.terminal import MOST_CLASSES, Printer

MEASURE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "r_squared": "R-squared",
}

R_SQUARED_IN_TIME = (
    "R-squared is the mean over the periods. It is 0 for a model that knows each period's own mean beforehand; "
    "the baseline knows only the mean of the past."
)


def is_in_time(score: Score) -> bool:
    return "later periods" in score.source


def measure_text(measure: str, value: float | None) -> str:
    if value is None:
        return "-"
    return percent(value, 1) if measure.endswith("accuracy") else f"{value:.3f}"


def score_text(score: Score) -> str:
    """`83.1% right`, or `R-squared 0.52, off by 1,020 on average`."""
    if isinstance(score, RegressionScore):
        return f"R-squared {score.value:.3f}, off by {rounded(score.mean_absolute_error, 0)} on average"
    return f"{percent(score.value, 1)} right"


def interval_text(score: Score) -> str:
    """Empty where the rows are too few."""
    return " to ".join(measure_text(score.measure, bound) for bound in score.interval or ())


def baseline_answer(score: Score) -> str:
    if not isinstance(score, RegressionScore):
        return quote(score.baseline_answer)
    if is_in_time(score):
        return "the mean of the rows before"
    return f"the mean, {rounded(float(score.baseline_answer), score.baseline_absolute_error)}"


def show_score(out: Printer, score: Score) -> None:
    out.heading("Score", f"from {score.source}")
    interval = f"95% interval {interval_text(score)}" if score.interval else "too few rows for an interval"
    if isinstance(score, RegressionScore):
        baseline = f"{score.baseline:.3f}" if score.baseline else "0"
        out.line("  R-squared ", (f"{score.value:.3f}", "bold"), f" ({interval}); baseline {baseline}")
        error = rounded(score.mean_absolute_error, 0)
        out.line(f"  Mean absolute error {error}; baseline {rounded(score.baseline_absolute_error, 0)}")
        if is_in_time(score):
            out.aside(R_SQUARED_IN_TIME)
    elif isinstance(score, ClassificationScore):
        baseline = f"baseline {percent(score.baseline, 1)} (always {baseline_answer(score)})"
        out.line("  Accuracy ", (percent(score.value, 1), "bold"), f" ({interval}); {baseline}")
        _show_classes(out, score)


def _show_classes(out: Printer, score: ClassificationScore) -> None:
    rows = [
        [own.name, f"{own.rows:,}", measure_text("accuracy", own.recall), measure_text("accuracy", own.precision)]
        for own in score.classes
    ]
    out.table(["class", "rows", "recall", "precision"], rows[:MOST_CLASSES])
    if len(rows) > MOST_CLASSES:
        out.aside(f"... and {count(len(rows) - MOST_CLASSES, 'more class', 'more classes')} in the report")
