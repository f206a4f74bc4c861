"""A run's summary in a few words, for a list of runs."""

from typing import Any

from orepan.formatting import count, some
from orepan.reports.comparison import WORDS, shown


def brief_of(summary: dict[str, Any]) -> dict[str, Any]:
    """Its `result`, a `remark` on that, and any `notes`."""
    command = summary["command"]
    notes = []
    if command == "mine" and (score := summary["score"]):
        interval = " to ".join(shown(score["measure"], bound) for bound in score["interval"] or ()) or "too few rows"
        size = f", {count(summary['tree']['leaves'], 'leaf', 'leaves')}" if "tree" in summary else ""
        result = f"{WORDS[score['measure']]} {shown(score['measure'], score['value'])}"
        remark = f"{interval}{size}"
    elif command == "mine":
        result = "no score"
        remark = "the rows are weighted"
    elif command == "cluster":
        result = count(len(summary["clusters"]), "cluster")
        remark = f"silhouette {summary['silhouette']:.2f}"
    elif command == "compare":
        result = f"{summary['recommended']} is recommended"
        remark = f"of {len(summary['candidates'])}"
    else:
        result = f"{count(summary['rows'], 'row')} scored"
        remark = some(f"{n:,} {name}" for name, n in summary["predicted"].items())
        notes = [f"{note['text']} {note['places' if note['private'] else 'example']}" for note in summary["notes"]]
    return {"result": result, "remark": remark, "notes": notes}
