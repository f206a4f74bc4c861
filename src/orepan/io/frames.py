"""Whatever a caller passes as a table, as a pandas frame."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from orepan.errors import OrepanError
from orepan.formatting import quote


def is_frame(value: object) -> bool:
    return isinstance(nw.from_native(value, eager_only=True, pass_through=True), nw.DataFrame)


def as_frame(X: Any) -> pd.DataFrame:
    """A frame of any library that narwhals knows, or an array, whose columns are then numbered."""
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):
        raise OrepanError("Sparse input is not supported. Pass X.toarray().")
    foreign = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(foreign, nw.DataFrame):
        return pd.DataFrame({column.name: as_series(column.to_native()) for column in foreign.iter_columns()})
    try:
        # A list of mixed rows would otherwise become text throughout.
        array = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
    except ValueError as error:
        raise OrepanError(str(error)) from None
    return pd.DataFrame(array, copy=False)


def as_series(values: Any) -> pd.Series | None:
    """A column of any frame library as a pandas one, keeping a declared order of categories; else None."""
    if isinstance(values, pd.Series | pd.Categorical):
        return pd.Series(values)
    column = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(column, nw.Series):
        return None
    if isinstance(column.dtype, nw.Enum):
        return pd.Series(pd.Categorical(column.to_list(), column.dtype.categories), name=column.name)
    if column.dtype.is_nested():
        raise OrepanError(f"Column {quote(column.name)} holds lists or other nested values. Leave it out.")
    if column.dtype in (nw.Int128, nw.UInt128):  # NumPy has no such type.
        return pd.Series(column.to_list(), name=column.name)
    if column.dtype == nw.Categorical:  # As an array, an Arrow dictionary would lose its missing cells.
        column = column.cast(nw.String)
    return pd.Series(np.asarray(column.to_numpy()), name=column.name)


def has_names(frame: pd.DataFrame) -> bool:
    """Whether the columns are named, and not merely numbered."""
    return any(isinstance(name, str) for name in frame.columns)
