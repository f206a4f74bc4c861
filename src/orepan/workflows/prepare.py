"""Apply a chain of steps to a table, and write the result."""

import os
import time
from pathlib import Path
from typing import Any

from orepan._files import refuse_to_overwrite, replacing
from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.passing import style_of
from orepan.io.reading import Table, load_table, naming
from orepan.io.source import Note
from orepan.io.writing import format_for, write_as
from orepan.prepare import Split
from orepan.reports.summaries import summarise_notes
from orepan.workflows.bench import Bench, Preparing, as_written
from orepan.workflows.outputs import RUNS, beside, check_writable, results_folder
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.steps import build_step, files_of


def prepared(
    table: Table, choices: Choices, preparing: Preparing, progress: Progress = silent
) -> tuple[Bench, list[Note]]:
    bench, notes = Bench.of(table, choices)
    step = stepper(progress, "Preparing", len(preparing.steps))
    for text in preparing.steps:
        bench.run(text, preparing.seed, preparing.n_jobs)
        step()
    return bench, notes


def prepare(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    preparing: Preparing,
    held_out: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """After a split, steps are fitted on the rows that stay, and applied to those `held_out` as at prediction."""
    started = time.perf_counter()
    progress("Reading", 0, 1)
    splits = [isinstance(build_step(text, False, 0, None), Split) for text in preparing.steps]
    if held_out and not any(splits):
        raise OrepanError("--held-out needs rows to hold out. Add --step split.")
    table = load_table(path, reading)
    for named in filter(None, (output, held_out)):
        format_for(named)
        refuse_to_overwrite(named, [path, *(file for file in files_of(preparing.steps) if file.exists())])
    check_writable(output.parent if output else RUNS)
    if any(splits) and output and not held_out:
        held_out = beside(output, f"held-out{output.suffix}")
        if os.path.lexists(held_out):
            raise OrepanError(f"{held_out} exists, and is left as it is. To replace it, name it with --held-out.")
    with naming(path):
        bench, notes = prepared(table, choices, preparing, progress)
    if WEIGHT_COLUMN in bench.frame and WEIGHT_COLUMN not in table.frame:
        notes.append(
            Note(f"Rows were reduced or made, so the table has {quote(WEIGHT_COLUMN)}, and cannot score a model.")
        )

    with results_folder(output and output.parent, path) as folder:
        parts = {"table": (output or folder / "prepared.csv", bench.frame)}
        if bench.held_out is not None:
            parts["held_out"] = (held_out or folder / "held-out.csv", bench.held_out)
        with replacing(*(file for file, _ in parts.values())) as temporaries:
            for (file, frame), temporary in zip(parts.values(), temporaries, strict=True):
                written = as_written(frame, table, bench.aside - bench.altered, format_for(file) == "delimited")
                write_as(written, file, temporary, style_of(table.source, table.dialect))
    return {
        "command": "prepare",
        "file": path.name,
        "rows_read": len(table.frame),
        "columns_read": table.frame.shape[1],
        "rows": len(bench.frame),
        "target": bench.target,
        "untouched": [name for name in bench.frame if name in bench.aside],
        "steps": bench.changes,
        "notes": summarise_notes(table.notes + notes, table.frame.columns),
        "files": {role: str(file) for role, (file, _) in parts.items()},
        "seconds": time.perf_counter() - started,
    }
