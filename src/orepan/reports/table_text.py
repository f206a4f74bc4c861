"""A table's profile, its preparation and its clusters in the terminal."""

from typing import Any

from orepan.formatting import count, p_value_text, percent, quote, some
from orepan.reports.terminal import Printer

Summary = dict[str, Any]

_MOST_COLUMNS = 60
_MOST_CLUSTERS = 20


def show_profile(summary: Summary) -> None:
    out = Printer()
    out.line(
        (summary["file"], "bold"), f": {count(summary['rows'], 'row')}, {count(len(summary['columns']), 'column')}"
    )
    out.notes(summary)
    if summary["distribution"]:
        _show_distribution(out, summary["distribution"])
    else:
        _show_columns(out, summary["columns"])
        out.findings(summary)
    out.files(summary)


def _show_columns(out: Printer, columns: list[Summary]) -> None:
    def values(column: Summary) -> str:
        if "shown" in column:
            return f"{column['shown']['min']} to {column['shown']['max']}"
        return f"{column['distinct']:,} distinct"

    def against_target(column: Summary) -> list[str]:
        if not (found := column.get("association")):
            return [column["role"] if column["role"] != "input" else "", "", ""]
        return [str(column["rank"]), f"{found['gain_ratio']:.3f}", f"{found['chi2']:,.0f}"]

    width = 7 if any("rank" in column for column in columns) else 4
    rows = [[c["name"], c["type"], f"{c['missing']:,}", values(c), *against_target(c)][:width] for c in columns]
    out.heading("Columns", "ranked by gain ratio against the target" if width > 4 else "")
    out.table(["column", "type", "missing", "values", "rank", "ratio", "chi2"][:width], rows[:_MOST_COLUMNS])
    if len(rows) > _MOST_COLUMNS:
        out.line((f"  ... and {len(rows) - _MOST_COLUMNS:,} more in the report", "dim"))


def _show_distribution(out: Printer, found: Summary) -> None:
    out.heading(found["column"], f"{found['rows']:,} values, mean {found['mean']:.5g}, sd {found['sd']:.5g}")
    rows = [[own["bin"], f"{own['observed']:,}", f"{own['expected']:,.1f}"] for own in found["table"]]
    out.table(["bin", "observed", f"expected if {found['fits'][0]['family']}"], rows[:_MOST_COLUMNS])
    out.line()
    rows = [
        [f["family"], f"{f['chi2']:.4g}", str(f["dof"]), p_value_text(f["p_value"]), f["verdict"]]
        for f in found["fits"]
    ]
    out.table(["family", "chi-square", "dof", "p", "verdict"], rows)
    out.line()
    out.line(found["verdict"])
    if found["answer"]:
        out.line((found["answer"], "bold"))


def show_prepare(summary: Summary) -> None:
    out = Printer()
    out.line(
        (summary["file"], "bold"), f": {count(summary['rows_read'], 'row')}, {count(summary['columns_read'], 'column')}"
    )
    out.notes(summary)
    if apart := [*filter(None, [summary["target"]]), *summary["untouched"]]:
        out.line(
            (f"  Unless a step names them, it leaves alone {some(map(quote, apart))} (--no-target, --use).", "dim")
        )
    out.steps(summary)
    out.files(summary)


def show_cluster(summary: Summary) -> None:
    out = Printer()
    clusters = summary["clusters"]
    out.line(
        (summary["file"], "bold"), f": {count(summary['rows'], 'row')}, {count(len(summary['columns']), 'column')}"
    )
    out.notes(summary)
    out.heading(count(len(clusters), "cluster"), summary["method"]["name"])
    for own in clusters[:_MOST_CLUSTERS]:
        size = f" ({count(own['rows'], 'row')}, {percent(own['share'])}): "
        out.line((f"  {own['cluster']}", "bold green"), (size, "dim"), own["description"])
    if len(clusters) > _MOST_CLUSTERS:
        out.line((f"  ... and {len(clusters) - _MOST_CLUSTERS:,} smaller ones", "dim"))
    if "rules" in summary:
        out.heading("Rules")
        for rule in sorted(summary["rules"][: 2 * _MOST_CLUSTERS], key=lambda rule: rule["class"]):
            premise = " and ".join(rule["conditions"]) or "always"
            out.line((f"  {rule['prediction']}", "bold green"), f" if {premise}", (f" ({rule['evidence']})", "dim"))
    out.findings(summary)
    out.files(summary)
