"""Numbers in their plainest spelling, which need no general typing, and the markers of missing ones."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from orepan.io.cells import markers

_MARKERS = pa.array(sorted(markers.AMONG_NUMBERS), pa.large_string())


def plain_number(mark: str) -> str:
    """A pattern for the likes of -12.5e3. A whole number of 16 digits may be a code, and so may 12E3."""
    fraction = rf"{re.escape(mark)}\d+" if mark else r"\b\B"  # With no mark, it matches nothing.
    return rf"-?(?:(?:0|[1-9]\d*){fraction}(?:[eE][-+]?\d+)?|(?:0|[1-9]\d{{0,14}})(?:e\d+|[eE][-+]\d+)?)"


def are_markers(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(text), _MARKERS)
