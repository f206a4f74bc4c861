"""Dates as people write them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBER = {name: number for number, name in enumerate(_MONTHS, 1)}
_MONTH_NUMBER |= {name[:3]: number for name, number in _MONTH_NUMBER.items()} | {"sept": 9}
LAST_SHORT_YEAR = 39  # 39 is 2039, and 40 is 1940
_SHEETS_DAY_ZERO = np.datetime64("1899-12-30")
_RECENT_DAY_NUMBERS = (32_874, 51_136)  # from 1990 to 2040
_LONGEST_DATE = 59  # characters
_LEFT_AS_TEXT = 0.2  # of the rows at least, if a spreadsheet took the dates in the wrong order; usually 0.6

# The patterns are matched against lower-case text.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)"  # t8:30, or 8:30 after a space
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"  # :15.250
    r" ?(?P<am_pm>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"  # z, or utc+01:00
)
_PATTERNS = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII)
    for date in (
        # 2024-01-15
        r"(?P<year>\d{4})(?P<gap>[-/.]) ?(?P<month>\d\d?)(?P=gap) ?(?P<day>\d\d?)\.?",
        # 15/01/2024 or 01/15/2024: which of `first` and `other` is the day is decided for the whole column.
        r"(?P<first>\d\d?)(?P<gap>[-/.]) ?(?P<other>\d\d?)(?P=gap) ?(?P<year>\d{4})",
        # 1/15/24 or 15.01.24. A short year needs slashes or padding, or version 1.2.10 would be a date.
        r"(?=\d\d?/|\d\d.\d\d)(?P<first>\d\d?)(?P<gap>[-/.])(?P<other>\d\d?)(?P=gap)(?P<year>\d\d)",
        # 15-jan-24
        rf"{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
        # january 15th, 2024
        rf"(?P<month>[a-z]{{3,9}})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
        # jan 2024
        r"(?P<month>[a-z]{3,9})\.?[-/ ](?P<year>\d{4})",
        # 2024-01
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0\d|1[012])",
    )
]
_COMPACT = re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)" + _TIME, re.ASCII)  # 20240115
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?", re.ASCII)  # 2024-01-15 08:30:00

# The named groups of the pattern that a cell matches.
Fields = dict[str, str | None]


def _parse(text: str, patterns: list[re.Pattern[str]]) -> Fields | None:
    """The fields of the first pattern that fits, or None if the text is no date."""
    if len(text) > _LONGEST_DATE:
        return None
    for pattern in patterns:
        if match := pattern.fullmatch(text.lower()):
            fields = match.groupdict()
            month = fields.get("month")
            if not month or month.isdigit() or month in _MONTH_NUMBER:
                return fields
    return None


def are_day_numbers(values: np.ndarray) -> bool:
    """Whether all are what a spreadsheet shows for recent dates that have lost their format."""
    first, last = _RECENT_DAY_NUMBERS
    return bool(first <= np.fmin.reduce(values, initial=np.inf) <= np.fmax.reduce(values, initial=0) <= last)


def is_date(text: str) -> bool:
    """Whether the text is spelled like a date. The calendar may still lack that day."""
    return _parse(text, _PATTERNS) is not None


class _Unordered(NamedTuple):
    """A date whose first two numbers may be day and month, or month and day."""

    code: int
    first: int
    other: int
    gap: str | None


@dataclass(frozen=True, eq=False)
class Dates:
    """A column's cells, seen as dates."""

    codes: np.ndarray  # each cell's index in `parsed`
    parsed: list[Fields | str | None]  # text that is in ISO form already stays text

    @classmethod
    def scan(cls, text: np.ndarray, compact: bool) -> "Dates":
        """Parse each distinct cell. `compact` also takes 20240131, which is otherwise a number."""
        codes, distinct = pd.factorize(text.astype(object))
        patterns = [*_PATTERNS, _COMPACT] if compact else _PATTERNS
        return cls(codes, [cell if _ISO.fullmatch(cell) else _parse(cell, patterns) for cell in distinct])

    @classmethod
    def of_day_numbers(cls, days: np.ndarray) -> "Dates":
        """From a spreadsheet's numbers, with NaN where a cell is none."""
        moments = _SHEETS_DAY_ZERO + np.rint(days * 86_400).astype("m8[s]")
        return cls(np.arange(len(days)), [None if text == "NaT" else text for text in moments.astype(str).tolist()])

    @property
    def readable(self) -> np.ndarray:
        """The cells that are spelled like dates."""
        return np.array([fields is not None for fields in self.parsed], bool)[self.codes]

    def _unordered(self) -> list[_Unordered]:
        dates = []
        for code, fields in enumerate(self.parsed):
            if isinstance(fields, dict) and "first" in fields:
                dates.append(_Unordered(code, int(fields["first"] or 0), int(fields["other"] or 0), fields["gap"]))
        return dates

    @property
    def orders(self) -> set[str]:
        """The orders that some cell proves. Without a day past the 12th, dots still mean day first."""
        dates = self._unordered()
        proved = set()
        for date in dates:
            if date.other <= 12 < date.first:
                proved.add("dmy")
            elif date.first <= 12 < date.other:
                proved.add("mdy")
        if not proved and any(date.gap == "." for date in dates):
            return {"dmy"}
        return proved

    @property
    def ambiguous(self) -> np.ndarray:
        """The cells that are different dates in the two orders."""
        dates = self._unordered()
        codes = [date.code for date in dates if date.first != date.other and max(date.first, date.other) <= 12]
        return np.isin(self.codes, codes)

    @property
    def short_years(self) -> np.ndarray:
        """The cells whose year has two digits."""
        is_short = [isinstance(fields, dict) and len(fields["year"] or "") == 2 for fields in self.parsed]
        return np.array(is_short, bool)[self.codes]

    @property
    def year_may_lead(self) -> bool:
        """Whether all are like 24-01-15, and are dates with the year first too."""
        gaps = {date.gap for date in self._unordered()}
        if gaps != {"-"} or not np.array_equal(self.short_years, self.readable):
            return False
        return np.array_equal(~np.isnat(self.values("ymd")), self.readable)

    @property
    def in_iso_form(self) -> np.ndarray:
        return np.array([isinstance(fields, str) for fields in self.parsed], bool)[self.codes]

    def half_converted(self, counts: np.ndarray) -> bool:
        """Whether a spreadsheet made dates of the cells that fit its own order of day and month, and left the rest.

        Then no true date has a day past the 12th, and every text has one. `counts` are the rows of each cell.
        """
        days = [int(fields[8:10]) for fields in self.parsed if isinstance(fields, str)]
        texts = self._unordered()
        if not days or max(days) > 12 or len(self.orders) != 1 or any(max(d.first, d.other) <= 12 for d in texts):
            return False
        left_as_text = counts[self.readable & ~self.in_iso_form].sum()
        return bool(left_as_text >= _LEFT_AS_TEXT * counts[self.readable].sum())

    def swapped_back(self) -> "Dates":
        """With the day and the month exchanged in the cells that are in ISO form."""
        parsed = [
            f"{cell[:4]}-{cell[8:10]}-{cell[5:7]}{cell[10:]}" if isinstance(cell, str) else cell for cell in self.parsed
        ]
        return Dates(self.codes, parsed)

    def values(self, order: str) -> np.ndarray:
        """Timestamps, in UTC where a zone is given; NaT where the calendar has no such day."""
        texts = [_iso(fields, order) if isinstance(fields, dict) else fields for fields in self.parsed]
        timestamps = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        return timestamps.tz_localize(None).as_unit("us").to_numpy()[self.codes]


def _iso(fields: Fields, order: str) -> str:
    """The date and time in ISO 8601."""
    year = fields["year"] or ""
    month = fields.get("month") or ""
    day = fields.get("day") or "1"
    if "first" in fields:
        first = fields["first"] or ""
        other = fields["other"] or ""
        if order == "ymd" and len(year) == 2:
            day = year  # The pattern took the last number for the year.
            year, month = first.zfill(2), other
        elif order == "mdy":
            month, day = first, other
        else:
            day, month = first, other
    if len(year) == 2:
        century = "20" if int(year) <= LAST_SHORT_YEAR else "19"
        year = century + year
    month_number = _MONTH_NUMBER.get(month) or int(month)
    return f"{year}-{month_number:02}-{int(day):02}T{_iso_time(fields)}"


def _iso_time(fields: Fields) -> str:
    """The time of day, to the microsecond, and its zone."""
    hour = int(fields["hour"] or 0)
    if fields["am_pm"] == "am":
        hour = hour % 12
    elif fields["am_pm"] == "pm":
        hour = hour % 12 + 12
    fraction = (fields["fraction"] or "0")[:6]
    return f"{hour:02}:{fields['minute'] or '00'}:{fields['second'] or '00'}.{fraction}{fields['zone'] or ''}"
