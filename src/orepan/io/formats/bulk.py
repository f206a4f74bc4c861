"""The body of a large, regular text table, through pandas' parser.

The general reader finds the table in the file's first and last lines. This one reads what lies between, many times
faster, and gives up at anything that the general reader might treat otherwise. So both give the same table.
"""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.cells import markers
from orepan.io.cells.numbers import Numbers
from orepan.io.layout.totals import may_be_total
from orepan.io.source import TEXT, Cells, CodedCells, PlainNumbers, Source, check_size

# In bytes.
SMALLEST = 2**21
_HEAD = 2**15
_TAIL = 2**13
_BLOCK = 2**18
_LONGEST_LINE = 2**21

_FEWEST_LINES = 400  # in the head: more than the general reader samples
_INEXACT = 1e15  # whole numbers from here on may be codes

# Before 3.1, pandas' default rounds long numbers wrongly.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}


@dataclass(frozen=True)
class Ends:
    """The first and the last lines of a file, joined."""

    data: bytes
    middle: range  # the bytes that were left out


def ends_of(path: Path) -> Ends | None:
    """Read whole lines from both ends of a file. Return None if it is too small to gain by that."""
    size = path.stat().st_size
    if size < SMALLEST:
        return None
    with path.open("rb") as file:
        head = file.read(_HEAD) + file.readline(_LONGEST_LINE)
        n_lacking = _FEWEST_LINES - head.count(b"\n")
        head += b"".join(file.readline(_LONGEST_LINE) for _ in range(n_lacking))
        file.seek(max(len(head), size - _TAIL))
        file.readline()  # The tail must start at the start of a line.
        middle = range(len(head), file.tell())
        if not head.endswith(b"\n") or not middle:
            return None
        return Ends(head + file.read(), middle)


def fill_in(path: Path, ends: Ends, outline: Source) -> Source | None:
    """Return the whole table, given the `outline` that its ends hold, or None if it needs the general reader."""
    assert outline.lines is not None
    assert outline.separator is not None
    separator = outline.separator
    first_line = int(outline.lines[0])
    end_lines = ends.data.splitlines()
    one_row_per_line = np.array_equal(outline.lines, np.arange(first_line, len(end_lines) + 1))
    is_fake_game = any(name.startswith("!") for name in outline.names)
    if not one_row_per_line or separator not in ",;\t|" or len(outline.names) < 2 or is_fake_game:
        return None

    middle = _count_bytes(path, ends.middle, separator)
    if middle is None:
        return None
    n_rows = len(outline.lines) + middle.n_lines
    check_size(n_rows, len(outline.names))
    body = _Body(path, separator, first_line, n_rows, outline)
    columns = body.columns(middle.has_leading_zero)
    if columns is None or _has_empty_row(columns, n_rows):
        return None

    # pandas fills a short row without a word, so only the number of separators shows one.
    n_separators = middle.n_separators + sum(line.count(separator.encode()) for line in end_lines[first_line - 1 :])
    if n_separators - _count_quoted(columns, separator) != n_rows * (len(columns) - 1):
        return None
    return replace(outline, columns=[*columns], lines=np.arange(first_line, first_line + n_rows))


class _Counts(NamedTuple):
    n_lines: int
    n_separators: int
    has_leading_zero: bool  # some field starts like 007, which pandas would read as 7


def _count_bytes(path: Path, middle: range, separator: str) -> _Counts | None:
    """Scan the middle of the file, a block of whole lines at a time. Return None if it has a NUL byte."""
    n_lines = 0
    n_separators = 0
    has_leading_zero = False
    with path.open("rb") as file:
        file.seek(middle.start)
        while file.tell() < middle.stop:
            size = min(middle.stop - file.tell(), _BLOCK)
            # The added line break gives the first field a byte before it, like every other field.
            block = b"\n" + file.read(size - 1) + file.readline()
            if b"\0" in block:
                return None
            data = np.frombuffer(block, np.uint8)
            is_separator = data == ord(separator)
            n_separators += int(np.count_nonzero(is_separator))
            n_lines += int(np.count_nonzero(data == ord("\n"))) - 1
            if not block.endswith(b"\n"):
                n_lines += 1
            has_leading_zero = has_leading_zero or _has_leading_zero(data, is_separator)
    return _Counts(n_lines, n_separators, has_leading_zero)


def _has_leading_zero(data: np.ndarray, is_separator: np.ndarray) -> bool:
    """Whether a field may start with a zero and another digit."""
    # Line breaks, tabs and spaces all come before the quote in ASCII.
    starts_field = is_separator[:-2] | (data[:-2] <= ord('"'))
    is_zero = data[1:-1] == ord("0")
    digit_follows = data[2:] - np.uint8(ord("0")) < 10  # Bytes under "0" wrap around to large numbers.
    return bool((starts_field & is_zero & digit_follows).any())


