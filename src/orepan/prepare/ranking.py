"""How much each column, on its own, says about the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from orepan.prepare import cuts
from orepan.trees.inspection import criteria

_TARGET_BINS = 5
_PLAIN_BINS = 4
# the sample that cuts are found on, and the places that are tried
_CUT_ROWS = 20_000
_MOST_PLACES = 500


@dataclass(frozen=True)
class Association:
    chi2: float
    dof: int
    p_value: float
    gain: float
    gain_ratio: float


def classes_of(y: pd.Series, has_classes: bool) -> np.ndarray:
    """Each row's class, or -1. A quantity is cut into five equal parts."""
    if has_classes:
        codes = y.array.codes if isinstance(y.dtype, pd.CategoricalDtype) else pd.factorize(y)[0]
        return codes.astype(np.int64)
    values = y.to_numpy(float)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    bounds = distinct[cuts.equal_frequency(counts, _TARGET_BINS)]
    return np.where(np.isnan(values), -1, np.searchsorted(bounds, values, "right"))


def cuts_against(values: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """By MDL; or where that finds nothing, into quarters, so that weak columns can be told apart too."""
    if len(values) > _CUT_ROWS:
        sample = np.random.default_rng(0).integers(len(values), size=_CUT_ROWS)
        values = values[sample]
        label = label[sample]
        weight = weight[sample]
    distinct, counts = cuts.tally(values, label, weight)
    if len(distinct) > _MOST_PLACES:
        starts = np.linspace(0, len(distinct), _MOST_PLACES, endpoint=False).astype(np.int64)
        distinct = distinct[starts]
        counts = np.add.reduceat(counts, starts)
    return distinct[cuts.mdl(counts) or cuts.equal_frequency(counts.sum(axis=1), _PLAIN_BINS)]


def associate(values: np.ndarray, nominal: bool, label: np.ndarray, weight: np.ndarray) -> Association:
    """Of encoded values with classes. Missing counts as a value."""
    group = values if nominal else np.searchsorted(cuts_against(values, label, weight), values, "right")
    group = np.where(np.isnan(values), 0, group + 1).astype(np.int64)
    n_classes = int(label.max()) + 1
    counts = np.bincount(group * n_classes + label, weight, (group.max() + 1) * n_classes)
    return association_in(counts.reshape(-1, n_classes))


def association_in(counts: np.ndarray) -> Association:
    """Of a table of values x classes."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(float)
    chi2 = float(cuts.chi_square(counts))
    dof = (len(counts) - 1) * (counts.shape[1] - 1)
    gain = max(float(criteria.gain(counts)), 0.0)
    split_information = float(criteria.entropy(counts.sum(axis=1)))
    p_value = float(stats.chi2.sf(chi2, dof)) if dof else 1.0
    gain_ratio = gain / split_information if split_information else 0.0
    return Association(chi2, dof, p_value, gain, gain_ratio)
