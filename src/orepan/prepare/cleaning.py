"""Drop rows that would mislead, and unify values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import Setting
from orepan.errors import OrepanError
from orepan.io.column import Column, distinct
from orepan.io.values import fold, label, match
from orepan.prepare.base import COLUMNS, LABELS, NUMBERS, Changes, ColumnStep, RowStep, StepTable, only


@dataclass(eq=False, repr=False)
class DropIncomplete(RowStep):
    """Drop the rows that have a missing cell."""

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        return rows.take(np.flatnonzero(rows.X[only(chosen).names].notna().all(axis=1)))


@dataclass(eq=False, repr=False)
class DropDuplicates(RowStep):
    """Keep the first of equal rows. Rows with different targets are not equal, unless `columns` are named."""

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        points = only(chosen).points(rows.X)
        if rows.y is not None and self.columns is None:
            points = np.column_stack([points, pd.factorize(rows.y)[0]])
        return rows.take(np.flatnonzero(~pd.DataFrame(points).duplicated()))


@dataclass(eq=False, repr=False)
class DropExtremes(RowStep):
    """Drop the rows with an extreme number.

    By "quantile", those are the `share` at each end of a column. By "bins", the range is cut into equal `bins`, and
    bins are dropped from each end for as long as they hold no more than the `share` of the rows.
    """

    method: str = "quantile"
    share: float = 0.01
    bins: int = 10

    suits = NUMBERS
    settings = (
        Setting("method", "By quantile, or by sparse bins at the ends.", choices=("quantile", "bins")),
        Setting("share", "Of the rows: at each end, or in a sparse bin.", float, 0, 0.49),
        Setting("bins", "How many bins the range is cut into.", int, 3, 1_000),
        COLUMNS,
    )

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        extreme = np.zeros(len(rows), bool)
        for values in only(chosen).encode(rows.X) if chosen else ():
            known = ~np.isnan(values) & (rows.weights > 0)
            if not known.any() or not (width := np.ptp(values[known] / 2)):
                continue
            if self.method == "quantile":
                weight = rows.weights[known]
                low = np.quantile(values[known], self.share + 1e-12, method="inverted_cdf", weights=weight)
                high = -np.quantile(-values[known], self.share + 1e-12, method="inverted_cdf", weights=weight)
                extreme |= (values < low) | (values > high)
                continue
            place = np.floor((values / 2 - values[known].min() / 2) / width * self.bins).clip(max=self.bins - 1)
            held = np.bincount(place[known].astype(np.int64), rows.weights[known])
            full = np.flatnonzero(held >= min(held.max(), self.share * held.sum() * (1 + 1e-9)))
            extreme |= (place < full[0]) | (place > full[-1])
        return rows.take(np.flatnonzero(~extreme))


@dataclass(eq=False, repr=False)
class Recode(ColumnStep):
    """Replace categories by a map: to unify spellings, or to climb a hierarchy such as town to region.

    Letter case and spaces do not matter where that is unambiguous. An empty new value is missing.
    With `into`, the result is a new column beside the old one.

    >>> Recode({"brno": "Moravia"}).fit_transform(pd.DataFrame({"town": ["Brno", "Cheb"]}))["town"].tolist()
    ['Moravia', 'Cheb']
    """

    mapping: dict[Any, Any] | None = None
    others: str | None = None
    into: str | None = None

    suits = LABELS
    settings = (
        Setting("mapping", "Old and new values.", dict, choices=(None,)),
        Setting("others", "What all other values become; none leaves them.", str, choices=(None,)),
        Setting("into", "The name of a new column; none replaces the old.", str, choices=(None,)),
        COLUMNS,
    )

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        pairs = [[label(old), "" if pd.isna(new) else label(new)] for old, new in (self.mapping or {}).items()]
        known = {fold(old) for old, _ in pairs}
        if self.columns is None:
            chosen = [column for column in chosen if known.intersection(map(fold, column.categories))]
        if self.into and len(chosen) > 1:
            raise OrepanError("Only one column can be recoded into a new one. Name it with columns=.")
        return {"columns": [column.name for column in chosen], "pairs": pairs}

    def _columns_read(self) -> list[str]:
        return [*super()._columns_read(), *self.learned_["columns"]]

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes = {}
        pairs = self.learned_["pairs"]
        for name in self.learned_["columns"]:
            codes, old = distinct(X[name])
            known = self._column(name).categories
            spelled = [known[k] if k >= 0 else text for text, k in zip(old, match(old, known), strict=True)]
            places = match([*known, *spelled], (pair[0] for pair in pairs), exclusive=True)[len(known) :]
            other = self.others
            new = [
                pairs[k][1] if k >= 0 else text if other is None else other for text, k in zip(old, places, strict=True)
            ]
            values = pd.Categorical([*(text or None for text in new), None])[codes]
            changes[name] = {name: X[name], self.into: values} if self.into else {name: values}
        return changes
