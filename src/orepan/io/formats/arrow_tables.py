"""What Parquet and Feather share: a table of Arrow's types, with what pandas may have noted about it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import types

from orepan.errors import OrepanError
from orepan.io.source import Source
from orepan.io.stored import Stored

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask store row labels


@contextmanager
def refusing_damage(format_name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except pa.ArrowNotImplementedError as error:
        raise OrepanError(f"it has a type that cannot be read ({error}). Save that column as text.") from None
    except (pa.ArrowException, OSError, UnicodeError):
        raise OrepanError(f"it is not a {format_name} file that can be read. It may be cut short or damaged.") from None


def _noted_by_pandas(schema: pa.Schema) -> tuple[list[str], dict[str, str]]:
    """The columns that were a frame's index, and the type that each column had there."""
    try:
        noted = json.loads((schema.metadata or {}).get(b"pandas", b"{}"))
        dtypes = {
            column["field_name"]: "category" if column["pandas_type"] == "categorical" else str(column["numpy_type"])
            for column in noted["columns"]
        }
        return [name for name in noted["index_columns"] if isinstance(name, str)], dtypes
    except (ValueError, KeyError, TypeError):  # The table is whole without it.
        return [], {}


def counted_index(schema: pa.Schema, n_rows: int) -> tuple[str, range] | None:
    """A named index such as 101, 102, 103, of which pandas stores only the ends."""
    with suppress(ValueError, KeyError, TypeError):
        (index,) = json.loads((schema.metadata or {})[b"pandas"])["index_columns"]
        labels = range(index["start"], index["stop"], index["step"])
        if index["name"] is not None and index["name"] not in schema.names and len(labels) == n_rows:
            return str(index["name"]), labels
    return None


def columns_in_use(schema: pa.Schema) -> list[tuple[int, str]]:
    """The place and the name of each column. A frame's index comes first, and only if it is named or holds dates."""
    index, _ = _noted_by_pandas(schema)
    columns = []
    for j, field in sorted(enumerate(schema), key=lambda item: item[1].name not in index):
        if not _UNNAMED_INDEX.fullmatch(field.name):
            columns.append((j, field.name))
        elif types.is_timestamp(field.type):
            columns.append((j, "index"))
    return columns


def source_of_table(table: pa.Table, first_row: int = 0, n_file_rows: int | None = None) -> Source:
    """The table may be only some of its file's rows."""
    in_use = columns_in_use(table.schema)
    if not len(table) or not in_use:
        raise OrepanError("it has no data rows, only names.")
    table.validate(full=True)
    _, dtypes = _noted_by_pandas(table.schema)
    names = [name for _, name in in_use]
    columns = [Stored(_usual(table[j], dtypes.get(name, ""))) for j, name in in_use]
    if index := counted_index(table.schema, n_file_rows or len(table)):
        labels = index[1][first_row : first_row + len(table)]
        names.insert(0, index[0])
        columns.insert(0, Stored.of(np.arange(labels.start, labels.stop, labels.step)))
    return Source(names, [*columns], exact_labels=True)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars writes text as views, with which Arrow can compute little."""
    if types.is_string_view(kind) or types.is_binary_view(kind):
        return pa.large_string() if types.is_string_view(kind) else pa.large_binary()
    if types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item = kind.value_field.with_type(_without_views(kind.value_type))
        return pa.large_list(item) if types.is_large_list(kind) else pa.list_(item, kind.list_size)
    return kind


def _usual(values: pa.ChunkedArray, dtype_in_pandas: str) -> pa.ChunkedArray:
    """The same values, in a type that Arrow can compute with."""
    kind = values.type
    if _without_views(kind) != kind:
        return values.cast(_without_views(kind))
    if dtype_in_pandas == "category" and not types.is_dictionary(kind):  # Parquet forgets that numbers were categories.
        return values.dictionary_encode()
    if dtype_in_pandas.startswith("period["):  # It is stored as a count of months, or the like, since 1970.
        counts = values.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
        starts = pd.PeriodIndex.from_ordinals(counts, freq=pd.PeriodDtype(dtype_in_pandas).freq).to_timestamp()
        return Stored.of(starts).values
    return values
