"""Bring a column's numbers to one scale: its own commonest unit, or the one that a model was trained in.

A file's dialect records each numeric column's scale, and a saved model keeps it.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import number_text, quote
from orepan.io.cells.decisions import Decisions
from orepan.io.cells.units import CLOCK, PERCENT, convert, convertible, same_unit

_UNIT_KEY = "unit of "
_LARGEST_KEY = "largest of "
_LARGEST_SHARE = 2  # Bare numbers up to this may be shares.
_FIRST_ROWS = 1_000
_WILD = 20  # times the largest share in training


@dataclass(frozen=True)
class Scale:
    unit: str = ""
    largest: float | None = None  # of percentages, and of bare numbers that may be shares; rounded up to one digit

    @classmethod
    def of(cls, values: np.ndarray, unit: str) -> "Scale":
        # The first rows mostly show that bare numbers are no shares.
        may_be_shares = not unit and all(_largest(part) <= _LARGEST_SHARE for part in (values[:_FIRST_ROWS], values))
        largest = _largest(values) if unit == PERCENT or may_be_shares else 0
        if not 0 < largest < math.inf:
            return cls(unit)
        digit, exponent = f"{largest:.14e}".split("e")
        return cls(unit, float(f"{math.ceil(float(digit))}e{exponent}"))

    @classmethod
    def recorded(cls, dialect: Mapping[str, str], name: str) -> "Scale | None":
        if _UNIT_KEY + name not in dialect:
            return None
        largest = dialect.get(_LARGEST_KEY + name)
        return cls(dialect[_UNIT_KEY + name], None if largest is None else float(largest))

    def entries(self, name: str) -> dict[str, str]:
        """What a dialect holds of it."""
        largest = {} if self.largest is None else {_LARGEST_KEY + name: number_text(self.largest)}
        return {_UNIT_KEY + name: self.unit} | largest


def for_columns(dialect: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """The dialect, less the scales of other columns."""
    kept = {prefix + name for prefix in (_UNIT_KEY, _LARGEST_KEY) for name in names}
    return {key: text for key, text in dialect.items() if key in kept or not key.startswith((_UNIT_KEY, _LARGEST_KEY))}


def _largest(values: np.ndarray) -> float:
    return float(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)))


def _typical(values: np.ndarray) -> float:
    """The median magnitude. Zeros are left out, as they are the same on any scale."""
    magnitudes = np.abs(values[np.abs(values) > 0])
    return float(np.median(magnitudes)) if len(magnitudes) else 0.0


def _named(unit: str) -> str:
    return {CLOCK: "hours", PERCENT: "percentages", "": "bare numbers"}.get(unit) or quote(unit)


@dataclass(frozen=True, eq=False)
class Rescaler:
    """For one column. Percentages come to it as shares."""

    name: str
    trained: Scale | None  # None if no model reads the column, or if the model does not know
    decisions: Decisions

    def in_one_unit(self, values: np.ndarray, written: Mapping[str, np.ndarray]) -> tuple[np.ndarray, str]:
        """The values and their unit. `written` masks the cells of each unit, with the commonest unit first."""
        if not written:
            self._check_bare(values)
            return values, ""
        own = next(iter(written))
        wanted = self.trained.unit if self.trained and self.trained.unit else own
        bare = (np.abs(values) > 0) & ~np.any(list(written.values()), axis=0)
        for unit in written:
            if not convertible([unit, wanted]):
                raise self._refusal(f"has {_named(unit)}, which cannot be converted to {_named(wanted)}")
        if wanted == PERCENT:
            return self._shares(values, bare), PERCENT

        others = [unit for unit in written if not same_unit(unit, wanted)]
        if others and bare.any():
            raise self._refusal(f"has {_named(others[0])} beside numbers with no unit")
        if others and self.trained and not self.trained.unit:
            raise self._refusal(f"has both {_named(wanted)} and {_named(others[0])}")
        values = values.copy()
        for unit in others:
            values[written[unit]] = convert(values[written[unit]], unit, wanted)
            self.decisions.change(f"Numbers in {_named(unit)} are converted to {_named(wanted)} in {{}}.", self.name)
        return values, wanted

    def _check_bare(self, values: np.ndarray) -> None:
        """Where training had percentages, a bare 0.035 is a share, as a sheet stores it. A bare 3.5 cannot be."""
        trained = self.trained
        if not trained or trained.unit != PERCENT or trained.largest is None:
            return
        if _typical(values) > trained.largest or _largest(values) > _WILD * trained.largest:
            raise self._refusal(f"has numbers such as {number_text(_largest(values))} with no percent sign")
        self.decisions.share("Bare numbers are read as shares, so 0.05 is 5%, in {}.", self.name)

    def _shares(self, values: np.ndarray, bare: np.ndarray) -> np.ndarray:
        if _typical(values[bare]) > _largest(values[~bare]):
            self.decisions.change("Bare numbers among percentages are percentages too, in {}.", self.name)
            values = np.where(bare, values / 100, values)
        trained = self.trained
        if not trained or trained.unit:
            return values
        # 5% may have been 0.05 or 5 in training. It is taken only if 5 would have been too large there.
        if trained.largest is None or 0 < 100 * _largest(values) <= trained.largest:
            raise self._refusal("has percent signs")
        return values

    def _refusal(self, problem: str) -> OrepanError:
        if not self.trained:
            return OrepanError(f"{quote(self.name)} {problem}. Write every cell in one unit.")
        held = _named(self.trained.unit)
        return OrepanError(f"{quote(self.name)} {problem}, and held {held} in training. Write it as it was there.")
