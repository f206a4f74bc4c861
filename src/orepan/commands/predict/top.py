"""Choose the rows most at risk."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import quote


@dataclass(frozen=True)
class Top:
    share: Fraction | None  # exact, so that 7% of 100 rows are 7
    rows: int = 0

    @classmethod
    def parse(cls, typed: str) -> "Top":
        """`10%` and `0.1` are shares, and `500` is a count."""
        found = re.fullmatch(r"(\d{1,12}(?:[.,]\d{1,2})?|0?[.,]\d{1,12}|\d{1,2}\.\d{1,12}) ?(%?)", typed.strip())
        number = Fraction(found[1].replace(",", ".")) if found else Fraction(0)
        if found and found[1].isdecimal() and not found[2] and number:
            return cls(None, int(number))
        share = number / 100 if found and found[2] else number
        if not 0 < share <= 1:
            raise OrepanError(f"--top must be a share such as 10% or a number of rows such as 500, not {quote(typed)}.")
        return cls(share)

    def choose(self, risk: np.ndarray) -> tuple[np.ndarray, int]:
        """Which rows are in the top; and how many are left out though they tie with its last. Earlier rows go first."""
        n_wanted = min(self.rows if self.share is None else math.ceil(self.share * len(risk)), len(risk))
        least = np.partition(risk, len(risk) - n_wanted)[len(risk) - n_wanted]
        chosen = risk > least
        tied = np.flatnonzero(risk == least)
        n_places_left = n_wanted - int(chosen.sum())
        chosen[tied[:n_places_left]] = True
        return chosen, len(tied) - n_places_left
