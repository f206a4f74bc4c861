"""DuckDB, kept in memory and off the network."""

import glob
from pathlib import Path

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    return connection


def just(path: Path) -> str:
    """A pattern that matches this file alone."""
    return glob.escape(str(path.absolute()))
