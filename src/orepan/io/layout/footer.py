"""Find what follows the data: remarks, or a second table. `body` holds row numbers of the grid."""

import re

import numpy as np

from orepan.errors import OrepanError
from orepan.io.layout.grid import MARGIN_ROWS, GridSample, values_and_words

_MOST_GAPS = 200  # empty rows after which a second table is looked for
_SENTENCE_WORDS = 3
_RARELY_SPACED = 0.2  # of a column's cells

_REMARK = re.compile(
    r"""
      [*\#(].*  # a footnote, a comment or an aside
    | \W{3,}    # a ruled line
    | \D+:.*    # a label, as in Source: a survey
    """,
    re.DOTALL | re.VERBOSE,
)


def remarks_start(sample: GridSample, body: np.ndarray) -> int:
    """Return the position in `body` of the remarks that end it, or its length if there are none."""
    end = len(body)
    earliest = max(1, len(body) - MARGIN_ROWS)
    while end > earliest and _ends_in_remark(sample, body[:end]):
        end -= 1
    return end


def _ends_in_remark(sample: GridSample, body: np.ndarray) -> bool:
    """Whether the last row of `body` is a remark."""
    last_row = sample.text_of(body[-1:])[0]
    cells = last_row[last_row != ""].tolist()
    # In a single column of text, a remark cannot be told from data.
    if not cells or (len(sample.columns) <= 1 and not sample.is_value_column.all()):
        return False
    is_value, is_word = values_and_words(last_row)
    reads_as_remark = _is_sentence(sample, cells[0]) or bool(_REMARK.fullmatch(cells[0]))
    after_empty_row = body[-1] - body[-2] > 1 and not is_value.any()

    fields = sample.grid.fields
    if fields is not None and fields[body[-1]] != fields[body[0]]:
        # One cell under an empty row is a footnote, however much it looks like the first column's text.
        return (reads_as_remark and not is_value.any()) or (len(cells) == 1 and (reads_as_remark or after_empty_row))

    in_value_column = sample.is_value_column[0]
    too_full = 2 * len(cells) > max(sample.width, 2) + int(in_value_column)
    if not is_word[0] or too_full or sample.width < 2:
        return False
    return in_value_column or (len(cells) == 1 and (reads_as_remark or after_empty_row))


def _is_sentence(sample: GridSample, cell: str) -> bool:
    """Whether the cell has several words, unlike most cells of the first column."""
    if len(cell.split()) < _SENTENCE_WORDS:
        return False
    spaced = np.strings.count(sample.text[:, 0], " ") > 0
    return spaced.mean() < _RARELY_SPACED


def places_after_gaps(lines: np.ndarray) -> np.ndarray:
    """Where a second table may start, among rows with these line numbers."""
    return np.flatnonzero(np.diff(lines) > 1)[:_MOST_GAPS] + 1


def refuse_second_table(sample: GridSample, body: np.ndarray, n_remarks: int) -> None:
    """Raise if an empty row is followed by names where values should be. `n_remarks` rows follow `body`."""
    for start in places_after_gaps(body):
        if start + 2 < len(body) and _starts_table(sample, body[start : start + 2]):
            grid = sample.grid
            raise OrepanError(
                f"{grid.line_word} {grid.lines[body[start]]} starts a second table. Move it, or "
                f"leave it out with --skip-last {len(body) + n_remarks - start}."
            )


def _starts_table(sample: GridSample, rows: np.ndarray) -> bool:
    """Whether one of `rows` is a header, with at most a title above it."""
    is_value, is_word = values_and_words(sample.text_of(rows))
    for values, words in zip(is_value, is_word, strict=True):
        if values.any():
            return False
        if words.sum() > 1 and words[sample.is_value_column].any():
            return True
    return False
