"""Find the header row and the first data row. Rows are counted within the sample, which has no empty ones."""

import re
from itertools import pairwise

import numpy as np

from orepan.io.cells.dates import is_date
from orepan.io.cells.units import CURRENCY, MEASURE
from orepan.io.layout.grid import MARGIN_ROWS, GridSample
from orepan.io.options import ReadOptions

_MOST_TEXT_CANDIDATES = 10  # rows that may be the header of a table with only text
_MOST_UNIT_ROWS = 3
_ROWS_PER_CATEGORY = 1.5  # with fewer, a column holds names or free text
_FEW_ROWS = 10  # in so few, a category may well occur only once
_YEAR_DIGITS = 4
_EARLIEST_YEAR = 1801

_YEAR = re.compile(r"(?:19|20)\d\d")  # 1900 to 2099
_MEASUREMENT = re.compile(r"\W*\d")  # starts like <0.1
_UNIT = re.compile(rf"[(\[].*|%|{CURRENCY}|{MEASURE}")
_RULE = re.compile(r"[-=_:+ ]+")  # a line drawn under the header


def find_header(sample: GridSample, options: ReadOptions) -> tuple[int | None, int]:
    """Return the header row, or None if there is none, and the first data row."""
    # With `skip_rows`, the user has said where the table starts.
    start_is_given = options.skip_rows is not None
    candidates = [0] if start_is_given else _wide_rows(sample)
    if options.header is False:
        return None, candidates[0]

    header = _best_header(sample, candidates)
    if not options.header and not _holds_names(sample, header):
        # The best candidate is data, and so are the rows with values just above it.
        first_data = header
        while first_data and not start_is_given and sample.is_value[first_data - 1, sample.is_value_column].any():
            first_data -= 1
        return None, first_data

    first_data = header + 1
    latest_start = min(first_data + _MOST_UNIT_ROWS, len(sample.text) - 1)
    while not start_is_given and first_data < latest_start and _holds_units(sample, first_data):
        first_data += 1
    return header, first_data


def _wide_rows(sample: GridSample) -> list[int]:
    """The top rows that fill more cells than a title would, or else the first row."""
    wide = (2 * sample.n_filled > sample.width) & (sample.n_filled >= min(2, sample.width))
    return np.flatnonzero(wide[:MARGIN_ROWS]).tolist() or [0]


def _best_header(sample: GridSample, candidates: list[int]) -> int:
    """Of the rows above the data, the one with most distinct names; on a tie, the first of the last block."""
    if sample.is_value_column.any():
        candidates = _worded_rows_above_data(sample, candidates) or candidates[:1]
        # Empty rows divide the top into blocks, and the table is the last of them.
        block = np.cumsum(np.diff(sample.rows[:MARGIN_ROWS], prepend=0) > 1)
    else:
        # In a table of text, only recurring categories show where the data starts.
        ends = (n for n, row in enumerate(candidates, 1) if _repeats_categories(sample, row))
        candidates = candidates[: next(ends, _MOST_TEXT_CANDIDATES)]
        block = np.zeros(MARGIN_ROWS, int)

    def rank(row: int) -> tuple[bool, int, int, int]:
        # A blank first cell counts as a name, because a column of row labels often has none.
        names = {cell for j, cell in enumerate(sample.text[row].tolist()) if cell or j == 0}
        return not _repeats_categories(sample, row), len(names), block[row], -row

    return max(candidates, key=rank)


def _worded_rows_above_data(sample: GridSample, candidates: list[int]) -> list[int]:
    """The candidates that have mostly words in the value columns, down to the first full row that has not."""
    worded = []
    for row in candidates:
        n_words = sample.is_word[row, sample.is_value_column].sum()
        n_values = sample.is_value[row, sample.is_value_column].sum()
        if n_words > n_values:
            worded.append(row)
        elif sample.n_filled[row] >= sample.width:
            break
    return worded


