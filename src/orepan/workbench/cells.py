"""Rows of a table as a page shows them."""

from dataclasses import dataclass
from math import ceil

import pandas as pd

from orepan.io.formats.spelling import spell

PAGE_ROWS = 15
MOST_COLUMNS = 100


@dataclass(frozen=True)
class RowsPage:
    """Rows and pages count from 1."""

    names: list[str]
    numeric: list[bool]
    cells: list[list[str | None]]
    first: int  # row
    page: int
    last: int  # page
    count: int  # of all rows


def rows_of(frame: pd.DataFrame, page: int) -> RowsPage:
    last = max(1, ceil(len(frame) / PAGE_ROWS))
    page = min(max(page, 1), last)
    start = (page - 1) * PAGE_ROWS
    shown = frame.iloc[start : start + PAGE_ROWS, :MOST_COLUMNS]
    numeric = [dtype.kind == "f" for dtype in shown.dtypes]
    return RowsPage(list(shown.columns), numeric, cells_of(shown), start + 1, page, last, len(frame))


def cells_of(frame: pd.DataFrame) -> list[list[str | None]]:
    """Rows of text for showing, with None where a cell is missing."""
    columns = [
        [None if gap else text for text, gap in zip(_spelled(values), values.isna(), strict=True)]
        for _, values in frame.items()
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _spelled(values: pd.Series) -> list[str]:
    if values.dtype.kind == "f":
        return [f"{value:.15g}" if abs(value) >= 1e6 else f"{value:.7g}" for value in values.tolist()]
    return spell(values.astype(object) if values.dtype == "category" else values, "")
