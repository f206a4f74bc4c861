"""Choose the format, and write it."""

from pathlib import Path

from orepan._files import refuse_to_overwrite
from orepan.catalog.model_files import load
from orepan.commands.export.formats import SUFFIXES, formats_for, writers
from orepan.commands.export.result import ExportResult
from orepan.commands.shared import options as shared
from orepan.commands.shared.context import Context
from orepan.commands.shared.options import Text
from orepan.commands.shared.outputs import text_writer, write_files
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote

ACCEPTS = ("output",)


class Options(shared.Options, kw_only=True, frozen=True):
    model: Path
    to: Text | None = None  # By default, the output's name says; or it is rules, or a formula.
    table: Text = Text("data")
    dialect: Text = Text("sqlite")
    prefix: Text = Text("")


def run(options: Options, context: Context) -> ExportResult:
    output = context.output
    implied = SUFFIXES.get(output.suffix.lower()) if output else "rules"
    if not (options.to or implied):
        raise OrepanError(
            f"Cannot tell which format {output} should have. Give --to, or end it in {', '.join(SUFFIXES)}."
        )
    model = load(options.model)
    if implied in ("rules", "python") and "formula" in formats_for(model):
        implied = "formula"
    name = str(options.to or implied).lower()
    known = writers(options.table, options.dialect, options.prefix)
    if name not in known:
        raise OrepanError(f"There is no format {quote(name)}. {suggest(name, known)}")
    text = known[name](model)
    if output is None:
        return ExportResult(format=name, text=text)
    refuse_to_overwrite(output, [options.model])
    files = {"export": output}
    write_files(files, {"export": text_writer(text)})
    return ExportResult(format=name, text=text, files=files)
