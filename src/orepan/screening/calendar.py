"""Dates that a table holds as something else: in several columns, as 20240131, or as text such as 2024-W05."""

import re

import numpy as np
import pandas as pd

from orepan.data.names import Name
from orepan.io.kinds import Kind, kind_of

# The parts of a date, coarsest first, each with its largest value. All but the year start again after it.
LARGEST = {"year": 2200, "quarter": 4, "month": 12, "week": 53, "day": 366, "hour": 24, "minute": 59}
FIRST_YEAR = 1700

_FIRST_SHORT_YEAR = 10
_ABBREVIATIONS = {"yr": "year", "qtr": "quarter", "mon": "month", "mnth": "month", "wk": "week", "hr": "hour"}
_FILLERS = {"of", "no", "nr", "num", "number"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PERIODS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<part>0?[1-9]|1[012])[-/. ]{_YEAR}",  # 01/2024
        rf"{_YEAR}[-/. ](?P<part>0?[1-9]|1[012])",  # 2024/1
        rf"{_YEAR}[-/. ]?(?:[wqmh]|[ck]w|wk|week) ?(?P<part>\d\d?)",  # 2024-W05, 2024Q1
        rf"(?:[wqmh]|[ck]w|wk|week) ?(?P<part>\d\d?)[-/., ]+{_YEAR}",  # Q1 2024
    )
]
_FIRST_ROWS = 20  # a look at these clears most columns


def part_of_date(name: str) -> tuple[tuple[str, ...], str] | None:
    """Which date a column belongs to, and which part it is: `("order",), "day"` for `order_day_of_month`."""
    words = [_ABBREVIATIONS.get(word, word) for word in Name.of(name).words if word not in _FILLERS]
    parts = [word for word in words if word in LARGEST]
    if not parts or "per" in words or parts[:2] == ["day", "week"]:
        return None
    return tuple(word for word in words if word not in LARGEST), parts[0]


def split_dates(frame: pd.DataFrame) -> list[pd.DataFrame]:
    """Each date that is spread over several columns, as their numbers, coarsest first."""
    dates: dict[tuple[str, ...], dict[str, pd.Series]] = {}
    for name in frame:
        if (found := part_of_date(name)) is None or Name.of(name).says_birth:
            continue
        date, part = found
        if (numbers := _as_part(frame[name], part)) is not None:
            dates.setdefault(date, {}).setdefault(part, numbers)
    result = []
    for parts in dates.values():
        if "month" in parts and "day" in parts:
            parts.pop("week", None)  # It starts again a few days before or after the year does.
        for finer, coarser in (("hour", "day"), ("minute", "hour")):
            if coarser not in parts:
                parts.pop(finer, None)  # Without its day, an hour does not place a row in the month.
        if len(parts) > 1:
            result.append(pd.concat([parts[part] for part in LARGEST if part in parts], axis=1))
    return result


def joined(parts: pd.DataFrame) -> pd.Series:
    """One number for each row that sorts as the date does, named after the finest part."""
    moment = parts.iloc[:, 0]
    for _, finer in parts.iloc[:, 1:].items():
        moment = moment * (finer.max() + 1) + finer
    return moment.rename(parts.columns[-1])


def periods(values: pd.Series) -> pd.Series | None:
    """Text that names months, weeks or quarters with their year, as numbers that sort in time."""
    first = [text for text in values.array[:_FIRST_ROWS] if isinstance(text, str)]
    for pattern in _PERIODS:
        if not all(map(pattern.fullmatch, first)):
            continue
        numbers = {}
        for text in values.dropna().unique():
            if not (found := pattern.fullmatch(str(text))):
                break
            numbers[text] = 100 * int(found["year"]) + int(found["part"])
        else:
            return values.map(numbers).astype(float)
    return None


def are_compact_dates(values: pd.Series) -> bool:
    """Whether all numbers are days written as 20240131, or all are months written as 202401."""
    if values.iloc[0] < 100 * FIRST_YEAR:
        return False  # One look clears most columns.
    low = values.min()
    high = values.max()
    for spelling, scale in (("%Y%m%d", 10_000), ("%Y%m", 100)):
        if FIRST_YEAR * scale <= low and high <= LARGEST["year"] * scale:
            numbers = values.dropna().unique()
            dates = pd.to_datetime(numbers.astype(np.int64).astype(str), format=spelling, errors="coerce")
            return not ((numbers % 1).any() or dates.hasnans)
    return False


def _as_part(values: pd.Series, part: str) -> pd.Series | None:
    if kind_of(values) is Kind.NOMINAL and part == "month":
        names = {text: str(text)[:3].lower() for text in values.dropna().unique()}
        if not set(names.values()) <= set(_MONTHS):
            return None
        return values.map({text: _MONTHS.index(name) + 1 for text, name in names.items()}).astype(float)
    if values.dtype.kind not in "iuf" or not 0 <= values.min() <= values.max() <= LARGEST[part]:
        return None
    if part == "year" and values.min() < _FIRST_SHORT_YEAR:
        return None  # A count of years, or a code for them.
    return None if (values % 1).any() else values.astype(float)
