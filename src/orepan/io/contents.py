"""The tables that one file holds: a workbook's sheets, a database's tables, or a zip file's members."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from orepan.errors import OrepanError
from orepan.io.formats.sqlite import connect, table_names
from orepan.io.formats.workbook import check_unpacked, sheet_names
from orepan.io.signatures import format_of
from orepan.io.unpacking import tables_in


class Contents(NamedTuple):
    option: str  # the override that chooses among them
    names: list[str]


def contents_of(path: Path) -> Contents:
    """No names if the format has none, or if the file cannot be read: reading it will say why."""
    try:
        file_format = format_of(path)
        if file_format == "workbook":
            check_unpacked(path)
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                return Contents("sheet", sheet_names(book))
        if file_format == "sqlite":
            with closing(connect(path)) as connection:
                return Contents("table", table_names(connection))
        if file_format == "zip":
            with zipfile.ZipFile(path) as archive:
                return Contents("table", tables_in(archive))
    except (OrepanError, OSError, CalamineError, sqlite3.Error, zipfile.BadZipFile):
        pass
    return Contents("sheet", [])