class _Body:
    """The data rows of a file, as pandas reads them. Columns are known by their positions."""

    def __init__(self, path: Path, separator: str, first_line: int, n_rows: int, outline: Source) -> None:
        self.path = path
        self.separator = separator
        self.first_line = first_line
        self.n_rows = n_rows
        self.names = outline.names
        self.samples = [cells.text for cells in outline.columns if isinstance(cells, Cells)]
        self.mark = _decimal_mark(self.samples, separator)
        self.numeric = [j for j, text in enumerate(self.samples) if _holds_plain_numbers(text, self.mark)]

    def columns(self, has_leading_zero: bool) -> list[PlainNumbers | CodedCells] | None:
        """Read every column. Return None if pandas fails, or if a cell needs the general reader."""
        try:
            frame, numbers = self._read_all(has_leading_zero)
        except ValueError:
            return None
        if frame.shape[1] != len(self.samples):
            return None
        columns: list[PlainNumbers | CodedCells] = []
        for j, name in enumerate(self.names):
            if j in numbers:
                sample = Cells(self.samples[j])
                columns.append(PlainNumbers(numbers[j], self.mark or ".", sample, partial(self._cells_of, j)))
                continue
            codes, distinct = pd.factorize(frame[j].to_numpy())
            cells = list(distinct)
            if codes.min() < 0 or any(_is_irregular(cell, name) for cell in cells):
                return None
            columns.append(CodedCells(codes, np.array(cells, TEXT)))
        return columns

    def _read_all(self, has_leading_zero: bool) -> tuple[pd.DataFrame, dict[int, np.ndarray]]:
        """Return the table, and the values of the columns that are surely numbers. The others are text."""
        # As "category", 007 would be read as 7.
        text_dtypes = {j: object for j in range(len(self.samples)) if j not in self.numeric}
        missing = {j: ["", *_markers_in(self.samples[j])] for j in self.numeric}
        frame = self._read(dtype=text_dtypes, na_values=missing, decimal=self.mark or ".", **_EXACT_FLOATS)
        numbers = {}
        for j in self.numeric:
            if frame[j].dtype.kind in "if":
                values = frame[j].to_numpy(float) + 0.0  # Adding zero turns -0.0 into 0.0.
                if not _may_be_text(values, self.mark, has_leading_zero):
                    numbers[j] = values
        doubtful = [j for j in self.numeric if j not in numbers]
        if doubtful:
            frame[doubtful] = self._read_text(doubtful)
        return frame, numbers

    def _cells_of(self, j: int) -> Cells:
        """The text of a numeric column."""
        return Cells(self._numeric_text[j].to_numpy().astype(TEXT))

    @cached_property
    def _numeric_text(self) -> pd.DataFrame:
        # Parsing the file again is slow, so it is done on demand, and once for all numeric columns.
        return self._read_text(self.numeric)

    def _read_text(self, columns: list[int]) -> pd.DataFrame:
        return self._read(dtype=dict.fromkeys(columns, object), usecols=columns, na_filter=False)

    def _read(self, **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # A mixed column is read again as text.
            frame = pd.read_csv(
                self.path,
                skiprows=self.first_line - 1,
                sep=self.separator,
                header=None,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                compression=None,
                **options,
            )
        if len(frame) != self.n_rows:
            raise OrepanError(f"{self.path.name} changed while it was being read. Try again.")
        return frame


def _decimal_mark(samples: list[np.ndarray], separator: str) -> str:
    """The file's decimal mark, or empty text if that is not clear."""
    proved: set[str] = set()
    for text in samples:
        numbers = Numbers.scan(np.strings.strip(text), None)
        if 2 * numbers.readable(None).sum() > len(text):
            proved |= numbers.decimals
    if len(proved) == 1:
        return proved.pop()
    return "." if not proved and separator != ";" else ""


def _holds_plain_numbers(text: np.ndarray, mark: str) -> bool:
    """Whether the cells that are not missing are all like -12.5e3, with no leading zero, grouping or unit."""
    plain_number = re.compile(rf"-?(0|[1-9]\d*)({re.escape(mark)}\d+)?([eE][-+]?\d+)?")
    cells = set(text.tolist()) - {"", *_markers_in(text)}
    return bool(cells) and all(map(plain_number.fullmatch, cells))


def _markers_in(text: np.ndarray) -> list[str]:
    """The missing-value markers among the cells, as they are spelled there."""
    return [cell for cell in set(text.tolist()) if cell.strip().lower() in markers.AMONG_NUMBERS]


def _may_be_text(values: np.ndarray, mark: str, has_leading_zero: bool) -> bool:
    """Whether the cells must be seen: for a word such as inf, a code, or a decimal mark in doubt."""
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    if largest == np.inf:
        return True
    may_be_codes = has_leading_zero or largest >= _INEXACT
    if mark and not may_be_codes:
        return False
    has_fractions = (np.abs(values - np.rint(np.nan_to_num(values))) > 0).any()
    return not mark if has_fractions else may_be_codes


def _is_irregular(cell: str, name: str) -> bool:
    """Whether the cell may be a repeated header, a total, a guarded formula, or have a stray quote."""
    stripped = cell.strip()
    repeats_header = stripped == name and name != ""
    return repeats_header or cell.startswith("'") or '"' in cell or may_be_total(stripped)


def _has_empty_row(columns: list[PlainNumbers | CodedCells], n_rows: int) -> bool:
    """Whether some row may have no filled cell. The general reader skips such rows."""
    empty = np.ones(n_rows, bool)
    for column in columns:
        if isinstance(column, PlainNumbers):
            empty &= np.isnan(column.values)
        else:
            empty &= (np.strings.strip(column.distinct) == "")[column.codes]
    return bool(empty.any())


def _count_quoted(columns: list[PlainNumbers | CodedCells], separator: str) -> int:
    """The number of separators that are inside cells."""
    total = 0
    for column in columns:
        if isinstance(column, CodedCells):
            per_cell = np.strings.count(column.distinct, separator)
            if per_cell.any():
                total += int(per_cell[column.codes].sum())
    return total
