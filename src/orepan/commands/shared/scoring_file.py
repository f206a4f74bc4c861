"""Read the file that `--test` names."""

from contextlib import suppress
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from orepan.commands.shared.inputs import Input
from orepan.commands.shared.new_rows import open_for, places_of, type_new_rows
from orepan.data.dataset import Dataset
from orepan.data.duplicates import number_duplicates
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.cells.markers import AMONG_NUMBERS
from orepan.io.column import Column, distinct
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import Table
from orepan.io.source import Note, Source
from orepan.io.values import label, match, same_values


def read_test_rows(file: Input, data: Dataset, training: Table) -> tuple[Dataset, list[Note]]:
    """The rows of a file that can score a model of `data`: those with a target, less duplicates of its own.

    They have groups if the file has that column too.
    """
    path = file.path
    name = str(data.y.name)
    # Classes are read as labels, whatever their type in training: `yes` may stand for 1.
    classes = () if data.regression else tuple(map(label, data.classes))
    target = Column(name, Kind.NOMINAL, classes) if classes else Column.learn(name, training.frame[name], False)
    schema = Schema((*Schema.learn(data.X).columns, target), named=True)
    source = _open(schema, file, training.options)
    group = None if data.groups is None else str(data.groups.name)
    if group is not None and group not in schema.names and match([group], source.names)[0] >= 0:
        schema = Schema((*schema.columns, Column(group, kind_of(data.groups))), named=True)
    rows = type_new_rows(path, source, schema, training.options, training.dialect)
    frame = rows.table.frame
    if classes and kind_of(training.frame[name]) is not Kind.NOMINAL:
        frame = frame[~frame[name].astype(str).str.lower().isin(AMONG_NUMBERS)]
    frame = frame.dropna(subset=name)
    if frame.empty:
        raise OrepanError(f"{path.name}: no row has a value of {quote(name)}, so it cannot score a model.")
    y = frame[name] if data.regression else _as_classes(frame[name], data.classes)
    if classes and not y.isin(data.classes).any():
        raise OrepanError(
            f"{path.name}: {quote(name)} has {some(map(quote, y.unique()))}, and the classes in training are "
            f"{some(map(quote, classes))}. Spell them as in training."
        )
    test = Dataset(frame[data.X.columns], y, data.regression, groups=frame.get(group))

    copied = _seen_before(data, test)
    if copied.all():
        raise OrepanError(f"{path.name}: the model learns from all of its rows. Test on rows that it has not seen.")
    if not copied.any() and _stands_for(data, test):
        raise OrepanError(
            f"{path.name}: the weights add up to its very rows, so it is what was reduced. Test on others."
        )
    notes = rows.notes
    if classes and len(unknown := y[~y.isin(data.classes)]):
        text = f"The class of {count(len(unknown), 'row')} is unseen in training, so the model gets those wrong:"
        notes.append(Note(text, f"{some(map(quote, unknown.unique()))}.", name))
    for n, why in ((len(rows.table.frame) - len(test), "with no target"), (copied.sum(), "that training has too")):
        if n:
            notes.append(Note(f"Set aside {count(n, 'row')} {why}."))
    return test.take(~copied), [replace(note, text=f"In {path.name}: {note.text}") for note in notes]


def _open(schema: Schema, file: Input, options: ReadOptions) -> Source:
    """The reading options apply to this file too, unless it is laid out otherwise and can be read without those."""
    own_layout = replace(options, separator=None, sheet=None, table=None, skip_rows=None, skip_last=None, header=None)
    for attempt in (options, own_layout) if own_layout != options else ():
        with suppress(OrepanError):
            source = open_for(schema, file, attempt)
            if min(places_of(schema, source)) >= 0:
                return source
    return open_for(schema, file, options)


def _as_classes(values: pd.Series, classes: pd.Index) -> pd.Series:
    """With the training file's classes first, and then those that only this file has."""
    codes, labels = distinct(values)
    places = same_values(labels, list(map(label, classes)))
    answers = [
        normalize("NFC", text) if place < 0 else classes[place] for text, place in zip(labels, places, strict=True)
    ]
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
