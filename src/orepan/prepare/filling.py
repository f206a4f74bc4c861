"""Fill missing cells."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import n_threads
from orepan.data.dense import moments
from orepan.data.identifiers import FEWEST_CODES
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import Column, distinct
from orepan.io.kinds import Kind
from orepan.io.values import label
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.prepare.base import COLUMNS, Changes, ColumnStep, StepTable

_METHODS = ("median", "mean", "mode", "constant", "nearest", "category")
_MOST_DONORS = 20_000


@dataclass(eq=False, repr=False)
class Fill(ColumnStep):
    """Fill missing cells with what the training rows suggest.

    Parameters
    ----------
    method : {"median", "mean", "mode", "constant", "nearest", "category"}, default="median"
        With "median" and "mean", categories get the mode. "category" makes missing a category of its own, as
        all but "mode" do for an identifier.
        "nearest" copies from the nearest row that has the cell, so it stores up to 20,000 training rows.
    value : optional
        The constant, which makes that the method; or the name of the category.
        Without `columns`, text fills only nominal columns.

    Examples
    --------
    >>> Fill().fit_transform(pd.DataFrame({"km": [1, None, 2, 9], "car": ["a", "b", "b", None]}))
        km car
    0  1.0   a
    1  2.0   b
    2  2.0   b
    3  9.0   b
    """

    method: str = "median"
    value: Any = None
    random_state: int | None = 0
    n_jobs: int | None = None

    settings = (
        Setting("method", "What a missing cell becomes.", choices=_METHODS),
        Setting("value", "The constant, or the category's name.", object, choices=(None,)),
        COLUMNS,
        RANDOM_STATE,
        N_JOBS,
    )

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        if self.method == "constant" and self.value is None:
            raise OrepanError("Filling with a constant needs one. Add value=0, for example.")
        fills = [[column.name, self._fill_for(column, rows)] for column in chosen]
        learned: dict[str, Any] = {"fills": [pair for pair in fills if pair[1] is not None]}
        if self.method == "nearest":
            donors = rows.take(np.sort(np.random.default_rng(self.random_state).permutation(len(rows))[:_MOST_DONORS]))
            learned["donors"] = self.schema_.points(donors.X)
            learned["donors"][:, list(map(self._spares, self.schema_.columns))] = np.nan
        return learned

    def _fill_for(self, column: Column, rows: StepTable) -> float | str | None:
        if self.value is not None and self.method not in ("median", "constant", "category"):
            raise OrepanError(f"Filling by {self.method} takes no value.")
        if self.value is not None or self.method == "category" or self._spares(column):
            return self._constant(column)
        values = self._encoded(rows.X, column.name)
        values, weight = values[~np.isnan(values)], rows.weights[~np.isnan(values)]
        if not len(values):
            return None
        if column.nominal or self.method == "mode":
            unique, place = np.unique(values, return_inverse=True)
            mode = float(unique[np.bincount(place, weight).argmax()])
            return column.show(mode) if column.nominal else mode
        if self.method == "mean":
            return moments(values, weight)[0]
        low, high = (sign * np.quantile(sign * values, 0.5, method="inverted_cdf", weights=weight) for sign in (1, -1))
        return float(low / 2 + high / 2)

    def _spares(self, column: Column) -> bool:
        """No row should get another's identifier, unless that is asked for."""
        return column.identifies and len(column.categories) >= FEWEST_CODES and self.method != "mode"

    def _constant(self, column: Column) -> float | str | None:
        text = "missing" if self.value is None else label(self.value)
        if column.nominal:
            return text
        if column.kind is Kind.NUMERIC and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise OrepanError(f"The value {text} may have decimals or thousands. Write it without the comma.")
        try:
            if self.method != "category":
                typed = pd.Series([text.replace(",", ".") if column.kind is Kind.NUMERIC else text], dtype=object)
                return float(column.encode(typed)[0])
        except OrepanError:
            pass
        if self.columns is not None:
            raise OrepanError(f"{quote(column.name)} is {column.kind}, and cannot be filled with {quote(text)}.")
        return None

    def _columns_read(self) -> list[str]:
        compared = [name for name in self._mixes() if not self._spares(self._column(name))]
        return [*super()._columns_read(), *compared]

    def _mixes(self) -> list[str]:
        return self.schema_.names if self.method == "nearest" else []

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes = {}
        copied = self._from_neighbours(X) if self.method == "nearest" else {}
        for name, fill in self.learned_["fills"]:
            column = self._column(name)
            gaps = X[name].isna().to_numpy()
            if not (column.nominal or gaps.any()):
                continue
            if not column.nominal:
                values = self._encoded(X, name)
                values[gaps] = copied.get(name, float(fill))
                filled = pd.Series(column.decode(values))
                zone = getattr(X[name].dtype, "tz", None)
                changes[name] = {name: filled.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else filled}
                continue
            codes, labels = distinct(X[name])
            place = {text: k for k, text in enumerate(dict.fromkeys([*column.categories, *labels, str(fill)]))}
            codes = np.array([*(place[text] for text in labels), place[fill]])[codes]
            codes[gaps] = copied.get(name, place[fill])
            changes[name] = {name: pd.Categorical.from_codes(codes, list(place))}
        return changes

    def _from_neighbours(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each column, the encoded values for its missing cells."""
        donors = self.schema_.check_points(self.learned_["donors"])
        points = self.schema_.points(X)
        copied = {}
        metric = Metric.learn("heom", self.schema_, donors, None, np.ones(len(donors)))
        index = Space.of(metric, donors, n_threads(self.n_jobs)).index(donors)
        for name, _ in self.learned_["fills"]:
            j = self.schema_.names.index(name)
            gaps = X[name].isna().to_numpy()
            if gaps.any() and (has := ~np.isnan(donors[:, j])).any():
                copied[name] = donors[index.among(has).nearest(1, points[gaps])[0][:, 0], j]
        return copied
