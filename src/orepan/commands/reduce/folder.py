"""Shrink Parquet files that do not fit in memory, in two passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import at_home
from orepan.catalog.reducers import parse_keep
from orepan.commands.shared.progress import Progress, stepper
from orepan.data.dataset import Dataset
from orepan.data.identifiers import why_identifier
from orepan.data.roles import IDENTIFIER, Choices, assign_roles
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN, Column
from orepan.io.kinds import Kind
from orepan.io.partitions import Partition, partitions_of
from orepan.io.reading import Table, find_column, naming, table_of
from orepan.io.source import Note
from orepan.neighbors.metrics import Metric
from orepan.parallel import Failure, Job, Workers
from orepan.reduction.partitioned import (
    Draw,
    Scaling,
    Survey,
    pool_part,
    pooled,
    summarize_part,
    survey_part,
    union,
    whole_column,
)
from orepan.reduction.rows import WeightedRows
from orepan.screening.problem import Problem, screen

SAMPLE_CELLS = 6_000_000
_MOST_TESTED = 20_000
_USUAL_ROWS = 10_000
_MOST_KEPT_CELLS = 20_000_000
_POOL = (2, 20)  # the fewest and the most candidates for each row that Curate keeps


@dataclass(frozen=True, eq=False)
class FolderReduction:
    table: Table  # a sample
    problem: Problem
    n_rows: int
    n_read: int
    class_rows: pd.Series | None
    sample: Dataset  # its rows that were not held out
    test: Dataset
    measured: Dataset  # the reduction without the rows that were
    reduced: Dataset


def reduce_folder(
    path: Path,
    choices: Choices,
    keep: str | None,
    method: Callable[[Problem], tuple[str, Any]],
    seed: int,
    pool: Workers,
    threads: int,
    progress: Progress,
) -> FolderReduction:
    """`method` gives the reducer's name, and the learner."""
    parts = partitions_of(at_home(path).absolute())
    names = list(parts[0].names)
    n_read = sum(len(part.rows) for part in parts)
    with naming(path):
        if WEIGHT_COLUMN in names:
            raise OrepanError(
                f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score it. Reduce it as one file, with --test."
            )
        ignored = {
            find_column(name, names)
            for item in choices.ignore
            for name in ([item] if item in names else item.split(","))
        }
        target = (
            find_column(choices.target, names) if choices.target else [n for n in names if n not in ignored][-1:][0]
        )
        tested = min(0.25, _MOST_TESTED / n_read)
        draw = Draw(seed, tested, tested + SAMPLE_CELLS / len(names) / n_read)
        surveys = _each(pool, survey_part, (draw, target), parts, "Surveying", progress)
        table, problem = _roles(surveys, parts[0], replace(choices, target=choices.target and target))
        if problem.data.groups is not None:  # The sample showed groups, so it is drawn again, with each on one side.
            draw = replace(draw, group=str(problem.data.groups.name))
            surveys = _each(pool, survey_part, (draw, target), parts, "Surveying", progress)
            table, problem = _roles(surveys, parts[0], replace(choices, target=choices.target and target))
        scaling = _scaling(surveys, problem)
        name, learner = method(problem)
        n_rows = n_read - sum(survey.unanswered for survey in surveys)
        held = np.concatenate([s.tested for s in surveys])
        size = _size(keep, n_rows, len(names), len(scaling.target.categories))
        if held.all() or not held.any():
            raise OrepanError("it has too few rows to hold any out.")
        if n_rows < n_read:
            problem.notes.append(Note(f"Set aside {count(n_read - n_rows, 'row')} with no target."))
        del surveys
        sample = scaling.rows(table.frame[~held])
        test = scaling.rows(table.frame[held])
        if name == "curate":
            shares = _pool_shares(size, n_rows, sample, scaling)
            summaries = union(_each(pool, pool_part, (draw, scaling, shares), parts, "Reducing", progress))
            everything = union([summaries, pooled(test, shares, seed)])
        else:
            summaries = union(_each(pool, summarize_part, (draw, scaling, size / n_rows), parts, "Reducing", progress))
            everything = union([summaries, test])

    def merged(rows: WeightedRows, training: WeightedRows) -> Dataset:
        progress("Merging", int(rows is not summaries), 2)
        if name == "curate":
            reduced = scaling.curated(rows, size, learner, seed, threads)
        else:
            reduced = scaling.summarized(rows, size, seed, threads)
        if name == "distill":
            reduced = scaling.distilled(reduced, training, seed, threads)
        return _decoded(scaling, reduced, problem)

    sizes = np.bincount(everything.label, everything.weight, len(scaling.target.categories)).round()
    # A class that the sample lacks joins it with one row, so that a learner knows every class.
    firsts = summaries.take(np.unique(summaries.label, return_index=True)[1])
    every_class = union([sample, firsts.take(~np.isin(firsts.label, sample.label))])
    tested_groups = None if draw.group is None else table.frame[draw.group][held].reset_index(drop=True)
    return FolderReduction(
        table,
        problem,
        n_rows,
        n_read,
        None if problem.data.regression else pd.Series(sizes, _classes(scaling, problem)),
        replace(_decoded(scaling, every_class, problem), weight=None),
        replace(_decoded(scaling, test, problem), weight=None, groups=tested_groups),
        merged(summaries, sample),
        merged(everything, union([sample, test])),
    )


