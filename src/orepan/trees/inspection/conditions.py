"""A condition on one column: an interval or a set of categories."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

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

    def __and__(self, other: "Condition") -> "Condition":
        if self.missing or other.missing:  # Below a known value, no row can lack it.
            return self if self.missing == other.missing else Condition(self.column, low=inf)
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
            return (np.isin(values, list(self.codes)) != self.negated) & ~np.isnan(values)
        return (self.low < values) & (values <= self.high)

    def __str__(self) -> str:
        name = self.column.name
        show = self.column.show
        if self.missing:
            return f"{name} is missing"
        if self.low == inf:
            return f"{name} is both known and missing"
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
