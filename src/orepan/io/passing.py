"""Pass a file's cells through to an output as they were."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orepan.errors import OrepanError
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, find_column, type_source
from orepan.io.source import Cells, CodedCells, Note, PlainValues, Source, TextColumn
from orepan.io.stored import Stored, labels_of
from orepan.io.values import LARGEST_EXACT_INTEGER, fold

_SIGN_OF_MORE = r"[\pL\p{Sc}%:°]"  # a unit, a currency or a time of day
_MORE_THAN_A_NUMBER = rf"^{_SIGN_OF_MORE}.*\d|\d.*{_SIGN_OF_MORE}\D*$|\p{{Sc}}|:|^\+\d{{9}}|^\d+E\d+$"  # or a code
_WHOLE_BUT_FOR_ZEROS = r"[.,]0{1,2}\D*$"  # as in 1.0 or $12.00
_EMPTY, _NULL = pa.array(["", None])  # Making a scalar takes longer than comparing a short column.


def cells_as_given(
    source: Source, table: Table, file_format: str, types_all: bool = True, to_learn_from: bool = False
) -> pd.DataFrame:
    """The source's columns for an output in this format. A column that the input stored with a type keeps it.

    Text stays the very text in a text file. Elsewhere it becomes numbers or dates if nothing is lost by that. `table`
    has the columns that are typed already; unless `types_all`, no others are. In a table `to_learn_from`, numbers may
    lose their unit where the format's text would be read back as labels.
    """
    types = {find_column(name, source.names): kind for name, kind in table.options.types.items()}
    may_lose_units = to_learn_from and file_format != "xlsx"

    def from_text(name: str, column: TextColumn) -> pd.Series:
        values = table.frame.get(name)
        if _is_declared_text(source, column, values):
            values = None
        elif values is None and types_all:
            options = replace(table.options, types={"x": types[name]} if name in types else {})
            values = _typed_alone(source, column, options)
        if values is not None and name not in table.lossy and _has_values(values):
            if kind_of(values) is Kind.DATE:
                return values
            spellings = (column.sample if isinstance(column, PlainValues) else column).coded().distinct
            if may_lose_units or not pc.any(pc.match_substring_regex(spellings, _MORE_THAN_A_NUMBER)).as_py():
                return _whole_if_written_so(values, spellings)
        return labels_of(_text(column.coded()).values)

    columns: dict[str, Any] = {}
    for name, column in zip(source.names, source.columns, strict=True):
        if isinstance(column, pd.Series):
            columns[name] = column
        elif isinstance(column, Stored):
            columns[name] = column.given()
        elif file_format == "xlsx" and isinstance(column, Cells) and column.objects is not None:
            columns[name] = pd.Series(column.stored_values(), dtype=object)
        elif file_format == "delimited":
            columns[name] = pd.arrays.ArrowExtensionArray(_text(column.coded()).values)  # A Series is slow to make.
        else:
            columns[name] = from_text(name, column)
    return pd.DataFrame(columns)


def _is_declared_text(source: Source, column: TextColumn, values: pd.Series | None) -> bool:
    """JSON's "12" stays text, unless it has been used as a number or a date. In a sheet, it is mostly a slip."""
    is_used = values is not None and kind_of(values) is not Kind.NOMINAL
    return isinstance(column, Cells) and not source.is_sheet and not is_used and column.stored_as_text


def _has_values(values: pd.Series) -> bool:
    """Whether it holds numbers or dates. A column of nothing but NA may be Namibia's."""
    return kind_of(values) is not Kind.NOMINAL and values.count() > 0


def _text(cells: CodedCells) -> Stored:
    """Empty cells are missing."""
    return Stored.of(pc.if_else(pc.equal(cells.distinct, _EMPTY), _NULL, cells.distinct).take(cells.codes))


def _typed_alone(source: Source, column: TextColumn, options: ReadOptions) -> pd.Series | None:
    """None unless each cell gets the value that it shows, and no two spellings get the same."""
    try:
        alone = type_source(replace(source, names=["x"], columns=[column]), options)
    except OrepanError:
        return None
    values = alone.frame["x"]
    if alone.lossy or kind_of(values) is Kind.NOMINAL:
        return None
    return values if values.nunique() == len(set(column.coded().stripped().tolist()) - {""}) else None


def _whole_if_written_so(values: pd.Series, spellings: pa.Array) -> pd.Series:
    if values.dtype.kind != "f" or (values.abs() > LARGEST_EXACT_INTEGER).any() or (values % 1 > 0).any():
        return values
    if pc.any(pc.match_substring_regex(spellings, _WHOLE_BUT_FOR_ZEROS)).as_py():
        return values
    return Stored.of(values, pa.int64()).given()


def style_of(source: Source, dialect: Mapping[str, str]) -> dict[str, str]:
    """How to write CSV for whoever saved this file, so that their spreadsheet opens it."""
    if source.separator is None:
        return {}
    decimal = dialect.get("decimal", ".")
    if source.separator in ",;|":
        separator = source.separator
    elif decimal == ",":
        separator = ";"
    else:
        separator = ","
    # Without a byte order mark, Excel would take UTF-8 for the local code page.
    encoding = "utf-8" if (source.encoding or "").lower() == "utf-8" else "utf-8-sig"
    return {"separator": separator, "encoding": encoding, "decimal": decimal}


def with_columns(frame: pd.DataFrame, added: Mapping[str, Any]) -> tuple[pd.DataFrame, dict[str, str], list[Note]]:
    """The frame with more columns, and the names that they got: none replaces one that is there."""
    taken = set(map(fold, frame.columns))
    names = {}
    notes = []
    for wanted in added:
        name = wanted
        number = 1
        while name in taken:
            number += 1
            name = f"{wanted}_{number}"
        names[wanted] = name
        taken.add(name)
        if name != wanted:
            notes.append(Note(f"The file has a column '{wanted}', so the new one is '{name}'."))
    new = pd.DataFrame({names[wanted]: np.asarray(values) for wanted, values in added.items()}, frame.index)
    return pd.concat([frame, new], axis=1), names, notes
