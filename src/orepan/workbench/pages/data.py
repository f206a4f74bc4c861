"""Add a table, see how it was read, and correct that."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams

from orepan._json import Json
from orepan.commands.profile.result import ProfileResult
from orepan.datasets import SAMPLES
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.options import ReadOptions
from orepan.io.writing import write_as
from orepan.workbench import tables
from orepan.workbench.cells import rows_of
from orepan.workbench.guard import UPLOADS
from orepan.workbench.pages.runs import score_file
from orepan.workbench.views import Asked, Visit

router = APIRouter()

_TEXTS = ("encoding", "separator", "sheet", "table", "decimal", "date_order")


def _profile(file: str, reading: Json, choices: Json) -> tuple[ProfileResult, str | None]:
    """A target that cannot serve is left out, with the reason, so that another can be chosen."""
    try:
        return tables.profile(file, reading, choices, []), None
    except OrepanError as error:
        roles = {key: choices.get(key, []) for key in ("ignore", "use")}
        return tables.profile(file, reading, roles | {"no_target": True}, []), str(error)


@router.get("/data")
def data(visit: Asked) -> Response:
    state = visit.project.state
    found = dict[str, object](profile=None)
    if state.table:
        try:
            asked = tables.question(visit.project, state)
            found["rows"] = rows_of(tables.table(*asked[:2]).frame, 1)
            found["profile"], found["problem"] = _profile(*asked)
        except OrepanError as error:
            found = {"profile": None, "problem": str(error)}
    return visit.page("data.html", state=state, files=visit.project.files(), samples=list(SAMPLES), **found)


@router.get("/data/rows")
def rows(visit: Asked, page: int = 1) -> Response:
    frame = tables.table(*tables.question(visit.project, visit.project.state)[:2]).frame
    return visit.page("rows.html", rows=rows_of(frame, page), source="/data/rows")


def _switch_to(visit: Visit, file: str) -> Response:
    """What was decided about each table is kept for when it is opened again."""
    with visit.project.lock:
        visit.project.change(replace(visit.project.state, table=file))
    return visit.go("/data")


@router.post(UPLOADS)
async def upload(request: Request, name: str, score: int | None = None, aside: bool = False) -> Response:
    """The body is the file. It becomes the table, unless it is to be scored by a run, or kept `aside` for a join."""
    visit = Visit(request, QueryParams())
    with visit.project.scratch() as scratch:
        with scratch.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        stored = await run_in_threadpool(visit.project.add_file, scratch, name)
    if aside:
        return Response(headers={"HX-Refresh": "true"})
    return await run_in_threadpool(
        lambda: _switch_to(visit, stored) if score is None else score_file(visit, score, stored)
    )


@router.post("/data/open")
def choose(visit: Asked) -> Response:
    if (name := visit.form.get("sample")) in SAMPLES:
        with visit.project.scratch() as scratch:
            write_as(SAMPLES[name](), scratch.with_name("sample.csv"), scratch, {})
            return _switch_to(visit, visit.project.add_file(scratch, f"{name}.csv"))
    if (file := visit.form.get("file", "")) not in visit.project.files():
        raise OrepanError(f"There is no file {quote(file)} in the project.")
    return _switch_to(visit, file)


@router.post("/data/reading")
def correct(visit: Asked) -> Response:
    """Decisions about columns are kept, also about those that this reading lacks, as it may be a wrong try."""
    state = visit.state()
    form = visit.form
    reading: Json = {key: form[key] for key in _TEXTS if form.get(key)}
    reading |= {"header": form["header"] == "yes"} if form.get("header") else {}
    reading |= {"missing": [part.strip() for part in form["missing"].split(",")]} if form.get("missing") else {}
    for key in (key for key in ("skip_rows", "skip_last") if form.get(key)):
        if not form[key].isdecimal():
            raise OrepanError(f"The rows to skip must be a whole number, not {quote(form[key])}.")
        reading[key] = int(form[key][:9])
    ReadOptions(**reading)
    file, old, choices = tables.question(visit.project, state)
    names = set(tables.table(file, reading).frame.columns)
    shelved = state.work.shelved
    types = shelved.get("types", {}) | old.get("types", {})
    decided = {key: shelved[key] for key in ("target", "task") if key in shelved and "target" not in choices} | choices
    decided = {key: shelved[key] for key in ("group", "time") if key in shelved} | decided
    decided |= {key: [*shelved.get(key, ()), *choices.get(key, ())] for key in ("ignore", "use")}

    def about(present: bool) -> tuple[dict[str, str], Json]:
        own: Json = {key: [n for n in decided[key] if (n in names) == present] for key in ("ignore", "use")}
        if "target" in decided and (decided["target"] in names) == present:
            own |= {key: decided[key] for key in ("target", "task") if key in decided}
        parting = {key: decided[key] for key in ("group", "time") if key in decided}
        own |= {key: name for key, name in parting.items() if (name in names or name == "none") == present}
        return {name: kind for name, kind in types.items() if (name in names) == present}, own

    here, choices = about(present=True)
    gone, shelved = about(present=False)
    reading |= {"types": here} if here else {}
    visit.project.change(state.with_work(reading=reading, choices=choices, shelved=shelved | {"types": gone}))
    return visit.go("/data")


@router.post("/data/columns")
def assign(visit: Asked) -> Response:
    state = visit.state()
    form = visit.form
    file, reading, old = tables.question(visit.project, state)
    types = dict(reading.get("types", {}))
    choices = {key: list(old.get(key, ())) for key in ("ignore", "use")}
    target = form.get("target")
    for j, column in enumerate(_profile(file, reading, old)[0].columns):
        name = column.name
        used = f"use.{j}" in form
        if form.get(f"type.{j}", column.type) != column.type:
            types[name] = form[f"type.{j}"]
        if f"type.{j}" in form and (name == target or used != (column.role != "set aside")):
            choices = {key: [own for own in names if own != name] for key, names in choices.items()}
            choices["use" if used else "ignore"] += [name] * (name != target)
    reading = reading | ({"types": types} if types else {})
    decided = choices | {key: form[key] for key in ("target", "task", "group", "time") if form.get(key)}
    tables.profile(file, reading, decided, [])
    visit.project.change(state.with_work(reading=reading, choices=decided))
    return visit.go("/data")
