"""Put a run's model to work: try a row, add up a scorecard, move the cut-off, and open a segment."""

from pathlib import Path

import pandas as pd
from fastapi import APIRouter, Response

from orepan.commands.explain.typed_row import ask, card_of
from orepan.commands.mine.evidence import Evidence, cost_at, cutoff_at
from orepan.commands.recipes import Recipe
from orepan.data.model import Model
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.workbench import tables
from orepan.workbench.cells import rows_of
from orepan.workbench.jobs import EVIDENCE
from orepan.workbench.pages.runs import model_of, page_of_run, start_run
from orepan.workbench.views import Asked, Visit, patient

router = APIRouter(prefix="/runs/{number}")

_FLAGGED_ROWS = 10  # on a page


@tables.remembered(4)
def _load(path: str) -> Evidence:
    return Evidence.load(Path(path))


def _evidence(visit: Visit, number: int) -> Evidence:
    if EVIDENCE not in visit.jobs.status(number).get("extras", ()):
        raise OrepanError(f"Run {number} has kept no answers for its rows. Run it anew on the Model page.")
    return _load(str(visit.project.path(f"{visit.jobs.folder(number)}/{EVIDENCE}")))


def _rows_of_run(visit: Visit, number: int) -> pd.DataFrame:
    """The table as the run saw it, whatever has been decided about it since."""
    values = visit.jobs.recipe(number).values()
    choices = {key: values[key] for key in ("target", "task", "ignore", "use", "group", "time") if key in values}
    return tables.as_mined(str(values["file"].path), values.get("reading", {}), choices, list(values.get("steps", ())))


def _answer(visit: Visit, model: Model) -> dict[str, object]:
    cells = [visit.form.get(f"cell.{j}", "") for j in range(len(model.columns_needed().columns))]
    return vars(ask(model, cells))


@router.post("/try")
@patient("Answering")
def try_row(visit: Asked, number: int) -> Response:
    return visit.page("answer.html", **_answer(visit, model_of(visit, number)))


def _card_model(visit: Visit, number: int) -> Model:
    role = visit.jobs.status(number).get("card")
    if role is None:
        raise OrepanError(f"Run {number} has no scorecard.")
    return model_of(visit, number, role)


@router.get("/card")
@patient("Laying out the card")
def card(visit: Asked, number: int) -> Response:
    model = _card_model(visit, number)
    return page_of_run(
        visit,
        number,
        "card.html",
        card=card_of(model),
        card_model=model,
        used=model.columns_used(),
        **_answer(visit, model),
    )


@router.post("/card")
def add_up(visit: Asked, number: int) -> Response:
    model = _card_model(visit, number)
    return visit.page("card_sum.html", card=card_of(model), **_answer(visit, model))


def _number(visit: Visit, name: str, field: str, usual: float) -> float:
    text = visit.form.get(name, "").strip().replace(",", ".")
    try:
        return float(text) if text else usual
    except ValueError:
        raise OrepanError(f"“{field}” must be a number, not {quote(text)}.") from None


def _decision(visit: Visit, number: int) -> tuple[str, float, float]:
    """The positive class, the cut-off and the cost of a miss that the form has, or else the run's own."""
    evidence = _evidence(visit, number)
    positive = visit.form.get("positive") or evidence.positive or evidence.classes[-1]
    cost = _number(visit, "cost", "A miss costs", visit.jobs.status(number).get("cost", evidence.miss_cost))
    cutoff = _number(visit, "cutoff", "Cut-off", 100 * cutoff_at(evidence.miss_cost)) / 100
    return positive, cutoff, cost


def _outcome(visit: Visit, number: int) -> dict[str, object]:
    evidence = _evidence(visit, number)
    role = visit.form.get("of", "model")
    if role not in evidence.held_out:
        raise OrepanError("This model gives no probabilities for held-out rows, so it has no cut-off.")
    positive, cutoff, cost = _decision(visit, number)
    outcome = evidence.outcome(role, positive, cutoff, cost)
    frame = _rows_of_run(visit, number)
    target = visit.jobs.status(number)["target"]
    rows = rows_of(frame[[target, *frame.columns.drop(target)]], visit.form, outcome.flagged.tolist(), _FLAGGED_ROWS)
    decision = {"of": role, "positive": positive, "cutoff": f"{100 * cutoff:.10g}", "cost": f"{cost:g}"}
    return {
        "evidence": evidence,
        "decision": decision,
        "outcome": outcome,
        "rows": rows,
        "risks": outcome.probability[rows.window.start : rows.window.stop].tolist(),
        "source": f"/runs/{number}/flagged",
        "query": decision,
    }


@router.get("/decide")
@patient("Finding the held-out rows")
def decide(visit: Asked, number: int) -> Response:
    return page_of_run(visit, number, "decide.html", **_outcome(visit, number))


@router.get("/outcome")
def outcome(visit: Asked, number: int) -> Response:
    return visit.page("outcome.html", **_outcome(visit, number))


@router.get("/flagged")
def flagged(visit: Asked, number: int) -> Response:
    return visit.page("rows.html", **_outcome(visit, number))


@router.post("/decide")
def save_decision(visit: Asked, number: int) -> Response:
    """The run is made again with this decision, so that its model, its report and its recipe all have it."""
    positive, cutoff, cost = _decision(visit, number)
    _evidence(visit, number).outcome("model", positive, cutoff, cost)  # It refuses what cannot be.
    values = visit.jobs.recipe(number).values() | {"positive": positive, "miss_cost": cost_at(cutoff)}
    status = visit.jobs.status(number)
    title = f"{status['title'].partition(', flagging ')[0]}, flagging {positive} from {100 * cutoff:.3g}%"
    return start_run(visit, Recipe.of("mine", values), title, status["detail"], cost=cost)


def _segment(visit: Visit, number: int) -> dict[str, object]:
    evidence = _evidence(visit, number)
    asked = visit.form.get("segment", "0")
    if asked not in map(str, range(len(evidence.segments))):
        raise OrepanError("There is no such segment.")
    rows = rows_of(_rows_of_run(visit, number), visit.form, evidence.rows_in(int(asked)).tolist())
    source = f"/runs/{number}/segments/rows"
    return {"evidence": evidence, "chosen": int(asked), "rows": rows, "source": source, "query": {"segment": asked}}


@router.get("/segments")
@patient("Finding the segment's rows")
def segments(visit: Asked, number: int) -> Response:
    return page_of_run(visit, number, "segments.html", **_segment(visit, number))


@router.get("/segments/rows")
def segment_rows(visit: Asked, number: int) -> Response:
    return visit.page("rows.html", **_segment(visit, number))
