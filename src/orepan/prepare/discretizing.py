"""Turn numbers into intervals."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import Setting
from orepan._threads import one_blas_thread
from orepan.data.wild import wild_cells
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.io.kinds import Kind
from orepan.prepare import cuts
from orepan.prepare.base import COLUMNS, Changes, ColumnStep, StepTable
from orepan.stats.kmeans import fit_k_means

_MOST_INTERVALS = 10_000
_MOST_CELLS = 50_000_000  # of values x classes
_K_MEANS_STARTS = 3
_FLOAT_DIGITS = 15


@dataclass(eq=False, repr=False)
class Discretize(ColumnStep):
    """Cut numeric columns into intervals, such as `(2.45, 4.75]`.

    Parameters
    ----------
    method : {"frequency", "width", "kmeans", "mdl", "chimerge"}, default="frequency"
        How the cuts are found. "mdl" and "chimerge" are supervised: they need classes. "mdl" chooses its own number of
        intervals, which may be one.
    bins : int, default=5
        The number of intervals. For "chimerge" it is the largest number.
    levels : int, default=1
        More than one level gives a hierarchy, in which each interval is cut again. Each level is a column: `age_1`,
        `age_2` and so on.
    significance : float, default=0.05
        ChiMerge keeps a cut only if the classes on its two sides differ at this level.
    at : list of float or str, optional
        Your own cuts. Numbers cut the numeric columns, and text such as "2024-12-31" cuts the dates.

    Attributes
    ----------
    cuts_ : dict
        From each column's name to its cuts, at the finest level.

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
        stride = 1 + len(rows) * (label.max() + 1) // _MOST_CELLS
        cuts_by_column = []
        for column in chosen:
            given = None if self.at is None else self._given(column)
            if given == []:  # None of the user's cuts is of this column's kind.
                continue
            values = self._encoded(rows.X, column.name)[::stride]
            if self.method in ("width", "kmeans"):  # These go by distance, so a wild value would take every cut.
                values = np.where(wild_cells(values), np.nan, values)
            distinct, counts = cuts.tally(values, label[::stride], rows.weights[::stride])
            cuts_by_column.append([column.name, self._levels(distinct, counts, given)])
        n_required = len(chosen) if self.columns else 1
        if self.at is not None and len(cuts_by_column) < n_required:
            raise OrepanError(
                "Numbers are cut at numbers, and dates at dates such as 2024-12-31. Change at or columns."
            )
        return {"cuts": cuts_by_column}

    def _given(self, column: Column) -> list[float]:
        """The user's cuts that are of the column's kind."""
        given = np.atleast_1d(np.array(self.at, object))
        if column.kind is Kind.DATE:
            suitable = [cut.upper() for cut in given if isinstance(cut, str)]
        else:
            suitable = [cut for cut in given if not isinstance(cut, str)]
        return sorted(set(column.encode(pd.Series(suitable, dtype=object)).tolist()))

    def _levels(self, distinct: np.ndarray, counts: np.ndarray, given: list[float] | None) -> list[list[float]]:
        """The cuts of each level, which include those of the level before. The `given` cuts are the first level."""
        levels = [] if given is None else [given]
        while len(levels) < self.levels:
            coarser = levels[-1] if levels else []
            bounds = [0, *np.searchsorted(distinct, coarser, "right"), len(distinct)]
            finer = set(coarser)
            for start, stop in pairwise(bounds):
                if stop - start > 1:
                    finer.update(self._cut(distinct[start:stop], counts[start:stop]))
            levels.append(sorted(finer))
        return levels

    def _cut(self, distinct: np.ndarray, counts: np.ndarray) -> list[float]:
        """The cuts of one interval. `counts` is its distinct values x classes."""
        if self.method == "width":
            return _equal_width(distinct, self.bins)
        if self.method == "mdl":
            boundaries = cuts.mdl(counts)
        elif self.method == "chimerge":
            boundaries = cuts.chi_merge(counts, self.significance, self.bins)
        elif self.method == "kmeans":
            boundaries = _k_means_boundaries(distinct, counts.sum(axis=1), self.bins)
        else:
            boundaries = cuts.equal_frequency(counts.sum(axis=1), self.bins)
        return cuts.midpoints(distinct, boundaries)

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes: Changes = {}
        for name, levels in self.learned_["cuts"]:
            values = self._encoded(X, name)
            changes[name] = {}
            for level, level_cuts in enumerate(levels, 1):
                codes = np.where(np.isnan(values), -1, np.searchsorted(level_cuts, values))
                intervals = pd.Categorical.from_codes(codes, _interval_names(self._column(name), level_cuts))
                new_name = name if len(levels) == 1 else f"{name}_{level}"
                changes[name][new_name] = intervals
        return changes


def _half_range(distinct: np.ndarray) -> float:
    """The whole range could overflow."""
    return distinct[-1] / 2 - distinct[0] / 2


def _equal_width(distinct: np.ndarray, bins: int) -> list[float]:
    half_range = _half_range(distinct)
    # The farther the values are from 0, in widths of a bin, the more digits it takes to tell the cuts apart.
    widths_from_zero = bins * np.abs(distinct).max() / 2 / (half_range or 1e-300)
    digits = min(3 + math.ceil(math.log10(widths_from_zero + 1)), _FLOAT_DIGITS)
    exact = [2 * (distinct[0] / 2 + half_range * (k / bins)) for k in range(1, bins)]
    return [cuts.shortest_cut(float(f"{cut:.{_FLOAT_DIGITS}g}"), distinct, digits) for cut in exact]


def _k_means_boundaries(distinct: np.ndarray, weight: np.ndarray, bins: int) -> list[int]:
    """The indices at which a new cluster starts. In one dimension, each cluster is an interval."""
    scaled = (distinct / 2 - distinct[0] / 2) / _half_range(distinct)
    if len(np.unique(scaled)) <= bins:
        return cuts.equal_frequency(weight, bins)
    with one_blas_thread():
        labels = fit_k_means(scaled[:, None], weight, bins, seed=0, n_init=_K_MEANS_STARTS).labels_
    return (1 + np.flatnonzero(np.diff(labels))).tolist()


def _interval_names(column: Column, level_cuts: list[float]) -> list[str]:
    if not level_cuts:
        return ["all"]
    shown = [column.show(cut) for cut in level_cuts]
    inner = [f"({low}, {high}]" for low, high in pairwise(shown)]
    return [f"<= {shown[0]}", *inner, f"> {shown[-1]}"]
