"""Pass a file's cells through to an output as they were."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import type_source
from orepan.io.source import Cells, Note, Source, categorical
from orepan.io.values import fold


def cells_as_given(source: Source, typed: pd.DataFrame, lossy: Collection[str], as_text: bool) -> pd.DataFrame:
    """The file's columns for an output: `as_text`, the very text; else numbers and dates too, if nothing is lost.

    `typed` has the columns that are known to hold numbers or dates; in the `lossy` ones, words were dropped.
    """
    columns = {}
    for name, cells in zip(source.names, source.columns, strict=True):
        if isinstance(cells, pd.Series):
            columns[name] = cells
        elif not as_text and name in typed and name not in lossy and kind_of(typed[name]) is not Kind.NOMINAL:
            columns[name] = typed[name]
        else:
            cells = cells if isinstance(cells, Cells) else cells.cells()
            values = None if as_text else _without_loss(source, cells)
            columns[name] = categorical(cells.text, cells.text == "") if values is None else values
    return pd.DataFrame(columns)


def _without_loss(source: Source, cells: Cells) -> pd.Series | None:
    """The column typed, if every cell has a value, and no two spellings (1.1 and 1.10) have the same."""
    try:
        alone = replace(source, names=["x"], columns=[cells])
        values = type_source(alone, ReadOptions()).frame["x"]
    except OrepanError:
        return None
    spellings = set(np.strings.strip(cells.text).tolist()) - {""}
    return values if kind_of(values) is not Kind.NOMINAL and values.nunique() == len(spellings) else None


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
