"""Parquet, through DuckDB."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.database import connect, literal_pattern, raising_os_errors
from orepan.io.formats.spelling import spell, sql_identifier
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Source, categorical, check_size
from orepan.io.values import LARGEST_EXACT_INTEGER

_FRAME_INDEX = re.compile(r"__index_level_\d+__")  # where pandas stores unnamed row labels

# DuckDB's names for types. The decimal and timestamp patterns leave out lists, whose names end in [].
_INTEGER_TYPE = re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER")
_REAL_TYPE = re.compile(r"DOUBLE|DECIMAL\(.*\d\)")
_DATE_TYPE = re.compile(r"DATE|TIMESTAMP[\w ]*")
_SQL_TYPES = {Kind.NOMINAL: "VARCHAR", Kind.NUMERIC: "DOUBLE", Kind.DATE: "TIMESTAMP"}


def is_parquet(path: Path) -> bool:
    """Whether the file starts with Parquet's signature."""
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except duckdb.Error:
        raise OrepanError("it is not a Parquet file that can be read. It may be cut short or damaged.") from None


def relation_of(
    connection: duckdb.DuckDBPyConnection, path: Path, rows: range | None = None
) -> tuple[list[str], duckdb.DuckDBPyRelation]:
    """The columns' names, and the columns as c0, c1 and so on: numbers, dates or text."""
    with _refusing_damage():
        table = connection.read_parquet(
            literal_pattern(path), hive_partitioning=False, file_row_number=rows is not None
        )
    stored_names = table.columns
    if rows is not None:
        table = table.filter(f"file_row_number >= {rows.start} AND file_row_number < {rows.stop}")
        stored_names = stored_names[:-1]  # The row number is the last column.
    names: list[str] = []
    expressions = []
    for j, name in enumerate(stored_names):
        if not _FRAME_INDEX.fullmatch(name):
            # #1 is the first column, so no name from the file enters the SQL.
            cast = _cast(f"#{j + 1}", str(table.types[j]))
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
        arrays = relation.project(", ".join(expressions)).fetchnumpy()
    return [_series(arrays.pop(name)) for name in list(arrays)]  # Each array is freed once it is converted.


def read(path: Path, options: ReadOptions) -> Source:
    """Read a whole file as typed columns."""
    with connect() as connection, _refusing_damage():
        names, relation = relation_of(connection, path)
        n_rows = relation.shape[0]
        check_size(n_rows, len(names))
        if not n_rows:
            raise OrepanError("it has no data rows, only names.")
        return Source(names, list(fetch(relation)), exact_labels=True)


def _cast(column: str, sql_type: str) -> str:
    """The SQL that turns a column of this type into numbers, timestamps or text."""
    if _INTEGER_TYPE.fullmatch(sql_type):
        return column
    if _REAL_TYPE.fullmatch(sql_type):
        return f"NULLIF({column}::DOUBLE, 'NaN')"
    if sql_type == "FLOAT":  # By way of its shortest text, so that 0.1 stays 0.1.
        return f"NULLIF({column}::VARCHAR::DOUBLE, 'NaN')"
    if _DATE_TYPE.fullmatch(sql_type):
        return f"make_timestamp(epoch_us({column}))"
    if sql_type == "INTERVAL":
        return f"epoch({column})"
    if sql_type == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return f"{column}::VARCHAR"


def _series(array: np.ndarray) -> pd.Series:
    """A masked array as a column. Integers that a float would round become labels."""
    values = np.ma.getdata(array)
    missing = np.ma.getmaskarray(array)
    if values.dtype.kind in "iu" and (np.abs(values[~missing].astype(float)) >= LARGEST_EXACT_INTEGER).any():
        values = values.astype(str).astype(object)
    if values.dtype.kind == "O":
        return categorical(values, missing)
    dtype = "M8[us]" if values.dtype.kind == "M" else float
    return pd.Series(values.astype(dtype)).mask(missing)


def write(frame: pd.DataFrame, path: Path) -> None:
    """Write numbers, truth values and timestamps as they are, and other columns by way of their text."""
    repeated = frame.columns.str.lower().duplicated()  # DuckDB's names ignore case.
    if repeated.any():
        name = frame.columns[repeated.argmax()]
        raise OrepanError(f"two columns are named {quote(name)}, letter case aside. Rename one.")
    columns = {}
    expressions = []
    for j, (name, values) in enumerate(frame.items()):
        cast = ""
        if values.dtype.kind not in "biufM":
            cast = f"::{_SQL_TYPES[kind_of(values)]}"
            values = pd.Series(spell(values, ""), values.index, object).where(values.notna(), None)
        columns[f"c{j}"] = values.reset_index(drop=True)
        expressions.append(f"c{j}{cast} AS {sql_identifier(name)}")
    with raising_os_errors(), connect() as connection:
        relation = connection.from_df(pd.DataFrame(columns)).project(", ".join(expressions))
        relation.write_parquet(str(path), use_tmp_file=False)
