"""Shrink a table, and measure what that costs."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import at_home, existing_file, refuse_to_overwrite, replacing
from orepan._threads import n_threads
from orepan.data.dataset import Dataset
from orepan.data.roles import Choices
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation.splitters import case_of
from orepan.formatting import quote, some
from orepan.io.column import BLANK, WEIGHT_COLUMN
from orepan.io.formats.parquet import is_parquet
from orepan.io.options import ReadOptions
from orepan.io.partitions import partitions_of
from orepan.io.passing import cells_as_given, style_of
from orepan.io.reading import Table, load_table, naming
from orepan.io.source import MOST_BYTES, MOST_CELLS, Note
from orepan.io.writing import format_for, write_as
from orepan.parallel import workers
from orepan.reports.findings import suspicions
from orepan.reports.html import render
from orepan.reports.reduction import findings_of, summarise_classes, summarise_drift, summarise_outcomes
from orepan.reports.reduction_pictures import pictures_of
from orepan.reports.summaries import summarise_notes, summarise_problem
from orepan.screening.problem import Problem
from orepan.trials.reduction import (
    Choice,
    Plan,
    Trial,
    choose,
    fit_to_reduction,
    hold_out,
    prepare_rows,
    size_curve,
    usable_shares,
)
from orepan.workflows.bench import Preparing
from orepan.workflows.learners import find_learner
from orepan.workflows.models import write_to
from orepan.workflows.new_rows import read_test_rows
from orepan.workflows.outputs import REPORT, RUNS, beside, check_unnamed, check_writable, results_folder
from orepan.workflows.problems import set_up
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.reduce_folder import reduce_folder
from orepan.workflows.reducers import REDUCERS, applies, make_plan, parse_keep, parts_of, suitable_methods
from orepan.workflows.registry import parsed_settings
from orepan.workflows.steps import files_of

_USUAL_SHARE = 0.1
_FEWEST_ROWS = 8


@dataclass(frozen=True)
class Reducing:
    """`keep` and `settings` are as the user typed them, and `max_loss` is in points."""

    keep: str | None = None
    max_loss: float | None = None
    method: str | None = None
    learner: str = "knn"
    settings: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    n_jobs: int | None = None
    steps: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class _Done:
    summary: dict[str, Any]
    frame: pd.DataFrame
    style: dict[str, str]
    rows: Dataset  # all, or a sample
    reduced: Dataset
    kept: np.ndarray | None
    fit: Callable[[], Any]  # the learner, on the result


def reduce(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    reducing: Reducing,
    test: Path | None = None,
    model: Path | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Choose and measure on parts of the table, then reduce all of it. `model` is where to save the learner."""
    started = time.perf_counter()
    path = at_home(path)
    progress("Reading", 0, 1)
    source = path if path.is_dir() else existing_file(path)
    in_parts = source.is_dir() or (is_parquet(source) and (scheduler or _is_too_large(source)))
    if scheduler and not in_parts:
        raise OrepanError(f"--scheduler reduces Parquet files, and {path.name} is not one. Leave it out.")
    as_text = output is None or format_for(output) == "delimited"
    for named in filter(None, (output, model)):
        refuse_to_overwrite(
            named, [path, *(file for file in (test, *files_of(reducing.steps)) if file and file.exists())]
        )
    if output and source.is_dir() and output.resolve().is_relative_to(source.resolve()):
        raise OrepanError(f"{output} would become a part of the table that it reduces. Write it outside {path.name}.")
    if output:
        check_unnamed([beside(output, REPORT)], [path], model=model)
    else:
        check_writable(RUNS)
    if in_parts:
        done = _in_parts(path, reading, choices, reducing, test, bool(model), scheduler, progress)
    else:
        done = _in_memory(path, load_table(path, reading), choices, reducing, test, bool(model), as_text, progress)

    summary = {"command": "reduce", "file": path.name, **done.summary, "rows_kept": len(done.frame)}
    summary |= {"generated": done.kept is None, "findings": findings_of(summary)}
    page = render("reduce.html", summary | pictures_of(summary, done.rows, done.reduced, done.kept))
    with results_folder(output and output.parent, path) as folder:
        files = {
            "table": output or folder / "reduced.csv",
            "report": beside(output, REPORT) if output else folder / REPORT,
        }
        files |= {"model": model} if model else {}
        with replacing(*files.values()) as (table_file, report_file, *model_files):
            write_as(done.frame, files["table"], table_file, done.style)
            report_file.write_text(page, encoding="utf-8")
            for model_file in model_files:
                write_to(done.fit(), model_file)
    return summary | {
        "files": {role: str(file) for role, file in files.items()},
        "seconds": time.perf_counter() - started,
    }


def _is_too_large(path: Path) -> bool:
    return path.stat().st_size > MOST_BYTES or sum(len(p.rows) * len(p.names) for p in partitions_of(path)) > MOST_CELLS


def _learner(reducing: Reducing, problem: Problem, saved: bool) -> tuple[str, Any]:
    name, learner = find_learner(
        reducing.learner, problem.data.regression, len(problem.data.y), reducing.seed, reducing.n_jobs
    )
    if saved and not hasattr(learner, "to_state"):
        raise OrepanError(f"Here {name} is scikit-learn's, and --model cannot save it. Try --for compact or cart.")
    return name, learner


