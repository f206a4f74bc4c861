"""The reduced table as it is written. The weights are its first column."""

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset
from orepan.io.column import BLANK, WEIGHT_COLUMN
from orepan.io.passing import cells_as_given
from orepan.io.reading import Table


def generated_rows(table: Table, reduced: Dataset) -> pd.DataFrame:
    frame = pd.concat([reduced.X.reset_index(drop=True), reduced.y.reset_index(drop=True)], axis=1)
    if frame.columns.isin(table.frame.columns).all():  # Unless steps made new columns, the order is the file's.
        frame = frame[sorted(frame, key=table.frame.columns.get_loc)]
    return _weighted(frame.mask(frame == BLANK), reduced.weight)


def selected_rows(table: Table, labels: pd.Index, weight: np.ndarray | None, file_format: str | None) -> pd.DataFrame:
    """They go out as they came in. Without a format, they stay in memory, as they were read."""
    given = cells_as_given(table.source, table, file_format or "parquet", to_learn_from=True)
    if file_format is None:  # Arrow's types are for files.
        given = given.assign(
            **{name: table.frame[name] for name in given if isinstance(given[name].dtype, pd.ArrowDtype)}
        )
    return _weighted(given.drop(columns=WEIGHT_COLUMN, errors="ignore").loc[labels], weight)


def _weighted(frame: pd.DataFrame, weight: np.ndarray | None) -> pd.DataFrame:
    return pd.concat([pd.Series(weight, frame.index, name=WEIGHT_COLUMN), frame], axis=1)
