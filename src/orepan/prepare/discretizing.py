"""Turn numbers into intervals."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from orepan._settings import Setting
from orepan._threads import one_blas_thread
from orepan.data.wild import wild_cells
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.io.kinds import Kind
from orepan.prepare import cuts
from orepan.prepare.base import COLUMNS, Changes, ColumnStep, StepTable

_MOST_INTERVALS = 10_000
_MOST_CELLS = 50_000_000  # of values x classes


@dataclass(eq=False, repr=False)
class Discretize(ColumnStep):
    """Cut numeric columns into intervals, such as `(2.45, 4.75]`.

    Parameters
    ----------
    method : {"frequency", "width", "kmeans", "mdl", "chimerge"}, default="frequency"
        The last two learn from the classes. "mdl" finds its own number of intervals, which may be one.
    bins : int, default=5
        For "chimerge", the most.
    levels : int, default=1
        More give a hierarchy: each interval is cut again, and each level is a column, `age_1`, `age_2` and so on.
    significance : float, default=0.05
        ChiMerge keeps a cut only if the classes on its two sides differ at this level.
    at : list of float or str, optional
        Cut here instead: numbers at the numbers, and dates at text such as "2024-12-31".

    Attributes
    ----------
    cuts_ : dict from a column to its cuts, at the finest level

    Examples
    --------
    >>> Discretize("width", 2).fit_transform(pd.DataFrame({"age": [20, 30, 60]}))["age"].tolist()
    ['<= 40', '<= 40', '> 40']
    """

    method: str = "frequency"
    bins: int = 5
    levels: int = 1
    significance: float = 0.05
    at: tuple[float | str, ...] | None = None

    suits = (Kind.NUMERIC, Kind.DATE)
    settings = (
        Setting("method", "How to find the cuts.", choices=("frequency", "width", "kmeans", "mdl", "chimerge")),
        Setting("bins", "How many intervals.", int, 2, 1_000),
        Setting("levels", "More than one nests the intervals, with a column for each level.", int, 1, 6),
        Setting("significance", "For chimerge: the level at which a cut stays.", float, 1e-12, 0.99),
        Setting("at", "Your own cuts.", float, choices=(None,), many=True, dates=True),
        COLUMNS,
    )

    @property
    def supervised(self) -> bool:
        return self.method in ("mdl", "chimerge") and self.at is None

    @property
    def cuts_(self) -> dict[str, list[float]]:
        return {name: levels[-1] for name, levels in self.learned_["cuts"]}

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        if self.supervised and not rows.has_classes:
            raise OrepanError(f"The method {self.method} needs a target of classes. Use frequency, width or kmeans.")
        if self.bins**self.levels > _MOST_INTERVALS:
            raise OrepanError(f"That is over {_MOST_INTERVALS:,} intervals. Use fewer bins or levels.")
        label = pd.factorize(rows.y)[0] if self.supervised else np.zeros(len(rows), np.int64)
        used = slice(None, None, 1 + len(rows) * (label.max() + 1) // _MOST_CELLS)
        found = []
        for column in chosen:
            given = None if self.at is None else self._given(column)
            if given == []:
                continue
            values = self._encoded(rows.X, column.name)[used]
            if self.method in ("width", "kmeans"):  # These go by distance, so a wild value would take every cut.
                values = np.where(wild_cells(values), np.nan, values)
            distinct, counts = cuts.tally(values, label[used], rows.weights[used])
            levels: list[list[float]] = [[]] if given is None else [[], given]
            while len(levels) <= self.levels:
                bounds = pairwise([0, *np.searchsorted(distinct, levels[-1], "right"), len(distinct)])
                finer = [cut for a, b in bounds if b - a > 1 for cut in self._cut(distinct[a:b], counts[a:b])]
                levels.append(sorted({*levels[-1], *finer}))
            found.append([column.name, levels[1:]])
        if self.at is not None and len(found) < (len(chosen) if self.columns else 1):
            raise OrepanError(
                "Numbers are cut at numbers, and dates at dates such as 2024-12-31. Change at or columns."
            )
        return {"cuts": found}

    def _given(self, column: Column) -> list[float]:
        """The user's cuts that are of the column's kind."""
        own = [
            cut
            for cut in np.atleast_1d(np.array(self.at, object))
            if isinstance(cut, str) == (column.kind is Kind.DATE)
        ]
        typed = pd.Series([cut.upper() if isinstance(cut, str) else cut for cut in own], dtype=object)
        return sorted({*column.encode(typed).tolist()})

    def _cut(self, distinct: np.ndarray, counts: np.ndarray) -> list[float]:
        weight = counts.sum(axis=1)
        low = distinct[0]
        half = distinct[-1] / 2 - distinct[0] / 2
        if self.method == "width":
            digits = 3 + math.ceil(math.log10(self.bins * np.abs(distinct).max() / 2 / (half or 1e-300) + 1))
            steps = [2 * (low / 2 + half * (k / self.bins)) for k in range(1, self.bins)]
            return [cuts.short(float(f"{cut:.15g}"), distinct, min(digits, 15)) for cut in steps]
        if self.method == "mdl":
            places = cuts.mdl(counts)
        elif self.method == "chimerge":
            places = cuts.chi_merge(counts, self.significance, self.bins)
        elif self.method == "kmeans" and len(np.unique(shares := (distinct / 2 - low / 2) / half)) > self.bins:
            with one_blas_thread():
                group = KMeans(self.bins, n_init=3, random_state=0).fit(shares[:, None], sample_weight=weight).labels_
            places = (1 + np.flatnonzero(np.diff(group))).tolist()
        else:
            places = cuts.equal_frequency(weight, self.bins)
        return cuts.between(distinct, places)

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes: Changes = {}
        for name, levels in self.learned_["cuts"]:
            values = self._encoded(X, name)
            changes[name] = {}
            for level, own in enumerate(levels, 1):
                codes = np.where(np.isnan(values), -1, np.searchsorted(own, values))
                intervals = pd.Categorical.from_codes(codes, _names(self._column(name), own))
                changes[name][name if len(levels) == 1 else f"{name}_{level}"] = intervals
        return changes


def _names(column: Column, own: list[float]) -> list[str]:
    shown = [column.show(cut) for cut in own]
    return [f"<= {shown[0]}", *(f"({a}, {b}]" for a, b in pairwise(shown)), f"> {shown[-1]}"] if own else ["all"]
