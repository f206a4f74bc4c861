"""Type a file's columns, using what each reveals about the file's dialect to convert the others.

The first pass, in `drafts`, decides each column's kind. The second, here, converts the cells: only then is it known
whether another column proves what 1,234 or 01/02/2024 means.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.cells import markers
from orepan.io.cells.bounds import beyond_limits
from orepan.io.cells.dates import LAST_SHORT_YEAR, Dates, are_day_numbers
from orepan.io.cells.decisions import Decisions
from orepan.io.cells.drafts import Draft, Drafter
from orepan.io.cells.labels import Labeller
from orepan.io.cells.numbers import Numbers
from orepan.io.cells.scales import Rescaler, Scale
from orepan.io.cells.units import CLOCK, PERCENT, SECONDS
from orepan.io.column import Column
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import CodedCells, Note, Source
from orepan.io.stored import Stored

_FEW_VALUES = 10
_MARK_NAMES = {".": "point", ",": "comma"}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(eq=False)
class Typed:
    """Typed columns, and the dialect that the file showed: its `decimal` mark, `date_order` and columns' scales."""

    columns: dict[str, pd.Series | np.ndarray]
    notes: list[Note]
    dialect: dict[str, str]
    lossy: set[str]  # columns whose values are not what their cells say


def type_columns(
    source: Source, options: ReadOptions, known: Mapping[str, Column], dialect: Mapping[str, str]
) -> Typed:
    """Type every column. A model's `known` columns, and its file's `dialect`, settle what this file leaves open."""
    return _Typer(source, options, known, dialect).run()


def _settled(given: str | None, proved_by_column: list[set[str]]) -> str | None:
    """What the user gave, or else what the columns prove if they agree."""
    proved = {given} if given else set().union(*proved_by_column)
    return proved.pop() if len(proved) == 1 else None


def _decimals_of(drafts: list[Draft]) -> list[set[str]]:
    return [draft.seen_as.decimals for draft in drafts if isinstance(draft.seen_as, Numbers)]


