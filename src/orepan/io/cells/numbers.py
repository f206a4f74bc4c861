"""Numbers as people write them: either decimal mark, thousands, units, percentages and times of day.

A cell's *shape* is its text with every digit made a 9, except a leading 0. A column has few shapes, so
they are what is matched, and the cells are then converted in bulk.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

_TO_SHAPE = bytes.maketrans(b"012345678\x01", b"9999999990")
_MINUS = "\N{MINUS SIGN}"
_GAP = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
_CURRENCY = r"[$€£¥₹₽₩]|US\$|R\$|Kč|zł|kr\.?|Ft|USD|EUR|GBP|CHF|CZK|PLN"
_MEASURE = r"[kcm]?m²?|[km]g|ml|lbs?|min|°[CF]?|[KMG]B|kWh?|km/h|mph|(?<= )(?:[ghls]|years|months|days)"
_CLOCK = re.compile(r"[09]9?:99(?::99)?")
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+{_MINUS}])?(?:(?P<before>{_CURRENCY})\s?)?(?P<inner>[-{_MINUS}(])?"
    rf"(?P<body>[.,]?[09][09.,{_GAP}]*?(?:[eE][-+]?[09]+)?)(?:\s?(?P<after>%|{_CURRENCY}|{_MEASURE}))?(?P<close>[-)])?"
)
_INFINITE = re.compile(rf"[-+{_MINUS}]?(?:inf|infinity|∞)", re.IGNORECASE)
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")  # as East Asian keyboards type digits and signs
_OTHER_UNIT = 100  # times as large
_EXACT_DIGITS = 15  # a float holds any whole number of this many digits


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"9{{1,3}}(?P<gap>[{thousands}{_GAP}])(?:9{{2,3}}(?P=gap))*999"  # pairs too, as in India
    return re.compile(rf"(?:{grouped}|[09]*)(?:[{decimal}]9*)?(?:[eE][-+]?[09]+)?")


_GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class Form(NamedTuple):
    """What a shape can mean."""

    point: bool = False  # a number, if the decimal mark is a point
    comma: bool = False
    mark: str = ""  # the mark that decides its value, where both readings fit and differ: 1,234
    negative: bool = False
    unit: str = ""
    infinite: bool = False
    digits: int = 0  # of a bare whole number
    padded: bool = False  # with leading zeros


@lru_cache(maxsize=4096)
def _form(shape: str) -> Form:
    if _INFINITE.fullmatch(shape):
        return Form(True, True, negative=shape[0] in f"-{_MINUS}", infinite=True)
    if _CLOCK.fullmatch(shape):
        return Form(True, True, unit=":")
    parts = _DRESSED.fullmatch(shape) if len(shape) < 400 else None
    if not parts:
        return Form()
    signs = "".join(parts[name] or "" for name in ("open", "sign", "inner", "close")).replace(_MINUS, "-")
    if signs not in ("", "+", "-", "()") or (parts["before"] and parts["after"]):
        return Form()
    body = parts["body"]
    point, comma = (bool(_GRAMMAR[mark].fullmatch(body)) for mark in ".,")
    return Form(
        point=point,
        comma=comma,
        mark=body.strip("09") if point and comma and body.strip("09") in (".", ",") else "",
        negative=signs in ("-", "()"),
        unit=parts["before"] or parts["after"] or "",
        digits=len(body) if body.isdigit() else 0,
        padded=shape.isdigit() and len(shape) > 1 and shape[0] == "0",
    )


def _joined(text: np.ndarray) -> str:
    joined = "\0".join(text.tolist())
    return joined if joined.isascii() else _FULL_WIDTH.sub(lambda wide: normalize("NFKC", wide[0]), joined)


def shapes_of(text: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each cell's place in a list of shapes."""
    joined = ("\0" + _joined(text)).encode()
    if joined.count(b"\0") > len(text) or b"\x01" in joined:
        joined = ("\0" + "\0".join(re.sub("[\0\x01]", "_", cell) for cell in text.tolist())).encode()
    for lead in (b"\0", b"\0-", b"\0+"):
        joined = joined.replace(lead + b"0", lead + b"\x01")
    codes, shapes = pd.factorize(np.array(joined.translate(_TO_SHAPE).split(b"\0")[1:], object))
    return codes, [shape.decode() for shape in shapes]


