"""Tell the rows that total other rows from data that is merely called Total."""

import re

import numpy as np
import pandas as pd

from orepan.io.cells.numbers import Numbers
from orepan.io.source import Cells

_SUM = r"(?:grand |sub-?)?(?:totals?|sum|celkem|součet|summe|gesamt|razem|suma|totale|totaal)"
_CERTAIN = re.compile(_SUM + ":?", re.IGNORECASE)
_LABEL = re.compile(rf"(?:.{{0,40}} )?(?:(?P<sum>{_SUM})|average|mean|avg)\b.{{0,20}}", re.IGNORECASE)
_ROUNDING = 0.005


def find_totals(labels: list[np.ndarray], amounts: list[Cells]) -> np.ndarray:
    """The places of total rows, given some of a table's text columns and its numeric ones.

    A row so labelled must add up. So must a last row with no label; a last row that just says Total need not.
    """
    n = len(labels[0]) if labels else 0
    suspects: dict[int, bool] = {}  # from a row to whether it would be a sum, or else a mean
    certain = set()
    for text in labels:
        codes, distinct = pd.factorize(np.strings.strip(text).astype(object))
        found = {code: label for code, cell in enumerate(distinct) if (label := _LABEL.fullmatch(cell))}
        suspects |= {int(row): bool(found[codes[row]]["sum"]) for row in np.flatnonzero(np.isin(codes, list(found)))}
        if n > 1 and _CERTAIN.fullmatch(distinct[codes[-1]]) and (codes == codes[-1]).sum() == 1:
            certain.add(n - 1)
    if n > 2 and not any(text[-1].strip() for text in labels):
        suspects[n - 1] = True
    if not suspects or not amounts:
        return np.array(sorted(certain), np.int64)

    values = np.column_stack([_values(cells) for cells in amounts])
    plain = np.ones(n, bool)
    plain[list(suspects)] = False
    sums = np.cumulative_sum(np.nan_to_num(values, posinf=0, neginf=0) * plain[:, None], axis=0, include_initial=True)
    counts = np.cumulative_sum(~np.isnan(values) & plain[:, None], axis=0, include_initial=True)
    totals = set()
    start = 0
    for row in sorted(suspects):
        agrees = np.zeros(len(amounts), bool)
        for first in {0, start}:
            terms = counts[row] - counts[first]
            expected = (sums[row] - sums[first]) / (1 if suspects[row] else np.maximum(terms, 1))
            agrees |= np.isclose(values[row], expected, rtol=_ROUNDING, atol=0) & (terms > 0)
        if agrees.any() and 2 * agrees.sum() >= (~np.isnan(values[row])).sum():
            totals.add(row)
            start = row + 1
    # Where most rows so labelled do not add up, the label is a category, and the others add up by chance.
    return np.array(sorted(certain | (totals if 2 * len(totals) > len(suspects) else set())), np.int64)


def may_be_total(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def _values(cells: Cells) -> np.ndarray:
    numbers = Numbers.scan(np.strings.strip(cells.text), cells.native)
    return numbers.values(numbers.readable(None))
