"""The one exception that every refusal raises, and the wording that messages share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

OUT_OF_MEMORY = "Out of memory. Take a sample of the rows."


class OrepanError(ValueError):
    """A refusal. Its message names the file, row or column, and the way out."""


def quote(value: object, longest: int = 60) -> str:
    """A user's text in quotes, cut short and on one line."""
    text = " ".join(str(value).splitlines())
    return f"'{text}'" if len(text) <= longest else f"'{text[: longest - 3]}...'"


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    listed = list(items)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def count(number: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def chance(p: float | None) -> str:
    """A p-value."""
    return "-" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    listed = list(choices)
    if near := get_close_matches(wrong, listed, n=1):
        return f"Did you mean {quote(near[0])}?"
    return f"Choose from {some(map(quote, listed), 12)}."


@contextmanager
def prefixed(place: str) -> Iterator[None]:
    """Say where a refusal arose."""
    try:
        yield
    except OrepanError as error:
        raise OrepanError(f"{place}: {error}") from None


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a terminal shows them and obeys none."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
