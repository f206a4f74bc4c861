"""The rows that a model learns from or is scored on, with what ties them together."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.duplicates import number_duplicates
from orepan.io.values import label


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs and a target. Classes are a Categorical, and a quantity is floats.

    Rows with one value of `groups` belong together, as a patient's visits do. `time` orders the rows. Both are
    named after their columns, and have the row labels of `X`.
    """

    X: pd.DataFrame
    y: pd.Series
    regression: bool
    weight: np.ndarray | None = None
    groups: pd.Series | None = None
    time: pd.Series | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions, or where this mask is true."""
        return Dataset(
            X=self.X.iloc[rows],
            y=self.y.iloc[rows],
            regression=self.regression,
            weight=None if self.weight is None else self.weight[rows],
            groups=None if self.groups is None else self.groups.iloc[rows],
            time=None if self.time is None else self.time.iloc[rows],
        )

    def without(self, columns: Collection[str]) -> "Dataset":
        return replace(self, X=self.X.drop(columns=list(columns)))

    @property
    def classes(self) -> pd.Index:
        """Empty in regression."""
        return pd.Index([]) if self.regression else self.y.cat.categories

    @property
    def labels(self) -> list[str]:
        """The classes as text."""
        return list(map(label, self.classes))

    @cached_property
    def target(self) -> np.ndarray:
        """Each row's number, or its place in `classes`."""
        return self.y.to_numpy(float) if self.regression else self.y.cat.codes.to_numpy(np.int64)

    @cached_property
    def units(self) -> np.ndarray:
        """A number for each row, shared by the rows that are not independent: a group, or else duplicates."""
        return number_units(self.X, self.target, self.regression, self.groups)


def number_units(X: pd.DataFrame, target: np.ndarray, regression: bool, groups: Any) -> np.ndarray:
    """`Dataset.units`, counted from 0 in the order of their first rows."""
    if groups is None:
        return number_duplicates(X, target, regression)
    codes = pd.factorize(pd.Series(groups))[0]
    # A row whose group is not known stands alone.
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
