"""A typed parameter of an estimator. The same object checks it in `fit` and parses it for the faces."""

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from orepan.errors import OrepanError, quote

_TYPES: dict[type, Any] = {bool: (bool, np.bool_), int: Integral, float: Real}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


@dataclass(frozen=True)
class Setting:
    """A parameter that takes a `kind` of value from `low` to `high`, or one of `choices`."""

    name: str
    help: str
    kind: type | None = None
    low: float = -inf
    high: float = inf
    choices: tuple[str | None, ...] = ()

    @property
    def allowed(self) -> str:
        """What the parameter takes, in words."""
        options = [str(choice).lower() for choice in self.choices]
        if self.kind is bool:
            options += ["true", "false"]
        elif self.kind:
            low = f" from {self.low:g}" if self.low > -inf else ""
            high = f" to {self.high:.10g}" if self.high < inf else ""
            options.insert(0, ("a whole number" if self.kind is int else "a number") + low + high)
        return " or ".join(options)

    def check(self, value: Any) -> None:
        if (value is None or isinstance(value, str)) and value in self.choices:
            return
        typed = self.kind and isinstance(value, _TYPES[self.kind])
        if not (typed and self.low <= value <= self.high and value != inf):
            raise OrepanError(f"{self.name} must be {self.allowed}, not {quote(value)}.")

    def parse(self, text: str) -> Any:
        """The value that a user means by `text`."""
        word = text.strip().lower()
        try:
            value = self.kind(word) if self.kind in (int, float) else _WORDS.get(word, word)
        except ValueError:
            value = None if word == "none" else word
        self.check(value)
        return value


N_JOBS = Setting("n_jobs", "Threads to use; none means every core.", int, choices=(None,))
RANDOM_STATE = Setting("random_state", "Seed for the inner folds.", int, 0, 2**32 - 1, (None,))
