"""Read a file of new rows as a model needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError, count, quote, some
from orepan.evaluation.folds import seen_before
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, naming, open_source, type_source
from orepan.table.roles import Problem, refuse_infinite
from orepan.table.schema import Column, Schema
from orepan.table.source import Note, Source
from orepan.table.text import label, match


@dataclass(frozen=True, eq=False)
class NewRows:
    source: Source  # the whole file
    table: Table  # the model's columns, under the model's names
    unseen: list[dict[str, Any]]

    @property
    def notes(self) -> list[Note]:
        return self.table.notes + [note_unseen(column) for column in self.unseen]


def read_new_rows(path: Path, schema: Schema, options: ReadOptions, habits: Mapping[str, str]) -> NewRows:
    return type_new_rows(path, open_for(schema, path, options), schema, options, habits)


def open_for(schema: Schema, path: Path, options: ReadOptions) -> Source:
    """The model's column names show whether the file has a header."""
    source = open_source(path, options)
    if options.header is None and min(_places(schema, source)) < 0:
        try:
            other = open_source(path, replace(options, header=source.headerless))
            source = other if min(_places(schema, other)) >= 0 else source
        except OrepanError:
            pass
    return source


def type_new_rows(
    path: Path, source: Source, schema: Schema, options: ReadOptions, habits: Mapping[str, str]
) -> NewRows:
    """A few rows say little about their file, so the training file's types and habits are assumed."""
    places = _places(schema, source)
    with naming(path):
        if absent := [quote(name) for name, j in zip(schema.names, places, strict=True) if j < 0]:
            raise OrepanError(
                f"it lacks columns that the model needs: {some(absent)}. It has {some(map(quote, source.names))}."
            )
        needed = replace(source, names=schema.names, columns=[source.columns[j] for j in places])
        table = type_source(needed, replace(options, types={}), {c.name: c for c in schema.columns}, habits)
        refuse_infinite(table, schema.names)
    unseen = [found for column in schema.columns if (found := _unseen(column, table.frame[column.name], source))]
    return NewRows(source, table, unseen)


def _places(schema: Schema, source: Source) -> list[int]:
    """A model that was fitted on an array takes its columns in order; one more may be the target."""
    if not schema.named and len(source.names) - len(schema.columns) in (0, 1):
        return list(range(len(schema.columns)))
    return match(schema.names, source.names, exclusive=True)


def _unseen(column: Column, values: pd.Series, source: Source) -> dict[str, Any] | None:
    if not len(rows := np.flatnonzero(column.unseen(values))):
        return None
    examples = [
        {"value": str(values[row]), "row": source.first_row + int(row) + 1, "place": source.place(row)}
        for row in rows[:3]
    ]
    return {"column": column.name, "cells": len(rows), "examples": examples}


def note_unseen(unseen: dict[str, Any]) -> Note:
    examples = ", ".join(f"{quote(example['value'])} in {example['place']}" for example in unseen["examples"])
    cells = count(unseen["cells"], "cell")
    text = f"{quote(unseen['column'])}: {cells} with a category unseen in training, taken as missing:"
    return Note(text, examples + (", and more." if unseen["cells"] > 3 else "."), unseen["column"])


def read_test_rows(path: Path, problem: Problem, training: Table) -> tuple[pd.DataFrame, pd.Series, list[Note]]:
    """The rows of a file that can score a model of `problem`: those with a target, less copies of its own."""
    name = str(problem.y.name)
    target = Column.learn(name, training.frame[name], keep_unused=False)
    schema = Schema((*Schema.learn(problem.X).columns, target), named=True)
    rows = read_new_rows(path, schema, ReadOptions(), training.habits)
    X = rows.table.frame.dropna(subset=name)
    if X.empty:
        raise OrepanError(f"{path.name}: no row has a value of {quote(name)}, so it cannot score a model.")
    y, notes = X.pop(name), rows.notes
    if not problem.regression:
        classes, labels = np.array([*problem.y.cat.categories], object), [label(value) for value in y]
        places = np.array(match(labels, map(label, classes)))
        y = pd.Series(np.where(places < 0, np.array(labels, object), classes[places]), X.index, object, name)
    if (copied := seen_before(problem.X, problem.y, X, y)).all():
        raise OrepanError(f"{path.name}: the model learns from all of its rows. Test on rows that it has not seen.")
    if not copied.any() and problem.weight is not None and _stands_for(problem, y):
        raise OrepanError(
            f"{path.name}: the weights add up to its very rows, so it is what was reduced. Test on others."
        )
    for n, why in ((len(rows.table.frame) - len(X), "with no target"), (copied.sum(), "that training has too")):
        notes += [Note(f"Set aside {count(n, 'row')} {why}.")] if n else []
    return X[~copied], y[~copied], [replace(note, text=f"In {path.name}: {note.text}") for note in notes]


def _stands_for(problem: Problem, y: pd.Series) -> bool:
    """Whether the weights of each class are its rows in `y`."""
    weights = pd.Series(problem.weight, problem.y.index)
    if problem.regression:
        return bool(np.isclose(weights.sum(), len(y)))
    totals = weights.groupby(problem.y.astype(object)).sum()
    return bool(np.allclose(totals, y.value_counts().reindex(totals.index, fill_value=0)))
