"""Apply a chain of steps to a whole table, and say what each one changed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError, quote
from orepan.prepare import Discretize, DropDuplicates, PreparedClassifier, PreparedRegressor, Recode, Split
from orepan.prepare.base import ColumnStep, Rows, Step
from orepan.prepare.chain import run_step
from orepan.prepare.sampling import AddNoise, Balance
from orepan.prepare.tables import Combined
from orepan.reports.steps import describe_change, describe_keys
from orepan.reports.summaries import summarise_notes
from orepan.table.identifiers import why_identifier
from orepan.table.options import ReadOptions
from orepan.table.passing import cells_as_given, style_of
from orepan.table.reading import Table, load_table, naming
from orepan.table.roles import Choices, Problem, assign_roles, survey
from orepan.table.schema import BLANK, WEIGHT_COLUMN
from orepan.table.source import Note
from orepan.table.text import match
from orepan.table.writing import format_for, write_as
from orepan.workflows.outputs import RUNS, check_writable, results_folder
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.steps import Join, RollUp, TableStep, build_step, files_of


@dataclass(frozen=True)
class Preparing:
    """`steps` are as the user typed them."""

    steps: Sequence[str] = ()
    seed: int = 0
    n_jobs: int | None = None


@contextmanager
def _in_step(text: str) -> Iterator[None]:
    try:
        yield
    except OrepanError as error:
        raise OrepanError(f"in the step {quote(text, 40)}: {error}") from None


@dataclass(eq=False)
class Bench:
    """A whole table under preparation. A row's label is its place in the file, or negative if it is new."""

    frame: pd.DataFrame
    target: str | None
    has_classes: bool
    aside: set[str]  # columns that a step touches only if it names them
    reading: dict[str, Any]  # the user's say on how to read other files
    altered: set[str] = field(default_factory=set)
    held_out: pd.DataFrame | None = None
    changes: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, choices: Choices) -> tuple["Bench", list[Note]]:
        roles = survey(table, choices, guess_target=True)
        aside = {name for name, reason in roles.set_aside.items() if "identifier" in reason or "ignore" in reason}
        target = None if roles.y is None else str(roles.y.name)
        reading = {key: getattr(table.options, key) for key in ("missing", "not_missing", "decimal", "date_order")}
        return cls(roles.whole(table.frame), target, not roles.regression, aside, reading), roles.notes

    def run(self, text: str, seed: int, n_jobs: int | None) -> None:
        step = build_step(text, self.target is not None and not self.has_classes, seed, n_jobs)
        with _in_step(text):
            said = self._combine(step) if isinstance(step, TableStep) else self._fit(step)
        rows, columns = self.frame.drop(columns=WEIGHT_COLUMN, errors="ignore").shape
        self.changes.append({"step": text, "rows": rows, "columns": columns, "changes": said})

    def _combine(self, step: TableStep) -> list[str]:
        before, result = self.frame, step.combine(self.frame, self.reading)
        if self.held_out is not None:
            self.held_out = self._in_order(step.combine(self.held_out, self.reading))
        self.frame = self._in_order(result)
        if isinstance(step, RollUp):
            self.target, self.aside = None, set()
            return [f"Rolled {len(before):,} rows up into {len(self.frame):,}."]
        assert isinstance(result, Combined)
        if isinstance(step, Join):
            added = self.frame.columns.difference(before.columns)
            self.aside |= {name for name in added if why_identifier(name, self.frame[name])}
        return describe_change(step, Rows(before), Rows(self.frame), cells=False) + describe_keys(result)

    def _in_order(self, result: Combined | pd.DataFrame) -> pd.DataFrame:
        """The target stays last."""
        if not isinstance(result, Combined):
            return result.set_axis(pd.RangeIndex(-1, -1 - len(result), -1))
        last = [self.target] if self.target == self.frame.columns[-1] else []
        return result.table[[*(name for name in result.table if name not in last), *last]]

    def names_target(self, step: Any) -> bool:
        return self.target in self._named(step)

    def _named(self, step: Any) -> set[str]:
        wanted = getattr(step, "columns", None) or ()
        return {self.frame.columns[j] for j in match(wanted, self.frame.columns) if j >= 0}

    def _fit(self, step: Any) -> list[str]:
        frame, named = self.frame.reset_index(drop=True), self._named(step)
        named |= self.aside if isinstance(step, DropDuplicates) and not named else set()  # Two customers are not one.
        apart = ({*self.aside, self.target} - named) | {WEIGHT_COLUMN}
        y = None if self.target is None or self.target in named else frame[self.target]
        y = y.astype("category") if y is not None and self.has_classes else y
        weight = frame[WEIGHT_COLUMN].to_numpy() if WEIGHT_COLUMN in frame else None
        before = Rows(frame[[name for name in frame if name not in apart]], y, weight)
        if before.X.empty:
            raise OrepanError("no column is left to act on. Name one with columns=, or give --no-target.")
        after = run_step(step, before)

        if isinstance(step, Split):
            held = self.frame.iloc[step.held_out_]
            if self.held_out is not None or held.empty:
                raise OrepanError("a table can be split once, and some rows must be held out.")
            self.held_out = held
        elif isinstance(step, ColumnStep) and self.held_out is not None:
            self.held_out = _merged(self.held_out, before.X, step.apply(self.held_out))
        places = after.X.index.to_numpy().clip(-1)
        result = _merged(frame.reindex(places), before.X, after.X)
        if after.y is not None:
            result[self.target] = (
                after.y.array if self.frame[self.target].dtype.kind != "f" else after.y.to_numpy(float)
            )
        if weight is not None or isinstance(step, Balance) or not isinstance(step, Step):
            result = result.drop(columns=WEIGHT_COLUMN, errors="ignore")
            result.insert(0, WEIGHT_COLUMN, after.weights)
        self.frame = result.set_axis(np.append(self.frame.index, -1)[places])
        if isinstance(step, ColumnStep | AddNoise):
            self.altered |= named
        if self.target in named and isinstance(step, ColumnStep):
            self.target = self.target if self.target in result else None
            self.has_classes = self.target is not None and result[self.target].dtype.kind != "f"
        return describe_change(step, before, after)


