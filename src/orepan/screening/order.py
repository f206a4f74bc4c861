"""Find the column that puts the rows in time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from orepan.data.measurements import measurements
from orepan.data.names import Name
from orepan.io.kinds import Kind, kind_of
from orepan.screening import calendar

_FEWEST_ROWS = 20
_FEWEST_DATES = 3
_FEWEST_NUMBERS = 20
_FEWEST_IN_ONE_PASS = 10  # numbers that never turn back, such as the months of one year
_FILLED = 0.9
_ONE_WAY = 0.95  # of the steps between rows; a few are entered late, or start the next shop's series
_IN_STEP = 0.98  # the rank correlation with the rows' places, for dates that are jumbled only locally
_EPOCH_SECONDS = 5e8  # 1985
_ENDS_OF_CYCLES = {23, 24, 28, 29, 30, 31, 52, 53, 365, 366}
_ELAPSED_WORDS = {"time", "elapsed", "ts"}
_UNITS = {"in", "s", "sec", "seconds", "ms", "min", "minutes", "h", "hours", "days"}


class Clock(NamedTuple):
    time: pd.Series  # numbers or dates that sort in time, named after the finest of the columns
    columns: list[str]


def clocks(frame: pd.DataFrame) -> list[str]:
    """The columns that say by themselves when a row arose: dates, and numbers that look or are named like them."""
    if len(frame) < _FEWEST_ROWS:
        return []
    return [name for name in _candidates(frame) if _is_clock(name, frame[name]) and not _fills_a_cycle(frame[name])]


def in_order(frame: pd.DataFrame) -> Clock | None:
    """The first clock that the rows follow, either way. A row without a date takes its neighbour's."""
    if len(frame) < _FEWEST_ROWS:
        return None
    # A whole date says most, and a date in parts says more than any one of its parts.
    for name in frame.select_dtypes(["datetime", "datetimetz"]):
        if clock := _by_column(name, frame):
            return clock
    for parts in calendar.split_dates(frame):
        if clock := _by_parts(parts, frame):
            return clock
    return next((clock for name in _candidates(frame) if (clock := _by_column(name, frame))), None)


def among(names: list[str], frame: pd.DataFrame) -> pd.Series | None:
    """The time that one of these columns tells, alone or as a part of a date, whatever the order of the rows."""
    if dates := clocks(frame[names]):
        return frame[dates[0]]
    for parts in calendar.split_dates(frame):
        time = calendar.joined(parts)
        if not set(names).isdisjoint(parts) and not _may_cycle(parts.iloc[:, 0]) and _has_enough(time, _FEWEST_DATES):
            return time
    return None


def named(name: str, frame: pd.DataFrame) -> pd.Series | None:
    """The time by a column that the user chose, unless it holds text that is no date.

    A part of a date is joined to the coarser parts. If the rows are in order, one without a date takes its neighbour's.
    """
    time = frame[name]
    for parts in calendar.split_dates(frame):
        if name in parts.columns:
            time = calendar.joined(parts.loc[:, :name])
    if kind_of(time) is Kind.NOMINAL and (time := calendar.periods(time)) is None:
        return None
    return _filled(time) if time.hasnans and _is_sorted(time) else time


def _candidates(frame: pd.DataFrame) -> list[str]:
    """Numbers with fractions tell the time only if their name says so."""
    measured = measurements(frame)
    return [name for name in frame.columns.tolist() if name not in measured or _may_say_time(Name.of(name))]


def _may_say_time(called: Name) -> bool:
    """True of every name that `_is_clock` or `_counts_time` accepts for numbers with fractions."""
    return called.says_calendar or "t" in called.words or not _ELAPSED_WORDS.isdisjoint(called.words)


def _by_column(name: str, frame: pd.DataFrame) -> Clock | None:
    values = frame[name]
    if kind_of(values) is Kind.NOMINAL:
        values = calendar.periods(values)
        found = values is not None and _has_enough(values, _FEWEST_DATES) and _is_sorted(values)
    elif _is_clock(name, values):
        found = _is_sorted(values)
    else:
        found = values.dtype.kind in "iuf" and _counts_time(name, values)
    if not found or Name.of(name).says_birth:
        return None
    time = _filled(values)
    return Clock(_unwound(time, frame) if _may_cycle(time) else time, [name])


