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


def untyped_text(values: Sequence[object]) -> SourceColumn:
    """Numbers and truth values as they are stored. Anything else is typed later, as a text file's cells are."""
    types = set(map(type, values)) - {NoneType}
    if types <= {int, float} or types == {bool}:
        with suppress(OverflowError, pa.ArrowInvalid):  # Some whole number is too long.
            return Stored.of(values)
    cells = Cells.of(np.fromiter(values, object, len(values)))
    assert cells.native is not None
    # A whole number is checked like text, for digits that a float would lose.
    is_whole = np.strings.isdigit(np.strings.lstrip(cells.text, "-"))
    return Cells(cells.text, cells.native & ~is_whole, cells.objects)


def text_as_labels(column: SourceColumn) -> SourceColumn:
    """A column of text as exact labels, unless it holds dates, which have no type here."""
    if not isinstance(column, Cells) or not column.stored_as_text:
        return column
    labels = Stored.of([cell or None for cell in column.text.tolist()], pa.large_string())
    sample = labels.values.drop_null()[:_DATE_SAMPLE].to_pylist()
    return column if 2 * sum(map(is_date, sample)) > len(sample) else labels
