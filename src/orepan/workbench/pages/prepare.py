"""Build a chain of steps, and see what each does."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from fastapi import APIRouter, Response

from orepan._json import Json
from orepan.catalog.method import Method, Role
from orepan.catalog.registry import methods
from orepan.catalog.steps import build_step, join_step, split_step
from orepan.commands.profile.result import ProfileResult
from orepan.commands.shared.preparation import PreparedTable, with_blanks_missing
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import kind_of
from orepan.io.values import match
from orepan.io.writing import write_as
from orepan.prepare.base import Step
from orepan.workbench import tables
from orepan.workbench.cells import Columns, rows_of
from orepan.workbench.forms import fields_of, listed
from orepan.workbench.project import Project, safe_name
from orepan.workbench.state import PART_MARK, State
from orepan.workbench.views import Asked, Visit, download, patient

router = APIRouter()

_CHANGED = 8  # columns on a page


def _prepared(project: Project, state: State) -> PreparedTable:
    return tables.prepared(*tables.question(project, state), tables.located(project, state))


@router.get("/prepare")
@patient("Running the steps")
def prepare(visit: Asked, step: str = "fill") -> Response:
    project = visit.project
    state = project.state
    if state.table is None:
        return visit.page("empty.html", what="Prepare")
    groups = {
        group: [name for name, _ in own]
        for group, own in groupby(methods(Role.STEP).items(), lambda pair: pair[1].group)
    }
    try:
        result = _prepared(project, state)
        difference = _difference(visit, state) if state.work.steps else {}
    except OrepanError as error:
        return visit.page("prepare.html", state=state, problem=str(error))

    return visit.page(
        "prepare.html",
        state=state,
        problem=None,
        groups=groups,
        changes=result.changes,
        held_out=result.held_out is not None,
        rows=rows_of(with_blanks_missing(result.frame), visit.form),
        **difference,
        **_form(visit, state, step if step in methods(Role.STEP) else "fill"),
    )


def _difference(visit: Visit, state: State) -> dict[str, object]:
    """A page of the columns that the last step changed, with the target first."""
    asked = tables.question(visit.project, state)
    steps = tables.located(visit.project, state)
    before, after = (tables.profile(*asked, own) for own in (steps[:-1], steps))
    old, new = ({column.name: (column.histogram, column.missing) for column in own.columns} for own in (before, after))
    changed = sorted(
        (name for name in old | new if old.get(name) != new.get(name)), key=lambda name: name != after.target
    )
    window = Columns.of(changed, visit.form, _CHANGED)
    names = [changed[j] for j in window.places]

    def only_those(profile: ProfileResult) -> ProfileResult:
        by_name = {column.name: column for column in profile.columns}
        return replace(profile, columns=[by_name[name] for name in names if name in by_name])

    return {"before": only_those(before), "after": only_those(after), "changed": window}


@router.get("/prepare/difference")
@patient("Running the steps")
def difference(visit: Asked) -> Response:
    return visit.page("difference.html", **_difference(visit, visit.shown()))


def _step(name: str) -> Method:
    if name not in methods(Role.STEP):
        raise OrepanError(f"There is no step {quote(name)}.")
    return methods(Role.STEP)[name]


def _form(visit: Visit, state: State, name: str) -> dict[str, object]:
    """What has been filled in stays, if the form is asked for again with another file."""
    project = visit.project
    method = _step(name)
    frame = _prepared(project, state).frame
    kinds = method.estimator.suits if isinstance(method.estimator, Step) else None
    columns = [own for own, values in frame.items() if own != WEIGHT_COLUMN and (not kinds or kind_of(values) in kinds)]
    is_same_step = visit.form.get("form_of") == name
    given = {key.removeprefix("set."): text for key, text in visit.form.items()} if is_same_step else {}
    fields = [field for field in fields_of(method.estimator, given) if field.name != "reading"]
    form: dict[str, object] = {"step": name, "help": method.help, "fields": fields, "columns": columns}
    if any(field.name == "file" for field in fields):
        others = {key: text for key, text in tables.all_tables(project, state).items() if key != state.table}
        chosen = next((key for key in (visit.form.get("added"), given.get("file"), *others) if key in others), None)
        form |= {"others": others, "other": chosen, "own_columns": columns, "other_columns": [], "other_problem": None}
        try:
            theirs = list(tables.table(*tables.source_of(project, state, chosen)).frame.columns) if chosen else []
        except OrepanError as error:
            return form | {"other_problem": str(error), "keys": ("", "")}
        shared = [(columns[j], own) for own, j in zip(theirs, match(theirs, columns), strict=True) if j >= 0]
        kept = (given.get("key.own"), given.get("key.theirs"))
        keys = kept if kept[0] in columns and kept[1] in theirs else next(iter(shared), ("", ""))
        form |= {"other_columns": theirs, "columns": theirs, "keys": keys}  # What is summarised is the other table's.
    return form


@router.get("/prepare/form")
@patient("Reading the other table")
def form(visit: Asked, step: str) -> Response:
    return visit.page("step.html", **_form(visit, visit.shown(), step))


@router.get("/prepare/rows")
@patient("Running the steps")
def rows(visit: Asked) -> Response:
    frame = with_blanks_missing(_prepared(visit.project, visit.shown()).frame)
    return visit.page("rows.html", rows=rows_of(frame, visit.form), source="/prepare/rows")


@router.post("/prepare/steps")
@patient("Running the step")
def add(visit: Asked) -> Response:
    state = visit.state()
    name = visit.form.get("step", "")
    settings = visit.settings(_step(name).estimator)
    pairs = [(visit.form.get(f"key{k}.own"), visit.form.get(f"key{k}.theirs")) for k in ("", 2, 3)]
    if keys := [own if own == theirs else f"{own}={theirs}" for own, theirs in pairs if own and theirs]:
        settings["on"] = listed(keys)
    elif "key.own" in visit.form:
        raise OrepanError("Choose the key: a column of this table, and the one of the other that has the same values.")
    state = state.with_work(steps=[*state.work.steps, join_step(name, settings)])
    _prepared(visit.project, state)
    visit.project.change(state, f"add the step {name}")
    return visit.go(f"/prepare?step={name}")


@router.post("/prepare/undo")
def undo(visit: Asked) -> Response:
    state = visit.state()
    visit.project.change(state.with_work(steps=state.work.steps[:-1]), "take off the last step")
    return visit.go("/prepare")


def _write(project: Project, state: State, name: str, held_out: bool, scratch: Path) -> None:
    """The cells are those on the screen, in every format."""
    result = _prepared(project, state)
    frame = result.held_out if held_out and result.held_out is not None else result.frame
    write_as(with_blanks_missing(frame), Path(name), scratch, {})


@router.get("/prepare/download")
@patient("Writing the table")
def save(visit: Asked, format: str = "csv", held_out: bool = False) -> Response:
    state = visit.shown()
    name = f"{_stem(state)}-{'held-out' if held_out else 'prepared'}.{format}"
    with visit.project.scratch() as scratch:
        _write(visit.project, state, name, held_out, scratch)
        return download(scratch.read_bytes(), name)


def _stem(state: State) -> str:
    file, _, part = (state.table or "").partition(PART_MARK)
    return safe_name(Path(file).stem + (part and f"-{part.replace('/', '-')}"))


@router.post("/prepare/adopt")
@patient("Writing the table")
def adopt(visit: Asked) -> Response:
    """The result becomes a table of its own, for clustering or the tree lab."""
    project = visit.project
    state = visit.state()
    result = _prepared(project, state)
    wanted = state.work.choices.get("use", ())
    for text, step in zip(state.work.steps, tables.located(project, state), strict=True):
        built = build_step(step, False, 0, None)
        if split_step(step)[0].role == Role.REDUCER or (isinstance(built, Step) and built.supervised):
            raise OrepanError(
                f"{quote(text)} has seen every row's target, so scores on the result would flatter. Keep it as a step."
            )
    # What was chosen or guessed about groups and time must hold, or scores on the new table would flatter.
    guards = tables.profile(*tables.question(project, state), []).guards
    parting = {key: state.work.choices.get(key) or getattr(guards, key, None) for key in ("group", "time")}
    with project.scratch() as scratch:
        _write(project, state, name := f"{_stem(state)}-prepared.parquet", False, scratch)
        state = replace(state, table=project.add_file(scratch, name))
    names = set(result.frame.columns)
    choices: Json = {"ignore": sorted(result.aside & names), "use": sorted(names & set(wanted) - result.aside)}
    choices |= {key: name for key, name in parting.items() if name in names or name == "none"}
    if result.target:
        choices |= {"target": result.target, "task": "classification" if result.has_classes else "regression"}
    project.change(state.with_work(choices=choices), "use the result as a new table")
    return visit.go("/data")
