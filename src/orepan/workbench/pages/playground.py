"""Draw points, and watch a reducer and a classifier work on them."""

import json
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from orepan._json import Json
from orepan.catalog.method import Role
from orepan.commands.playground import work as playground
from orepan.datasets import SHAPES
from orepan.errors import OrepanError
from orepan.workbench import drawings
from orepan.workbench.forms import Field, Offer, fields_of, learner_offers, offers
from orepan.workbench.views import Asked, Visit, patient

router = APIRouter(prefix="/playground")

_FIRST_SHAPE: Json = {"name": "whirl", "points": 400, "noise": 0.05}


@dataclass(frozen=True)
class _Form:
    part: str  # "reducer" or "method"
    name: str
    offers: dict[str, Offer]
    help: str
    fields: list[Field]


def _offers(part: str) -> dict[str, Offer]:
    if part == "reducer":
        return {"": Offer("The classifier learns from all points.", None), **offers(Role.REDUCER)}
    return {
        name: Offer(offer.help, playground.suited(name, offer.template))
        for name, offer in learner_offers(regression=False).items()
    }


def _form(part: str, name: str, settings: dict[str, str] | None = None) -> _Form:
    listed = _offers(part)
    name = name if name in listed else next(iter(listed))
    fields = [own for own in fields_of(listed[name].template, settings) if own.name not in ("keep_classes", "scale")]
    return _Form(part, name, listed, listed[name].help, fields)


@router.get("")
def page(visit: Asked, drawing: str | None = None) -> Response:
    stored = drawings.load(visit.project, drawing) or {
        "points": playground.shape(*_FIRST_SHAPE.values()),
        "shape": _FIRST_SHAPE,
        "method": "knn",
        "reducer": "",
    }
    return visit.page(
        "playground.html",
        points=json.dumps(stored["points"]),
        forms=[_form(part, stored[part], stored.get(f"{part}_settings")) for part in ("reducer", "method")],
        shapes=list(SHAPES),
        shape=stored.get("shape") or _FIRST_SHAPE | {"name": ""},
        drawings=drawings.drawn(visit.project),
        most_points=playground.MOST_POINTS,
        classes=playground.MOST_CLASSES,
    )


@router.get("/form")
def form(visit: Asked) -> Response:
    part = "reducer" if "reducer" in visit.form else "method"
    return visit.page("sliders.html", form=_form(part, visit.form.get(part, "")))


@router.get("/shape")
def shape(name: str, points: int, noise: float) -> Response:
    return JSONResponse(playground.shape(name, points, noise))


def _drawing(visit: Visit) -> Json:
    try:
        drawing: Json = {"points": playground.check_points(json.loads(visit.form.get("points", ""))).tolist()}
    except (json.JSONDecodeError, RecursionError):
        raise OrepanError("The points did not arrive whole. Reload the page.") from None
    for part in ("method", "reducer"):
        drawing[part] = name = _form(part, visit.form.get(part, "")).name
        drawing[f"{part}_settings"] = visit.settings(_offers(part)[name].template, f"{part}.")
    return drawing


@router.post("/save")
def save(visit: Asked) -> Response:
    """It answers with the list of drawings, less this one."""
    shape = {key: visit.form.get(f"shape.{key}", "") for key in _FIRST_SHAPE}
    name = visit.form.get("drawing", "")
    drawings.save(visit.project, name, _drawing(visit) | {"shape": shape if shape["name"] in SHAPES else None})
    if "list" not in visit.form:
        return Response(status_code=204)
    others = {own: text for own, text in drawings.drawn(visit.project).items() if own != name}
    return visit.page("drawings.html", drawings=others)


@router.post("/update")
@patient("Fitting")
def update(visit: Asked) -> Response:
    drawing = _drawing(visit)
    keys = ("points", "method", "method_settings", "reducer", "reducer_settings")
    return JSONResponse(playground.play(*(drawing[key] for key in keys)))
