"""Run every candidate on every split. Finished work is kept, so that an interrupted comparison goes on."""

import inspect
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from orepan.commands.compare.splits import Pipeline, SplitResult, Task, run_splits
from orepan.commands.shared.context import Context
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.parallel import Failure, Job, workers
from orepan.storage.finished import key_of, open_finished

_ROWS_FOR_SINGLE_FOLDS = 5_000  # From here on a fold, not a repeat, is one job.

# A candidate's result on each split of a table, or why it failed.
Outcome = list[SplitResult] | Failure


def run_all(
    tasks: Sequence[Task], pipelines: Sequence[Sequence[Pipeline]], store: Path | None, context: Context
) -> tuple[list[list[Outcome]], int]:
    """The outcomes by table and candidate; and how many fits were found done in the `store`."""
    by_table = [_jobs_of(task, own) for task, own in zip(tasks, pipelines, strict=True)]
    jobs = {key: job for table in by_table for candidate in table for key, job in candidate.items()}
    with open_finished(store) if store else nullcontext() as finished:
        stored = {key: finished.get(key) for key in jobs} if finished else {}
        done: dict[str, Outcome] = {
            key: [SplitResult(**own) for own in found] for key, found in stored.items() if found
        }
        n_resumed = sum(len(found) for found in stored.values() if found)
        waiting = [key for key in jobs if key not in done]
        context.progress("Fitting", len(done), len(jobs))
        with workers(context.scheduler if waiting else None, context.n_jobs) as pool:
            for number, outcome in pool.run([jobs[key] for key in waiting]):
                done[waiting[number]] = outcome
                if finished and not isinstance(outcome, Failure):
                    finished.put(waiting[number], list(map(asdict, outcome)))
                context.progress("Fitting", len(done), len(jobs))

    outcomes = [[_joined([done[key] for key in candidate]) for candidate in table] for table in by_table]
    failures = [outcome for table in outcomes for outcome in table if isinstance(outcome, Failure)]
    if len(failures) == len(tasks) * len(pipelines[0]):
        raise OrepanError(
            f"Each of the {count(len(pipelines[0]), 'candidate')} failed. The first: {failures[0].message}"
        )
    return outcomes, n_resumed


def _jobs_of(task: Task, pipelines: Sequence[Pipeline]) -> list[dict[str, Job]]:
    """For each pipeline, its jobs by a key that changes with anything that could change their results."""
    splits = task.splitter.usable_keys()
    size = len(splits) // len(task.splitter.fold) if len(task.data) < _ROWS_FOR_SINGLE_FOLDS else 1
    batches = [splits[start : start + size] for start in range(0, len(splits), size)]
    cells = _digest(task)
    rows = [(cells, joblib.hash(task.splitter.fold[batch[0][0]]), batch) for batch in batches]
    jobs = []
    for pipeline in pipelines:
        identity = _identity(pipeline)
        jobs.append(
            {
                key_of(identity, own): Job(run_splits, task, (pipeline, batch))
                for own, batch in zip(rows, batches, strict=True)
            }
        )
    return jobs


def _joined(batches: list[Outcome]) -> Outcome:
    results = []
    for batch in batches:
        if isinstance(batch, Failure):
            return batch
        results += batch
    return results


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
