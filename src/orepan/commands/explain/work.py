"""Find the row in its file, and ask the model."""

from pathlib import Path

from orepan.catalog.model_files import load
from orepan.commands.explain.result import ExplainResult
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.new_rows import read_new_rows
from orepan.commands.shared.options import ReadsTables
from orepan.commands.shared.overview import note_lines
from orepan.data.model import NOT_EXPLAINED, Model
from orepan.errors import OrepanError

ACCEPTS = ()


class Options(ReadsTables, kw_only=True, frozen=True):
    model: Path
    file: Input
    row: int = 1  # among the data rows, from 1


def run(options: Options, context: Context) -> ExplainResult:
    model = load(options.model)
    if not (isinstance(model, Model) and model.explains):
        raise OrepanError(f"{options.model.name}: {NOT_EXPLAINED}")
    schema = model.columns_needed()
    rows = read_new_rows(options.file, schema, options.read_options, model.dialect_)
    frame = rows.table.frame
    if not 1 <= options.row <= len(frame):
        raise OrepanError(
            f"{options.file.name}: there is no row {options.row}. Its data rows count from 1 to {len(frame):,}."
        )
    row = frame.iloc[[options.row - 1]]
    (explanation,) = model.explain(row)
    answers = model.answers(row)
    return ExplainResult(
        file=options.file.name,
        row=options.row,
        place=rows.source.place(options.row - 1),
        explanation=explanation,
        interval=(float(answers["lower"][0]), float(answers["upper"][0])) if "lower" in answers else None,
        text=repr(explanation),
        notes=note_lines([note for note in rows.table.notes if note.column], schema.names),
    )
