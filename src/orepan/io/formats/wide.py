"""The plain numbers of a wide text table, read for thousands of columns at once.

Like the bulk reader, it leaves every column that is not plain to the general typing, and so gives the same table.
"""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orepan.io.cells.numbers import TENTHS_TWIN, VERSION
from orepan.io.formats.plain_numbers import are_markers, decimal_mark, plain_number
from orepan.io.source import TEXT, Cells, PlainValues, Source, SourceColumn

_CELLS_PER_BLOCK = 1_000_000
_SAMPLE_COLUMNS = 2_000
_PROVES_NO_MARK = r"^-?(?:\d+|[1-9]\d{0,2}[.,]\d{3})(?:[eE]|$)"  # of a plain number


def with_plain_values(source: Source) -> Source:
    """All columns of the `source` are `Cells`."""
    columns = cast(list[Cells], source.columns)
    n_rows = len(columns[0])
    if not n_rows:
        return source
    step = 1 + len(columns) // _SAMPLE_COLUMNS
    mark = decimal_mark([np.concatenate([column.text[:5] for column in columns[::step]])], source.separator)
    size = max(1, _CELLS_PER_BLOCK // n_rows)
    blocks = [_read_block(columns[start : start + size], mark) for start in range(0, len(columns), size)]
    return replace(source, columns=[column for block in blocks for column in block])


def _read_block(columns: list[Cells], mark: str) -> list[SourceColumn]:
    cells = Cells(np.concatenate([column.text for column in columns])).coded()
    codes = cells.codes.reshape(len(columns), -1)
    distinct = cells.distinct

    def matching(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(distinct, pattern).to_numpy(zero_copy_only=False)

    is_number = matching(f"^(?:{plain_number(mark)})$")
    is_marker = are_markers(distinct).to_numpy(zero_copy_only=False)
    is_plain = (is_number | is_marker)[codes].all(axis=1) & is_number[codes].any(axis=1)
    like_versions = (matching(f"^{VERSION}$") | is_marker)[codes].all(axis=1)
    is_plain &= ~(like_versions & matching(TENTHS_TWIN)[codes].any(axis=1))
    has_fraction = (is_number & matching("[.,]"))[codes].any(axis=1)
    proves_mark = (is_number & ~matching(_PROVES_NO_MARK))[codes].any(axis=1)
    # The typing sees one number of each column, which must prove as much as all of them do.
    examples = np.select([proves_mark, has_fraction], [f"0{mark}0", f"1{mark}111"], "0").tolist()

    numbers = pc.replace_substring(pc.if_else(pa.array(is_number), distinct, None), ",", ".").cast("f8")
    values = numbers.to_numpy(zero_copy_only=False)[codes]
    is_plain &= ~np.isinf(values).any(axis=1)
    has_marker = is_marker[codes].any(axis=1)
    read: list[SourceColumn] = list(columns)
    for j in np.flatnonzero(is_plain).tolist():
        markers = frozenset(columns[j].text[is_marker[codes[j]]].tolist() if has_marker[j] else ())
        own_mark = mark if has_fraction[j] else ""
        read[j] = PlainValues(values[j], own_mark, _sample(examples[j], markers), columns[j].coded)
    return read


@cache
def _sample(number: str, markers: frozenset[str]) -> Cells:
    """Columns that are written alike share one sample, which is then judged only once."""
    return Cells(np.array([number, *sorted(markers)], TEXT))
