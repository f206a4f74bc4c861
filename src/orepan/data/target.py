"""Check and encode the target and the weights that `fit` is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.frames import as_series

MOST_CLASSES = 1_000
LEAST_MEAN_WEIGHT = 0.1
_LEAST_TOTAL_WEIGHT = 1.5  # Weights that add up to 1 are shares, and not counts of rows.
_WEIGHT_LIMIT = 1e15
_TARGET_LIMIT = 1e100
_MANY_WHOLE_NUMBERS = 50


@dataclass(frozen=True, eq=False)
class Target:
    """An encoded target. It has `classes` only for classification."""

    name: str
    values: np.ndarray  # numbers, or indices into `classes`
    classes: np.ndarray | None = None  # in the order that breaks ties
    n_declared: int = 0  # the classes, used or not


def check_target(y: Any, n_rows: int) -> pd.Series:
    """Return `y` as a Series of `n_rows` values, none of them missing or infinite."""
    if y is None:
        raise OrepanError("fit requires y to be passed, but the target y is None.")
    series = as_series(y)
    if series is None:
        series = _series_from_array(y)
    if len(series) != n_rows:
        raise OrepanError(f"X has {n_rows:,} rows and y has {len(series):,}: they must be as many.")
    invalid = series.isna()
    if series.dtype.kind == "f":
        invalid = invalid | np.isinf(series)
    if invalid.any():
        row = series.index[np.asarray(invalid).argmax()]
        raise OrepanError(f"The target y is NaN or infinite at row {row}. Drop such rows.")
    return series


def _series_from_array(y: Any) -> pd.Series:
    try:
        array = column_or_1d(np.asarray(y), warn=True)
    except ValueError as error:
        raise OrepanError(str(error)) from None
    if array.dtype.kind == "U" and not isinstance(y, np.ndarray):  # A NaN in a list of text became 'nan'.
        array = np.asarray(y, object).ravel()
    return pd.Series(array, dtype=object if array.dtype.kind in "OU" else None)


def is_quantity(y: pd.Series) -> bool:
    """Whether a target of numbers, given in Python without a task, is too fine or too varied to be classes."""
    has_fractions = (y % 1).any()
    most_classes = max(_MANY_WHOLE_NUMBERS, len(y) ** 0.5)
    return bool(has_fractions or y.nunique() > most_classes)


def encode_numbers(y: pd.Series) -> Target:
    """Encode a regression target as floats."""
    try:
        values = y.to_numpy(dtype=float)
    except (TypeError, ValueError):
        raise OrepanError("Regression needs a target of numbers. Use a classifier for labels.") from None
    if not np.abs(values).max() < _TARGET_LIMIT:
        raise OrepanError("The target holds values of 1e100 or more, whose squares overflow. Rescale it.")
    return Target(_name(y), values)


def encode_classes(y: pd.Series) -> Target:
    """Encode a classification target. Classes come in a Categorical's order, or else sorted."""
    declared = isinstance(y.dtype, pd.CategoricalDtype)
    codes, classes = pd.factorize(y, sort=declared)
    classes = np.asarray(classes)
    if classes.dtype == object and not isinstance(classes[0], str):
        # Numbers that came as Python objects get a numeric type, so that the next check sees them.
        classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and not declared and (classes % 1).any():
        raise OrepanError("Unknown label type: the target is continuous. Use a regressor, or make it categorical.")
    if len(classes) > MOST_CLASSES:
        raise OrepanError(
            f"The target {quote(_name(y))} has {len(classes):,} classes, over the limit of {MOST_CLASSES:,}. "
            "Choose another target, or group its values."
        )
    try:
        order = np.argsort(classes)
    except TypeError:
        raise OrepanError("Unknown label type: the target mixes text and numbers. Make it all text.") from None
    if declared:
        return Target(_name(y), codes, classes, len(y.dtype.categories))
    rank = np.argsort(order)
    return Target(_name(y), rank[codes], classes[order], len(classes))


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return a new array with a weight for each row. Weights are counts of rows, so their scale matters."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weight = np.array(np.asarray(sample_weight), dtype=float)
    except (TypeError, ValueError):
        raise OrepanError("Sample weights must be numbers.") from None
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise OrepanError(f"sample_weight has the shape {weight.shape}, but there are {n_rows:,} rows.")
    if not ((weight >= 0) & (weight < _WEIGHT_LIMIT)).all():
        raise OrepanError("Sample weights are counts of rows: none may be negative, missing, or 1e15 or more.")
    used = weight[weight > 0]
    if not len(used):
        raise OrepanError("All sample weights are zero.")
    if used.mean() < LEAST_MEAN_WEIGHT or (len(used) > 1 and used.sum() < _LEAST_TOTAL_WEIGHT):
        raise OrepanError(
            f"Sample weights are counts of rows, and these average {used.mean():.3g}. Scale them to a mean of 1."
        )
    return weight


def _name(y: pd.Series) -> str:
    return y.name if isinstance(y.name, str) else "y"
