"""Follow a run, read its report, score a file with it, and take its results away."""

from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter, Response
from sklearn.base import is_classifier

from orepan._json import Json
from orepan.catalog.model_files import load
from orepan.commands.export.formats import formats_for, reasons_against, suffix_of
from orepan.commands.export.result import ExportResult
from orepan.commands.predict.top import Top
from orepan.commands.recipes import Recipe
from orepan.commands.shared.context import Context
from orepan.data.classifier import decision_of
from orepan.data.model import Model
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.values import label
from orepan.workbench import tables
from orepan.workbench.jobs import SIDE_BY_SIDE
from orepan.workbench.state import name_of
from orepan.workbench.views import Asked, Visit, download, patient, report
from orepan.workbench.wording import reworded

router = APIRouter(prefix="/runs")

_MODELS = ("model", "scorecard")  # the roles of files


def _file(visit: Visit, number: int, role: str) -> Path:
    name = visit.jobs.status(number).get("files", {}).get(role)
    if name is None:
        raise OrepanError(f"Run {number} has no {role}.")
    return visit.project.path(f"{visit.jobs.folder(number)}/{name}")


@tables.remembered(8)
def _model(path: str) -> Model:
    return load(path)


def _role(visit: Visit) -> str:
    """Which of a run's models the form speaks of."""
    return "scorecard" if visit.form.get("of") == "scorecard" else "model"


def model_of(visit: Visit, number: int, role: str | None = None) -> Model:
    return _model(str(_file(visit, number, role or _role(visit))))


@tables.remembered(8)
def _exports(path: str) -> tuple[list[str], dict[str, str]]:
    return formats_for(_model(path)), reasons_against(_model(path))


def listed_runs(visit: Visit) -> list[Json]:
    removed = visit.project.state.removed
    return [visit.jobs.status(number) for number in visit.jobs.numbers() if visit.jobs.folder(number) not in removed]


def start_run(visit: Visit, recipe: Recipe, title: str, detail: str, **more: object) -> Response:
    number = visit.jobs.start(recipe, {"title": title, "detail": detail, **more}, visit.form.get("shown", ""))
    return visit.go(f"/runs/{number}")


def page_of_run(visit: Visit, number: int, template: str, /, **values: object) -> Response:
    """With what every page of a run has at its side."""
    state = visit.project.state
    status = visit.jobs.status(number)
    roles = [role for role in _MODELS if role in status.get("files", {})]
    shared: Json = {"run": status, "roles": roles, "is_removed": visit.jobs.folder(number) in state.removed}
    if status["state"] == "done":
        recipe = visit.jobs.recipe(number)
        shared["inputs"] = list(recipe.inputs())
        shared["has_joins"] = any(step.startswith(("join", "aggregate")) for step in recipe.values().get("steps", ()))
    if roles:
        model = model_of(visit, number, "model")
        shared |= {
            "columns": model.columns_needed().columns,
            "classes": list(map(label, model.classes_)) if is_classifier(model) else [],
            "positive": decision_of(model).positive,
            "exports": {role: _exports(str(_file(visit, number, role))) for role in roles},
            "tables": tables.all_tables(visit.project, state),
            "asked": visit.form,
        }
    return visit.page(template, state=state, **shared, **values)


@router.get("/list")
def listed(visit: Asked) -> Response:
    return visit.page("run_list.html", runs=listed_runs(visit))


@router.get("/beside")
def beside(visit: Asked) -> Response:
    runs = [visit.jobs.status(int(own[:9])) for own in visit.form.getlist("run") if own.isdecimal()]
    if not 2 <= len(runs) <= 4:
        raise OrepanError("Tick two to four runs to see them side by side.")
    return visit.page("beside.html", runs=runs)


@router.get("/{number}")
@patient("Opening the run")
def run(visit: Asked, number: int) -> Response:
    return page_of_run(visit, number, "run.html", framed="report")


