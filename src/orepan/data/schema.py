"""The names, kinds and categories of a model's columns, and the encoding of any table by them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.date_parts import DatePart, useful_parts
from orepan.data.identifiers import holds_identifiers
from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.column import Column, HiddenColumn, is_plain
from orepan.io.frames import has_names
from orepan.io.kinds import Kind
from orepan.io.source import MANY_COLUMNS, MOST_COLUMNS
from orepan.io.values import match


@dataclass(frozen=True)
class Schema:
    """Learned in `fit` and stored with the model. Without `named`, columns are matched by position.

    The table's own columns come first. The parts of its dates may follow, which `encode` works out.
    """

    columns: tuple[Column, ...]
    named: bool

    @classmethod
    def learn(cls, frame: pd.DataFrame, keep_unused: bool = False) -> "Schema":
        """Describe the frame's columns. `keep_unused` keeps the declared categories that no row has."""
        named = has_names(frame)
        names = [str(name) if named else f"x{j}" for j, name in enumerate(frame.columns)]
        if len(set(names)) < len(names):
            repeated = pd.Index(names).duplicated()
            raise OrepanError(f"Two columns are named {quote(names[repeated.argmax()])}. Rename one.")
        columns = list(map(_numeric_column, names))
        for j, values in _other_columns(frame, _are_plain(frame)):
            column = Column.learn(names[j], values, keep_unused)
            if column.nominal and holds_identifiers(names[j], values, len(column.categories)):
                column = replace(column, identifies=True)
            columns[j] = column
        return cls(tuple(columns), named)

    def with_date_parts(self, frame: pd.DataFrame) -> "Schema":
        """With the parts of the dates that are of use in this training table."""
        parts = []
        for j, column in enumerate(self.columns):
            if column.kind is Kind.DATE:
                parts += useful_parts(column.name, column.encode(frame.iloc[:, j]))
        parts = [part for part in parts if part.name not in self.by_name]
        return Schema((*self.columns, *parts), self.named) if parts else self

    @cached_property
    def date_parts(self) -> list[DatePart]:
        return [column for column in self.columns if isinstance(column, DatePart)]

    @cached_property
    def given(self) -> "Schema":
        """The table's own columns."""
        return Schema(self.columns[: -len(self.date_parts)], self.named) if self.date_parts else self

    @cached_property
    def source(self) -> np.ndarray:
        """For each column, its place among those that are `given`, or that of its date."""
        dates = [self.names.index(part.date) for part in self.date_parts]
        return np.array([*range(len(self.given.columns)), *dates], np.int64)

    def by_source(self, shares: np.ndarray) -> np.ndarray:
        """A share for each `given` column, in which a date has those of its parts."""
        return np.bincount(self.source, shares)

    def sources_of(self, names: Collection[str]) -> list[str]:
        """The `given` columns that these are, or are parts of."""
        wanted = {*names, *(part.date for part in self.date_parts if part.name in names)}
        return [name for name in self.given.names if name in wanted]

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def nominal(self) -> np.ndarray:
        """The mask of the nominal columns."""
        return np.array([column.nominal for column in self.columns])

    @cached_property
    def dated(self) -> np.ndarray:
        """The mask of the columns of dates."""
        return np.array([column.kind is Kind.DATE for column in self.columns], bool)

    @cached_property
    def _numeric(self) -> np.ndarray:
        return np.array([column.kind is Kind.NUMERIC for column in self.columns], bool)

    @property
    def identifiers(self) -> frozenset[str]:
        """The names of the columns whose categories name rows."""
        return frozenset(column.name for column in self.columns if column.identifies)

    def with_identifiers(self, names: Collection[str]) -> "Schema":
        """Mark just these columns as identifiers. Rows that were repeated or reduced no longer show it themselves."""
        columns = (replace(column, identifies=column.nominal and column.name in names) for column in self.columns)
        return Schema(tuple(columns), self.named)

    def forgetting(self, names: Collection[str]) -> "Schema":
        """Drop the categories of these columns, which nothing reads."""
        given = (Column(column.name, column.kind) if column.name in names else column for column in self.given.columns)
        return Schema((*given, *self.date_parts), self.named)

    def hiding(self, names: Collection[str]) -> "Schema":
        """A schema that describes tests on these columns without showing their values. It cannot encode them."""
        columns = (HiddenColumn.of(column) if column.name in names else column for column in self.columns)
        return Schema(tuple(columns), self.named)

    def select(self, frame: pd.DataFrame, owner: str = "the model") -> pd.DataFrame:
        """The frame's columns in this schema's order. A refusal names the `owner` of the schema."""
        if self.date_parts:
            return self.given.select(frame, owner)
        offered = frame.columns.tolist()
        if offered == self.names:
            return frame
        if self.named and has_names(frame):
            positions = match(self.names, map(str, offered), exclusive=True)
            absent = [quote(name) for name, j in zip(self.names, positions, strict=True) if j < 0]
            if absent:
                raise OrepanError(f"The table lacks columns that {owner} needs: {some(absent)}.")
            if positions != list(range(len(offered))):
                frame = frame.iloc[:, positions]
        elif len(offered) != len(self.columns):
            # scikit-learn's estimator checks look for this wording.
            raise OrepanError(
                f"X has {len(offered)} features, but {owner} is expecting {len(self.columns)} features as input."
            )
        return frame

    def encode(self, frame: pd.DataFrame, owner: str = "the model") -> np.ndarray:
        """The table as float64, columns x rows."""
        frame = self.select(frame, owner)
        plain = _are_plain(frame) & self._numeric[: frame.shape[1]]
        # Plain numbers are copied in one step. An infinite one is left to the loop, which names its row.
        if plain.all() and not self.date_parts:
            encoded = np.ascontiguousarray(frame.to_numpy(float, copy=True).T)
            plain = ~np.isinf(encoded).any(axis=1)
        else:
            encoded = np.empty((len(self.columns), len(frame)))
            plain &= plain.sum() > MANY_COLUMNS  # To pick a few out of the frame would cost more than it saves.
            if plain.any():
                places = np.flatnonzero(plain)
                encoded[places] = numbers = frame.iloc[:, places].to_numpy(float).T
                plain[places] = ~np.isinf(numbers).any(axis=1)
        for j, values in _other_columns(frame, plain):
            self.columns[j].encode(values, encoded[j])
        for j, part in enumerate(self.date_parts, frame.shape[1]):
            encoded[j] = part.of(encoded[self.source[j]])
        return encoded

    def points(self, frame: pd.DataFrame) -> np.ndarray:
        """The table as float64, rows x columns."""
        return np.ascontiguousarray(self.encode(frame).T)

    def decode(self, points: np.ndarray) -> pd.DataFrame:
        """The table that `points` stand for."""
        pairs = zip(self.given.columns, points.T[: len(self.given.columns)], strict=True)
        return pd.DataFrame({column.name: column.decode(values) for column, values in pairs})

    def blank(self, n_rows: int) -> pd.DataFrame:
        """A table in which every cell is missing."""
        return self.decode(np.full((n_rows, len(self.columns)), np.nan))

    def like_input(self, points: np.ndarray) -> Any:
        """`decode`, but an array where the columns had no names."""
        return self.decode(points) if self.named else self.decode(points).to_numpy()

    def check_points(self, stored: np.ndarray) -> np.ndarray:
        """A copy of points from a model file. Raises ValueError unless `points` could have returned them."""
        points = np.array(stored, float, order="C")
        if points.ndim != 2 or points.shape[1] != len(self.columns):
            raise ValueError("the points do not fit the columns")
        for column, values in zip(self.columns, points.T, strict=True):
            known = values[~np.isnan(values)]
            valid = np.isin(known, np.arange(len(column.categories))) if column.nominal else np.isfinite(known)
            if not valid.all():
                raise ValueError("the points do not fit the columns")
        return points

    def to_plain(self) -> dict[str, Any]:
        """The schema as JSON values, for a model file."""
        columns = [
            {"name": column.name, "kind": column.kind.value, "categories": list(column.categories)}
            for column in self.given.columns
        ]
        parts = [[part.part, part.date] for part in self.date_parts]
        return {"named": self.named, "columns": columns} | ({"date_parts": parts} if parts else {})

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Schema":
        """Undo `to_plain`."""
        columns = []
        for stored in plain["columns"]:
            categories = tuple(map(str, stored["categories"]))
            columns.append(Column(str(stored["name"]), Kind(stored["kind"]), categories))
        dates = {column.name for column in columns if column.kind is Kind.DATE}
        parts = [DatePart.named(part, date) for part, date in plain.get("date_parts", ())]
        if not all(part.date in dates for part in parts):
            raise ValueError("a part has no date")
        return cls((*columns, *parts), bool(plain["named"]))


@lru_cache(MOST_COLUMNS)
def _numeric_column(name: str) -> Column:
    """Every fold of a wide table would make its thousands again."""
    return Column(name, Kind.NUMERIC)


def _are_plain(frame: pd.DataFrame) -> np.ndarray:
    """Which columns are NumPy's own numbers. They need no Series each."""
    return np.array([is_plain(dtype) for dtype in frame.dtypes.tolist()], bool)


def _other_columns(frame: pd.DataFrame, skipped: np.ndarray) -> Iterator[tuple[int, pd.Series]]:
    if 2 * skipped.sum() > len(skipped):
        return ((j, frame.iloc[:, j]) for j in np.flatnonzero(~skipped).tolist())
    return ((j, values) for j, (_, values) in enumerate(frame.items()) if not skipped[j])
