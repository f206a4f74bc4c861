"""Split text into a grid of cells. This is the general way, which takes any layout and names any fault's line."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from orepan.errors import OrepanError
from orepan.io.layout.grid import Grid
from orepan.io.source import TEXT, Cells, check_size

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # with its line break, which the last line may lack
_CELLS_PER_BLOCK = 200_000
_HEAD_CHARACTERS = 2**15


class _QuotingError(OrepanError):
    pass


def is_padded(text: str, separator: str) -> bool:
    """Whether the spaces after a separator are layout, as in `1, 2, 3`, and no part of the cell."""
    head = text[:_HEAD_CHARACTERS]
    return separator == " " or 2 * head.count(separator + " ") > head.count(separator) or separator + ' "' in text


def split(text: str, separator: str, n_skipped: int) -> Grid:
    """Split all but the first `n_skipped` lines into cells."""
    try:
        return _split(text, separator, n_skipped, has_quotes=True)
    except _QuotingError:
        if separator != "\t":
            raise
    # Many programs write tab-separated text with no quoting at all, so a cell may start with a quote of its own.
    return _split(text, separator, n_skipped, has_quotes=False)


def _split(text: str, separator: str, n_skipped: int, has_quotes: bool) -> Grid:
    lines: Iterator[str] = (line[0] for line in islice(LINE.finditer(text), n_skipped, None))
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=is_padded(text, separator),
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        strict=True,
    )

    # Rows are packed into arrays a block at a time, as Python strings take several times the memory.
    blocks: list[np.ndarray] = []
    rows: list[list[str]] = []
    lines_before = [0]  # each row, and the next: a quoted cell may span lines
    n_fields = []
    width = 1
    # Without quotes each line is a row, so a table that is too large is known as soon as its width is.
    fewest_rows = 0 if has_quotes and '"' in text else text.count("\n") - n_skipped
    try:
        for row in reader:
            rows.append(row)
            lines_before.append(reader.line_num)
            n_fields.append(len(row))
            width = max(width, len(row))
            if len(rows) * width >= _CELLS_PER_BLOCK:
                check_size(max(len(n_fields), fewest_rows), width)
                blocks.append(_padded(rows, width))
                rows = []
    except csv.Error as error:
        raise _quoting_error(error, line=lines_before[-1] + 1 + n_skipped) from None
    check_size(len(n_fields), width)
    blocks.append(_padded(rows, width))

    cells = _stack(blocks, len(n_fields), width)
    if separator in "\t " and _has_row_names(cells, n_fields):
        cells[0] = ["row", *cells[0, :-1].tolist()]
        n_fields[0] = width
    line_numbers = np.array(lines_before[:-1]) + 1 + n_skipped
    return Grid(Cells(cells), line_numbers, "line", np.array(n_fields))


def _quoting_error(error: csv.Error, line: int) -> OrepanError:
    if "expected after" in str(error):
        problem = "text after a closing quote, or a quote that is never closed"
    else:
        problem = "a quote that is never closed, or a cell of over 131,072 characters"
    return _QuotingError(f'line {line} has {problem}. Inside quotes, write " as "".')


def _padded(rows: list[list[str]], width: int) -> np.ndarray:
    """The rows as an array, with empty cells after the short ones."""
    full = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    return np.array(full, TEXT).reshape(-1, width)


def _stack(blocks: list[np.ndarray], n_rows: int, width: int) -> np.ndarray:
    """Move the blocks into one column-major array. The list is emptied, so that each is freed once it is copied."""
    cells = np.zeros((n_rows, width), TEXT, order="F")
    start = 0
    while blocks:
        block = blocks.pop(0)
        cells[start : start + len(block), : block.shape[1]] = block
        start += len(block)
    return cells


def _has_row_names(cells: np.ndarray, n_fields: list[int]) -> bool:
    """Whether the first column has distinct names and is left out of the header, as R writes it."""
    width = cells.shape[1]
    if n_fields[:1] != [width - 1] or set(n_fields[1:]) - {0} != {width}:
        return False
    names = [name for name in cells[1:, 0].tolist() if name]
    return len(names) > 1 and len(set(names)) == len(names)
