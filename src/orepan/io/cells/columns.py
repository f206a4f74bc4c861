"""Decide what each column holds, using what the other columns reveal about the file's dialect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.cells import markers
from orepan.io.cells.dates import LAST_SHORT_YEAR, Dates, is_date
from orepan.io.cells.labels import read_labels
from orepan.io.cells.numbers import Numbers, is_number
from orepan.io.column import Column
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Cells, CodedCells, Note, PlainNumbers, Source

# When words among numbers are strays, and when they make the column nominal (as in 0, 1, 2, 3+).
_FEW_NUMBERS = 10  # distinct
# shares of the filled cells
_STRAYS_AMONG_FEW = 0.02
_STRAYS_AMONG_MANY = 0.1
_FEW_WORDS = 3  # this many distinct words among many numbers are the file's own markers, however frequent
_SAMPLE = 200
_MOST_LABELS = 10_000
_MARKS = {".": "point", ",": "comma"}
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(eq=False)
class Typed:
    """Typed columns, and the dialect that the file showed: its `decimal` mark and `date_order`."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    dialect: dict[str, str] = field(default_factory=dict)
    lossy: set[str] = field(default_factory=set)  # columns whose stray words became missing cells


@dataclass(eq=False)
class _Draft:
    name: str
    text: np.ndarray
    seen_as: Numbers | Dates | None = None  # None for labels
    filled: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    markers: set[str] = field(default_factory=set)
    whole: np.ndarray | None = None  # where `text` is not the whole column: its numbers, or its places in `text`


def type_columns(
    source: Source, options: ReadOptions, known: Mapping[str, Column], dialect: Mapping[str, str]
) -> Typed:
    """Type every column. A model's `known` columns, and its file's `dialect`, settle what this file leaves open."""
    return _Typer(source, options, known, dialect).run()


