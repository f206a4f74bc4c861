"""Summaries as terminal text. A user's text is never read as markup, nor as a control sequence."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from orepan._settings import setting_text
from orepan.data.roles import IGNORED
from orepan.formatting import count, percent, printable, quote, rounded, some
from orepan.reports.findings import R_SQUARED_IN_TIME, baseline_answer, score_text

Summary = dict[str, Any]

_MOST_LINES = 120
_MOST_CLASSES = 30
_LONGEST_BRANCH = 200
_LONGEST_FORMULA = 3_000


class Printer:
    def __init__(self) -> None:
        self.console = Console(highlight=False, emoji=False, markup=False)

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Each part is text, or text and its style."""
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        self.console.print(Text.assemble(*((printable(text), style) for text, style in styled)), soft_wrap=True)

    def heading(self, text: str, aside: str = "") -> None:
        self.line()
        self.line((text, "bold"), (aside and f"  {aside}", "dim"))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """The first column is text, and the others are numbers."""
        table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
        for j, name in enumerate(header):
            table.add_column(Text(printable(name)), justify="right" if j else "left", overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self.console.print(table)

    def notes(self, summary: Summary) -> None:
        for note in summary["notes"]:
            self.line((f"  {note['text']} {note['example']}".rstrip(), "dim"))
        reasons: dict[str, list[str]] = {}
        for column in summary.get("columns", ()):
            if column["reason"]:
                reasons.setdefault(column["reason"], []).append(quote(column["name"]))
        for reason, names in reasons.items():
            reason = re.sub(r"^it\b", "each", reason) if len(names) > 1 else reason
            self.line((f"  Set aside {some(names)}: {reason}{'' if reason == IGNORED else ' (--use)'}.", "dim"))

    def steps(self, summary: Summary) -> None:
        for number, step in enumerate(summary["steps"], 1):
            self.heading(
                f"{number}. {step['step']}", f"{count(step['rows'], 'row')}, {count(step['columns'], 'column')}"
            )
            for change in step["changes"]:
                self.line(f"  {change}")

    def findings(self, summary: Summary) -> None:
        self.heading("Findings")
        for finding in summary["findings"]:
            self.line(
                (f"  {'!' if finding['warning'] else '-'} {finding['text']}", "yellow" if finding["warning"] else "")
            )

    def files(self, summary: Summary) -> None:
        self.line()
        for role, path in summary["files"].items():
            self.line(f"{role.replace('_', ' ').capitalize()}: ", (path, "cyan"))


def show_mine(summary: Summary) -> None:
    out = Printer()
    size = f"{count(summary['rows_read'], 'row')}, {count(len(summary['columns']), 'column')}"
    out.line((summary["file"], "bold"), f": {size}")
    out.notes(summary)
    out.steps(summary)
    if "tree" in summary:
        show_tree(out, summary["tree"], f"Tree for {summary['target']}", summary["method"]["name"])
    if "network" in summary:
        show_network(out, summary)
    if "rules" in summary and "tree" not in summary:
        aside = "a simpler picture of the prototypes" if "network" in summary else "the first that fits decides"
        out.heading(f"Rules for {summary['target']}", aside)
        for rule in summary["rules"][:_MOST_LINES]:
            premise = f"if {' and '.join(rule['conditions'])}: " if rule["conditions"] else "otherwise: "
            out.line(f"  {premise}", (rule["prediction"], "bold green"), (f" ({rule['evidence']})", "dim"))
    if summary["score"]:
        show_score(out, summary["score"])
    for other in summary["other_scores"]:
        out.line(f"  {other['case'][0].upper()}{other['case'][1:]}: {score_text(other['score'])}")
    if summary.get("oob_score") is not None:
        out.line(f"  Out-of-bag accuracy {percent(summary['oob_score'], 1)}")
    out.findings(summary)
    out.files(summary)


def show_network(out: Printer, summary: Summary) -> None:
    network = summary["network"]
    target = summary["target"]
    if "formula" in network:
        out.heading(
            f"Formula for {target}", f"{count(network['units'], 'unit')} in {count(network['models'], 'model')}"
        )
        if len(network["formula"]) <= _LONGEST_FORMULA:
            for line in network["formula"].splitlines()[2:]:
                out.line((f"  {line}", "dim" if line.startswith("#") else ""))
        else:
            out.line(("  Too long for here: see the report, or `orepan export MODEL --to formula`.", "dim"))
    if prototypes := network.get("prototypes"):
        names = prototypes["columns"]
        rows = prototypes["rows"]
        shown = max(1, sum(end <= out.console.width - 22 for end in accumulate(max(len(n), 8) + 2 for n in names)))
        whole = shown == len(names) and len(rows) <= _MOST_CLASSES
        out.heading(f"Prototypes for {target}", "" if whole else "in part; the report has more")
        cells = [[row["answer"], f"{row['rows']:,}", *row["cells"][:shown]] for row in rows[:_MOST_CLASSES]]
        out.table(["", "rows", *names[:shown]], cells)
    if chart := network.get("map"):
        out.heading("Map", f"{chart['rows']} x {chart['columns']}, drawn in the report")
        errors = rounded(chart["quantization_error"], 0), percent(chart["topographic_error"], 1)
        out.line(f"  Quantisation error {errors[0]}; topographic error {errors[1]}")


def show_tree(out: Printer, tree: Summary, title: str, method: str) -> None:
    out.heading(title, f"{method}, {count(tree['leaves'], 'leaf', 'leaves')}")
    visible = []
    folded_at = None
    for node in tree["nodes"]:
        if folded_at is None or node["depth"] <= folded_at:
            visible.append(node)
            folded_at = None if node["unfolded"] else node["depth"]
    for node in visible[1:_MOST_LINES] or visible:
        branch = node["branch"] if len(node["branch"]) <= _LONGEST_BRANCH else node["branch"][:_LONGEST_BRANCH] + "..."
        start = ("  " + "|   " * (node["depth"] - 1), "dim"), branch
        if node["is_leaf"]:
            out.line(*start, ": ", (node["prediction"], "bold green"), (f" ({node['evidence']})", "dim"))
        else:
            out.line(*start, ("" if node["unfolded"] else f" ... {node['leaves']:,} leaves", "dim"))
    if len(visible) > _MOST_LINES:
        out.line((f"  ... and {count(len(visible) - _MOST_LINES, 'more branch', 'more branches')}", "dim"))


def show_score(out: Printer, score: Summary) -> None:
    out.heading("Score", f"from {score['source']}")
    if score["measure"] != "accuracy":
        bounds = " to ".join(f"{bound:.3f}" for bound in score["interval"] or ())
        interval = f"95% interval {bounds}" if bounds else "too few rows for an interval"
        baseline = f"{score['baseline']:.3f}" if score["baseline"] else "0"
        out.line("  R-squared ", (f"{score['value']:.3f}", "bold"), f" ({interval}); baseline {baseline}")
        errors = [rounded(score[key], 0) for key in ("mean_absolute_error", "baseline_absolute_error")]
        out.line(f"  Mean absolute error {errors[0]}; baseline {errors[1]}")
        if "later periods" in score["source"]:
            out.line((f"  {R_SQUARED_IN_TIME}", "dim"))
        return
    low, high = (percent(bound, 1) for bound in score["interval"])
    baseline = f"baseline {percent(score['baseline'], 1)} (always {baseline_answer(score)})"
    out.line("  Accuracy ", (percent(score["value"], 1), "bold"), f" (95% interval {low} to {high}); {baseline}")
    rows = [
        [
            c["name"],
            f"{c['rows']:,}",
            *("-" if c[key] is None else percent(c[key], 1) for key in ("recall", "precision")),
        ]
        for c in score["classes"]
    ]
    out.table(["class", "rows", "recall", "precision"], rows[:_MOST_CLASSES])
    if len(rows) > _MOST_CLASSES:
        out.line((f"  ... and {count(len(rows) - _MOST_CLASSES, 'more class', 'more classes')} in the report", "dim"))


def show_predict(summary: Summary) -> None:
    out = Printer()
    out.line((summary["file"], "bold"), f": predicted {quote(summary['target'])} for {count(summary['rows'], 'row')}")
    out.notes(summary)
    if summary["predicted"]:
        counts = list(summary["predicted"].items())[:_MOST_CLASSES]
        out.line()
        out.table(["prediction", "rows"], [[name, f"{n:,}"] for name, n in counts])
    out.files(summary)


def show_export(summary: Summary) -> None:
    if summary["files"]:
        print(f"Wrote {printable(summary['files']['export'])}")
    else:
        text = summary["text"]
        if sys.stdout.isatty():
            print("\n".join(map(printable, text.split("\n"))), end="")
        else:  # What goes to a file or a program is UTF-8, whatever the terminal's encoding is.
            sys.stdout.buffer.write(text.encode())


def show_methods(summary: Summary) -> None:
    out = Printer()
    for method in summary["methods"]:
        out.heading(method["name"], " and ".join(method["tasks"]))
        out.line(f"  {method['help']}")
        settings: dict[tuple[str, str, str], list[str]] = {}
        for task, described in method["tasks"].items():
            for setting in described:
                key = (
                    setting["name"],
                    setting_text(setting["default"]),
                    f"{setting['help']} Takes {setting['allowed']}.",
                )
                settings.setdefault(key, []).append(task)
        for (name, default, help_text), tasks in settings.items():
            only = f" ({tasks[0]})" if len(tasks) < len(method["tasks"]) else ""
            out.line((f"    {name}={default}", "cyan"), only, (f"  {help_text}", "dim"))
    for part, aside in (("clusterers", "for `orepan cluster --method`"), ("steps", 'for --step "NAME KEY=VALUE"')):
        out.heading(part, aside)
        for offer in (offer for offer in summary[part] if offer.get("group") != "reducers"):
            out.line((f"  {offer['name']}", "bold"), f"  {offer['help']}")
            for s in offer["settings"]:
                help_text = f"  {s['help']} Takes {s['allowed']}."
                out.line((f"    {s['name']}={setting_text(s['default'])}", "cyan"), (help_text, "dim"))
    out.heading("reducers", "for `orepan reduce --method`, joined by +, or as steps. Those with * take --keep")
    for reducer in summary["reducers"]:
        defaults = " ".join(f"{s['name']}={setting_text(s['default'])}" for s in reducer["settings"])
        out.line((f"  {reducer['name'] + '*' * reducer['sized']:20}", "cyan"), (defaults, "dim"))
