"""How values become labels, and when two spellings are the same."""

import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time

import numpy as np

from orepan.formatting import number_text

LARGEST_EXACT_INTEGER = 2**53  # past it, a float skips whole numbers


def label(value: object) -> str:
    """A value as text, the same whichever type a file or a frame gave it: 3, 3.0 and '3' are all `3`."""
    if isinstance(value, float | np.floating):
        return number_text(value)  # type: ignore[arg-type]
    if isinstance(value, datetime):
        is_midnight = value.time() == time() and not value.utcoffset()
        return value.date().isoformat() if is_midnight else value.isoformat(" ")
    return value.isoformat() if isinstance(value, date) else str(value)


def fold(text: str) -> str:
    """Text without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def match(wanted: Iterable[str], offered: Iterable[str], exclusive: bool = False) -> list[int]:
    """Where each wanted text is among the offered ones, or -1.

    Without an exact match, one that differs in case or spaces will do, if it is the only one; and if
    `exclusive`, only if no other wanted text is exactly that one.
    """
    exact = {text: i for i, text in enumerate(offered)}
    wanted = list(wanted)
    loose: dict[str, int] = {}
    if any(text not in exact for text in wanted):
        taken = set(wanted if exclusive else ())
        for text, i in exact.items():
            key = fold(text)
            unusable = key in loose or text in taken
            loose[key] = -1 if unusable else i
    return [exact[text] if text in exact else loose.get(fold(text), -1) for text in wanted]


def plain(value: object) -> object:
    """A NumPy scalar as the Python one."""
    return value.item() if isinstance(value, np.generic) else value
