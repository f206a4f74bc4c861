"""JSON Lines, with an object for each row; or one JSON list of such objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from orepan.errors import OrepanError
from orepan.io.formats.decoding import read_text
from orepan.io.formats.records import untyped_text
from orepan.io.options import ReadOptions
from orepan.io.source import Source, check_size

_BATCH_ROWS = 10_000  # Only so many are objects at a time, which take several times the memory of columns.
_LINE_BREAK = re.compile(r"\r\n?|\n")
_SHAPE = 'Write one object to a line, as in {"age": 31, "town": "Brno"}.'


def read(path: Path, options: ReadOptions) -> Source:
    """The columns come in the order in which their keys first occur. A row that lacks a key has a missing cell."""
    text, _, notes = read_text(path, options.encoding)
    if text.lstrip().startswith("["):
        lines = None
        rows = _parsed(text, 1)
        if not all(isinstance(row, dict) for row in rows):
            raise OrepanError(f"it is a JSON list, but not of rows. {_SHAPE}")
    else:
        numbered = [(number, line) for number, line in enumerate(_LINE_BREAK.split(text), 1) if line.strip()]
        lines = np.array([number for number, _ in numbered])
        rows = (_row(line, number) for number, line in numbered)
    columns = _columns(iter(rows), n_rows=len(rows if lines is None else lines))
    if not columns:
        raise OrepanError("it has no data rows.")
    if len(next(iter(columns.values()))) == 1 and any(type(values[0]) in (list, dict) for values in columns.values()):
        raise OrepanError(f"it is one JSON document, and not rows. {_SHAPE}")
    try:
        "".join(columns).encode()  # The names are checked here, and the cells as they become an array.
        return Source(list(columns), list(map(untyped_text, columns.values())), lines, notes=notes)
    except UnicodeError:
        raise OrepanError("it has half of an escaped character, such as \\ud83d alone. Remove that.") from None


def _parsed(text: str, first_line: int) -> Any:
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return json.loads(text)  # It is slower, but takes the NaN that Python writes, and names a fault's line.
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise OrepanError(f"line {line} is not a whole row in JSON. {_SHAPE}") from None


def _row(line: str, number: int) -> dict[str, Any]:
    row = _parsed(line, number)
    if not isinstance(row, dict):
        raise OrepanError(f"line {number} is JSON, but not a row. {_SHAPE}")
    return row


def _columns(rows: Iterator[dict[str, Any]], n_rows: int) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    n_read = 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        new_keys = [key for key in dict.fromkeys(chain.from_iterable(batch)) if key not in columns]
        check_size(n_rows, len(columns) + len(new_keys))
        columns |= {key: [None] * n_read for key in new_keys}
        for key, values in columns.items():
            values += [row.get(key) for row in batch]
        n_read += len(batch)
    return columns
