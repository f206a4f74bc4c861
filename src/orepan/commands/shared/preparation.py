"""A whole table under preparation, and what each step changed in it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from orepan.catalog.steps import build_step
from orepan.catalog.table_steps import Join, RollUp, TableStep
from orepan.commands.shared.overview import StepChange
from orepan.commands.shared.progress import Progress, silent, stepper
from orepan.commands.shared.step_changes import describe_change, describe_keys
from orepan.data.dataset import Dataset
from orepan.data.identifiers import why_identifier
from orepan.data.roles import Choices, survey
from orepan.errors import OrepanError, prefixed
from orepan.formatting import quote
from orepan.io.column import BLANK, WEIGHT_COLUMN
from orepan.io.kinds import Kind, kind_of
from orepan.io.passing import cells_as_given
from orepan.io.reading import Table
from orepan.io.source import Note, SourceColumn
from orepan.io.stored import Stored
from orepan.io.values import match
from orepan.prepare import AddNoise, Balance, DropDuplicates, Split
from orepan.prepare.base import ColumnStep, Step, StepTable
from orepan.prepare.chain import run_step
from orepan.prepare.tables import Combined


@dataclass(frozen=True)
class Preparing:
    """`steps` are as the user typed them."""

    steps: Sequence[str] = ()
    seed: int = 0
    n_jobs: int | None = None


def in_step(text: str) -> AbstractContextManager[None]:
    return prefixed(f"in the step {quote(text, 40)}")


def columns_named_by(step: Any) -> Sequence[str]:
    return step.get_params(deep=False).get("columns") or ()


@dataclass(eq=False)
class PreparedTable:
    """A whole table under preparation. A row's label is its place in the file, or negative if it is new."""

    frame: pd.DataFrame
    target: str | None
    has_classes: bool
    aside: set[str]  # columns that a step touches only if it names them
    reading: dict[str, object]  # the user's say on how to read other files
    shows_keys: bool = True  # in what it says of a join
    altered: set[str] = field(default_factory=set)
    held_out: pd.DataFrame | None = None
    changes: list[StepChange] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, choices: Choices) -> tuple["PreparedTable", list[Note]]:
        roles = survey(table, choices, guess_target=True)
        aside = roles.set_aside.keys() - roles.unvaried
        target = None if roles.y is None else str(roles.y.name)
        reading = {key: getattr(table.options, key) for key in ("missing", "not_missing", "decimal", "date_order")}
        return cls(roles.with_tick_boxes(table.frame), target, not roles.regression, aside, reading), roles.notes

    def run(self, text: str, seed: int, n_jobs: int | None) -> None:
        step = build_step(text, self.target is not None and not self.has_classes, seed, n_jobs)
        with in_step(text):
            said = self._combine(step) if isinstance(step, TableStep) else self._fit(step)
        rows, columns = self.frame.drop(columns=WEIGHT_COLUMN, errors="ignore").shape
        self.changes.append(StepChange(text, rows, columns, said))

    def _combine(self, step: TableStep) -> list[str]:
        before = self.frame
        result = step.combine(self.frame, self.reading)
        if self.held_out is not None:
            self.held_out = self._in_order(step.combine(self.held_out, self.reading))
        self.frame = self._in_order(result)
        if isinstance(step, RollUp):
            self.target = None
            self.aside = set()
            return [f"Rolled {len(before):,} rows up into {len(self.frame):,}."]
        assert isinstance(result, Combined)
        if isinstance(step, Join):
            added = self.frame.columns.difference(before.columns)
            self.aside |= {name for name in added if why_identifier(name, self.frame[name])}
        return describe_change(step, StepTable(before), StepTable(self.frame), cells=False) + describe_keys(
            result, self.shows_keys
        )

    def _in_order(self, result: Combined | pd.DataFrame) -> pd.DataFrame:
        """The target stays last."""
        if not isinstance(result, Combined):
            return result.set_axis(pd.RangeIndex(-1, -1 - len(result), -1))
        last = [self.target] if self.target == self.frame.columns[-1] else []
        return result.table[[*(name for name in result.table if name not in last), *last]]

    def names_target(self, step: Any) -> bool:
        return self.target in self._named(step)

    def _named(self, step: Any) -> set[str]:
        wanted = columns_named_by(step)
        return {self.frame.columns[j] for j in match(wanted, self.frame.columns) if j >= 0}

    def _fit(self, step: Any) -> list[str]:
        frame = self.frame.reset_index(drop=True)
        named = self._named(step)
        named |= self.aside if isinstance(step, DropDuplicates) and not named else set()  # Two customers are not one.
        apart = ({*self.aside, self.target} - named) | {WEIGHT_COLUMN}
        y = None if self.target is None or self.target in named else frame[self.target]
        y = y.astype("category") if y is not None and self.has_classes else y
        weight = frame[WEIGHT_COLUMN].to_numpy() if WEIGHT_COLUMN in frame else None
        before = StepTable(frame[[name for name in frame if name not in apart]], y, weight)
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