@router.get("/{number}/rivals")
@patient("Opening the run")
def rivals(visit: Asked, number: int) -> Response:
    return page_of_run(visit, number, "run.html", framed="side-by-side")


@router.get("/{number}/progress")
def progress(visit: Asked, number: int) -> Response:
    if (status := visit.jobs.status(number))["state"] != "running":
        return Response(headers={"HX-Refresh": "true"})
    return visit.page("progress.html", run=status)


@router.get("/{number}/report")
def show_report(visit: Asked, number: int) -> Response:
    return report(_file(visit, number, "report").read_text("utf-8"))


@router.get("/{number}/side-by-side")
def show_side_by_side(visit: Asked, number: int) -> Response:
    if SIDE_BY_SIDE not in visit.jobs.status(number).get("extras", ()):
        raise OrepanError(f"Run {number} has only one model.")
    return report(visit.project.path(f"{visit.jobs.folder(number)}/{SIDE_BY_SIDE}").read_text("utf-8"))


@router.get("/{number}/files/{name}")
def file(visit: Asked, number: int, name: str) -> Response:
    roles = {own: role for role, own in visit.jobs.status(number).get("files", {}).items()}
    if name not in roles:
        raise OrepanError(f"Run {number} has no file {quote(name)}.")
    path = _file(visit, number, roles[name])
    return download(reworded(path.read_text("utf-8")) if roles[name] == "report" else path.read_bytes(), name)


@router.get("/{number}/inputs/{name}")
def input_file(visit: Asked, number: int, name: str) -> Response:
    if (path := visit.jobs.recipe(number).inputs().get(name)) is None:
        raise OrepanError(f"Run {number} has read no file {quote(name)}.")
    return download(path.read_bytes(), path.name)


@router.get("/{number}/export/{form}")
@patient("Writing the export")
def export(visit: Asked, number: int, form: str) -> Response:
    """A recipe names its files without folders, to lie beside them. The code finds them in the project."""
    if form == "recipe":
        return download(visit.jobs.recipe(number).moved(lambda path: Path(path.name)).text(None), "recipe.toml")
    if form == "code":
        return download(visit.jobs.recipe(number).python(), "repeat.py")
    role = _role(visit)
    result = Recipe.of("export", {"model": _file(visit, number, role), "to": form}).run(Context())
    assert isinstance(result, ExportResult)
    return download(result.text, f"{role}{suffix_of(form)}")


def score_table(visit: Visit, number: int, table: str) -> Response:
    """The table is read with its own corrections."""
    role = _role(visit)
    file, reading = tables.source_of(visit.project, visit.project.state, table)
    top = visit.form.get("top", "").strip() or None
    if top:
        Top.parse(top)  # It is refused at the form, and leaves no failed run.
    values = {"model": _file(visit, number, role), "file": file, "reading": reading, "top": top}
    values |= {"positive": visit.form.get("positive") or None, "reasons": top is not None}
    title = f"{f'top {top}' if top else 'score'} with {'the scorecard of ' * (role == 'scorecard')}run {number}"
    return start_run(visit, Recipe.of("predict", values), title, name_of(table))


@router.post("/{number}/score")
def score(visit: Asked, number: int) -> Response:
    table = tables.checked_table(visit.project, visit.project.state, visit.form.get("table", ""))
    return score_table(visit, number, table)


@router.post("/{number}/cancel")
def cancel(visit: Asked, number: int) -> Response:
    visit.jobs.cancel(number)
    return visit.go(f"/runs/{number}")


@router.post("/{number}/retry")
def retry(visit: Asked, number: int) -> Response:
    visit.jobs.retry(number)
    return visit.go(f"/runs/{number}")


@router.post("/{number}/delete")
def remove(visit: Asked, number: int) -> Response:
    with visit.project.lock:
        visit.jobs.cancel(number)
        state = visit.project.state
        if (folder := visit.jobs.folder(number)) not in state.removed:
            visit.project.change(replace(state, removed=[*state.removed, folder]), f"remove run {number}")
    return visit.go("/model")
