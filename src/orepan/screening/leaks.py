"""Find the columns that give the answer away."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from orepan.data.dataset import Dataset
from orepan.data.schema import Schema
from orepan.formatting import quote
from orepan.io.column import BLANK, Column
from orepan.io.kinds import Kind
from orepan.io.source import MANY_COLUMNS
from orepan.io.values import label
from orepan.screening.wide import surely_unrelated

_FEWEST_ROWS = 8
_SAMPLE_ROWS = 5_000
_FEWEST_IN_CLASS = 3
_SLIPS = 0.025  # of the baseline's error: what a leak leaves unexplained, through typing slips or rounding
_LARGE_CLASS = 0.2  # of the rows; a small class may just lack a measurement
_SAME_NUMBERS = 0.99995  # a correlation that only rounding keeps from 1
_SAME_SUM = 0.005  # of the target's variance
_FEWEST_FOR_BANDS = 50
_TOUCHING = 0.1  # of the target's standard deviation; classes that really differ leave a wider gap
_MOST_SUMMED = 200  # columns
_MOST_SUMMED_FOR_CLASSES = 8
_MOST_SUSPECTS = 10
_MOST_CLASSES = 1_000  # for a table of values by classes
_FEWEST_FILLED = 30  # rows, in which a mostly blank column must restate the target
_FEWEST_MINORITY = 10  # of them, that have another answer than the commonest
_NOTICEABLE = 0.1  # of a class; a column that is filled for fewer is a rare remark
_NOISY_RECODING = 0.05  # of the baseline's error
_NOISY_COPY = 0.2  # likewise, for the target's own labels or numbers, which no honest column has by accident


@dataclass(frozen=True)
class Suspect:
    """One column, or two, that predict almost perfectly. It may be a leak, or a real finding."""

    columns: tuple[str, ...]
    formula: str  # such as `'casual' + 'registered'`


@dataclass(frozen=True)
class Leaks:
    restating: dict[str, str]  # from a column to how it restates the target
    suspects: list[Suspect]


def find_leaks(data: Dataset, seed: int) -> Leaks:
    """`suspects` are sought among the columns that do not restate the target."""
    sample = _independent_sample(data, seed)
    target = sample.target
    if len(sample) < _FEWEST_ROWS or not np.ptp(target):
        return Leaks({}, [])
    # A date predicts a smooth series well, and the score on later rows shows what that is worth.
    frame = sample.X.drop(columns=[] if data.time is None else [data.time.name], errors="ignore")
    schema = Schema.learn(frame)
    restating = {}
    suspects = []
    numbers = {}
    columns = schema.encode(frame) if schema.columns else np.empty((0, len(frame)))
    cleared = surely_unrelated(columns, sample) if len(columns) > MANY_COLUMNS else np.zeros(len(columns), bool)
    for column, values, is_cleared in zip(schema.columns, columns, cleared, strict=True):
        if is_cleared and column.kind is Kind.NUMERIC:
            numbers[column.name] = values
        elif how := _how_it_restates(column, values, sample):
            restating[column.name] = how
        elif _almost_gives_target(column, values, sample):
            suspects.append(Suspect((column.name,), quote(column.name)))
        elif not data.regression and _class_of_filled(_filled(column, values), sample) is not None:
            suspects.append(Suspect((column.name,), f"{quote(column.name)}, where it is filled,"))
        elif column.kind is Kind.NUMERIC:
            numbers[column.name] = values
    if len(numbers) > 1 and len(sample) >= 2 * _FEWEST_ROWS:
        table = pd.DataFrame(np.column_stack(list(numbers.values())), columns=list(numbers))
        suspects += _sums_to_number(table, target) if data.regression else _sums_to_class(table, sample)
    return Leaks(restating, suspects[:_MOST_SUSPECTS])


def _independent_sample(data: Dataset, seed: int) -> Dataset:
    """Shuffled rows. Of each patient one with each answer, or any trait of the patient would seem to predict."""
    rows = np.random.default_rng(seed).permutation(len(data))
    units = pd.DataFrame({"unit": data.units[rows], "answer": 0 if data.regression else data.target[rows]})
    rows = rows[~units.duplicated().to_numpy()]
    if not data.regression:  # A rare class must not be sampled away.
        place_in_class = pd.Series(rows).groupby(data.target[rows]).cumcount().to_numpy()
        return data.take(rows[(np.arange(len(rows)) < _SAMPLE_ROWS) | (place_in_class < 20)])
    return data.take(rows[:_SAMPLE_ROWS])


def _how_it_restates(column: Column, values: np.ndarray, data: Dataset) -> str | None:
    target = data.target
    known = ~np.isnan(values)
    if not data.regression:
        filled = _filled(column, values)
        if how := _how_blanks_restate(filled, data):
            return how
        # A symptom may be seen in one class only. A date that only one class has is that of the outcome.
        if column.kind is Kind.DATE and (own := _class_of_filled(filled, data)) is not None:
            return f"it is filled only where the target is {quote(label(data.classes[own]))}"
    if not _is_filled_enough(known, target):
        return None
    values = values[known]
    target = target[known]
    if not np.ptp(target):
        return None
    recoded = _is_one_to_one(values, target)
    if data.regression and not recoded:
        recoded = _is_banded(values, target) or (column.kind is Kind.NUMERIC and _is_rescaled(values, target))
    return "it is a copy or a recoding of the target" if recoded else None


def _filled(column: Column, values: np.ndarray) -> np.ndarray:
    return values != column.categories.index(BLANK) if BLANK in column.categories else ~np.isnan(values)


def _is_filled_enough(known: np.ndarray, target: np.ndarray) -> bool:
    """Whether a column's agreement with the target in these rows would be more than luck."""
    n_known = known.sum()
    if 2 * n_known >= len(known):
        return bool(n_known >= _FEWEST_ROWS)
    return bool(n_known >= _FEWEST_FILLED and _baseline_errors(target[known]) >= _FEWEST_MINORITY)


