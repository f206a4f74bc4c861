"""A comparison in the terminal."""

from typing import Any

from orepan.formatting import count, duration, p_value_text
from orepan.reports.comparison import WORDS, shown, size_text
from orepan.reports.terminal import Printer

Summary = dict[str, Any]


def show_compare(summary: Summary) -> None:
    out = Printer()
    measure = summary["measure"]
    tables = summary["tables"]
    for table in tables:
        out.line((table["file"], "bold"), f": {count(table['rows'], 'row')}, {table['design']}")
        out.notes(table)
    if summary["resumed"]:
        out.line((f"  Took {count(summary['resumed'], 'fit')} from an earlier run.", "dim"))
    results = {result["name"]: result for result in tables[0]["results"]}
    rows = []
    for own in (own for own in summary["candidates"] if own["score"] is not None):
        if len(tables) == 1:
            interval = results[own["name"]][measure]["interval"] or ()
            detail = " to ".join(shown(measure, bound) for bound in interval)
        else:
            detail = f"{own.get('rank', 1):.1f}"
        size = "" if own["size"] is None else size_text(own)
        p = "best" if own["name"] == summary["best"] else p_value_text(own.get("p_value"))
        rows.append([own["name"], shown(measure, own["score"]), detail, p, size, duration(own["fit_seconds"])])
    baseline = tables[0]["baseline"] if len(tables) == 1 and measure in ("accuracy", "r_squared") else None
    out.heading(
        "Results",
        "means over the tables"
        if len(tables) > 1
        else ""
        if baseline is None
        else f"baseline {shown(measure, baseline)}",
    )
    out.table(["", WORDS[measure], "mean rank" if len(tables) > 1 else "95% interval", "p", "size", "fit"], rows)
    out.findings(summary)
    out.files(summary)