def _each(
    pool: Workers, function: Any, shared: Any, parts: list[Partition], task: str, progress: Progress
) -> list[Any]:
    results = {}
    step = stepper(progress, task, len(parts))
    for number, result in pool.run([Job(function, shared, (part, number)) for number, part in enumerate(parts)]):
        if isinstance(result, Failure):
            raise OrepanError(f"at {parts[number].path.name}: {result.message}")
        results[number] = result
        step()
    return [results[number] for number in range(len(parts))]


def _roles(surveys: list[Survey], first: Partition, choices: Choices) -> tuple[Table, Problem]:
    """From the sample; but sequences show only in rows that follow each other, and rare values only in all."""
    columns = {}
    for name in first.names:
        if len(kinds := {survey.kinds[name] for survey in surveys if name in survey.kinds}) > 1:
            raise OrepanError(f"{quote(name)} is {' in some files and '.join(sorted(kinds))} in others.")
        dtype = {Kind.NOMINAL: object, Kind.DATE: "M8[us]"}.get(next(iter(kinds), Kind.NUMERIC), float)
        values = pd.concat(
            [
                s.sample[name].astype(dtype) if name in s.kinds else pd.Series(None, s.sample.index, dtype)
                for s in surveys
            ],
            ignore_index=True,
        )
        columns[name] = values.astype("category") if dtype is object else values
    table = table_of(pd.DataFrame(columns))
    start = replace(first, rows=first.rows[:20_000]).frame()
    roles = assign_roles(table, choices)
    varies = [
        name
        for name in roles.unvaried
        if len({value for s in surveys for value in s.ranges.get(name) or s.values.get(name) or ()}) > 1
    ]
    if varies:
        roles = assign_roles(table, replace(choices, use=[*choices.use, *varies]))
    for name in roles.X.columns.difference(list(choices.use)):
        if start[name].dtype.kind == "f" and roles.X.shape[1] > 1 and (reason := why_identifier(name, start[name])):
            roles = replace(
                roles, X=roles.X.drop(columns=name), set_aside=roles.set_aside | {name: IDENTIFIER + reason}
            )
    # The parts are reduced whole, so no row can be set aside for its target or its time.
    return table, screen(table, roles, replace(choices, use=[*choices.use, roles.y.name], time="none"))


def _scaling(surveys: list[Survey], problem: Problem) -> Scaling:
    schema = Schema(tuple(whole_column(column, surveys) for column in Schema.learn(problem.data.X).columns), named=True)
    extremes = np.full((2, len(schema.columns)), np.nan)
    for j, column in enumerate(schema.columns):
        if not column.nominal:
            bounds = pd.Series([bound for survey in surveys for bound in survey.ranges.get(column.name, ())])
            column.encode(pd.Series([bounds.min(), bounds.max()]), extremes[:, j])
    target = whole_column(Column.learn(str(problem.data.y.name), problem.data.y, keep_unused=False), surveys)
    return Scaling(Metric.learn("heom", schema, extremes, None, np.ones(2)), target)


def _size(keep: str | None, n_rows: int, n_columns: int, n_classes: int) -> int:
    wanted = min(_USUAL_ROWS, max(1, n_rows // 10)) if keep is None else parse_keep(keep)
    if keep and isinstance(wanted, int) and wanted < n_classes:
        raise OrepanError(f"--keep {wanted} is too few for {n_classes} classes. For a share, write {wanted}%.")
    size = min(wanted, n_rows) if isinstance(wanted, int) else max(1, round(wanted * n_rows))
    if size * n_columns > _MOST_KEPT_CELLS:
        raise OrepanError(
            f"{size:,} rows are too many to merge on one machine. Keep at most {_MOST_KEPT_CELLS // n_columns:,}."
        )
    return size


def _pool_shares(size: int, n_rows: int, sample: WeightedRows, scaling: Scaling) -> np.ndarray:
    """Of each class, the share that goes to Curate. A rare class gives more, so that there is a choice."""
    n_pooled = np.clip(_MOST_KEPT_CELLS // len(scaling.schema.columns), _POOL[0] * size, _POOL[1] * size)
    in_sample = np.bincount(sample.label, minlength=len(scaling.target.categories))
    class_rows = np.maximum(in_sample, 1) / len(sample) * n_rows
    return np.maximum(n_pooled / n_rows, size / len(class_rows) / class_rows).clip(max=1.0)


def _classes(scaling: Scaling, problem: Problem) -> pd.Index:
    classes = pd.Index(scaling.target.categories)
    return classes if problem.data.y.cat.categories.dtype.kind not in "if" else pd.to_numeric(classes)


def _decoded(scaling: Scaling, rows: WeightedRows, problem: Problem) -> Dataset:
    answers = (
        rows.value if problem.data.regression else pd.Categorical.from_codes(rows.label, _classes(scaling, problem))
    )
    y = pd.Series(answers, name=problem.data.y.name)
    return Dataset(scaling.schema.decode(rows.points), y, problem.data.regression, rows.weight)