def _baseline_errors(target: np.ndarray) -> int:
    """The rows that have another answer than the commonest."""
    return int(len(target) - np.unique(target, return_counts=True)[1].max())


def _class_of_filled(filled: np.ndarray, data: Dataset) -> int | None:
    """The class that has nearly all filled cells of a column, if they are too many for chance."""
    if filled.all() or not filled.any():
        return None
    sizes = np.bincount(data.target)
    counts = np.bincount(data.target[filled], minlength=len(sizes))
    own = int(counts.argmax())
    exclusive = counts.sum() - counts[own] <= _SLIPS * min(counts[own], len(filled) - sizes[own])
    by_chance = (sizes[own] / len(filled)) ** counts[own]
    return own if exclusive and counts[own] >= _NOTICEABLE * sizes[own] and by_chance < 1e-9 else None


def _almost_gives_target(column: Column, values: np.ndarray, data: Dataset) -> bool:
    if column.kind is Kind.DATE:
        return False
    return _predicts_alone(values, column.nominal, data) or _is_noisy_copy(column, values, data)


def _is_noisy_copy(column: Column, values: np.ndarray, data: Dataset) -> bool:
    """Whether it restates the target but for more errors than slips. Last year's answer may do so honestly."""
    known = ~np.isnan(values)
    if known.sum() < _FEWEST_FILLED:
        return False
    values = values[known]
    target = data.target[known]
    baseline_errors = _baseline_errors(target)
    if baseline_errors < _FEWEST_MINORITY:
        return False
    if data.regression:
        return not column.nominal and bool(np.count_nonzero(values != target) <= _NOISY_COPY * baseline_errors)
    codes, distinct = pd.factorize(values)
    if len(distinct) > 2 * len(data.classes) or len(data.classes) > _MOST_CLASSES:
        return False
    # Even if each value stood for its commonest answer, most columns would be wrong too often.
    pairs = np.bincount(codes * len(data.classes) + target, minlength=len(distinct) * len(data.classes))
    if len(target) - pairs.reshape(len(distinct), -1).max(axis=1).sum() > _NOISY_COPY * baseline_errors:
        return False
    texts = [column.categories[int(value)] if column.nominal else label(value) for value in distinct]
    answers = {label(answer): place for place, answer in enumerate(data.classes)}
    as_answers = np.array([answers.get(text, -1) for text in texts])[codes]
    if np.count_nonzero(as_answers != target) <= _NOISY_COPY * baseline_errors:
        return True
    return _is_one_to_one(values, target, _NOISY_RECODING)