def _in_parts(
    path: Path,
    reading: ReadOptions,
    choices: Choices,
    reducing: Reducing,
    test: Path | None,
    saved: bool,
    scheduler: str | None,
    progress: Progress,
) -> _Done:
    wanted = (reducing.method or "").strip().lower()
    others = (
        test,
        reducing.max_loss is not None,
        reducing.settings,
        reducing.steps,
        reading != ReadOptions(),
        choices.time,
    )
    if wanted not in ("", "distill", "summarize") or any(others):
        raise OrepanError(
            "Parquet files are reduced in parts by summarize or distill, without --test, --max-loss, --set, --step, "
            "--time or reading options. Summarize them first, and use those on the result."
        )

    def method(problem: Problem) -> str:
        name = wanted or (
            "distill" if _learner(reducing, problem, saved)[0] == "knn" and not problem.data.regression else "summarize"
        )
        return make_plan(name, {}, None, problem.data.regression, 0, 1).name

    with workers(scheduler, reducing.n_jobs) as pool:
        found = reduce_folder(
            path, choices, reducing.keep, method, reducing.seed, pool, n_threads(reducing.n_jobs), progress
        )
    progress("Measuring", 0, 1)
    problem, (name, learner) = found.problem, _learner(reducing, found.problem, saved)
    trial = Trial(learner, found.sample, found.test)
    chance = make_plan("randomsample", {}, None, problem.data.regression, reducing.seed, 1)
    measured = trial.outcome(found.measured)
    sampled = trial.reduced(chance.at(len(found.measured)))
    whole = len(problem.data.y) == found.n_rows
    summary = summarise_problem(found.table, problem) | {
        "rows": found.n_rows,
        "rows_read": found.n_read,
        "whole": "all rows" if whole else f"a sample of {len(found.sample):,} rows",
        "learner": name,
        "method": {
            "name": method(problem),
            "keep": len(found.reduced) / found.n_rows,
            "settings": {},
            "seed": reducing.seed,
        },
        "case": case_of(problem.data),
        "warnings": suspicions(problem),
        "steps": [],
        "tried": {},
        "max_loss": None,
        "classes": summarise_classes(found.class_rows, found.reduced),
        **summarise_outcomes([trial], [measured], [sampled]),
        "curve": {},
        "drift": summarise_drift(trial, found.measured),
        "notes": summarise_notes(
            problem.notes + [Note("The distinct and missing cells are counted in the sample.")] * (not whole), ()
        ),
    }
    frame = _output_rows(found.table, problem, found.reduced, None, True)
    return _Done(
        summary,
        frame,
        {},
        found.sample,
        found.reduced,
        None,
        lambda: fit_to_reduction(learner, found.sample, found.reduced),
    )


