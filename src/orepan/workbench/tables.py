"""The current table, as read and as prepared. Results are remembered, as a project's files never change."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, load_table, table_of
from orepan.workbench.project import Project, State
from orepan.workflows.bench import Bench, Preparing
from orepan.workflows.problems import set_up
from orepan.workflows.profile import Question, profile_of
from orepan.workflows.recipes import Recipe, moved_step

Result = TypeVar("Result")


def remembered(most: int) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """`lru_cache`, for arguments that are plain data."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        cached = lru_cache(most)(lambda key: function(*json.loads(key)))
        return wraps(function)(lambda *arguments: cached(json.dumps(arguments)))

    return decorate


def question(project: Project, state: State) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The file, how to read it, and the roles of its columns: what every result rests on."""
    if state.table is None:
        raise OrepanError("There is no table yet. Add one on the Data page.")
    return str(project.path(state.table)), state.work.reading, state.work.choices


def located(project: Project, steps: list[str]) -> list[str]:
    return [moved_step(text, project.path) for text in steps]


@remembered(2)
def table(file: str, reading: dict[str, Any]) -> Table:
    return load_table(Path(file), ReadOptions(**reading))


@remembered(6)
def bench(file: str, reading: dict[str, Any], choices: dict[str, Any], steps: list[str]) -> Bench:
    if not steps:
        return Bench.of(table(file, reading), Choices(**choices))[0]
    before = bench(file, reading, choices, steps[:-1])
    after = replace(before, aside=set(before.aside), altered=set(before.altered), changes=list(before.changes))
    after.run(steps[-1], 0, None)
    return after


@remembered(16)
def profile(file: str, reading: dict[str, Any], choices: dict[str, Any], steps: list[str]) -> dict[str, Any]:
    if not steps:
        return profile_of(table(file, reading), Choices(**choices), Question())
    done = bench(file, reading, choices, steps)
    task = "classification" if done.has_classes else "regression"
    names = done.frame.columns
    usable = done.target is not None and done.frame[done.target].nunique() > 1
    inputs = [name for name in names if name not in done.aside and name != WEIGHT_COLUMN]
    roles = Choices(done.target if usable else None, task, [n for n in names if n in done.aside], inputs, not usable)
    return profile_of(table_of(done.frame.reset_index(drop=True)), roles, Question())


@remembered(16)
def is_regression(file: str, reading: dict[str, Any], choices: dict[str, Any], steps: list[str]) -> bool:
    """As a run would find it. What a run would refuse about the target or the steps is refused here."""
    return set_up(table(file, reading), Choices(**choices), Preparing(steps)).problem.data.regression


def recipe(project: Project, state: State, command: str, **values: Any) -> Recipe:
    """For a command on the current table."""
    file, reading, choices = question(project, state)
    return Recipe.of(
        command, {"files" if command == "compare" else "file": file, "reading": reading, **choices, **values}
    )
