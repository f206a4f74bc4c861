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
from orepan.io.database import connect, just
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Source, categorical, check_size

_FRAME_INDEX = re.compile(r"__index_level_\d+__")  # where pandas stores unnamed row labels


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except duckdb.Error:
        raise OrepanError("it is not a Parquet file that can be read. It may be cut short or damaged.") from None


def relation_of(
    connection: duckdb.DuckDBPyConnection, path: Path, rows: range | None = None
) -> tuple[list[str], duckdb.DuckDBPyRelation]:
    """The columns' names, and the columns as c0, c1 and so on: numbers, dates or text."""
    with _undamaged():
        table = connection.read_parquet(just(path), hive_partitioning=False, file_row_number=rows is not None)
    if rows is not None:
        table = table.filter(f"file_row_number >= {rows.start} AND file_row_number < {rows.stop}")
    kept = [
        j for j, name in enumerate(table.columns[: None if rows is None else -1]) if not _FRAME_INDEX.fullmatch(name)
    ]
    casts = [f"{_cast(f'#{j + 1}', str(table.types[j]))} AS c{k}" for k, j in enumerate(kept)]
    return [table.columns[j] for j in kept], table.project(", ".join(casts))


def fetch(relation: duckdb.DuckDBPyRelation) -> list[pd.Series]:
    """Each column as floats, dates or a Categorical."""
    casts = [f"#{j + 1}{'::VARCHAR' * (kind.id == 'enum')} AS r{j}" for j, kind in enumerate(relation.types)]
    with _undamaged():
        arrays = relation.project(", ".join(casts)).fetchnumpy()
    return [_series(arrays.pop(name)) for name in list(arrays)]


def read(path: Path, options: ReadOptions) -> Source:
    with connect() as connection, _undamaged():
        names, relation = relation_of(connection, path)
        check_size(n_rows := relation.shape[0], len(names))
        if not n_rows:
            raise OrepanError("it has no data rows, only names.")
        return Source(names, list(fetch(relation)), exact_labels=True)


def _cast(column: str, kind: str) -> str:
    if re.fullmatch(r"U?(TINY|SMALL|BIG)INT|U?INTEGER", kind):
        return column
    if re.fullmatch(r"DOUBLE|DECIMAL\(.*\d\)", kind):
        return f"NULLIF({column}::DOUBLE, 'NaN')"
    if kind == "FLOAT":  # By way of its shortest text, so that 0.1 stays 0.1.
        return f"NULLIF({column}::VARCHAR::DOUBLE, 'NaN')"
    if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind):
        return f"make_timestamp(epoch_us({column}))"
    if kind == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return f"{column}::VARCHAR"


def _series(array: np.ndarray) -> pd.Series:
    values = np.ma.getdata(array)
    missing = np.ma.getmaskarray(array)
    if values.dtype.kind in "iu" and (np.abs(values[~missing].astype(float)) >= 2**53).any():
        values = values.astype(str).astype(object)
    if values.dtype.kind == "O":
        return categorical(values, missing)
    return pd.Series(values.astype("M8[us]" if values.dtype.kind == "M" else float)).mask(missing)


def write(frame: pd.DataFrame, path: Path) -> None:
    if (repeated := frame.columns.str.lower().duplicated()).any():
        name = frame.columns[repeated.argmax()]
        raise OrepanError(f"two columns are named {quote(name)}, letter case aside. Rename one.")
    plain = {}
    casts = []
    for j, (name, values) in enumerate(frame.items()):
        cast = ""
        if values.dtype.kind not in "biufM":
            kind = kind_of(values)
            cast = {Kind.NOMINAL: "::VARCHAR", Kind.NUMERIC: "::DOUBLE", Kind.DATE: "::TIMESTAMP"}[kind]
            values = pd.Series(spell(values, ""), values.index, object).where(values.notna(), None)
        plain[f"c{j}"] = values.reset_index(drop=True)
        casts.append(f'c{j}{cast} AS "{name.replace(chr(34), chr(34) * 2)}"')
    try:
        with connect() as connection:
            connection.from_df(pd.DataFrame(plain)).project(", ".join(casts)).write_parquet(
                str(path), use_tmp_file=False
            )
    except duckdb.IOException as error:
        raise OSError(str(error).splitlines()[0]) from None
