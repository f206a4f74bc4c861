"""The year, month, weekday and hour of a date, as columns of their own. Times with a zone count in UTC."""

from dataclasses import dataclass

import numpy as np

from orepan.io.column import DAY, Column
from orepan.io.kinds import Kind

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
FIRST_WEEKDAY = 3  # 1970-01-01 was a Thursday
HOUR = 3_600.0

_CATEGORIES = {"year": (), "month": MONTHS, "weekday": WEEKDAYS, "hour": ()}
# Days that the rows must span. In fewer, a part does not come round again, and new rows would have unseen values.
_LEAST_SPAN = {"year": 0, "month": 360, "weekday": 13, "hour": 1}


@dataclass(frozen=True, kw_only=True)
class DatePart(Column):
    date: str  # the name of its column
    part: str

    @classmethod
    def named(cls, part: str, date: str) -> "DatePart":
        categories = _CATEGORIES[part]
        return cls(f"{part} of {date}", Kind.NOMINAL if categories else Kind.NUMERIC, categories, date=date, part=part)

    def of(self, seconds: np.ndarray) -> np.ndarray:
        """Its encoded values, from those of its date."""
        if self.part == "hour":
            return seconds % DAY // HOUR
        days = seconds // DAY
        if self.part == "weekday":
            return (days + FIRST_WEEKDAY) % 7
        months = np.nan_to_num(days).astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
        return np.where(np.isnan(days), np.nan, months % 12 if self.part == "month" else 1970 + months // 12)


def useful_parts(date: str, seconds: np.ndarray) -> list[DatePart]:
    """Those that vary, and that the rows span."""
    known = seconds[~np.isnan(seconds)]
    span = np.ptp(known) / DAY if len(known) else -1
    spanned = [DatePart.named(part, date) for part, least in _LEAST_SPAN.items() if span >= least]
    return [part for part in spanned if np.ptp(part.of(known))]
