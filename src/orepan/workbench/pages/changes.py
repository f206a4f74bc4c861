"""Undo and redo, what was removed, and the work that a page waits for."""

import shutil
from dataclasses import replace

from fastapi import APIRouter, Response

from orepan.errors import OrepanError
from orepan.workbench.project import FILES
from orepan.workbench.state import file_of, name_of
from orepan.workbench.views import Asked, Visit

router = APIRouter()


@router.post("/undo")
def undo(visit: Asked) -> Response:
    if (state := visit.state()).undo:
        visit.project.change(state.undone())
    return visit.go(visit.came_from())


@router.post("/redo")
def redo(visit: Asked) -> Response:
    if (state := visit.state()).redo:
        visit.project.change(state.redone())
    return visit.go(visit.came_from())


def _title(visit: Visit, name: str) -> str:
    if name.startswith(FILES):
        return name_of(name)
    status = visit.jobs.status(int(name.rpartition("/")[2]))
    return f"{status['number']}. {status['title']}, on {status['detail']}"


@router.get("/removed")
def removed(visit: Asked) -> Response:
    state = visit.project.state
    return visit.page("removed.html", state=state, removed={name: _title(visit, name) for name in state.removed})


@router.post("/removed/restore")
def restore(visit: Asked) -> Response:
    state = visit.state()
    if (name := visit.form.get("name", "")) not in state.removed:
        raise OrepanError("That has not been removed.")
    restored = replace(state, removed=[own for own in state.removed if own != name])
    visit.project.change(restored, f"bring back {_title(visit, name)}")
    return visit.go("/removed")


@router.post("/removed/empty")
def empty(visit: Asked) -> Response:
    """A file stays while a step or a run still reads it."""
    project = visit.project
    with project.lock:
        state = visit.state()
        works = {table: work for table, work in state.works.items() if file_of(table) not in state.removed}
        numbers = visit.jobs.numbers()
        kept_runs = [number for number in numbers if visit.jobs.folder(number) not in state.removed]
        in_use = {path for number in kept_runs for path in visit.jobs.recipe(number).inputs().values()}
        steps = " ".join(step for work in works.values() for step in work.steps)
        needed = [
            name
            for name in state.removed
            if name in steps or any(path.is_relative_to(project.path(name)) for path in in_use)
        ]
        works |= {table: work for table, work in state.works.items() if file_of(table) in needed}
        # The state comes first: if this is cut short, a file comes back, and nothing points to one that is gone.
        project.change(replace(state, works=works, removed=needed, undo=[], redo=[]))
        for name in set(state.removed).difference(needed):
            if name.startswith(FILES):
                project.path(name).unlink(missing_ok=True)
            else:
                # An empty folder stays, so that the number never means another run.
                shutil.rmtree(project.path(name))
                project.path(name).mkdir()
    return visit.go("/removed")


@router.get("/tasks/{name}")
def wait(visit: Asked, name: str) -> Response:
    task = visit.tasks.find(name)
    if task and task.ended.wait() and task.is_cancelled:
        return visit.page("cancelled.html")
    return Response(headers={"HX-Refresh": "true"})


@router.post("/tasks/{name}/cancel")
def cancel(visit: Asked, name: str) -> Response:
    visit.tasks.cancel(name)
    return Response(status_code=204)