class _Typer:
    def __init__(
        self, source: Source, options: ReadOptions, known: Mapping[str, Column], dialect: Mapping[str, str]
    ) -> None:
        self.source = source
        self.options = options
        self.known = known
        self.fallback = dialect
        self.typed = Typed()
        self.extra = {marker.strip().lower() for marker in options.missing or ()}
        self.extra_numbers = (
            pd.to_numeric(pd.Series([*self.extra], dtype=object), errors="coerce").dropna().to_numpy(float)
        )
        self.exempt = {marker.strip().lower() for marker in options.not_missing or ()}
        self.marked: set[str] = set()  # the markers that were found
        self.used: dict[str, list[str]] = {}  # the columns that each sentence of a note applies to

    def run(self) -> Typed:
        drafts = []
        for name, column in zip(self.source.names, self.source.columns, strict=True):
            kind = self.known[name].kind if name in self.known else self.options.types.get(name)
            if isinstance(column, pd.Series):
                self.typed.columns[name] = column = self._without_markers(column)
                if kind in (None, kind_of(column)):
                    continue
                column = Cells.of_series(column)
            self.typed.columns[name] = None
            drafts.append(
                self._draft(name, column, kind) if isinstance(column, Cells) else self._long(name, column, kind)
            )

        numeric = [d.seen_as for d in drafts if isinstance(d.seen_as, Numbers)]
        dated = [d.seen_as for d in drafts if isinstance(d.seen_as, Dates)]
        self._learn_dialect("decimal", self.options.decimal, [numbers.decimals for numbers in numeric])
        self._learn_dialect("date_order", self.options.date_order, [dates.orders for dates in dated])
        shared = any(d.markers and d.filled.any() for d in drafts if isinstance(d.seen_as, Numbers))
        for draft in drafts:
            if isinstance(draft.seen_as, Numbers):
                column = self._numbers(draft, draft.seen_as)
                column = column if draft.whole is None else pd.Series(draft.whole, copy=False)
            elif isinstance(draft.seen_as, Dates):
                column = self._dates(draft, draft.seen_as)
            else:
                column = self._labels(draft, shared)
            self.typed.columns[draft.name] = column
            self.marked.update(draft.markers)

        general = [Note(text.format(some(map(quote, names), 4))) for text, names in self.used.items()]
        if self.marked:
            general.append(Note(f"Read as missing: {some(map(quote, sorted(self.marked)), 8)} (--not-missing)."))
        self.typed.notes[:0] = general
        return self.typed

    def _without_markers(self, column: pd.Series) -> pd.Series:
        """A typed column less the values that the user calls missing."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.remove_categories([c for c in column.cat.categories if c.lower() in self.extra])
        return column.mask(column.isin(self.extra_numbers)) if self.extra and column.dtype.kind == "f" else column

    def _learn_dialect(self, habit: str, given: str | None, proofs: list[set[str]]) -> None:
        proved = {given} if given else set().union(*proofs)
        if len(proved) == 1:
            self.typed.dialect[habit] = proved.pop()

    def _draft(self, name: str, cells: Cells, kind: str | None) -> _Draft:
        text = cells.text if self.source.exact_labels and kind == Kind.NOMINAL else np.strings.strip(cells.text)
        if kind == Kind.NOMINAL:
            return _Draft(name, text)
        numbers = Numbers.scan(text, cells.native)
        readable = numbers.readable(self.options.decimal)
        missing = (markers.AMONG_NUMBERS - self.exempt) | self.extra
        suspects = np.arange(len(text)) if self.extra else np.flatnonzero(~readable)
        found = {cell for cell in set(text[suspects].tolist()) if cell.lower() in missing}
        filled = np.ones(len(text), bool)
        filled[suspects] = [cell not in found for cell in text[suspects].tolist()]
        if self.extra_numbers.size:  # -999 is also -999.0
            values = numbers.values(readable)
            found |= set(text[marked := np.isin(values, self.extra_numbers)].tolist())
            filled &= ~marked
        draft = _Draft(name, text, numbers, filled, found - {""})
        if kind == Kind.NUMERIC:
            if (filled & ~readable).any() and not (filled & readable).any():
                self._refuse(draft, filled, "should hold numbers, but has", "Correct it, or leave it empty.")
            return draft
        if kind is None and not filled.any():
            only_markers = {marker.lower() for marker in found} <= markers.ALWAYS | markers.SHARED
            return draft if only_markers else _Draft(name, text)
        if kind is None and _mostly(text[filled], readable[filled]):
            if numbers.are_codes:
                self._use("Kept as text, for their leading zeros or length: {} (--type).", name)
            elif numbers.mixes_units(readable & filled):
                self._use("Kept as text, as they mix currencies or units: {} (--type).", name)
            else:
                return draft
            return _Draft(name, text)
        sample = text[filled][:: max(1, int(filled.sum()) // _SAMPLE)].tolist()
        if kind == Kind.DATE or 2 * sum(map(is_date, sample)) > len(sample):
            draft.seen_as = dates = Dates.scan(text, compact=kind == Kind.DATE)
            if kind == Kind.DATE and filled.any() and not dates.readable.any():
                self._refuse(draft, filled, "should hold dates, but has", "Write them as 2024-01-31.")
            if kind == Kind.DATE or _mostly(text[filled], dates.readable[filled]):
                return draft
        if 2 * readable.sum() > filled.sum():
            first = int((filled & ~readable).argmax())
            place = self.source.place(first)
            note = f"{quote(name)} has many words among its numbers, and is read as categories (--type). The first is"
            self.typed.notes.append(Note(note, f"{quote(text[first])} in {place}.", name, f"in {place}."))
        return _Draft(name, text)

    def _long(self, name: str, column: CodedCells | PlainNumbers, kind: str | None) -> _Draft:
        """Decide on a few cells, where all of them would give the same."""
        if isinstance(column, PlainNumbers):
            usual = (self.options.decimal or self.fallback.get("decimal") or column.mark) == column.mark
            if usual and kind in (None, Kind.NUMERIC) and not self.extra and not self.exempt:
                draft = self._draft(name, column.sample, kind)
                if isinstance(draft.seen_as, Numbers) and draft.seen_as.readable(column.mark)[draft.filled].all():
                    return replace(draft, whole=column.values)
        elif kind in (None, Kind.NOMINAL):
            text = np.strings.strip(column.distinct)
            cells = text[:_MOST_LABELS].tolist()
            worded = len(text) <= _MOST_LABELS and any(
                cell.lower() not in markers.AMONG_NUMBERS | self.extra for cell in cells
            )
            if kind or (worded and not is_number(text).any() and not any(map(is_date, cells))):
                return _Draft(name, text, whole=column.codes)
        return self._draft(name, column.cells(), kind)

    def _numbers(self, draft: _Draft, numbers: Numbers) -> pd.Series:
        own = numbers.decimals
        ambiguous = numbers.ambiguous & draft.filled
        decimal = self.options.decimal or (next(iter(own)) if len(own) == 1 else None)
        if not decimal and ambiguous.any():
            decimal = None if own else self._settle(numbers, ambiguous)
            if not decimal:
                way_out = "Say which mark is the decimal one: --decimal comma, or --decimal point."
                self._refuse(draft, ambiguous, "may hold decimals or thousands, as in", way_out)
            mark = numbers.forms[numbers.codes[ambiguous.argmax()]].mark
            if mark != decimal:
                self._use(f"The {_MARKS[mark]} separates thousands in {{}} (--decimal).", draft.name)
        if decimal == "," or "," in own:
            self._use("Decimal commas in {} (--decimal).", draft.name)
        if "%" in numbers.units:
            self._use("Percentages are read as shares, so 5% is 0.05, in {}.", draft.name)
        elif numbers.units == [":"]:
            self._use("Times are read as hours, so 8:30 is 8.5, in {}.", draft.name)
        elif numbers.units:
            self._use(f"Numbers are read without the unit {quote(numbers.units[0])} in {{}}.", draft.name)
        readable = numbers.readable(self.options.decimal) & draft.filled
        self._note_strays(draft, readable, "number")
        return pd.Series(numbers.values(readable, decimal or "."))

    def _settle(self, numbers: Numbers, ambiguous: np.ndarray) -> str | None:
        """The decimal mark of a column in which every cell with a mark is like 1,234."""
        mark = numbers.forms[numbers.codes[ambiguous.argmax()]].mark
        if known := self.typed.dialect.get("decimal") or self.fallback.get("decimal"):
            return known
        if mark == "." and self.source.separator != ";" and not numbers.money:
            return "."
        if numbers.groups_thousands():
            return "." if mark == "," else ","
        return "," if mark == "," and self.source.separator == ";" else None

    def _dates(self, draft: _Draft, dates: Dates) -> pd.Series:
        own = dates.orders
        order = self.options.date_order
        if not order and dates.year_may_lead:
            others = (np.isnat(dates.values(other)[dates.readable]).any() for other in ("dmy", "mdy"))
            order = "ymd" if all(others) else self.fallback.get("date_order")
            if not order:
                way_out = "Say which comes first: --date-order ymd, dmy or mdy."
                self._refuse(draft, dates.readable, "may have the year first or last, as in", way_out)
            self.typed.dialect["date_order"] = order
        if dates.short_years.any():
            self._use(
                f"Two-digit years run from {1901 + LAST_SHORT_YEAR} to {2000 + LAST_SHORT_YEAR} in {{}}.", draft.name
            )
        if not order and len(own) == 1:
            order = next(iter(own))
        elif not order and not own:
            order = self.typed.dialect.get("date_order") or self.fallback.get("date_order")
        if not order and own:
            raise OrepanError(
                f"{quote(draft.name)} has some dates with the day first and some with the month first. "
                "Correct them, or choose with --date-order dmy or mdy."
            )
        if not order and dates.ambiguous.any():
            way_out = "Say which comes first: --date-order dmy, or --date-order mdy."
            self._refuse(draft, dates.ambiguous, "may have the day or the month first, as in", way_out)
        if order and dates.ambiguous.any():
            self._use(f"Dates are read {_ORDERS[order]} in {{}} (--date-order).", draft.name)
        values = np.where(draft.filled, dates.values(order or "dmy"), np.datetime64("NaT", "us"))
        self._note_strays(draft, ~np.isnat(values), "date")
        return pd.Series(values)

    def _labels(self, draft: _Draft, shared: bool) -> pd.Series:
        missing = (markers.ALWAYS | markers.SHARED if shared else markers.ALWAYS) - self.exempt
        if known := self.known.get(draft.name):
            missing -= {category.lower() for category in known.categories}
        missing = (frozenset({""}) if self.source.exact_labels else missing | {""}) | self.extra
        merge = not (self.source.exact_labels or self.options.keep_spellings or known)
        codes, distinct = pd.factorize(draft.text.astype(object))
        column, notes = read_labels(
            draft.name, codes if draft.whole is None else codes[draft.whole], distinct, missing, merge
        )
        draft.markers = {cell for cell in distinct if cell.lower() in missing} - {""}
        self.typed.notes += notes
        return column

    def _note_strays(self, draft: _Draft, readable: np.ndarray, noun: str) -> None:
        if len(strays := np.flatnonzero(draft.filled & ~readable)):
            cells = f"{count(len(strays), 'cell')} {'is' if len(strays) == 1 else 'are'}"
            shown = [f"{quote(draft.text[row])} in {self.source.place(row)}" for row in strays[:3]]
            example = ", ".join(shown) + (", and more." if len(strays) > 3 else ".")
            text = f"{quote(draft.name)}: {cells} not a {noun}, and read as missing (--type):"
            self.typed.notes.append(Note(text, example, draft.name, f"{self.source.places(strays)}."))
            self.typed.lossy.add(draft.name)

    def _use(self, sentence: str, name: str) -> None:
        self.used.setdefault(sentence, []).append(name)

    def _refuse(self, draft: _Draft, where: np.ndarray, problem: str, way_out: str) -> NoReturn:
        row = int(where.argmax())
        raise OrepanError(
            f"{quote(draft.name)} {problem} {quote(draft.text[row])} in {self.source.place(row)}. {way_out}"
        )


def _mostly(text: np.ndarray, readable: np.ndarray) -> bool:
    """Whether the cells that are not `readable` are mere strays."""
    strays = int((~readable).sum())
    if 2 * strays >= len(text):
        return False
    if strays <= max(1.0, _STRAYS_AMONG_FEW * len(text)):
        return True
    values = len(set(text[readable].tolist()))
    if values <= _FEW_NUMBERS and 2 * values <= readable.sum():
        return False
    return strays <= _STRAYS_AMONG_MANY * len(text) or len(set(text[~readable].tolist())) <= _FEW_WORDS
