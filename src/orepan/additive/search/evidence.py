"""How much evidence a row is. A weight or a repeated row counts as more only where rows can be alike by chance."""

import numpy as np
import pandas as pd

from orepan.additive.base import EncodedRows
from orepan.io.source import MANY_COLUMNS

_ROWS_LOOKED_AT = 1_000
_RARELY = 0.01  # chance copies of a row


def as_evidence(rows: EncodedRows) -> tuple[EncodedRows, np.ndarray]:
    """The rows, and the number of observations that each is.

    A table of counts, such as passengers by class and sex, stays as it is. In a table of measurements, copies are
    merged, and each distinct row is one observation, whatever it weighs in the fit.
    """
    alike, _ = pd.factorize(_fingerprints(rows))
    n_distinct = alike.max() + 1
    if (n_distinct == len(rows) and (rows.weight == 1).all()) or _are_alike_by_chance(rows):
        return rows, rows.weight
    first = np.unique(alike, return_index=True)[1]
    weight = np.bincount(alike, rows.weight)
    return rows.take(first, weight / weight.mean()), np.ones(n_distinct)


def _fingerprints(rows: EncodedRows) -> np.ndarray:
    fingerprints = pd.util.hash_array(rows.target)
    for j, values in enumerate(rows.columns, 1):
        fingerprints = pd.util.hash_array(fingerprints ^ values.view(np.uint64))
        if j % MANY_COLUMNS == 0 and pd.Index(fingerprints).is_unique:
            break  # More columns cannot make rows equal.
    return fingerprints


def _are_alike_by_chance(rows: EncodedRows) -> bool:
    """Judged as if the columns were independent."""
    some = slice(None, None, 1 + len(rows) // _ROWS_LOOKED_AT)
    weight = rows.weight[some] / rows.weight[some].sum()
    copies = rows.weight.sum()
    for values in (rows.target[some], *rows.columns[:, some]):
        shares = np.bincount(pd.factorize(values, use_na_sentinel=False)[0], weight)
        copies *= shares @ shares
    return bool(copies > _RARELY)
