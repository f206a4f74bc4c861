"""Follow a run, read its report, question its model, and take its results away."""

from dataclasses import asdict
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, Response

from orepan.catalog.model_files import load
from orepan.commands.explain.typed_row import ask
from orepan.commands.export.formats import formats_for, suffix_of
from orepan.commands.export.result import ExportResult
from orepan.commands.recipes import Recipe
from orepan.commands.shared.context import Context
from orepan.commands.shared.outputs import MODEL, REPORT
from orepan.data.model import Model
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.workbench.tables import remembered
from orepan.workbench.views import Asked, Visit, download, report

router = APIRouter(prefix="/runs")

_MOST_FIELDS = 200


def _file(visit: Visit, number: int, name: str) -> Path:
    if name not in visit.jobs.status(number).get("files", {}).values():
        raise OrepanError(f"Run {number} has no file {quote(name)}.")
    return visit.project.path(f"{visit.jobs.folder(number)}/{name}")


@remembered(4)
def _model(path: str) -> Model:
    return load(path)


@router.get("/list")
def listed(visit: Asked) -> Response:
    return visit.page("run_list.html", runs=list(map(visit.jobs.status, visit.jobs.numbers())))


@router.get("/beside")
def beside(visit: Asked) -> Response:
    runs = [visit.jobs.status(int(own[:9])) for own in visit.form.getlist("run") if own.isdecimal()]
    if not 2 <= len(runs) <= 4:
        raise OrepanError("Tick two to four runs to see them side by side.")
    return visit.page("beside.html", runs=runs)


@router.get("/{number}")
def run(visit: Asked, number: int) -> Response:
    status = visit.jobs.status(number)
    values = {}
    if "model" in status.get("files", {}):
        model = _model(str(_file(visit, number, MODEL)))
        values = {"columns": model.columns_needed().columns[:_MOST_FIELDS], "exports": formats_for(model)}
    return visit.page("run.html", run=status, **values)


@router.get("/{number}/progress")
def progress(visit: Asked, number: int) -> Response:
    if (status := visit.jobs.status(number))["state"] != "running":
        return Response(headers={"HX-Refresh": "true"})
    return visit.page("progress.html", run=status)


@router.get("/{number}/report")
def show_report(visit: Asked, number: int) -> Response:
    return report(_file(visit, number, REPORT).read_text("utf-8"))


@router.get("/{number}/files/{name}")
def file(visit: Asked, number: int, name: str) -> Response:
    return download(_file(visit, number, name).read_bytes(), name)


@router.get("/{number}/export/{form}")
def export(visit: Asked, number: int, form: str) -> Response:
    """A recipe and its Python name files without folders, to be run where those files are."""
    if form in ("recipe", "code"):
        recipe = visit.jobs.recipe(number).moved(lambda path: Path(path.name))
        return (
            download(recipe.text(None), "recipe.toml") if form == "recipe" else download(recipe.python(), "repeat.py")
        )
    result = Recipe.of("export", {"model": _file(visit, number, MODEL), "to": form}).run(Context())
    assert isinstance(result, ExportResult)
    return download(result.text, f"model{suffix_of(form)}")


@router.post("/{number}/try")
def try_row(visit: Asked, number: int) -> Response:
    model = _model(str(_file(visit, number, MODEL)))
    cells = [visit.form.get(f"cell.{j}", "") for j in range(len(model.columns_needed().columns))]
    return visit.page("answer.html", **asdict(ask(model, cells)))


def score_file(visit: Visit, number: int, stored: str) -> Response:
    recipe = Recipe.of("predict", {"model": _file(visit, number, MODEL), "file": visit.project.path(stored)})
    return visit.go(f"/runs/{visit.jobs.start(recipe, f'score with run {number}', PurePosixPath(stored).name)}")


@router.post("/{number}/{action}")
def act(visit: Asked, number: int, action: str) -> Response:
    actions = {"cancel": visit.jobs.cancel, "retry": visit.jobs.retry, "delete": visit.jobs.delete}
    if action not in actions:
        raise OrepanError(f"A run cannot {quote(action)}.")
    actions[action](number)
    return visit.go("/model" if action == "delete" else f"/runs/{number}")
