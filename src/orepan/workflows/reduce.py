"""Shrink a table, and measure what that costs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError, quote, some
from orepan.evaluation.reduction import Choice, Plan, Split, Weighted, choose, hold_out, prepare_rows, usable_shares
from orepan.reduction.reduced_classifier import fit_on_reduced
from orepan.reports.html import render
from orepan.reports.reduction import findings_of, summarise_classes, summarise_drift, summarise_outcomes
from orepan.reports.reduction_pictures import pictures_of
from orepan.reports.summaries import summarise_notes, summarise_table
from orepan.table.options import ReadOptions
from orepan.table.passing import cells_as_given, style_of
from orepan.table.reading import Table, load_table, naming
from orepan.table.roles import Choices, Problem
from orepan.table.schema import BLANK, WEIGHT_COLUMN, Schema
from orepan.table.source import Note
from orepan.table.writing import format_for, write_as
from orepan.workflows.learners import find_learner
from orepan.workflows.models import write_to
from orepan.workflows.new_rows import read_test_rows
from orepan.workflows.outputs import REPORT, RUNS, beside, check_unnamed, check_writable, results_folder
from orepan.workflows.prepare import Preparing, set_up
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.reducers import applies, make_plan, parse_keep, suitable_methods

_USUAL_SHARE = 0.1
_FEWEST_ROWS = 8
_CURVE = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2)
_MOST_CURVE_ROWS = 2_000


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


def reduce(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    reducing: Reducing,
    test: Path | None = None,
    model: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Choose and measure on parts of the table, then reduce all of it. `model` is where to save the learner."""
    started = time.perf_counter()
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    as_text = output is None or format_for(output) == "delimited"
    for named in filter(None, (output, model)):
        refuse_to_overwrite(named, [path, test] if test and test.exists() else [path])
    if output:
        check_unnamed([beside(output, REPORT)], [path])
    else:
        check_writable(RUNS)
    with naming(path):
        setup = set_up(table, choices, Preparing(reducing.steps, reducing.seed, reducing.n_jobs), test)
        table, problem, steps = setup.table, setup.problem, setup.changes()
        _check_rows(problem, test)
    name, learner = find_learner(reducing.learner, problem.regression, len(problem.y), reducing.seed, reducing.n_jobs)
    if model and not hasattr(learner, "to_state"):
        raise OrepanError(f"Here {name} is scikit-learn's, and --model cannot save it. Try --for compact or cart.")
    plans, rows, notes = _plans(reducing, name, problem), (problem.X, problem.y, problem.weight), problem.notes
    if "metric" in learner.get_params():
        learner.set_params(metric=plans[0].reducer.steps[-1].metric)
    if test:
        X_test, y_test, test_notes = read_test_rows(test, problem, table)
        splits, notes = [Split(learner, rows, X_test, y_test)], notes + test_notes
    else:
        splits = hold_out(learner, rows, reducing.seed)
    splits = [split.prepared(setup.steps) for split in splits]

    max_loss = None if reducing.max_loss is None else reducing.max_loss / 100
    tries = len(splits) * len(plans) * (1 if max_loss is None else len(usable_shares(problem.y)) // 2 + 2)
    step = stepper(progress, "Choosing", tries)
    chosen = [choose(learner, split.train, plans, max_loss, reducing.seed, step) for split in splits]
    # Where each quarter was held out in turn, the largest size wins, and then the method chosen most often.
    names = [choice.plan.name for choice in chosen]
    final = max(chosen, key=lambda choice: (choice.plan.keep or 0, names.count(choice.plan.name)))
    if len(varied := dict.fromkeys(f"{c.plan.name} at {100 * (c.plan.keep or 0):.3g}%" for c in chosen)) > 1:
        notes = [*notes, Note(f"The scores are of a choice made for each held-out quarter: {', '.join(varied)}.")]
    chance = make_plan("randomsample", {}, None, problem.regression, reducing.seed, reducing.n_jobs)
    measured = _measure(splits, chosen, final.plan, chance, progress)

    progress("Reducing", 0, 1)
    plan = final.plan
    fitted, rows = prepare_rows(setup.steps, rows)
    reduced, kept = plan.apply(rows)
    frame = _output_rows(table, problem, reduced, None if steps else kept, as_text)
    if (kept is None or steps) and problem.set_aside:
        notes = [
            *notes,
            Note(f"{'Prepared' if steps else 'Generated'} rows have no {some(map(quote, problem.set_aside))}."),
        ]
    summary = {
        "command": "reduce",
        "file": path.name,
        **summarise_table(table, problem),
        "learner": name,
        "method": {"name": plan.name, "keep": plan.keep, "settings": dict(reducing.settings), "seed": reducing.seed},
        "steps": steps,
        "candidates": final.scores,
        "max_loss": max_loss,
        "rows_kept": len(frame),
        "generated": kept is None,
        "classes": summarise_classes(problem.y, reduced),
        **measured,
        "notes": summarise_notes(table.notes + notes, [*problem.X.columns, problem.y.name]),
    }
    summary["findings"] = findings_of(summary)
    page = render("reduce.html", summary | pictures_of(summary, rows, reduced, kept))
    with results_folder(output and output.parent, path) as folder:
        files = {
            "table": output or folder / "reduced.csv",
            "report": beside(output, REPORT) if output else folder / REPORT,
        }
        files |= {"model": model} if model else {}
        with replacing(*files.values()) as (table_file, report_file, *model_files):
            write_as(frame, files["table"], table_file, style_of(table.source, table.habits))
            report_file.write_text(page, encoding="utf-8")
            for model_file in model_files:
                whole = setup.before(fit_on_reduced(learner, rows, reduced))
                if setup.steps:
                    whole.assemble(Schema.learn(problem.X), problem.y.name, learner._classes, fitted, learner)
                whole.habits_ = table.habits
                write_to(whole, model_file)
    return summary | {
        "files": {role: str(file) for role, file in files.items()},
        "seconds": time.perf_counter() - started,
    }


def _check_rows(problem: Problem, test: Path | None) -> None:
    if len(problem.y) < _FEWEST_ROWS:
        raise OrepanError(f"it has too few rows to hold any out. A reduction needs {_FEWEST_ROWS}.")
    if problem.weight is not None and not test:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score it. Give --test FILE.")


def _plans(reducing: Reducing, learner: str, problem: Problem) -> list[Plan]:
    if reducing.keep is not None and reducing.max_loss is not None:
        raise OrepanError("Give --keep or --max-loss, not both.")
    names = [reducing.method] if reducing.method else suitable_methods(learner, problem.regression)
    plans = [
        make_plan(name, reducing.settings, None, problem.regression, reducing.seed, reducing.n_jobs) for name in names
    ]
    for key in reducing.settings:
        if not any(applies(key, step) for plan in plans for step in plan.name.split("+")):
            raise OrepanError(f"There is no setting {quote(key)} in {some(names)}. See `orepan methods`.")
    if plans[0].sized:
        keep = _USUAL_SHARE if reducing.keep is None else parse_keep(reducing.keep)
        if isinstance(keep, int) and not problem.regression and keep < problem.y.nunique():
            raise OrepanError(
                f"--keep {keep} is too few for {problem.y.nunique()} classes. For a share, write {keep}%."
            )
        # As a share, a count also suits the parts of the table that are measured.
        return [plan.at(min(keep / len(problem.y), 1.0) if isinstance(keep, int) else keep) for plan in plans]
    if reducing.keep is not None or reducing.max_loss is not None:
        raise OrepanError(f"{plans[0].name} finds its own size. Leave out --keep and --max-loss, or add +summarize.")
    return plans


def _measure(splits: list[Split], chosen: list[Choice], plan: Plan, chance: Plan, progress: Progress) -> dict[str, Any]:
    n_rows = len(splits[0].train[1])
    shares = [
        share
        for share in _CURVE
        if splits[0].train[1].nunique() * (splits[0].train[1].dtype.kind != "f") < share * n_rows
    ]
    shares = [share for share in shares if 2 <= share * n_rows <= _MOST_CURVE_ROWS]
    step = stepper(progress, "Measuring", len(splits) + len(shares))
    reduced, sampled = [], []
    for split, choice in zip(splits, chosen, strict=True):
        reduced.append(split.reduced(choice.plan))
        size = len(reduced[-1].rows[1])
        sampled.append(split.reduced(chance.at(size / len(split.train[1]))))
        step()
    curve: dict[str, list[list[float]]] = {plan.name: [], chance.name: []}
    for share in shares:
        for rival in {plan.name: plan, chance.name: chance}.values():
            if rival.sized:
                known = all(choice.plan.name == rival.name and choice.plan.keep == share for choice in chosen)
                outcomes = reduced if known else [split.reduced(rival.at(share)) for split in splits]
                merit = np.concatenate([outcome.merit for outcome in outcomes])
                curve[rival.name].append([len(outcomes[0].rows[1]) / n_rows, float(merit.mean())])
        step()
    summary = summarise_outcomes(splits, reduced, sampled)
    return summary | {"curve": curve, "drift": summarise_drift(splits[0], reduced[0].rows)}


def _output_rows(
    table: Table, problem: Problem, reduced: Weighted, kept: np.ndarray | None, as_text: bool
) -> pd.DataFrame:
    """Selected rows go out as they came in. The weights are the first column."""
    X, y, weight = reduced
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
        frame = given.drop(columns=WEIGHT_COLUMN, errors="ignore").loc[problem.X.index[kept]]
    return pd.concat([pd.Series(weight, frame.index, name=WEIGHT_COLUMN), frame], axis=1)
