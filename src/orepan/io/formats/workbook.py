"""Read a spreadsheet: xlsx, xls or ODS."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import IntEnum
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from orepan.errors import OrepanError, suggest
from orepan.formatting import quote, some
from orepan.io.formats.formulas import uncalculated_cells
from orepan.io.layout.grid import Grid
from orepan.io.layout.table import find_table
from orepan.io.layout.totals import without_totals
from orepan.io.options import ReadOptions
from orepan.io.source import Cells, Note, Source, SourceColumn, TooLarge, check_size, check_unpacked_size
from orepan.io.stored import Stored
from orepan.io.values import LARGEST_EXACT_INTEGER, match


class _Likeness(IntEnum):
    """How much a sheet looks like a table, from least to most."""

    ONE_COLUMN = 0
    FEW_ROWS = 1
    LIST_OF_FACTS = 2  # such as author and date
    TABLE = 3


@dataclass(frozen=True)
class _Book:
    workbook: CalamineWorkbook
    options: ReadOptions
    has_merged_cells: bool  # that the library can find

    def table_in(self, name: str) -> Source:
        sheet = self.workbook.get_sheet_by_name(name, load_merged_cells=self.has_merged_cells)
        check_size(sheet.height, sheet.width)
        if sheet.start is None:
            raise OrepanError("the file is empty.")
        values = np.array(sheet.to_python(), object)
        top, left = sheet.start  # `values` begins at the first cell in use, and merged ranges count from A1.
        for (first_row, column), (last_row, _) in (self.has_merged_cells and sheet.merged_cell_ranges) or ():
            i = first_row - top
            j = column - left
            if 0 <= i < len(values) and 0 <= j < values.shape[1]:
                values[i : last_row - top + 1, j] = values[i, j]  # Merged cells fill downwards only.
        row_numbers = np.arange(len(values)) + top + 1
        return without_totals(find_table(Grid(Cells.of(values), row_numbers, "row"), self.options), self.options)


def sheet_names(workbook: CalamineWorkbook) -> list[str]:
    """The worksheets, with the hidden ones last."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return [sheet.name for sheet in sheets]


def check_unpacked(path: Path) -> list[str]:
    """Refuse a workbook that unpacks past the limit. Return the names of its members, which xls lacks."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        return archive.namelist()


def read(path: Path, options: ReadOptions) -> Source:
    """Read the sheet that is asked for, or else the first that holds a table."""
    try:
        members = check_unpacked(path)
        is_ods = "content.xml" in members
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, source = _chosen_sheet(_Book(book, options, has_merged_cells=not is_ods), options.sheet)
        uncalculated = uncalculated_cells(path, name) if members else {}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        if "Cell limit exceeded" in str(error):  # calamine's own limit, on the range from the first cell to the last
            raise TooLarge(
                "a sheet spans over 100,000,000 cells, which is the limit. Delete any stray cell, or save it as CSV."
            ) from None
        raise OrepanError(f"it is not a workbook that can be read ({error}). Save it again as xlsx.") from None
    except OverflowError:
        raise OrepanError("a cell is shown as a time, but is too large for one. Format it as a number.") from None

    assert source.lines is not None
    for row in source.lines[np.isin(source.lines, list(uncalculated))][:1]:
        raise OrepanError(
            f"the formula in cell {uncalculated[row]} was never calculated, so it has no value. "
            "Open the workbook in a spreadsheet program, and save it again."
        )
    return replace(source, columns=list(map(_as_stored, source.columns)), part=name)


def _as_stored(column: SourceColumn) -> SourceColumn:
    """A column that is all numbers, all truth values or all durations keeps that type."""
    assert isinstance(column, Cells)
    values = column.stored_values().tolist()
    types = set(map(type, values)) - {type(None)}
    if types in ({bool}, {timedelta}):
        return Stored.of(values)
    if not types or not types <= {int, float}:
        return column
    numbers = np.array(values, float)
    if not (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any():
        with suppress(pa.ArrowInvalid):  # A sheet has no type for whole numbers.
            return Stored.of(numbers, pa.int64())
    return Stored.of(numbers)


def _chosen_sheet(book: _Book, wanted: str | None) -> tuple[str, Source]:
    names = sheet_names(book.workbook)
    if wanted is None:
        return _likeliest_sheet(book, names)
    (index,) = match([str(wanted)], names)
    if index < 0:
        raise OrepanError(f"it has no sheet {quote(wanted)}. {suggest(str(wanted), names)}")
    return names[index], book.table_in(names[index])


def _likeliest_sheet(book: _Book, names: list[str]) -> tuple[str, Source]:
    """A cover sheet is read only if no sheet is more like a table. If all are refused, the first one's error stands."""
    best: Source | None = None
    best_name = ""
    refusal = OrepanError("the file is empty.")
    for name in names:
        try:
            source = book.table_in(name)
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
    return best_name, best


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
