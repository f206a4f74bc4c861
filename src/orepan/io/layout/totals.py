"""Tell the rows that total other rows from data that is merely called Total."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from orepan.formatting import count, quote
from orepan.io.cells.numbers import Numbers
from orepan.io.layout.grid import values_and_words
from orepan.io.options import ReadOptions
from orepan.io.source import CodedCells, Note, PlainValues, Source, TextColumn

# The word for a total in English, Czech, German, Polish, Spanish, Italian and Dutch.
_SUM = r"(?:grand |sub-?)?(?:totals?|sum|celkem|součet|summe|gesamt|razem|suma|totale|totaal)"
_MEAN = "average|mean|avg"
_BARE_LABEL = re.compile(_SUM + ":?", re.IGNORECASE)
# A word for a sum or a mean within a short text, as in "North total (net)".
_LABEL = re.compile(rf"(?:.{{0,40}} )?(?:(?P<sum>{_SUM})|{_MEAN})\b.{{0,20}}", re.IGNORECASE)
_ROUNDING = 0.005  # relative: a total is often computed before its terms are rounded

_LABEL_COLUMNS = 2  # the first text columns, where the label of a total may stand
_AMOUNT_COLUMNS = 8  # the last value columns, in which a total is checked
_SEARCHED_COLUMNS = 200  # at either end
_SAMPLE_ROWS = 100
_MANY_TERMS = 8  # So many do not add up to the next row by chance.
_TOWERING = 2  # times the largest of the other rows


def without_totals(source: Source, options: ReadOptions) -> Source:
    """Drop the rows that total or average others; or, if the options keep every row, only note them."""
    assert source.lines is not None
    if options.skip_last is not None:
        return source
    columns = [column for column in source.columns if isinstance(column, TextColumn)]
    labels, amounts = _labels_and_amounts(columns)
    totals = _find_totals(labels, amounts)
    if not len(totals):
        return source

    first = int(totals[0])
    rows = count(len(totals), source.line_word)
    label = " ".join(str(column[[first]].stripped()[0]) for column in labels).strip()
    example = f"{source.line_word.capitalize()} {source.lines[first]}{label and f': {quote(label)}'}."
    if options.keeps_totals:
        return replace(source, notes=[*source.notes, Note(f"Kept {rows} that may be totals (--skip-last).", example)])
    kept = np.delete(np.arange(len(source.lines)), totals)
    notes = [*source.notes, Note(f"Skipped {rows} of totals (--skip-last 0).", example)]
    return replace(source, columns=[column[kept] for column in columns], lines=source.lines[kept], notes=notes)


def _labels_and_amounts(columns: list[TextColumn]) -> tuple[list[CodedCells], list[TextColumn]]:
    """The columns in which a total's label is sought, and those in which it is checked."""
    labels: list[TextColumn] = []
    for column in columns[:_SEARCHED_COLUMNS]:
        if len(labels) < _LABEL_COLUMNS and not _holds_values(column):
            labels.append(column)
    if not labels and not isinstance(columns[0], PlainValues):  # The label of a total may stand among numbers.
        labels = columns[:1]
    amounts: list[TextColumn] = []
    for column in reversed(columns[-_SEARCHED_COLUMNS:]):
        if len(amounts) < _AMOUNT_COLUMNS and _holds_values(column):
            amounts.append(column)
    return [column.coded() for column in labels], amounts


def _holds_values(column: TextColumn) -> bool:
    if isinstance(column, PlainValues):
        return True
    top = column[:_SAMPLE_ROWS].coded()
    is_value, is_word = values_and_words(top.stripped()[top.codes])
    return bool(is_value.sum() > is_word.sum())


def _find_totals(labels: list[CodedCells], amounts: list[TextColumn]) -> np.ndarray:
    """The positions of the total rows. A word alone is no evidence: the row's numbers must bear it out."""
    if not labels or len(labels[0]) < 2:
        return np.empty(0, np.int64)
    last = len(labels[0]) - 1
    candidates: dict[int, bool] = {}  # from a row to whether it would be a sum, or else a mean
    for column in labels:
        candidates |= _labelled_rows(column)
    last_labels = [str(column[[last]].stripped()[0]) for column in labels]
    last_says_total = any(
        _BARE_LABEL.fullmatch(text) and np.count_nonzero(column.codes == column.codes[last]) == 1
        for text, column in zip(last_labels, labels, strict=True)
    )
    last_is_unlabelled = not any(last_labels)
    if not candidates and not last_is_unlabelled:
        return np.empty(0, np.int64)

    values = np.column_stack([_values(column) for column in amounts]) if amounts else np.empty((last + 1, 0))
    totals = _rows_that_add_up(candidates, values) if candidates else set()
    # Where most rows so labelled do not add up, the label is a category, and the others add up by chance.
    if 2 * len(totals) <= len(candidates):
        totals = set()
    above = np.nan_to_num(np.delete(values[:last], [row for row in totals if row < last], axis=0), posinf=0, neginf=0)
    if (last_says_total and _sums_up(above, values[last])) or (last_is_unlabelled and _is_sum(above, values[last])):
        totals.add(last)
    return np.array(sorted(totals), np.int64)


