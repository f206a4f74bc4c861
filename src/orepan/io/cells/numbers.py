"""Numbers as people write them: either decimal mark, thousands, units, percentages and times of day.

A cell's *shape* is its text with every digit made a 9, except a leading 0. A column has few shapes, so
they are what is matched, and the cells are then converted in bulk.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from orepan.io.cells.units import CLOCK, CURRENCY, MEASURE, PERCENT, convertible, is_currency, same_unit
from orepan.io.values import LARGEST_EXACT_INTEGER, narrowed

_TO_SHAPE = bytes.maketrans(b"012345678\x01", b"9999999990")  # \x01 stands in for a leading zero
_MINUS = "\N{MINUS SIGN}"
# What may separate thousands under either decimal mark.
_GAP = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"

# These patterns match shapes, in which every digit is 0 or 9.
_CLOCK = re.compile(r"[09]9?:99|-?(?:[09]9* days?,? \+?)?[09]9*:99:99(?:\.9+)?")  # Python writes the days apart.
_CODE = re.compile(r"[09]9*E9+|\+9{9,}")  # a part's number such as 12E3, or a telephone's
_NUMBER = re.compile(
    r"(?P<open>\()?"  # accountants write -5 as (5)
    rf"(?P<sign>[-+{_MINUS}])?"
    rf"(?:(?P<before>{CURRENCY})\s?)?"
    rf"(?P<inner>[-{_MINUS}(])?"  # $-5 or $(5)
    rf"(?P<body>[.,]?[09][09.,{_GAP}]*?(?:[eE][-+]?[09]+)?)"  # `_GRAMMAR` checks the marks in it
    rf"(?:\s?(?P<after>%|{CURRENCY}|{MEASURE}))?"
    r"(?P<close>[-)])?"  # 5- is negative too
)
_INFINITE = re.compile(rf"[-+{_MINUS}]?(?:inf|infinity|∞)", re.IGNORECASE)
VERSION = r"\d+(?:\.(?:\d|[1-4]\d))?"  # A second number such as 50 or 05 shows a decimal fraction.
TENTHS_TWIN = r"\.[1-4]0$"  # As a version, 1.10 is not 1.1.
_VERSION = re.compile(VERSION)

_LONGEST_NUMBER = 399  # characters
_OTHER_UNIT = 100  # times as large
_EXACT_DIGITS = 15  # a float holds any whole number of this many digits


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    """The shapes of an unsigned number: a whole part that may be grouped, a fraction and an exponent."""
    grouped = rf"9{{1,3}}(?P<gap>[{thousands}{_GAP}])(?:9{{2,3}}(?P=gap))*999"  # pairs too, as in India
    return re.compile(rf"(?:{grouped}|[09]*)(?:[{decimal}]9*)?(?:[eE][-+]?[09]+)?")


_GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class Form(NamedTuple):
    """What a shape can mean."""

    point: bool = False  # a number, if the decimal mark is a point
    comma: bool = False  # a number, if it is a comma
    mark: str = ""  # the mark that decides its value, where both readings fit and differ: 1,234
    negative: bool = False
    unit: str = ""
    infinite: bool = False
    digits: int = 0  # of a bare whole number
    padded: bool = False  # with leading zeros
    code: bool = False  # a number only to a program


@lru_cache(maxsize=4096)
def _form(shape: str) -> Form:
    """Parse a shape. One that is no number has neither `point` nor `comma`."""
    if _INFINITE.fullmatch(shape):
        return Form(point=True, comma=True, negative=shape[0] in f"-{_MINUS}", infinite=True)
    if _CLOCK.fullmatch(shape):
        return Form(point=True, comma=True, negative=shape[0] == "-", unit=CLOCK)
    match = _NUMBER.fullmatch(shape) if len(shape) <= _LONGEST_NUMBER else None
    if not match:
        return Form()
    signs = "".join(match[group] or "" for group in ("open", "sign", "inner", "close")).replace(_MINUS, "-")
    if signs not in ("", "+", "-", "()") or (match["before"] and match["after"]):
        return Form()
    body = match["body"]
    point = bool(_GRAMMAR["."].fullmatch(body))
    comma = bool(_GRAMMAR[","].fullmatch(body))
    between_digits = body.strip("09")
    return Form(
        point=point,
        comma=comma,
        mark=between_digits if point and comma and between_digits in (".", ",") else "",
        negative=signs in ("-", "()"),
        unit=match["before"] or match["after"] or "",
        digits=len(body) if body.isdigit() else 0,
        padded=shape.isdigit() and len(shape) > 1 and shape[0] == "0",
        code=bool(_CODE.fullmatch(shape)),
    )


def _joined(text: np.ndarray) -> str:
    """All cells with NULs between them, so that one string operation treats a whole column."""
    return narrowed("\0".join(text.tolist()))


def shapes_of(text: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return each cell's index in a list of shapes, and that list."""
    joined = ("\0" + _joined(text)).encode()
    if joined.count(b"\0") > len(text) or b"\x01" in joined:
        # A cell holds one of the two reserved bytes. It is no number, and stays none with an underscore instead.
        cleaned = (re.sub("[\0\x01]", "_", cell) for cell in text.tolist())
        joined = ("\0" + "\0".join(cleaned)).encode()
    for cell_start in (b"\0", b"\0-", b"\0+"):
        joined = joined.replace(cell_start + b"0", cell_start + b"\x01")
    cell_shapes = joined.translate(_TO_SHAPE).split(b"\0")[1:]
    codes, shapes = pd.factorize(np.array(cell_shapes, object))
    return codes, [shape.decode() for shape in shapes]


