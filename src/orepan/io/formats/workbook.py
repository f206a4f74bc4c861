"""Spreadsheets: xlsx and xls."""

import zipfile
from datetime import datetime, time
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.layout.grid import Grid
from orepan.io.layout.table import find_table
from orepan.io.options import ReadOptions
from orepan.io.source import MOST_BYTES, Cells, Note, Source, check_size
from orepan.io.values import LARGEST_EXACT_INTEGER, match

# Excel's own limits.
_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_FIRST_DATE = datetime(1900, 3, 1)  # Excel counts a 29 February 1900, so earlier dates are a day off.

# Of a column, in characters.
_USUAL_WIDTH = 12
_TIMESTAMP_WIDTH = 20
_GREATEST_WIDTH = 40


class _Likeness(IntEnum):
    """How much a sheet looks like a table, from least to most."""

    ONE_COLUMN = 0
    FEW_ROWS = 1
    LIST_OF_FACTS = 2  # such as author and date
    TABLE = 3


def read(path: Path, options: ReadOptions) -> Source:
    """Read the sheet that is asked for, or else the first that holds a table."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise OrepanError(f"it unpacks to over {MOST_BYTES >> 30} GB, the limit. Save it as CSV.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _sheet_names(book)
            if options.sheet is None:
                return _read_likeliest_sheet(book, names, options)
            wanted = str(options.sheet)
            (index,) = match([wanted], names)
            if index < 0:
                raise OrepanError(f"it has no sheet {quote(wanted)}. {suggest(wanted, names)}")
            return _read_sheet(book, names[index], options)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise OrepanError(f"it is not a workbook that can be read ({error}). Save it again as xlsx.") from None


def _sheet_names(book: CalamineWorkbook) -> list[str]:
    """The worksheets, with the hidden ones last."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return [sheet.name for sheet in sheets]


def _read_likeliest_sheet(book: CalamineWorkbook, names: list[str], options: ReadOptions) -> Source:
    """A cover sheet is read only if no sheet is more like a table. If all are refused, the first one's error stands."""
    best: Source | None = None
    best_name = ""
    refusal = OrepanError("the file is empty.")
    for name in names:
        try:
            source = _read_sheet(book, name, options)
        except OrepanError as error:
            if name == names[0]:
                refusal = error
            continue
        if best is None or _likeness(source) > _likeness(best):
            best = source
            best_name = name
        if _likeness(source) is _Likeness.TABLE:
            break
    if best is None:
        raise refusal
    others = [quote(name) for name in names if name != best_name]
    if others:
        best.notes.insert(0, Note(f"Read the sheet {quote(best_name)}, and not {some(others)} (--sheet)."))
    return best


def _likeness(source: Source) -> _Likeness:
    n_rows = 0 if source.lines is None else len(source.lines)
    n_columns = len(source.columns)
    if n_columns < 2:
        return _Likeness.ONE_COLUMN
    if n_rows < 3:
        return _Likeness.FEW_ROWS
    if n_columns == 2 and n_rows < 10:
        return _Likeness.LIST_OF_FACTS
    return _Likeness.TABLE


def _read_sheet(book: CalamineWorkbook, name: str, options: ReadOptions) -> Source:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    check_size(sheet.height, sheet.width)
    if sheet.start is None:
        raise OrepanError("the file is empty.")
    values = np.array(sheet.to_python(), object)
    top, left = sheet.start  # `values` begins at the first cell in use, and merged ranges count from A1.
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges or ():
        i = first_row - top
        j = column - left
        if 0 <= i < len(values) and 0 <= j < values.shape[1]:
            values[i : last_row - top + 1, j] = values[i, j]  # Merged cells fill downwards only.
    row_numbers = np.arange(len(values)) + top + 1
    return find_table(Grid(Cells.of(values), row_numbers, "row"), options)


def write(frame: pd.DataFrame, path: Path) -> None:
    """Write one sheet. Text is always written as a string, so none becomes a formula."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise OrepanError(f"a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns at most. Write CSV.")
    columns = [_cells(values) for _, values in frame.items()]
    book = Workbook(path)
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for j, (name, cells) in enumerate(zip(frame.columns, columns, strict=True)):
        has_times = any(isinstance(cell, datetime) and cell.time() != time.min for cell in cells)
        date_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"})
        width = max(len(name) + 2, _TIMESTAMP_WIDTH if has_times else _USUAL_WIDTH)
        sheet.set_column(j, j, min(width, _GREATEST_WIDTH))
        sheet.write_string(0, j, name, bold)
        for i, cell in enumerate(cells, 1):
            if isinstance(cell, datetime):
                sheet.write_datetime(i, j, cell, date_format)
            elif isinstance(cell, float):
                sheet.write_number(i, j, cell)
            elif cell:
                sheet.write_string(i, j, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _cells(values: pd.Series) -> list[str | float | datetime]:
    """What a sheet cannot hold as a number or a date goes in as text."""
    texts = spell(values, "")
    kind = kind_of(values)
    if max(map(len, texts), default=0) > _LONGEST_TEXT:
        raise OrepanError(f"a cell of {quote(values.name)} is over {_LONGEST_TEXT:,} characters long. Write CSV.")
    if kind is Kind.NUMERIC:
        return list(map(_number_cell, texts))
    if kind is Kind.DATE:
        return list(map(_date_cell, texts))
    return list(texts)


def _number_cell(text: str) -> float | str:
    digits = text.removeprefix("-")
    too_long = digits.isdigit() and int(digits) > LARGEST_EXACT_INTEGER
    return text if not text or "inf" in text or too_long else float(text)


def _date_cell(text: str) -> datetime | str:
    if not text:
        return text
    timestamp = datetime.fromisoformat(text)
    return text if timestamp.tzinfo or timestamp < _FIRST_DATE else timestamp
