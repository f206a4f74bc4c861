"""Spreadsheets: xlsx and xls."""

import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.layout import Grid, find_table
from orepan.io.options import ReadOptions
from orepan.io.source import MOST_BYTES, Cells, Note, Source, check_size
from orepan.io.values import match

# Excel's own limits.
_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_FIRST_DATE = datetime(1900, 3, 1)


def read(path: Path, options: ReadOptions) -> Source:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                    raise OrepanError(f"it unpacks to over {MOST_BYTES >> 30} GB, the limit. Save it as CSV.")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return _choose_sheet(book, options)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise OrepanError(f"it is not a workbook that can be read ({error}). Save it again as xlsx.") from None


def _choose_sheet(book: CalamineWorkbook, options: ReadOptions) -> Source:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]
    if options.sheet is not None:
        (place,) = match([str(options.sheet)], names)
        if place < 0:
            raise OrepanError(f"it has no sheet {quote(options.sheet)}. {suggest(str(options.sheet), names)}")
        return _read_sheet(book.get_sheet_by_name(names[place], load_merged_cells=True), options)

    # A cover sheet has few rows, or one column. It is read only if no sheet is more like a table.
    best: tuple[int, str, Source] | None = None
    refusal = OrepanError("the file is empty.")
    for name in names:
        try:
            source = _read_sheet(book.get_sheet_by_name(name, load_merged_cells=True), options)
        except OrepanError as error:
            refusal = error if name == names[0] else refusal
            continue
        merit = _likeness_to_table(source)
        if best is None or merit > best[0]:
            best = merit, name, source
        if merit == 3:
            break
    if best is None:
        raise refusal
    _, name, source = best
    if others := [quote(other) for other in names if other != name]:
        source.notes.insert(0, Note(f"Read the sheet {quote(name)}, and not {some(others)} (--sheet)."))
    return source


def _likeness_to_table(source: Source) -> int:
    """0 to 3. A list of facts, such as author and date, has two columns and few rows."""
    n_rows = 0 if source.lines is None else len(source.lines)
    n_columns = len(source.columns)
    return 0 if n_columns < 2 else 1 if n_rows < 3 else 2 if n_columns == 2 and n_rows < 10 else 3


def _read_sheet(sheet: CalamineSheet, options: ReadOptions) -> Source:
    check_size(sheet.height, sheet.width)
    if sheet.start is None:
        raise OrepanError("the file is empty.")
    values = np.array(sheet.to_python(), object)
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():  # Merged cells fill downwards.
        if 0 <= first - top < len(values) and 0 <= column - left < values.shape[1]:
            values[first - top : last - top + 1, column - left] = values[first - top, column - left]
    return find_table(Grid(Cells.of(values), np.arange(len(values)) + top + 1, "row"), options)


def write(frame: pd.DataFrame, path: Path) -> None:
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
        timed = any(isinstance(cell, datetime) and cell.time() != cell.min.time() for cell in cells)
        date_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"})
        sheet.set_column(j, j, min(max(len(name) + 2, 20 if timed else 12), 40))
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
        raise error.args[0] from None


def _cells(values: pd.Series) -> list[str | float | datetime]:
    """What a sheet cannot hold as a number or a date goes in as text."""
    texts = spell(values, "")
    kind = kind_of(values)
    if max(map(len, texts), default=0) > _LONGEST_TEXT:
        raise OrepanError(f"a cell of {quote(values.name)} is over {_LONGEST_TEXT:,} characters long. Write CSV.")
    if kind is Kind.NUMERIC:
        exact = [text and "inf" not in text and not (text.isdigit() and int(text) > 2**53) for text in texts]
        return [float(text) if fits else text for text, fits in zip(texts, exact, strict=True)]
    if kind is Kind.DATE:
        moments = [datetime.fromisoformat(text) if text else None for text in texts]
        return [m if m and not m.tzinfo and m >= _FIRST_DATE else text for m, text in zip(moments, texts, strict=True)]
    return list(texts)
