"""The units that a number may be written with, and how one converts to another."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

PERCENT = "%"
CLOCK = ":"  # the unit of a time such as 8:30, which is read as hours
SECONDS = "s"

CURRENCY = r"[$€£¥₹₽₩]|US\$|R\$|Kč|zł|kr\.?|Ft|USD|EUR|GBP|CHF|CZK|PLN"
# The last few units count only after a space.
MEASURE = (
    r"[kcm]?m²?|[km]?g|K[gG]|m[lL]|lbs?|oz|min|°[CF]?|[KMG]B|kWh?|km/h|mph"
    r"|(?<= )(?:[hlLs]|ms|in|ft|mi|years?|months?|weeks?|days?|hours?)"
)

# For each quantity, the size of its units in one of them. Units of one size are spellings of one unit.
_SIZES = {
    "mass": {"mg": "0.001", "g": 1, "kg Kg KG": 1000, "oz": "28.349523125", "lb lbs": "453.59237"},
    "length": {"mm": "0.001", "cm": "0.01", "m": 1, "km": 1000, "in": "0.0254", "ft": "0.3048", "mi": "1609.344"},
    "area": {"mm²": "1e-6", "cm²": "1e-4", "m²": 1, "km²": 10**6},
    "volume": {"ml mL": 1, "l L": 1000},
    "time": {"ms": "0.001", "s": 1, "min": 60, ": h hour hours": 3600, "day days": 86400, "week weeks": 604800},
    "age": {"month months": 1, "year years": 12},
    "speed": {"km/h": 1, "mph": "1.609344"},
    "data": {"KB": 1, "MB": 1000, "GB": 10**6},
    "temperature": {"°C": 1, "°F": "5/9"},
    "dollars": {"$ US$ USD": 1},
    "euros": {"€ EUR": 1},
    "pounds": {"£ GBP": 1},
    "korunas": {"Kč CZK": 1},
    "zlotys": {"zł PLN": 1},
    "kroner": {"kr kr.": 1},
}
_FREEZING = {"°F": 32}
_FLOAT_DIGITS = 15


class _Unit(NamedTuple):
    quantity: str
    size: Fraction


_UNITS = {
    spelling: _Unit(quantity, Fraction(str(size)))
    for quantity, sizes in _SIZES.items()
    for spellings, size in sizes.items()  # type: ignore[attr-defined]
    for spelling in spellings.split()
}


def _unit(text: str) -> _Unit:
    return _UNITS.get(text) or _Unit(text, Fraction(1))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(CURRENCY, unit))


def convertible(units: Iterable[str]) -> bool:
    """Whether all measure one quantity."""
    return len({_unit(unit).quantity for unit in units}) <= 1


def same_unit(one: str, other: str) -> bool:
    return _unit(one) == _unit(other)


def convert(values: np.ndarray, unit: str, wanted: str) -> np.ndarray:
    """Values in one unit, as values in another of the same quantity."""
    if same_unit(unit, wanted):
        return values
    ratio = _unit(unit).size / _unit(wanted).size
    scaled = (values - _FREEZING.get(unit, 0)) * ratio.numerator / ratio.denominator + _FREEZING.get(wanted, 0)
    # Rounding makes 1.1 kg the very number that 1100 g is, so that no threshold falls between them.
    codes = np.unique_inverse(scaled)
    return np.array([float(f"{value:.{_FLOAT_DIGITS}g}") for value in codes.values.tolist()])[codes.inverse_indices]
