"""Pass a file's cells through to an output as they were."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from orepan.errors import OrepanError
from orepan.table.options import ReadOptions
from orepan.table.reading import type_source
from orepan.table.schema import Kind, kind_of
from orepan.table.source import Cells, Source, categorical


def cells_as_given(source: Source, options: ReadOptions, as_text: bool, habits: Mapping[str, str]) -> pd.DataFrame:
    """For a text file, the very text. For a typed one, numbers and dates too, where no cell is lost by that."""
    columns = {}
    for name, cells in zip(source.names, source.columns, strict=True):
        if isinstance(cells, pd.Series):
            columns[name] = cells
        elif not as_text and (typed := _typed(source, name, cells, options, habits)) is not None:
            columns[name] = typed
        else:
            columns[name] = categorical(cells.text, cells.text == "")
    return pd.DataFrame(columns)


def _typed(
    source: Source, name: str, cells: Cells, options: ReadOptions, habits: Mapping[str, str]
) -> pd.Series | None:
    try:
        alone = replace(source, names=[name], columns=[cells])
        table = type_source(alone, replace(options, types={}, missing=None), habits=habits)
    except OrepanError:
        return None
    return None if table.lossy or kind_of(table.frame[name]) is Kind.NOMINAL else table.frame[name]


def style_of(source: Source, habits: Mapping[str, str]) -> dict[str, str]:
    """How to write CSV for whoever saved this file, so that their spreadsheet opens it."""
    if source.separator is None:
        return {}
    separator = source.separator if source.separator in ",;|" else ";" if habits.get("decimal") == "," else ","
    encoding = "utf-8" if (source.encoding or "").lower() == "utf-8" else "utf-8-sig"
    return {"separator": separator, "encoding": encoding, "decimal": habits.get("decimal", ".")}
