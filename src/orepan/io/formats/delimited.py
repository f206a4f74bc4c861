"""CSV, TSV and other text with a separator."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.formats import bulk
from orepan.io.formats.decoding import decode
from orepan.io.formats.separators import HEAD_LINES, NO_SEPARATOR, detect_separator
from orepan.io.formats.spelling import spell
from orepan.io.layout.grid import Grid
from orepan.io.layout.table import find_table
from orepan.io.options import SEPARATORS, ReadOptions
from orepan.io.source import TEXT, Cells, Note, Source, check_size

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # with its line break, which the last line may lack
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line, as in sep=;
_SEPARATOR_NAMES = {separator: name for name, separator in SEPARATORS.items()}
_CELLS_PER_BLOCK = 200_000

# Text that a spreadsheet would run as a formula.
_FORMULA = re.compile(
    r"""
    '*                                               # any apostrophes that already guard it
    (?: [=@\t\r]
      | [-+] (?! [\d.,%\s]* (?:[eE][-+]?\d+)? '? \Z )  # a sign, but not of a number or a label such as '-1'
    )
    """,
    re.VERBOSE,
)


def read(path: Path, options: ReadOptions) -> Source:
    """Read a text table, in bulk if it is large and regular."""
    if ends := bulk.ends_of(path):
        with suppress(OrepanError):  # The whole file will show the fault, at its true line.
            outline = parse(ends.data, options)
            is_utf8 = codecs.lookup(outline.encoding or "").name in ("utf-8", "utf-8-sig")
            source = bulk.fill_in(path, ends, outline) if is_utf8 else None
            if source:
                return source
    return parse(path.read_bytes(), options)


def parse(data: bytes, options: ReadOptions) -> Source:
    """The general reader: decode the bytes, split them into cells, and find the table among those."""
    text, encoding, notes = decode(data, options.encoding)
    del data  # Each form of a large file is freed once the next exists.
    n_skipped = options.skip_rows or 0
    head = [line[0] for line in islice(_LINE.finditer(text), n_skipped + HEAD_LINES)]
    declared = _DECLARED.fullmatch(head[0]) if head else None
    separator = options.separator
    if not separator:
        separator = declared[1] if declared else detect_separator(head[n_skipped:])
        if separator not in (",", "\t", NO_SEPARATOR):
            notes.append(Note(f"The separator is the {_SEPARATOR_NAMES.get(separator, separator)} (--separator)."))
    if declared:
        n_skipped = max(n_skipped, 1)
    grid = _split(text, separator, n_skipped)
    del text
    source = find_table(grid, options)
    for column in source.columns:
        assert isinstance(column, Cells)
        for row in np.flatnonzero(np.strings.startswith(column.text, "'")):
            column.text[row] = _unguard(column.text[row])
    source.names = list(map(_unguard, source.names))
    source.notes = notes + source.notes
    source.separator = separator
    source.encoding = encoding
    return source


def _split(text: str, separator: str, n_skipped: int) -> Grid:
    """Split all but the first `n_skipped` lines into cells."""
    lines: Iterator[str] = (line[0] for line in islice(_LINE.finditer(text), n_skipped, None))
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    # Rows are packed into arrays a block at a time, as Python strings take several times the memory.
    blocks: list[np.ndarray] = []
    rows: list[list[str]] = []
    lines_before = [0]  # each row, and the next: a quoted cell may span lines
    n_fields = []
    width = 1
    try:
        for row in reader:
            rows.append(row)
            lines_before.append(reader.line_num)
            n_fields.append(len(row))
            width = max(width, len(row))
            if len(rows) * width >= _CELLS_PER_BLOCK:
                check_size(len(n_fields), width)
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
    return OrepanError(f'line {line} has {problem}. Inside quotes, write " as "".')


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


def _unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def guard(text: str) -> str:
    """Text with an apostrophe before it if a spreadsheet would run it."""
    return "'" + text if _FORMULA.match(text) else text


def write(
    frame: pd.DataFrame, path: Path, separator: str = ",", encoding: str = "utf-8", decimal: str = ".", mode: str = "w"
) -> None:
    """Write the frame, or with `mode="a"` append its rows."""
    columns = [spell(values, "", guard, decimal) for _, values in frame.items()]
    with path.open(mode, encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        if mode == "w":
            writer.writerow(map(guard, frame.columns))
        writer.writerows(zip(*columns, strict=True))