def _by_parts(parts: pd.DataFrame, frame: pd.DataFrame) -> Clock | None:
    """By as many of the parts as the rows follow: a `day` may be that of the week."""
    for n_parts in range(parts.shape[1], 1, -1):
        used = parts.iloc[:, :n_parts]
        time = calendar.joined(used)
        follows = _is_one_way if n_parts > 2 else _is_sorted
        if _has_enough(time, _FEWEST_DATES) and follows(time):
            time = _filled(time)
            return Clock(_unwound(time, frame) if _may_cycle(used.iloc[:, 0]) else time, list(used.columns))
    return None


def _is_clock(name: str, values: pd.Series) -> bool:
    kind = kind_of(values)
    if kind is Kind.NOMINAL:
        return False
    called = Name.of(name)
    if called.says_birth:
        return False
    if kind is Kind.DATE:
        return _has_enough(values, _FEWEST_DATES)
    if values.dtype.kind != "m" and not (called.says_id or called.entity) and calendar.are_compact_dates(values):
        return _has_enough(values, _FEWEST_DATES)
    is_epoch = called.words[-1] in ("time", "ts") and values.min() > _EPOCH_SECONDS
    return (is_epoch or _places_the_row(called)) and _has_enough(values, _FEWEST_NUMBERS)


def _places_the_row(called: Name) -> bool:
    """`rainfall_per_day` and `model_year` measure the thing; `day` and `order_date` place the row."""
    is_bare = len(called.words) - called.has_suffix == 1 or not {"date", "timestamp"}.isdisjoint(called.words)
    return called.says_calendar and is_bare


def _counts_time(name: str, values: pd.Series) -> bool:
    """Whether numbers that could as well be a property, such as a few years or a `time`, are a clock by their order."""
    called = Name.of(name)
    words = set(called.words) - _UNITS
    if _places_the_row(called):
        if values.min() >= calendar.FIRST_YEAR and values.max() <= calendar.LARGEST["year"]:
            return _has_enough(values, _FEWEST_DATES) and _is_sorted(values)
    elif words == {"t"}:
        # A temperature is called that too, but only a clock ticks evenly.
        steps = np.diff(values.dropna().unique())
        if not np.allclose(steps, steps[:1], rtol=0.01):
            return False
    elif not (words and words <= _ELAPSED_WORDS):
        return False
    known = values.dropna()
    one_pass = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return one_pass and _has_enough(values, _FEWEST_IN_ONE_PASS)


def _may_cycle(values: pd.Series) -> bool:
    """Whether they may be the days of a month or the weeks of a year, so that a larger number need not be later."""
    found = calendar.part_of_date(str(values.name))
    if found is None or found[1] == "year" or values.dtype.kind not in "iuf":
        return False
    return bool(values.max() <= calendar.LARGEST[found[1]])


def _fills_a_cycle(values: pd.Series) -> bool:
    """Whether they end where a month or a year does. Days 1 to 200 are rather those of a study."""
    return _may_cycle(values) and values.max() in _ENDS_OF_CYCLES


def _unwound(time: pd.Series, frame: pd.DataFrame) -> pd.Series:
    """Numbers that start again are counted on, unless each start is that of another shop's series."""
    steps = np.diff(time.to_numpy(), prepend=time.iloc[0])
    direction = np.sign(np.sign(steps).sum())
    span = time.max() - time.min()
    restarts = direction * steps < -span / 2
    if not restarts.any():
        return time
    cycle = restarts.cumsum()
    for name, values in frame.items():
        codes = pd.factorize(values)[0]
        changes = np.diff(codes, prepend=codes[0]) != 0
        # A plain number that changes with each start may be the month, under a name that is not known.
        is_series = kind_of(values) is Kind.NOMINAL or Name.of(name).says_category or Name.of(name).says_numbering
        starts_with_them = changes[restarts].all() and changes.sum() <= 2 * restarts.sum()
        if is_series and starts_with_them and calendar.part_of_date(name) is None:
            return time
    return time + direction * cycle * (span + 1)


def _has_enough(values: pd.Series, fewest: int) -> bool:
    return bool(values.count() >= _FILLED * len(values) and values.nunique() >= fewest)


def _filled(time: pd.Series) -> pd.Series:
    return time.ffill().bfill()


def _is_one_way(values: pd.Series) -> bool:
    steps = np.sign(np.diff(values.dropna().rank()))
    if not steps.any():
        return False
    rising_share = (steps > 0).sum() / np.count_nonzero(steps)
    return bool(max(rising_share, 1 - rising_share) >= _ONE_WAY)


def _is_sorted(values: pd.Series) -> bool:
    if _is_one_way(values):
        return True
    ranks = values.dropna().rank()
    return ranks.nunique() > 1 and bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) >= _IN_STEP)
