"""Read a file of new rows as a model needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.commands.shared.inputs import Input
from orepan.data.roles import refuse_infinite
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.column import Column
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, naming, type_source
from orepan.io.source import Note, Source
from orepan.io.values import match

_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class UnseenCell:
    value: str
    row: int
    place: str


@dataclass(frozen=True)
class Unseen:
    """The cells of one column whose category the model has not seen."""

    column: str
    cells: int
    examples: list[UnseenCell]

    def joined(self, later: "Unseen") -> "Unseen":
        return Unseen(self.column, self.cells + later.cells, (self.examples + later.examples)[:_MOST_EXAMPLES])

    @property
    def note(self) -> Note:
        examples = ", ".join(f"{quote(cell.value)} in {cell.place}" for cell in self.examples)
        places = ", ".join(cell.place for cell in self.examples)
        end = ", and more." if self.cells > _MOST_EXAMPLES else "."
        text = (
            f"{quote(self.column)}: {count(self.cells, 'cell')} with a category unseen in training, taken as missing:"
        )
        return Note(text, examples + end, self.column, places + end)


@dataclass(frozen=True, eq=False)
class NewRows:
    source: Source  # the whole file
    table: Table  # the model's columns, under the model's names
    unseen: list[Unseen]

    @property
    def notes(self) -> list[Note]:
        return self.table.notes + [column.note for column in self.unseen]


def read_new_rows(file: Input, schema: Schema, options: ReadOptions, dialect: Mapping[str, str]) -> NewRows:
    """Every row is kept, even one that looks like a total, as each is owed an answer."""
    source = open_for(schema, file, replace(options, keeps_totals=True))
    return type_new_rows(Path(file.name), source, schema, options, dialect)


def open_for(schema: Schema, file: Input, options: ReadOptions) -> Source:
    """The model's column names show whether the file has a header."""
    source = file.open(options)
    if options.header is None and min(places_of(schema, source)) < 0:
        try:
            other = file.open(replace(options, header=source.headerless))
            source = other if min(places_of(schema, other)) >= 0 else source
        except OrepanError:
            pass
    return source


def type_new_rows(
    path: Path, source: Source, schema: Schema, options: ReadOptions, dialect: Mapping[str, str]
) -> NewRows:
    """A few rows say little about their file, so the training file's types and dialect are assumed."""
    places = places_of(schema, source)
    with naming(path):
        if absent := [quote(name) for name, j in zip(schema.names, places, strict=True) if j < 0]:
            raise OrepanError(
                f"it lacks columns that the model needs: {some(absent)}. It has {some(map(quote, source.names))}."
            )
        needed = replace(source, names=schema.names, columns=[source.columns[j] for j in places])
        table = type_source(needed, replace(options, types={}), {c.name: c for c in schema.columns}, dialect)
        refuse_infinite(table, schema.names)
    table = replace(table, options=options)  # Its `types` are for the columns that are passed on.
    unseen = [found for column in schema.columns if (found := _unseen(column, table.frame[column.name], source))]
    return NewRows(source, table, unseen)


def places_of(schema: Schema, source: Source) -> list[int]:
    """A model that was fitted on an array takes its columns in order; one more may be the target."""
    if not schema.named and len(source.names) - len(schema.columns) in (0, 1):
        return list(range(len(schema.columns)))
    return match(schema.names, source.names, exclusive=True)


def _unseen(column: Column, values: pd.Series, source: Source) -> Unseen | None:
    rows = np.flatnonzero(column.unseen(values))
    examples = [
        UnseenCell(str(values[row]), source.first_row + int(row) + 1, source.place(row))
        for row in rows[:_MOST_EXAMPLES]
    ]
    return Unseen(column.name, len(rows), examples) if examples else None


def refuse_unmatched(file_name: str, rows: NewRows, schema: Schema) -> None:
    """Refuse a file whose answers would mean nothing, as it spells categories in another way than training did.

    That shows where no cell at all can be used, or where a column of two categories has two others.
    """
    frame = rows.table.frame
    unseen = {column.column: column.cells for column in rows.unseen}
    is_unusable = {name: frame[name].count() == unseen.get(name, 0) for name in schema.names}
    for name in filter(is_unusable.__getitem__, unseen):
        categories = schema.by_name[name].categories
        n_labels = frame[name].nunique()
        if n_labels > 1 and (all(is_unusable.values()) or n_labels == len(categories) == 2):
            own = some(map(quote, frame[name].dropna().unique()))
            raise OrepanError(
                f"{file_name}: {quote(name)} has {own}, and the model knows only {some(map(quote, categories))}. "
                "Spell them as in training."
            )
