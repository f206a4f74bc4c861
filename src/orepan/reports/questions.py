"""Explanations and edits in the terminal."""

from typing import Any

from orepan.formatting import count
from orepan.reports.terminal import Printer, show_score

_MOST_LINES = 150


def show_explanation(summary: dict[str, Any]) -> None:
    out = Printer()
    out.line((summary["file"], "bold"), f", {summary['place']}")
    out.notes(summary)
    headline, *path, advice = summary["text"].split("\n")
    out.heading(headline)
    for line in path:
        out.line(f"  {line}")
    out.line()
    out.line((advice, "cyan"))


def show_edit(summary: dict[str, Any]) -> None:
    out = Printer()
    lines = summary["lines"]
    out.line(
        (summary["file"], "bold"), f": {count(summary['score']['rows'], 'row')} of {summary['rows']:,} set aside first"
    )
    out.notes(summary)
    out.heading(f"Tree for {summary['target']}", "[0] is the root")
    for line in lines[:_MOST_LINES] + [f"... and {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES):
        out.line(f"  {line}")
    out.heading("Edits")
    rows = [[step["edit"], f"{step['leaves']:,}", f"{step['score']:.3f}"] for step in summary["history"]]
    out.table(["after", "leaves", summary["score"]["measure"]], rows)
    show_score(out, summary["score"])
    out.files(summary)
