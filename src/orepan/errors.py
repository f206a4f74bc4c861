"""The one exception that every refusal raises, and the one warning."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from orepan.formatting import quote, some

OUT_OF_MEMORY = "Out of memory. Take a sample of the rows."


class OrepanError(ValueError):
    """A refusal. Its message names the file, row or column, and the way out.

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> try:
    ...     CARTClassifier(max_depth="deep").fit([[1], [2]], ["a", "b"])
    ... except OrepanError as error:
    ...     print(error)
    max_depth must be a whole number from 1 to 2147483648 or none, not 'deep'.
    """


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
