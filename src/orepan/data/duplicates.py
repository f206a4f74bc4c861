"""Tell duplicates of a row from separate cases that happen to be equal."""

import numpy as np
import pandas as pd

_SCREENED_COLUMNS = 50  # Rows that differ in so many of a wide table's columns need no look at the others.
_BEYOND_CHANCE = 10  # times the equal pairs of rows that the three finest columns would give if independent

# A row is a common case if it has this many rows and this share of its class (half of one fold in ten), and
# repeats several times as often as is usual there.
_COMMON_ROWS = 5
_COMMON_SHARE = 0.05
_COMMON_FACTOR = 4
_FEWEST_DISTINCT = 5  # in a class with fewer distinct rows, no number of repeats is usual


def number_duplicates(X: pd.DataFrame, target: np.ndarray, regression: bool) -> np.ndarray:
    """A number for each row, shared by its duplicates, and counted from 0 in the order of their first rows.

    Equal rows are separate cases where tomorrow's rows will equal them too: in a table whose columns have few
    values, and where one row is very common, such as a row of zeros. Held out together, a common row would be
    missing from training and would fill its fold.
    """
    alone = np.arange(len(X))
    some_columns = X.iloc[:, :: X.shape[1] // _SCREENED_COLUMNS + 1]
    if some_columns.shape != X.shape and pd.util.hash_pandas_object(some_columns, index=False).is_unique:
        return alone
    whole_rows = pd.concat([X.reset_index(drop=True), pd.Series(target)], axis=1)
    equal = pd.factorize(pd.util.hash_pandas_object(whole_rows, index=False))[0]
    if equal.max() + 1 == len(X):
        return alone
    label = np.zeros(len(X), np.int64) if regression else target.astype(np.int64)
    common = _common_cases(equal, label)[equal]
    numbers = pd.factorize(np.where(common, -1 - alone, equal))[0]
    sizes = np.bincount(numbers)
    return numbers if _whole_table_repeats(sizes) or _beyond_chance(X[~common], sizes) else alone


def _common_cases(equal: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For each set of equal rows, whether it is a common case of its class."""
    sizes = np.bincount(equal)
    class_of = np.empty(len(sizes), np.int64)
    class_of[equal] = label
    common = (sizes >= _COMMON_ROWS) & (sizes > _COMMON_SHARE * np.bincount(label)[class_of])
    for own in np.unique(class_of[common]):
        in_class = class_of == own
        # Where a whole class was oversampled, every row of it repeats alike, and those are duplicates.
        if in_class.sum() >= _FEWEST_DISTINCT:
            common[in_class] &= sizes[in_class] > _COMMON_FACTOR * np.median(sizes[in_class])
    return common


def _whole_table_repeats(sizes: np.ndarray) -> bool:
    many_distinct = len(sizes) > max(sizes.sum() / 10, 10)
    return bool(many_distinct and np.median(sizes) == sizes.min() > 1)


def _beyond_chance(X: pd.DataFrame, sizes: np.ndarray) -> bool:
    collision_rates = sorted(_collision_rate(values) for _, values in X.items())
    pairs_by_chance = len(X) * (len(X) - 1) * np.prod(collision_rates[:3])
    return bool(sizes @ (sizes - 1.0) > _BEYOND_CHANCE * pairs_by_chance)


def _collision_rate(values: pd.Series) -> float:
    """The probability that two rows have the same value."""
    shares = np.bincount(pd.factorize(values.array, use_na_sentinel=False)[0]) / max(len(values), 1)
    return float(shares @ shares)
