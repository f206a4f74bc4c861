"""Start a model, a clustering, a comparison or a reduction."""

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.method import Role, configure
from orepan.catalog.reducers import parse_keep
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.workbench import tables
from orepan.workbench.forms import Offer, fields_of, learner_offers, offers
from orepan.workbench.pages.runs import listed_runs, start_run
from orepan.workbench.project import Project
from orepan.workbench.state import State
from orepan.workbench.views import Asked, Visit, patient

router = APIRouter()

_USUAL = ("compact", "scorecard", "c45", "forest", "knn")


def learners(project: Project, state: State) -> dict[str, Offer]:
    """The methods that suit the target."""
    regression = tables.is_regression(*tables.question(project, state), tables.located(project, state))
    return learner_offers(regression)


def _offers(project: Project, state: State, task: str) -> dict[str, Offer]:
    return offers(Role.CLUSTERER) if task == "cluster" else learners(project, state)


def _offer(project: Project, state: State, task: str, method: str) -> Offer:
    if method not in (listed := _offers(project, state, task)):
        raise OrepanError(f"There is no method {quote(method)} for this table.")
    return listed[method]


@router.get("/model")
@patient("Checking the table")
def model(visit: Asked, task: str = "mine") -> Response:
    project = visit.project
    state = visit.project.state
    if state.table is None and not listed_runs(visit):
        return visit.page("empty.html", what="Model")
    task = task if task in ("cluster", "compare", "reduce") else "mine"
    runs = listed_runs(visit)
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
        "reducers": offers(Role.REDUCER),
    }
    return visit.page("model.html", state=state, task=task, runs=runs, problem=None, **values)


@router.get("/model/form")
@patient("Checking the table")
def form(visit: Asked, task: str, method: str) -> Response:
    offer = _offer(visit.project, visit.shown(), task, method)
    return visit.page("method.html", help=offer.help, fields=fields_of(offer.template))


def _comparison(visit: Visit, state: State) -> tuple[str, Json]:
    chosen = visit.form.getlist("method")
    if len(chosen) < 2 or not set(chosen) <= learners(visit.project, state).keys():
        raise OrepanError("Tick two methods or more.")
    repeats = visit.form.get("repeats", "10")
    values = {"methods": chosen, "repeats": int(repeats) if repeats in ("1", "3", "10") else 10}
    return f"compare {', '.join(chosen)}", values


def _reduction(visit: Visit, state: State) -> tuple[str, Json]:
    learner = visit.form.get("for", "knn")
    _offer(visit.project, state, "mine", learner)
    reducer = visit.form.get("reducer") or None
    if reducer and reducer not in offers(Role.REDUCER):
        raise OrepanError(f"There is no reducer {quote(reducer)}.")
    keep = visit.form.get("keep", "").strip() or None
    if keep:
        parse_keep(keep)  # It is refused at the form, and leaves no failed run.
    loss = visit.form.get("max_loss", "").strip().replace(",", ".")
    if loss and not loss.replace(".", "", 1).isdecimal():
        raise OrepanError(f"“Or lose at most” must be a number of points, not {quote(loss)}.")
    size = f"losing at most {loss}" if loss else keep and f"to {keep}"
    title = " ".join(filter(None, ("reduce", size, f"for {learner}", reducer and f"by {reducer}")))
    return title, {"for": learner, "method": reducer, "keep": keep, "max_loss": float(loss) if loss else None}


def _one_method(visit: Visit, state: State, task: str) -> tuple[str, Json]:
    method = visit.form.get("method", "")
    template = _offer(visit.project, state, task, method).template
    configure(template, method, settings := visit.settings(template), 0, None)
    # The compact tree comes with a scorecard and a yardstick, as on the command line.
    values = {"method": None if (task, method) == ("mine", "compact") else method, "settings": settings}
    return " ".join([method, *(f"{key}={value}" for key, value in settings.items())]), values


@router.post("/model/{task}")
@patient("Checking the table")
def start(visit: Asked, task: str) -> Response:
    project = visit.project
    state = visit.state()
    if task in ("mine", "cluster"):
        title, values = _one_method(visit, state, task)
    elif task in ("compare", "reduce"):
        title, values = (_comparison if task == "compare" else _reduction)(visit, state)
    else:
        raise OrepanError(f"There is no task {quote(task)}.")
    seed = visit.form.get("seed", "0").strip()
    if not seed.isdecimal() or len(seed) > len(str(2**32)):
        raise OrepanError(f"“Seed” must be a whole number, not {quote(seed)}.")
    values["seed"] = int(seed)
    title += f", seed {seed}" * bool(values["seed"])

    target = tables.prepared(*tables.question(project, state), []).target
    steps = []
    if task != "cluster":
        steps = state.work.steps
        values["steps"] = tables.located(project, state)
    elif target and "apart" in visit.form:
        values["target"] = target
    else:
        target = None
        choices = {key: own for key, own in state.work.choices.items() if key not in ("target", "task")}
        state = state.with_work(choices=choices)
    recipe = tables.recipe(project, state, task, **values)
    return start_run(visit, recipe, title, tables.described(state, target, steps))