def _in_memory(
    path: Path,
    table: Table,
    choices: Choices,
    reducing: Reducing,
    test: Path | None,
    saved: bool,
    as_text: bool,
    progress: Progress,
) -> _Done:
    with naming(path):
        setup = set_up(table, choices, Preparing(reducing.steps, reducing.seed, reducing.n_jobs), test)
        table = setup.table
        problem = setup.problem
        steps = setup.changes()
        _check_rows(problem, test)
    name, learner = _learner(reducing, problem, saved)
    given = problem.data
    notes = problem.notes
    fitted, rows = prepare_rows(setup.steps, given)
    plans = _plans(reducing, name, problem, len(rows))
    if "metric" in learner.get_params():
        learner.set_params(metric=plans[0].reducer.steps[-1].metric)
    if test:
        test_rows, test_notes = read_test_rows(test, given, table)
        trials = [Trial(learner, given, test_rows)]
        notes = notes + test_notes
    else:
        trials = hold_out(learner, given, reducing.seed)
    trials = [trial.prepared(setup.steps) for trial in trials]

    max_loss = None if reducing.max_loss is None else reducing.max_loss / 100
    tries = len(trials) * len(plans) * (1 if max_loss is None else len(usable_shares(given)) // 2 + 2)
    step = stepper(progress, "Choosing", tries)
    chosen = [choose(learner, trial.train, plans, max_loss, reducing.seed, step) for trial in trials]
    # Where each quarter was held out in turn, the largest size wins, and then the method chosen most often.
    names = [choice.plan.name for choice in chosen]
    final = max(chosen, key=lambda choice: (choice.plan.keep or 0, names.count(choice.plan.name)))
    if len(varied := dict.fromkeys(f"{c.plan.name} at {100 * (c.plan.keep or 0):.3g}%" for c in chosen)) > 1:
        notes = [*notes, Note(f"The scores are of a choice made for each held-out quarter: {', '.join(varied)}.")]
    chance = make_plan("randomsample", {}, None, problem.data.regression, reducing.seed, reducing.n_jobs)
    measured = _measure(trials, chosen, final.plan, chance, n_threads(reducing.n_jobs), progress)

    progress("Reducing", 0, 1)
    plan = final.plan
    reduced, kept = plan.apply(rows)
    frame = _output_rows(table, problem, reduced, None if steps else kept, as_text)
    if (kept is None or steps) and problem.set_aside:
        notes = [
            *notes,
            Note(f"{'Prepared' if steps else 'Generated'} rows have no {some(map(quote, problem.set_aside))}."),
        ]
    settings = parsed_settings(reducing.settings, *(REDUCERS[part][1] for part in parts_of(plan.name)))
    summary = {
        **summarise_problem(table, problem),
        "case": "" if test else case_of(given),
        "warnings": suspicions(problem),
        "learner": name,
        "method": {"name": plan.name, "keep": plan.keep, "settings": settings, "seed": reducing.seed},
        "steps": steps,
        "tried": final.scores,
        "max_loss": reducing.max_loss,
        "whole": "all rows",
        "classes": summarise_classes(
            None if problem.data.regression else problem.data.y.value_counts(sort=False), reduced
        ),
        **measured,
        "notes": summarise_notes(table.notes + notes, [*problem.data.X.columns, problem.data.y.name]),
    }

    def fit() -> Any:
        whole = setup.before(fit_to_reduction(learner, rows, reduced))
        if setup.steps:
            whole.assemble(Schema.learn(problem.data.X), problem.data.y.name, learner._classes, fitted, learner)
        whole.dialect_ = table.dialect
        return whole

    return _Done(summary, frame, style_of(table.source, table.dialect), rows, reduced, kept, fit)


def _check_rows(problem: Problem, test: Path | None) -> None:
    if len(problem.data.y) < _FEWEST_ROWS:
        raise OrepanError(f"it has too few rows to hold any out. A reduction needs {_FEWEST_ROWS}.")
    if problem.data.weight is not None and not test:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score it. Give --test FILE.")


def _plans(reducing: Reducing, learner: str, problem: Problem, n_rows: int) -> list[Plan]:
    if reducing.keep is not None and reducing.max_loss is not None:
        raise OrepanError("Give --keep or --max-loss, not both.")
    names = [reducing.method] if reducing.method else suitable_methods(learner, problem.data.regression)
    plans = [
        make_plan(name, reducing.settings, None, problem.data.regression, reducing.seed, reducing.n_jobs)
        for name in names
    ]
    for key in reducing.settings:
        if not any(applies(key, step) for plan in plans for step in parts_of(plan.name)):
            raise OrepanError(f"There is no setting {quote(key)} in {some(names)}. See `orepan methods`.")
    if plans[0].sized:
        keep = _USUAL_SHARE if reducing.keep is None else parse_keep(reducing.keep)
        if isinstance(keep, int) and not problem.data.regression and keep < problem.data.y.nunique():
            raise OrepanError(
                f"--keep {keep} is too few for {problem.data.y.nunique()} classes. For a share, write {keep}%."
            )
        # As a share, a count also suits the parts of the table that are measured.
        return [plan.at(min(keep / n_rows, 1.0) if isinstance(keep, int) else keep) for plan in plans]
    if reducing.keep is not None or reducing.max_loss is not None:
        raise OrepanError(f"{plans[0].name} finds its own size. Leave out --keep and --max-loss, or add +summarize.")
    return plans


def _measure(
    trials: list[Trial], chosen: list[Choice], plan: Plan, chance: Plan, threads: int, progress: Progress
) -> dict[str, Any]:
    step = stepper(progress, "Measuring", len(trials))
    reduced = []
    sampled = []
    for trial, choice in zip(trials, chosen, strict=True):
        reduced.append(trial.reduced(choice.plan))
        size = len(reduced[-1].rows)
        sampled.append(trial.reduced(chance.at(size / len(trial.train))))
        step()
    start = partial(stepper, progress, "Trying other sizes")
    curve = {chance.name: size_curve(trials, chance, sampled, threads, start)}
    if plan.sized:
        known = reduced if all(choice.plan.name == plan.name for choice in chosen) else None
        curve = {plan.name: size_curve(trials, plan, known, threads, start)} | curve
    summary = summarise_outcomes(trials, reduced, sampled)
    return summary | {"curve": curve, "drift": summarise_drift(trials[0], reduced[0].rows)}


def _output_rows(
    table: Table, problem: Problem, reduced: Dataset, kept: np.ndarray | None, as_text: bool
) -> pd.DataFrame:
    """Selected rows go out as they came in. The weights are the first column."""
    X = reduced.X
    y = reduced.y
    weight = reduced.weight
    if kept is None:
        frame = pd.concat([X.reset_index(drop=True), y.reset_index(drop=True)], axis=1)
        frame = (
            frame[sorted(frame, key=table.frame.columns.get_loc)]
            if frame.columns.isin(table.frame.columns).all()
            else frame
        )
        frame = frame.mask(frame == BLANK)
    else:
        given = cells_as_given(table.source, table.frame, table.lossy, as_text)
        frame = given.drop(columns=WEIGHT_COLUMN, errors="ignore").loc[problem.data.X.index[kept]]
    return pd.concat([pd.Series(weight, frame.index, name=WEIGHT_COLUMN), frame], axis=1)
