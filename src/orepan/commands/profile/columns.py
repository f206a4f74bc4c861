"""What each column is like: its histogram by class, and what it says of the target."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from orepan._json import inline, optional
from orepan._threads import thread_map
from orepan.commands.shared.overview import ColumnRole, role_of
from orepan.data.dense import moments
from orepan.data.roles import CONSTANT, Survey
from orepan.formatting import rounded
from orepan.io.column import DAY, Column
from orepan.io.kinds import Kind
from orepan.io.values import label
from orepan.prepare.ranking import Association, association_in, classes_of, cuts_against
from orepan.stats.histograms import edges_for

_MOST_BARS = 12
_MOST_CLASSES = 10
_FAR = 3  # interquartile ranges beyond a quartile (Tukey's outer fence)
_MOST_ROWS_FOR_CUTS = 20_000
_MOST_ROWS_FOR_EDGES = 5_000
_NO_TARGET = "(no target)"


@dataclass(frozen=True)
class Bar:
    label: str
    rows: int
    counts: list[int]  # by class


@dataclass(frozen=True)
class Numbers:
    """Of a column of dates, these are text."""

    min: float | str
    lower_quartile: float | str
    median: float | str
    upper_quartile: float | str
    max: float | str
    mean: float | str
    sd: float | None  # of a sample, so it divides by n - 1
    shown: dict[str, str]  # each of those, rounded for reading
    far_out: int


@dataclass(frozen=True)
class ColumnProfile(ColumnRole):
    numbers: Numbers | None = inline(default=None)
    commonest: str | None = optional()
    histogram: list[Bar] | None = optional()
    association: Association | None = optional()
    rank: int | None = optional()


@dataclass(frozen=True, eq=False)
class _Classes:
    """The target's classes, or the fifths of a quantity. Rows without a target are a last class."""

    names: list[str]
    of_row: np.ndarray
    order: np.ndarray  # the rows, class by class
    ends: np.ndarray  # of each class in that order, after a 0
    n_with_target: int  # classes


def profile_columns(frame: pd.DataFrame, roles: Survey, threads: int) -> tuple[list[ColumnProfile], list[str]]:
    """The columns; and the names of the classes that their histograms count apart."""
    classes = _classes_of_rows(roles, len(frame))
    columns = thread_map(lambda name: _profile(frame[name], roles, classes), frame.columns, threads)
    gain_ratios = {column.name: column.association.gain_ratio for column in columns if column.association}
    ranks = {name: rank for rank, name in enumerate(sorted(gain_ratios, key=lambda name: -gain_ratios[name]), 1)}
    names = classes.names
    if len(names) > _MOST_CLASSES:
        names = [*names[: _MOST_CLASSES - 1], "(others)"]
    return [replace(column, rank=ranks.get(column.name)) for column in columns], names


