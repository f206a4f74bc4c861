"""A typed parameter of an estimator. The same object checks it in `fit` and parses it from a user's text."""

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

# The Python types that each kind of setting accepts.
_TYPES: dict[type, Any] = {
    bool: (bool, np.bool_),
    int: Integral,
    float: Real,
    str: str,
    dict: dict,
    object: (str, Real),
}
# The kinds that have no range, and how messages describe them.
_UNBOUNDED: dict[type | None, str] = {
    str: "text",
    object: "a number or text",
    dict: "pairs such as name=value,other=value",
}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}
_PERCENTAGE = re.compile(r"[\d.]+ ?%")  # 12.5%


@dataclass(frozen=True)
class Setting:
    """A parameter of an estimator, with the values that it takes.

    The same object checks the parameter in `fit`, parses it from `--set`, and makes its field in the workbench.

    Parameters
    ----------
    name : str
        The parameter's name.
    help : str
        One line that says what it does.
    kind : type, optional
        `int`, `float`, `bool`, `str`, `dict`, or `object` for a number or text. Without it, only the `choices` are
        allowed.
    low, high : float
        The ends of a number's range, which are both allowed.
    choices : tuple
        Words, or None, that it also takes.
    many : bool, default=False
        Whether it takes a list of such values.
    dates : bool, default=False
        Whether it also takes text such as "2024-12-31".

    Examples
    --------
    >>> Setting("share", "The share of the rows to use.", float, 0, 1).parse("25%")
    0.25
    """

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
        elif self.kind in _UNBOUNDED:
            options.insert(0, _UNBOUNDED[self.kind])
        elif self.kind:
            options.insert(0, self._range_text())
        if self.dates:
            options.insert(1, "a date such as 2024-12-31")
        text = " or ".join(options)
        if self.many:
            text += ", or several with commas between"
        return text

    def _range_text(self) -> str:
        text = "a whole number" if self.kind is int else "a number"
        if self.low > -inf:
            text += f" from {self.low:g}"
        if self.high < inf:
            text += f" to {self.high:.10g}"
        return text

    def check(self, value: Any) -> None:
        """Raise an OrepanError unless the parameter takes this value."""
        several = self.many and isinstance(value, list | tuple | np.ndarray) and len(value) > 0
        items = value if several else [value]
        for item in items:
            if not self._accepts(item):
                raise self._refusal(item)

    def _accepts(self, value: Any) -> bool:
        # The type is tested first, as `in` would compare an array item by item.
        if (value is None or isinstance(value, str)) and value in self.choices:
            return True
        if self.dates and isinstance(value, str):
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return True
        if self.kind is None or not isinstance(value, _TYPES[self.kind]):
            return False
        return self.kind in _UNBOUNDED or (self.low <= value <= self.high and abs(value) != inf)

    def _refusal(self, value: Any) -> OrepanError:
        return OrepanError(f"{self.name} must be {self.allowed}, not {quote(value)}.")

    def parse(self, text: str) -> Any:
        """The value that a user means by `text`."""
        if not self.many:
            return self._parse_one(text)
        values = tuple(map(self._parse_one, _items(text) or [""]))
        return None if values == (None,) else values

    def _parse_one(self, text: str) -> Any:
        if self.kind is dict:
            word = _WORDS.get(text.strip().lower(), text.strip().lower())
            return word if word in self.choices else self._parse_pairs(text)
        if self.kind in _UNBOUNDED:
            return text.strip()
        word = text.strip().lower()
        if self.kind is float and _PERCENTAGE.fullmatch(word):
            word = word[:-1].strip() + "e-2"  # Unlike a division by 100, this gives the nearest float.
        elif self.name == "keep" and word.isdecimal():  # A whole number is a count.
            return int(word)
        value = self._value_of(word)
        self.check(value)
        return value

    def _value_of(self, word: str) -> Any:
        """A number, a truth value or None. Any other word is returned as it is, for `check` to judge."""
        if self.kind in (int, float):
            try:
                return self.kind(word)
            except ValueError:
                return None if word == "none" else word
        return word if word in self.choices else _WORDS.get(word, word)

    def _parse_pairs(self, text: str) -> dict[str, str]:
        pairs = {}
        for item in _items(text):
            old, equals_sign, new = item.rpartition("=")
            if not equals_sign:
                raise self._refusal(text)
            pairs[old.strip()] = new.strip()
        return pairs


def _items(text: str) -> list[str]:
    """Split at commas. An item that holds a comma goes in double quotes."""
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])


def setting_text(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, dict):
        pairs = (f"{key}={item}".replace('"', '""') for key, item in value.items())
        return ",".join(f'"{pair}"' if "," in pair or '"' in pair else pair for pair in pairs)
    if isinstance(value, list | tuple):
        return ",".join(map(setting_text, value))
    return value if isinstance(value, str) else str(value).lower()


N_JOBS = Setting("n_jobs", "Threads to use; none means every core.", int, choices=(None,))
RANDOM_STATE = Setting("random_state", "Seed for every random step.", int, 0, 2**32 - 1, (None,))
