"""The one exception that every refusal raises, and the one warning."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from orepan.formatting import quote, some

OUT_OF_MEMORY = "Out of memory. Take a sample of the rows."


class OrepanError(ValueError):
    """A refusal. Its message names the file, row or column, and the way out."""


class IdentifierWarning(UserWarning):
    """An estimator has learned from a column that names rows."""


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
