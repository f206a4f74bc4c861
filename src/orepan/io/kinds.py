"""The three kinds of column."""

from decimal import Decimal
from enum import StrEnum

import pandas as pd
from pandas.api import types

from orepan.errors import OrepanError
from orepan.formatting import quote

# What pandas infers of a column of Python objects.
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATES = {"date", "datetime", "datetime64"}


class Kind(StrEnum):
    NUMERIC = "numeric"
    NOMINAL = "nominal"
    DATE = "date"


def kind_of(values: pd.Series) -> Kind:
    """The kind of a typed column. Durations are numeric, and truth values nominal."""
    if values.dtype.kind == "c":
        raise OrepanError(f"Complex data not supported, as in column {quote(values.name)}.")
    if values.dtype.kind in "iufm":
        return Kind.NUMERIC
    if values.dtype.kind == "M":
        return Kind.DATE
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.type is Decimal:
        return Kind.NUMERIC
    content = types.infer_dtype(values, skipna=True) if values.dtype == object else ""
    if content in _NUMBERS:
        return Kind.NUMERIC
    if content in _DATES:
        return Kind.DATE
    return Kind.NOMINAL
