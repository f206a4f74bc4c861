"""Fill missing cells."""

import re
from contextlib import suppress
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
_AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # as in 1,500


@dataclass(eq=False, repr=False)
class Fill(ColumnStep):
    """Impute missing cells from the training rows.

    Parameters
    ----------
    method : {"median", "mean", "mode", "constant", "nearest", "category"}, default="median"
        What a missing cell becomes. With "median" and "mean", a nominal column gets its mode. "category" makes missing
        a category of its own; an identifier gets that under every method but "mode". "nearest" copies from the nearest
        row that has the cell, so it stores up to 20,000 training rows.
    value : number or str, optional
        The constant to fill with, which implies `method="constant"`. With "category", it is the category's name. Unless
        `columns` are named, text fills only nominal columns.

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
            shuffled = np.random.default_rng(self.random_state).permutation(len(rows))
            donors = self.schema_.points(rows.take(np.sort(shuffled[:_MOST_DONORS])).X)
            identifiers = [self._is_private(column) for column in self.schema_.columns]
            donors[:, identifiers] = np.nan
            learned["donors"] = donors
        return learned

    def _fill_for(self, column: Column, rows: StepTable) -> float | str | None:
        if self.value is not None and self.method not in ("median", "constant", "category"):
            raise OrepanError(f"Filling by {self.method} takes no value.")
        if self.value is not None or self.method == "category" or self._is_private(column):
            return self._constant(column)
        values = self._encoded(rows.X, column.name)
        known = ~np.isnan(values)
        values = values[known]
        weight = rows.weights[known]
        if not len(values):
            return None
        if column.nominal or self.method == "mode":
            unique, place = np.unique(values, return_inverse=True)
            mode = float(unique[np.bincount(place, weight).argmax()])
            return column.show(mode) if column.nominal else mode
        if self.method == "mean":
            return moments(values, weight)[0]
        return _weighted_median(values, weight)

    def _is_private(self, column: Column) -> bool:
        """No row should get another's identifier, unless that is asked for."""
        return column.identifies and len(column.categories) >= FEWEST_CODES and self.method != "mode"

    def _constant(self, column: Column) -> float | str | None:
        text = "missing" if self.value is None else label(self.value)
        if column.nominal:
            return text
        if column.kind is Kind.NUMERIC and _AMBIGUOUS_COMMA.fullmatch(text):
            raise OrepanError(f"The value {text} may have decimals or thousands. Write it without the comma.")
        if self.method != "category":
            typed = text.replace(",", ".") if column.kind is Kind.NUMERIC else text
            with suppress(OrepanError):  # The text is no number or date.
                return float(column.encode(pd.Series([typed], dtype=object))[0])
        if self.columns is not None:
            raise OrepanError(f"{quote(column.name)} is {column.kind}, and cannot be filled with {quote(text)}.")
        return None

    def _columns_read(self) -> list[str]:
        compared = [name for name in self._mixes() if not self._is_private(self._column(name))]
        return [*super()._columns_read(), *compared]

    def _mixes(self) -> list[str]:
        return self.schema_.names if self.method == "nearest" else []

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes = {}
        copied = self._from_neighbours(X) if self.method == "nearest" else {}
        lacking = set(X.columns[X.isna().any()])
        for name, fill in self.learned_["fills"]:
            column = self._column(name)
            if column.nominal:
                changes[name] = {name: _filled_categories(column, X[name], fill, copied.get(name))}
            elif name in lacking:
                changes[name] = {name: _filled_numbers(column, X[name], copied.get(name, float(fill)))}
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
            missing = X[name].isna().to_numpy()
            has_value = ~np.isnan(donors[:, j])
            if missing.any() and has_value.any():
                nearest, _ = index.among(has_value).nearest_one(points[missing])
                copied[name] = donors[nearest, j]
        return copied


def _weighted_median(values: np.ndarray, weight: np.ndarray) -> float:
    if weight.min() == weight.max():  # This needs no sorting.
        middle = [(len(values) - 1) // 2, len(values) // 2]
        lower, upper = np.partition(values, middle)[middle]
    else:
        lower = np.quantile(values, 0.5, method="inverted_cdf", weights=weight)
        upper = -np.quantile(-values, 0.5, method="inverted_cdf", weights=weight)
    return float(lower / 2 + upper / 2)  # Halved first, so that the sum cannot overflow.


def _filled_numbers(column: Column, cells: pd.Series, fill: float | np.ndarray) -> pd.Series:
    values = column.encode(cells)
    values[cells.isna().to_numpy()] = fill
    filled = pd.Series(column.decode(values))
    zone = getattr(cells.dtype, "tz", None)
    return filled.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else filled


def _filled_categories(column: Column, cells: pd.Series, fill: str, copied: np.ndarray | None) -> pd.Categorical:
    """Missing cells get the codes that were `copied` from neighbours, or else `fill`."""
    codes, labels = distinct(cells)
    # The training categories come first, so that copied codes keep their meaning.
    categories = list(dict.fromkeys([*column.categories, *labels, str(fill)]))
    code_of = {text: code for code, text in enumerate(categories)}
    new_codes = [code_of[text] for text in labels]
    codes = np.array([*new_codes, code_of[fill]])[codes]
    codes[cells.isna().to_numpy()] = code_of[fill] if copied is None else copied
    return pd.Categorical.from_codes(codes, categories)
