"""Read a file of new rows as a model needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError, count, quote, some
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, naming, open_source, type_source
from orepan.table.roles import refuse_infinite
from orepan.table.schema import Column, Schema
from orepan.table.source import Note, Source
from orepan.table.text import match


@dataclass(frozen=True, eq=False)
class NewRows:
    source: Source  # the whole file
    table: Table  # the model's columns, under the model's names
    unseen: list[dict[str, Any]]

    @property
    def notes(self) -> list[Note]:
        return self.table.notes + [_note_unseen(column) for column in self.unseen]


def read_new_rows(path: Path, schema: Schema, options: ReadOptions, habits: Mapping[str, str]) -> NewRows:
    """A few rows say little about their file, so the training file's types and habits are assumed."""
    source = open_source(path, options)
    if options.header is None and min(_places(schema, source)) < 0:
        try:
            other = open_source(path, replace(options, header=source.headerless))
            source = other if min(_places(schema, other)) >= 0 else source
        except OrepanError:
            pass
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
    return match(schema.names, source.names)


def _unseen(column: Column, values: pd.Series, source: Source) -> dict[str, Any] | None:
    if not len(rows := np.flatnonzero(column.unseen(values))):
        return None
    examples = [{"value": str(values[row]), "row": int(row) + 1, "place": source.place(row)} for row in rows[:3]]
    return {"column": column.name, "cells": len(rows), "examples": examples}


def _note_unseen(unseen: dict[str, Any]) -> Note:
    examples = ", ".join(f"{quote(example['value'])} in {example['place']}" for example in unseen["examples"])
    cells = count(unseen["cells"], "cell")
    text = f"{quote(unseen['column'])}: {cells} with a category unseen in training, taken as missing:"
    return Note(text, examples + (", and more." if unseen["cells"] > 3 else "."), unseen["column"])
