"""A condition on one column: an interval or a set of categories."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from orepan.data.date_parts import DatePart
from orepan.formatting import all_of
from orepan.io.column import Column


@dataclass(frozen=True)
class Condition:
    """`low < value <= high`, or for a nominal column: among `codes`, or with `negated` not among them."""

    column: Column
    low: float = -inf
    high: float = inf
    codes: frozenset[int] = frozenset()
    negated: bool = False
    missing: bool = False  # only a missing value meets it
    or_missing: bool = False  # a missing value meets it too

    def __and__(self, other: "Condition") -> "Condition":
        admit_missing = (self.missing or self.or_missing) and (other.missing or other.or_missing)
        if self.missing or other.missing:  # Below a known value, no row can lack it.
            return Condition(self.column, missing=True) if admit_missing else Condition(self.column, low=inf)
        both = replace(self._on_known(other), or_missing=admit_missing)
        return Condition(self.column, missing=True) if admit_missing and not both.can_hold else both

    def _on_known(self, other: "Condition") -> "Condition":
        if not self.column.nominal:
            return replace(self, low=max(self.low, other.low), high=min(self.high, other.high))
        if self.negated and other.negated:
            return replace(self, codes=self.codes | other.codes)
        including, rest = (other, self) if self.negated else (self, other)
        codes = including.codes - rest.codes if rest.negated else including.codes & rest.codes
        # `low` carries the mark of a condition that nothing can meet.
        return replace(including, low=max(self.low, other.low), codes=codes)

    @property
    def can_hold(self) -> bool:
        """Whether any known value meets it."""
        if self.missing or self.low >= self.high:
            return False
        if not self.column.nominal:
            return True
        return len(self.codes) < len(self.column.categories) if self.negated else bool(self.codes)

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Which encoded values meet the condition."""
        if self.missing:
            return np.isnan(values)
        if self.column.nominal:
            meets = np.isin(values, list(self.codes)) != self.negated
        else:
            meets = (self.low < values) & (values <= self.high)
        return np.where(np.isnan(values), self.or_missing, meets)

    @property
    def is_any_value(self) -> bool:
        """Whether it asks only that the value is known."""
        if self.missing or self.low > -inf:
            return False
        return self.negated and not self.codes if self.column.nominal else self.high == inf

    def __str__(self) -> str:
        return f"{self._known_text()} or missing" if self.or_missing else self._known_text()

    def _known_text(self) -> str:
        name = self.column.name
        show = self.column.show
        whole = self.column.date if isinstance(self.column, DatePart) else name  # A part is missing with its date.
        if self.missing:
            return f"{whole} is missing"
        if self.low == inf:
            return f"{name} is both known and missing"
        if self.is_any_value:
            return f"{whole} is known"
        if self.column.nominal:
            return self._set_text()
        if self.low == -inf:
            return f"{name} <= {show(self.high)}"
        if self.high == inf:
            return f"{name} > {show(self.low)}"
        return f"{show(self.low)} < {name} <= {show(self.high)}"

    def _set_text(self) -> str:
        """Names the categories that meet the condition, unless the others are far fewer."""
        total = len(self.column.categories)
        inside = total - len(self.codes) if self.negated else len(self.codes)
        by_exclusion = inside > 2 and inside > 2 * (total - inside)
        codes = self.codes if by_exclusion == self.negated else frozenset(range(total)) - self.codes
        labels = [self.column.categories[code] for code in sorted(codes)]
        if len(labels) == 1:
            # Quotes keep a category that is named like a comparison from being read as one.
            alone = f'"{labels[0]}"' if labels[0].startswith(("<= ", "> ")) else labels[0]
            return f"{self.column.name} {'!=' if by_exclusion else '='} {alone}"
        listed = ", ".join(f'"{text}"' if "," in text else text for text in labels)
        return f"{self.column.name} {'not in' if by_exclusion else 'in'} {{{listed}}}"


def joined(conditions: Iterable[Condition]) -> str:
    return all_of(map(str, conditions))
