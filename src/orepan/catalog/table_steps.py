"""The steps that join or summarise whole tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from orepan import prepare
from orepan._settings import Setting
from orepan.catalog.reading_text import READING, overrides_in
from orepan.prepare.tables import FUNCTIONS, Combined

_FILE = Setting("file", "The other table.", str)
_ON = Setting("on", "The key columns; own=theirs where their names differ.", str, many=True)
_SUMMARIES = (
    Setting("functions", "What to compute.", choices=tuple(FUNCTIONS), many=True),
    Setting("columns", "What to summarise; none means every numeric column.", str, choices=(None,), many=True),
)


class TableStep(BaseEstimator):
    """Acts on the whole table, identifiers and target included. It learns nothing, and no model stores it.

    `combine` is given the user's overrides of the main table. They hold for the other file too, unless the step has
    its own `reading`.
    """

    reading: str | None = None

    def _overrides(self, inherited: Mapping[str, Any]) -> Mapping[str, Any]:
        return inherited if self.reading is None else overrides_in(self.reading)

    def combine(self, table: pd.DataFrame, reading: Mapping[str, Any]) -> Combined | pd.DataFrame:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Join(TableStep):
    file: Any = None
    on: Any = None
    how: str = "left"
    reading: str | None = None

    settings = (_FILE, _ON, Setting("how", "Inner drops the rows that meet none.", choices=("left", "inner")), READING)

    def combine(self, table: pd.DataFrame, reading: Mapping[str, Any]) -> Combined:
        return prepare.join(table, self.file, self.on, self.how, **self._overrides(reading))


@dataclass(eq=False, repr=False)
class Aggregate(TableStep):
    file: Any = None
    on: Any = None
    functions: tuple[str, ...] = ("count", "sum", "mean")
    columns: Any = None
    reading: str | None = None

    settings = (_FILE, _ON, *_SUMMARIES, READING)

    def combine(self, table: pd.DataFrame, reading: Mapping[str, Any]) -> Combined:
        return prepare.aggregate(table, self.file, self.on, self.functions, self.columns, **self._overrides(reading))


@dataclass(eq=False, repr=False)
class RollUp(TableStep):
    by: Any = None
    functions: tuple[str, ...] = ("count", "sum", "mean")
    columns: Any = None

    settings = (Setting("by", "The columns to group by.", str, many=True), *_SUMMARIES)

    def combine(self, table: pd.DataFrame, reading: Mapping[str, Any]) -> pd.DataFrame:
        return prepare.roll_up(table, self.by, self.functions, self.columns)
