"""All cells of a text file or a sheet, and the sample of them on which the layout is judged."""

from dataclasses import dataclass

import numpy as np

from orepan.io.cells import markers
from orepan.io.cells.dates import is_date
from orepan.io.cells.numbers import is_number
from orepan.io.source import TEXT, Cells

MARGIN_ROWS = 50  # the header is within this many rows of the top, and the footer of the bottom
_SAMPLE_ROWS = 300
_SAMPLE_COLUMNS = 300


@dataclass(frozen=True, eq=False)
class Grid:
    """Every row of a file, including those that are not part of the table."""

    cells: Cells  # rows x columns, padded with empty text
    lines: np.ndarray  # where each row starts in the file
    line_word: str  # what messages call a row: "line" or "row"
    fields: np.ndarray | None = None  # in a text file, how many each row has


class GridSample:
    """The first non-empty rows and columns of a grid, with each cell classed as a value, a word or neither.

    A value is a number or a date. A word is any other text that is not a missing-value marker.
    """

    def __init__(self, grid: Grid, filled: np.ndarray, rows: np.ndarray) -> None:
        self.grid = grid
        self.rows = rows[:_SAMPLE_ROWS]
        self.columns = np.flatnonzero(filled[self.rows].any(axis=0))[:_SAMPLE_COLUMNS]
        self.text = self.text_of(self.rows)
        self.is_value, self.is_word = values_and_words(self.text)
        self.n_filled = (self.text != "").sum(axis=1)

        # Titles and headers are at the top, so only the later rows show what the columns hold.
        later = slice(min(len(self.rows) // 2, MARGIN_ROWS), None)
        self.is_value_column = self.is_value[later].sum(axis=0) > self.is_word[later].sum(axis=0)
        half_filled = 2 * (self.text[later] != "").sum(axis=0) >= len(self.rows[later])
        self.width = int(half_filled.sum())  # the number of cells that a data row usually fills

    def text_of(self, rows: np.ndarray) -> np.ndarray:
        """The stripped text of any rows of the grid, in the sampled columns."""
        return np.strings.strip(self.grid.cells.text[np.ix_(rows, self.columns)])


def values_and_words(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mask the cells that are numbers or dates, and those that are other text but no missing-value marker."""
    cells = text.ravel().tolist()
    is_value = is_number(np.array(cells, TEXT))
    dates = {cell for cell in set(text.ravel()[~is_value].tolist()) if is_date(cell)}
    is_value |= np.array([cell in dates for cell in cells], bool)
    is_missing = np.array([cell.lower() in markers.AMONG_NUMBERS for cell in cells], bool)
    is_word = ~is_value & ~is_missing
    return is_value.reshape(text.shape), is_word.reshape(text.shape)
