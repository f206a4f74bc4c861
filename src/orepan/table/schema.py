"""The names, kinds and categories of a model's columns, and the encoding of any table by them."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import OrepanError, quote, some
from orepan.table.frames import has_names
from orepan.table.identifiers import holds_identifiers
from orepan.table.kinds import Kind, kind_of
from orepan.table.text import fold, label, match

DAY = 86_400.0
WEIGHT_COLUMN = "orepan_weight"

BLANK = "(blank)"  # a column with this category has no missing cells

# Files, frames and databases each have their own way to write a truth value.
_TRUTHS = (("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0"))
_DECIMAL = re.compile(r"-?\d*\.\d*")


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def plain_spelling(text: str) -> str:
    """Without letter case, stray spaces, or the zeros that a decimal type adds: `2.50` is `2.5`, and `1.00` is `1`."""
    text = fold(text)
    return text.rstrip("0").removesuffix(".") if _DECIMAL.fullmatch(text) else text


def distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place (-1 if missing) in a list of labels. A Categorical keeps its own list."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, uniques = values.array.codes, values.array.categories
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
    identifies: bool = field(default=False, compare=False)  # Its categories name rows. Known only from `learn`.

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
        identifies = holds_identifiers(name, values, len(labels), int(np.count_nonzero(codes >= 0)))
        return cls(name, kind, tuple(dict.fromkeys(labels)), identifies)

    def encode(self, values: pd.Series, out: np.ndarray | None = None) -> np.ndarray:
        """Numbers, seconds since 1970 or category codes. Missing and unseen values become NaN."""
        out = np.empty(len(values)) if out is None else out
        if self.nominal:
            codes, labels = distinct(values)
            place = np.array(
                [*self._places(labels), self.categories.index(BLANK) if BLANK in self.categories else -1], float
            )
            np.where(place < 0, np.nan, place).take(codes, out=out, mode="wrap")
        elif self.kind is Kind.NUMERIC and _is_plain(values.dtype):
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
            wanted, row = "dates" if self.kind is Kind.DATE else "numbers", lost.argmax()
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


class HiddenColumn(Column):
    """Its categories are numbered, and its numbers are not shown."""

    @classmethod
    def of(cls, column: Column) -> "HiddenColumn":
        return cls(column.name, column.kind, tuple(f"#{k}" for k in range(1, len(column.categories) + 1)))

    def show(self, value: float) -> str:
        return super().show(value) if self.nominal else "..."


@dataclass(frozen=True)
class Schema:
    """Learned in `fit` and stored with the model. Without `named`, columns are matched by position."""

    columns: tuple[Column, ...]
    named: bool

    @classmethod
    def learn(cls, frame: pd.DataFrame, keep_unused: bool = False) -> "Schema":
        """`keep_unused` keeps the declared categories that no row has."""
        named = has_names(frame)
        names = [str(name) if named else f"x{j}" for j, name in enumerate(frame.columns)]
        if (repeated := pd.Index(names).duplicated()).any():
            raise OrepanError(f"Two columns are named {quote(names[repeated.argmax()])}. Rename one.")
        columns = (
            Column.learn(name, values, keep_unused) for name, (_, values) in zip(names, frame.items(), strict=True)
        )
        return cls(tuple(columns), named)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def nominal(self) -> np.ndarray:
        return np.array([column.nominal for column in self.columns])

    @property
    def identifiers(self) -> frozenset[str]:
        return frozenset(column.name for column in self.columns if column.identifies)

    def with_identifiers(self, names: Collection[str]) -> "Schema":
        """For rows that were repeated or reduced, which no longer show it themselves."""
        return Schema(tuple(replace(c, identifies=c.nominal and c.name in names) for c in self.columns), self.named)

    def forgetting(self, names: Collection[str]) -> "Schema":
        """Without the categories of columns that nothing reads."""
        return Schema(tuple(Column(c.name, c.kind) if c.name in names else c for c in self.columns), self.named)

    def hiding(self, names: Collection[str]) -> "Schema":
        """For telling of tests on these columns without their values. It cannot encode them."""
        return Schema(tuple(HiddenColumn.of(c) if c.name in names else c for c in self.columns), self.named)

    def select(self, frame: pd.DataFrame, owner: str = "the model") -> pd.DataFrame:
        """The frame's columns in this schema's order."""
        offered = frame.columns.tolist()
        if self.named and has_names(frame):
            places = match(self.names, map(str, offered), exclusive=True)
            absent = [quote(name) for name, j in zip(self.names, places, strict=True) if j < 0]
            if absent:
                raise OrepanError(f"The table lacks columns that {owner} needs: {some(absent)}.")
            if places != list(range(len(offered))):
                frame = frame.iloc[:, places]
        elif len(offered) != len(self.columns):
            raise OrepanError(
                f"X has {len(offered)} features, but {owner} is expecting {len(self.columns)} features as input."
            )
        return frame

    def encode(self, frame: pd.DataFrame, owner: str = "the model") -> np.ndarray:
        """The table as float64, columns x rows."""
        frame = self.select(frame, owner)
        if all(column.kind is Kind.NUMERIC for column in self.columns) and all(map(_is_plain, frame.dtypes)):
            encoded = np.ascontiguousarray(frame.to_numpy(float, copy=True).T)
            if not np.isinf(encoded).any():
                return encoded
        encoded = np.empty((len(self.columns), len(frame)))
        for column, (_, values), out in zip(self.columns, frame.items(), encoded, strict=True):
            column.encode(values, out)
        return encoded

    def points(self, frame: pd.DataFrame) -> np.ndarray:
        """The table as float64, rows x columns."""
        return np.ascontiguousarray(self.encode(frame).T)

    def decode(self, points: np.ndarray) -> pd.DataFrame:
        """The table that `points` stand for."""
        return pd.DataFrame({c.name: c.decode(values) for c, values in zip(self.columns, points.T, strict=True)})

    def blank(self, n_rows: int) -> pd.DataFrame:
        """A table in which every cell is missing."""
        return self.decode(np.full((n_rows, len(self.columns)), np.nan))

    def like_input(self, points: np.ndarray) -> Any:
        """`decode`, but an array where the columns had no names."""
        return self.decode(points) if self.named else self.decode(points).to_numpy()

    def check_points(self, stored: np.ndarray) -> np.ndarray:
        """A copy of points from a model file. Raises ValueError unless `points` could have returned them."""
        points = np.array(stored, float, order="C")
        for column, values in zip(self.columns, points.reshape(len(points), len(self.columns)).T, strict=True):
            known = values[~np.isnan(values)]
            valid = np.isin(known, np.arange(len(column.categories))) if column.nominal else np.isfinite(known)
            if points.ndim != 2 or not valid.all():
                raise ValueError("the points do not fit the columns")
        return points

    def to_plain(self) -> dict[str, Any]:
        columns = [{"name": c.name, "kind": c.kind.value, "categories": list(c.categories)} for c in self.columns]
        return {"named": self.named, "columns": columns}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Schema":
        columns = (Column(str(c["name"]), Kind(c["kind"]), tuple(map(str, c["categories"]))) for c in plain["columns"])
        return cls(tuple(columns), bool(plain["named"]))
