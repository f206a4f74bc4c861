"""Tell the rows that total other rows from data that is merely called Total."""

import re

import numpy as np
import pandas as pd

from orepan.io.cells.numbers import Numbers
from orepan.io.source import Cells

# The word for a total in English, Czech, German, Polish, Spanish, Italian and Dutch.
_SUM = r"(?:grand |sub-?)?(?:totals?|sum|celkem|součet|summe|gesamt|razem|suma|totale|totaal)"
_BARE_LABEL = re.compile(_SUM + ":?", re.IGNORECASE)
# A word for a sum or a mean within a short text, as in "North total (net)".
_LABEL = re.compile(rf"(?:.{{0,40}} )?(?:(?P<sum>{_SUM})|average|mean|avg)\b.{{0,20}}", re.IGNORECASE)
_ROUNDING = 0.005  # relative: a total is often computed before its terms are rounded


def find_totals(labels: list[np.ndarray], amounts: list[Cells]) -> np.ndarray:
    """Return the positions of total rows, given some of a table's text columns and of its numeric ones.

    A row so labelled must add up. So must a last row with no label; a last row that just says Total need not.
    """
    n_rows = len(labels[0]) if labels else 0
    candidates: dict[int, bool] = {}  # from a row to whether it would be a sum, or else a mean
    totals = set()
    for text in labels:
        codes, distinct = pd.factorize(np.strings.strip(text).astype(object))
        is_sum = {code: bool(match["sum"]) for code, match in enumerate(map(_LABEL.fullmatch, distinct)) if match}
        for row in np.flatnonzero(np.isin(codes, list(is_sum))):
            candidates[int(row)] = is_sum[codes[row]]
        if n_rows > 1 and _BARE_LABEL.fullmatch(distinct[codes[-1]]) and (codes == codes[-1]).sum() == 1:
            totals.add(n_rows - 1)
    if n_rows > 2 and not any(text[-1].strip() for text in labels):
        candidates[n_rows - 1] = True

    if candidates and amounts:
        confirmed = _rows_that_add_up(candidates, np.column_stack([_values(cells) for cells in amounts]))
        # Where most rows so labelled do not add up, the label is a category, and the others add up by chance.
        if 2 * len(confirmed) > len(candidates):
            totals |= confirmed
    return np.array(sorted(totals), np.int64)


def _rows_that_add_up(candidates: dict[int, bool], values: np.ndarray) -> set[int]:
    """The candidates that are the sum or mean of the data above them, in at least half of their numbers."""
    is_data = np.ones((len(values), 1), bool)
    is_data[list(candidates)] = False
    terms = np.where(is_data, np.nan_to_num(values, posinf=0, neginf=0), 0.0)
    sums = np.cumulative_sum(terms, axis=0, include_initial=True)
    counts = np.cumulative_sum(~np.isnan(values) & is_data, axis=0, include_initial=True)

    confirmed = set()
    section_start = 0
    for row, is_sum in sorted(candidates.items()):
        agrees = np.zeros(values.shape[1], bool)
        # A grand total starts at the top, and a subtotal after the previous total.
        for start in {0, section_start}:
            n_terms = counts[row] - counts[start]
            expected = sums[row] - sums[start]
            if not is_sum:
                expected /= np.maximum(n_terms, 1)
            agrees |= np.isclose(values[row], expected, rtol=_ROUNDING, atol=0) & (n_terms > 0)
        n_numbers = (~np.isnan(values[row])).sum()
        if agrees.any() and 2 * agrees.sum() >= n_numbers:
            confirmed.add(row)
            section_start = row + 1
    return confirmed


def may_be_total(text: str) -> bool:
    """Whether a cell could label a sum or a mean."""
    return bool(_LABEL.fullmatch(text))


def _values(cells: Cells) -> np.ndarray:
    """The cells as floats, with NaN for any that is no number."""
    numbers = Numbers.scan(np.strings.strip(cells.text), cells.native)
    return numbers.values(numbers.readable(None))
