"""Which rows train and which are tested, so that the tested ones stand to the others as new rows will."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset, number_units
from orepan.data.names import Name
from orepan.errors import OrepanError
from orepan.formatting import count, quote

# Every row is tested once in any case. More folds only leave a model more rows to learn from, which matters when few.
_MOST_ROWS_FOR_TEN_FOLDS = 3_000
_MOST_ROWS_FOR_TEN_PERIODS = 20_000  # Fewer periods also look further ahead.
_FEWEST_IN_PERIOD = 30  # rows
_GROUP_FOLDS_IN_TIME = 3  # each period is fitted once for each of these


@dataclass(frozen=True, eq=False, repr=False)
class Splitter:
    """Splits of one dataset. Like scikit-learn's `PredefinedSplit`, it ignores the arguments of `split`."""

    fold: np.ndarray  # repeats x rows
    tested: range  # the folds that are tested in turn
    description: str
    period: np.ndarray | None = None  # for each row; if given, only earlier periods train
    tested_periods: range = range(1)

    @property
    def keys(self) -> list[tuple[int, int, int]]:
        """Each split as its repeat, period and fold."""
        return list(product(range(len(self.fold)), self.tested_periods, self.tested))

    @property
    def tests_every_row(self) -> bool:
        return self.period is None and self.tested.start == 0 and self.tested.stop > self.fold.max()

    def rows(self, key: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a split's training rows and of its test rows."""
        repeat, period, fold = key
        test = self.fold[repeat] == fold
        train = ~test
        if self.period is not None:
            # With a single fold, time alone parts the rows.
            train = (train | test.all()) & (self.period < period)
            test &= self.period == period
        return np.flatnonzero(train), np.flatnonzero(test)

    def usable_keys(self) -> list[tuple[int, int, int]]:
        """A fold of groups may have no rows in some period."""
        return [key for key in self.keys if self.period is None or all(map(len, self.rows(key)))]

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return map(self.rows, self.usable_keys())

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.usable_keys())

    @property
    def overlap(self) -> float:
        """Test rows over training rows: what Nadeau and Bengio add to the variance, as splits share their rows."""
        sizes = [tuple(map(len, self.rows(key))) for key in self.usable_keys() if key[0] == 0]
        n_train, n_test = np.sum(sizes, axis=0)
        return float(n_test / n_train)

    def first_fold(self) -> "Splitter":
        """For large tables, where one test is enough."""
        return replace(self, tested=self.tested[:1], tested_periods=self.tested_periods[-1:])


