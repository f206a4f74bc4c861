"""Compare methods on shared folds of one table or several."""

import inspect
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from orepan._files import replacing
from orepan.data.dataset import Dataset
from orepan.data.roles import Choices, named_column
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation import splitters
from orepan.evaluation.splitters import Splitter
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.reading import naming
from orepan.io.source import Note
from orepan.io.writing import write_as
from orepan.parallel import Failure, Job, workers
from orepan.reports.comparison import findings_of, summarise_comparison
from orepan.reports.comparison_pictures import pictures_of
from orepan.reports.findings import suspicions
from orepan.reports.html import is_report, render
from orepan.reports.summaries import summarise_notes, summarise_problem
from orepan.storage.finished import key_of, open_finished
from orepan.trials.comparison import Pipeline, Task, run_splits
from orepan.workflows.bench import Preparing
from orepan.workflows.candidates import Grid, candidates_of
from orepan.workflows.outputs import REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.problems import set_up
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.samples import load_table_or_sample

FINISHED = "finished.sqlite"
RESULTS = "results.csv"
MEASURES = {False: ("accuracy", "balanced_accuracy", "auc"), True: ("r_squared",)}

_ROWS_FOR_ONE_REPEAT = 20_000
_ROWS_FOR_SINGLE_FOLDS = 5_000  # from here on a fold, not a repeat, is one job
_USUAL_FOLDS = 10
_FEWEST_ROWS = 6


@dataclass(frozen=True)
class Resampling:
    """`hold_out` is a share."""

    folds: int = _USUAL_FOLDS
    repeats: int | None = None
    hold_out: float | None = None
    seed: int = 0

    def splitter(self, data: Dataset, time_was_named: bool) -> Splitter:
        usual = 10 if len(data) <= _ROWS_FOR_ONE_REPEAT or self.hold_out else 1
        repeats = usual if self.repeats is None else self.repeats
        share = 0.5 if self.hold_out is None else self.hold_out
        if not (2 <= self.folds <= 10_000 and 1 <= repeats <= 1_000 and 0 < share < 1):
            raise OrepanError(
                "there must be 2 to 10,000 folds and 1 to 1,000 repeats, and a hold-out is a share under 1."
            )
        if len(data) < _FEWEST_ROWS:
            raise OrepanError(f"it has too few rows to compare on. That needs {_FEWEST_ROWS}.")
        if data.time is not None:
            return self._in_time(data, time_was_named)
        if self.hold_out:
            return splitters.hold_out(data, self.hold_out, self.seed, repeats)
        return splitters.stratified_folds(data, self.folds, self.seed, repeats)

    def _in_time(self, data: Dataset, named: bool) -> Splitter:
        if named and (self.hold_out or (self.repeats or 1) > 1):
            raise OrepanError("--time has one order of the rows, so it goes without --repeats and --hold-out.")
        if self.hold_out:
            return splitters.one_part(data, max(2, round(1 / self.hold_out)), self.seed)
        if not named and self.folds == _USUAL_FOLDS:
            return splitters.default_splitter(data, self.seed)
        return splitters.later_periods(data, self.folds + 1, self.folds, self.seed)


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
    started = time.perf_counter()
    step = stepper(progress, "Reading", len(paths))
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
    pipelines = [
        [c.pipeline(a.steps, regression, len(a.task.data), resampling.seed) for c in candidates] for a in arenas
    ]
    if output:
        check_unnamed([output / REPORT], paths)
        check_unnamed([output / RESULTS], paths, named=is_report(output / REPORT, "compare"))
    else:
        check_writable(RUNS)

    results, n_resumed = _run(arenas, pipelines, (output or RUNS) / FINISHED, scheduler, n_jobs, progress)
    tables = [arena.summary | {"overlap": arena.task.splitter.overlap} for arena in arenas]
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
        steps = [*comparing.table_steps.get(path.name, ()), *comparing.steps]
        setup = set_up(table, choices, Preparing(steps, resampling.seed, 1))
        table = setup.table
        problem = setup.problem
        data = problem.data
        splitter = resampling.splitter(data, named_column(choices.time, table) is not None)
    notes = table.notes + problem.notes
    if len(splitter.fold) == 1 and not resampling.repeats and len(data) > _ROWS_FOR_ONE_REPEAT and data.time is None:
        notes.append(Note("The table is large, so the folds are dealt once (--repeats)."))
    summary = {
        "file": name,
        **summarise_problem(table, problem),
        "design": splitter.description,
        "warnings": suspicions(problem),
        "notes": summarise_notes(notes, [data.y.name]),
    }
    return _Arena(summary, Task(data, splitter), setup.steps)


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
        task = arena.task
        splits = task.splitter.usable_keys()
        n_repeats = len(task.splitter.fold)
        size = len(splits) // n_repeats if len(task.data) < _ROWS_FOR_SINGLE_FOLDS else 1
        data = _digest(task)
        parts = []
        for start in range(0, len(splits), size):
            part = splits[start : start + size]
            parts.append((part, (data, joblib.hash(task.splitter.fold[part[0][0]]), part)))
        cells.append([])
        for pipeline, identity in zip(own, map(_identity, own), strict=True):
            cells[-1].append([key_of(identity, rows) for _, rows in parts])
            jobs |= {
                key: Job(run_splits, task, (pipeline, part))
                for key, (part, _) in zip(cells[-1][-1], parts, strict=True)
            }

    with open_finished(store) as finished:
        results = {key: found for key in jobs if (found := finished.get(key))}
        n_resumed = sum(map(len, results.values()))
        waiting = [key for key in jobs if key not in results]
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


def _digest(task: Task) -> str:
    """Of the cells, and of all that ties rows together."""
    data = task.data
    table = pd.concat([data.X, data.y], axis=1)
    schema = Schema.learn(table, True)
    ties = None if data.groups is None else data.units
    return joblib.hash((schema.encode(table), repr(schema.to_plain()), ties, task.splitter.period))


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
    rows = []
    for arena, own in zip(arenas, results, strict=True):
        per_repeat = arena.task.splitter.get_n_splits() // len(arena.task.splitter.fold)
        for candidate, splits in zip(candidates, own, strict=True):
            for number, result in enumerate(() if isinstance(splits, str) else splits):
                repeat, fold = divmod(number, per_repeat)
                where = {"table": arena.summary["file"], "candidate": candidate["name"]}
                figures = {key: value for key, value in result.items() if not key.startswith(("class_", "pooled_"))}
                rows.append(where | {"repeat": repeat + 1, "fold": fold + 1} | figures)
    return pd.DataFrame(rows).dropna(axis=1, how="all")
