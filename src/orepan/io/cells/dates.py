"""Dates as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBER = {name[:n]: i for i, name in enumerate(_MONTHS, 1) for n in (3, 9)} | {"sept": 9}
LAST_SHORT_YEAR = 39  # 39 is 2039, and 40 is 1940

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})(?P<gap>[-/.]) ?(?P<month>\d\d?)(?P=gap) ?(?P<day>\d\d?)\.?",
        # The order of these two is open. A short year needs slashes or padding, or 1.2.10 would be a date.
        r"(?P<first>\d\d?)(?P<gap>[-/.]) ?(?P<other>\d\d?)(?P=gap) ?(?P<year>\d{4})",
        r"(?=\d\d?/|\d\d.\d\d)(?P<first>\d\d?)(?P<gap>[-/.])(?P<other>\d\d?)(?P=gap)(?P<year>\d\d)",
        rf"{_DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
        r"(?P<month>[a-z]{3,9})\.?[-/ ](?P<year>\d{4})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0\d|1[012])",
    )
]
_COMPACT = re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)" + _TIME, re.ASCII)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?", re.ASCII)

Parts = dict[str, str | None]


def _parts(text: str, spellings: list[re.Pattern[str]]) -> Parts | None:
    for spelling in spellings if len(text) < 60 else ():
        if found := spelling.fullmatch(text.lower()):
            month = found.groupdict().get("month") or "0"
            if month.isdigit() or month in _MONTH_NUMBER:
                return found.groupdict()
    return None


def is_date(text: str) -> bool:
    return _parts(text, _SPELLINGS) is not None


@dataclass(frozen=True, eq=False)
class Dates:
    """A column's cells, seen as dates."""

    codes: np.ndarray  # each cell's place in `parts`
    parts: list[Parts | str | None]  # text that is in ISO form already stays text

    @classmethod
    def scan(cls, text: np.ndarray, compact: bool) -> "Dates":
        """`compact` also takes 20240131, which is otherwise a number."""
        codes, distinct = pd.factorize(text.astype(object))
        spellings = [*_SPELLINGS, _COMPACT] if compact else _SPELLINGS
        return cls(codes, [cell if _ISO.fullmatch(cell) else _parts(cell, spellings) for cell in distinct])

    @property
    def readable(self) -> np.ndarray:
        return np.array([parts is not None for parts in self.parts], bool)[self.codes]

    def _open(self) -> list[tuple[int, int, int, str | None]]:
        """The place, first two numbers and separator of each date whose order is open."""
        return [
            (i, int(parts["first"] or 0), int(parts["other"] or 0), parts["gap"])
            for i, parts in enumerate(self.parts)
            if isinstance(parts, dict) and "first" in parts
        ]

    @property
    def orders(self) -> set[str]:
        """The orders that some cell proves. Without a day past the 12th, dots still mean day first."""
        dates = self._open()
        proved = {"dmy" if first > 12 else "mdy" for _, first, other, _ in dates if (first > 12) != (other > 12)}
        return proved or {"dmy" for *_, gap in dates if gap == "."}

    @property
    def ambiguous(self) -> np.ndarray:
        """The cells that are different dates in the two orders."""
        places = [i for i, first, other, _ in self._open() if first != other and max(first, other) <= 12]
        return np.isin(self.codes, places)

    @property
    def short_years(self) -> np.ndarray:
        return np.array([isinstance(p, dict) and len(p["year"] or "") == 2 for p in self.parts], bool)[self.codes]

    @property
    def year_may_lead(self) -> bool:
        """Whether all are like 24-01-15, and are dates with the year first too."""
        dashed = [gap == "-" for *_, gap in self._open()]
        if not (dashed and all(dashed) and (self.short_years == self.readable).all()):
            return False
        return bool((np.isnat(self.values("ymd")) != self.readable).all())

    def values(self, order: str) -> np.ndarray:
        """Moments, in UTC where a zone is given; NaT where the calendar has no such day."""
        texts = [_iso(parts, order) if isinstance(parts, dict) else parts for parts in self.parts]
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        return moments.tz_localize(None).as_unit("us").to_numpy()[self.codes]


def _iso(parts: Parts, order: str) -> str:
    year = parts["year"] or ""
    month = parts.get("month") or ""
    day = parts.get("day") or "1"
    if "first" in parts:
        first = parts["first"] or ""
        other = parts["other"] or ""
        if order == "ymd" and len(year) == 2:
            year, month, day = first.zfill(2), other, year
        else:
            day, month = (other, first) if order == "mdy" else (first, other)
    if len(year) == 2:
        year = ("20" if int(year) <= LAST_SHORT_YEAR else "19") + year
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}.{(parts['part'] or '0')[:6]}"
    return f"{year}-{int(_MONTH_NUMBER.get(month, month)):02}-{int(day):02}T{clock}{parts['zone'] or ''}"
