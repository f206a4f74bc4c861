"""Watch a tree grow, and edit it."""

from copy import copy
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.model_files import write_to
from orepan.commands.edit.edits import forcing
from orepan.commands.edit.result import AfterEdit
from orepan.commands.edit.work import as_learned, edited, editor_for
from orepan.commands.shared.one_tree import OneTree, one_tree
from orepan.commands.shared.options import Learns, checked
from orepan.commands.trace.work import traced
from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.workbench import tables
from orepan.workbench.cells import rows_of
from orepan.workbench.forms import Offer, fields_of
from orepan.workbench.pages.model import learners
from orepan.workbench.pages.runs import start_run
from orepan.workbench.project import Project
from orepan.workbench.state import State, Work
from orepan.workbench.tree_view import TreeView, look_at
from orepan.workbench.views import Asked, Visit, download, patient, report

router = APIRouter(prefix="/lab")

History = list[AfterEdit]

_NODE_ROWS = 8  # on a page


def _start(file: str, reading: Json, choices: Json, tree: Json) -> OneTree:
    return one_tree(Path(file).name, tables.table(file, reading), checked(Learns, "edit", choices | tree))


@tables.remembered(12)
def _edited(
    file: str, reading: Json, choices: Json, tree: Json, edits: list[str]
) -> tuple[TreeEditor, Problem, History]:
    if not edits:
        start = _start(file, reading, choices, tree)
        editor = editor_for(start)
        return editor, start.problem, [as_learned(editor)]
    before, problem, history = _edited(file, reading, choices, tree, edits[:-1])
    editor = copy(before)
    return editor, problem, [*history, edited(editor, edits[-1])]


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


def _node(visit: Visit, state: State, node: int) -> dict[str, Any]:
    """The tree, and a page of the node's rows with their target first."""
    asked = _question(visit.project, state)
    seen = _seen(asked, _edits(asked, state.work), node)
    frame = tables.table(*asked[:2]).frame
    frame = frame[[seen.target, *frame.columns.drop(seen.target)]]
    rows = rows_of(frame, visit.form, seen.node.rows.tolist(), _NODE_ROWS)
    return vars(seen) | {"state": state, "rows": rows, "source": "/lab/rows", "query": {"node": seen.node.id}}


def grow_ahead(project: Project, state: State) -> None:
    """Work out what the first visit would wait for, and what the Model page needs too."""
    asked = _question(project, state)
    _seen(asked, _edits(asked, state.work), 0)


@router.get("")
@patient("Growing the tree")
def lab(visit: Asked, node: int = 0, view: str = "edit") -> Response:
    project = visit.project
    state = project.state
    if state.table is None:
        return visit.page("empty.html", what="Tree lab")
    try:
        asked = _question(project, state)
        growers = _growers(project, state)
        shown = {"state": state} if view == "replay" and _replay(*asked) else _node(visit, state, node)
    except OrepanError as error:
        return visit.page("lab.html", state=state, problem=str(error))
    tree = asked[-1]
    offer = growers[tree["method"]]
    fields = fields_of(offer.template, tree.get("settings"))
    form = {"offers": growers, "method": tree["method"], "help": offer.help, "fields": fields}
    edits = [] if view == "replay" else _edits(asked, state.work)
    return visit.page("lab.html", problem=None, view=view, edits=edits, **form, **shown)


@router.get("/node")
@patient("Trying every column")
def node_panel(visit: Asked, node: int) -> Response:
    return visit.page("node.html", **_node(visit, visit.shown(), node))


@router.get("/rows")
@patient("Finding the rows")
def node_rows(visit: Asked, node: int) -> Response:
    return visit.page("rows.html", **_node(visit, visit.shown(), node))


@router.get("/replay")
def replay(visit: Asked) -> Response:
    return report(_replay(*_question(visit.project, visit.shown())))


@router.get("/model")
@patient("Growing the tree")
def model(visit: Asked) -> Response:
    state = visit.shown()
    asked = _question(visit.project, state)
    tree = copy(_edited(*asked, _edits(asked, state.work))[0].model)
    tree.dialect_ = tables.table(*asked[:2]).dialect
    with visit.project.scratch() as scratch:
        write_to(tree, scratch)
        return download(scratch.read_bytes(), "edited.orepan")


@router.post("/keep")
@patient("Growing the tree")
def keep(visit: Asked) -> Response:
    """As a run, the tree can answer rows, score files, and be exported and compared."""
    state = visit.shown()
    asked = _question(visit.project, state)
    edits = _edits(asked, state.work)
    tree = asked[-1]
    target = str(_edited(*asked, [])[1].data.y.name)
    recipe = tables.recipe(visit.project, state, "edit", **tree, edits=edits)
    title = f"{tree['method']} with {count(len(edits), 'edit')}"
    return start_run(visit, recipe, title, tables.described(state, target, []))


@router.post("/method")
@patient("Growing the tree")
def choose(visit: Asked) -> Response:
    state = visit.state()
    method = visit.form.get("method", "")
    if method not in (growers := _growers(visit.project, state)):
        raise OrepanError(f"The method {quote(method)} does not grow one tree.")
    what = "grow anew" + f", which dropped {count(len(state.work.edits), 'edit')}" * bool(state.work.edits)
    state = state.with_work(tree={"method": method, "settings": visit.settings(growers[method].template)}, edits=[])
    _edited(*_question(visit.project, state), [])
    visit.project.change(state, what)
    return visit.go("/lab?view=replay" if visit.form.get("view") == "replay" else "/lab")


@router.post("/edit")
@patient("Growing the branches")
def edit(visit: Asked, node: int) -> Response:
    """`test` is cut, regrow or a test. `force` is always a test, even on a column named cut."""
    asked = _question(visit.project, state := visit.state())
    test = forcing(visit.form["force"]) if "force" in visit.form else visit.form.get("test", "")
    history = _edited(*asked, edits := [*_edits(asked, state.work), f"{node}:{test}"])[2]
    visit.project.change(state.with_work(edits=edits, edited_for=_basis(asked)), history[-1].in_words)
    return visit.go(f"/lab?node={node}")


@router.post("/undo")
def undo(visit: Asked) -> Response:
    state = visit.state()
    edits, what = ([], "drop the edits") if "all" in visit.form else (state.work.edits[:-1], "take off the last edit")
    visit.project.change(state.with_work(edits=edits), what)
    return visit.go("/lab")
