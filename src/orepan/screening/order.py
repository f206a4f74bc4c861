"""Find the column that puts the rows in time."""

import numpy as np
import pandas as pd

from orepan.data.names import Name
from orepan.io.kinds import Kind, kind_of

_FEWEST_ROWS = 20
_FEWEST_DATES = 3
_FEWEST_NUMBERS = 20  # a dozen model years are a property of the cars, not the table's clock
_FILLED = 0.9
_ONE_WAY = 0.95  # of the steps between rows; a few are entered late, or start the next shop's series
_IN_STEP = 0.98  # the rank correlation with the rows' places, for dates that are jumbled only locally
_EPOCH_SECONDS = 5e8  # 1985


def clocks(frame: pd.DataFrame) -> list[str]:
    """The columns that may say when a row arose: dates, and numbers that are named like them."""
    return [name for name, values in frame.items() if len(frame) >= _FEWEST_ROWS and _is_clock(name, values)]


def in_order(frame: pd.DataFrame) -> pd.Series | None:
    """The first clock that the rows follow, either way. A row without a date takes its neighbour's."""
    return next((frame[name].ffill().bfill() for name in clocks(frame) if _is_sorted(frame[name].dropna())), None)


def _is_clock(name: str, values: pd.Series) -> bool:
    kind = kind_of(values)
    if kind is Kind.NOMINAL:
        return False
    called = Name.of(name)
    if called.says_birth:
        return False
    if kind is Kind.NUMERIC:
        is_epoch = called.words[-1] in ("time", "ts") and values.min() > _EPOCH_SECONDS
        # `rainfall_per_day` and `model_year` measure the thing; `day` and `order_date` place the row.
        is_bare = len(called.words) - called.has_suffix == 1 or {"date", "timestamp"} & set(called.words)
        if not (is_epoch or (called.says_calendar and is_bare)):
            return False
    fewest = _FEWEST_DATES if kind is Kind.DATE else _FEWEST_NUMBERS
    return values.count() >= _FILLED * len(values) and values.nunique() >= fewest


def _is_sorted(values: pd.Series) -> bool:
    ranks = values.rank().to_numpy()
    steps = np.sign(np.diff(ranks))
    rising_share = (steps > 0).sum() / np.count_nonzero(steps)
    if max(rising_share, 1 - rising_share) >= _ONE_WAY:
        return True
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) >= _IN_STEP)
