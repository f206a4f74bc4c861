"""What most results start with: how the table was read, what each column is for, and what was done to it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from orepan._json import inline
from orepan.data.measurements import missing_and_distinct
from orepan.data.roles import IGNORED, Survey
from orepan.formatting import count, quote, some
from orepan.io.column import WEIGHT_COLUMN, is_plain
from orepan.io.kinds import Kind, kind_of
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.rendering.findings import Option
from orepan.rendering.terminal import Printer

if TYPE_CHECKING:  # `predict` shows notes too, and screens nothing.
    from orepan.screening.problem import Problem


@dataclass(frozen=True)
class NoteLine:
    """A `private` example quotes a stray cell or an unused column. Files get the `places` instead."""

    text: str
    example: str
    private: bool
    places: str

    @property
    def for_files(self) -> str:
        return f"{self.text} {self.places if self.private else self.example}"


@dataclass(frozen=True)
class ColumnRole:
    name: str
    type: str
    role: str  # input, target, weight or set aside
    reason: str | None  # why it is set aside
    missing: int
    distinct: int


@dataclass(frozen=True)
class MethodUsed:
    name: str
    settings: dict[str, object]
    seed: int


@dataclass(frozen=True)
class StepChange:
    """The table's size after a step, and sentences on what the step did."""

    step: str
    rows: int
    columns: int
    changes: list[str]


@dataclass(frozen=True)
class Guards:
    """The columns that keep rows together or in order, and those that give the target away."""

    group: str | None
    time: str | None
    leaks: list[str]

    @classmethod
    def of(cls, problem: "Problem") -> "Guards":
        data = problem.data
        group = None if data.groups is None else str(data.groups.name)
        time = None if data.time is None else str(data.time.name)
        return cls(group, time, problem.leaks)


@dataclass(frozen=True)
class Overview:
    file: str
    rows: int
    rows_read: int
    target: str | None
    task: str
    columns: list[ColumnRole]
    notes: list[NoteLine]
    guards: Guards | None = inline(default=None)

    def show(self, out: Printer, size: str | None = None) -> None:
        size = size or f"{count(self.rows_read, 'row')}, {count(len(self.columns), 'column')}"
        out.line((self.file, "bold"), f": {size}")
        show_notes(out, self.notes, self.columns)


def overview_of(name: str, table: Table, roles: Survey, notes: list[NoteLine]) -> Overview:
    target = None if roles.y is None else str(roles.y.name)
    counts = missing_and_distinct(table.frame)
    columns = [
        ColumnRole(
            name=column,
            type=Kind.NUMERIC.value if is_plain(dtype) else kind_of(table.frame[column]).value,
            role=role_of(column, roles),
            reason=roles.set_aside.get(column),
            missing=counts[column][0],
            distinct=counts[column][1],
        )
        for column, dtype in table.frame.dtypes.items()
    ]
    task = "regression" if roles.regression else "classification"
    return Overview(name, len(roles.X), len(table.frame), target, task, columns, notes)


def overview_of_problem(
    name: str, table: Table, problem: "Problem", used: Collection[str] = (), more_notes: Sequence[Note] = ()
) -> Overview:
    """Only the values of the target and of the `used` columns may reach a file."""
    notes = note_lines([*table.notes, *problem.notes, *more_notes], [*used, problem.data.y.name])
    return replace(overview_of(name, table, problem.roles, notes), guards=Guards.of(problem))


def role_of(column: str, roles: Survey) -> str:
    if column == WEIGHT_COLUMN:
        return "weight"
    if roles.y is not None and column == roles.y.name:
        return "target"
    return "set aside" if column in roles.set_aside else "input"


def note_lines(notes: Iterable[Note], used: Collection[object]) -> list[NoteLine]:
    return [
        NoteLine(note.text, note.example, bool(note.places) or note.column not in used, note.places) for note in notes
    ]


def show_notes(out: Printer, notes: Iterable[NoteLine], columns: Iterable[ColumnRole] = ()) -> None:
    for note in notes:
        out.aside(f"{note.text} {note.example}".rstrip())
    names_by_reason: dict[str, list[str]] = {}
    for column in columns:
        if column.reason:
            names_by_reason.setdefault(column.reason, []).append(quote(column.name))
    for reason, names in names_by_reason.items():
        way_back = "" if reason == IGNORED else f" ({out.face(Option('use'))})"
        said = re.sub(r"^it\b", "each", reason) if len(names) > 1 else reason
        out.aside(f"Set aside {some(names)}: {said}{way_back}.")


def show_steps(out: Printer, steps: Iterable[StepChange]) -> None:
    for number, step in enumerate(steps, 1):
        out.heading(f"{number}. {step.step}", f"{count(step.rows, 'row')}, {count(step.columns, 'column')}")
        for change in step.changes:
            out.line(f"  {change}")
