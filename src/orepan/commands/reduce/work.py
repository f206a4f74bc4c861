"""Check where the results go, reduce in memory or in parts, and write."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from orepan._files import at_home, existing_file, refuse_to_overwrite
from orepan.catalog.model_files import write_to
from orepan.catalog.steps import files_of
from orepan.commands.reduce.findings import findings_of
from orepan.commands.reduce.in_memory import reduce_in_memory
from orepan.commands.reduce.in_parts import reduce_in_parts
from orepan.commands.reduce.options import Options
from orepan.commands.reduce.result import ReduceResult
from orepan.commands.shared.context import Context
from orepan.commands.shared.outputs import (
    REPORT,
    RUNS,
    Writer,
    beside,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.errors import OrepanError
from orepan.io.formats.parquet import is_parquet
from orepan.io.partitions import partitions_of
from orepan.io.source import MOST_BYTES, MOST_CELLS
from orepan.io.writing import write_as

ACCEPTS = ("output", "model", "scheduler")


def run(options: Options, context: Context) -> ReduceResult:
    file = options.file
    output = context.output
    context.progress("Reading", 0, 1)
    in_parts = file.is_one_path and _goes_in_parts(at_home(file.path), context)
    if context.scheduler and not in_parts:
        raise OrepanError(f"--scheduler reduces Parquet files, and {file.name} is not one. Leave it out.")
    _check_outputs(options, context)

    result = reduce_in_parts(options, context) if in_parts else reduce_in_memory(options, context)
    result = replace(result, findings=findings_of(result), face=context.face)
    if not context.writes:
        return result

    context.progress("Writing", 90, 100)
    page = result.to_html()
    with results_folder(output and output.parent, file.path) as folder:
        files = {
            "table": output or folder / "reduced.csv",
            "report": beside(output, REPORT) if output else folder / REPORT,
        }
        writers: dict[str, Writer] = {
            "table": partial(write_as, result.table, files["table"], style=result.reduction.style),
            "report": text_writer(page),
        }
        if context.model:
            files["model"] = context.model
            writers["model"] = partial(write_to, result.model)
        write_files(files, writers)
    return replace(result, files=files)


def _goes_in_parts(path: Path, context: Context) -> bool:
    if path.is_dir():
        return True
    if not is_parquet(existing_file(path)):
        return False
    if context.scheduler or path.stat().st_size > MOST_BYTES:
        return True
    return sum(len(part.rows) * len(part.names) for part in partitions_of(path)) > MOST_CELLS


def _check_outputs(options: Options, context: Context) -> None:
    output = context.output
    tables = [at_home(path) for path in options.file.files]
    others = [*(options.test.files if options.test else []), *files_of(options.steps)]
    for named in filter(None, (output, context.model)):
        refuse_to_overwrite(named, [*tables, *(path for path in others if path.exists())])
    if output is None:
        if context.writes:
            check_writable(RUNS)
        return
    for folder in filter(Path.is_dir, tables):
        if output.resolve().is_relative_to(folder.resolve()):
            raise OrepanError(
                f"{output} would become a part of the table that it reduces. Write it outside {folder.name}."
            )
    check_unnamed([beside(output, REPORT)], tables, model=context.model)
