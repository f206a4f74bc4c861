"""One column's kind and categories, and how any file's or frame's values are encoded by them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote, rounded
from orepan.io.kinds import Kind, kind_of
from orepan.io.values import fold, label

DAY = 86_400.0
WEIGHT_COLUMN = "orepan_weight"

BLANK = "(blank)"  # a column with this category has no missing cells

# Files, frames and databases each have their own way to write a truth value.
_TRUTHS = (("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0"))
_DECIMAL = re.compile(r"-?\d*\.\d*")


def is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def plain_spelling(text: str) -> str:
    """Without letter case, stray spaces, or the zeros that a decimal type adds: `2.50` is `2.5`, and `1.00` is `1`."""
    text = fold(text)
    return text.rstrip("0").removesuffix(".") if _DECIMAL.fullmatch(text) else text


def distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place (-1 if missing) in a list of labels. A Categorical keeps its own list."""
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
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    identifies: bool = field(default=False, compare=False)  # Its categories name rows. Known only from `Schema.learn`.

    @property
    def nominal(self) -> bool:
        return self.kind is Kind.NOMINAL

    @classmethod
    def learn(cls, name: str, values: pd.Series, keep_unused: bool) -> "Column":
        kind = kind_of(values)
        if kind is not Kind.NOMINAL:
            return cls(name, kind)
        codes, labels = distinct(values)
        if not isinstance(values.dtype, pd.CategoricalDtype):
            labels.sort()
        elif not keep_unused:
            used = np.zeros(len(labels) + 1, bool)
            used[codes] = True
            labels = [labels[i] for i in np.flatnonzero(used[:-1])]
        return cls(name, kind, tuple(dict.fromkeys(labels)))

    def encode(self, values: pd.Series, out: np.ndarray | None = None) -> np.ndarray:
        """Numbers, seconds since 1970 or category codes. Missing and unseen values become NaN."""
        out = np.empty(len(values)) if out is None else out
        if self.nominal:
            codes, labels = distinct(values)
            place = np.array(
                [*self._places(labels), self.categories.index(BLANK) if BLANK in self.categories else -1], float
            )
            np.where(place < 0, np.nan, place).take(codes, out=out, mode="wrap")
        elif self.kind is Kind.NUMERIC and is_plain(values.dtype):
            out[:] = values.to_numpy()
        else:
            out[:] = self._convert(values)
        if not self.nominal and values.dtype.kind not in "iu" and (infinite := np.isinf(out)).any():
            raise OrepanError(
                f"Column {quote(self.name)} is infinite at row {values.index[infinite.argmax()]}. "
                "Make it a number, or leave it missing."
            )
        return out

    def decode(self, values: np.ndarray) -> Any:
        if self.nominal:
            return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.int64), list(self.categories))
        return np.rint(values * 1e6).astype("M8[us]") if self.kind is Kind.DATE else values

    def _places(self, labels: list[str]) -> list[int]:
        exact = {text: place for place, text in enumerate(self.categories)}
        if all(text in exact for text in labels):
            return [exact[text] for text in labels]
        others = self.other_spellings()
        return [exact.get(text, others.get(plain_spelling(text), -1)) for text in labels]

    def other_spellings(self) -> dict[str, int]:
        """From `plain_spelling`s to categories, but for those that would fit two."""
        spellings = list(map(plain_spelling, self.categories))
        times = Counter(spellings)
        places = {text: place for place, text in enumerate(spellings) if times[text] == 1}
        if times.keys() <= {*_TRUTHS[0], *_TRUTHS[1]}:
            for words in _TRUTHS:
                if len(found := [word for word in words if word in times]) == 1 and found[0] in places:
                    places |= dict.fromkeys(words, places[found[0]])
        return places

    def _convert(self, values: pd.Series) -> np.ndarray:
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object)
        if values.dtype.kind == "m":
            converted = values.dt.total_seconds()
        elif {self.kind, kind_of(values)} == {Kind.DATE, Kind.NUMERIC}:
            converted = pd.Series(np.nan, index=values.index)
        elif self.kind is Kind.DATE:
            moments = pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601").dt.tz_localize(None)
            converted = (moments.dt.as_unit("us") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        else:
            converted = pd.to_numeric(values, errors="coerce")
        if (lost := (converted.isna() & values.notna()).to_numpy()).any():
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
        return np.array([*(place < 0 for place in self._places(labels)), False])[codes]

    def show(self, value: float) -> str:
        """An encoded value as the user would write it, with nothing rounded away."""
        if self.nominal:
            return self.categories[int(value)]
        if self.kind is Kind.DATE:
            moment = str(np.datetime64(round(value * 1e6), "us")).replace("T", " ")
            return moment.removesuffix(".000000").removesuffix(" 00:00:00")
        return label(float(value))

    def show_typical(self, value: float, scale: float) -> str:
        """A mean or a prototype's value, with the digits that matter beside the column's spread."""
        if np.isnan(value):
            return ""
        if self.kind is Kind.NUMERIC:
            return rounded(value if abs(value) > 1e-6 * scale else 0.0, scale)
        if self.kind is Kind.DATE:
            value = round(value / DAY) * DAY if scale > 3 * DAY else round(value)
        return self.show(value)


class HiddenColumn(Column):
    """Its categories are numbered, and its numbers are not shown."""

    @classmethod
    def of(cls, column: Column) -> "HiddenColumn":
        return cls(column.name, column.kind, tuple(f"#{k}" for k in range(1, len(column.categories) + 1)))

    def show(self, value: float) -> str:
        return super().show(value) if self.nominal else "..."