def is_number(text: np.ndarray) -> np.ndarray:
    """Mask the cells that are numbers under either decimal mark."""
    codes, shapes = shapes_of(text)
    return np.array([form.point or form.comma for form in map(_form, shapes)], bool)[codes]


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's cells, seen as numbers."""

    text: np.ndarray
    codes: np.ndarray  # each cell's index in `forms`
    forms: list[Form]
    native: np.ndarray  # stored as a number, so it has a decimal point whatever the file's dialect

    @classmethod
    def scan(cls, text: np.ndarray, native: np.ndarray | None) -> "Numbers":
        """Parse each distinct shape of the stripped cells."""
        codes, shapes = shapes_of(text)
        if native is None:
            native = np.zeros(len(text), bool)
        return cls(text, codes, list(map(_form, shapes)), native)

    def where(self, field: str) -> np.ndarray:
        """The cells whose `Form` has that field set."""
        return np.array([bool(getattr(form, field)) for form in self.forms], bool)[self.codes]

    def readable(self, decimal: str | None) -> np.ndarray:
        """The cells that are numbers; with `decimal`, under that mark only."""
        if decimal:
            return self.native | self.where("point" if decimal == "." else "comma")
        return self.where("point") | self.where("comma")

    @property
    def units(self) -> list[str]:
        """The distinct units and currencies, sorted."""
        return sorted({form.unit for form in self.forms if form.point or form.comma} - {""})

    def by_unit(self, readable: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """The `readable` cells of each unit. The unit that most rows have comes first."""
        units = np.array([form.unit for form in self.forms])
        masks = {unit: (units == unit)[self.codes] & readable for unit in self.units}
        in_use = [unit for unit in masks if masks[unit].any()]
        return {unit: masks[unit] for unit in sorted(in_use, key=lambda unit: -counts[masks[unit]].sum())}

    def mixes_units(self, readable: np.ndarray) -> bool:
        """Whether the numbers are in units, written or not, that cannot be brought to one."""
        units = self.units
        if not convertible(units):
            return True
        has_unit = self.where("unit")
        bare = readable & ~has_unit
        if not units or self.money or units in ([PERCENT], [CLOCK]) or not bare.any():
            return False
        magnitudes = np.abs(self.values(readable))
        if not all(same_unit(unit, units[0]) for unit in units):
            return bool(magnitudes[bare].any())  # Only a zero needs no unit.
        # Bare numbers that are far larger show that the unit is a multiplier: beside 900000, 2.5m is no length.
        largest_with_unit = magnitudes[readable & has_unit].max(initial=0)
        return bool(np.median(magnitudes[bare]) > _OTHER_UNIT * largest_with_unit > 0)

    @property
    def money(self) -> bool:
        """Whether some cell has a currency."""
        return any(map(is_currency, self.units))

    @property
    def are_codes(self) -> bool:
        """Whether these are whole numbers that would not survive as floats: 00123, or too many digits."""
        if not all(form.digits or form.code for form in self.forms if form.point or form.comma):
            return False
        if any(form.padded for form in self.forms) or self.where("code").sum() > 1:
            return True
        is_long = np.array([form.digits > _EXACT_DIGITS for form in self.forms], bool)[self.codes]
        long_cells = np.strings.lstrip(self.text[is_long & ~self.native], "+-").tolist()
        return any(not cell.isdigit() or int(cell) > LARGEST_EXACT_INTEGER for cell in long_cells)

    @staticmethod
    def may_be_versions(cells: list[str]) -> bool:
        """Whether a sample is numbered like versions."""
        return all(map(_VERSION.fullmatch, cells))

    def are_versions(self, readable: np.ndarray) -> bool:
        """Whether the cells are numbered like versions or sections, and two of them are like 1.1 and 1.10."""
        cells = self.text[readable]
        twins = cells[np.strings.endswith(cells, "0") & (np.strings.find(cells, ".") >= 0)].tolist()
        if not twins or not all(map(_VERSION.fullmatch, twins)):
            return False
        spellings = set(cells.tolist())
        has_twin = any(cell[:-1] in spellings for cell in twins if not cell.endswith(".0"))
        return has_twin and all(map(_VERSION.fullmatch, spellings))

    @cached_property
    def decimals(self) -> set[str]:
        """The decimal marks that some cell proves."""
        point = self.where("point") & ~self.native
        comma = self.where("comma") & ~self.native
        proved = set()
        if (point & ~comma).any():
            proved.add(".")
        if (comma & ~point).any():
            proved.add(",")
        return proved

    @cached_property
    def ambiguous(self) -> np.ndarray:
        """The cells whose value depends on the decimal mark, such as 1,234."""
        return self.where("mark") & ~self.native

    def groups_thousands(self) -> bool:
        """Whether 1,200 can only be twelve hundred here.

        Money has no third decimal. And a format that writes 987 bare would not pad 1,2 to 1,200.
        """
        if self.money:
            return True
        bare_digits = [form.digits for form in self.forms if form.digits]
        if not bare_digits or max(bare_digits) > 3:
            return False
        return bool(np.strings.endswith(self.text[self.ambiguous], "0").any())

    def values(self, readable: np.ndarray, decimal: str | None = None) -> np.ndarray:
        """Floats, with NaN where not `readable`. `decimal` settles the cells that fit both marks."""
        if not decimal:
            decimal = "," if self.decimals == {","} else "."
        by_comma = self.where("comma") if decimal == "," else ~self.where("point")
        by_comma &= ~self.native
        infinite = self.where("infinite")
        finite = readable & ~infinite
        values = np.where(readable & infinite, np.inf, np.nan)
        if CLOCK in self.units:
            times = finite & np.array([form.unit == CLOCK for form in self.forms])[self.codes]
            values[times] = [_hours(narrowed(cell)) for cell in self.text[times].tolist()]
            finite &= ~times
        for mark, chosen in ((b".", finite & ~by_comma), (b",", finite & by_comma)):
            if chosen.any():
                values[chosen] = self._magnitudes(self.text[chosen], mark)
        return np.where(self.where("negative"), -values, values) + 0.0  # Adding zero turns -0.0 into 0.0.

    def _magnitudes(self, text: np.ndarray, mark: bytes) -> np.ndarray:
        """The absolute values of finite cells that have this decimal mark."""
        joined = _joined(text)
        # Longer units go first, as one may contain another.
        for unit in sorted(self.units, key=len, reverse=True):
            # An exponent gives the nearest float to 7%, which a division by 100 may not.
            joined = joined.replace(unit, "e-2" if unit == PERCENT else "")
        dropped = bytes(set(range(1, 256)) - set(b"0123456789eE+-" + mark))
        cells = joined.encode().translate(bytes.maketrans(b",", b"."), dropped).split(b"\0")
        try:
            return np.abs(np.array(cells, float))
        except ValueError:  # a trailing minus, or an exponent on a percentage
            return np.array([_magnitude(cell) for cell in cells])


def _hours(cell: str) -> float:
    """The absolute value of a time such as 8:30, or -1 days +23:00:00, in hours."""
    *days, clock = cell.split()
    hours = sum(abs(float(field)) / 60**power for power, field in enumerate(clock.split(":")))
    return abs(24 * int(days[0]) + hours) if days else hours


def _magnitude(cell: bytes) -> float:
    """The absolute value of a number with a sign at either end, and any number of exponents."""
    mantissa, *exponents = cell.strip(b"+-").lower().split(b"e")
    return float(b"%se%d" % (mantissa, sum(map(int, exponents))))
