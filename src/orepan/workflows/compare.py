"""Compare methods on shared folds of one table or several."""

import inspect
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from orepan._files import replacing
from orepan.errors import OrepanError, count, quote
from orepan.evaluation import designs
from orepan.evaluation.trials import Pipeline, Task, run_splits
from orepan.parallel import Failure, Job, workers
from orepan.reports.comparison import findings_of, summarise_comparison
from orepan.reports.comparison_pictures import pictures_of
from orepan.reports.html import is_report, render
from orepan.reports.summaries import summarise_notes, summarise_table
from orepan.storage.finished import key_of, open_finished
from orepan.table.kinds import Kind, kind_of
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, find_column, naming
from orepan.table.roles import Choices, Problem
from orepan.table.schema import WEIGHT_COLUMN, Schema
from orepan.table.source import Note
from orepan.table.writing import write_as
from orepan.workflows.bench import Preparing
from orepan.workflows.candidates import Grid, candidates_of
from orepan.workflows.outputs import REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.problems import set_up
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.samples import load_table_or_sample

FINISHED, RESULTS = "finished.sqlite", "results.csv"
MEASURES = {False: ("accuracy", "balanced_accuracy", "auc"), True: ("r_squared",)}

_ROWS_FOR_ONE_REPEAT = 20_000
_ROWS_FOR_SINGLE_FOLDS = 5_000  # from here on a fold, not a repeat, is one job
_FINE_FOLDS, _FEWEST_ROWS = 100, 6


@dataclass(frozen=True)
class Resampling:
    """`hold_out` is a share, and `group` and `time` are columns."""

    folds: int = 10
    repeats: int | None = None
    hold_out: float | None = None
    group: str | None = None
    time: str | None = None
    seed: int = 0

    def design(self, table: Table, problem: Problem) -> designs.Design:
        usual = 10 if len(problem.y) <= _ROWS_FOR_ONE_REPEAT or self.hold_out else 1
        repeats, share = (
            usual if self.repeats is None else self.repeats,
            0.5 if self.hold_out is None else self.hold_out,
        )
        if not (2 <= self.folds <= 10_000 and 1 <= repeats <= 1_000 and 0 < share < 1):
            raise OrepanError(
                "there must be 2 to 10,000 folds and 1 to 1,000 repeats, and a hold-out is a share under 1."
            )
        if self.time and (self.group or self.hold_out or (self.repeats or 1) > 1):
            raise OrepanError("--time has one order of the rows, so it goes with --folds alone.")
        if len(problem.y) < _FEWEST_ROWS:
            raise OrepanError(f"it has too few rows to compare on. That needs {_FEWEST_ROWS}.")
        n_folds = _FINE_FOLDS if self.hold_out else self.folds
        if name := self.time or self.group:
            values = table.frame[find_column(name, list(table.frame.columns))][problem.y.index]
            if self.time and kind_of(values) is Kind.NOMINAL:
                raise OrepanError(f"--time needs dates or numbers, and {quote(values.name)} holds text. See --type.")
            if not self.hold_out and values.nunique() <= n_folds:  # Each group is a fold, in every repeat.
                repeats = 1
            design = (
                designs.ordered(values, n_folds) if self.time else designs.grouped(values, n_folds, repeats, self.seed)
            )
        else:
            design = designs.stratified(problem.X, problem.y, n_folds, repeats, self.seed)
        return designs.held_out(design, self.hold_out) if self.hold_out else design


@dataclass(frozen=True)
class Comparing:
    """`steps` come before every candidate, and `table_steps` before those on the table with that name."""

    steps: Sequence[str] = ()
    table_steps: Mapping[str, Sequence[str]] = field(default_factory=dict)
    measure: str | None = None


@dataclass(frozen=True, eq=False)
class _Arena:
    summary: dict[str, Any]
    task: Task
    steps: list[Any]