def _profile(cells: pd.Series, roles: Survey, classes: _Classes) -> ColumnProfile:
    name = str(cells.name)
    column = Column.learn(name, cells, keep_unused=False)
    values = column.encode(cells)
    # Each class is sorted once, so that any bin is counted by bisection. Missing values sort last.
    by_class = [np.sort(values.take(classes.order[start:end])) for start, end in pairwise(classes.ends)]
    by_class = [part[: np.searchsorted(part, np.nan)] for part in by_class]
    ordered = np.sort(np.concatenate(by_class)) if len(by_class) > 1 else by_class[0]
    n_distinct = int((ordered[1:] != ordered[:-1]).sum()) + bool(len(ordered))
    reason = roles.set_aside.get(name)
    profile = ColumnProfile(
        name, column.kind.value, role_of(name, roles), reason, len(cells) - len(ordered), n_distinct
    )
    if not len(ordered) or reason not in (None, CONSTANT):
        return profile  # An identifier's values stay out of the report.

    if column.nominal:
        counts = _counts(by_class, np.arange(len(column.categories)))
        commonest = column.categories[counts.sum(axis=1).argmax()]
        profile = replace(profile, commonest=commonest, histogram=_category_bars(column, counts))
    else:
        numbers, bars = _numbers(column, ordered, n_distinct, by_class)
        profile = replace(profile, numbers=numbers, histogram=bars)
    if profile.role != "input" or not classes.n_with_target:
        return profile

    if not column.nominal:
        n_answered = classes.ends[classes.n_with_target]
        sample = classes.order[:n_answered][:: 1 + n_answered // _MOST_ROWS_FOR_CUTS]
        cuts = cuts_against(values[sample], classes.of_row[sample], np.ones(len(sample)))
        counts = _counts(by_class, np.append(-np.inf, cuts))
    missing = np.diff(classes.ends) - list(map(len, by_class))
    return replace(profile, association=association_in(np.vstack([counts, missing])[:, : classes.n_with_target]))


def _counts(by_class: list[np.ndarray], starts: np.ndarray) -> np.ndarray:
    """Bins x classes."""
    return np.diff([[*np.searchsorted(part, starts), len(part)] for part in by_class]).T


def _classes_of_rows(roles: Survey, n_rows: int) -> _Classes:
    if roles.y is None:
        return _Classes(["all rows"], np.zeros(n_rows, np.int64), np.arange(n_rows), np.array([0, n_rows]), 0)
    codes = classes_of(roles.y, not roles.regression)
    if roles.regression:
        ranges = roles.y[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"]).to_numpy()
        names = [f"{rounded(low, high - low)} to {rounded(high, high - low)}" for low, high in ranges]
    else:
        sizes = np.bincount(codes + 1, minlength=len(roles.y.cat.categories) + 1)[1:]
        present = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        if len(present) <= _MOST_CLASSES:  # Otherwise the largest come first, as only they get colours.
            present = np.sort(present)
        names = [label(name) for name in roles.y.cat.categories[present]]
        codes = np.append(pd.Index(present).get_indexer(np.arange(len(sizes))), -1)[codes]
    n_with_target = len(names)
    if codes.min() < 0:
        codes = np.where(codes < 0, n_with_target, codes)
        names.append(_NO_TARGET)
    order = np.argsort(codes.astype(np.int16), kind="stable")  # NumPy sorts short integers by radix.
    ends = np.cumsum([0, *np.bincount(codes, minlength=len(names))])
    return _Classes(names, codes, order, ends, n_with_target)


def _bars(labels: list[str], counts: np.ndarray) -> list[Bar]:
    drawn = np.add.reduceat(counts, np.arange(min(counts.shape[1], _MOST_CLASSES)), axis=1)
    return [Bar(text, sum(own), own) for text, own in zip(labels, drawn.tolist(), strict=True)]


def _category_bars(column: Column, counts: np.ndarray) -> list[Bar]:
    if len(counts) <= _MOST_BARS:
        return _bars(list(column.categories), counts)
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    labels = [*(column.categories[k] for k in order[: _MOST_BARS - 1]), f"({len(order) - _MOST_BARS + 1:,} others)"]
    return _bars(labels, np.add.reduceat(counts[order], np.arange(_MOST_BARS)))


def _numbers(
    column: Column, ordered: np.ndarray, n_distinct: int, by_class: list[np.ndarray]
) -> tuple[Numbers, list[Bar]]:
    low, first, median, third, high = _quartiles(ordered)
    mean, deviation = moments(ordered, None)
    reach = _FAR * (third - first)
    fences = (first - reach, third + reach) if reach > 0 else (low, high)
    inside = ordered[np.searchsorted(ordered, fences[0]) : np.searchsorted(ordered, fences[1], "right")]
    is_date = column.kind is Kind.DATE

    def shown(value: float) -> str:
        if is_date:
            return column.show(value // DAY * DAY if high - low > 30 * DAY else value)
        return rounded(value, deviation)

    def bin_label(least: float, greatest: float) -> str:
        if least > greatest:  # The bin is empty.
            return ""
        return shown(least) if least == greatest else f"{shown(least)} to {shown(greatest)}"

    starts = _bin_starts(ordered, inside, n_distinct)
    least_in_bin = ordered[np.searchsorted(ordered, starts).clip(max=len(ordered) - 1)]
    greatest_in_bin = ordered[(np.searchsorted(ordered, [*starts[1:], np.inf]) - 1).clip(0)]
    bars = _bars(list(map(bin_label, least_in_bin, greatest_in_bin)), _counts(by_class, starts))

    values = {"min": low, "lower_quartile": first, "median": median, "upper_quartile": third, "max": high, "mean": mean}
    numbers = Numbers(
        **{key: column.show(value) if is_date else float(value) for key, value in values.items()},
        sd=None if is_date or len(ordered) < 2 else deviation * (len(ordered) / (len(ordered) - 1)) ** 0.5,
        shown={key: shown(value) for key, value in values.items()},
        far_out=len(ordered) - len(inside),
    )
    return numbers, bars


def _bin_starts(ordered: np.ndarray, inside: np.ndarray, n_distinct: int) -> np.ndarray:
    if n_distinct <= _MOST_BARS:
        return np.unique(ordered)
    if not float(ordered[-1]) - float(ordered[0]) < 1e150:  # Even widths would overflow.
        return np.unique(ordered[:: len(ordered) // _MOST_BARS])
    # A few far values would squeeze all others into one bar, so they join the outer bars.
    spanned = inside if len(inside) >= 0.98 * len(ordered) else ordered
    sample = np.append(spanned[:: 1 + len(spanned) // _MOST_ROWS_FOR_EDGES], spanned[-1])
    starts = edges_for(sample, None, None, None)[:-1]
    starts[0] = min(starts[0], ordered[0])
    return starts


def _quartiles(ordered: np.ndarray) -> list[float]:
    """The least value, the three quartiles and the greatest, interpolated as NumPy does."""
    places = np.linspace(0, len(ordered) - 1, 5)
    below = ordered[places.astype(np.int64)]
    above = ordered[np.ceil(places).astype(np.int64)]
    share = places % 1
    return np.where(below == above, below, below * (1 - share) + above * share).tolist()
