"""The body of a large, regular text table, through pandas' parser.

The general reader finds the table in the file's first and last lines. This one reads what lies between, many times
faster, and gives up at anything that the general reader might treat otherwise. So both give the same table.
"""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.cells import markers
from orepan.io.cells.numbers import Numbers
from orepan.io.source import TEXT, Cells, CodedCells, PlainNumbers, Source, check_size
from orepan.io.totals import may_be_total

SMALLEST = 2**21  # bytes
_HEAD = 2**15
_TAIL = 2**13
_BLOCK = 2**18
_LONGEST_LINE = 2**21
_FEWEST_LINES = 400  # in the head: more than the general reader samples
_INEXACT = 1e15  # whole numbers from here on may be codes
# Before 3.1, pandas' default rounds long numbers wrongly.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


@dataclass(frozen=True)
class Ends:
    """The first and the last lines of a file, joined."""

    data: bytes
    middle: range  # the bytes that were left out


def ends_of(path: Path) -> Ends | None:
    if (size := path.stat().st_size) < SMALLEST:
        return None
    with path.open("rb") as file:
        head = file.read(_HEAD) + file.readline(_LONGEST_LINE)
        head += b"".join(file.readline(_LONGEST_LINE) for _ in range(_FEWEST_LINES - head.count(b"\n")))
        file.seek(max(len(head), size - _TAIL))
        file.readline()
        middle = range(len(head), file.tell())
        return Ends(head + file.read(), middle) if head.endswith(b"\n") and len(middle) else None


def _census(path: Path, middle: range, separator: str) -> tuple[int, int, bool] | None:
    """The lines and separators in the middle, and whether a number there has a leading zero."""
    n_lines = n_separators = 0
    padded = False
    with path.open("rb") as file:
        file.seek(middle.start)
        while (rest := middle.stop - file.tell()) > 0:
            block = b"\n" + file.read(min(rest, _BLOCK) - 1) + file.readline()
            if b"\0" in block:
                return None
            data = np.frombuffer(block, np.uint8)
            parts = data == ord(separator)
            n_lines += int(np.count_nonzero(data == ord("\n"))) - 1 + (not block.endswith(b"\n"))
            n_separators += int(np.count_nonzero(parts))
            starts = parts[:-2] | (data[:-2] <= ord('"'))
            padded = padded or bool((starts & (data[1:-1] == ord("0")) & (data[2:] - np.uint8(ord("0")) < 10)).any())
    return n_lines, n_separators, padded


def fill_in(path: Path, ends: Ends, outline: Source) -> Source | None:
    """The whole table, given the `outline` that its ends hold."""
    assert outline.lines is not None
    assert outline.separator is not None
    first = int(outline.lines[0])
    lines = ends.data.splitlines()
    separator = outline.separator
    regular = np.array_equal(outline.lines, np.arange(first, len(lines) + 1)) and separator in ",;\t|"
    if not regular or len(outline.names) < 2 or any(name.startswith("!") for name in outline.names):
        return None
    if not (census := _census(path, ends.middle, separator)):
        return None
    n_rows = len(outline.lines) + census[0]
    padded = census[2]
    n_separators = census[1] + sum(line.count(separator.encode()) for line in lines[first - 1 :])
    check_size(n_rows, len(outline.names))
    samples = [cells.text for cells in outline.columns if isinstance(cells, Cells)]
    mark, numeric = _plain_columns(samples, separator)

    def read(dtypes: dict[int, Any], **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                path,
                skiprows=first - 1,
                sep=separator,
                header=None,
                dtype=dtypes,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                compression=None,
                **options,
            )
        if len(frame) != n_rows:
            raise OrepanError(f"{path.name} changed while it was being read. Try again.")
        return frame

    @cache
    def all_text() -> pd.DataFrame:
        return read(dict.fromkeys(numeric, object), usecols=numeric, na_filter=False)

    def text_of(j: int) -> Cells:
        return Cells(all_text()[j].to_numpy().astype(TEXT))

    try:
        labels = {j: object for j in range(len(samples)) if j not in numeric}  # "category" would read 007 as 7.
        blanks = {j: ["", *_markers_in(samples[j])] for j in numeric}
        frame = read(labels, na_values=blanks, decimal=mark or ".", **_EXACT)
        numbers = {j: frame[j].to_numpy(float) + 0.0 for j in numeric if frame[j].dtype.kind in "if"}
        if doubtful := [j for j in numeric if j not in numbers or _may_be_text(numbers[j], mark, padded)]:
            frame[doubtful] = read(dict.fromkeys(doubtful, object), usecols=doubtful, na_filter=False)
    except ValueError:
        return None
    if frame.shape[1] != len(samples):
        return None

    columns: list[Any] = []
    empty = np.ones(n_rows, bool)
    for j, name in enumerate(outline.names):
        if j in numeric and j not in doubtful:
            columns.append(PlainNumbers(numbers[j], mark or ".", Cells(samples[j]), partial(text_of, j)))
            empty &= np.isnan(numbers[j])
            continue
        codes, distinct = pd.factorize(frame[j].to_numpy())
        cells = list(distinct)
        if codes.min() < 0 or any(_is_irregular(cell, name) for cell in cells):
            return None
        columns.append(CodedCells(codes, text := np.array(cells, TEXT)))
        empty &= (np.strings.strip(text) == "")[codes]
        if (inside := np.strings.count(text, separator)).any():
            n_separators -= inside[codes].sum()
    if empty.any() or n_separators != n_rows * (len(columns) - 1):  # pandas fills a short row without a word.
        return None
    return replace(outline, columns=columns, lines=np.arange(first, first + n_rows))


def _plain_columns(samples: list[np.ndarray], separator: str) -> tuple[str, list[int]]:
    """The file's decimal mark, if that is clear; and the columns that seem to hold bare numbers."""
    scans = [Numbers.scan(np.strings.strip(text), None) for text in samples]
    proved = set().union(*(scan.decimals for scan in scans if 2 * scan.readable(None).sum() > len(scan.text)))
    mark = "," if proved == {","} else "." if proved == {"."} or (not proved and separator != ";") else ""
    number = re.compile(rf"-?(0|[1-9]\d*)({re.escape(mark)}\d+)?([eE][-+]?\d+)?")

    def is_plain(text: np.ndarray) -> bool:
        cells = set(text.tolist()) - {"", *_markers_in(text)}
        return bool(cells) and all(map(number.fullmatch, cells))

    return mark, [j for j, text in enumerate(samples) if is_plain(text)]


def _markers_in(text: np.ndarray) -> list[str]:
    return [cell for cell in set(text.tolist()) if cell.strip().lower() in markers.AMONG_NUMBERS]


def _may_be_text(values: np.ndarray, mark: str, padded: bool) -> bool:
    """Whether the cells must be seen: for a word, a code, or a decimal mark in doubt."""
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    if not (largest >= _INEXACT or padded or not mark):
        return False
    whole = not (np.abs(values - np.rint(np.nan_to_num(values))) > 0).any()
    return largest == np.inf or (whole and (padded or largest >= _INEXACT)) or not (whole or mark)


def _is_irregular(cell: str, name: str) -> bool:
    """A repeated header, a total, a guarded formula, or a stray quote."""
    return cell[:1] == "'" or '"' in cell or cell.strip() == name != "" or may_be_total(cell.strip())
