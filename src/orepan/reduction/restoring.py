"""Give reduced rows the form in which the caller passed the table."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.io.column import WEIGHT_COLUMN, Column
from orepan.io.frames import as_series
from orepan.io.kinds import Kind
from orepan.reduction.rows import WeightedRows


def selected_rows(X: Any, frame: pd.DataFrame, series: pd.Series | None, kept: np.ndarray, y: Any) -> tuple[Any, Any]:
    X_out, y_out = like_input(
        X if _foreign(X) is None else frame, y, frame.iloc[kept], None if series is None else series.iloc[kept]
    )
    if (foreign := _foreign(X)) is not None:
        X_out = foreign.drop(WEIGHT_COLUMN, strict=False)[kept].to_native()
    return X_out, y_out


def generated_rows(
    frame: pd.DataFrame, series: pd.Series | None, schema: Schema, rows: WeightedRows, made: WeightedRows
) -> tuple[pd.DataFrame, pd.Series | None]:
    """`rows` are the encoded input. A category or class is copied from a row that has it, so it keeps its type."""
    assert rows.origin is not None
    columns = [
        _copied(values.iloc[rows.origin], rows.points[:, j], made.points[:, j])
        if column.nominal
        else _decoded(column, values, made.points[:, j])
        for j, (column, (_, values)) in enumerate(zip(schema.columns, frame.items(), strict=True))
    ]
    table = pd.concat(columns, axis=1).set_axis(frame.columns, axis=1)
    if series is None:
        return table, None
    if made.value is not None:
        return table, pd.Series(made.value, name=series.name)
    return table, _copied(series.iloc[rows.origin], rows.label, made.label)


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
    target = series if series is None or isinstance(y, pd.Series) else np.asarray(series)
    if series is not None and not isinstance(y, pd.Series | pd.Categorical) and as_series(y) is not None:
        column = nw.from_native(y, series_only=True)
        target = _column(column.name, series, column.dtype, column.implementation).to_native()
    if isinstance(X, pd.DataFrame):
        return frame, target
    if (foreign := _foreign(X)) is None:
        return frame.to_numpy(), target
    columns = {
        name: _column(name, values, foreign.schema[name], foreign.implementation) for name, values in frame.items()
    }
    return nw.from_dict(
        {name: column.to_native() for name, column in columns.items()}, backend=foreign.implementation
    ).to_native(), target


def _foreign(X: Any) -> Any:
    """A frame of another library, wrapped; or None."""
    wrapped = None if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def _column(name: str, values: pd.Series, dtype: Any, backend: Any) -> Any:
    dtype = nw.Float64 if values.dtype.kind == "f" and dtype.is_numeric() and not dtype.is_float() else dtype
    return nw.new_series(name, values.astype(object).where(values.notna(), None).tolist(), dtype, backend=backend)
