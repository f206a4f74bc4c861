"""The commands that watch, question, edit and export a tree."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from orepan.cli.options import File, Jobs, Json, Model, Values, option, with_choices, with_learning, with_reading
from orepan.cli.running import perform, present, result_of

if TYPE_CHECKING:
    from orepan.commands.trace.result import TraceResult


@with_reading
@with_choices
@with_learning
def trace(
    file: File,
    reading: Values,
    choices: Values,
    learning: Values,
    output: Annotated[Path | None, option("--output", "-o", metavar="OUT", help="An .html file, or a folder.")] = None,
    show: Annotated[int, option(metavar="N", help="How many steps to print.", min=0)] = 20,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Replay, step by step, how a tree is grown and pruned."""
    result = result_of("trace", {"file": file, "reading": reading, **choices, **learning}, output=output, n_jobs=jobs)
    present(replace(cast("TraceResult", result), steps_to_show=show), as_json)


@with_reading
def explain(
    model: Model,
    file: File,
    reading: Values,
    row: Annotated[int, option(metavar="N", help="The data row, counted from 1.")] = 1,
    as_json: Json = False,
) -> None:
    """Show why one row gets its answer, and what would change it."""
    perform("explain", {"model": model, "file": file, "reading": reading, "row": row}, as_json)


@with_reading
@with_choices
@with_learning
def edit(
    file: File,
    reading: Values,
    choices: Values,
    learning: Values,
    edits: Annotated[
        list[str] | None,
        option("--at", metavar="NODE:EDIT", help="3:cut, 3:regrow, 0:age, '0:age <= 30' or '2:town = Brno,Cheb'."),
    ] = None,
    output: Annotated[Path | None, option("--output", "-o", metavar="MODEL", help="Save the edited tree.")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Force other tests on a tree or cut it, and score it on rows that were set aside first."""
    values = {"file": file, "reading": reading, **choices, **learning, "edits": edits}
    perform("edit", values, as_json, output=output, n_jobs=jobs)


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
    values = {"model": model, "to": form, "table": table, "dialect": dialect, "prefix": prefix}
    perform("export", values, False, output=output)
