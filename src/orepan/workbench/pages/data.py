"""See how a table was read, correct that, and put a question to it."""

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.commands.profile.result import ProfileResult
from orepan.datasets import SAMPLES
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.options import ReadOptions
from orepan.workbench import tables
from orepan.workbench.cells import Columns, rows_of
from orepan.workbench.pages.runs import start_run
from orepan.workbench.state import State, file_of
from orepan.workbench.views import Asked, Visit, patient

router = APIRouter()

_TEXTS = ("encoding", "separator", "decimal", "date_order")
_PARTS = ("sheet", "table")
_CARDS = 24  # on a page


def _profile(file: str, reading: Json, choices: Json) -> tuple[ProfileResult, str | None]:
    """A target that cannot serve is left out, with the reason, so that another can be chosen."""
    try:
        return tables.profile(file, reading, choices, []), None
    except OrepanError as error:
        roles = {key: choices.get(key, []) for key in ("ignore", "use")}
        return tables.profile(file, reading, roles | {"no_target": True}, []), str(error)


def _cards(visit: Visit, profile: ProfileResult) -> dict[str, object]:
    window = Columns.of([column.name for column in profile.columns], visit.form, _CARDS)
    return {"profile": profile, "cards": window, "carded": [profile.columns[j] for j in window.places]}


@router.get("/data")
@patient("Reading the table")
def data(visit: Asked) -> Response:
    project = visit.project
    state = project.state
    found = dict[str, object](profile=None, problem=None, parts={})
    if state.table:
        asked = tables.question(project, state)
        found["parts"] = tables.all_tables(project, state, [file_of(state.table)])
        found["part_word"] = tables.contents(asked[0]).option.capitalize()
        try:
            found["rows"] = rows_of(tables.table(*asked[:2]).frame, visit.form)
            profile, found["problem"] = _profile(*asked)
            found |= _cards(visit, profile)
        except OrepanError as error:
            found["problem"] = str(error)
    return visit.page("data.html", state=state, files=project.files(), samples=list(SAMPLES), **found)


@router.get("/data/rows")
@patient("Reading the table")
def rows(visit: Asked) -> Response:
    frame = tables.table(*tables.question(visit.project, visit.shown())[:2]).frame
    return visit.page("rows.html", rows=rows_of(frame, visit.form), source="/data/rows")


@router.get("/data/cards")
@patient("Counting")
def cards(visit: Asked) -> Response:
    return visit.page("cards.html", **_cards(visit, _profile(*tables.question(visit.project, visit.shown()))[0]))


def _asking(visit: Visit, state: State) -> State:
    """The state with the question that the form asks. An empty target is none."""
    form = visit.form
    choices = dict(state.work.choices)
    for key, other in (("use", "ignore"), ("ignore", "use")):
        if name := form.get(key):
            choices[key] = [*choices.get(key, ()), name]
            choices[other] = [own for own in choices.get(other, ()) if own != name]
    for key in filter(form.__contains__, ("target", "task", "group", "time")):
        choices.pop(key, None)
        choices |= {key: form[key]} if form[key] else {}
    if "target" in form:
        choices.pop("no_target", None)
        choices |= {} if form["target"] else {"no_target": True}
        choices |= {
            key: [own for own in choices[key] if own != form["target"]] for key in ("ignore", "use") if key in choices
        }
    return state.with_work(choices=choices)


@router.post("/data/question")
@patient("Checking the columns")
def ask(visit: Asked) -> Response:
    """Keep the question, and with `run`, get its first sheet."""
    project = visit.project
    before = visit.state()
    state = _asking(visit, before)
    profile = tables.profile(*tables.question(project, state), [])
    # To confirm the guessed target is nothing that one would want to undo.
    only_confirms = state.work.choices == {"target": profile.target} | before.work.choices and "run" in visit.form
    if state.work != before.work:
        project.change(state, None if only_confirms else "change the question")
    if "run" not in visit.form:
        return visit.go("/data")
    if profile.target is None:
        raise OrepanError("Choose what to predict. Without that, the table can be clustered on the Model page.")
    recipe = tables.recipe(project, state, "mine", steps=tables.located(project, state))
    return start_run(visit, recipe, "first sheet", tables.described(state, profile.target, state.work.steps))


