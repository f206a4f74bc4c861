"""Drop rows that would mislead, and unify values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import Setting
from orepan.errors import OrepanError
from orepan.io.column import Column, distinct
from orepan.io.values import fold, label, match, same_values
from orepan.prepare.base import COLUMNS, LABELS, NUMBERS, Changes, ColumnStep, RowStep, StepTable, only


@dataclass(eq=False, repr=False)
class DropIncomplete(RowStep):
    """Drop the rows that have a missing cell.

    Examples
    --------
    >>> DropIncomplete().fit([[1, "red"], [2, None], [3, "blue"]], list("aab")).sample_indices_.tolist()
    [0, 2]
    """

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        return rows.take(np.flatnonzero(rows.X[only(chosen).names].notna().all(axis=1)))


@dataclass(eq=False, repr=False)
class DropDuplicates(RowStep):
    """Of each set of duplicate rows, keep the first. Rows whose targets differ are not duplicates, unless `columns` are
    named.

    Examples
    --------
    >>> DropDuplicates().fit([[1], [1], [1], [2]], list("aabb")).sample_indices_.tolist()
    [0, 2, 3]
    """

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        points = only(chosen).points(rows.X)
        if rows.y is not None and self.columns is None:
            points = np.column_stack([points, pd.factorize(rows.y)[0]])
        return rows.take(np.flatnonzero(~pd.DataFrame(points).duplicated()))


@dataclass(eq=False, repr=False)
class DropExtremes(RowStep):
    """Drop the rows that have an extreme number.

    Parameters
    ----------
    method : {"quantile", "bins"}, default="quantile"
        "quantile" drops the `share` of the rows at each end of a column. "bins" cuts the range into `bins` of equal
        width, and drops bins from each end for as long as they hold no more than the `share`.
    share : float, default=0.01
        The share of the rows at each end, or in a sparse bin.

    Examples
    --------
    >>> X = [[1], [2], [3], [4], [100]]
    >>> DropExtremes("bins", share=0.2).fit(X, list("aabbb")).sample_indices_.tolist()
    [0, 1, 2, 3]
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
        columns = only(chosen).encode(rows.X) if chosen else ()
        for values in columns:
            known = ~np.isnan(values) & (rows.weights > 0)
            if not known.any() or not np.ptp(values[known] / 2):
                continue
            if self.method == "quantile":
                extreme |= self._beyond_quantiles(values, known, rows.weights[known])
            else:
                extreme |= self._in_sparse_end_bins(values, known, rows.weights[known])
        return rows.take(np.flatnonzero(~extreme))

    def _beyond_quantiles(self, values: np.ndarray, known: np.ndarray, weight: np.ndarray) -> np.ndarray:
        share = self.share + 1e-12  # Rows that make up exactly the share are beyond it.
        low = np.quantile(values[known], share, method="inverted_cdf", weights=weight)
        high = -np.quantile(-values[known], share, method="inverted_cdf", weights=weight)
        return (values < low) | (values > high)

    def _in_sparse_end_bins(self, values: np.ndarray, known: np.ndarray, weight: np.ndarray) -> np.ndarray:
        halves = values / 2  # Their range cannot overflow.
        along_range = (halves - halves[known].min()) / np.ptp(halves[known])
        row_bin = np.floor(along_range * self.bins).clip(max=self.bins - 1)
        bin_weight = np.bincount(row_bin[known].astype(np.int64), weight)
        above_share = self.share * bin_weight.sum() * (1 + 1e-9)
        full = np.flatnonzero(bin_weight >= min(bin_weight.max(), above_share))  # The fullest bin always stays.
        return (row_bin < full[0]) | (row_bin > full[-1])


@dataclass(eq=False, repr=False)
class Recode(ColumnStep):
    """Replace categories by a map: to unify spellings, or to climb a hierarchy such as town to region.

    Letter case and spaces are ignored where that is unambiguous. An empty new value means missing. With `into`, the
    result is a new column beside the old one.

    Examples
    --------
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
        for name in self.learned_["columns"]:
            codes, old_labels = distinct(X[name])
            new_labels = [text or None for text in self._recoded(old_labels, self._column(name))]
            values = pd.Categorical([*new_labels, None])[codes]  # A missing cell's code, -1, picks the None.
            changes[name] = {name: X[name], self.into: values} if self.into else {name: values}
        return changes

    def _recoded(self, labels: Sequence[str], column: Column) -> list[str]:
        pairs = self.learned_["pairs"]
        known = column.categories
        places = same_values(labels, known)
        as_in_training = [known[k] if k >= 0 else text for text, k in zip(labels, places, strict=True)]
        # The training categories are matched too, so that what is ambiguous does not depend on the rows at hand.
        matches = match([*known, *as_in_training], (pair[0] for pair in pairs), exclusive=True)
        recoded = []
        for text, k in zip(labels, matches[len(known) :], strict=True):
            if k >= 0:
                recoded.append(pairs[k][1])
            else:
                recoded.append(text if self.others is None else self.others)
        return recoded
