"""What surrounds every command: refusals, Ctrl-C, progress and `--json`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from typing import Any

import typer

from orepan.errors import OUT_OF_MEMORY, OrepanError
from orepan.formatting import printable

REFUSED = 2
INTERRUPTED = 130

_PRINTERS = {
    "mine": "terminal.show_mine",
    "predict": "terminal.show_predict",
    "methods": "terminal.show_methods",
    "export": "terminal.show_export",
    "reduce": "reduction_text.show_reduce",
    "profile": "table_text.show_profile",
    "prepare": "table_text.show_prepare",
    "cluster": "table_text.show_cluster",
    "compare": "comparison_text.show_compare",
    "trace": "trace.show_trace",
    "explain": "questions.show_explanation",
    "edit": "questions.show_edit",
}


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
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task("Starting", total=None)
        yield lambda task, done, total: bar.update(line, description=task, completed=done, total=total)


def perform(command: str, arguments: dict[str, Any], as_json: bool, **places: Any) -> None:
    """Run a workflow, leave its recipe, and show its summary."""
    present(summary_of(command, arguments, **places), as_json)


def summary_of(command: str, arguments: dict[str, Any], **places: Any) -> dict[str, Any]:
    with progress_bar() as progress:
        from orepan.workflows import recipes

        return recipes.perform(recipes.Recipe(command, arguments), progress, **places)


def present(summary: dict[str, Any], as_json: bool, *options: Any) -> None:
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    module, name = _PRINTERS[summary["command"]].split(".")
    getattr(import_module(f"orepan.reports.{module}"), name)(summary, *options)
