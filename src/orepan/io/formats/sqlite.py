"""A table of an SQLite database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.formats.records import text_as_labels, untyped_text
from orepan.io.formats.spelling import sql_identifier
from orepan.io.options import ReadOptions
from orepan.io.source import MOST_CELLS, Note, Source, check_size
from orepan.io.values import match

_TABLES = """SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'
ORDER BY type, rowid"""
_STEP = 1000  # of SQLite's instructions
_MOST_STEPS = 4_000_000  # about a minute, after which a view is given up
_NO_LIMIT = -1


def connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def table_names(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute(_TABLES)]


def read(path: Path, options: ReadOptions) -> Source:
    """Read one table or view, without changing the database."""
    wanted = options.table or options.sheet
    try:
        with closing(connect(path)) as connection:
            # A recursive view may never end. The query is stopped once the handler returns true.
            steps = iter(range(_MOST_STEPS))
            connection.set_progress_handler(lambda: next(steps, None) is None, _STEP)
            tables = table_names(connection)
            table = _choose(connection, tables, wanted)
            names, rows = _fetch(connection, table)
    except sqlite3.Error as error:
        raise OrepanError(f"it is not an SQLite database that can be read ({error}).") from None
    if not rows:
        raise OrepanError(f"its table {quote(table)} has no data rows.")

    columns = list(map(untyped_text, zip(*rows, strict=True)))
    # A table that was imported from CSV holds nothing but text, and is typed as that CSV would be.
    if any(isinstance(cell, int | float) for row in rows for cell in row):
        columns = list(map(text_as_labels, columns))
    notes = []
    others = [quote(name) for name in tables if name != table]
    if others and not wanted:
        notes.append(Note(f"Read the table {quote(table)}, and not {some(others)} (--table)."))
    return Source(names, columns, notes=notes, exact_labels=True, part=table)


def _fetch(connection: sqlite3.Connection, table: str) -> tuple[list[str], list[tuple]]:
    """Return the names and the rows, once a count that stops at the limit has shown that they fit."""
    width = len(_select(connection, table, "*", limit=0).description)
    counting = f"SELECT count(*) FROM (SELECT 1 FROM {sql_identifier(table)} LIMIT ?)"
    (n_rows,) = connection.execute(counting, [MOST_CELLS // width + 1]).fetchone()
    check_size(n_rows, width)
    cursor = _select(connection, table, "*", limit=_NO_LIMIT)
    return [column[0] for column in cursor.description], cursor.fetchall()


def _select(connection: sqlite3.Connection, table: str, columns: str, limit: int) -> sqlite3.Cursor:
    return connection.execute(f"SELECT {columns} FROM {sql_identifier(table)} LIMIT ?", [limit])


def _choose(connection: sqlite3.Connection, tables: list[str], wanted: str | None) -> str:
    """The table that is wanted, or else the first with rows."""
    if not tables:
        raise OrepanError("the database has no tables.")
    if wanted is None:
        with_rows = (name for name in tables if _select(connection, name, "1", limit=1).fetchall())
        return next(with_rows, tables[0])
    (index,) = match([wanted], tables)
    if index < 0:
        raise OrepanError(f"it has no table {quote(wanted)}. {suggest(wanted, tables)}")
    return tables[index]
