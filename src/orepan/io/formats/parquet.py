"""Parquet, through PyArrow."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from orepan.io.formats.arrow_tables import columns_in_use, counted_index, refusing_damage, source_of_table
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Source, check_size, check_unpacked_size

_BATCH_CELLS = 500_000
_BUFFER_BYTES = 2**16  # for each column, so that a group of rows need not fit in memory
_INTERVAL_MILLISECONDS = np.array([30 * 86_400_000, 86_400_000, 1])  # of its months, days and milliseconds


def is_parquet(path: Path) -> bool:
    """Whether the file starts with Parquet's signature."""
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    # Given a name, PyArrow would take one such as s3:x for an address. Spark's timestamps overflow as nanoseconds.
    with refusing_damage("Parquet"), pa.OSFile(bytes(path)) as file:
        yield pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")


def describe(path: Path) -> tuple[pa.Schema, int]:
    """The file's schema and its number of rows."""
    with _opened(path) as file:
        return file.schema_arrow, file.metadata.num_rows


def names_of(schema: pa.Schema, n_rows: int) -> list[str]:
    index = counted_index(schema, n_rows)
    return ([index[0]] if index else []) + [name for _, name in columns_in_use(schema)]


def read(path: Path, options: ReadOptions) -> Source:
    with _opened(path) as file:
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        check_unpacked_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        return source_of_table(_with_intervals(file.read(), file))


def read_rows(path: Path, rows: range) -> Source:
    """Read a range of rows on one thread, and hold no others in memory."""
    with _opened(path) as file:
        bounds = np.cumsum([0, *(file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))])
        groups = np.flatnonzero((bounds[:-1] < rows.stop) & (bounds[1:] > rows.start)).tolist()
        start = int(bounds[groups[0]])
        batches = []
        batch_rows = max(1, _BATCH_CELLS // len(file.schema_arrow))
        for batch in file.iter_batches(batch_rows, groups, use_threads=False):
            if start + len(batch) > rows.start:
                batches.append(batch[max(0, rows.start - start) : rows.stop - start])
            start += len(batch)
            if start >= rows.stop:
                break
        table = _with_intervals(pa.Table.from_batches(batches, file.schema_arrow), file)
        return source_of_table(table, rows.start, file.metadata.num_rows)


def _with_intervals(table: pa.Table, file: pq.ParquetFile) -> pa.Table:
    """PyArrow leaves Parquet's INTERVAL, which DuckDB writes, as its twelve bytes. Make it a duration."""
    intervals = {column.path for column in file.schema if column.converted_type == "INTERVAL"}
    for j, name in enumerate(table.column_names):
        if name in intervals:
            fields = np.frombuffer(b"".join(table[j].fill_null(bytes(12)).to_pylist()), "<u4").reshape(-1, 3)
            durations = pa.array(fields @ _INTERVAL_MILLISECONDS, pa.duration("ms"), mask=np.array(table[j].is_null()))
            table = table.set_column(j, name, durations)
    return table


def write(frame: pd.DataFrame, path: Path) -> None:
    """Write each column in its own type, and categories and mixed values as text."""
    table = pa.table([_array(values) for _, values in frame.items()], list(frame.columns))
    with_gaps = {name for name in table.column_names if table[name].null_count}
    with path.open("wb") as file:
        pq.write_table(table.replace_schema_metadata(_for_pandas(table.schema, with_gaps)), file)


def _array(values: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(values.dtype, pd.ArrowDtype) or values.dtype.kind in "biufMm":
        return pa.array(values, from_pandas=True)
    if kind_of(values) is not Kind.NOMINAL:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass  # Only text holds them all.
    return pa.array(spell(values, ""), pa.string(), mask=values.isna().to_numpy())


def _for_pandas(schema: pa.Schema, with_gaps: Collection[str]) -> dict[str, str]:
    """Unless it is told otherwise, pandas reads whole numbers with gaps as floats, and so rounds long keys."""
    columns = []
    for field in schema:
        if field.name in with_gaps and (types.is_integer(field.type) or types.is_boolean(field.type)):
            nullable = pd.array(np.zeros(0, field.type.to_pandas_dtype())).dtype.name
            described = {"pandas_type": str(field.type), "numpy_type": nullable, "metadata": None}
            columns.append({"name": field.name, "field_name": field.name} | described)
    return {"pandas": json.dumps({"index_columns": [], "column_indexes": [], "columns": columns})} if columns else {}


def concatenate(files: list[Path], output: Path) -> None:
    """Join files that `write` wrote with the same names. A column whose types have none in common becomes text."""
    schemas = [describe(file)[0] for file in files]
    schema = pa.schema(map(_common_field, zip(*schemas, strict=True)))
    with_gaps = {column["name"] for part in schemas for column in (part.pandas_metadata or {}).get("columns", ())}
    schema = schema.with_metadata(_for_pandas(schema, with_gaps))
    with output.open("wb") as target, pq.ParquetWriter(target, schema) as writer:
        for path in files:
            with _opened(path) as file:
                part = file.read()
            writer.write_table(part.cast(schema, safe=False))


def _common_field(fields: tuple[pa.Field, ...]) -> pa.Field:
    try:
        return pa.unify_schemas([pa.schema([field]) for field in fields], promote_options="permissive")[0]
    except pa.ArrowException:
        return fields[0].with_type(pa.string())
