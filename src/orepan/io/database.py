"""DuckDB, for joins and aggregates. It is kept in memory and off the network."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from orepan.errors import OrepanError
from orepan.io.formats.arrow_tables import columns_in_use, counted_index
from orepan.io.formats.parquet import describe
from orepan.io.stored import TICKS_PER_SECOND, Stored

# DuckDB's names for types. The decimal and timestamp patterns leave out lists, whose names end in [].
_WHOLE_TYPE = re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER|DECIMAL\(\d+,0\)")
_REAL_TYPE = re.compile(r"FLOAT|DOUBLE|DECIMAL\(.*\d\)")
_DATE_TYPE = re.compile(r"DATE|TIMESTAMP[\w ]*")


def connect() -> duckdb.DuckDBPyConnection:
    """Open a database that downloads no extension and spills nothing to disk."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    return connection


def relation_of(connection: duckdb.DuckDBPyConnection, path: Path) -> tuple[list[str], duckdb.DuckDBPyRelation]:
    """A Parquet file's names, and its columns as c0, c1 and so on: numbers, dates or text. No row is read yet."""
    schema, n_rows = describe(path)  # DuckDB ignores what Arrow and pandas have noted in the file.
    with _refusing_damage():
        # DuckDB takes every file name as a pattern.
        table = connection.read_parquet(glob.escape(str(path.absolute())), hive_partitioning=False)
    names: list[str] = []
    expressions = []
    if index := counted_index(schema, n_rows):
        name, labels = index
        expressions.append(f"{labels.start} + {labels.step} * (row_number() OVER () - 1) AS c0")
        names.append(name)
    for j, name in columns_in_use(schema):
        column = f"#{j + 1}"  # #1 is the first column, so no name from the file enters the SQL.
        if pa.types.is_duration(schema[j].type):
            cast = f"{column} / {TICKS_PER_SECOND[schema[j].type.unit]}"
        else:
            cast = _cast(column, str(table.types[j]))
        expressions.append(f"{cast} AS c{len(names)}")
        names.append(name)
    return names, table.project(", ".join(expressions))


def fetch(relation: duckdb.DuckDBPyRelation) -> list[pd.Series]:
    """Each column as floats, dates or a Categorical."""
    expressions = []
    for j, sql_type in enumerate(relation.types):
        cast = "::VARCHAR" if sql_type.id == "enum" else ""
        expressions.append(f"#{j + 1}{cast} AS r{j}")
    with _refusing_damage():
        table = relation.project(", ".join(expressions)).to_arrow_table()
    return [Stored(values).typed() for values in table.columns]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except duckdb.Error:
        raise OrepanError("it is not a Parquet file that can be read. It may be cut short or damaged.") from None


def _cast(column: str, sql_type: str) -> str:
    """The SQL that turns a column of this type into numbers, timestamps or text."""
    if _WHOLE_TYPE.fullmatch(sql_type):
        return column
    if _REAL_TYPE.fullmatch(sql_type):
        return f"NULLIF({column}::DOUBLE, 'NaN')"
    if _DATE_TYPE.fullmatch(sql_type):
        return f"make_timestamp(epoch_us({column}))"
    if sql_type == "INTERVAL":
        return f"epoch({column})"
    if sql_type == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return f"{column}::VARCHAR"
