"""Build a chain of steps, and see what each does."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import kind_of
from orepan.io.writing import format_for, write_as
from orepan.workbench import tables
from orepan.workbench.pages.data import rows_of
from orepan.workbench.project import Project, State
from orepan.workbench.views import Asked, download, fields_of
from orepan.workflows.bench import Bench, as_written
from orepan.workflows.steps import STEPS, build_step, join_step, split_step

router = APIRouter()

_MOST_CHANGED = 12


def _bench(project: Project, state: State) -> Bench:
    return tables.bench(*tables.question(project, state), tables.located(project, state.work.steps))


@router.get("/prepare")
def prepare(visit: Asked, step: str = "fill") -> Response:
    project = visit.project
    state = visit.project.state
    if state.table is None:
        return visit.page("empty.html", what="Prepare")
    groups = {group: [name for name, _ in own] for group, own in groupby(STEPS.items(), lambda pair: pair[1].group)}
    try:
        asked = tables.question(project, state)
        steps = tables.located(project, state.work.steps)
        bench = _bench(project, state)
        before = tables.profile(*asked, steps[:-1])
        after = tables.profile(*asked, steps)
    except OrepanError as error:
        return visit.page("prepare.html", state=state, problem=str(error))

    def changed(own: dict, other: dict) -> dict:
        known = {column["name"]: (column.get("histogram"), column["missing"]) for column in other["columns"]}
        differing = [c for c in own["columns"] if known.get(c["name"]) != (c.get("histogram"), c["missing"])]
        return own | {"columns": differing[:_MOST_CHANGED]}

    return visit.page(
        "prepare.html",
        state=state,
        problem=None,
        groups=groups,
        changes=bench.changes,
        held_out=bench.held_out is not None,
        before=changed(before, after),
        after=changed(after, before),
        rows=rows_of(bench.frame, 1),
        **_form(project, bench, step if step in STEPS else "fill"),
    )


def _form(project: Project, bench: Bench, name: str) -> dict:
    if name not in STEPS:
        raise OrepanError(f"There is no step {quote(name)}.")
    offer = STEPS[name]
    kinds = getattr(STEPS[name].template, "suits", None)
    columns = [
        own for own, values in bench.frame.items() if own != WEIGHT_COLUMN and (not kinds or kind_of(values) in kinds)
    ]
    fields = [field | ({"picks": False} if name == "aggregate" else {}) for field in fields_of(offer.template)]
    return {"step": name, "help": offer.help, "fields": fields, "columns": columns, "files": project.files()}


@router.get("/prepare/form")
def form(visit: Asked, step: str) -> Response:
    return visit.page("step.html", **_form(visit.project, _bench(visit.project, visit.project.state), step))


@router.get("/prepare/rows")
def rows(visit: Asked, page: int = 1) -> Response:
    return visit.page(
        "rows.html", rows=rows_of(_bench(visit.project, visit.project.state).frame, page), source="/prepare/rows"
    )


@router.post("/prepare/steps")
def add(visit: Asked) -> Response:
    state = visit.state()
    name = visit.form.get("step", "")
    if name not in STEPS:
        raise OrepanError(f"There is no step {quote(name)}.")
    settings = visit.settings(STEPS[name].template)
    if name == "aggregate" and "columns" in settings:  # They are the other table's, and so are typed.
        settings["columns"] = visit.form["set.columns"]
    state = state.with_work(steps=[*state.work.steps, join_step(name, settings)])
    _bench(visit.project, state)
    visit.project.change(state)
    return visit.go(f"/prepare?step={name}")


@router.post("/prepare/undo")
def undo(visit: Asked) -> Response:
    state = visit.state()
    visit.project.change(state.with_work(steps=state.work.steps[:-1]))
    return visit.go("/prepare")


def _write(project: Project, state: State, name: str, held_out: bool, scratch: Path) -> None:
    bench = _bench(project, state)
    table = tables.table(*tables.question(project, state)[:2])
    frame = bench.held_out if held_out and bench.held_out is not None else bench.frame
    as_text = format_for(Path(name)) == "delimited"
    write_as(as_written(frame, table, bench.aside - bench.altered, as_text), Path(name), scratch, {})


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
    bench = _bench(project, state)
    wanted = state.work.choices.get("use", ())
    for text, step in zip(state.work.steps, tables.located(project, state.work.steps), strict=True):
        if STEPS[split_step(step)[0]].group == "reducers" or getattr(
            build_step(step, False, 0, None), "supervised", False
        ):
            raise OrepanError(
                f"{quote(text)} has seen every row's target, so scores on the result would flatter. Keep it as a step."
            )
    with project.scratch() as scratch:
        _write(project, state, name := f"{Path(str(state.table)).stem}-prepared.parquet", False, scratch)
        state = replace(state, table=project.add_file(scratch, name))
    names = set(bench.frame.columns)
    choices: dict[str, Any] = {"ignore": sorted(bench.aside & names), "use": sorted(names & set(wanted) - bench.aside)}
    if bench.target:
        choices |= {"target": bench.target, "task": "classification" if bench.has_classes else "regression"}
    project.change(state.with_work(choices=choices))
    return visit.go("/data")
