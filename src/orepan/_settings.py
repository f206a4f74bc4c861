"""A typed parameter of an estimator. The same object checks it in `fit` and parses it for the faces."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import quote

_TYPES: dict[type, Any] = {
    bool: (bool, np.bool_),
    int: Integral,
    float: Real,
    str: str,
    dict: dict,
    object: (str, Real),
}
_FREE: dict[type | None, str] = {str: "text", object: "a number or text", dict: "pairs such as old=new,other=new"}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


@dataclass(frozen=True)
class Setting:
    """A parameter that takes a `kind` of value from `low` to `high`, or one of `choices`; or `many` of them."""

    name: str
    help: str
    kind: type | None = None
    low: float = -inf
    high: float = inf
    choices: tuple[str | None, ...] = ()
    many: bool = False
    dates: bool = False  # it also takes text such as 2024-12-31

    @property
    def allowed(self) -> str:
        """What the parameter takes, in words."""
        options = [str(choice).lower() for choice in self.choices]
        if self.kind is bool:
            options += ["true", "false"]
        elif self.kind in _FREE:
            options.insert(0, _FREE[self.kind])
        elif self.kind:
            low = f" from {self.low:g}" if self.low > -inf else ""
            high = f" to {self.high:.10g}" if self.high < inf else ""
            options.insert(0, ("a whole number" if self.kind is int else "a number") + low + high)
        options[1:1] = ["a date such as 2024-12-31"] * self.dates
        return " or ".join(options) + (", or several with commas between" if self.many else "")

    def check(self, value: Any) -> None:
        several = self.many and isinstance(value, list | tuple | np.ndarray) and len(value)
        for item in value if several else [value]:
            self._check_one(item)

    def _check_one(self, value: Any) -> None:
        if (value is None or isinstance(value, str)) and value in self.choices:
            return
        if self.dates and isinstance(value, str):
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return
        typed = self.kind and isinstance(value, _TYPES[self.kind])
        if not (typed and (self.kind in _FREE or (self.low <= value <= self.high and abs(value) != inf))):
            raise OrepanError(f"{self.name} must be {self.allowed}, not {quote(value)}.")

    def parse(self, text: str) -> Any:
        """The value that a user means by `text`."""
        if not self.many:
            return self._parse_one(text)
        values = tuple(map(self._parse_one, _items(text) or [""]))
        return None if values == (None,) else values

    def _parse_one(self, text: str) -> Any:
        word = text.strip().lower()
        if self.kind is dict:
            if not all("=" in pair for pair in _items(text)):
                raise OrepanError(f"{self.name} must be {self.allowed}, not {quote(text)}.")
            return {old.strip(): new.strip() for old, _, new in (pair.rpartition("=") for pair in _items(text))}
        if self.kind in _FREE:
            return text.strip()
        if self.kind is float and re.fullmatch(r"[\d.]+ ?%", word):
            word = word[:-1].strip() + "e-2"
        elif self.name == "keep" and word.isdecimal():  # A whole number is a count.
            return int(word)
        try:
            value = (
                self.kind(word)
                if self.kind in (int, float)
                else word
                if word in self.choices
                else _WORDS.get(word, word)
            )
        except ValueError:
            value = None if word == "none" else word
        self.check(value)
        return value


def _items(text: str) -> list[str]:
    """An item that holds a comma goes in double quotes."""
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])


def setting_text(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, list | tuple):
        return ",".join(map(setting_text, value))
    return value if isinstance(value, str) else str(value).lower()


N_JOBS = Setting("n_jobs", "Threads to use; none means every core.", int, choices=(None,))
RANDOM_STATE = Setting("random_state", "Seed for every random step.", int, 0, 2**32 - 1, (None,))
