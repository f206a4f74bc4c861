"""How values become labels, and when two spellings are the same value."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta

import numpy as np

from orepan.formatting import number_text

LARGEST_EXACT_INTEGER = 2**53  # past it, a float skips whole numbers

# Files, frames and databases each have their own way to write a truth value.
_TRUE_WORDS = ("true", "t", "yes", "y", "1")
_FALSE_WORDS = ("false", "f", "no", "n", "0")
_NUMERAL = re.compile(r"-?(?:\d+\.?\d*|\.\d+)", re.ASCII)
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")  # as East Asian keyboards type letters, digits and signs


def label(value: object) -> str:
    """A value as text, the same whichever type a file or a frame gave it: 3, 3.0 and '3' are all `3`."""
    if isinstance(value, float | np.floating):
        return number_text(value)  # type: ignore[arg-type]
    if isinstance(value, datetime):
        is_midnight = value.time() == time() and not value.utcoffset()
        return value.date().isoformat() if is_midnight else value.isoformat(" ")
    return value.isoformat() if isinstance(value, date) else str(value)


def cell_text(value: object) -> str:
    """A value as a file of text would have it: None is empty, a nested one is JSON, and a duration is like 38:00:00."""
    if value is None:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return _clock_text(value) if isinstance(value, timedelta) else label(value)


def _clock_text(value: timedelta) -> str:
    minutes, seconds = divmod(abs(value) // timedelta(seconds=1), 60)
    fraction = f".{abs(value).microseconds:06}".rstrip("0").rstrip(".")
    sign = "-" if value < timedelta() else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}{fraction}"


def narrowed(text: str) -> str:
    """With full-width letters and digits as the usual ones."""
    return text if text.isascii() else _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def fold(text: str) -> str:
    """Text without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", narrowed(text)).casefold().split())


def unstopped(text: str) -> str:
    """Folded, and without a full stop at its end, as some files end each row with one."""
    return fold(text).rstrip(".")


def plain_spelling(text: str) -> str:
    """As `unstopped`, and if it is a number, without the zeros at its ends: `01`, `1.00` and `1` are all `1`."""
    text = unstopped(text)
    if not _NUMERAL.fullmatch(text):
        return text
    if "." in text:
        text = text.rstrip("0").removesuffix(".")
    return text.lstrip("0") or "0"


def other_spellings(categories: Sequence[str]) -> dict[str, int]:
    """From `plain_spelling`s to places among the categories, but for those that would fit two."""
    spellings = list(map(plain_spelling, categories))
    counts = Counter(spellings)
    codes = {text: code for code, text in enumerate(spellings) if counts[text] == 1}
    # In a column of truth values, "yes" also stands for "true" or "1", unless the categories tell them apart.
    if counts.keys() <= {*_TRUE_WORDS, *_FALSE_WORDS}:
        for synonyms in (_TRUE_WORDS, _FALSE_WORDS):
            in_use = [word for word in synonyms if word in counts]
            if len(in_use) == 1 and in_use[0] in codes:
                codes |= dict.fromkeys(synonyms, codes[in_use[0]])
    return codes


def same_values(labels: Sequence[str], categories: Sequence[str]) -> list[int]:
    """Which category each label is, by its exact spelling or else by a plain one; -1 if it is none.

    This is the one rule for inputs, classes and keys, wherever they came from.
    """
    exact = {category: code for code, category in enumerate(categories)}
    if all(text in exact for text in labels):
        return [exact[text] for text in labels]
    others = other_spellings(categories)
    return [exact[text] if text in exact else others.get(plain_spelling(text), -1) for text in labels]


def match(wanted: Iterable[str], offered: Iterable[str], exclusive: bool = False) -> list[int]:
    """Where each wanted name is among the offered ones, or -1.

    Without an exact match, one that differs in case or spaces will do, if it is the only one; and if
    `exclusive`, only if no other wanted name is exactly that one.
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
