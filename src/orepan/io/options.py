"""The overrides of every decision that reading makes."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.kinds import Kind

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_SEPARATOR_SPELLINGS = SEPARATORS | {"\\t": "\t"}  # A shell passes \t on as two characters.
_DECIMAL_MARKS = {"point": ".", "comma": ","}
_KINDS = {kind.value: kind for kind in Kind} | {"number": Kind.NUMERIC, "text": Kind.NOMINAL}


@dataclass
class ReadOptions:
    """`None` leaves a decision to the reader. The fields are described at `read_table`."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    table: str | None = None
    skip_rows: int | None = None
    skip_last: int | None = None
    header: bool | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    not_missing: Sequence[str] | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    keep_spellings: bool = False
    keeps_totals: bool = False  # not the user's to set: it is for a command that must answer every row

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                # Encoding something also rules out codecs that are not for text, such as hex.
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise OrepanError(f"{quote(self.encoding)} is not an encoding. Try utf-8 or cp1252.") from None
        if self.separator is not None:
            self.separator = _SEPARATOR_SPELLINGS.get(self.separator.lower(), self.separator)
            if len(self.separator) != 1 or self.separator in '"\r\n':
                raise OrepanError(f"The separator must be one character, or one of {', '.join(SEPARATORS)}.")
        if self.decimal is not None:
            self.decimal = _DECIMAL_MARKS.get(self.decimal.lower(), self.decimal)
            if self.decimal not in (".", ","):
                raise OrepanError(f"The decimal mark must be point or comma, not {quote(self.decimal)}.")
        if self.date_order is not None:
            self.date_order = self.date_order.lower()
            if self.date_order not in ("dmy", "mdy", "ymd"):
                raise OrepanError(f"The date order must be dmy, mdy or ymd, not {quote(self.date_order)}.")
        if min(self.skip_rows or 0, self.skip_last or 0) < 0:
            raise OrepanError("The number of rows to skip cannot be negative.")
        self.missing = _texts(self.missing)
        self.not_missing = _texts(self.not_missing)
        self.types = {name: _kind(name, kind) for name, kind in self.types.items()}


def _texts(markers: Sequence[str] | None) -> list[str]:
    """One marker, several or none, as a list of text."""
    if isinstance(markers, str):
        return [markers]
    return [str(marker) for marker in markers or ()]


def _kind(name: str, word: str) -> Kind:
    kind = _KINDS.get(word.strip().lower())
    if kind is None:
        raise OrepanError(f"The type of {quote(name)} must be numeric, nominal or date, not {quote(word)}.")
    return kind
