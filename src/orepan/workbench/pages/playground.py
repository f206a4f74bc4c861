"""Draw points, and watch a reducer and a classifier work on them."""

import json
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from orepan.datasets import SHAPES
from orepan.errors import OrepanError
from orepan.workbench.views import Asked, fields_of
from orepan.workflows import playground
from orepan.workflows.reducers import REDUCERS
from orepan.workflows.registry import methods

router = APIRouter(prefix="/playground")

STORED = "playground.json"


def _offers(part: str) -> dict[str, tuple[str, Any]]:
    if part == "reducer":
        return {"": ("The classifier learns from all points.", None), **REDUCERS}
    return {name: (own.help, own.classifier) for name, own in methods().items() if own.classifier is not None}


def _form(part: str, name: str, settings: dict[str, str] | None = None) -> dict[str, Any]:
    offers = _offers(part)
    name = name if name in offers else next(iter(offers))
    fields = [own for own in fields_of(offers[name][1], settings) if own["name"] not in ("keep_classes", "scale")]
    return {"part": part, "name": name, "offers": offers, "help": offers[name][0], "fields": fields}


@router.get("")
def page(visit: Asked) -> Response:
    usual = {"points": playground.shape("whirl", 400, 0.05), "method": "knn", "reducer": ""}
    stored: dict[str, Any] = usual | (visit.project.read(STORED) or {})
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
        stored: dict[str, Any] = {"points": playground.check_points(json.loads(visit.form.get("points", ""))).tolist()}
    except (json.JSONDecodeError, RecursionError):
        raise OrepanError("The points did not arrive whole. Reload the page.") from None
    for part in ("method", "reducer"):
        stored[part] = name = _form(part, visit.form.get(part, ""))["name"]
        stored[f"{part}_settings"] = visit.settings(_offers(part)[name][1], f"{part}.")
    visit.project.write(STORED, stored)
    return JSONResponse(
        playground.play(
            *(stored[key] for key in ("points", "method", "method_settings", "reducer", "reducer_settings"))
        )
    )
