"""The page on the command line, from the options that Typer knows."""

from typing import Any

import typer

from orepan.cli import app
from tools.markdown import NOTICE, table

_READING = "Reading the file"  # the panel of the options that every command shares


def command_line() -> dict[str, Any]:
    """Each command, by its name."""
    return typer.main.get_command(app).commands


def _option_table(options: list[Any]) -> str:
    rows = []
    for option in options:
        names = ", ".join([*option.opts, *option.secondary_opts])
        usage = f"{names} {option.metavar}" if option.metavar else names
        default = "" if option.default in (None, False, "") else f" Default: {option.default}."
        rows.append((f"`{usage}`", f"{option.help}{default}"))
    return table(("option", "meaning"), rows)


def page() -> str:
    parts = [
        f"# Commands\n{NOTICE}",
        "`orepan methods` lists the methods, steps and reducers, with their settings. "
        "[JSON results](json.md) describes what `--json` prints.",
    ]
    reading = []
    for name, command in command_line().items():
        options = [own for own in command.params if own.param_type_name == "option"]
        shared = [own for own in options if (own.rich_help_panel or "").startswith(_READING)]
        arguments = "".join(f" {own.metavar}" for own in command.params if own not in options)
        summary = command.help
        if shared:
            summary += " It also takes the [options for reading](#reading-a-file)."
            reading = shared
        parts += [f"## `orepan {name}{arguments}`", summary, _option_table([o for o in options if o not in shared])]
    parts += [
        "## Reading a file",
        "orepan [detects each of these](tables.md) unless you give it.",
        _option_table(reading),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