def _how_blanks_restate(filled: np.ndarray, data: Dataset) -> str | None:
    if filled.all():
        return None
    sizes = np.bincount(data.target)
    for cells, word in ((filled, "filled"), (~filled, "blank")):
        counts = np.bincount(data.target[cells], minlength=len(sizes))
        own = counts.argmax()
        others = len(filled) - sizes[own]
        exclusive = counts.sum() - counts[own] <= _SLIPS * min(counts[own], others)
        if word == "filled":  # Some of those who left have no leaving date yet; but nobody else has one.
            covers = counts[own] >= 0.5 * sizes[own]
        else:
            large = np.count_nonzero(sizes) == 2 or sizes[own] >= _LARGE_CLASS * len(filled)
            covers = large and sizes[own] - counts[own] <= _SLIPS * min(sizes[own], others)
        # Were the cells scattered at random, how often would all of them fall into this class?
        by_chance = (sizes[own] / len(filled)) ** counts[own]
        exact = counts[own] == sizes[own] == counts.sum() and others >= _FEWEST_IN_CLASS
        if exclusive and covers and counts[own] >= _FEWEST_IN_CLASS and (exact or by_chance < 1e-6):
            return f"it is {word} only where the target is {quote(label(data.classes[own]))}"
    return None


def _is_one_to_one(values: np.ndarray, target: np.ndarray, errors: float = _SLIPS) -> bool:
    """Whether each value has its own answer and each answer its own value, where both repeat."""
    codes, distinct = pd.factorize(values)
    answers = pd.factorize(target)[0]
    if 2 * len(distinct) > len(values):
        return False
    pairs, counts = np.unique(answers * len(distinct) + codes, return_counts=True)
    allowed = errors * (len(values) - np.bincount(answers).max())
    for side in np.divmod(pairs, len(distinct)):
        commonest_partner = np.zeros(side.max() + 1, np.int64)
        np.maximum.at(commonest_partner, side, counts)
        if len(values) - commonest_partner.sum() > allowed:
            return False
    return True


def _is_banded(values: np.ndarray, target: np.ndarray) -> bool:
    """Whether the values are the target cut into touching intervals, such as low, middle and high."""
    order = np.argsort(target, kind="stable")
    borders = np.flatnonzero(np.diff(values[order]))
    if len(values) < _FEWEST_FOR_BANDS or not 0 < 4 * len(borders) < len(values):
        return False
    gaps = np.diff(target[order])[borders]
    return len(borders) + 1 == len(np.unique(values)) and np.median(gaps) < _TOUCHING * target.std()


def _is_rescaled(values: np.ndarray, target: np.ndarray) -> bool:
    """Whether they are the target in another unit, or its logarithm; or the target is theirs."""

    def scales(numbers: np.ndarray) -> list[np.ndarray]:
        logarithms = [np.log(numbers + shift) for shift in (0, 1) if numbers.min() + shift > 0]
        return [scale for scale in (numbers, *logarithms) if np.ptp(scale)]

    if not np.ptp(values) or abs(_correlation(rankdata(values), rankdata(target))) < 0.999:
        return False
    return any(abs(_correlation(a, b)) >= _SAME_NUMBERS for a in scales(values) for b in scales(target))


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a / np.abs(a).max(), b / np.abs(b).max())[0, 1])


