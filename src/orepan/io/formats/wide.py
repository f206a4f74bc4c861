"""The plain numbers of a wide text table, read for thousands of columns at once.

Like the bulk reader, it leaves every column that is not plain to the general typing, and so gives the same table.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orepan.io.cells.numbers import TENTHS_TWIN, VERSION, Numbers
from orepan.io.formats.plain_numbers import are_markers, plain_number
from orepan.io.source import TEXT, Cells, PlainValues, Source, SourceColumn

_CELLS_PER_BLOCK = 1_000_000
_SAMPLE_CELLS = 2_000


class _TwoDecimalMarks(Exception):
    """Then each column must be judged on its own."""


def with_plain_values(source: Source) -> Source:
    columns = [column for column in source.columns if isinstance(column, Cells)]
    n_rows = len(columns[0])
    if not n_rows:
        return source
    mark = _decimal_mark(columns)
    size = max(1, _CELLS_PER_BLOCK // n_rows)
    try:
        blocks = [_read_block(columns[start : start + size], mark) for start in range(0, len(columns), size)]
    except _TwoDecimalMarks:
        return source
    return replace(source, columns=[column for block in blocks for column in block])


def _decimal_mark(columns: list[Cells]) -> str:
    """The one that some cells prove. Without one, only whole numbers are plain."""
    step = 1 + len(columns) // _SAMPLE_CELLS
    sample = np.concatenate([column.text[:5] for column in columns[::step]])
    proved = Numbers.scan(np.strings.strip(sample), None).decimals
    return next(iter(proved)) if len(proved) == 1 else ""


def _read_block(columns: list[Cells], mark: str) -> list[SourceColumn]:
    cells = Cells(np.concatenate([column.text for column in columns])).coded()
    codes = cells.codes.reshape(len(columns), -1)
    distinct = cells.distinct

    def matching(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(distinct, pattern).to_numpy(zero_copy_only=False)

    if mark and matching(r"\d,\d" if mark == "." else r"\d\.\d").any():
        raise _TwoDecimalMarks
    is_number = matching(f"^(?:{plain_number(mark)})$")
    is_marker = are_markers(distinct).to_numpy(zero_copy_only=False)
    is_plain = (is_number | is_marker)[codes].all(axis=1) & is_number[codes].any(axis=1)
    like_versions = (matching(f"^{VERSION}$") | is_marker)[codes].all(axis=1)
    is_plain &= ~(like_versions & matching(TENTHS_TWIN)[codes].any(axis=1))
    has_fraction = matching("[.,]")[codes].any(axis=1, where=is_number[codes])

    numbers = pc.replace_substring(pc.if_else(pa.array(is_number), distinct, None), ",", ".").cast("f8")
    values = numbers.to_numpy(zero_copy_only=False)[codes]
    is_plain &= ~np.isinf(values).any(axis=1)
    has_marker = is_marker[codes].any(axis=1)
    read: list[SourceColumn] = list(columns)
    for j in np.flatnonzero(is_plain).tolist():
        markers = frozenset(columns[j].text[is_marker[codes[j]]].tolist() if has_marker[j] else ())
        sample = _sample(f"0{mark}0" if has_fraction[j] else "0", markers)
        read[j] = PlainValues(values[j], mark or ".", sample, columns[j].coded)
    return read


@cache
def _sample(number: str, markers: frozenset[str]) -> Cells:
    """Columns that are written alike share one sample, which is then judged only once."""
    return Cells(np.array([number, *sorted(markers)], TEXT))
