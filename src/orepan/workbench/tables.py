"""The current table, as read and as prepared. Results are remembered, as a project's files never change."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from orepan._json import Json
from orepan.catalog.reading_text import reading_text
from orepan.catalog.steps import join_step, split_step
from orepan.commands.profile.result import ProfileResult
from orepan.commands.profile.work import Options as ProfileOptions
from orepan.commands.profile.work import profile_of
from orepan.commands.recipes import Recipe
from orepan.commands.shared.options import checked
from orepan.commands.shared.preparation import PreparedTable, Preparing
from orepan.commands.shared.setup import set_up
from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.contents import Contents, contents_of
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, load_table, open_source, table_of
from orepan.workbench.project import Project
from orepan.workbench.state import PART_MARK, State, file_of, name_of

Result = TypeVar("Result")


def remembered(most: int) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """`lru_cache`, for arguments that are plain data."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        cached = lru_cache(most)(lambda key: function(*json.loads(key)))
        return wraps(function)(lambda *arguments: cached(json.dumps(arguments)))

    return decorate


def question(project: Project, state: State) -> tuple[str, Json, Json]:
    """The file, how to read it, and the roles of its columns: what every result rests on."""
    if state.table is None:
        raise OrepanError("There is no table yet. Add one on the Data page.")
    return *source_of(project, state, state.table), state.work.choices


@remembered(200)
def contents(file: str) -> Contents:
    return contents_of(Path(file))


def source_of(project: Project, state: State, key: str) -> tuple[str, Json]:
    """A table's file, and its own settings. Whatever reads a table gets them here."""
    name, _, part = key.partition(PART_MARK)
    file = str(project.path(name))
    return file, state.work_of(key).reading | ({contents(file).option: part} if part else {})


def tables_in(project: Project, state: State, name: str) -> list[str]:
    """The keys of a file's tables. The one that is read if none is chosen goes by the file's name alone."""
    parts = contents(str(project.path(name))).names
    usual = usual_part(*source_of(project, state, name)) if len(parts) > 1 else None
    return [name if part == usual else name + PART_MARK + part for part in parts] if len(parts) > 1 else [name]


@remembered(200)
def usual_part(file: str, reading: Json) -> str | None:
    choice = {key: reading[key] for key in ("sheet", "table") if key in reading}
    try:
        return open_source(file, ReadOptions(**choice)).part
    except OrepanError:
        return None


def all_tables(project: Project, state: State, files: Sequence[str] | None = None) -> dict[str, str]:
    """From the key of each table in these files, or in the project, to its name."""
    names: dict[str, str] = {}
    for file in project.files() if files is None else files:
        keys = tables_in(project, state, file)
        parts = contents(str(project.path(file))).names if len(keys) > 1 else [""]
        names |= {key: name_of(file + PART_MARK + part) for key, part in zip(keys, parts, strict=True)}
    return names


def checked_table(project: Project, state: State, key: str) -> str:
    file = file_of(key)
    if file not in project.files() or (key != file and key not in tables_in(project, state, file)):
        raise OrepanError(f"There is no table {quote(name_of(key))} in the project.")
    return key


def located(project: Project, state: State) -> list[str]:
    """The table's steps. One that reads another table has that one's path and settings."""

    def with_source(text: str) -> str:
        method, settings = split_step(text)
        if "file" not in settings:
            return text
        file, reading = source_of(project, state, settings["file"])
        return join_step(method.name, settings | {"file": Path(file).as_posix(), "reading": reading_text(reading)})

    return list(map(with_source, state.work.steps))


def described(state: State, target: str | None, steps: Sequence[str]) -> str:
    """All that tells a run on this table from others."""
    choices = state.work.choices
    said = [f"for {target}"] if target else []
    said += [
        f"{word} {some(choices[key])}" for key, word in (("ignore", "without"), ("use", "with")) if choices.get(key)
    ]
    said += [f"{key} {choices[key]}" for key in ("group", "time") if key in choices]
    said += [f"{key.replace('_', ' ')} corrected" for key in state.work.reading]
    return " › ".join([", ".join([name_of(str(state.table)), *said]), *steps])  # noqa: RUF001


@remembered(3)
def table(file: str, reading: Json) -> Table:
    return load_table(Path(file), ReadOptions(**reading)).without_cells()


@remembered(6)
def prepared(file: str, reading: Json, choices: Json, steps: list[str]) -> PreparedTable:
    if not steps:
        return PreparedTable.of(table(file, reading), Choices(**choices))[0]
    before = prepared(file, reading, choices, steps[:-1])
    after = replace(before, aside=set(before.aside), altered=set(before.altered), changes=list(before.changes))
    after.run(steps[-1], 0, None)
    return after


@remembered(16)
def profile(file: str, reading: Json, choices: Json, steps: list[str]) -> ProfileResult:
    if not steps:
        return profile_of(table(file, reading), checked(ProfileOptions, "profile", {"file": file, **choices}))
    after = prepared(file, reading, choices, steps)
    names = after.frame.columns
    has_target = after.target is not None and after.frame[after.target].nunique() > 1
    # The roles were settled before the steps, and are not guessed again.
    roles = {
        "target": after.target if has_target else None,
        "no_target": not has_target,
        "task": "classification" if after.has_classes else "regression",
        "ignore": [name for name in names if name in after.aside],
        "use": [name for name in names if name not in after.aside and name != WEIGHT_COLUMN],
    }
    options = checked(ProfileOptions, "profile", {"file": file, **roles})
    return profile_of(table_of(after.frame.reset_index(drop=True)), options)


@remembered(16)
def is_regression(file: str, reading: Json, choices: Json, steps: list[str]) -> bool:
    """As a run would find it. What a run would refuse about the target or the steps is refused here."""
    return set_up(table(file, reading), Choices(**choices), Preparing(steps)).problem.data.regression


@remembered(2)
def as_mined(file: str, reading: Json, choices: Json, steps: list[str]) -> pd.DataFrame:
    """The rows that a run knows by their places. A join may have dropped some."""
    read = table(file, reading)
    return (set_up(read, Choices(**choices), Preparing(steps)).table if steps else read).frame


def recipe(project: Project, state: State, command: str, **values: Any) -> Recipe:
    """For a command on the current table."""
    file, reading, choices = question(project, state)
    return Recipe.of(
        command, {"files" if command == "compare" else "file": file, "reading": reading, **choices, **values}
    )
