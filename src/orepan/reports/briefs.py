"""A run's summary in a few words, for a list of runs."""

from typing import Any

from orepan.errors import count, some
from orepan.reports.comparison import WORDS, shown


def brief_of(summary: dict[str, Any]) -> dict[str, Any]:
    """Its `result`, a `remark` on that, and any `notes`."""
    command, notes = summary["command"], []
    if command == "mine" and (score := summary["score"]):
        interval = " to ".join(shown(score["measure"], bound) for bound in score["interval"] or ()) or "too few rows"
        size = f", {count(summary['tree']['leaves'], 'leaf', 'leaves')}" if "tree" in summary else ""
        result, remark = (
            f"{WORDS[score['measure']]} {shown(score['measure'], score['value'])}",
            f"{interval}{size}",
        )
    elif command == "mine":
        result, remark = "no score", "the rows are weighted"
    elif command == "cluster":
        result, remark = count(len(summary["clusters"]), "cluster"), f"silhouette {summary['silhouette']:.2f}"
    elif command == "compare":
        result, remark = f"{summary['recommended']} is recommended", f"of {len(summary['candidates'])}"
    else:
        result, remark = (
            f"{count(summary['rows'], 'row')} scored",
            some(f"{n:,} {name}" for name, n in summary["predicted"].items()),
        )
        notes = [f"{note['text']} {note['places' if note['private'] else 'example']}" for note in summary["notes"]]
    return {"result": result, "remark": remark, "notes": notes}