def _predicts_alone(values: np.ndarray, nominal: bool, data: Dataset) -> bool:
    """Whether each row's answer is nearly always that of the next row by value. It needs no model, and no folds."""
    known = np.flatnonzero(~np.isnan(values))
    if 2 * len(known) < len(values) or len(known) < _FEWEST_ROWS:
        return False
    order = known[np.argsort(values[known], kind="stable")]
    target = data.target[order]
    new_value = np.diff(values[order]) != 0
    # Categories have no order, so only rows of one category are compared, if those are most.
    compared = ~new_value if nominal else np.ones(len(new_value), bool)
    if compared.mean() < 0.7:
        return False
    if data.regression:
        ranks = rankdata(target)
        return bool(np.mean(np.diff(ranks)[compared] ** 2) / 2 < _SLIPS * ranks.var())
    sizes = np.bincount(target)
    if len(target) - sizes.max() < _FEWEST_IN_CLASS:
        return False
    changes = (np.diff(target) != 0) & compared
    # Even a perfect column changes class once between each two, and a wrong row makes two changes.
    borders = min(np.count_nonzero(sizes) - 1, np.count_nonzero(changes & new_value))
    return bool(changes.sum() - borders <= 2 * _SLIPS * (len(target) - sizes.max()))


def _strongest(table: pd.DataFrame, target: np.ndarray, most: int) -> pd.DataFrame:
    """The columns that go most with the target, with the mean in their missing cells."""
    table = table.loc[:, (table.count() >= 0.9 * len(table)) & (table.abs().max() < 1e100)]
    table = table.loc[:, table.std() > 0]
    table = pd.DataFrame(np.where(table.isna(), table.mean(), table), columns=table.columns)
    strength = np.abs(((table - table.mean()) / table.std()).to_numpy().T @ (target - target.mean()))
    return table.iloc[:, np.sort(np.argsort(-strength, kind="stable")[:most])]


def _sums_to_number(table: pd.DataFrame, target: np.ndarray) -> list[Suspect]:
    """The two columns whose sum or difference is the target; or, by their logarithms, whose product or ratio is."""
    table = _strongest(table, target, _MOST_SUMMED)
    tries = [(table, target, "+-")]
    if target.min() > 0:
        tries.append((np.log(table.loc[:, table.min() > 0]), np.log(target), "*/"))
    for columns, answer, signs in tries:
        if columns.shape[1] < 2:
            continue
        covariance = np.cov(np.column_stack([answer, columns]), rowvar=False)
        variance = covariance[0, 0]
        with_target = covariance[0, 1:]
        between = covariance[1:, 1:]
        for factor, sign in zip((1, -1), signs, strict=True):
            # The variance of target - a - factor * b, for every column a and every other column b.
            first = between.diagonal() - 2 * with_target
            second = between.diagonal() - 2 * factor * with_target
            left = variance + first[:, None] + second + 2 * factor * between
            np.fill_diagonal(left, np.inf)
            a, b = np.unravel_index(left.round(12).argmin(), left.shape)
            if left[a, b] <= _SAME_SUM * variance:
                return [_pair(columns.columns[a], sign, columns.columns[b])]
    return []


def _sums_to_class(table: pd.DataFrame, data: Dataset) -> list[Suspect]:
    if len(data) < _FEWEST_FOR_BANDS:
        return []  # Among so many sums, one would part a few rows by chance.
    is_commonest = data.target == np.bincount(data.target).argmax()
    table = _strongest(table, is_commonest.astype(float), _MOST_SUMMED_FOR_CLASSES)
    for (name, a), (other, b) in combinations(table.items(), 2):
        for sign, combined in (("+", a.to_numpy() + b.to_numpy()), ("-", a.to_numpy() - b.to_numpy())):
            if _predicts_alone(combined, False, data):
                return [_pair(name, sign, other)]
    return []


def _pair(first: str, sign: str, second: str) -> Suspect:
    return Suspect((first, second), f"{quote(first)} {sign} {quote(second)}")
