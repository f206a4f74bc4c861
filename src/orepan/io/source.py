"""A table as a format hands it over: named columns, before their cells are typed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from orepan.errors import OrepanError
from orepan.io.values import label

TEXT = StringDType()

MOST_BYTES = 2**31
MOST_CELLS = 200_000_000
MOST_COLUMNS = 100_000

_MOST_PLACES = 5


@dataclass(frozen=True)
class Note:
    """A decision that was made for the user, and how to override it.

    The `example` quotes the file, so a report shows it only if the note's `column` is in use. A stray cell may hold
    anything, so a note about one has `places`, which reports show instead.
    """

    text: str
    example: str = ""
    column: str | None = None
    places: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.example}".rstrip()


@dataclass(frozen=True, eq=False)
class Cells:
    """Untyped cells as text. A `native` cell was stored as a number, so it has a decimal point."""

    text: np.ndarray
    native: np.ndarray | None = None

    @classmethod
    def of(cls, values: np.ndarray) -> "Cells":
        """From an array of Python objects, with None for a missing cell."""
        flat = values.ravel().tolist()
        # Most cells are text already, and are spared the call.
        text = [value if type(value) is str else _text_of(value) for value in flat]
        native = np.array([type(value) in (int, float) for value in flat], bool)
        return cls(np.array(text, TEXT).reshape(values.shape), native.reshape(values.shape))

    @classmethod
    def of_series(cls, values: pd.Series) -> "Cells":
        """From a typed column that is to be read as another kind."""
        return cls.of(values.astype(object).to_numpy(na_value=None))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, index: Any) -> "Cells":
        native = None if self.native is None else self.native[index]
        return Cells(self.text[index], native)


def _text_of(value: object) -> str:
    return "" if value is None else label(value)


@dataclass(frozen=True, eq=False)
class CodedCells:
    """A long column of text, as its `distinct` cells and each row's index among them."""

    codes: np.ndarray
    distinct: np.ndarray

    def cells(self) -> Cells:
        return Cells(self.distinct[self.codes])


@dataclass(frozen=True, eq=False)
class PlainNumbers:
    """A long column that a format has already read as numbers, under the decimal `mark`."""

    values: np.ndarray
    mark: str
    sample: Cells  # some of its cells, with every marker of a missing one
    cells: Callable[[], Cells]  # all of them, which is slow


@dataclass(eq=False)
class Source:
    """The columns of a file, and what is known of how it was written."""

    names: list[str]
    columns: list[Cells | CodedCells | PlainNumbers | pd.Series]  # a Series is typed by its format
    lines: np.ndarray | None = None  # where each row is in the file
    line_word: str = "line"
    notes: list[Note] = field(default_factory=list)
    separator: str | None = None
    encoding: str | None = None
    exact_labels: bool = False  # text is data, never a marker or a misspelling
    headerless: bool = False
    first_row: int = 0  # where this part of a table starts

    def place(self, row: int) -> str:
        """A row, counted from 0, as its owner would look for it."""
        where = "" if self.lines is None else f" ({self.line_word} {self.lines[row]})"
        return f"data row {self.first_row + row + 1}{where}"

    def places(self, rows: Any) -> str:
        """The first few of these rows."""
        listed = ", ".join(map(self.place, rows[:_MOST_PLACES]))
        return f"{listed}, and more" if len(rows) > _MOST_PLACES else listed


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is over the limits."""
    if n_columns > MOST_COLUMNS:
        raise OrepanError(f"it has {n_columns:,} columns, over the limit of {MOST_COLUMNS:,}. Keep fewer.")
    if n_rows * n_columns > MOST_CELLS:
        raise OrepanError(f"it has over {MOST_CELLS:,} cells, which is the limit. Take a sample of its rows.")


def categorical(labels: np.ndarray, missing: np.ndarray) -> pd.Series:
    """Labels as a Categorical whose categories are sorted."""
    labels = labels.astype(object)
    labels[missing] = None
    codes, categories = pd.factorize(labels, sort=True)
    return pd.Series(pd.Categorical.from_codes(codes, categories.tolist()))
