"""Watch a tree grow, and edit it."""

from copy import copy
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.model_files import write_to
from orepan.commands.edit.edits import apply_edit
from orepan.commands.edit.result import AfterEdit
from orepan.commands.edit.work import after_edit, editor_for
from orepan.commands.shared.one_tree import OneTree, one_tree
from orepan.commands.shared.options import Learns, checked
from orepan.commands.trace.work import traced
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.workbench import tables
from orepan.workbench.forms import Offer, fields_of
from orepan.workbench.pages.model import learners
from orepan.workbench.project import Project, State, Work
from orepan.workbench.tree_view import TreeView, look_at
from orepan.workbench.views import Asked, download, report

router = APIRouter(prefix="/lab")

History = list[AfterEdit]


def _start(file: str, reading: Json, choices: Json, tree: Json) -> OneTree:
    return one_tree(Path(file).name, tables.table(file, reading), checked(Learns, "edit", choices | tree))


@tables.remembered(12)
def _edited(
    file: str, reading: Json, choices: Json, tree: Json, edits: list[str]
) -> tuple[TreeEditor, Problem, History]:
    if edits:
        before, problem, history = _edited(file, reading, choices, tree, edits[:-1])
        apply_edit(editor := copy(before), edits[-1])
    else:
        start = _start(file, reading, choices, tree)
        problem = start.problem
        editor = editor_for(start)
        history = []
    return editor, problem, [*history, after_edit(editor, edits[-1] if edits else "as learned")]


@tables.remembered(32)
def _seen(asked: list[Any], edits: list[str], node: int) -> TreeView:
    editor, problem, history = _edited(*asked, edits)
    return look_at(editor, problem, node if 0 <= node < len(editor.model.tree_) else 0, history)


@tables.remembered(2)
def _replay(file: str, reading: Json, choices: Json, tree: Json) -> str:
    return traced(_start(file, reading, choices, tree)).to_html()


def _growers(project: Project, state: State) -> dict[str, Offer]:
    offers = learners(project, state.with_work(steps=[]))
    return {name: offer for name, offer in offers.items() if isinstance(offer.template, BaseTree)}


def _question(project: Project, state: State) -> tuple[Any, ...]:
    """A method that does not suit the target gives way to the first that does."""
    growers = _growers(project, state)
    tree = state.work.tree
    return *tables.question(project, state), tree if tree["method"] in growers else {"method": next(iter(growers))}


def _basis(asked: tuple[Any, ...]) -> Json:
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
    tree = asked[-1]
    offer = growers[tree["method"]]
    fields = fields_of(offer.template, tree.get("settings"))
    form = {"offers": growers, "method": tree["method"], "help": offer.help, "fields": fields}
    return visit.page("lab.html", state=state, problem=None, view=view, edits=edits, **form, **vars(seen))


@router.get("/node")
def node_panel(visit: Asked, node: int) -> Response:
    asked = _question(visit.project, state := visit.project.state)
    return visit.page("node.html", state=state, **vars(_seen(asked, _edits(asked, state.work), node)))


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
    state = state.with_work(tree={"method": method, "settings": visit.settings(growers[method].template)}, edits=[])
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
