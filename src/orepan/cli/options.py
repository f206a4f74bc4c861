"""The options that commands share, so that each has one name and one meaning."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from orepan.errors import OrepanError
from orepan.formatting import quote

# Keys and values of a recipe.
Values = dict[str, object]


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def option(*names: str, metavar: str | None = None, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **more)


File = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="CSV, a workbook, Parquet or the like. Files of one shape are one table; - is standard input.",
    ),
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.orepan file.")]
Json = Annotated[bool, option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, option(metavar="N", help="Seed for every random step.", min=0, max=2**32 - 1)]
Jobs = Annotated[int | None, option(metavar="N", help="Threads to use; every core by default.", min=1, max=1024)]
Method = Annotated[
    str | None, option("--method", "-m", metavar="NAME", help="See `orepan methods`; by default, compact.")
]
Test = Annotated[Path | None, option(metavar="FILE", help="Score on this file, not on held-out rows.")]
Settings = Annotated[
    list[str] | None, option("--set", metavar="KEY=VALUE", help="A setting of the method; see `orepan methods`.")
]


Steps = Annotated[
    list[str] | None, option("--step", metavar="STEP", help='Such as "fill mean columns=age"; see `orepan methods`.')
]
Scheduler = Annotated[str | None, option(metavar="ADDRESS", help="Run on this Dask cluster, or start a local one.")]
Ignore = Annotated[list[str] | None, option(metavar="COL", help="Leave a column out.")]
Use = Annotated[list[str] | None, option(metavar="COL", help="Keep a column that would be set aside.")]
Target = Annotated[str | None, option("--target", "-t", metavar="COL", help="What to predict; the last by default.")]
TaskName = Annotated[
    Task | None, option("--task", metavar="TASK", help="classification or regression.", case_sensitive=False)
]


def pairs(items: list[str] | None, option_name: str) -> dict[str, str]:
    """From `KEY=VALUE` items."""
    for item in items or ():
        if "=" not in item:
            raise OrepanError(f"{option_name} takes a name and a value with = between them, not {quote(item)}.")
    # A column's name may hold the sign, and so may a setting's value.
    split = str.rsplit if option_name == "--type" else str.split
    return dict(split(item, "=", 1) for item in items or ())


def _reading(
    encoding: Annotated[str | None, option(metavar="NAME", help="Such as utf-8 or cp1250.")] = None,
    separator: Annotated[str | None, option(metavar="CHAR", help="A character, or tab or space.")] = None,
    sheet: Annotated[str | None, option(metavar="NAME", help="The sheet of a workbook.")] = None,
    table: Annotated[str | None, option(metavar="NAME", help="The table of a database, or of a zip file.")] = None,
    skip_rows: Annotated[int | None, option(metavar="N", help="Lines above the header.")] = None,
    skip_last: Annotated[int | None, option(metavar="N", help="Rows at the end that are not data.")] = None,
    header: Annotated[bool | None, option("--header/--no-header", help="Whether there are names.")] = None,
    decimal: Annotated[str | None, option(metavar="MARK", help="point or comma.")] = None,
    date_order: Annotated[str | None, option(metavar="ORDER", help="dmy, mdy or ymd.")] = None,
    missing: Annotated[list[str] | None, option(metavar="TEXT", help="One more mark of a missing cell.")] = None,
    not_missing: Annotated[list[str] | None, option(metavar="TEXT", help="A usual mark that is a value.")] = None,
    types: Annotated[list[str] | None, option("--type", metavar="COL=TYPE", help="numeric, nominal or date.")] = None,
    keep_spellings: Annotated[bool, option("--keep-spellings", help="Do not join rare spellings.")] = False,
) -> Values:
    return locals() | {"types": pairs(types, "--type")}  # The parameters have the names of the keys.


def _choices(
    target: Target = None,
    task: TaskName = None,
    ignore: Ignore = None,
    use: Use = None,
    group: Annotated[str | None, option(metavar="COL", help="Rows with one value belong together; or none.")] = None,
    time: Annotated[str | None, option(metavar="COL", help="Score later rows from earlier ones; or none.")] = None,
) -> Values:
    return _loose_choices(target, task, ignore, use) | {"group": group, "time": time}


def _loose_choices(
    target: Target = None,
    task: TaskName = None,
    ignore: Ignore = None,
    use: Use = None,
    no_target: Annotated[bool, option("--no-target", help="Treat the last column like the others.")] = False,
) -> Values:
    return {"target": target, "task": task and task.value, "ignore": ignore, "use": use, "no_target": no_target}


def _learning(method: Method = None, settings: Settings = None, seed: Seed = 0) -> Values:
    return {"method": method, "settings": pairs(settings, "--set"), "seed": seed}


def _group(
    name: str, build: Callable[..., Values], panel: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A decorator that gives a command the options of `build`, and passes it the result as `name`."""
    members = inspect.signature(build).parameters
    for member in members.values():
        member.annotation.__metadata__[0].rich_help_panel = panel

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            built = build(**{member: arguments.pop(member) for member in members})
            command(**arguments, **{name: built})

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != name]
        every = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in [*own, *members.values()]]
        run.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        return run

    return decorate


with_reading = _group("reading", _reading, "Reading the file (decided for you unless given)")
with_learning = _group("learning", _learning)
with_choices = _group("choices", _choices, "Columns")
with_loose_choices = _group("choices", _loose_choices, "Columns")
