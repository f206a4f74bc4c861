"""What can be known of all columns of numbers at once, so that a wide table's need no look one by one."""

import numpy as np
import pandas as pd

from orepan.data.names import Name
from orepan.io.column import is_plain
from orepan.io.source import MANY_COLUMNS

_FIRST_ROWS = 1_000


def measurements(frame: pd.DataFrame) -> set[str]:
    """Columns of a wide table that vary and have fractions, and so are no codes, groups, constants or tick boxes."""
    numbers = _plain_columns(frame.iloc[:_FIRST_ROWS])
    cells = numbers.to_numpy(float)
    with np.errstate(invalid="ignore"):
        has_fractions = (cells % 1 > 0).any(axis=0)
    varies = np.fmin.reduce(cells, initial=np.inf) < np.fmax.reduce(cells, initial=-np.inf)
    return {name for name in numbers.columns[has_fractions & varies].tolist() if not Name.of(name).says_id}


def missing_and_distinct(frame: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """For each column, how many cells are missing and how many values there are."""
    numbers = _plain_columns(frame).select_dtypes("float")
    cells = np.sort(numbers.to_numpy(float), axis=0)
    n_missing = np.isnan(cells).sum(axis=0)
    n_distinct = (cells[1:] > cells[:-1]).sum(axis=0) + (n_missing < len(cells))
    counts = dict(zip(numbers.columns.tolist(), zip(n_missing.tolist(), n_distinct.tolist(), strict=True), strict=True))
    for name in frame.columns.difference(numbers.columns, sort=False):
        counts[name] = int(frame[name].isna().sum()), int(frame[name].nunique())
    return counts


def _plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """None of a narrow table, where a copy would cost more than it saves."""
    is_wide = frame.shape[1] > MANY_COLUMNS
    return frame.loc[:, [is_wide and is_plain(dtype) for dtype in frame.dtypes.tolist()]]