def default_splitter(data: Dataset, seed: int) -> Splitter:
    """Ten folds, or ten later periods for rows in time. A large table needs fewer."""
    most_rows_for_ten = _MOST_ROWS_FOR_TEN_FOLDS if data.time is None else _MOST_ROWS_FOR_TEN_PERIODS
    n_splits = 10 if len(data) <= most_rows_for_ten else 5 if len(data) <= 200_000 else 3
    if data.time is None:
        return stratified_folds(data, n_splits, seed)
    n_periods = min(n_splits + 1, max(len(data) // _FEWEST_IN_PERIOD, 3))
    # Each period costs several fits where there are groups too, so only the last ones are tested.
    n_tested = n_periods - 1 if data.groups is None else n_periods // 2
    return later_periods(data, n_periods, n_tested, seed)


def one_part(data: Dataset, n_parts: int, seed: int) -> Splitter:
    """A single test on about one of `n_parts` parts of the rows: the last, if they are in time."""
    if data.time is None:
        return stratified_folds(data, n_parts, seed).first_fold()
    splitter = later_periods(data, n_parts, 1, seed)
    return replace(splitter, tested=splitter.tested[splitter.usable_keys()[0][2] :][:1])


def stratified_folds(data: Dataset, n_folds: int, seed: int | None, n_repeats: int = 1) -> Splitter:
    """The rows of a group share their fold, and so do duplicates. There are no more folds than such units."""
    n_units = data.units.max() + 1
    n_folds = min(n_folds, n_units)
    if data.groups is not None and n_folds == n_units:
        n_repeats = 1  # Every repeat would be the same.
    seeds = [seed, *np.random.default_rng(seed).integers(2**32, size=n_repeats - 1).tolist()]
    target = data.target
    fold = [assign_folds(target, data.regression, data.units, n_folds, np.random.default_rng(own)) for own in seeds]
    description = _repeated(f"{n_folds}-fold cross-validation", n_repeats)
    if data.groups is not None:
        description += f" by {quote(data.groups.name)}, {for_new(data.groups)}"
    return Splitter(np.array(fold, np.int16), range(n_folds), description)


def hold_out(data: Dataset, share: float, seed: int, n_repeats: int) -> Splitter:
    """One test for each repeat, on about this share of the rows."""
    fine = stratified_folds(data, 100, seed, n_repeats if data.units.max() >= 100 else 1)
    n_folds = len(fine.tested)
    if len(fine.fold) < n_repeats:  # With few units, the repeats differ only in which are held out.
        random = np.random.default_rng(seed)
        fine = replace(fine, fold=np.array([random.permutation(n_folds)[fine.fold[0]] for _ in range(n_repeats)]))
    n_held = min(max(1, round(share * n_folds)), n_folds - 1)
    held_folds = np.arange(n_held) * n_folds // n_held
    held = np.isin(fine.fold, held_folds)
    if abs(held.mean() - share) >= 0.02:  # Whole groups may make quite another share.
        share = held.mean()
    return Splitter(held.astype(np.int16), range(1, 2), _repeated(f"holding out {share:.0%}", n_repeats))


def later_periods(data: Dataset, n_periods: int, n_tested: int, seed: int) -> Splitter:
    """Each of the last periods is tested after training on all before it. Rows of one time stay together.

    If the rows have groups too, a tested group's earlier rows are left out of training.
    """
    assert data.time is not None
    moment = pd.factorize(data.time, sort=True)[0]
    sizes = np.bincount(moment)
    rows_before = np.cumsum(sizes) - sizes
    period = np.unique(rows_before * n_periods // len(data), return_inverse=True)[1]
    if not period.any():  # The last moment has nearly all the rows.
        period[-1] = 1
    tested = range(max(1, period.max() + 1 - n_tested), period.max() + 1)
    description = f"{count(len(tested), 'later period')} by {quote(data.time.name)}"
    folds = Splitter(np.zeros((1, len(data)), np.int16), range(1), description)
    if data.groups is not None:
        folds = stratified_folds(data, _GROUP_FOLDS_IN_TIME, seed)
        description += f", {for_new(data.groups)}"
    splitter = Splitter(folds.fold, folds.tested, description, period[moment], tested)
    if len(sizes) < 2 or not splitter.usable_keys():
        raise OrepanError(f"{quote(data.time.name)} has too few different times to test on later ones.")
    return splitter


def case_of(data: Dataset) -> str:
    """What a score of these rows stands for, unless that is just other rows: `for new patients`."""
    parts = [] if data.time is None else [f"on later rows by {quote(data.time.name)}"]
    if data.groups is not None:
        parts.append(for_new(data.groups))
    return " and ".join(parts)


def for_new(groups: pd.Series) -> str:
    """`for new patients`."""
    return f"for new {Name.of(groups.name).entities or f'values of {quote(groups.name)}'}"


def _repeated(description: str, n_repeats: int) -> str:
    return description if n_repeats == 1 else f"{n_repeats} x {description}"


def inner_folds(
    points: np.ndarray,
    target: np.ndarray,
    regression: bool,
    groups: np.ndarray | None,
    n_folds: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Each row's fold, as `stratified_folds` would give it, for a learner's own choices on its encoded rows."""
    units = inner_units(points, target, regression, groups)
    return assign_folds(target, regression, units, min(n_folds, units.max() + 1), random)


def inner_units(points: np.ndarray, target: np.ndarray, regression: bool, groups: np.ndarray | None) -> np.ndarray:
    """A number for each row, shared by the rows of a group, or by a row and its copies."""
    units = number_units(pd.DataFrame(points, copy=False), target, regression, groups)
    # One unit cannot be split, and a choice by single rows is better than none.
    if not units.any() or (groups is None and _mostly_repeats(units, target, regression)):
        return np.arange(len(target))
    return units


def _mostly_repeats(units: np.ndarray, target: np.ndarray, regression: bool) -> bool:
    """Whether every large class is. New rows may then be repeats too, and a model that knows them loses little."""
    label = np.zeros_like(units) if regression else target.astype(np.int64)
    n_rows = np.bincount(label)
    n_distinct = np.bincount(label[np.unique(units, return_index=True)[1]])
    large = 2 * n_rows >= n_rows.max()
    return bool((2 * n_distinct < n_rows)[large].all())


def assign_folds(
    target: np.ndarray, regression: bool, units: np.ndarray, n_folds: int, random: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Units are shuffled, ordered by stratum and size, and given to the folds in turn.

    Unlike scikit-learn's stratified folds, this takes a target of numbers, and classes of fewer rows than folds.
    """
    sizes = np.bincount(units)
    if regression:
        strata = np.bincount(units, target) / sizes
    else:
        # A unit stands for its rarest class, so that those rows are spread over the folds.
        label = target.astype(np.int64)
        commonest_first = np.argsort(-np.bincount(label)[label], kind="stable")
        strata = np.empty(len(sizes), np.int64)
        strata[units[commonest_first]] = label[commonest_first]
    shuffled = random.permutation(len(sizes))
    order = shuffled[np.lexsort((sizes[shuffled], strata[shuffled]))]
    n_rounds = -(-len(sizes) // n_folds)
    turns = random.permuted(np.tile(np.arange(n_folds), (n_rounds, 1)), axis=1).ravel()
    fold = np.empty(len(sizes), np.int64)
    fold[order] = turns[: len(sizes)]
    return fold[units]
