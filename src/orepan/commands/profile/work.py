"""Count each column and the repeated rows, and fit distributions if asked to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from orepan._threads import n_threads
from orepan.commands.profile.columns import profile_columns
from orepan.commands.profile.distribution import Distribution, distribution_of
from orepan.commands.profile.findings import findings_of
from orepan.commands.profile.result import ProfileResult
from orepan.commands.profile.rows import profile_rows
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import ChoosesColumns, Text
from orepan.commands.shared.outputs import (
    REPORT,
    RUNS,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.commands.shared.overview import Guards, note_lines
from orepan.data.roles import survey
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import Kind, kind_of
from orepan.io.reading import Table, find_column, naming
from orepan.io.source import Note
from orepan.io.values import label
from orepan.screening.problem import screen
from orepan.stats.distributions import FAMILIES, find_family, fit_distribution
from orepan.stats.histograms import edges_for, known_values

ACCEPTS = ("output",)


class Options(ChoosesColumns, kw_only=True, frozen=True):
    file: Input
    # Any of these asks for a distribution: of which column, on which bins, and what to ask of it.
    column: Text | None = None
    at_least: float | None = None
    at_most: float | None = None
    family: Text | None = None
    edges: list[float] | None = None
    width: float | None = None
    bins: int | None = None

    @property
    def fits_distribution(self) -> bool:
        asked = self.column, self.at_least, self.at_most, self.family, self.edges, self.width, self.bins
        return any(value is not None for value in asked)


def run(options: Options, context: Context) -> ProfileResult:
    """The output is a page that ends in .html, or a folder for report.html."""
    file = options.file
    output = context.output
    context.progress("Reading", 0, 1)
    table = file.load(options.read_options).without_cells()
    page = output if output is None or output.suffix.lower() == ".html" else output / REPORT
    if page:
        check_unnamed([page], file.files, named=page == output)
    elif context.writes:
        check_writable(RUNS)

    context.progress("Counting", 0, 1)
    with naming(file.path):
        result = replace(profile_of(table, options, context.n_jobs), face=context.face)
    if not context.writes:
        return result
    with results_folder(page and page.parent, file.path) as folder:
        files = {"report": page or folder / REPORT}
        write_files(files, {"report": text_writer(result.to_html())})
    return replace(result, files=files)


def profile_of(table: Table, options: Options, n_jobs: int | None = None) -> ProfileResult:
    roles = survey(table, options.choices, guess_target=True)
    distribution = _fit(table.frame, options) if options.fits_distribution else None
    frame = roles.whole(table.frame)
    problem = None if roles.y is None or roles.X.empty else screen(table, roles.answered(), options.choices)
    if problem:
        roles = replace(roles, X=roles.X[problem.data.X.columns], set_aside=problem.set_aside, notes=problem.notes)
    columns, groups = profile_columns(frame, roles, n_threads(n_jobs))
    class_rows = {}
    if roles.y is not None and not roles.regression:
        class_rows = {label(name): n for name, n in roles.y.value_counts().items() if n}
    notes = table.notes + roles.notes
    if roles.weight is not None:
        notes.append(Note(f"Each row counts once here, whatever its {quote(WEIGHT_COLUMN)}."))
    result = ProfileResult(
        file=options.file.name,
        rows=len(frame),
        target=None if roles.y is None else roles.y.name,
        groups=groups,
        class_rows=class_rows,
        columns=columns,
        row_profile=profile_rows(frame, roles, columns, table.source.place),
        identifiers=roles.identifiers,
        constants=[column.name for column in columns if column.distinct < 2 and column.reason],
        leaks=problem.leaks if problem else [],
        guards=Guards.of(problem) if problem else None,
        distribution=distribution,
        notes=note_lines(notes, [column.name for column in columns if not column.reason]),
    )
    return replace(result, findings=findings_of(result, problem))


def _fit(frame: pd.DataFrame, options: Options) -> Distribution:
    name = _column_to_fit(frame, options.column)
    low = options.at_least
    high = options.at_most
    if not np.isfinite([low or 0, high or 0]).all() or (low is not None and high is not None and low > high):
        raise OrepanError("--at-least and --at-most must be numbers, and the first no greater than the second.")
    values = known_values(frame[name])
    edges = edges_for(values, options.edges, options.width, options.bins)
    fits = []
    refused = {}
    for family in [find_family(options.family)] if options.family else FAMILIES:
        try:
            fits.append(fit_distribution(values, family, edges))
        except OrepanError as error:
            if options.family:
                raise
            refused[family] = str(error)
    if not fits:
        raise OrepanError(f"the values of {quote(name)} differ too little to fit. Rescale them.")
    return distribution_of(name, values, edges, fits, refused, (low, high))


def _column_to_fit(frame: pd.DataFrame, named: str | None) -> str:
    numeric = [name for name in frame if kind_of(frame[name]) is Kind.NUMERIC]
    if named is None and len(numeric) != 1:
        raise OrepanError("say which column to fit, with --column.")
    name = numeric[0] if named is None else find_column(named, list(frame.columns))
    if name not in numeric or frame[name].nunique() < 2:
        raise OrepanError(f"a distribution needs numbers that differ, and {quote(name)} has none.")
    if WEIGHT_COLUMN in frame:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its rows are no sample. Fit the full table.")
    return name
