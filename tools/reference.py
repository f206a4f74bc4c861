"""Write the manual's reference pages from the commands and the docstrings: `python -m tools.reference`."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

from orepan.cli import app

DOCS = Path(__file__).parents[1] / "docs"
PACKAGES = (
    "",
    ".trees",
    ".additive",
    ".networks",
    ".neighbors",
    ".reduction",
    ".clustering",
    ".prepare",
    ".stats",
    ".export",
    ".datasets",
)
_NOTICE = "<!-- Written by `python -m tools.reference`. -->\n"
_READING = "Reading the file"


def _option_rows(options: list[Any]) -> str:
    def row(own: Any) -> str:
        usual = "" if own.default in (None, False, "") else f" Default: {own.default}."
        names = " ".join([", ".join([*own.opts, *own.secondary_opts]), *filter(None, [own.metavar])])
        return f"| `{names}` | {own.help}{usual} |\n"

    return "| option | meaning |\n|---|---|\n" + "".join(map(row, options))


def commands() -> str:
    text, reading = (
        f"# Commands\n{_NOTICE}\n`orepan methods` lists the methods, steps and reducers, with their settings.\n",
        [],
    )
    for name, command in typer.main.get_command(app).commands.items():
        options = [own for own in command.params if own.param_type_name == "option"]
        shared = [own for own in options if (own.rich_help_panel or "").startswith(_READING)]
        arguments = "".join(f" {own.metavar}" for own in command.params if own not in options)
        text += f"\n## `orepan {name}{arguments}`\n\n{command.help}"
        text += " It takes the [options for reading](#reading-a-file) too." * bool(shared)
        text += "\n\n" + _option_rows([own for own in options if own not in shared])
        reading = shared or reading
    return (
        f"{text}\n## Reading a file\n\nEach is [decided for you](tables.md) "
        f"unless you give it.\n\n{_option_rows(reading)}"
    )


def _signature(name: str, value: Any) -> str:
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values() if p.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _entry(name: str, value: Any) -> str:
    summary, _, rest = inspect.cleandoc(value.__doc__ or "").partition("\n\n")
    called = name if inspect.isclass(value) and issubclass(value, Exception) else _signature(name, value)
    text = f"\n### {name}\n\n`{called}`\n\n{summary}\n" + (f"\n```text\n{rest}\n```\n" if rest else "")
    methods = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
    own = [
        f"`{n}`"
        for n, method in methods
        if method.__module__.startswith("orepan") and not re.match(r"_|set_|.*_state", n)
    ]
    return text + (f"\nMethods: {', '.join(own)}.\n" if own else "")


def api() -> str:
    text = (
        f"# Python\n{_NOTICE}\nAll estimators follow scikit-learn's conventions, "
        "[with a few additions](coming-from.md#scikit-learn).\n"
    )
    for package in (import_module(f"orepan{name}") for name in PACKAGES):
        text += f"\n## {package.__name__}\n\n{package.__doc__}\n"
        text += "".join(_entry(name, value) for name in package.__all__ if callable(value := getattr(package, name)))
    return text


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
