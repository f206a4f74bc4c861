"""The lines of a card. Each is a product of factors: conditions, and slopes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from orepan._json import Json
from orepan.data.schema import Schema
from orepan.formatting import number_text
from orepan.io.column import DAY, Column
from orepan.io.kinds import Kind
from orepan.trees.inspection.conditions import Condition

_PLAIN_WIDTHS = (1, 1_000)  # a slope that spans so much is counted in the column's own units


@dataclass(frozen=True)
class Slope:
    """How many `unit`s a value lies from the `origin`. Values beyond `low` and `high` count as those.

    A negative unit counts downward.
    """

    column: Column
    origin: float
    low: float
    high: float
    unit: float

    @classmethod
    def between(cls, column: Column, origin: float, end: float) -> "Slope":
        unit = math.copysign(handy_unit(column, abs(end - origin)), end - origin)
        return cls(column, origin, min(origin, end), max(origin, end), unit)

    def of(self, values: np.ndarray) -> np.ndarray:
        return (values.clip(self.low, self.high) - self.origin) / self.unit

    def __str__(self) -> str:
        """`1000 of income above 20000, up to 65000`."""
        show = self.column.show
        is_date = self.column.kind is Kind.DATE
        step = abs(self.unit) / DAY if is_date else abs(self.unit)
        one, several = ("day", " days") if is_date else ("unit", "")
        start = f"{one if step == 1 else number_text(step) + several} of {self.column.name}"
        above, below = ("after", "before") if is_date else ("above", "below")
        if self.origin == self.low:
            return f"{start} {above} {show(self.low)}, up to {show(self.high)}"
        if self.origin == self.high:
            return f"{start} {below} {show(self.high)}, down to {show(self.low)}"
        return f"{start} from {show(self.origin)}, within {show(self.low)} to {show(self.high)}"


Factor = Condition | Slope
Term = tuple[Factor, ...]


def handy_unit(column: Column, width: float) -> float:
    """A power of ten, of days for a date, that the `width` holds a few to a few hundred of."""
    base = DAY if column.kind is Kind.DATE else 1.0
    if _PLAIN_WIDTHS[0] <= width / base < _PLAIN_WIDTHS[1]:
        return base
    return base * float(f"1e{max(math.floor(math.log10(width / base)) - 1, -307)}")


def term_text(term: Term) -> str:
    """`per unit of age above 40, up to 70, if smoker = yes`."""
    slopes = ", times each ".join(str(factor) for factor in term if isinstance(factor, Slope))
    conditions = " and ".join(str(factor) for factor in term if isinstance(factor, Condition))
    return ", ".join(filter(None, (slopes and f"per {slopes}", conditions and f"if {conditions}")))


def asks_if_known(factor: Factor) -> bool:
    """Such a factor sees a missing value as it is. The others see the typical value in its place."""
    return isinstance(factor, Condition) and (factor.missing or factor.is_any_value)


def factor_state(factor: Factor, schema: Schema) -> Json:
    column = schema.names.index(factor.column.name)
    if isinstance(factor, Slope):
        return {"column": column, "slope": [factor.origin, factor.low, factor.high, factor.unit]}
    if asks_if_known(factor):
        return {"column": column, "missing": factor.missing}
    if factor.column.nominal:
        return {"column": column, "categories": sorted(factor.codes)}
    return {"column": column, "range": [None if math.isinf(end) else end for end in (factor.low, factor.high)]}


def restore_factor(stored: dict[str, Any], schema: Schema) -> Factor:
    """Raises ValueError unless `factor_state` could have returned it."""
    column = schema.columns[stored["column"]]
    factor: Factor
    if "missing" in stored:
        return known_or_missing(column, bool(stored["missing"]))
    if "slope" in stored:
        factor = Slope(column, *map(float, stored["slope"]))
        is_sound = factor.low <= factor.origin <= factor.high and np.isfinite(stored["slope"]).all() and factor.unit
    elif "range" in stored:
        low, high = stored["range"]
        factor = Condition(column, -math.inf if low is None else float(low), math.inf if high is None else float(high))
        is_sound = factor.low < factor.high
    else:
        factor = Condition(column, codes=frozenset(map(int, stored["categories"])))
        is_sound = factor.codes and factor.codes <= set(range(len(column.categories)))
    if not is_sound or column.nominal != ("categories" in stored):
        raise ValueError("a line does not fit its column")
    return factor


def known_or_missing(column: Column, missing: bool) -> Condition:
    return Condition(column, missing=True) if missing else Condition(column, negated=column.nominal)
