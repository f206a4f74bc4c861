"""Write the file's columns and then the model's answers. Large text and Parquet tables pass a part at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from orepan._files import at_home, refuse_to_overwrite, replacing
from orepan.catalog.model_files import load
from orepan.commands.predict.columns import Columns
from orepan.commands.predict.result import PredictResult
from orepan.commands.predict.top import Top
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.new_rows import NewRows, Unseen, open_for, read_new_rows, refuse_unmatched, type_new_rows
from orepan.commands.shared.options import ClassName, ReadsTables, Text
from orepan.commands.shared.outputs import RUNS, check_writable, results_folder
from orepan.commands.shared.overview import note_lines
from orepan.commands.shared.progress import Progress
from orepan.data.model import Model
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.io.options import ReadOptions
from orepan.io.passing import cells_as_given, style_of, with_columns
from orepan.io.source import Note
from orepan.io.streaming import appending, is_large, parts_of
from orepan.io.values import label
from orepan.io.writing import format_for, write_as

ACCEPTS = ("output",)

_MOST_NOTES = 40
_MOST_SORTED_CELLS = 10_000_000

Written = tuple[pd.DataFrame, dict[str, str]]  # rows, and the style of CSV to write them in


class Options(ReadsTables, kw_only=True, frozen=True):
    model: Path
    file: Input
    positive: ClassName | None = None
    probabilities: bool = False
    reasons: bool = False
    top: Text | None = None  # a share or a count, as it is typed


@dataclass
class _Totals:
    """Over the parts so far."""

    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    notes: dict[str, Note] = field(default_factory=dict)  # by their text, as parts repeat them
    unseen: dict[str, Unseen] = field(default_factory=dict)
    added: dict[str, str] = field(default_factory=dict)

    def note(self, *notes: Note) -> None:
        self.notes |= {str(note): note for note in notes}

    def add(self, part: NewRows) -> None:
        self.rows += len(part.table.frame)
        if len(self.notes) < _MOST_NOTES:
            self.note(*part.table.notes)
        for unseen in part.unseen:
            before = self.unseen.get(unseen.column)
            self.unseen[unseen.column] = before.joined(unseen) if before else unseen


class _LateProof(Exception):
    """A later part of the file proves another dialect than the earlier ones were read in."""

    def __init__(self, dialect: dict[str, str]) -> None:
        self.dialect = dialect


def run(options: Options, context: Context) -> PredictResult:
    """One dialect holds for a whole file, so a proof that comes late starts the work again."""
    proved: dict[str, str] = {}
    while True:
        try:
            return _run(options, context, proved)
        except _LateProof as proof:
            proved = proof.dialect


def _run(options: Options, context: Context, proved: dict[str, str]) -> PredictResult:
    model = load(options.model)
    if not isinstance(model, Model):
        raise OrepanError(f"{options.model.name} holds a preparation step, which predicts nothing. Name a model.")
    columns = Columns.asked(model, options.positive, options.probabilities, options.reasons)
    top = None if options.top is None else Top.parse(options.top)
    if top:
        columns.check_that_it_ranks()
    file = options.file
    output = context.output
    output_format = format_for(output) if output else "delimited"
    check_writable(output.parent if output else RUNS)
    if output:
        refuse_to_overwrite(output, [options.model, *file.files])

    streams = file.is_one_path and is_large(at_home(file.path)) and output_format in ("delimited", "parquet")
    read = partial(_parts, model, file, options.read_options, proved, streams, context.progress)
    if not streams:
        read = partial(iter, list(read()))
    totals = _Totals()
    chosen = None
    if top:  # A first pass keeps only one number for each row.
        chosen, n_tied = top.choose(np.concatenate([columns.risk(part.table.frame) for part in read()]))
        if n_tied:
            totals.note(
                Note(f"Left out {count(n_tied, 'later row')} with the same probability as the last of the top.")
            )
    scored = _scored(read(), columns, chosen, totals, output_format, streams)
    if chosen is not None:
        scored = _by_falling_risk(scored, int(chosen.sum()), totals)
    with results_folder(output and output.parent, file.path) as folder:
        path = output or folder / "predictions.csv"
        with replacing(path) as (temporary,):
            at_once = nullcontext(lambda frame, style: write_as(frame, path, temporary, style))
            with appending(path, temporary) if streams else at_once as write:
                for frame, style in scored:
                    write(frame, style)

    if is_regressor(model) and "lower" not in totals.added:
        totals.note(Note("This model has no prediction intervals. `orepan mine` measures them on held-out rows."))
    notes = [*totals.notes.values(), *(unseen.note for unseen in totals.unseen.values())]
    return PredictResult(
        file=file.name,
        rows=totals.rows,
        target=model.target_name_,
        positive=columns.positive_label,
        top=None if chosen is None else int(chosen.sum()),
        added=totals.added,
        predicted=dict(totals.classes.most_common()),
        unseen=list(totals.unseen.values()),
        notes=note_lines(notes, model.columns_needed().names),
        files={"predictions": path},
    )


def _scored(
    parts: Iterator[NewRows],
    columns: Columns,
    chosen: np.ndarray | None,
    totals: _Totals,
    output_format: str,
    streams: bool,
) -> Iterator[Written]:
    """Each part's rows, or those that are `chosen` among all, with the new columns."""
    for part in parts:
        rows = part.table.frame
        # Parts could be typed differently, so in a stream only the model's columns are.
        given = cells_as_given(part.source, part.table, output_format, types_all=not streams)
        if chosen is not None:
            own = chosen[totals.rows : totals.rows + len(rows)]
            rows = rows[own]
            given = given[own]
        totals.add(part)
        if chosen is not None and not len(rows):
            continue
        answers = columns.of(rows)
        if not is_regressor(columns.model):
            totals.classes.update(
                {label(name): n for name, n in pd.Series(answers["prediction"]).value_counts().items()}
            )
        frame, totals.added, renamed = with_columns(given, answers)
        totals.note(*renamed)
        yield frame, style_of(part.source, part.table.dialect)


