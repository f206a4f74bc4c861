"""Describe a table, and fit a distribution to one of its columns."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from orepan._files import replacing
from orepan._threads import n_threads
from orepan.data.roles import Choices, survey
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, find_column, load_table, naming
from orepan.io.source import Note
from orepan.io.values import label
from orepan.reports.distribution import draw_fit, summarise_fits
from orepan.reports.findings import leaks_set_aside, suspicions
from orepan.reports.html import render
from orepan.reports.profile import findings_of, summarise_columns, summarise_rows
from orepan.reports.summaries import summarise_notes
from orepan.screening.problem import screen
from orepan.stats.distributions import FAMILIES, find_family, fit_distribution
from orepan.stats.histograms import Histogram, edges_for, known_values
from orepan.workflows.outputs import REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.progress import Progress, silent


@dataclass(frozen=True)
class Question:
    """Which column to fit distributions to, on which bins, and what to ask of it."""

    column: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    family: str | None = None
    edges: Sequence[float] | None = None
    width: float | None = None
    bins: int | None = None


def profile(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    question: Question,
    progress: Progress = silent,
) -> dict[str, Any]:
    """`output` is a page that ends in .html, or a folder for report.html."""
    started = time.perf_counter()
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    page = output if output is None or output.suffix.lower() == ".html" else output / REPORT
    if page:
        check_unnamed([page], [path], named=page == output)
    else:
        check_writable(RUNS)
    progress("Counting", 0, 1)
    with naming(path):
        summary = {"command": "profile", "file": path.name} | profile_of(table, choices, question)
    with (
        results_folder(page and page.parent, path) as folder,
        replacing(page := page or folder / REPORT) as (temporary,),
    ):
        temporary.write_text(render_profile(summary), encoding="utf-8")
    return summary | {"files": {"report": str(page)}, "seconds": time.perf_counter() - started}


def render_profile(summary: dict[str, Any]) -> str:
    return render(
        "profile.html",
        summary | {"command": "profile", "picture": summary["distribution"] and draw_fit(summary["distribution"])},
    )


def profile_of(table: Table, choices: Choices, question: Question) -> dict[str, Any]:
    roles = survey(table, choices, guess_target=True)
    distribution = _fit(table, question)
    frame = roles.whole(table.frame)
    problem = None if roles.y is None or roles.X.empty else screen(table, roles.answered(), choices)
    if problem:
        roles = replace(roles, X=roles.X[problem.data.X.columns], set_aside=problem.set_aside, notes=problem.notes)
    columns, groups = summarise_columns(frame, roles, n_threads(None))
    sizes = {}
    notes = roles.notes
    if roles.y is not None:
        sizes = {} if roles.regression else {label(name): n for name, n in roles.y.value_counts().items() if n}
    if roles.weight is not None:
        notes = [*notes, Note(f"Each row counts once here, whatever its {quote(WEIGHT_COLUMN)}.")]
    summary = {
        "rows": len(frame),
        "target": None if roles.y is None else roles.y.name,
        "groups": groups,
        "class_rows": sizes,
        "columns": columns,
        **summarise_rows(frame, roles, columns, table.source.place),
        "identifiers": roles.identifiers,
        "constants": [column["name"] for column in columns if column["distinct"] < 2 and column["reason"]],
        "leaks": problem.leaks if problem else [],
        "distribution": distribution,
        "notes": summarise_notes(table.notes + notes, [c["name"] for c in columns if not c["reason"]]),
    }
    leaks = suspicions(problem) + leaks_set_aside(problem) if problem else []
    return summary | {"findings": findings_of(summary, leaks)}


def _fit(table: Table, question: Question) -> dict[str, Any] | None:
    if question == Question():
        return None
    frame = table.frame
    numeric = [name for name in frame if kind_of(frame[name]) is Kind.NUMERIC]
    if question.column is None and len(numeric) != 1:
        raise OrepanError("say which column to fit, with --column.")
    name = numeric[0] if question.column is None else find_column(question.column, list(frame.columns))
    if name not in numeric or frame[name].nunique() < 2:
        raise OrepanError(f"a distribution needs numbers that differ, and {quote(name)} has none.")
    if WEIGHT_COLUMN in frame:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its rows are no sample. Fit the full table.")
    low = question.at_least
    high = question.at_most
    if not np.isfinite([low or 0, high or 0]).all() or (low is not None and high is not None and low > high):
        raise OrepanError("--at-least and --at-most must be numbers, and the first no greater than the second.")
    values = known_values(frame[name])
    fits = []
    refused = {}
    edges = edges_for(values, question.edges, question.width, question.bins)
    for family in [find_family(question.family)] if question.family else FAMILIES:
        try:
            fits.append(fit_distribution(values, family, edges))
        except OrepanError as error:
            if question.family:
                raise
            refused[family] = str(error)
    if not fits:
        raise OrepanError(f"the values of {quote(name)} differ too little to fit. Rescale them.")
    bars = Histogram(edges, np.histogram(values.clip(edges[0], edges[-1]), edges)[0])
    return summarise_fits(name, values, bars, fits, refused, (low, high))
