"""CSV, TSV and other text with a separator."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.formats import bulk
from orepan.io.formats.decoding import decode
from orepan.io.formats.spelling import spell
from orepan.io.layout import Grid, find_table
from orepan.io.options import SEPARATORS, ReadOptions
from orepan.io.source import TEXT, Cells, Note, Source, check_size

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_LINES = 100
_HEAD_CHARACTERS = 50_000
_CELLS_PER_BLOCK = 200_000

# Text that a spreadsheet would run as a formula, with any apostrophes that already guard it.
# A number is none, nor is a quoted label such as '-1'.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[-+](?![\d.,%\s]*(?:[eE][-+]?\d+)?'?\Z))")


def read(path: Path, options: ReadOptions) -> Source:
    if ends := bulk.ends_of(path):
        with suppress(OrepanError):  # The whole file will show the fault, at its true line.
            source = parse(ends.data, options)
            utf8 = codecs.lookup(source.encoding or "").name in ("utf-8", "utf-8-sig")
            if utf8 and (whole := bulk.fill_in(path, ends, source)):
                return whole
    return parse(path.read_bytes(), options)


def parse(data: bytes, options: ReadOptions) -> Source:
    text, encoding, notes = decode(data, options.encoding)
    del data
    head = [line[0] for line in islice(_LINE.finditer(text), (options.skip_rows or 0) + _HEAD_LINES)]
    declared = _DECLARED.fullmatch(head[0]) if head else None
    separator = options.separator or (declared[1] if declared else _detect(head[options.skip_rows or 0 :]))
    if not options.separator and separator not in ",\t\0":
        name = {mark: name for name, mark in SEPARATORS.items()}.get(separator, separator)
        notes.append(Note(f"The separator is the {name} (--separator)."))
    grid = _split(text, separator, skipped=max(options.skip_rows or 0, bool(declared)))
    del text
    source = find_table(grid, options)
    for column in source.columns:
        assert isinstance(column, Cells)
        _unguard(column.text)
    source.names = [name[1:] if name[:1] == "'" and _FORMULA.match(name) else name for name in source.names]
    source.notes[:0] = notes
    source.separator = separator
    source.encoding = encoding
    return source


def _detect(head: list[str]) -> str:
    """A NUL stands for none: the table has one column."""
    lines = [line.strip(" \r\n") for line in head if line.strip()]
    lines = lines[: max(2, int(np.searchsorted(np.cumsum(list(map(len, lines))), _HEAD_CHARACTERS)))]
    if not lines:
        return ","
    if re.search(r" ![^,;\s]+$", lines[0]) and "\t" not in lines[0]:  # FAKE GAME
        return " "
    if not re.search(r"[,;\t|]", lines[0]) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]):
        return "\0"
    sample = "\n".join(line[:_HEAD_CHARACTERS] for line in lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    if dialect and dialect.delimiter:
        return dialect.delimiter
    later = lines[len(lines) // 2 :]
    for separator in "\t;,":
        if all(separator in re.sub(r'"[^"]*"', "", line) for line in later):
            return separator
    numbers = all(re.search(r"(^|\s)-?[\d.]+(\s|$)", line) for line in later)
    first, *rest = (len(re.findall(r'"[^"]*"|\S+', line)) for line in [lines[0], *later])
    named = first > 1 and set(rest) in ({first}, {first + 1})
    return " " if named and (numbers or lines[0].startswith('"')) else "\0"


def _split(text: str, separator: str, skipped: int) -> Grid:
    lines: Iterator[str] = (line[0] for line in islice(_LINE.finditer(text), skipped, None))
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    blocks: list[np.ndarray] = []
    block: list[list[str]] = []
    ends = [0]
    fields = []
    width = 1
    try:
        for row in reader:
            block.append(row)
            ends.append(reader.line_num)
            fields.append(len(row))
            width = max(width, len(row))
            if len(block) * width >= _CELLS_PER_BLOCK:
                check_size(len(fields), width)
                blocks.append(_padded(block, width))
                block = []
    except csv.Error as error:
        problem = "a quote that is never closed, or a cell of over 131,072 characters"
        if "expected after" in str(error):
            problem = "text after a closing quote, or a quote that is never closed"
        raise OrepanError(f'line {ends[-1] + 1 + skipped} has {problem}. Inside quotes, write " as "".') from None
    check_size(len(fields), width)
    blocks.append(_padded(block, width))
    cells = np.zeros((len(fields), width), TEXT, order="F")
    start = 0
    while blocks:
        part = blocks.pop(0)
        cells[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    # R names its rows, and leaves that column out of the header.
    if separator in "\t " and fields[:1] == [width - 1] and set(fields[1:]) - {0} == {width} and _differ(cells[1:, 0]):
        cells[0] = ["row", *cells[0, :-1].tolist()]
        fields[0] = width
    return Grid(Cells(cells), np.array(ends[:-1]) + 1 + skipped, "line", np.array(fields))


def _differ(text: np.ndarray) -> bool:
    return 1 < len(set(text[text != ""].tolist())) == (text != "").sum()


def _padded(rows: list[list[str]], width: int) -> np.ndarray:
    full = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    return np.array(full, TEXT).reshape(-1, width)


def _unguard(text: np.ndarray) -> None:
    for row in np.flatnonzero(np.strings.startswith(text, "'")):
        if _FORMULA.match(text[row]):
            text[row] = text[row][1:]


def guard(text: str) -> str:
    """Text with an apostrophe before it if a spreadsheet would run it."""
    return "'" + text if _FORMULA.match(text) else text


def write(
    frame: pd.DataFrame, path: Path, separator: str = ",", encoding: str = "utf-8", decimal: str = ".", mode: str = "w"
) -> None:
    columns = [spell(values, "", guard, decimal) for _, values in frame.items()]
    with path.open(mode, encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        if mode == "w":
            writer.writerow(map(guard, frame.columns))
        writer.writerows(zip(*columns, strict=True))
