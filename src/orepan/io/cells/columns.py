"""Type a file's columns, using what each reveals about the file's dialect to convert the others.

The first pass, in `drafts`, decides each column's kind. The second, here, converts the cells: only then is it known
whether another column proves what 1,234 or 01/02/2024 means.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.cells import markers
from orepan.io.cells.dates import LAST_SHORT_YEAR, Dates
from orepan.io.cells.drafts import Decisions, Draft, Drafter, UserMarkers
from orepan.io.cells.labels import read_labels
from orepan.io.cells.numbers import CLOCK_UNIT, Numbers
from orepan.io.column import Column
from orepan.io.kinds import kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Cells, Note, Source

_MARK_NAMES = {".": "point", ",": "comma"}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(eq=False)
class Typed:
    """Typed columns, and the dialect that the file showed: its `decimal` mark and `date_order`."""

    columns: dict[str, pd.Series]
    notes: list[Note]
    dialect: dict[str, str]
    lossy: set[str]  # columns whose stray words became missing cells


def type_columns(
    source: Source, options: ReadOptions, known: Mapping[str, Column], dialect: Mapping[str, str]
) -> Typed:
    """Type every column. A model's `known` columns, and its file's `dialect`, settle what this file leaves open."""
    return _Typer(source, options, known, dialect).run()


class _Typer:
    def __init__(
        self, source: Source, options: ReadOptions, known: Mapping[str, Column], training_dialect: Mapping[str, str]
    ) -> None:
        self.source = source
        self.options = options
        self.known = known
        self.training_dialect = training_dialect
        self.dialect: dict[str, str] = {}
        self.user_markers = UserMarkers(options)
        self.decisions = Decisions(source)

    def run(self) -> Typed:
        columns, drafts = self._first_pass()
        decimals = [draft.seen_as.decimals for draft in drafts if isinstance(draft.seen_as, Numbers)]
        orders = [draft.seen_as.orders for draft in drafts if isinstance(draft.seen_as, Dates)]
        self._learn_dialect("decimal", self.options.decimal, decimals)
        self._learn_dialect("date_order", self.options.date_order, orders)

        # "NA" may be Namibia. Among labels it is missing only if the file writes markers among its numbers too.
        numeric_drafts = [draft for draft in drafts if isinstance(draft.seen_as, Numbers)]
        numbers_have_markers = any(draft.markers and draft.filled.any() for draft in numeric_drafts)
        for draft in drafts:
            if isinstance(draft.seen_as, Numbers):
                columns[draft.name] = self._numbers(draft, draft.seen_as)
            elif isinstance(draft.seen_as, Dates):
                columns[draft.name] = self._dates(draft, draft.seen_as)
            else:
                columns[draft.name] = self._labels(draft, numbers_have_markers)
            self.decisions.markers |= draft.markers
        in_file_order = {name: columns[name] for name in self.source.names}
        return Typed(in_file_order, self.decisions.notes(), self.dialect, self.decisions.lossy)

    def _first_pass(self) -> tuple[dict[str, pd.Series], list[Draft]]:
        """Return the columns that their format has typed as wanted, and drafts of the others."""
        drafter = Drafter(
            decimal=self.options.decimal,
            training_decimal=self.training_dialect.get("decimal"),
            exact_labels=self.source.exact_labels,
            user_markers=self.user_markers,
            decisions=self.decisions,
        )
        ready = {}
        drafts = []
        for name, column in zip(self.source.names, self.source.columns, strict=True):
            kind = self.known[name].kind if name in self.known else self.options.types.get(name)
            if isinstance(column, pd.Series):
                column = self.user_markers.mask(column)
                if kind in (None, kind_of(column)):
                    ready[name] = column
                    continue
                column = Cells.of_series(column)
            drafts.append(drafter.draft(name, column, kind))
        return ready, drafts

    def _learn_dialect(self, key: str, given: str | None, proved_by_column: list[set[str]]) -> None:
        """Record what the user gave, or else what the columns prove if they agree."""
        proved = {given} if given else set().union(*proved_by_column)
        if len(proved) == 1:
            self.dialect[key] = proved.pop()

    def _dialect_value(self, key: str) -> str | None:
        """What this file shows, or else what the training file did."""
        return self.dialect.get(key) or self.training_dialect.get(key)

    def _numbers(self, draft: Draft, numbers: Numbers) -> pd.Series:
        """Convert a numeric column, and note how it was read."""
        decimal = self._decimal_mark(draft, numbers)
        if "%" in numbers.units:
            self.decisions.share("Percentages are read as shares, so 5% is 0.05, in {}.", draft.name)
        elif numbers.units == [CLOCK_UNIT]:
            self.decisions.share("Times are read as hours, so 8:30 is 8.5, in {}.", draft.name)
        elif numbers.units:
            self.decisions.share(f"Numbers are read without the unit {quote(numbers.units[0])} in {{}}.", draft.name)
        readable = numbers.readable(self.options.decimal) & draft.filled
        self.decisions.note_strays(draft, readable, "number")
        if draft.values is not None:
            return pd.Series(draft.values, copy=False)
        return pd.Series(numbers.values(readable, decimal))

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
                self.decisions.refuse(draft, ambiguous, "may hold decimals or thousands, as in", advice)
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
        order = self.options.date_order or self._date_order(draft, dates)
        if dates.short_years.any():
            span = f"from {1901 + LAST_SHORT_YEAR} to {2000 + LAST_SHORT_YEAR}"
            self.decisions.share(f"Two-digit years run {span} in {{}}.", draft.name)
        if dates.ambiguous.any():
            if not order:
                advice = "Say which comes first: --date-order dmy, or --date-order mdy."
                self.decisions.refuse(draft, dates.ambiguous, "may have the day or the month first, as in", advice)
            self.decisions.share(f"Dates are read {_ORDER_NAMES[order]} in {{}} (--date-order).", draft.name)
        values = np.where(draft.filled, dates.values(order or "dmy"), np.datetime64("NaT", "us"))
        self.decisions.note_strays(draft, ~np.isnat(values), "date")
        return pd.Series(values)

    def _date_order(self, draft: Draft, dates: Dates) -> str | None:
        """The order that the column proves, or else that of the dialect."""
        if dates.year_may_lead:
            fits_year_last = any(not np.isnat(dates.values(order)[dates.readable]).any() for order in ("dmy", "mdy"))
            order = self.training_dialect.get("date_order") if fits_year_last else "ymd"
            if not order:
                advice = "Say which comes first: --date-order ymd, dmy or mdy."
                self.decisions.refuse(draft, dates.readable, "may have the year first or last, as in", advice)
            self.dialect["date_order"] = order
            return order
        proved = dates.orders
        if len(proved) > 1:
            raise OrepanError(
                f"{quote(draft.name)} has some dates with the day first and some with the month first. "
                "Correct them, or choose with --date-order dmy or mdy."
            )
        return proved.pop() if proved else self._dialect_value("date_order")

    def _labels(self, draft: Draft, numbers_have_markers: bool) -> pd.Series:
        """Convert a nominal column, and record the markers in it."""
        known = self.known.get(draft.name)
        missing = self._label_markers(known, numbers_have_markers)
        merge = not (self.source.exact_labels or self.options.keep_spellings or known)
        codes, distinct = pd.factorize(draft.text.astype(object))
        if draft.codes is not None:
            codes = codes[draft.codes]
        column, notes = read_labels(draft.name, codes, distinct, missing, merge)
        draft.markers = {cell for cell in distinct if cell.lower() in missing} - {""}
        self.decisions.column_notes += notes
        return column

    def _label_markers(self, known: Column | None, numbers_have_markers: bool) -> set[str]:
        """The cells that are missing in a nominal column, in lower case."""
        usual: set[str] = set()
        if not self.source.exact_labels:
            usual |= markers.ALWAYS
            if numbers_have_markers:
                usual |= markers.SHARED
            usual -= self.user_markers.not_missing
            if known:  # What was a category in training stays one.
                usual -= {category.lower() for category in known.categories}
        return usual | self.user_markers.missing | {""}
