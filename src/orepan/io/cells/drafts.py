"""The first pass of typing: decide from a column's own cells whether it holds numbers, dates or labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from orepan.io.cells import markers
from orepan.io.cells.bounds import split_bounds
from orepan.io.cells.dates import Dates, are_day_numbers, is_date
from orepan.io.cells.decisions import Decisions
from orepan.io.cells.numbers import Numbers, is_number
from orepan.io.kinds import Kind
from orepan.io.source import Cells, CodedCells, PlainValues, TextColumn

# When words among numbers are strays, and when they make the column nominal (as in 0, 1, 2, 3+).
_FEW_NUMBERS = 10  # distinct
_STRAYS_AMONG_FEW = 0.02  # of the filled cells
_STRAYS_AMONG_MANY = 0.1
_FEW_WORDS = 3  # this many distinct words among many numbers are the file's own markers, however frequent

_SAMPLE = 200  # cells
_MANY_CELLS = 10_000  # distinct
_TRUTH_AS_NUMBER = {"true": "1", "false": "0"}


@dataclass(eq=False)
class Draft:
    """A column whose kind is decided, but whose cells are not yet converted. Its masks are of the distinct cells."""

    name: str
    cells: CodedCells
    seen_as: Numbers | Dates | None = None  # None for labels
    filled: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # neither empty nor a marker
    markers: set[str] = field(default_factory=set)  # the missing-value markers that occur in it
    sides: np.ndarray | None = None  # as `split_bounds` gives them
    plain: PlainValues | None = None  # if the column was read in bulk; `cells` is then only a sample


@dataclass(eq=False)
class Drafter:
    """Drafts the columns of one file. In its methods, `kind` is what the user or a model demands, if anything."""

    decimal: str | None  # as the user gave it
    training_decimal: str | None
    user_markers: markers.UserMarkers
    decisions: Decisions
    _of_samples: dict[Cells, Draft] = field(default_factory=dict)  # Many columns may share one.

    def draft(self, name: str, column: TextColumn, kind: str | None) -> Draft:
        """Decide what the column holds. A long one is judged on a few cells, where that is safe."""
        if isinstance(column, PlainValues) and (shortcut := self._from_plain_values(name, column, kind)):
            return shortcut
        cells = column.coded()
        if kind == Kind.NOMINAL or (kind is None and self._are_many_words(cells)):
            return Draft(name, cells)
        return self._from_cells(name, cells, kind)

    def _from_cells(self, name: str, cells: CodedCells, kind: str | None) -> Draft:
        text = cells.stripped()
        numbers = Numbers.scan(text, cells.native)
        filled, markers_seen = self._find_markers(numbers)
        as_numbers = Draft(name, cells, numbers, filled, markers_seen - {""})
        as_labels = Draft(name, cells)
        if kind == Kind.NUMERIC:
            return self._as_demanded_numbers(as_numbers, numbers)
        if kind == Kind.DATE:
            dates = Dates.scan(text, compact=True)
            if not dates.readable.any() and are_day_numbers(days := numbers.values(numbers.readable(None) & filled)):
                self.decisions.change("Numbers are read as a spreadsheet's days, so 45000 is 2023-03-15, in {}.", name)
                dates = Dates.of_day_numbers(days)
            if filled.any() and not dates.readable.any():
                self.decisions.refuse(name, cells, filled, "should hold dates, but has", "Write them as 2024-01-31.")
            return replace(as_numbers, seen_as=dates)

        if not filled.any():
            # With no numbers beside them, markers such as "none" and "-" are labels.
            all_missing = {marker.lower() for marker in markers_seen} <= markers.ALWAYS | markers.SHARED
            return as_numbers if all_missing else as_labels
        counts = cells.counts * filled
        readable = numbers.readable(self.decimal) & filled
        are_numbers = _readable_but_for_strays(counts, readable)
        # Among a few numbers, as in 0, 1, 2, >3, a bound is a category.
        if are_numbers or readable.sum() > _FEW_NUMBERS:
            as_numbers, numbers = self._with_bounds(as_numbers, numbers)
            readable = numbers.readable(self.decimal) & filled
            are_numbers = are_numbers or _readable_but_for_strays(counts, readable)
        if are_numbers:
            return as_numbers if self._are_quantities(name, numbers, readable) else as_labels

        if _sample_has_dates(text, counts):
            dates = Dates.scan(text, compact=False)
            if _readable_but_for_strays(counts, dates.readable):
                return replace(as_numbers, seen_as=dates)
        if 2 * counts[readable].sum() > counts.sum():
            self.decisions.note_many_words(name, cells, filled & ~readable)
        return as_labels

    def _as_demanded_numbers(self, draft: Draft, numbers: Numbers) -> Draft:
        """Truth values are taken as 1 and 0, as another program may have written them so."""
        if not (draft.filled & numbers.readable(self.decimal)).any():
            words = [_TRUTH_AS_NUMBER.get(cell.lower(), cell) for cell in numbers.text.tolist()]
            numbers = Numbers.scan(np.array(words, numbers.text.dtype), numbers.native)
            if (draft.filled & numbers.readable(self.decimal)).any():
                self.decisions.change("True and false are read as 1 and 0 in {}.", draft.name)
        draft, numbers = self._with_bounds(replace(draft, seen_as=numbers), numbers)
        if draft.filled.any() and not (draft.filled & numbers.readable(self.decimal)).any():
            advice = "Correct it, or leave it empty."
            self.decisions.refuse(draft.name, draft.cells, draft.filled, "should hold numbers, but has", advice)
        return draft

    def _with_bounds(self, draft: Draft, numbers: Numbers) -> tuple[Draft, Numbers]:
        """See cells such as <5 as their limits."""
        words = draft.filled & ~numbers.readable(self.decimal)
        if not words.any():
            return draft, numbers
        limits, sides = split_bounds(numbers.text, words)
        if not sides.any():
            return draft, numbers
        numbers = Numbers.scan(limits, numbers.native)
        return replace(draft, seen_as=numbers, sides=sides * numbers.readable(self.decimal)), numbers

    def _are_quantities(self, name: str, numbers: Numbers, readable: np.ndarray) -> bool:
        """Whether cells that look like numbers are so. If not, a note says why."""
        if numbers.are_codes:
            self.decisions.share("Kept as text, for their leading zeros or length: {} (--type).", name)
        elif numbers.are_versions(readable):
            self.decisions.share("Kept as text, as they tell 1.1 from 1.10: {} (--type).", name)
        elif numbers.mixes_units(readable):
            self.decisions.share("Kept as text, as they mix currencies or units: {} (--type).", name)
        else:
            return True
        return False

    def _find_markers(self, numbers: Numbers) -> tuple[np.ndarray, set[str]]:
        """Return the mask of the cells that are not missing, and the spellings of those that are."""
        text = numbers.text
        readable = numbers.readable(self.decimal)
        user = self.user_markers
        missing = (markers.AMONG_NUMBERS - user.not_missing) | user.missing
        # Only a marker of the user's can look like a number.
        suspects = np.arange(len(text)) if user.missing else np.flatnonzero(~readable)
        filled = np.ones(len(text), bool)
        filled[suspects] = [cell.lower() not in missing for cell in text[suspects].tolist()]
        if user.missing_numbers.size:  # -999 is also -999.0
            filled &= ~np.isin(numbers.values(readable), user.missing_numbers)
        return filled, set(text[~filled].tolist())

    def _from_plain_values(self, name: str, column: PlainValues, kind: str | None) -> Draft | None:
        """Keep the values that the format has read, unless an option could change them."""
        own_kind = Kind.DATE if column.values.dtype.kind == "M" else Kind.NUMERIC
        decimal = self.decimal or self.training_decimal
        mark_changed = decimal and column.mark and decimal != column.mark
        markers_changed = self.user_markers.missing or self.user_markers.not_missing
        if mark_changed or markers_changed or kind not in (None, own_kind):
            return None
        if column.sample not in self._of_samples:
            self._of_samples[column.sample] = self._from_cells(name, column.sample.coded(), own_kind)
        return replace(self._of_samples[column.sample], name=name, plain=column)

    def _are_many_words(self, cells: CodedCells) -> bool:
        """Whether there are too many distinct cells to look at each, and a sample has hardly a number or a date."""
        if len(cells.distinct) <= _MANY_CELLS:
            return False
        sample = cells[:: len(cells) // _SAMPLE].stripped()
        n_values = is_number(sample).sum() + sum(map(is_date, sample.tolist()))
        return len(sample) > _FEW_NUMBERS and 10 * n_values < len(sample)


def _sample_has_dates(text: np.ndarray, counts: np.ndarray) -> bool:
    """Whether most of an even sample of the rows are dates. Scanning every cell of a text column would be slow."""
    rows = np.arange(0, counts.sum(), max(1, counts.sum() // _SAMPLE))
    sampled, n_rows = np.unique(np.searchsorted(np.cumsum(counts), rows, side="right"), return_counts=True)
    return 2 * n_rows[list(map(is_date, text[sampled].tolist()))].sum() > len(rows)


def _readable_but_for_strays(counts: np.ndarray, readable: np.ndarray) -> bool:
    """Whether the cells that are not `readable` are mere strays, and not categories. Missing cells count no rows."""
    n_filled = counts.sum()
    n_strays = counts[~readable].sum()
    if 2 * n_strays >= n_filled:
        return False
    if n_strays <= max(1.0, _STRAYS_AMONG_FEW * n_filled):
        return True
    n_distinct = np.count_nonzero(counts[readable])
    if n_distinct <= _FEW_NUMBERS and 2 * n_distinct <= n_filled - n_strays:
        return False
    return bool(n_strays <= _STRAYS_AMONG_MANY * n_filled or np.count_nonzero(counts[~readable]) <= _FEW_WORDS)
