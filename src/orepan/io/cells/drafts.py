"""The first pass of typing: decide from a column's own cells whether it holds numbers, dates or labels."""

from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.cells import markers
from orepan.io.cells.dates import Dates, is_date
from orepan.io.cells.numbers import Numbers, is_number
from orepan.io.kinds import Kind
from orepan.io.options import ReadOptions
from orepan.io.source import Cells, CodedCells, Note, PlainNumbers, Source

# When words among numbers are strays, and when they make the column nominal (as in 0, 1, 2, 3+).
_FEW_NUMBERS = 10  # distinct
_STRAYS_AMONG_FEW = 0.02  # of the filled cells
_STRAYS_AMONG_MANY = 0.1
_FEW_WORDS = 3  # this many distinct words among many numbers are the file's own markers, however frequent

_DATE_SAMPLE = 200  # cells
_MOST_LABELS = 10_000
_STRAYS_SHOWN = 3
_COLUMNS_SHOWN = 4
_MARKERS_SHOWN = 8


@dataclass(eq=False)
class Draft:
    """A column whose kind is decided, but whose cells are not yet converted."""

    name: str
    text: np.ndarray
    seen_as: Numbers | Dates | None = None  # None for labels
    filled: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # neither empty nor a marker
    markers: set[str] = field(default_factory=set)  # the missing-value markers that occur in it
    # For a column that was read in bulk, `text` is only a sample or the distinct cells. One of these has every row.
    values: np.ndarray | None = None
    codes: np.ndarray | None = None


