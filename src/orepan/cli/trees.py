"""The commands that watch, question, edit and export a tree."""

import sys
from pathlib import Path
from typing import Annotated, Any

from orepan.cli.options import File, Json, Model, option, with_choices, with_learning, with_reading
from orepan.cli.running import progress_bar, show
from orepan.errors import printable


@with_reading
@with_choices
@with_learning
def trace(
    file: File,
    reading: Any,
    choices: Any,
    learning: Any,
    output: Annotated[Path | None, option("--output", "-o", metavar="OUT", help="An .html file, or a folder.")] = None,
    steps: Annotated[int, option(metavar="N", help="How many steps to print.", min=0)] = 20,
    as_json: Json = False,
) -> None:
    """Replay, step by step, how a tree is grown and pruned."""
    with progress_bar():
        from orepan.reports.trace import show_trace
        from orepan.workflows import inspecting

        summary = inspecting.trace(file, output, reading, choices, learning)
    show(summary, as_json, lambda summary: show_trace(summary, steps))


@with_reading
def explain(
    model: Model,
    file: File,
    reading: Any,
    row: Annotated[int, option(metavar="N", help="The data row, counted from 1.")] = 1,
    as_json: Json = False,
) -> None:
    """Show why one row gets its answer, and what would change it."""
    from orepan.reports.questions import show_explanation
    from orepan.workflows import inspecting

    show(inspecting.explain(model, file, row, reading), as_json, show_explanation)


@with_reading
@with_choices
@with_learning
def edit(
    file: File,
    reading: Any,
    choices: Any,
    learning: Any,
    edits: Annotated[
        list[str] | None,
        option("--at", metavar="NODE:EDIT", help="3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb'."),
    ] = None,
    output: Annotated[Path | None, option("--output", "-o", metavar="MODEL", help="Save the edited tree.")] = None,
    as_json: Json = False,
) -> None:
    """Force other tests on a tree or cut it, and score it on rows that were set aside first."""
    with progress_bar():
        from orepan.reports.questions import show_edit
        from orepan.workflows import inspecting

        summary = inspecting.edit(file, output, reading, choices, learning, edits or [])
    show(summary, as_json, show_edit)


def export(
    model: Model,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="OUT", help="Its ending names the format; printed by default.")
    ] = None,
    form: Annotated[
        str | None,
        option(
            "--to", "--format", metavar="FORMAT", help="sql, python, pmml, pmml-tree, dot, svg, rules, csv or formula."
        ),
    ] = None,
    table: Annotated[str, option(metavar="NAME", help="The table that the SQL reads.")] = "data",
    dialect: Annotated[str, option(metavar="NAME", help="sqlite, duckdb or postgres.")] = "sqlite",
    prefix: Annotated[str, option(metavar="TEXT", help="Put before the names of the SQL's new columns.")] = "",
) -> None:
    """Write a model as SQL, Python, PMML, a picture, rules or a formula."""
    from orepan.workflows.exporting import export_model

    text = export_model(model, output, form, table, dialect, prefix)
    if output:
        print(f"Wrote {printable(str(output))}")
    else:
        print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text, end="")
