"""Find the dates that hide duplicates, such as the time at which each copy of a row was loaded."""

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset
from orepan.screening.order import clocks
from orepan.stats.association import explained_by

_COPIED_SHARE = 0.02  # of the rows; fewer copies cannot move a score
_MOST_DATES = 3  # that are tried alone
_PERIODS = 8
_FALSE_ALARM = 0.001


def load_stamps(data: Dataset, kept: set[str]) -> list[str]:
    """The dates without which rows turn out to be duplicates, and which say nothing about the target."""
    dates = [name for name in clocks(data.X) if name not in kept]
    tries = [[name] for name in dates[:_MOST_DATES]]
    if len(dates) > 1:
        tries.append(dates)
    for names in tries:
        if len(names) == data.X.shape[1]:
            continue
        units = data.without(names).units
        if data.units.max() - units.max() < max(2, _COPIED_SHARE * len(data)):
            continue
        # A price that stands still over a weekend repeats its row too, but there the date matters.
        originals = data.take(np.unique(units, return_index=True)[1])
        if not any(_matters(originals.X[name], originals) for name in names):
            return names
    return []


def _matters(dates: pd.Series, data: Dataset) -> bool:
    period = (dates.rank(pct=True).fillna(0) * _PERIODS).to_numpy()
    return explained_by(np.ceil(period).astype(np.int64), data.target, data.regression).p_value < _FALSE_ALARM