def prepared(
    table: Table, choices: Choices, preparing: Preparing, progress: Progress = silent
) -> tuple[PreparedTable, list[Note]]:
    """The table after every step."""
    result, notes = PreparedTable.of(table, choices)
    step_done = stepper(progress, "Preparing", len(preparing.steps))
    for text in preparing.steps:
        result.run(text, preparing.seed, preparing.n_jobs)
        step_done()
    return result, notes


def dataset_after(rows: StepTable, data: Dataset) -> Dataset:
    """The `rows` that steps made of `data`. A new row belongs to no group, and is as early as the first."""
    assert rows.y is not None
    labels = rows.X.index
    groups = None if data.groups is None else data.groups.reindex(labels)
    times = None if data.time is None else data.time.reindex(labels).fillna(data.time.min())
    return Dataset(rows.X, rows.y.astype(data.y.dtype), data.regression, rows.weight, groups, times)


def _merged(frame: pd.DataFrame, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The frame with the `new` columns in place of the `old`."""
    waiting = list(new.columns)
    names = list[str]()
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


def with_blanks_missing(frame: pd.DataFrame) -> pd.DataFrame:
    """To a model, an unticked box is a category. In a table it is an empty cell."""
    ticked = [name for name, own in frame.items() if own.dtype == "category" and BLANK in own.cat.categories]
    return frame.assign(**{name: frame[name].cat.remove_categories(BLANK) for name in ticked})


def as_written(frame: pd.DataFrame, table: Table, aside: set[str], file_format: str) -> pd.DataFrame:
    """Columns that were set aside go out as they came in, and so do others that no step changed."""
    frame = with_blanks_missing(frame)
    columns = {
        name: column
        for name, column in zip(table.source.names, table.source.columns, strict=True)
        if name in frame.columns and (name in aside or _passes(name, column, frame, table, file_format))
    }
    names = list(columns)
    source = replace(table.source, names=names, columns=list(columns.values()))
    table = replace(table, options=replace(table.options, types={}))  # They have been applied.
    given = cells_as_given(source, table, file_format, to_learn_from=True).reindex(frame.index)
    return pd.DataFrame({name: (given if name in names else frame)[name].array for name in frame})


def _passes(name: str, column: SourceColumn, frame: pd.DataFrame, table: Table, file_format: str) -> bool:
    """Whether a column is written from its cells. Text is otherwise written as it was read, in plain form."""
    if name in table.options.types:
        return False
    if isinstance(column, Stored):
        may_pass = not table.options.missing
    elif name in table.lossy:  # Its values would lose something, and these formats can hold words among numbers.
        may_pass = file_format in ("delimited", "xlsx")
    else:
        may_pass = file_format == "parquet" and kind_of(table.frame[name]) is Kind.NUMERIC
    return may_pass and _same_values(frame[name], table.frame[name].reindex(frame.index))


def _same_values(one: pd.Series, other: pd.Series) -> bool:
    return kind_of(one) is kind_of(other) and (one.equals(other) or one.astype(object).equals(other.astype(object)))
