"""After a split, steps are fitted on the rows that stay, and applied to those held out as at prediction."""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from orepan._files import refuse_to_overwrite
from orepan.catalog.steps import build_step, files_of
from orepan.commands.prepare.result import PrepareResult
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import Seeded, Texts
from orepan.commands.shared.outputs import RUNS, Writer, beside, check_writable, results_folder, write_files
from orepan.commands.shared.overview import note_lines
from orepan.commands.shared.preparation import Preparing, as_written, prepared
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.passing import style_of
from orepan.io.reading import naming
from orepan.io.source import Note
from orepan.io.writing import format_for, write_as
from orepan.prepare import Split

ACCEPTS = ("output", "held_out")


class Options(Seeded, kw_only=True, frozen=True):
    file: Input
    steps: Texts = Texts()


def run(options: Options, context: Context) -> PrepareResult:
    file = options.file
    output = context.output
    context.progress("Reading", 0, 1)
    held_out = _held_out_file(options, context)
    table = file.load(options.read_options)
    inputs = [*file.files, *(path for path in files_of(options.steps) if path.exists())]
    for named in filter(None, (output, held_out)):
        format_for(named)  # It refuses an unknown ending.
        refuse_to_overwrite(named, inputs)
    check_writable(output.parent if output else RUNS)

    with naming(file.path):
        preparing = Preparing(options.steps, options.seed, context.n_jobs)
        after, notes = prepared(table, options.choices, preparing, context.progress)
    if WEIGHT_COLUMN in after.frame and WEIGHT_COLUMN not in table.frame:
        weights = quote(WEIGHT_COLUMN)
        notes.append(Note(f"Rows were reduced or made, so the table has {weights}, and cannot score a model."))

    def writer(frame: pd.DataFrame, path: Path) -> Writer:
        cells = as_written(frame, table, after.aside - after.altered, format_for(path))
        return partial(write_as, cells, path, style=style_of(table.source, table.dialect))

    with results_folder(output and output.parent, file.path) as folder:
        files = {"table": output or folder / "prepared.csv"}
        writers = {"table": writer(after.frame, files["table"])}
        if after.held_out is not None:
            files["held_out"] = held_out or folder / "held-out.csv"
            writers["held_out"] = writer(after.held_out, files["held_out"])
        write_files(files, writers)
    return PrepareResult(
        file=file.name,
        rows_read=len(table.frame),
        columns_read=table.frame.shape[1],
        rows=len(after.frame),
        target=after.target,
        untouched=[name for name in after.frame if name in after.aside],
        steps=after.changes,
        notes=note_lines(table.notes + notes, table.frame.columns),
        files=files,
    )


def _held_out_file(options: Options, context: Context) -> Path | None:
    """The one that is named, or one beside a named output."""
    steps = [build_step(text, False, 0, None) for text in options.steps]
    splits = any(isinstance(step, Split) for step in steps)
    if context.held_out and not splits:
        raise OrepanError("--held-out needs rows to hold out. Add --step split.")
    if context.held_out or not (splits and context.output):
        return context.held_out
    path = beside(context.output, f"held-out{context.output.suffix}")
    if os.path.lexists(path):
        raise OrepanError(f"{path} exists, and is left as it is. To replace it, name it with --held-out.")
    return path
