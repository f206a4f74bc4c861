"""Rows as points in a picture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from orepan.data.dense import DenseEncoder

_MOST_ROWS_FOR_PCA = 5_000


@dataclass(frozen=True)
class Projection:
    project: Callable[[pd.DataFrame], np.ndarray]
    axes: tuple[str, ...]  # their names


def plane_of(X: pd.DataFrame) -> Projection:
    """Two numeric columns as they are, and anything else by its first two principal components."""
    if [dtype.kind for dtype in X.dtypes] == ["f", "f"]:
        return Projection(lambda rows: rows.fillna(X.mean()).to_numpy(), tuple(X.columns))
    encoder = DenseEncoder.learn(X, np.ones(len(X)))
    sample = X.iloc[:: 1 + len(X) // _MOST_ROWS_FOR_PCA]
    pca = PCA(min(2, len(encoder.source)), random_state=0).fit(encoder.encode(sample))
    padding = ((0, 0), (0, 2 - pca.n_components_))  # One column gives one component.
    return Projection(
        lambda rows: np.pad(pca.transform(encoder.encode(rows)), padding), ("first component", "second component")
    )
