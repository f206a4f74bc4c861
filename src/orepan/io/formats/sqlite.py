"""A table of an SQLite database."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.cells.dates import is_date
from orepan.io.options import ReadOptions
from orepan.io.source import MOST_CELLS, Cells, Note, Source, categorical, check_size
from orepan.io.values import match

_TABLES = """SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'
ORDER BY type, rowid"""
_MOST_STEPS = 4_000_000  # thousands of SQLite's instructions: about a minute, after which a view is given up


def read(path: Path, options: ReadOptions) -> Source:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            steps = iter(range(_MOST_STEPS))
            connection.set_progress_handler(lambda: next(steps, None) is None, 1000)
            tables = [name for (name,) in connection.execute(_TABLES)]
            table = _choose(connection, tables, options.table or options.sheet)
            width = len(_select(connection, table, "*", 0).description)
            check_size(len(_select(connection, table, "1", MOST_CELLS // width + 1).fetchall()), width)
            cursor = _select(connection, table, "*", -1)
            names = [column[0] for column in cursor.description]
            rows = cursor.fetchall()
    except sqlite3.Error as error:
        raise OrepanError(f"it is not an SQLite database that can be read ({error}).") from None
    if not rows:
        raise OrepanError(f"its table {quote(table)} has no data rows.")

    cells = Cells.of(np.array(rows, object))
    # A table that was imported from CSV holds nothing but text, and is typed as that CSV would be.
    imported = cells.native is not None and not cells.native.any()
    columns = [cells[:, j] if imported else _column(cells[:, j]) for j in range(width)]
    others = [] if options.table or options.sheet else [quote(name) for name in tables if name != table]
    notes = [Note(f"Read the table {quote(table)}, and not {some(others)} (--table).")] if others else []
    return Source(names, columns, notes=notes, exact_labels=True)


def _select(connection: sqlite3.Connection, table: str, what: str, limit: int) -> sqlite3.Cursor:
    return connection.execute(f'SELECT {what} FROM "{table.replace(chr(34), chr(34) * 2)}" LIMIT ?', [limit])


def _choose(connection: sqlite3.Connection, tables: list[str], wanted: str | None) -> str:
    """The table that is wanted, or else the first with rows."""
    if not tables:
        raise OrepanError("the database has no tables.")
    if wanted is None:
        return next((name for name in tables if _select(connection, name, "1", 1).fetchall()), tables[0])
    (place,) = match([wanted], tables)
    if place < 0:
        raise OrepanError(f"it has no table {quote(wanted)}. {suggest(wanted, tables)}")
    return tables[place]


def _column(cells: Cells) -> Cells | pd.Series:
    """SQLite has no type for dates, and lets words in among numbers. Other text is labels as they are."""
    filled = cells.text != ""
    sample = cells.text[filled][:100].tolist()
    if (cells.native is not None and cells.native.any()) or not sample or 2 * sum(map(is_date, sample)) > len(sample):
        # A whole number is checked like text, for digits that a float would lose.
        whole = np.strings.isdigit(np.strings.lstrip(cells.text, "-"))
        return Cells(cells.text, None if cells.native is None else cells.native & ~whole)
    return categorical(cells.text, ~filled)