@router.post("/data/reading")
@patient("Reading the table")
def correct(visit: Asked) -> Response:
    """Decisions about columns are kept, also about those that this reading lacks, as it may be a wrong try."""
    state = visit.state()
    form = visit.form
    reading: Json = {key: form[key] for key in _TEXTS if form.get(key)}
    reading |= {"header": form["header"] == "yes"} if form.get("header") else {}
    reading |= {"keep_spellings": True} if form.get("keep_spellings") else {}
    reading |= {
        key: [own.strip() for own in form[key].split(",")] for key in ("missing", "not_missing") if form.get(key)
    }
    reading |= {key: part for key in _PARTS if (part := form.get(key, state.work.reading.get(key)))}
    for key in (key for key in ("skip_rows", "skip_last") if form.get(key)):
        if not form[key].isdecimal():
            raise OrepanError(f"The rows to skip must be a whole number, not {quote(form[key])}.")
        reading[key] = int(form[key][:9])
    ReadOptions(**reading)
    old = state.work.reading
    choices = state.work.choices
    names = set(tables.table(*tables.question(visit.project, state.with_work(reading=reading))[:2]).frame.columns)
    shelved = state.work.shelved
    types = shelved.get("types", {}) | old.get("types", {})
    decided = {key: shelved[key] for key in ("target", "task") if key in shelved and "target" not in choices} | choices
    decided = {key: shelved[key] for key in ("group", "time") if key in shelved} | decided
    decided |= {key: [*shelved.get(key, ()), *choices.get(key, ())] for key in ("ignore", "use")}

    def about(present: bool) -> tuple[dict[str, str], Json]:
        own: Json = {key: [n for n in decided[key] if (n in names) == present] for key in ("ignore", "use")}
        if "target" in decided and (decided["target"] in names) == present:
            own |= {key: decided[key] for key in ("target", "task") if key in decided}
        parting = {key: decided[key] for key in ("group", "time") if key in decided}
        own |= {key: name for key, name in parting.items() if (name in names or name == "none") == present}
        return {name: kind for name, kind in types.items() if (name in names) == present}, own

    here, choices = about(present=True)
    gone, shelved = about(present=False)
    reading |= {"types": here} if here else {}
    choices |= {"no_target": True} if decided.get("no_target") else {}
    corrected = state.with_work(reading=reading, choices=choices, shelved=shelved | {"types": gone})
    visit.project.change(corrected, "correct the reading")
    return visit.go("/data")


@router.post("/data/columns")
@patient("Checking the columns")
def assign(visit: Asked) -> Response:
    state = visit.state()
    form = visit.form
    file, reading, old = tables.question(visit.project, state)
    types = dict(reading.get("types", {}))
    choices = {key: list(old.get(key, ())) for key in ("ignore", "use")}
    profile = _profile(file, reading, old)[0]
    target = form.get("target", profile.target)
    for j, column in enumerate(profile.columns):
        name = column.name
        used = f"use.{j}" in form
        if form.get(f"type.{j}", column.type) != column.type:
            types[name] = form[f"type.{j}"]
        if f"type.{j}" in form and (name == target or used != (column.role != "set aside")):
            choices = {key: [own for own in names if own != name] for key, names in choices.items()}
            choices["use" if used else "ignore"] += [name] * (name != target)
    reading = state.work.reading | ({"types": types} if types else {})
    state = _asking(visit, state.with_work(reading=reading, choices=old | choices))
    tables.profile(*tables.question(visit.project, state), [])
    visit.project.change(state, "change the columns")
    return visit.go("/data")
