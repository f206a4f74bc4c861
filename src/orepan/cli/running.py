"""What surrounds every command: refusals, Ctrl-C, progress and `--json`."""

import json
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from orepan.cli.starting import get_ready_for
from orepan.errors import OUT_OF_MEMORY, OrepanError
from orepan.formatting import printable

if TYPE_CHECKING:
    from orepan.commands.shared.result import Result

REFUSED = 2
INTERRUPTED = 130
STANDARD_OUTPUT = Path("-")
WRITES_A_TABLE = ("predict", "prepare", "reduce", "cluster")


def refusing(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except (OrepanError, MemoryError) as error:
            message = str(error) if isinstance(error, OrepanError) else OUT_OF_MEMORY
            print(f"orepan: {printable(message)}", file=sys.stderr)
            raise typer.Exit(REFUSED) from None
        except KeyboardInterrupt:
            print("orepan: stopped.", file=sys.stderr, flush=True)
            os._exit(INTERRUPTED)  # Temporary files are gone by now, and a normal exit would wait for the kernels.

    return run


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, which vanishes when the work ends."""
    if not sys.stderr.isatty():
        yield lambda task, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    task = TextColumn("{task.description}", markup=False)
    columns = task, BarColumn(), TimeElapsedColumn(), "so far, about", TimeRemainingColumn(), "left"
    # The pace is that of all steps so far, as one step may take minutes.
    with Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=math.inf) as bar:
        line = bar.add_task("Starting", total=1)
        yield lambda task, done, total: bar.update(line, description=task, completed=done, total=total)


def perform(command: str, values: Mapping[str, object], as_json: bool, **places: Any) -> None:
    """Run a command, leave its recipe, and show its result. `places` are those of its context."""
    get_ready_for(command, values.get("method"))
    if command in WRITES_A_TABLE and places.get("output") == STANDARD_OUTPUT:
        piping(lambda output: result_of(command, values, **places | {"output": output}), as_json)
    elif command == "export" and places.get("output") == STANDARD_OUTPUT:
        present(result_of(command, values), as_json)
    elif command == "mine" and not as_json:
        _mine_and_answer_early(values, **places)
    else:
        present(result_of(command, values, **places), as_json)


def _mine_and_answer_early(values: Mapping[str, object], **places: Any) -> None:
    """The user reads the answer while the report is drawn."""
    from orepan.rendering.terminal import Printer

    with ExitStack() as bar:

        def answer(result: "Result") -> None:
            bar.close()
            # A reader that stops early, such as `head`, must not cost the files. Rich exits at a closed pipe.
            with suppress(BrokenPipeError, SystemExit):
                result.show(Printer())
                sys.stdout.flush()

        result = _run("mine", values, progress=bar.enter_context(progress_bar()), answer=answer, **places)
    Printer().files(result.files)


def piping(run: Callable[[Path], "Result"], as_json: bool) -> None:
    """Send the table that a run writes to standard output, as CSV, and what it says to standard error."""
    with tempfile.TemporaryDirectory(prefix="orepan-") as folder:
        table = Path(folder) / "table.csv"
        result = run(table)
        kept = {role: path for role, path in result.files.items() if path.parent != table.parent}
        if "held_out" in result.files.keys() - kept.keys():
            raise OrepanError("Standard output takes one table. Name a file for the other with --held-out.")
        with table.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
    with redirect_stdout(sys.stderr):
        present(replace(result, files=kept), as_json)


def result_of(command: str, values: Mapping[str, object], **places: Any) -> "Result":
    with progress_bar() as progress:
        return _run(command, values, progress=progress, **places)


def _run(command: str, values: Mapping[str, object], **context: Any) -> "Result":
    from orepan.commands import recipes
    from orepan.commands.shared.context import Context

    return recipes.perform(recipes.Recipe.of(command, values), Context(**context))


def present(result: "Result", as_json: bool) -> None:
    from orepan.rendering.terminal import Printer

    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        result.show(Printer())