def _merged(frame: pd.DataFrame, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The frame with the `new` columns in place of the `old`."""
    waiting, names = list(new.columns), list[str]()
    for name in frame.columns:
        if name not in old.columns:
            names.append(name)
            continue
        while waiting and (waiting[0] == name or waiting[0] not in old.columns):
            names.append(waiting.pop(0))
    if len(set(names)) < len(names):
        raise OrepanError(
            f"it makes a column {quote(pd.Index(names)[pd.Index(names).duplicated()][0])}, which the table has."
        )
    return pd.DataFrame({name: (new if name in new.columns else frame)[name].array for name in names}, frame.index)


def prepared(
    table: Table, choices: Choices, preparing: Preparing, progress: Progress = silent
) -> tuple[Bench, list[Note]]:
    bench, notes = Bench.of(table, choices)
    step = stepper(progress, "Preparing", len(preparing.steps))
    for text in preparing.steps:
        bench.run(text, preparing.seed, preparing.n_jobs)
        step()
    return bench, notes


def as_written(frame: pd.DataFrame, table: Table, aside: set[str], as_text: bool) -> pd.DataFrame:
    """Columns that were set aside go out as they came in."""
    names = [name for name in table.frame if name in aside and name in frame.columns]
    source = replace(
        table.source, names=names, columns=[table.source.columns[table.source.names.index(n)] for n in names]
    )
    given = cells_as_given(source, table.frame, table.lossy, as_text).reindex(frame.index)
    written = pd.DataFrame({name: (given if name in names else frame)[name].array for name in frame})
    ticked = [name for name, own in written.items() if own.dtype == "category" and BLANK in own.cat.categories]
    return written.assign(**{name: written[name].cat.remove_categories(BLANK) for name in ticked})


def prepare(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    preparing: Preparing,
    held_out: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """After a split, steps are fitted on the rows that stay, and applied to those `held_out` as at prediction."""
    started = time.perf_counter()
    progress("Reading", 0, 1)
    splits = [isinstance(build_step(text, False, 0, None), Split) for text in preparing.steps]
    if any(splits) and output and not held_out:
        raise OrepanError("A split writes two tables. Name the second with --held-out FILE.")
    if held_out and not any(splits):
        raise OrepanError("--held-out needs rows to hold out. Add --step split.")
    table = load_table(path, reading)
    for named in filter(None, (output, held_out)):
        format_for(named)
        refuse_to_overwrite(named, [path, *(file for file in files_of(preparing.steps) if file.exists())])
    check_writable(output.parent if output else RUNS)
    with naming(path):
        bench, notes = prepared(table, choices, preparing, progress)
    if WEIGHT_COLUMN in bench.frame and WEIGHT_COLUMN not in table.frame:
        notes.append(
            Note(f"Rows were reduced or made, so the table has {quote(WEIGHT_COLUMN)}, and cannot score a model.")
        )

    with results_folder(output and output.parent, path) as folder:
        parts = {"table": (output or folder / "prepared.csv", bench.frame)}
        if bench.held_out is not None:
            parts["held out"] = (held_out or folder / "held-out.csv", bench.held_out)
        with replacing(*(file for file, _ in parts.values())) as temporaries:
            for (file, frame), temporary in zip(parts.values(), temporaries, strict=True):
                written = as_written(frame, table, bench.aside - bench.altered, format_for(file) == "delimited")
                write_as(written, file, temporary, style_of(table.source, table.habits))
    return {
        "command": "prepare",
        "file": path.name,
        "rows_read": len(table.frame),
        "columns_read": table.frame.shape[1],
        "rows": len(bench.frame),
        "target": bench.target,
        "untouched": [name for name in bench.frame if name in bench.aside],
        "steps": bench.changes,
        "notes": summarise_notes(table.notes + notes, table.frame.columns),
        "files": {role: str(file) for role, (file, _) in parts.items()},
        "seconds": time.perf_counter() - started,
    }


@dataclass(frozen=True, eq=False)
class Setup:
    """A problem, and the steps that must be fitted inside its folds."""

    table: Table
    problem: Problem
    texts: list[str]
    steps: list[Any]
    earlier: list[dict[str, Any]]  # what was done to the whole table first, without any identifier's values

    def before(self, estimator: Any) -> Any:
        """The estimator with the steps before it."""
        kind = PreparedRegressor if self.problem.regression else PreparedClassifier
        return kind(self.steps, estimator) if self.steps else estimator

    def changes(self) -> list[dict[str, Any]]:
        """What each step does to all rows."""
        problem, changes = self.problem, list(self.earlier)
        before = Rows(problem.X.reset_index(drop=True), problem.y.reset_index(drop=True), problem.weight)
        for text, step in zip(self.texts, map(clone, self.steps), strict=True):
            with _in_step(text):
                after = run_step(step, before)
            said = describe_change(step, before, after)
            changes.append({"step": text, "rows": len(after), "columns": after.X.shape[1] + 1, "changes": said})
            before = after
        return changes


def _replaces_one_column(step: Any) -> bool:
    in_place = (isinstance(step, Discretize) and step.levels == 1) or (isinstance(step, Recode) and not step.into)
    return in_place and len(step.columns) == 1


def set_up(table: Table, choices: Choices, preparing: Preparing, test: Path | None = None) -> Setup:
    """Joins, and changes to the target, define the problem, so they are made once. Other steps wait for the folds."""
    texts: list[str] = []
    bench, notes = Bench.of(table, choices) if preparing.steps else (None, [])
    for text in preparing.steps:
        assert bench is not None
        if isinstance(step := build_step(text, False, 0, None), Split | RollUp):
            raise OrepanError(
                f"{quote(text)} makes another table. Make that first: with `orepan prepare`, or on the Prepare page."
            )
        if not (isinstance(step, TableStep) or bench.names_target(step)):
            texts.append(text)
            continue
        if not (isinstance(step, TableStep) or _replaces_one_column(step)):
            raise OrepanError(
                f"{quote(text)} names the target. Here that can only be recoded or discretized, alone and in place."
            )
        if test:
            raise OrepanError(f"{quote(text)} would not act on the --test file. Run `orepan prepare` on both first.")
        if isinstance(step, TableStep) and texts:
            raise OrepanError(f"Put {quote(text)} before the steps that are fitted.")
        bench.run(text, preparing.seed, preparing.n_jobs)
        if bench.frame.index.has_duplicates:
            raise OrepanError(f"{quote(text)} repeats rows, which would flatter the score. Use aggregate instead.")
    if bench and bench.changes:
        source = replace(
            table.source, lines=None if table.source.lines is None else table.source.lines[bench.frame.index]
        )
        joined = bench.frame.shape[1] > table.frame.shape[1]
        notes = [note for note in notes if "last column" in note.text]
        notes += [Note("The model needs the joined columns: prepare new files in the same way.")] if joined else []
        table = replace(table, frame=bench.frame.reset_index(drop=True), source=source, notes=table.notes + notes)
        task = None if choices.task == "regression" and bench.has_classes else choices.task  # It was cut into classes.
        choices = replace(choices, target=bench.target or choices.target, task=task)
    problem = assign_roles(table, choices)
    steps = [build_step(text, problem.regression, preparing.seed, preparing.n_jobs) for text in texts]
    for step in steps:
        for name in {*problem.set_aside} & {*(getattr(step, "columns", None) or ())}:
            raise OrepanError(f"a step names {quote(name)}, which is set aside: {problem.set_aside[name]}. See --use.")
    earlier = (
        [
            step | {"changes": [text.partition(", such as ")[0].rstrip(".") + "." for text in step["changes"]]}
            for step in bench.changes
        ]
        if bench
        else []
    )
    return Setup(table, problem, texts, steps, earlier)