def _recurrences(sample: GridSample, row: int) -> np.ndarray:
    """For each categorical column that `row` fills, whether its cell occurs again further down."""
    cells = sample.text[row]
    below = sample.text[row + 1 :]
    below = below[(below != cells).any(axis=1)]  # A repeated header must not make the header look like data.
    categorical = []
    for j in np.flatnonzero(~sample.is_value_column & (cells != "")):
        n_distinct = len(set(below[:, j].tolist()))
        if 0 < _ROWS_PER_CATEGORY * n_distinct <= len(below):
            categorical.append(j)
    return (below[:, categorical] == cells[categorical]).any(axis=0)


def _repeats_categories(sample: GridSample, row: int) -> bool:
    """Whether most of the row's categories occur again, as those of a data row do."""
    recurs = _recurrences(sample, row)
    return 2 * recurs.sum() > len(recurs)


def _holds_names(sample: GridSample, row: int) -> bool:
    """Whether the row is a header rather than data."""
    if not sample.is_value_column.any():
        return not _repeats_categories(sample, row)
    n_words = sample.is_word[row, sample.is_value_column].sum()
    values = sample.text[row, sample.is_value[row]].tolist()
    if n_words > len(values):
        # A single word among numbers may be a stray cell of a data row.
        return n_words > 1 or not _repeats_categories(sample, row)

    # Names can be numbers or dates: years, wavelengths, or 0, 1, 2.
    recurs = _recurrences(sample, row)
    if recurs.any() or len(set(values)) < len(values):
        return False
    if _are_consecutive(values):
        return True
    if not _are_sorted(values):
        return False
    has_unique_category = len(recurs) > 0
    if _are_periods(sample, row, values):
        return len(values) > 1 or is_date(values[0]) or bool(n_words) or has_unique_category
    return bool(n_words) or (has_unique_category and len(sample.text) > _FEW_ROWS)


def _are_consecutive(values: list[str]) -> bool:
    """Whether the values are three or more of 0, 1, 2 and so on, or of successive years."""
    if len(values) < 3 or not all(value.isdecimal() and len(value) <= _YEAR_DIGITS for value in values):
        return False
    numbers = list(map(int, values))
    step_by_one = all(later - earlier == 1 for earlier, later in pairwise(numbers))
    return step_by_one and (numbers[0] == 0 or numbers[0] >= _EARLIEST_YEAR)


def _are_sorted(values: list[str]) -> bool:
    """Whether the values are numbers that rise or fall, or are dates in any order."""
    try:
        numbers = [float(value.replace(",", ".")) for value in values]
    except ValueError:
        return all(map(is_date, values))
    return numbers in (sorted(numbers), sorted(numbers, reverse=True))


def _are_periods(sample: GridSample, row: int, values: list[str]) -> bool:
    """Whether the row's `values` are all dates or all years, while most values under them are not."""
    columns = sample.is_value[row]
    cells_below = sample.text[row + 1 :, columns]
    values_below = cells_below[sample.is_value[row + 1 :, columns]][:MARGIN_ROWS].tolist()
    for is_period in (is_date, _YEAR.fullmatch):
        if all(map(is_period, values)):
            n_periods_below = sum(bool(is_period(value)) for value in values_below)
            if 2 * n_periods_below < len(values_below):
                return True
    return False


def _holds_units(sample: GridSample, row: int) -> bool:
    """Whether a row under the header holds units, remarks or a ruled line rather than data."""
    if sample.is_value[row].any() or _repeats_categories(sample, row):
        return False
    if _RULE.fullmatch("".join(sample.text[row].tolist())):
        return True
    units = sample.text[row, sample.is_value_column & sample.is_word[row]].tolist()
    if sample.is_word[row, ~sample.is_value_column].any():
        # Beside other text, such as a survey's questions, repeated or measured words are data.
        all_differ = len(set(units)) == len(units) > 1
        measured = any(map(_MEASUREMENT.match, units))
        return all_differ and not measured and not _recurrences(sample, row).any()
    return len(units) > 1 or (len(units) == 1 and bool(_UNIT.fullmatch(units[0])))
