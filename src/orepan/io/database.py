"""DuckDB, kept in memory and off the network."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
    """Open a database that downloads no extension and spills nothing to disk."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal_pattern(path: Path) -> str:
    """A glob pattern that matches this file alone. DuckDB takes every file name as a pattern."""
    return glob.escape(str(path.absolute()))


@contextmanager
def raising_os_errors() -> Iterator[None]:
    """Turn DuckDB's failure to write a file into the OSError that other writers raise."""
    try:
        yield
    except duckdb.IOException as error:
        raise OSError(str(error).splitlines()[0]) from None
