"""Write a workbook of one sheet."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import distinct
from orepan.io.values import LARGEST_EXACT_INTEGER, cell_text

# Excel's own limits.
_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_FIRST_DATE = datetime(1900, 3, 1)  # Excel counts a 29 February 1900, so earlier dates are a day off.
_LAST_DATE = datetime(9999, 12, 31, 23, 59, 59)

# Of a column, in characters.
_USUAL_WIDTH = 12
_TIMESTAMP_WIDTH = 20
_GREATEST_WIDTH = 40

Cell = str | bool | float | datetime | time | timedelta | None


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some floats need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self).removesuffix(".0")


def write(frame: pd.DataFrame, path: Path) -> None:
    """Each cell keeps its type. Text is always written as a string, so none becomes a formula."""
    if len(frame) > _MOST_ROWS or frame.shape[1] > _MOST_COLUMNS:
        raise OrepanError(f"a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns at most. Write CSV.")
    columns = [_cells(values) for _, values in frame.items()]
    book = Workbook(path)
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    clock = book.add_format({"num_format": "hh:mm:ss"})
    duration = book.add_format({"num_format": "[h]:mm:ss"})
    sheet.freeze_panes(1, 0)
    for j, (name, cells) in enumerate(zip(frame.columns, columns, strict=True)):
        has_times = any(isinstance(cell, datetime) and cell.time() != time.min for cell in cells)
        dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"})
        width = max(len(name) + 2, _TIMESTAMP_WIDTH if has_times else _USUAL_WIDTH)
        sheet.set_column(j, j, min(width, _GREATEST_WIDTH))
        _write_text(sheet, 0, j, name, bold)
        for i, cell in enumerate(cells, 1):
            if isinstance(cell, str):
                _write_text(sheet, i, j, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(i, j, cell)
            elif isinstance(cell, float):
                sheet.write_number(i, j, cell)
            elif cell is not None:
                shown_as = dates if isinstance(cell, datetime) else clock if isinstance(cell, time) else duration
                sheet.write_datetime(i, j, cell, shown_as)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # Whole, XlsxWriter would take it for markup of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    elif text:
        sheet.write_string(row, column, text, *style)


def _cells(values: pd.Series) -> list[Cell]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, labels = distinct(values)
        cells: list[Cell] = np.array([*labels, None], object)[codes].tolist()  # The code -1 takes the last item.
    else:
        cells = list(map(_cell, values.astype(object).to_numpy(na_value=None).tolist()))
    if any(isinstance(cell, str) and len(cell) > _LONGEST_TEXT for cell in cells):
        raise OrepanError(f"a cell of {quote(values.name)} is over {_LONGEST_TEXT:,} characters long. Write CSV.")
    return cells


def _cell(value: object) -> Cell:
    """What a sheet cannot hold in its own type goes in as text."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bool | timedelta | time):
        return value
    if isinstance(value, float):
        return _Exact(value) if np.isfinite(value) else None if np.isnan(value) else cell_text(value)
    if isinstance(value, int | Decimal):
        is_exact = -LARGEST_EXACT_INTEGER <= value <= LARGEST_EXACT_INTEGER and Decimal(repr(float(value))) == value
        return _Exact(value) if is_exact else cell_text(value)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
        return cell_text(moment) if moment.tzinfo or not _FIRST_DATE <= moment <= _LAST_DATE else moment
    return cell_text(value)
