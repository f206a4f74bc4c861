"""Express numeric columns by fewer: principal components, or wavelet coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import decomposition

from orepan._settings import Setting
from orepan._threads import one_blas_thread
from orepan.data.dense import DenseEncoder
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, NUMBERS, Changes, ColumnStep, StepTable, how_many, is_count, only

_MOST_COMPONENT_COLUMNS = 5_000


class _Projection(ColumnStep):
    """Replaces several numeric columns at once. A missing cell counts as its column's mean."""

    suits = NUMBERS

    def _dense(self, rows: StepTable, chosen: list[Column], scale: bool) -> tuple[dict[str, Any], np.ndarray]:
        if not 0 < len(chosen) <= _MOST_COMPONENT_COLUMNS:
            way_out = "Put rank-columns before it." if chosen else "For categories, put one-hot before it."
            raise OrepanError(
                f"{type(self).__name__} needs 1 to {_MOST_COMPONENT_COLUMNS:,} numeric columns, "
                f"not {len(chosen):,}. {way_out}"
            )
        dense = DenseEncoder.learn(rows.X[only(chosen).names], rows.weights, scale)
        return {"columns": dense.schema.names, "dense": dense.to_state()}, dense.encode(rows.X)

    def _points(self, X: pd.DataFrame) -> np.ndarray:
        schema = only([self._column(name) for name in self.learned_["columns"]])
        return DenseEncoder.from_state(self.learned_["dense"], schema).encode(X)

    def _mixes(self) -> list[str]:
        return self.learned_["columns"]

    def _replace_columns(self, stem: str, values: np.ndarray) -> Changes:
        """The new columns take the place of the first old one, and the other old ones go."""
        first, *others = self.learned_["columns"]
        new_columns = {f"{stem}{k}": column for k, column in enumerate(values.T, 1)}
        return {first: new_columns} | {name: {} for name in others}


@dataclass(eq=False, repr=False)
class PCA(_Projection):
    """Replace numeric columns by their principal components, `pc1`, `pc2` and so on.

    Parameters
    ----------
    keep : int or float, default=0.95
        The number of components if it is an int, or the share of the variance that they must explain if it is a float.

    Attributes
    ----------
    explained_variance_ratio_ : ndarray
        Each component's share of the variance.

    Examples
    --------
    >>> import pandas as pd
    >>> PCA().fit_transform(pd.DataFrame({"cm": [100, 200, 400], "m": [1, 2, 4]})).columns.tolist()
    ['pc1']
    """

    keep: float = 0.95
    scale: bool = True

    settings = (
        Setting("keep", "A number of components, or a share of the variance.", float, 1e-6),
        Setting("scale", "Take z-scores first.", bool),
        COLUMNS,
    )

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        learned, points = self._dense(rows, chosen, self.scale)
        mean = np.average(points, axis=0, weights=rows.weights)
        weighted = (points - mean) * np.sqrt(rows.weights)[:, None]
        # The weighted rows and their mirror images have the mean 0, which scikit-learn then leaves alone.
        with one_blas_thread(), np.errstate(invalid="ignore"):
            solver = "covariance_eigh" if len(points) > points.shape[1] else "full"
            fitted = decomposition.PCA(svd_solver=solver).fit(np.vstack([weighted, -weighted]))
        shares = np.nan_to_num(fitted.explained_variance_ratio_)
        enough = 1 + int(np.searchsorted(np.cumsum(shares), self.keep - 1e-12))
        size = int(self.keep) if is_count(self.keep) else enough
        return learned | {"mean": mean, "components": fitted.components_[:size], "shares": shares[:size]}

    def _changes(self, X: pd.DataFrame) -> Changes:
        return self._replace_columns("pc", (self._points(X) - self.learned_["mean"]) @ self.learned_["components"].T)

    @property
    def explained_variance_ratio_(self) -> np.ndarray:
        return self.learned_["shares"]

    @property
    def loadings_(self) -> pd.DataFrame:
        """Components x columns."""
        names = [f"pc{k + 1}" for k in range(len(self.learned_["shares"]))]
        return pd.DataFrame(self.learned_["components"], names, self.learned_["columns"])


@dataclass(eq=False, repr=False)
class Wavelet(_Projection):
    """Take each row's numbers as a signal, and keep the strongest wavelet coefficients, `w1`, `w2` and so on.

    Parameters
    ----------
    keep : int or float, default=0.25
        The number of coefficients if it is an int, or their share of the columns if it is a float.

    Attributes
    ----------
    energy_ : float
        The share of the signals' energy that the kept coefficients hold.

    Examples
    --------
    >>> Wavelet(keep=2).fit_transform([[1, 1, 5, 5], [2, 2, 9, 9], [7, 7, 0, 0]]).shape
    (3, 2)
    """

    wavelet: str = "haar"
    keep: float = 0.25

    settings = (
        Setting("wavelet", "One of PyWavelets', such as haar, db4 or sym5.", str),
        Setting("keep", "A number of coefficients, or a share of the columns.", float, 1e-6),
        COLUMNS,
    )

    def _coefficients(self, points: np.ndarray) -> np.ndarray:
        import pywt

        name = self.wavelet.lower()
        known = pywt.wavelist(kind="discrete")
        if name not in known:
            raise OrepanError(f"There is no wavelet {quote(name)}. {suggest(name, known)}")
        return np.hstack(pywt.wavedec(points, name, mode="periodization", axis=1))

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        learned, points = self._dense(rows, chosen, scale=False)
        energy = rows.weights @ self._coefficients(points) ** 2
        strongest_first = np.argsort(-energy, kind="stable")
        kept = np.sort(strongest_first[: how_many(self.keep, len(chosen))])
        return learned | {"kept": kept, "energy": float(energy[kept].sum() / (energy.sum() or 1.0))}

    def _changes(self, X: pd.DataFrame) -> Changes:
        return self._replace_columns("w", self._coefficients(self._points(X))[:, self.learned_["kept"]])

    @property
    def energy_(self) -> float:
        return self.learned_["energy"]