class Decisions:
    """Collects the notes of both passes, and words their refusals."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.markers: set[str] = set()
        self.lossy: set[str] = set()
        self.column_notes: list[Note] = []
        self._columns_by_template: dict[str, list[str]] = {}

    def share(self, template: str, name: str) -> None:
        """Add a column to the note that lists, at `{}`, all columns with the same decision."""
        self._columns_by_template.setdefault(template, []).append(name)

    def note_strays(self, draft: Draft, converted: np.ndarray, noun: str) -> None:
        """Note the filled cells that were not `converted`, and so become missing."""
        strays = np.flatnonzero(draft.filled & ~converted)
        if not len(strays):
            return
        cells_are = f"{count(len(strays), 'cell')} {'is' if len(strays) == 1 else 'are'}"
        text = f"{quote(draft.name)}: {cells_are} not a {noun}, and read as missing (--type):"
        example = ", ".join(self._cell_at(draft, row) for row in strays[:_STRAYS_SHOWN])
        example += ", and more." if len(strays) > _STRAYS_SHOWN else "."
        self.column_notes.append(Note(text, example, draft.name, f"{self.source.places(strays)}."))
        self.lossy.add(draft.name)

    def note_many_words(self, draft: Draft, is_word: np.ndarray) -> None:
        """Note that a column of mostly numbers is read as categories."""
        name = draft.name
        first = int(is_word.argmax())
        text = f"{quote(name)} has many words among its numbers, and is read as categories (--type). The first is"
        self.column_notes.append(Note(text, f"{self._cell_at(draft, first)}.", name, f"in {self.source.place(first)}."))

    def refuse(self, draft: Draft, offending: np.ndarray, problem: str, advice: str) -> NoReturn:
        """Raise an error that quotes the first `offending` cell."""
        raise OrepanError(f"{quote(draft.name)} {problem} {self._cell_at(draft, int(offending.argmax()))}. {advice}")

    def notes(self) -> list[Note]:
        """All notes: those about several columns first."""
        notes = []
        for template, names in self._columns_by_template.items():
            notes.append(Note(template.format(some(map(quote, names), _COLUMNS_SHOWN))))
        if self.markers:
            listed = some(map(quote, sorted(self.markers)), _MARKERS_SHOWN)
            notes.append(Note(f"Read as missing: {listed} (--not-missing)."))
        return notes + self.column_notes

    def _cell_at(self, draft: Draft, row: int) -> str:
        return f"{quote(draft.text[row])} in {self.source.place(row)}"


class UserMarkers:
    """The user's changes to the usual missing-value markers, in lower case."""

    def __init__(self, options: ReadOptions) -> None:
        self.missing = {marker.strip().lower() for marker in options.missing or ()}
        self.not_missing = {marker.strip().lower() for marker in options.not_missing or ()}
        as_numbers = pd.to_numeric(pd.Series([*self.missing], dtype=object), errors="coerce")
        self.missing_numbers = as_numbers.dropna().to_numpy(float)

    def mask(self, column: pd.Series) -> pd.Series:
        """Return a column that its format has typed, less the values that the user calls missing."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            marked = [category for category in column.cat.categories if category.lower() in self.missing]
            return column.cat.remove_categories(marked)
        if self.missing and column.dtype.kind == "f":
            return column.mask(column.isin(self.missing_numbers))
        return column


@dataclass(eq=False)
class Drafter:
    """Drafts the columns of one file. In its methods, `kind` is what the user or a model demands, if anything."""

    decimal: str | None  # as the user gave it
    training_decimal: str | None
    exact_labels: bool
    user_markers: UserMarkers
    decisions: Decisions

    def draft(self, name: str, column: Cells | CodedCells | PlainNumbers, kind: str | None) -> Draft:
        """Decide what the column holds. One that was read in bulk is judged on a few cells, where that is safe."""
        if isinstance(column, Cells):
            return self._from_cells(name, column, kind)
        if isinstance(column, PlainNumbers):
            shortcut = self._from_plain_numbers(name, column, kind)
        else:
            shortcut = self._from_distinct_cells(name, column, kind)
        return shortcut or self._from_cells(name, column.cells(), kind)

    def _from_cells(self, name: str, cells: Cells, kind: str | None) -> Draft:
        if kind == Kind.NOMINAL:
            return Draft(name, cells.text if self.exact_labels else np.strings.strip(cells.text))
        text = np.strings.strip(cells.text)
        numbers = Numbers.scan(text, cells.native)
        readable = numbers.readable(self.decimal)
        filled, markers_seen = self._find_markers(numbers, readable)
        as_numbers = Draft(name, text, numbers, filled, markers_seen - {""})
        as_labels = Draft(name, text)

        if kind == Kind.NUMERIC:
            if filled.any() and not (filled & readable).any():
                advice = "Correct it, or leave it empty."
                self.decisions.refuse(as_numbers, filled, "should hold numbers, but has", advice)
            return as_numbers
        if kind == Kind.DATE:
            dates = Dates.scan(text, compact=True)
            if filled.any() and not dates.readable.any():
                self.decisions.refuse(as_numbers, filled, "should hold dates, but has", "Write them as 2024-01-31.")
            return replace(as_numbers, seen_as=dates)

        if not filled.any():
            # With no numbers beside them, markers such as "none" and "-" are labels.
            all_missing = {marker.lower() for marker in markers_seen} <= markers.ALWAYS | markers.SHARED
            return as_numbers if all_missing else as_labels
        if _readable_but_for_strays(text[filled], readable[filled]):
            if numbers.are_codes:
                self.decisions.share("Kept as text, for their leading zeros or length: {} (--type).", name)
                return as_labels
            if numbers.mixes_units(readable & filled):
                self.decisions.share("Kept as text, as they mix currencies or units: {} (--type).", name)
                return as_labels
            return as_numbers
        if _sample_has_dates(text[filled]):
            dates = Dates.scan(text, compact=False)
            if _readable_but_for_strays(text[filled], dates.readable[filled]):
                return replace(as_numbers, seen_as=dates)
        if 2 * readable.sum() > filled.sum():
            self.decisions.note_many_words(as_labels, filled & ~readable)
        return as_labels

    def _find_markers(self, numbers: Numbers, readable: np.ndarray) -> tuple[np.ndarray, set[str]]:
        """Return the mask of the cells that are not missing, and the spellings of those that are."""
        text = numbers.text
        user = self.user_markers
        missing = (markers.AMONG_NUMBERS - user.not_missing) | user.missing
        # Only a marker of the user's can look like a number.
        suspects = np.arange(len(text)) if user.missing else np.flatnonzero(~readable)
        suspect_cells = text[suspects].tolist()
        markers_seen = {cell for cell in set(suspect_cells) if cell.lower() in missing}
        filled = np.ones(len(text), bool)
        filled[suspects] = [cell not in markers_seen for cell in suspect_cells]
        if user.missing_numbers.size:  # -999 is also -999.0
            marked = np.isin(numbers.values(readable), user.missing_numbers)
            markers_seen |= set(text[marked].tolist())
            filled &= ~marked
        return filled, markers_seen

    def _from_plain_numbers(self, name: str, column: PlainNumbers, kind: str | None) -> Draft | None:
        """Keep the numbers that the format has read, unless an option could change them."""
        decimal = self.decimal or self.training_decimal or column.mark
        markers_changed = self.user_markers.missing or self.user_markers.not_missing
        if decimal != column.mark or markers_changed or kind not in (None, Kind.NUMERIC):
            return None
        draft = self._from_cells(name, column.sample, kind)
        if isinstance(draft.seen_as, Numbers) and draft.seen_as.readable(column.mark)[draft.filled].all():
            return replace(draft, values=column.values)
        return None

    def _from_distinct_cells(self, name: str, column: CodedCells, kind: str | None) -> Draft | None:
        """Draft labels, unless the kind could depend on how often each cell occurs."""
        if kind not in (None, Kind.NOMINAL):
            return None
        text = np.strings.strip(column.distinct)
        if kind == Kind.NOMINAL or self._are_words(text):
            return Draft(name, text, codes=column.codes)
        return None

    def _are_words(self, distinct: np.ndarray) -> bool:
        """Whether no cell is a number or a date, and some cell is not missing."""
        if len(distinct) > _MOST_LABELS:
            return False
        cells = distinct.tolist()
        missing = markers.AMONG_NUMBERS | self.user_markers.missing
        if all(cell.lower() in missing for cell in cells):
            return False
        return not is_number(distinct).any() and not any(map(is_date, cells))


def _sample_has_dates(text: np.ndarray) -> bool:
    """Whether most of an even sample are dates. Scanning every cell of a text column would be slow."""
    step = max(1, len(text) // _DATE_SAMPLE)
    sample = text[::step].tolist()
    return 2 * sum(map(is_date, sample)) > len(sample)


def _readable_but_for_strays(text: np.ndarray, readable: np.ndarray) -> bool:
    """Whether the cells that are not `readable` are mere strays, and not categories."""
    n_strays = int((~readable).sum())
    if 2 * n_strays >= len(text):
        return False
    if n_strays <= max(1.0, _STRAYS_AMONG_FEW * len(text)):
        return True
    n_distinct = len(set(text[readable].tolist()))
    if n_distinct <= _FEW_NUMBERS and 2 * n_distinct <= readable.sum():
        return False
    return n_strays <= _STRAYS_AMONG_MANY * len(text) or len(set(text[~readable].tolist())) <= _FEW_WORDS
