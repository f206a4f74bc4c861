"""One column's kind and categories, and how any file's or frame's values are encoded by them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote, rounded
from orepan.io.kinds import Kind, kind_of
from orepan.io.values import label, other_spellings, same_values

DAY = 86_400.0
WEIGHT_COLUMN = "orepan_weight"

BLANK = "(blank)"  # a column with this category has no missing cells

_TRUTH_VALUES = {"true": 1, "false": 0}
_MICROSECONDS = 1e6  # in a second
_ROUNDING_NOISE = 1e-6  # of a column's spread


def is_plain(dtype: Any) -> bool:
    """Whether this is one of NumPy's own integer or float types, which need no conversion."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index (-1 if missing) in a list of labels, and that list. A Categorical keeps its own list."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.array.codes
        uniques = values.array.categories
    else:
        try:
            codes, uniques = pd.factorize(values)
        except TypeError:
            raise OrepanError(f"Column {quote(values.name)} holds lists or other nested values.") from None
    return codes, [label(value) for value in uniques.tolist()]


@dataclass(frozen=True)
class Column:
    """What a model knows of one column of its training table."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    identifies: bool = field(default=False, compare=False)  # Its categories name rows. Known only from `Schema.learn`.

    @property
    def nominal(self) -> bool:
        return self.kind is Kind.NOMINAL

    @classmethod
    def learn(cls, name: str, values: pd.Series, keep_unused: bool) -> "Column":
        """Categories come in a Categorical's order, or else sorted. `keep_unused` keeps those that no row has."""
        kind = kind_of(values)
        if kind is not Kind.NOMINAL:
            return cls(name, kind)
        codes, labels = distinct(values)
        if not isinstance(values.dtype, pd.CategoricalDtype):
            labels.sort()
        elif not keep_unused:
            used = np.zeros(len(labels) + 1, bool)  # The last item takes the missing cells' code, -1.
            used[codes] = True
            labels = [labels[i] for i in np.flatnonzero(used[:-1])]
        return cls(name, kind, tuple(dict.fromkeys(labels)))

    def encode(self, values: pd.Series, out: np.ndarray | None = None) -> np.ndarray:
        """Numbers, seconds since 1970 or category codes. Missing and unseen values become NaN."""
        out = np.empty(len(values)) if out is None else out
        if self.nominal:
            codes, labels = distinct(values)
            missing_code = self.categories.index(BLANK) if BLANK in self.categories else -1
            lookup = np.array([*same_values(labels, self.categories), missing_code], float)
            lookup[lookup < 0] = np.nan
            return lookup.take(codes, out=out, mode="wrap")  # A missing cell's -1 wraps to the last item.
        if self.kind is Kind.NUMERIC and is_plain(values.dtype):
            out[:] = values.to_numpy()
        else:
            out[:] = self._convert(values)
        if values.dtype.kind not in "iu":
            infinite = np.isinf(out)
            if infinite.any():
                raise OrepanError(
                    f"Column {quote(self.name)} is infinite at row {values.index[infinite.argmax()]}. "
                    "Make it a number, or leave it missing."
                )
        return out

    def decode(self, values: np.ndarray) -> Any:
        """Undo `encode`: return a Categorical, timestamps or the numbers."""
        if self.nominal:
            return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.int64), list(self.categories))
        if self.kind is Kind.DATE:
            return np.rint(values * _MICROSECONDS).astype("M8[us]")
        return values

    def other_spellings(self) -> dict[str, int]:
        return other_spellings(self.categories)

    def numbers(self, values: pd.Series) -> np.ndarray:
        """A numeric column's values as floats. Durations are seconds."""
        return values.to_numpy(float) if is_plain(values.dtype) else self._convert(values)

    def _convert(self, values: pd.Series) -> np.ndarray:
        """Values of any type as numbers or seconds since 1970. Raises if one would be lost."""
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object)
        if values.dtype.kind == "m":
            converted = values.dt.total_seconds()
        elif {self.kind, kind_of(values)} == {Kind.DATE, Kind.NUMERIC}:
            # pandas would turn one into the other without complaint. As NaN, they are refused below.
            converted = pd.Series(np.nan, index=values.index)
        elif self.kind is Kind.DATE:
            moments = pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601").dt.tz_localize(None)
            converted = (moments.dt.as_unit("us") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        else:
            converted = pd.to_numeric(values, errors="coerce")
            if kind_of(values) is Kind.NOMINAL:
                truth_values = values.astype(str).str.lower().map(_TRUTH_VALUES)
                converted = converted.astype(float).fillna(truth_values.astype(float))
        lost = (converted.isna() & values.notna()).to_numpy()
        if lost.any():
            wanted = "dates" if self.kind is Kind.DATE else "numbers"
            row = lost.argmax()
            raise OrepanError(
                f"Column {quote(self.name)} held {wanted} in training, but has {quote(values.iloc[row])} "
                f"at row {values.index[row]}. Correct it, or leave it missing."
            )
        return converted.to_numpy(dtype=float, na_value=np.nan)

    def unseen(self, values: pd.Series) -> np.ndarray:
        """Which rows hold a category that training did not see."""
        if not self.categories:
            return np.zeros(len(values), bool)
        codes, labels = distinct(values)
        is_unseen = [code < 0 for code in same_values(labels, self.categories)]
        return np.array([*is_unseen, False])[codes]  # A missing cell's -1 takes the last item.

    def show(self, value: float) -> str:
        """An encoded value as the user would write it, with nothing rounded away."""
        if self.nominal:
            return self.categories[int(value)]
        if self.kind is Kind.DATE:
            moment = str(np.datetime64(round(value * _MICROSECONDS), "us")).replace("T", " ")
            return moment.removesuffix(".000000").removesuffix(" 00:00:00")
        return label(float(value))

    def show_typical(self, value: float, scale: float) -> str:
        """A mean or a prototype's value, with the digits that matter beside the column's spread."""
        if np.isnan(value):
            return ""
        if self.kind is Kind.NUMERIC:
            return rounded(value if abs(value) > _ROUNDING_NOISE * scale else 0.0, scale)
        if self.kind is Kind.DATE:
            value = round(value / DAY) * DAY if scale > 3 * DAY else round(value)
        return self.show(value)


class HiddenColumn(Column):
    """Its categories are numbered, and its numbers are not shown."""

    @classmethod
    def of(cls, column: Column) -> "HiddenColumn":
        numbered = tuple(f"#{code + 1}" for code in range(len(column.categories)))
        return cls(column.name, column.kind, numbered)

    def show(self, value: float) -> str:
        return super().show(value) if self.nominal else "..."