class _Typer:
    def __init__(
        self, source: Source, options: ReadOptions, known: Mapping[str, Column], training_dialect: Mapping[str, str]
    ) -> None:
        self.source = source
        self.options = options
        self.known = known
        self.training_dialect = training_dialect
        self.dialect: dict[str, str] = {}
        self.user_markers = markers.UserMarkers(options)
        self.decisions = Decisions(source)

    def run(self) -> Typed:
        columns, drafts = self._first_pass()
        orders = [draft.seen_as.orders for draft in drafts if isinstance(draft.seen_as, Dates)]
        self._learn_dialect("decimal", self.options.decimal, _decimals_of(drafts))
        self._learn_dialect("date_order", self.options.date_order, orders)

        labeller = self._labeller(drafts)
        for draft in drafts:
            if isinstance(draft.seen_as, Numbers):
                columns[draft.name] = self._numbers(draft, draft.seen_as)
            elif isinstance(draft.seen_as, Dates):
                columns[draft.name] = self._dates(draft, draft.seen_as)
            else:
                columns[draft.name] = labeller.read(draft.name, draft.cells, self.known.get(draft.name))
            self.decisions.markers |= draft.markers
        in_file_order = {name: columns[name] for name in self.source.names}
        return Typed(in_file_order, self.decisions.notes(), self.dialect, self.decisions.lossy)

    def _first_pass(self) -> tuple[dict[str, pd.Series], list[Draft]]:
        """Return the columns that their format has typed as wanted, and drafts of the others."""
        drafter = Drafter(self.options.decimal, self.training_dialect.get("decimal"), self.user_markers, self.decisions)
        ready = {}
        drafts = []
        for name, column in zip(self.source.names, self.source.columns, strict=True):
            kind = self._wanted_kind(name)
            if isinstance(column, Stored) and column.holds_times_of_day:  # They are hours, as in any text.
                column = CodedCells.of_series(column.typed())
            if isinstance(column, Stored | pd.Series):
                values = self.user_markers.mask(column.typed() if isinstance(column, Stored) else column)
                if kind in (None, kind_of(values)):
                    are_durations = column.holds_durations if isinstance(column, Stored) else values.dtype.kind == "m"
                    ready[name] = self._on_scale(name, values, are_durations)
                    continue
                column = CodedCells.of_series(values)
            drafts.append(drafter.draft(name, column, kind))

        # A format only guesses the decimal mark. Where the columns of numbers do not bear it out, all cells are judged.
        sure_mark = self._sure_mark(drafts)
        for j, draft in enumerate(drafts):
            if draft.plain is not None and draft.plain.mark not in ("", sure_mark):
                drafts[j] = drafter.draft(draft.name, draft.plain.coded(), self._wanted_kind(draft.name))
        return ready, drafts

    def _wanted_kind(self, name: str) -> str | None:
        return self.known[name].kind if name in self.known else self.options.types.get(name)

    def _sure_mark(self, drafts: list[Draft]) -> str | None:
        """The mark that is decimal in every column with cells like 1.234, if there is such a mark."""
        by_convention = None if self.source.separator == ";" else "."
        shown = _settled(self.options.decimal, _decimals_of(drafts))
        return shown or self.training_dialect.get("decimal") or by_convention

    def _learn_dialect(self, key: str, given: str | None, proved_by_column: list[set[str]]) -> None:
        if value := _settled(given, proved_by_column):
            self.dialect[key] = value

    def _dialect_value(self, key: str) -> str | None:
        """What this file shows, or else what the training file did."""
        return self.dialect.get(key) or self.training_dialect.get(key)

    def _refuse(self, draft: Draft, offending: np.ndarray, problem: str, advice: str) -> NoReturn:
        self.decisions.refuse(draft.name, draft.cells, offending, problem, advice)

    def _on_scale(self, name: str, values: pd.Series, are_durations: bool) -> pd.Series:
        """A column that its format has typed. It keeps that type, unless a model needs another unit."""
        if kind_of(values) is not Kind.NUMERIC:
            return values
        numbers = Column(name, Kind.NUMERIC).numbers(values)
        scaled, _ = self._rescaled(name, numbers, {SECONDS: np.ones(len(values), bool)} if are_durations else {})
        return pd.Series(scaled) if name in self.decisions.lossy else values

    def _rescaled(self, name: str, values: np.ndarray, written: Mapping[str, np.ndarray]) -> tuple[np.ndarray, str]:
        """Bring the values to one unit, and record their scale. Return that unit too."""
        rescaler = Rescaler(name, Scale.recorded(self.training_dialect, name), self.decisions)
        values, unit = rescaler.in_one_unit(values, written)
        is_open = not unit and name not in self.known and name not in self.options.types
        may_be_days = is_open and all(map(are_day_numbers, (values[:_FEW_VALUES], values)))
        if may_be_days and len(np.unique(values)) >= _FEW_VALUES:
            self.decisions.share("Read as numbers, though they may be a spreadsheet's dates: {} (--type).", name)
        self.dialect |= Scale.of(values, unit).entries(name)
        return values, unit

    def _numbers(self, draft: Draft, numbers: Numbers) -> np.ndarray:
        """Convert a numeric column, and note how it was read."""
        name = draft.name
        decimal = self._decimal_mark(draft, numbers)
        if draft.plain is not None:
            return self._rescaled(name, draft.plain.values, {})[0]

        readable = numbers.readable(self.options.decimal) & draft.filled
        values = numbers.values(readable, decimal)
        if draft.sides is not None and draft.sides.any():
            self.decisions.change("Cells such as <5 are read as half the limit, and >5 as just over it, in {}.", name)
            values = beyond_limits(values, draft.sides)
        written = numbers.by_unit(readable, draft.cells.counts)
        values, unit = self._rescaled(name, values, written)
        if PERCENT in written:
            self.decisions.share("Percentages are read as shares, so 5% is 0.05, in {}.", name)
        elif list(written) == [unit] == [CLOCK]:
            self.decisions.share("Times are read as hours, so 8:30 is 8.5, in {}.", name)
        elif list(written) == [unit]:
            self.decisions.share(f"Numbers are read without the unit {quote(unit)} in {{}}.", name)
        self.decisions.note_strays(name, draft.cells, draft.filled & ~readable, "number")
        return values[draft.cells.codes]

    def _decimal_mark(self, draft: Draft, numbers: Numbers) -> str:
        """Choose the column's decimal mark, or refuse if a cell's value would be a guess."""
        proved = numbers.decimals
        decimal = self.options.decimal
        if not decimal and len(proved) == 1:
            (decimal,) = proved
        ambiguous = numbers.ambiguous & draft.filled
        if not decimal and ambiguous.any():
            mark = numbers.forms[numbers.codes[ambiguous.argmax()]].mark
            if not proved:  # Nothing can settle a column that proves both marks.
                decimal = self._dialect_value("decimal") or self._conventional_decimal(numbers, mark)
            if not decimal:
                advice = "Say which mark is the decimal one: --decimal comma, or --decimal point."
                self._refuse(draft, ambiguous, "may hold decimals or thousands, as in", advice)
            if mark != decimal:
                template = f"The {_MARK_NAMES[mark]} separates thousands in {{}} (--decimal)."
                self.decisions.share(template, draft.name)
        if decimal == "," or "," in proved:
            self.decisions.share("Decimal commas in {} (--decimal).", draft.name)
        return decimal or "."

    def _conventional_decimal(self, numbers: Numbers, mark: str) -> str | None:
        """The decimal mark of a column in which every cell with a `mark` is like 1,234, if convention settles it."""
        # Spreadsheets separate with semicolons where the decimal mark is a comma.
        semicolons = self.source.separator == ";"
        if mark == "." and not semicolons and not numbers.money:
            return "."
        if numbers.groups_thousands():
            return "." if mark == "," else ","
        return "," if mark == "," and semicolons else None

    def _dates(self, draft: Draft, dates: Dates) -> pd.Series:
        """Convert a column of dates, and note how it was read."""
        if draft.plain is not None:
            return pd.Series(draft.plain.values, copy=False)
        if self.source.is_sheet and dates.half_converted(draft.cells.counts):
            dates = self._unswapped(draft, dates)
        order = self.options.date_order or self._date_order(draft, dates)
        if dates.short_years.any():
            span = f"from {1901 + LAST_SHORT_YEAR} to {2000 + LAST_SHORT_YEAR}"
            self.decisions.share(f"Two-digit years run {span} in {{}}.", draft.name)
        if dates.ambiguous.any():
            if not order:
                advice = "Say which comes first: --date-order dmy, or --date-order mdy."
                self._refuse(draft, dates.ambiguous, "may have the day or the month first, as in", advice)
            self.decisions.share(f"Dates are read {_ORDER_NAMES[order]} in {{}} (--date-order).", draft.name)
        values = np.where(draft.filled, dates.values(order or "dmy"), np.datetime64("NaT", "us"))
        self.decisions.note_strays(draft.name, draft.cells, draft.filled & np.isnat(values), "date")
        return pd.Series(values[draft.cells.codes])

    def _unswapped(self, draft: Draft, dates: Dates) -> Dates:
        """Undo a spreadsheet's exchange of day and month, once the user has said which comes first."""
        (order,) = dates.orders
        if self.options.date_order != order:
            problem = "has its day and month swapped where a spreadsheet could do so, and is text elsewhere, as in"
            advice = f"Import it again as text, or swap them back with --date-order {order}."
            self._refuse(draft, dates.readable & ~dates.in_iso_form, problem, advice)
        self.decisions.change("The day and month that a spreadsheet swapped are swapped back in {}.", draft.name)
        return dates.swapped_back()

    def _date_order(self, draft: Draft, dates: Dates) -> str | None:
        """The order that the column proves, or else that of the dialect."""
        if dates.year_may_lead:
            fits_year_last = any(not np.isnat(dates.values(order)[dates.readable]).any() for order in ("dmy", "mdy"))
            order = self.training_dialect.get("date_order") if fits_year_last else "ymd"
            if not order:
                advice = "Say which comes first: --date-order ymd, dmy or mdy."
                self._refuse(draft, dates.readable, "may have the year first or last, as in", advice)
            self.dialect["date_order"] = order
            return order
        proved = dates.orders
        if len(proved) > 1:
            raise OrepanError(
                f"{quote(draft.name)} has some dates with the day first and some with the month first. "
                "Correct them, or choose with --date-order dmy or mdy."
            )
        return proved.pop() if proved else self._dialect_value("date_order")

    def _labeller(self, drafts: list[Draft]) -> Labeller:
        """NA may be Namibia. Among labels it is missing only if the file writes markers among its numbers too."""
        usual: set[str] = set()
        if not self.source.exact_labels:
            usual |= markers.ALWAYS
            if any(isinstance(draft.seen_as, Numbers) and draft.markers and draft.filled.any() for draft in drafts):
                usual |= markers.SHARED
        return Labeller(
            usual_markers=usual - self.user_markers.not_missing,
            user_markers=self.user_markers.missing,
            exact=self.source.exact_labels,
            merges=not (self.source.exact_labels or self.options.keep_spellings),
            decisions=self.decisions,
        )
