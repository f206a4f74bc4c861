"""A table's rows and columns as a page shows them: a few at a time, with a way to all the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import pandas as pd
from starlette.datastructures import QueryParams

from orepan.io.formats.spelling import spell
from orepan.io.values import fold

PAGE_ROWS = 15
PAGE_COLUMNS = 50


@dataclass(frozen=True)
class Window:
    """One page of a list. Pages count from 1."""

    page: int
    last: int  # page
    start: int
    stop: int
    count: int

    @classmethod
    def of(cls, count: int, size: int, asked: str) -> "Window":
        last = max(1, ceil(count / size))
        page = min(max(int(asked[:9]) if asked.isdecimal() else 1, 1), last)
        return cls(page, last, (page - 1) * size, min(page * size, count), count)


@dataclass(frozen=True)
class Columns:
    """The columns that a search finds, and the page of them that is shown."""

    places: list[int]
    window: Window
    find: str
    n_all: int

    @classmethod
    def of(cls, names: Sequence[str], asked: QueryParams, size: int = PAGE_COLUMNS) -> "Columns":
        find = asked.get("find", "")
        sought = fold(find)
        found = [j for j, name in enumerate(names) if not sought or sought in fold(name)]
        window = Window.of(len(found), size, asked.get("part", ""))
        return cls(found[window.start : window.stop], window, find, len(names))


@dataclass(frozen=True)
class RowsPage:
    names: list[str]
    numeric: list[bool]
    cells: list[list[str | None]]
    numbers: list[int]  # of the rows, from 1
    window: Window
    columns: Columns


def rows_of(
    frame: pd.DataFrame, asked: QueryParams, chosen: Sequence[int] | None = None, size: int = PAGE_ROWS
) -> RowsPage:
    """A page of all rows, or of the `chosen` ones, which keep their numbers."""
    places = range(len(frame)) if chosen is None else chosen
    window = Window.of(len(places), size, asked.get("page", ""))
    columns = Columns.of(list(frame.columns), asked)
    rows = list(places[window.start : window.stop])
    shown = frame.iloc[:, columns.places].take(rows)
    numeric = [dtype.kind == "f" for dtype in shown.dtypes]
    cells = _cells_of(shown) or [[] for _ in rows]
    return RowsPage(list(shown.columns), numeric, cells, [row + 1 for row in rows], window, columns)


def _cells_of(frame: pd.DataFrame) -> list[list[str | None]]:
    """Rows of text for showing, with None where a cell is missing."""
    columns = [
        [None if gap else text for text, gap in zip(_spelled(values), values.isna(), strict=True)]
        for _, values in frame.items()
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _spelled(values: pd.Series) -> list[str]:
    if values.dtype.kind == "f":
        return list(map(_number, values.tolist()))
    return spell(values.astype(object) if values.dtype == "category" else values, "")


def _number(value: float) -> str:
    """In full if somebody may have typed it. One that was computed would only fill the screen."""
    is_short = float(f"{value:.12g}") == value
    return f"{value:.15g}" if is_short or abs(value) >= 1e6 else f"{value:.7g}"
