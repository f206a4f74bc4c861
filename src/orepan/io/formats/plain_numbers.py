"""Numbers in their plainest spelling, which need no general typing, and the markers of missing ones."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orepan.io.cells import markers
from orepan.io.cells.numbers import Numbers

_MARKERS = pa.array(sorted(markers.AMONG_NUMBERS), pa.large_string())


def decimal_mark(samples: list[np.ndarray], separator: str | None) -> str:
    """A guess at the file's decimal mark, which the typing checks. Empty text if there is none."""
    proved: set[str] = set()
    for text in samples:
        numbers = Numbers.scan(np.strings.strip(text), None)
        if 2 * numbers.readable(None).sum() > len(text):
            proved |= numbers.decimals
    if len(proved) == 1:
        return proved.pop()
    return "." if not proved and separator != ";" else ""


def plain_number(mark: str) -> str:
    """A pattern for the likes of -12.5e3. A whole number of 16 digits may be a code, and so may 12E3."""
    fraction = rf"{re.escape(mark)}\d+" if mark else r"\b\B"  # With no mark, it matches nothing.
    return rf"-?(?:(?:0|[1-9]\d*){fraction}(?:[eE][-+]?\d+)?|(?:0|[1-9]\d{{0,14}})(?:e\d+|[eE][-+]\d+)?)"


def are_markers(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(text), _MARKERS)
