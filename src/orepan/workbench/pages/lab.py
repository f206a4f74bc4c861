"""Watch a tree grow, and edit it."""

from copy import copy
from typing import Any

from fastapi import APIRouter, Response

from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.reports.html import render
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.workbench import tables
from orepan.workbench.pages.model import learners
from orepan.workbench.project import Project, State, Work
from orepan.workbench.views import Asked, download, fields_of, report
from orepan.workflows.edit import apply_edit, editor_for, standing
from orepan.workflows.lab import look_at
from orepan.workflows.mine import Learning
from orepan.workflows.models import write_to
from orepan.workflows.trace import start, traced

router = APIRouter(prefix="/lab")

History = list[dict[str, Any]]


@tables.remembered(12)
def _edited(
    file: str, reading: dict[str, Any], choices: dict[str, Any], tree: dict[str, Any], edits: list[str]
) -> tuple[TreeEditor, Problem, History]:
    if edits:
        before, problem, history = _edited(file, reading, choices, tree, edits[:-1])
        apply_edit(editor := copy(before), edits[-1])
    else:
        problem, learner, _ = start(tables.table(file, reading), file, Choices(**choices), Learning(**tree))
        editor = editor_for(problem, learner, 0)
        history = []
    return editor, problem, [*history, standing(editor, edits[-1] if edits else "as learned")]


@tables.remembered(32)
def _seen(asked: list[Any], edits: list[str], node: int) -> dict[str, Any]:
    editor, problem, history = _edited(*asked, edits)
    return look_at(editor, problem, node if 0 <= node < len(editor.model.tree_) else 0) | {"history": history}


@tables.remembered(2)
def _replay(file: str, reading: dict[str, Any], choices: dict[str, Any], tree: dict[str, Any]) -> str:
    started = start(tables.table(file, reading), file, Choices(**choices), Learning(**tree))
    return render("trace.html", traced(*started))


def _growers(project: Project, state: State) -> dict[str, tuple[str, Any]]:
    offers = learners(project, state.with_work(steps=[]))
    return {name: offer for name, offer in offers.items() if isinstance(offer[1], BaseTree)}


def _question(project: Project, state: State) -> tuple[Any, ...]:
    """A method that does not suit the target gives way to the first that does."""
    growers = _growers(project, state)
    tree = state.work.tree
    return *tables.question(project, state), tree if tree["method"] in growers else {"method": next(iter(growers))}


def _basis(asked: tuple[Any, ...]) -> dict[str, Any]:
    """All that the learned tree rests on, but for the method."""
    editor, problem, _ = _edited(*asked, [])
    parting = {"group": problem.data.groups, "time": problem.data.time}
    return {
        "reading": {key: value for key, value in asked[1].items() if key != "types"},
        "columns": {column.name: column.kind.value for column in editor.model.schema_.columns},
        "target": problem.data.y.name,
        "regression": problem.data.regression,
    } | {key: values.name for key, values in parting.items() if values is not None}


def _edits(asked: tuple[Any, ...], work: Work) -> list[str]:
    """Edits name nodes by number, so they rest while the tree is another."""
    return work.edits if not work.edited_for or work.edited_for == _basis(asked) else []


@router.get("")
def lab(visit: Asked, node: int = 0, view: str = "edit") -> Response:
    project = visit.project
    state = visit.project.state
    if state.table is None:
        return visit.page("empty.html", what="Tree lab")
    try:
        asked = _question(project, state)
        growers = _growers(project, state)
        seen = _seen(asked, edits := _edits(asked, state.work), node)
    except OrepanError as error:
        return visit.page("lab.html", state=state, problem=str(error))
    text, template = growers[method := asked[-1]["method"]]
    form = {"offers": growers, "method": method, "help": text, "fields": fields_of(template, asked[-1].get("settings"))}
    return visit.page("lab.html", state=state, problem=None, view=view, edits=edits, **form, **seen)


@router.get("/node")
def node_panel(visit: Asked, node: int) -> Response:
    asked = _question(visit.project, state := visit.project.state)
    return visit.page("node.html", state=state, **_seen(asked, _edits(asked, state.work), node))


@router.get("/replay")
def replay(visit: Asked) -> Response:
    return report(_replay(*_question(visit.project, visit.project.state)))


@router.get("/model")
def model(visit: Asked) -> Response:
    state = visit.project.state
    asked = _question(visit.project, state)
    tree = copy(_edited(*asked, _edits(asked, state.work))[0].model)
    tree.dialect_ = tables.table(*asked[:2]).dialect
    with visit.project.scratch() as scratch:
        write_to(tree, scratch)
        return download(scratch.read_bytes(), "edited.orepan")


@router.post("/method")
def choose(visit: Asked) -> Response:
    state = visit.state()
    method = visit.form.get("method", "")
    if method not in (growers := _growers(visit.project, state)):
        raise OrepanError(f"The method {quote(method)} does not grow one tree.")
    state = state.with_work(tree={"method": method, "settings": visit.settings(growers[method][1])}, edits=[])
    _edited(*_question(visit.project, state), [])
    visit.project.change(state)
    return visit.go("/lab?view=replay" if visit.form.get("view") == "replay" else "/lab")


@router.post("/edit")
def edit(visit: Asked, node: int) -> Response:
    asked = _question(visit.project, state := visit.state())
    _edited(*asked, edits := [*_edits(asked, state.work), f"{node}:{visit.form.get('test', '')}"])
    visit.project.change(state.with_work(edits=edits, edited_for=_basis(asked)))
    return visit.go(f"/lab?node={node}")


@router.post("/undo")
def undo(visit: Asked) -> Response:
    state = visit.state()
    visit.project.change(state.with_work(edits=[] if "all" in visit.form else state.work.edits[:-1]))
    return visit.go("/lab")
