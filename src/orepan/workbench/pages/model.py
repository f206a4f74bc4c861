"""Start a model, a clustering or a comparison."""

from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.method import Role, configure
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.workbench import tables
from orepan.workbench.forms import Offer, fields_of, learner_offers, offers
from orepan.workbench.project import Project, State
from orepan.workbench.views import Asked

router = APIRouter()

_USUAL = ("compact", "scorecard", "c45", "forest", "knn")


def learners(project: Project, state: State) -> dict[str, Offer]:
    """The methods that suit the target."""
    regression = tables.is_regression(*tables.question(project, state), tables.located(project, state.work.steps))
    return learner_offers(regression)


def _offers(project: Project, state: State, task: str) -> dict[str, Offer]:
    return offers(Role.CLUSTERER) if task == "cluster" else learners(project, state)


def _offer(project: Project, state: State, task: str, method: str) -> Offer:
    if method not in (listed := _offers(project, state, task)):
        raise OrepanError(f"There is no method {quote(method)} for this table.")
    return listed[method]


@router.get("/model")
def model(visit: Asked, task: str = "mine") -> Response:
    project = visit.project
    state = visit.project.state
    if state.table is None:
        return visit.page("empty.html", what="Model")
    task = task if task in ("cluster", "compare") else "mine"
    runs = list(map(visit.jobs.status, visit.jobs.numbers()))
    try:
        listed = _offers(project, state, task)
        target = tables.prepared(*tables.question(project, state), []).target
    except OrepanError as error:
        return visit.page("model.html", state=state, task=task, runs=runs, problem=str(error))
    first = next(iter(listed.values()))
    values = {
        "offers": listed,
        "help": first.help,
        "fields": fields_of(first.template),
        "usual": _USUAL,
        "target": target,
    }
    return visit.page("model.html", state=state, task=task, runs=runs, problem=None, **values)


@router.get("/model/form")
def form(visit: Asked, task: str, method: str) -> Response:
    offer = _offer(visit.project, visit.project.state, task, method)
    return visit.page("method.html", help=offer.help, fields=fields_of(offer.template))


@router.post("/model/{task}")
def start(visit: Asked, task: str) -> Response:
    project = visit.project
    state = visit.state()
    method = visit.form.get("method", "")
    steps = tables.located(project, state.work.steps)
    seed = visit.form.get("seed", "0")
    values: Json = {"seed": int(seed) if seed.isdecimal() and len(seed) < 11 else seed}
    if task == "compare":
        if len(chosen := visit.form.getlist("method")) < 2 or not set(chosen) <= learners(project, state).keys():
            raise OrepanError("Tick two methods or more.")
        repeats = visit.form.get("repeats", "10")
        values |= {"methods": chosen, "steps": steps, "repeats": int(repeats) if repeats in ("1", "3", "10") else 10}
        title = f"compare {', '.join(chosen)}"
    elif task in ("mine", "cluster"):
        template = _offer(project, state, task, method).template
        configure(template, method, settings := visit.settings(template), 0, None)
        # The compact tree comes with a scorecard and a yardstick, as on the command line.
        values |= {"method": None if (task, method) == ("mine", "compact") else method, "settings": settings}
        title = " ".join([method, *(f"{key}={value}" for key, value in settings.items())])
        if task == "mine":
            values["steps"] = steps
        elif (target := tables.prepared(*tables.question(project, state), []).target) and "apart" in visit.form:
            values["target"] = target
        else:
            state = state.with_work(
                choices={k: v for k, v in state.work.choices.items() if k not in ("target", "task")}
            )
    else:
        raise OrepanError(f"There is no task {quote(task)}.")
    after = [] if task == "cluster" else [text.split()[0] for text in state.work.steps]
    detail = " › ".join([PurePosixPath(str(state.table)).name, *after])  # noqa: RUF001
    return visit.go(f"/runs/{visit.jobs.start(tables.recipe(project, state, task, **values), title, detail)}")
