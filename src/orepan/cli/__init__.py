"""The command line: parse, call one command, show its result.

Each imports its work only when it runs, so that `orepan --help` waits for no large library.
"""

import gc
import sys
from typing import Annotated

import typer

import orepan
from orepan.cli import experiments, models, reducing, serving, tables, trees, warming
from orepan.cli.running import refusing

app = typer.Typer(
    help="Mine a table for knowledge that you can read and check. Start with: orepan mine FILE",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    models.mine,
    models.predict,
    reducing.reduce,
    tables.profile,
    tables.prepare,
    tables.cluster,
    experiments.compare,
    experiments.run,
    trees.trace,
    trees.explain,
    trees.edit,
    trees.export,
    models.methods,
    serving.serve,
    warming.warm,
):
    app.command(no_args_is_help=command not in (models.methods, serving.serve, warming.warm))(refusing(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"orepan {orepan.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(700_000)  # By default, collecting takes a sixth of the time of the imports.
    try:
        app(prog_name="orepan")
    finally:
        gc.freeze()  # And as long again at exit.
