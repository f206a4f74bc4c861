"""The current table, as read and as prepared. Results are remembered, as a project's files never change."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from orepan._json import Json
from orepan.catalog.steps import moved_step
from orepan.commands.profile.result import ProfileResult
from orepan.commands.profile.work import Options as ProfileOptions
from orepan.commands.profile.work import profile_of
from orepan.commands.recipes import Recipe
from orepan.commands.shared.options import checked
from orepan.commands.shared.preparation import PreparedTable, Preparing
from orepan.commands.shared.setup import set_up
from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, load_table, table_of
from orepan.workbench.project import Project, State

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
    return str(project.path(state.table)), state.work.reading, state.work.choices


def located(project: Project, steps: list[str]) -> list[str]:
    return [moved_step(text, project.path) for text in steps]


@remembered(2)
def table(file: str, reading: Json) -> Table:
    return load_table(Path(file), ReadOptions(**reading))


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


def recipe(project: Project, state: State, command: str, **values: Any) -> Recipe:
    """For a command on the current table."""
    file, reading, choices = question(project, state)
    return Recipe.of(
        command, {"files" if command == "compare" else "file": file, "reading": reading, **choices, **values}
    )