def _by_falling_risk(scored: Iterator[Written], n_rows: int, totals: _Totals) -> Iterator[Written]:
    frame, style = next(scored)
    if len(frame) < n_rows and n_rows * frame.shape[1] > _MOST_SORTED_CELLS:
        totals.note(Note("The top is too large to sort in memory, so its rows keep the file's order."))
        yield frame, style
        yield from scored
        return
    whole = pd.concat([frame, *(later for later, _ in scored)], ignore_index=True)
    yield whole.sort_values(totals.added["probability"], ascending=False, kind="stable", ignore_index=True), style


def _parts(
    model: Model, file: Input, reading: ReadOptions, proved: dict[str, str], streams: bool, progress: Progress
) -> Iterator[NewRows]:
    schema = model.columns_needed()
    dialect = {**model.dialect_, **proved}
    proved = dict(proved)
    if not streams:
        rows = read_new_rows(file, schema, reading, dialect)
        refuse_unmatched(file.name, rows, schema)
        yield rows
        return
    reading = replace(reading, keeps_totals=True)
    for source, share in parts_of(at_home(file.path), reading, lambda path, own: open_for(schema, Input(path), own)):
        part = type_new_rows(file.path, source, schema, reading, dialect)
        if not source.first_row:
            refuse_unmatched(file.name, part, schema)
        shown = {key: value for key, value in part.table.dialect.items() if key in ("decimal", "date_order")}
        if source.first_row:
            _check_dialect(file.name, shown, proved, assumed={"decimal": "."} | dialect)
        yield part
        proved = shown | proved
        dialect |= proved
        progress("Predicting", round(100 * share), 100)


def _check_dialect(name: str, shown: dict[str, str], proved: dict[str, str], assumed: dict[str, str]) -> None:
    """Set what a part shows against what earlier ones `proved`, or else were `assumed` to have."""
    if len({own["date_order"] for own in (shown, proved) if "date_order" in own}) > 1:
        raise OrepanError(
            f"{name}: some dates have the day first and some the month. Correct them, or choose with --date-order."
        )
    if any(key not in proved and value != assumed.get(key, value) for key, value in shown.items()):
        raise _LateProof(shown | proved)