def is_number(text: np.ndarray) -> np.ndarray:
    codes, shapes = shapes_of(text)
    return np.array([form.point or form.comma for form in map(_form, shapes)], bool)[codes]


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's cells, seen as numbers."""

    text: np.ndarray
    codes: np.ndarray  # each cell's place in `forms`
    forms: list[Form]
    native: np.ndarray

    @classmethod
    def scan(cls, text: np.ndarray, native: np.ndarray | None) -> "Numbers":
        codes, shapes = shapes_of(text)
        return cls(text, codes, list(map(_form, shapes)), np.zeros(len(text), bool) if native is None else native)

    def where(self, field: str) -> np.ndarray:
        return np.array([bool(getattr(form, field)) for form in self.forms], bool)[self.codes]

    def readable(self, decimal: str | None) -> np.ndarray:
        """The cells that are numbers; with `decimal`, under that mark only."""
        if decimal:
            return self.native | self.where("point" if decimal == "." else "comma")
        return self.where("point") | self.where("comma")

    @property
    def units(self) -> list[str]:
        return sorted({form.unit for form in self.forms if form.point or form.comma} - {""})

    def mixes_units(self, readable: np.ndarray) -> bool:
        """Also where bare numbers are far larger than those with a unit: beside 900000, 2.5m is no length."""
        dressed = self.where("unit")
        if len(self.units) != 1 or self.money or self.units[0] in "%:" or not (readable & ~dressed).any():
            return len(self.units) > 1
        sizes = np.abs(self.values(readable))
        return bool(np.median(sizes[readable & ~dressed]) > _OTHER_UNIT * sizes[readable & dressed].max(initial=0) > 0)

    @property
    def money(self) -> bool:
        return any(re.fullmatch(_CURRENCY, unit) for unit in self.units)

    @property
    def are_codes(self) -> bool:
        """Whole numbers that would not survive as numbers: 00123, or too many digits."""
        if not all(form.digits for form in self.forms if form.point or form.comma):
            return False
        long = np.array([form.digits > _EXACT_DIGITS for form in self.forms], bool)[self.codes] & ~self.native
        cells = np.strings.lstrip(self.text[long], "+-").tolist()
        return any(form.padded for form in self.forms) or any(not c.isdigit() or int(c) > 2**53 for c in cells)

    @property
    def decimals(self) -> set[str]:
        """The decimal marks that some cell proves."""
        point = self.where("point") & ~self.native
        comma = self.where("comma") & ~self.native
        return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}

    @property
    def ambiguous(self) -> np.ndarray:
        return self.where("mark") & ~self.native

    def groups_thousands(self) -> bool:
        """Whether 1,200 can only be twelve hundred here.

        Money has no third decimal. And a format that writes 987 bare would not pad 1,2 to 1,200.
        """
        if self.money:
            return True
        bare = [form.digits for form in self.forms if form.digits]
        return bool(bare and max(bare) <= 3 and np.strings.endswith(self.text[self.ambiguous], "0").any())

    def values(self, readable: np.ndarray, decimal: str | None = None) -> np.ndarray:
        """Floats, with NaN where not `readable`. `decimal` settles the cells that fit both marks."""
        decimal = decimal or ("," if self.decimals == {","} else ".")
        infinite = self.where("infinite")
        by_comma = ~self.native & (self.where("comma") if decimal == "," else ~self.where("point"))
        values = np.where(readable & infinite, np.inf, np.nan)
        for mark, chosen in ((b".", readable & ~infinite & ~by_comma), (b",", readable & ~infinite & by_comma)):
            if chosen.any():
                values[chosen] = self._magnitudes(self.text[chosen], mark)
        return np.where(self.where("negative"), -values, values) + 0.0

    def _magnitudes(self, text: np.ndarray, mark: bytes) -> np.ndarray:
        if ":" in self.units:
            return np.array([_hours(cell) for cell in _joined(text).split("\0")])
        joined = _joined(text)
        for unit in sorted(self.units, key=len, reverse=True):
            joined = joined.replace(unit, "e-2" if unit == "%" else "")
        dropped = bytes(set(range(1, 256)) - set(b"0123456789eE+-" + mark))
        cells = joined.encode().translate(bytes.maketrans(b",", b"."), dropped).split(b"\0")
        try:
            return np.abs(np.array(cells, float))
        except ValueError:  # a trailing minus, or an exponent on a percentage
            return np.array([_magnitude(cell) for cell in cells])


def _hours(cell: str) -> float:
    """A bare number among times is a number of hours."""
    try:
        return sum(abs(float(part.replace(",", "."))) / 60**place for place, part in enumerate(cell.split(":")))
    except ValueError:
        return np.nan


def _magnitude(cell: bytes) -> float:
    mantissa, *exponents = cell.strip(b"+-").lower().split(b"e")
    return float(b"%se%d" % (mantissa, sum(map(int, exponents))))
