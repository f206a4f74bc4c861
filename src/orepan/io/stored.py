"""A column whose format gives it a type. It is kept in that type, so that an output can have it back unchanged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from orepan.errors import OrepanError
from orepan.io.values import LARGEST_EXACT_INTEGER, cell_text

_FIRST_DAY, _LAST_DAY = np.array(["0001-01-01", "9999-12-31"], "M8[D]").astype(int).tolist()  # since 1970
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True, eq=False)
class Stored:
    values: pa.ChunkedArray

    @classmethod
    def of(cls, values: Any, arrow_type: pa.DataType | None = None) -> "Stored":
        """From a list, an array or a Series. None and NaN are missing."""
        array = pa.array(values, arrow_type, from_pandas=True)
        return cls(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def holds_durations(self) -> bool:
        return types.is_duration(self.values.type)

    @property
    def holds_times_of_day(self) -> bool:
        return types.is_time(self.values.type)

    def given(self) -> pd.Series:
        """In its own type."""
        return pd.Series(pd.arrays.ArrowExtensionArray(self.values))

    def simplified(self) -> pd.Series:
        """Numbers, dates and truth values in their own type, and all else as text."""
        kind = self.values.type
        if types.is_float32(kind):  # By way of its shortest text, so that 0.1 is written as 0.1.
            return pd.Series(_floats(self.values.cast(pa.string())))
        if types.is_floating(kind) or types.is_null(kind):
            return self.typed()
        if types.is_timestamp(kind) or types.is_date(kind):
            return Stored(_within_calendar(self.values)).given()
        is_simple = (types.is_integer, types.is_decimal, types.is_boolean)
        return self.given() if any(test(kind) for test in is_simple) else labels_of(self.values)

    def typed(self) -> pd.Series:
        """As floats, timestamps in UTC or a Categorical. Durations are seconds."""
        values = self.values
        kind = values.type
        if self.holds_durations:
            return pd.Series(_floats(values.cast(pa.int64())) / TICKS_PER_SECOND[kind.unit])
        if types.is_timestamp(kind) or types.is_date(kind):
            return pd.Series(_within_calendar(values).cast(pa.timestamp("us"), safe=False).to_numpy())
        if types.is_floating(kind) or types.is_null(kind):
            return pd.Series(_floats(values))
        if types.is_integer(kind) or types.is_decimal(kind):
            # By way of its text, a decimal becomes the nearest float.
            numbers = _floats(values.cast(pa.string()) if types.is_decimal(kind) else values)
            is_whole = types.is_integer(kind) or kind.scale <= 0
            if not (is_whole and (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any()):  # Longer ones are codes.
                return pd.Series(numbers)
        return labels_of(values)


def is_arrow_text(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.pyarrow_dtype in (pa.string(), pa.large_string())


def _within_calendar(moments: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dates outside the years 1 to 9999, such as a database's infinity, become missing."""
    kind = moments.type
    if types.is_date32(kind):
        days = moments.cast(pa.int32())
    else:
        ticks_per_day = 86_400 * TICKS_PER_SECOND[getattr(kind, "unit", "ms")]
        days = pc.divide(moments.cast(pa.int64()), ticks_per_day)
    is_inside = pc.and_(pc.greater_equal(days, _FIRST_DAY), pc.less_equal(days, _LAST_DAY))
    return moments if pc.all(is_inside, min_count=0).as_py() else pc.if_else(is_inside, moments, None)


def _floats(values: pa.ChunkedArray) -> np.ndarray:
    return values.cast(pa.float64(), safe=False).to_numpy()


def labels_of(values: pa.ChunkedArray) -> pd.Series:
    """Any values as a Categorical of their text. The categories are sorted, unless the column declares an order."""
    if types.is_dictionary(values.type):
        if values.type.ordered:
            declared = values.to_pandas()
            return declared.cat.rename_categories(cell_text).cat.as_unordered()
        values = values.cast(values.type.value_type)
    encoded = text_of(values).combine_chunks().dictionary_encode()
    return sorted_labels(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)


def sorted_labels(codes: np.ndarray, distinct: pa.Array) -> pd.Series:
    """A Categorical, from each row's index among the distinct texts, or -1."""
    order = pc.sort_indices(distinct).to_numpy()
    rank = np.full(len(distinct) + 1, -1)  # The last item is for the code -1.
    rank[order] = np.arange(len(distinct))
    return recoded(codes, rank, pd.Index(distinct.take(order).to_pandas()))


def recoded(codes: np.ndarray, new_codes: np.ndarray, categories: Any) -> pd.Series:
    """A Categorical whose row has `new_codes[code]`. Made in the narrow type that pandas keeps, it is not copied."""
    narrow = new_codes.astype(np.min_scalar_type(-len(categories) - 2))
    return pd.Series(pd.Categorical.from_codes(narrow.take(codes), categories, validate=False), copy=False)


def text_of(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each value's `cell_text`."""
    kind = values.type
    if types.is_boolean(kind):
        return pc.if_else(values, "True", "False").cast(pa.large_string())
    if types.is_integer(kind) or types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return values.cast(pa.large_string())
    try:
        cells = [None if value is None else cell_text(value) for value in values.to_pylist()]
    except (ValueError, OverflowError) as error:
        raise OrepanError(f"a column of type {kind} has a value that cannot be read ({error}).") from None
    return pa.chunked_array([cells], pa.large_string())
