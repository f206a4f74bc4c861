"""The names, kinds and categories of a model's columns, and the encoding of any table by them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.identifiers import holds_identifiers
from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.column import Column, HiddenColumn, is_plain
from orepan.io.frames import has_names
from orepan.io.kinds import Kind
from orepan.io.values import match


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
        columns = []
        for name, (_, values) in zip(names, frame.items(), strict=True):
            column = Column.learn(name, values, keep_unused)
            if column.nominal and holds_identifiers(name, values, len(column.categories)):
                column = replace(column, identifies=True)
            columns.append(column)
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
        if all(column.kind is Kind.NUMERIC for column in self.columns) and all(map(is_plain, frame.dtypes)):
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
