"""Give reduced rows the form in which the caller passed the table."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.io.column import WEIGHT_COLUMN, Column, is_plain
from orepan.io.frames import as_series
from orepan.io.kinds import Kind
from orepan.reduction.rows import WeightedRows


def selected_rows(X: Any, frame: pd.DataFrame, series: pd.Series | None, kept: np.ndarray, y: Any) -> tuple[Any, Any]:
    kept_series = None if series is None else series.iloc[kept]
    foreign = _foreign(X)
    if foreign is None:
        return like_input(X, y, frame.iloc[kept], kept_series)
    # Its own library takes the rows, so every type stays as it is.
    return foreign.drop(WEIGHT_COLUMN, strict=False)[kept].to_native(), _like_target(y, kept_series)


def generated_rows(
    frame: pd.DataFrame, series: pd.Series | None, schema: Schema, rows: WeightedRows, generated: WeightedRows
) -> tuple[pd.DataFrame, pd.Series | None]:
    """`rows` are the encoded input. A category or class is copied from a row that has it, so it keeps its type."""
    assert rows.origin is not None
    # A wide table's plain numbers are taken in one step. Until the end, a column is named by its place.
    are_floats = np.array([is_plain(dtype) and (dtype.kind != "f" or dtype == "f8") for dtype in frame.dtypes.tolist()])
    parts = [pd.DataFrame(generated.points[:, are_floats], columns=np.flatnonzero(are_floats), dtype=float)]
    for j in np.flatnonzero(~are_floats):
        column = schema.columns[j]
        values = frame.iloc[:, j]
        if column.nominal:
            parts.append(_copied(values.iloc[rows.origin], rows.points[:, j], generated.points[:, j]).rename(j))
        else:
            parts.append(_decoded(column, values, generated.points[:, j]).rename(j))
    table = pd.concat(parts, axis=1).sort_index(axis=1).set_axis(frame.columns, axis=1)
    if series is None:
        return table, None
    if generated.value is not None:
        return table, pd.Series(generated.value, name=series.name)
    return table, _copied(series.iloc[rows.origin], rows.label, generated.label)


def _copied(values: pd.Series, codes: np.ndarray, wanted: np.ndarray) -> pd.Series:
    distinct, first = np.unique(codes, return_index=True)  # NaN sorts last, and is found there.
    return values.iloc[first[np.searchsorted(distinct, wanted)]].reset_index(drop=True)


def _decoded(column: Column, values: pd.Series, numbers: np.ndarray) -> pd.Series:
    """A mean of whole numbers need not be whole, so they become floats."""
    if values.dtype.kind == "m":
        return pd.Series(pd.to_timedelta(numbers, "s"))
    if column.kind is not Kind.DATE:
        return pd.Series(numbers, dtype=values.dtype if values.dtype.kind == "f" else float)
    moments = pd.Series(np.rint(numbers * 1e6).astype("M8[us]"))
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        moments = moments.dt.tz_localize("UTC")
    return moments.astype(values.dtype) if values.dtype.kind == "M" else moments


def like_input(X: Any, y: Any, frame: pd.DataFrame, series: pd.Series | None) -> tuple[Any, Any]:
    """`frame` and `series` in the types of X and y."""
    target = _like_target(y, series)
    if isinstance(X, pd.DataFrame):
        return frame, target
    foreign = _foreign(X)
    if foreign is None:
        return frame.to_numpy(), target
    backend = foreign.implementation
    columns = {name: _column(name, values, foreign.schema[name], backend).to_native() for name, values in frame.items()}
    return nw.from_dict(columns, backend=backend).to_native(), target


def _like_target(y: Any, series: pd.Series | None) -> Any:
    if series is None or isinstance(y, pd.Series):
        return series
    if isinstance(y, pd.Categorical) or as_series(y) is None:
        return np.asarray(series)
    foreign = nw.from_native(y, series_only=True)
    return _column(foreign.name, series, foreign.dtype, foreign.implementation).to_native()


def _foreign(X: Any) -> Any:
    """A frame of another library, wrapped; or None."""
    wrapped = None if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def _column(name: str, values: pd.Series, dtype: Any, backend: Any) -> Any:
    if values.dtype.kind == "f" and dtype.is_numeric() and not dtype.is_float():
        dtype = nw.Float64  # A mean of whole numbers need not be whole.
    cells = values.astype(object).where(values.notna(), None).tolist()
    return nw.new_series(name, cells, dtype, backend=backend)
