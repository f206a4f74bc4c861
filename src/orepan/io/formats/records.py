"""Columns of Python values, from the formats that give each cell a type of its own: SQLite and JSON."""

from collections.abc import Sequence
from contextlib import suppress
from types import NoneType

import numpy as np
import pyarrow as pa

from orepan.io.cells.dates import is_date
from orepan.io.source import Cells, SourceColumn
from orepan.io.stored import Stored

_DATE_SAMPLE = 100  # cells


def source_columns(columns: Sequence[Sequence[object]]) -> list[SourceColumn]:
    """A table that was imported from CSV holds nothing but text, and is typed as that CSV would be."""
    types = [set(map(type, values)) - {NoneType} for values in columns]
    if all(own <= {str} for own in types):
        return [_cells(values) for values in columns]
    return [_column(values, own) for values, own in zip(columns, types, strict=True)]


def _cells(values: Sequence[object]) -> Cells:
    return Cells.of(np.fromiter(values, object, len(values)))


def _column(values: Sequence[object], types: set[type]) -> SourceColumn:
    """Numbers, truth values and text are as they are stored. Dates have no type, and words may be among numbers."""
    if types <= {int, float} or types == {bool}:
        with suppress(OverflowError, pa.ArrowInvalid):  # Some whole number is too long.
            return Stored.of(values)
    if types & {int, float}:
        cells = _cells(values)
        assert cells.native is not None
        # A whole number is checked like text, for digits that a float would lose.
        is_whole = np.strings.isdigit(np.strings.lstrip(cells.text, "-"))
        return Cells(cells.text, cells.native & ~is_whole, cells.objects)
    text: Sequence = values if types == {str} else _cells(values).text.tolist()
    labels = Stored.of([cell or None for cell in text], pa.large_string())
    sample = labels.values.drop_null()[:_DATE_SAMPLE].to_pylist()
    return _cells(values) if 2 * sum(map(is_date, sample)) > len(sample) else labels
