"""Draw points, and watch a reducer and a classifier work on them."""

import json
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from orepan._json import Json
from orepan.catalog.method import Role
from orepan.datasets import SHAPES
from orepan.errors import OrepanError
from orepan.workbench import playground
from orepan.workbench.forms import Field, Offer, fields_of, learner_offers, offers
from orepan.workbench.views import Asked

router = APIRouter(prefix="/playground")

STORED = "playground.json"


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
    return learner_offers(regression=False)


def _form(part: str, name: str, settings: dict[str, str] | None = None) -> _Form:
    listed = _offers(part)
    name = name if name in listed else next(iter(listed))
    fields = [own for own in fields_of(listed[name].template, settings) if own.name not in ("keep_classes", "scale")]
    return _Form(part, name, listed, listed[name].help, fields)


@router.get("")
def page(visit: Asked) -> Response:
    usual = {"points": playground.shape("whirl", 400, 0.05), "method": "knn", "reducer": ""}
    stored: Json = usual | (visit.project.read(STORED) or {})
    forms = [_form(part, stored[part], stored.get(f"{part}_settings")) for part in ("reducer", "method")]
    limits = {"most_points": playground.MOST_POINTS, "classes": playground.MOST_CLASSES}
    return visit.page(
        "playground.html", points=json.dumps(stored["points"]), forms=forms, shapes=list(SHAPES), **limits
    )


@router.get("/form")
def form(visit: Asked) -> Response:
    part = "reducer" if "reducer" in visit.form else "method"
    return visit.page("sliders.html", form=_form(part, visit.form.get(part, "")))


@router.get("/shape")
def shape(name: str, points: int, noise: float) -> Response:
    return JSONResponse(playground.shape(name, points, noise))


@router.post("/update")
def update(visit: Asked) -> Response:
    try:
        stored: Json = {"points": playground.check_points(json.loads(visit.form.get("points", ""))).tolist()}
    except (json.JSONDecodeError, RecursionError):
        raise OrepanError("The points did not arrive whole. Reload the page.") from None
    for part in ("method", "reducer"):
        stored[part] = name = _form(part, visit.form.get(part, "")).name
        stored[f"{part}_settings"] = visit.settings(_offers(part)[name].template, f"{part}.")
    visit.project.write(STORED, stored)
    return JSONResponse(
        playground.play(
            *(stored[key] for key in ("points", "method", "method_settings", "reducer", "reducer_settings"))
        )
    )