def _labelled_rows(column: CodedCells) -> dict[int, bool]:
    """The rows whose cell has a word for a sum or a mean, and whether it is one for a sum."""
    suspects = pc.indices_nonzero(pc.match_substring_regex(column.distinct, f"{_SUM}|{_MEAN}", ignore_case=True))
    matches = map(_LABEL.fullmatch, map(str.strip, column.distinct.take(suspects).to_pylist()))
    is_sum = {code: bool(match["sum"]) for code, match in zip(suspects.to_pylist(), matches, strict=True) if match}
    if not is_sum:
        return {}
    rows = np.flatnonzero(np.isin(column.codes, list(is_sum)))
    return {row: is_sum[code] for row, code in zip(rows.tolist(), column.codes[rows].tolist(), strict=True)}


def _agrees(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.isclose(found, expected, rtol=_ROUNDING, atol=0)


def _is_sum(above: np.ndarray, row: np.ndarray) -> bool:
    """Whether a row with no label is the total. One short sum is too little: 3 may well follow 1 and 2."""
    n_terms = np.count_nonzero(above, axis=0)
    is_sum = _agrees(row, above.sum(axis=0)) & (n_terms > 1)
    is_evident = is_sum.sum() > 1 or (n_terms[is_sum] >= _MANY_TERMS).any()
    return bool(is_evident and 2 * is_sum.sum() >= np.count_nonzero(~np.isnan(row)))


def _sums_up(above: np.ndarray, row: np.ndarray) -> bool:
    """Whether a last row that says Total is one, and not a firm of that name. Some of its terms may be left out."""
    towers = np.abs(row) > _TOWERING * np.abs(above).max(axis=0, initial=0)
    n_numbers = np.count_nonzero(~np.isnan(row))
    return bool((_agrees(row, above.sum(axis=0)) & (row != 0)).any() or 2 * towers.sum() >= n_numbers)


def _rows_that_add_up(candidates: dict[int, bool], values: np.ndarray) -> set[int]:
    """The candidates that are the sum or mean of the data above them, in at least half of their numbers."""
    is_data = np.ones((len(values), 1), bool)
    is_data[list(candidates)] = False
    terms = np.where(is_data, np.nan_to_num(values, posinf=0, neginf=0), 0.0)
    sums = np.cumulative_sum(terms, axis=0, include_initial=True)
    counts = np.cumulative_sum(~np.isnan(values) & is_data, axis=0, include_initial=True)

    confirmed: set[int] = set()
    section_start = 0
    for n_seen, (row, is_sum) in enumerate(sorted(candidates.items())):
        if n_seen - len(confirmed) > _SAMPLE_ROWS:  # The label is plainly a category, such as a rating of Average.
            break
        agrees = np.zeros(values.shape[1], bool)
        # A grand total starts at the top, and a subtotal after the previous total.
        for start in {0, section_start}:
            n_terms = counts[row] - counts[start]
            expected = sums[row] - sums[start]
            if not is_sum:
                expected /= np.maximum(n_terms, 1)
            agrees |= _agrees(values[row], expected) & (n_terms > 0)
        n_numbers = (~np.isnan(values[row])).sum()
        if agrees.any() and 2 * agrees.sum() >= n_numbers:
            confirmed.add(row)
            section_start = row + 1
    return confirmed


def _values(column: TextColumn) -> np.ndarray:
    """The cells as floats, with NaN for any that is no number."""
    if isinstance(column, PlainValues):
        return column.values if column.values.dtype.kind == "f" else np.full(len(column), np.nan)
    cells = column.coded()
    numbers = Numbers.scan(cells.stripped(), cells.native)
    return numbers.values(numbers.readable(None))[cells.codes]