def compare(
    paths: Sequence[Path],
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    grid: Grid,
    resampling: Resampling,
    comparing: Comparing,
    scheduler: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Finished work is kept in `output`, or else beside the numbered folders, and is not done again."""
    started, step = time.perf_counter(), stepper(progress, "Reading", len(paths))
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise OrepanError("Name one table or more, and each of them once.")
    for name in comparing.table_steps.keys() - {path.name for path in paths}:
        raise OrepanError(f"table_steps names {quote(name)}, which is not one of the files.")
    arenas = []
    for path in paths:
        name = (
            path.name if [own.name for own in paths].count(path.name) == 1 else str(Path(*path.absolute().parts[-2:]))
        )
        arenas.append(_arena(path, name, reading, choices, resampling, comparing))
        step()
    if len(tasks := {arena.summary["task"]: arena.summary["file"] for arena in arenas}) > 1:
        raise OrepanError(
            f"{tasks['regression']} has a target of numbers, and {tasks['classification']} one of classes. "
            "Compare them apart."
        )
    regression = "regression" in tasks
    measure = (comparing.measure or MEASURES[regression][0]).lower().replace("-", "_")
    if measure not in MEASURES[regression]:
        raise OrepanError(f"The measure must be {' or '.join(MEASURES[regression])}, not {quote(measure)}.")
    candidates = candidates_of(grid, regression)
    pipelines = [[c.pipeline(a.steps, regression, len(a.task.y), resampling.seed) for c in candidates] for a in arenas]
    if output:
        check_unnamed([output / REPORT], paths)
        check_unnamed([output / RESULTS], paths, named=is_report(output / REPORT, "compare"))
    else:
        check_writable(RUNS)

    results, n_resumed = _run(arenas, pipelines, (output or RUNS) / FINISHED, scheduler, n_jobs, progress)
    tables = [arena.summary | {"overlap": arena.task.design.overlap} for arena in arenas]
    described = [
        {
            "name": c.name(),
            "method": c.method,
            "preparation": c.preparation,
            "reducer": c.reducer,
            "swept": c.swept,
            "families": {key: c.name(key) for key in c.swept},
        }
        for c in candidates
    ]
    summary = {"command": "compare", "measure": measure, "seed": resampling.seed}
    summary |= summarise_comparison(tables, described, results, measure)
    summary["findings"] = findings_of(summary)
    page = render("compare.html", summary | {"pictures": pictures_of(summary)})
    with results_folder(output, paths[0] if len(paths) == 1 else Path("compare")) as folder:
        files = {"report": folder / REPORT, "results": folder / RESULTS}
        with replacing(*files.values()) as (report, table):
            report.write_text(page, encoding="utf-8")
            write_as(_every_split(arenas, described, results), files["results"], table, {})
    return summary | {
        "resumed": n_resumed,
        "files": {role: str(file) for role, file in files.items()},
        "seconds": time.perf_counter() - started,
    }


def _arena(
    path: Path, name: str, reading: ReadOptions, choices: Choices, resampling: Resampling, comparing: Comparing
) -> _Arena:
    table = load_table_or_sample(path, reading)
    with naming(path):
        if WEIGHT_COLUMN in table.frame:
            raise OrepanError(
                f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score a model. Use --reducer on the full table."
            )
        apart = [column for column in (resampling.group, resampling.time) if column and column not in choices.use]
        steps = [*comparing.table_steps.get(path.name, ()), *comparing.steps]
        setup = set_up(table, replace(choices, ignore=[*choices.ignore, *apart]), Preparing(steps, resampling.seed, 1))
        table, problem = setup.table, setup.problem
        design = resampling.design(table, problem)
    notes = table.notes + problem.notes
    if (
        len(design.fold) == 1
        and not resampling.repeats
        and len(problem.y) > _ROWS_FOR_ONE_REPEAT
        and not design.ordered
    ):
        notes.append(Note("The table is large, so the folds are dealt once (--repeats)."))
    summary = {
        "file": name,
        **summarise_table(table, problem),
        "design": design.words,
        "notes": summarise_notes(notes, [*problem.X.columns, problem.y.name]),
    }
    return _Arena(
        summary, Task(problem.X.reset_index(drop=True), problem.y.reset_index(drop=True), design), setup.steps
    )


def _run(
    arenas: list[_Arena],
    pipelines: list[list[Pipeline]],
    store: Path,
    scheduler: str | None,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[list[list[Any]], int]:
    """For each table and candidate, its results on every split, or a failure; and how many fits were found done."""
    jobs: dict[str, Job] = {}
    cells: list[list[list[str]]] = []
    for arena, own in zip(arenas, pipelines, strict=True):
        task, splits = arena.task, arena.task.design.splits
        size = len(task.design.tested) if len(task.y) < _ROWS_FOR_SINGLE_FOLDS else 1
        table = pd.concat([task.X, task.y], axis=1)
        schema = Schema.learn(table, True)
        data, parts = joblib.hash((schema.encode(table), repr(schema.to_plain()), task.design.ordered)), []
        for start in range(0, len(splits), size):
            part = splits[start : start + size]
            parts.append((part, (data, joblib.hash(task.design.fold[part[0][0]]), part)))
        cells.append([])
        for pipeline, identity in zip(own, map(_identity, own), strict=True):
            cells[-1].append([key_of(identity, rows) for _, rows in parts])
            jobs |= {
                key: Job(run_splits, task, (pipeline, part))
                for key, (part, _) in zip(cells[-1][-1], parts, strict=True)
            }

    with open_finished(store) as finished:
        results = {key: found for key in jobs if (found := finished.get(key))}
        n_resumed, waiting = sum(map(len, results.values())), [key for key in jobs if key not in results]
        progress("Fitting", len(results), len(jobs))
        with workers(scheduler if waiting else None, n_jobs) as pool:
            for number, result in pool.run([jobs[key] for key in waiting]):
                results[waiting[number]] = result
                if not isinstance(result, Failure):
                    finished.put(waiting[number], result)
                progress("Fitting", len(results), len(jobs))

    def gathered(keys: list[str]) -> Any:
        failures = [results[key].message for key in keys if isinstance(results[key], Failure)]
        return failures[0] if failures else [result for key in keys for result in results[key]]

    outcome = [list(map(gathered, own)) for own in cells]
    if all(isinstance(own, str) for table in outcome for own in table):
        raise OrepanError(f"Each of the {count(len(pipelines[0]), 'candidate')} failed. The first: {outcome[0][0]}")
    return outcome, n_resumed


def _identity(value: Any) -> Any:
    """Everything that decides what a pipeline does: all settings, and the code of a plug-in."""
    if isinstance(value, list | tuple):
        return list(map(_identity, value))
    if isinstance(value, dict):
        return [(key, _identity(own)) for key, own in value.items()]
    if not isinstance(value, type) and (hasattr(value, "get_params") or is_dataclass(value)):
        parts = value.get_params(deep=False) if hasattr(value, "get_params") else vars(value)
        return _identity(type(value)), _identity(parts)
    if callable(value) and not value.__module__.startswith(("orepan.", "sklearn.")):
        with suppress(OSError, TypeError):
            return value.__qualname__, inspect.getsource(inspect.getmodule(value) or value)
    return repr(value)


def _every_split(arenas: list[_Arena], candidates: list[dict[str, Any]], results: list[list[Any]]) -> pd.DataFrame:
    rows = [
        {
            "table": arena.summary["file"],
            "candidate": candidate["name"],
            "repeat": repeat + 1,
            "fold": fold + (0 in arena.task.design.tested),
        }
        | {key: value for key, value in result.items() if not key.startswith("class_")}
        for arena, own in zip(arenas, results, strict=True)
        for candidate, splits in zip(candidates, own, strict=True)
        if not isinstance(splits, str)
        for (repeat, fold), result in zip(arena.task.design.splits, splits, strict=True)
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
