"""FAKE GAME text: outputs are named with a leading `!`, and classes have a 0/1 column each."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import Column
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.source import Note, Source

# With any decimal mark and zeros, as in 1,00.
_ONE = re.compile(r"1(?:[.,]0*)?")
_ZERO = re.compile(r"0(?:[.,]0*)?")


def gather_outputs(source: Source) -> Source:
    """Put the outputs last, with 0/1 columns for classes as one column of classes."""
    outputs = [j for j, name in enumerate(source.names) if name.startswith("!") and len(name) > 1]
    if not outputs or source.separator not in ("\t", " "):
        return source
    names = [name for j, name in enumerate(source.names) if j not in outputs]
    columns = [column for j, column in enumerate(source.columns) if j not in outputs]
    labels = [source.names[j][1:] for j in outputs]
    cells = [source.columns[j] for j in outputs]
    may_be_one_hot = len(labels) > 1 and len(set(labels)) == len(labels)
    classes = _classes(cells) if may_be_one_hot else None
    if classes is None:
        return replace(source, names=names + labels, columns=columns + cells)
    note = Note(f"The {len(labels)} output columns of 0 and 1 are read as one column of classes.")
    return replace(
        source,
        names=[*names, "class"],
        columns=[*columns, pd.Series(pd.Categorical.from_codes(classes, labels))],
        notes=[*source.notes, note],
    )


def _classes(outputs: list[Any]) -> np.ndarray | None:
    """Each row's class, or -1 if it has none. None unless every row has at most one 1, and else 0."""
    ones = []
    for cells in outputs:
        coded = cells.coded()
        distinct = coded.stripped().tolist()
        if not all(_ONE.fullmatch(text) or _ZERO.fullmatch(text) or text in ("", "?") for text in distinct):
            return None
        ones.append(np.array([bool(_ONE.fullmatch(text)) for text in distinct])[coded.codes])
    n_ones = np.sum(ones, axis=0)
    if n_ones.max() != 1:
        return None
    return np.where(n_ones == 1, np.argmax(ones, axis=0), -1)


def write(frame: pd.DataFrame, path: Path) -> None:
    """Write numeric inputs, and the last column as the output."""
    *inputs, (target, output) = frame.items()
    for name, values in inputs:
        if kind_of(values) is not Kind.NUMERIC:
            raise OrepanError(f"FAKE GAME text holds only numbers as inputs, unlike {quote(name)}. Write .tsv.")
    names = [name for name, _ in inputs]
    columns = [spell(values, "?") for _, values in inputs]
    outputs = _output_columns(target, output)
    for name in names + list(outputs):
        # The format has no quoting. An input must not start like an output, quoted text or a formula.
        breaks_header = not name or any(character in name for character in "\t\r\n")
        if breaks_header or (name in names and name[0] in '!"=+-@'):
            raise OrepanError(f"FAKE GAME text cannot hold the name {quote(name)}. Rename it, or write .tsv.")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\t".join(names + ["!" + name for name in outputs]) + "\n")
        file.writelines("\t".join(row) + "\n" for row in zip(*columns, *outputs.values(), strict=True))


def _output_columns(target: str, values: pd.Series) -> dict[str, list[str]]:
    """The cells of one column of numbers, or of a 0/1 column for each class."""
    if kind_of(values) is Kind.NUMERIC:
        return {target: spell(values, "?")}
    classes = Column.learn(target, values, keep_unused=True).categories
    if len(classes) < 2:
        raise OrepanError(f"FAKE GAME text needs numbers or two classes in {quote(target)}. Write .tsv.")
    labels = np.array(spell(values, "\0"), object)  # A missing cell must equal no class, not even "?".
    return {label: np.where(labels == label, "1", "0").tolist() for label in classes}
