"""Add files to the project, choose among them and their sheets, and remove them."""

from dataclasses import replace
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from orepan.datasets import SAMPLES
from orepan.errors import OrepanError
from orepan.io.writing import write_as
from orepan.workbench import tables
from orepan.workbench.guard import UPLOADS
from orepan.workbench.pages.runs import score_table
from orepan.workbench.state import file_of, name_of
from orepan.workbench.views import Asked, Visit, patient

router = APIRouter()


def _switch_to(visit: Visit, table: str) -> Response:
    """What was decided about each table is kept for when it is opened again."""
    with visit.project.lock:
        visit.project.change(replace(visit.project.state, table=table))
    return visit.go("/data")


@router.post(UPLOADS)
async def upload(request: Request, name: str, score: int | None = None, aside: bool = False) -> Response:
    """The body is the file. It becomes the table, unless it is to be scored by a run, or kept `aside` for a join."""
    visit = Visit(request, request.query_params)
    with visit.project.scratch() as scratch:
        with scratch.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        stored = await run_in_threadpool(visit.project.add_file, scratch, name)
    return await run_in_threadpool(_use, visit, stored, score, aside)


def _use(visit: Visit, stored: str, score: int | None, aside: bool) -> Response:
    if not aside and score is None:
        return _switch_to(visit, stored)
    first, *others = tables.tables_in(visit.project, visit.project.state, stored)
    if score is None:
        return Response(first, media_type="text/plain")
    if others:  # The user must say which sheet.
        asked = {key: visit.form.get(key, "") for key in ("of", "top", "positive")}
        return visit.go(f"/runs/{score}?{urlencode({'choose': first} | asked)}")
    return score_table(visit, score, first)


@router.post("/data/open")
@patient("Opening the table")
def choose(visit: Asked) -> Response:
    project = visit.project
    if (name := visit.form.get("sample")) in SAMPLES:
        with project.scratch() as scratch:
            write_as(SAMPLES[name](), scratch.with_name("sample.csv"), scratch, {})
            return _switch_to(visit, project.add_file(scratch, f"{name}.csv"))
    return _switch_to(visit, tables.checked_table(project, project.state, visit.form.get("file", "")))


@router.post("/data/remove")
def remove(visit: Asked) -> Response:
    state = visit.state()
    if (file := visit.form.get("file", "")) not in visit.project.files():
        raise OrepanError("There is no such file in the project.")
    table = None if file_of(state.table or "") == file else state.table
    visit.project.change(replace(state, table=table, removed=[*state.removed, file]), f"remove {name_of(file)}")
    return visit.go("/data")
