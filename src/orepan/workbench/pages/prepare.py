"""Build a chain of steps, and see what each does."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.method import Method, Role
from orepan.catalog.registry import methods
from orepan.catalog.steps import build_step, join_step, split_step
from orepan.commands.profile.result import ProfileResult
from orepan.commands.shared.preparation import PreparedTable, as_written
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import kind_of
from orepan.io.writing import format_for, write_as
from orepan.prepare.base import Step
from orepan.workbench import tables
from orepan.workbench.cells import rows_of
from orepan.workbench.forms import fields_of
from orepan.workbench.project import Project, State
from orepan.workbench.views import Asked, download

router = APIRouter()

_MOST_CHANGED = 12


def _prepared(project: Project, state: State) -> PreparedTable:
    return tables.prepared(*tables.question(project, state), tables.located(project, state.work.steps))


@router.get("/prepare")
def prepare(visit: Asked, step: str = "fill") -> Response:
    project = visit.project
    state = visit.project.state
    if state.table is None:
        return visit.page("empty.html", what="Prepare")
    groups = {
        group: [name for name, _ in own]
        for group, own in groupby(methods(Role.STEP).items(), lambda pair: pair[1].group)
    }
    try:
        asked = tables.question(project, state)
        steps = tables.located(project, state.work.steps)
        result = _prepared(project, state)
        before = tables.profile(*asked, steps[:-1])
        after = tables.profile(*asked, steps)
    except OrepanError as error:
        return visit.page("prepare.html", state=state, problem=str(error))

    return visit.page(
        "prepare.html",
        state=state,
        problem=None,
        groups=groups,
        changes=result.changes,
        held_out=result.held_out is not None,
        before=_changed(before, after),
        after=_changed(after, before),
        rows=rows_of(result.frame, 1),
        **_form(project, result, step if step in methods(Role.STEP) else "fill"),
    )


def _changed(own: ProfileResult, other: ProfileResult) -> ProfileResult:
    """With only the columns that are not the same in the `other`."""
    known = {column.name: (column.histogram, column.missing) for column in other.columns}
    differing = [column for column in own.columns if known.get(column.name) != (column.histogram, column.missing)]
    return replace(own, columns=differing[:_MOST_CHANGED])


def _step(name: str) -> Method:
    if name not in methods(Role.STEP):
        raise OrepanError(f"There is no step {quote(name)}.")
    return methods(Role.STEP)[name]


def _form(project: Project, table: PreparedTable, name: str) -> dict[str, object]:
    method = _step(name)
    kinds = method.estimator.suits if isinstance(method.estimator, Step) else None
    columns = [
        own for own, values in table.frame.items() if own != WEIGHT_COLUMN and (not kinds or kind_of(values) in kinds)
    ]
    fields = fields_of(method.estimator)
    if name == "aggregate":  # Its columns are the other table's, and so are typed.
        fields = [replace(field, picks=False) for field in fields]
    return {"step": name, "help": method.help, "fields": fields, "columns": columns, "files": project.files()}


@router.get("/prepare/form")
def form(visit: Asked, step: str) -> Response:
    return visit.page("step.html", **_form(visit.project, _prepared(visit.project, visit.project.state), step))


@router.get("/prepare/rows")
def rows(visit: Asked, page: int = 1) -> Response:
    return visit.page(
        "rows.html", rows=rows_of(_prepared(visit.project, visit.project.state).frame, page), source="/prepare/rows"
    )


@router.post("/prepare/steps")
def add(visit: Asked) -> Response:
    state = visit.state()
    name = visit.form.get("step", "")
    settings = visit.settings(_step(name).estimator)
    if name == "aggregate" and "columns" in settings:  # They are the other table's, and so are typed.
        settings["columns"] = visit.form["set.columns"]
    state = state.with_work(steps=[*state.work.steps, join_step(name, settings)])
    _prepared(visit.project, state)
    visit.project.change(state)
    return visit.go(f"/prepare?step={name}")


@router.post("/prepare/undo")
def undo(visit: Asked) -> Response:
    state = visit.state()
    visit.project.change(state.with_work(steps=state.work.steps[:-1]))
    return visit.go("/prepare")


def _write(project: Project, state: State, name: str, held_out: bool, scratch: Path) -> None:
    result = _prepared(project, state)
    table = tables.table(*tables.question(project, state)[:2])
    frame = result.held_out if held_out and result.held_out is not None else result.frame
    cells = as_written(frame, table, result.aside - result.altered, format_for(Path(name)))
    write_as(cells, Path(name), scratch, {})


@router.get("/prepare/download")
def save(visit: Asked, format: str = "csv", held_out: bool = False) -> Response:
    state = visit.project.state
    name = f"{Path(state.table or '').stem}-{'held-out' if held_out else 'prepared'}.{format}"
    with visit.project.scratch() as scratch:
        _write(visit.project, state, name, held_out, scratch)
        return download(scratch.read_bytes(), name)


@router.post("/prepare/adopt")
def adopt(visit: Asked) -> Response:
    """The result becomes a table of its own, for clustering or the tree lab."""
    project = visit.project
    state = visit.state()
    result = _prepared(project, state)
    wanted = state.work.choices.get("use", ())
    for text, step in zip(state.work.steps, tables.located(project, state.work.steps), strict=True):
        built = build_step(step, False, 0, None)
        if split_step(step)[0].role == Role.REDUCER or (isinstance(built, Step) and built.supervised):
            raise OrepanError(
                f"{quote(text)} has seen every row's target, so scores on the result would flatter. Keep it as a step."
            )
    with project.scratch() as scratch:
        _write(project, state, name := f"{Path(str(state.table)).stem}-prepared.parquet", False, scratch)
        state = replace(state, table=project.add_file(scratch, name))
    names = set(result.frame.columns)
    choices: Json = {"ignore": sorted(result.aside & names), "use": sorted(names & set(wanted) - result.aside)}
    if result.target:
        choices |= {"target": result.target, "task": "classification" if result.has_classes else "regression"}
    project.change(state.with_work(choices=choices))
    return visit.go("/data")
