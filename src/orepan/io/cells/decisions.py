"""What typing tells the user: its notes, and its refusals."""

from typing import NoReturn

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.source import CodedCells, Note, Source

_STRAYS_SHOWN = 3
_COLUMNS_SHOWN = 4
_MARKERS_SHOWN = 8


class Decisions:
    """Collects them for one file. A mask given to it has an item for each of a column's distinct cells."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.markers: set[str] = set()
        self.lossy: set[str] = set()  # the columns whose values are not what their cells say
        self.column_notes: list[Note] = []
        self._columns_by_template: dict[str, list[str]] = {}

    def share(self, template: str, name: str) -> None:
        """Add a column to the note that lists, at `{}`, all columns with the same decision."""
        self._columns_by_template.setdefault(template, []).append(name)

    def change(self, template: str, name: str) -> None:
        """Share a decision that gives cells other values than they show."""
        self.share(template, name)
        self.lossy.add(name)

    def note_strays(self, name: str, cells: CodedCells, is_stray: np.ndarray, noun: str) -> None:
        """Note the cells that could not be converted, and so become missing."""
        if not is_stray.any():
            return
        strays = np.flatnonzero(is_stray[cells.codes])
        cells_are = f"{count(len(strays), 'cell')} {'is' if len(strays) == 1 else 'are'}"
        text = f"{quote(name)}: {cells_are} not a {noun}, and read as missing (--type):"
        example = ", ".join(self._cell_at(cells, row) for row in strays[:_STRAYS_SHOWN])
        example += ", and more." if len(strays) > _STRAYS_SHOWN else "."
        self.column_notes.append(Note(text, example, name, f"{self.source.places(strays)}."))
        self.lossy.add(name)

    def note_many_words(self, name: str, cells: CodedCells, is_word: np.ndarray) -> None:
        """Note that a column of mostly numbers is read as categories."""
        first = int(is_word[cells.codes].argmax())
        text = f"{quote(name)} has many words among its numbers, and is read as categories (--type). The first is"
        self.column_notes.append(Note(text, f"{self._cell_at(cells, first)}.", name, f"in {self.source.place(first)}."))

    def refuse(self, name: str, cells: CodedCells, offending: np.ndarray, problem: str, advice: str) -> NoReturn:
        """Raise an error that quotes the first `offending` cell."""
        first = int(offending[cells.codes].argmax())
        raise OrepanError(f"{quote(name)} {problem} {self._cell_at(cells, first)}. {advice}")

    def notes(self) -> list[Note]:
        """All notes: those about several columns first."""
        notes = []
        for template, names in self._columns_by_template.items():
            notes.append(Note(template.format(some(map(quote, names), _COLUMNS_SHOWN))))
        if self.markers:
            listed = some(map(quote, sorted(self.markers)), _MARKERS_SHOWN)
            notes.append(Note(f"Read as missing: {listed} (--not-missing)."))
        return notes + self.column_notes

    def _cell_at(self, cells: CodedCells, row: int) -> str:
        return f"{quote(cells.distinct[cells.codes[row]].as_py().strip())} in {self.source.place(row)}"
