"""Which columns hold numbers or ISO dates in their plainest spelling, and so need no general typing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orepan.io.cells import markers
from orepan.io.cells.numbers import TENTHS_TWIN, Numbers
from orepan.io.formats.bulk.kernels.rows import DATE, NUMBER, TENTHS, TEXT
from orepan.io.formats.plain_numbers import are_markers, plain_number

_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"


def form_of(sample: np.ndarray, mark: str) -> int:
    """What the cells that are not missing all are."""
    cells = [cell for cell in set(sample.tolist()) if cell.lower() not in markers.AMONG_NUMBERS]
    if cells and all(map(re.compile(_ISO_DATE, re.ASCII).fullmatch, cells)):
        return DATE
    if not cells or not all(map(re.compile(plain_number(mark), re.ASCII).fullmatch, cells)):
        return TEXT
    return TENTHS if Numbers.may_be_versions(cells) else NUMBER


def convert_others(text: pa.Array, form: int, mark: str) -> tuple[np.ndarray, list[str]] | None:
    """The values of the cells that the kernel left, and the markers among them. None if one is not plain."""
    is_missing = are_markers(text)
    filled = pc.if_else(is_missing, None, text)
    pattern = _ISO_DATE if form == DATE else plain_number(mark)
    if not pc.all(pc.match_substring_regex(filled, f"^(?:{pattern})$"), min_count=0).as_py():
        return None
    if form == TENTHS and pc.any(pc.match_substring_regex(filled, TENTHS_TWIN)).as_py():
        return None
    try:
        values = filled.cast(pa.timestamp("us")) if form == DATE else pc.replace_substring(filled, ",", ".").cast("f8")
    except pa.ArrowInvalid:  # The calendar has no such day.
        return None
    return values.to_numpy(zero_copy_only=False), text.filter(is_missing).to_pylist()
