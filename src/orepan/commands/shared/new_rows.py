"""Read a file of new rows as a model needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.commands.shared.inputs import Input
from orepan.data.dataset import Dataset
from orepan.data.duplicates import number_duplicates
from orepan.data.roles import refuse_infinite
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.column import Column, distinct
from orepan.io.kinds import kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, naming, type_source
from orepan.io.source import Note, Source
from orepan.io.values import label, match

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
    return type_new_rows(file.path, open_for(schema, file, options), schema, options, dialect)


def open_for(schema: Schema, file: Input, options: ReadOptions) -> Source:
    """The model's column names show whether the file has a header."""
    source = file.open(options)
    if options.header is None and min(_places(schema, source)) < 0:
        try:
            other = file.open(replace(options, header=source.headerless))
            source = other if min(_places(schema, other)) >= 0 else source
        except OrepanError:
            pass
    return source


def type_new_rows(
    path: Path, source: Source, schema: Schema, options: ReadOptions, dialect: Mapping[str, str]
) -> NewRows:
    """A few rows say little about their file, so the training file's types and dialect are assumed."""
    places = _places(schema, source)
    with naming(path):
        if absent := [quote(name) for name, j in zip(schema.names, places, strict=True) if j < 0]:
            raise OrepanError(
                f"it lacks columns that the model needs: {some(absent)}. It has {some(map(quote, source.names))}."
            )
        needed = replace(source, names=schema.names, columns=[source.columns[j] for j in places])
        table = type_source(needed, replace(options, types={}), {c.name: c for c in schema.columns}, dialect)
        refuse_infinite(table, schema.names)
    unseen = [found for column in schema.columns if (found := _unseen(column, table.frame[column.name], source))]
    return NewRows(source, table, unseen)


def _places(schema: Schema, source: Source) -> list[int]:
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


def read_test_rows(file: Input, data: Dataset, training: Table) -> tuple[Dataset, list[Note]]:
    """The rows of a file that can score a model of `data`: those with a target, less duplicates of its own.

    They have groups if the file has that column too.
    """
    path = file.path
    name = str(data.y.name)
    schema = Schema((*Schema.learn(data.X).columns, Column.learn(name, training.frame[name], False)), named=True)
    source = open_for(schema, file, ReadOptions())
    group = None if data.groups is None else str(data.groups.name)
    if group is not None and group not in schema.names and match([group], source.names)[0] >= 0:
        schema = Schema((*schema.columns, Column(group, kind_of(data.groups))), named=True)
    rows = type_new_rows(path, source, schema, ReadOptions(), training.dialect)
    frame = rows.table.frame.dropna(subset=name)
    if frame.empty:
        raise OrepanError(f"{path.name}: no row has a value of {quote(name)}, so it cannot score a model.")
    y = frame[name] if data.regression else _as_classes(frame[name], data.classes)
    test = Dataset(frame[data.X.columns], y, data.regression, groups=frame.get(group))

    copied = _seen_before(data, test)
    if copied.all():
        raise OrepanError(f"{path.name}: the model learns from all of its rows. Test on rows that it has not seen.")
    if not copied.any() and _stands_for(data, test):
        raise OrepanError(
            f"{path.name}: the weights add up to its very rows, so it is what was reduced. Test on others."
        )
    notes = rows.notes
    for n, why in ((len(rows.table.frame) - len(test), "with no target"), (copied.sum(), "that training has too")):
        if n:
            notes.append(Note(f"Set aside {count(n, 'row')} {why}."))
    return test.take(~copied), [replace(note, text=f"In {path.name}: {note.text}") for note in notes]


def _as_classes(values: pd.Series, classes: pd.Index) -> pd.Series:
    """With the training file's classes first, and then those that only this file has."""
    codes, labels = distinct(values)
    places = match(labels, map(label, classes))
    answers = [text if place < 0 else classes[place] for text, place in zip(labels, places, strict=True)]
    categories = pd.Index(list(dict.fromkeys([*classes, *answers])), dtype=object if min(places) < 0 else None)
    return pd.Series(
        pd.Categorical.from_codes(categories.get_indexer(answers)[codes], categories), values.index, name=values.name
    )


def _seen_before(data: Dataset, test: Dataset) -> np.ndarray:
    """The test rows that are duplicates of training rows."""
    both = pd.concat([data.X, test.X], ignore_index=True)
    numbers = number_duplicates(both, np.append(data.target, test.target), data.regression)
    return np.isin(numbers[len(data) :], numbers[: len(data)])


def _stands_for(data: Dataset, test: Dataset) -> bool:
    """Whether the weights of each class are its rows in `test`."""
    if data.weight is None:
        return False
    if data.regression:
        return bool(np.isclose(data.weight.sum(), len(test)))
    weights = np.bincount(data.target, data.weight)
    return bool(np.allclose(weights, np.bincount(test.target, minlength=len(weights))[: len(weights)]))
