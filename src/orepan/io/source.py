"""A table as a format hands it over: named columns, before their cells are typed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.dtypes import StringDType

from orepan.errors import OrepanError
from orepan.io.stored import Stored
from orepan.io.values import cell_text

TEXT = StringDType()

MOST_BYTES = 2**31
MOST_CELLS = 200_000_000
MOST_COLUMNS = 100_000
MANY_COLUMNS = 200  # With more, what is done for each column in Python costs more than the work on its cells.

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
    objects: np.ndarray | None = None  # the values that the text was made from

    @classmethod
    def of(cls, values: np.ndarray) -> "Cells":
        """From an array of Python objects, with None for a missing cell."""
        flat = values.ravel().tolist()
        # Most cells are text already, and are spared the call.
        text = [value if type(value) is str else cell_text(value) for value in flat]
        native = np.array([type(value) in (int, float) for value in flat], bool)
        return cls(np.array(text, TEXT).reshape(values.shape), native.reshape(values.shape), values)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, index: Any) -> "Cells":
        native = None if self.native is None else self.native[index]
        objects = None if self.objects is None else self.objects[index]
        return Cells(self.text[index], native, objects)

    @property
    def stored_as_text(self) -> bool:
        """Whether the format has a type for numbers, and no cell has it."""
        return self.objects is not None and {int, float}.isdisjoint(map(type, self.objects))

    def stored_values(self) -> np.ndarray:
        """The `objects`, with None for an empty cell."""
        assert self.objects is not None
        values = self.objects.copy()
        values[self.text == ""] = None
        return values

    def coded(self) -> "CodedCells":
        return CodedCells.of(pa.array(self.text.tolist(), pa.large_string()), self.native)


@dataclass(frozen=True, eq=False)
class CodedCells:
    """A column of text, as its `distinct` cells and each row's index among them."""

    codes: np.ndarray
    distinct: pa.Array
    native: np.ndarray | None = None  # as in `Cells`, for each distinct cell

    @classmethod
    def of(cls, text: pa.Array | pa.ChunkedArray, native: np.ndarray | None = None) -> "CodedCells":
        """From Arrow text with no nulls."""
        chunks = pa.chunked_array([text] if isinstance(text, pa.Array) else text).dictionary_encode().chunks
        codes = np.concatenate([chunk.indices for chunk in chunks])
        distinct = chunks[-1].dictionary  # The chunks share it.
        if native is None or not native.any():
            return cls(codes, distinct)
        # The number 1.234 and the text "1.234" may differ in value, so they get two codes.
        codes, pairs = pd.factorize(2 * codes.astype(np.int64) + native)
        return cls(codes, distinct.take(pairs // 2), native=pairs % 2 == 1)

    @classmethod
    def of_series(cls, values: pd.Series) -> "CodedCells":
        """From a frame's text, or from a typed column that is to be read as another kind."""
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        cells = Cells.of(pd.Series(distinct).astype(object).to_numpy(na_value=None)).coded()
        return replace(cells, codes=cells.codes[codes])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "CodedCells":
        codes, used = pd.factorize(self.codes[rows])
        return CodedCells(codes, self.distinct.take(used), None if self.native is None else self.native[used])

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows that have each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    def coded(self) -> "CodedCells":
        return self

    def stripped(self) -> np.ndarray:
        """The distinct cells, without the spaces around them."""
        return np.strings.strip(np.array(self.distinct.to_pylist(), TEXT))


@dataclass(frozen=True, eq=False)
class PlainValues:
    """A long column of text that a format has already read as ISO dates, or as numbers under the decimal `mark`."""

    values: np.ndarray
    mark: str  # only a guess; empty if no cell can have one
    sample: Cells  # some of its cells, with every marker of a missing one
    coded: Callable[[], CodedCells]  # all of them, which is slow

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "PlainValues":
        return replace(self, values=self.values[rows], coded=lambda: self.coded()[rows])


TextColumn: TypeAlias = Cells | CodedCells | PlainValues
SourceColumn: TypeAlias = TextColumn | Stored | pd.Series  # The last two are typed by their format.


@dataclass(eq=False)
class Source:
    """The columns of a file, and what is known of how it was written."""

    names: list[str]
    columns: list[SourceColumn]
    lines: np.ndarray | None = None  # where each row is in the file
    line_word: str = "line"
    notes: list[Note] = field(default_factory=list)
    separator: str | None = None
    encoding: str | None = None
    exact_labels: bool = False  # text is data, never a marker or a misspelling
    headerless: bool = False
    part: str | None = None  # the sheet, table or member that was read, where a file has such
    first_row: int = 0  # where this part of a table starts
    files: Sequence[tuple[str, "Source"]] = ()  # if it is several, each one's name and places

    @property
    def is_sheet(self) -> bool:
        return self.line_word == "row"

    def place(self, row: int) -> str:
        """A row, counted from 0, as its owner would look for it."""
        for name, file in reversed(self.files):
            if row >= file.first_row:
                return f"{replace(file, first_row=0).place(row - file.first_row)} of {name}"
        where = "" if self.lines is None else f" ({self.line_word} {self.lines[row]})"
        return f"data row {self.first_row + row + 1}{where}"

    def places(self, rows: Any) -> str:
        """The first few of these rows."""
        listed = ", ".join(map(self.place, rows[:_MOST_PLACES]))
        return f"{listed}, and more" if len(rows) > _MOST_PLACES else listed


class TooLarge(OrepanError):
    """The table is over a limit."""


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is over the limits."""
    if n_columns > MOST_COLUMNS:
        raise TooLarge(f"it has {n_columns:,} columns, over the limit of {MOST_COLUMNS:,}. Keep fewer.")
    if n_rows * n_columns > MOST_CELLS:
        raise TooLarge(f"it has over {MOST_CELLS:,} cells, which is the limit. Take a sample of its rows.")


def check_unpacked_size(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise TooLarge(f"it unpacks to over {MOST_BYTES >> 30} GB, which is the limit. Take a sample of its rows.")
