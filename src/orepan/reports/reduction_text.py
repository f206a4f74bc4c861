"""A reduction in the terminal."""

from typing import Any

from orepan.formatting import count, duration
from orepan.reports.reduction import shown
from orepan.reports.terminal import Printer

_MOST_CLASSES = 12


def show_reduce(summary: dict[str, Any]) -> None:
    out = Printer()
    scores = summary["scores"]
    for i, finding in enumerate(summary["findings"]):
        out.line((finding["text"], ("bold " if i == 0 else "") + ("yellow" if finding["warning"] else "")))

    out.heading(summary["file"], f"{count(summary['rows_read'], 'row')}, reduced by {summary['method']['name']}")
    out.notes(summary)
    if summary["tried"]:
        tried = ", ".join(f"{name} {shown(summary, value)}" for name, value in summary["tried"].items())
        out.line((f"  Tried: {tried}.", "dim"))

    out.steps(summary)
    held_out = ", ".join(filter(None, (f"on {count(scores['all']['rows'], 'held-out row')}", summary["case"])))
    out.heading(
        "Score",
        f"{held_out}; baseline {shown(summary, scores['all']['baseline'])}",
    )
    rows = [
        [
            "large sample" if role == "all" and summary["whole"] != "all rows" else role,
            f"{score['training_rows']:,}",
            shown(summary, score["value"]),
            " to ".join(shown(summary, bound) for bound in score["interval"] or ()),
            duration(score["fit_seconds"]),
            duration(score["predict_seconds"]),
        ]
        for role, score in scores.items()
    ]
    out.table(["trained on", "rows", scores["all"]["measure"], "95% interval", "training", "prediction"], rows)

    drift = {result["class"]: result for result in summary["drift"]}
    classes = summary["classes"] or [{"name": "all rows", "rows": summary["rows"], "kept": summary["rows_kept"]}]
    out.heading("Classes", "columns that moved, by Welch's test and the F-test")
    rows = [[own["name"], f"{own['rows']:,}", f"{own['kept']:,}", *_moved(drift.get(own["name"]))] for own in classes]
    out.table(["class", "rows", "kept", "means", "largest shift", "variances"], rows[:_MOST_CLASSES])
    if len(rows) > _MOST_CLASSES:
        out.line((f"  ... and {len(rows) - _MOST_CLASSES:,} more in the report", "dim"))
    out.files(summary)


def _moved(result: dict[str, Any] | None) -> list[str]:
    if result is None:
        return ["-"] * 3
    n = len(result["columns"])
    mean = result["mean"]
    return [f"{result['means_moved']} of {n}", f"{mean['shift']:+.2f} sd", f"{result['variances_moved']} of {n}"]
