"""Tell the columns that name a row, or whom it belongs to, from those that describe it."""

import re

import numpy as np
import pandas as pd

from orepan.data.names import Name
from orepan.io.kinds import Kind, kind_of

FEWEST_CODES = 20  # fewer are categories, such as shops
FEWEST_ENTITIES = 5  # enough where both the name and the values say so: subjects 1 to 5

_FEWEST_ROWS = 6
_NEARLY_ALL = 0.8  # of the values are distinct
_MANY = 0.3  # enough, if the name says so too
_DENSE = 0.85  # of the whole numbers in its range: no measurement fills its range and hardly repeats
_CODE_DIGITS = 7
_LEAST_CONTACT = 100_000  # a smaller number under `phone` is minutes, not a phone number
_YEARS = (1700, 2200)
_LOOKED_AT = 50  # values, to see what form they have


def why_identifier(name: str, values: pd.Series, alone: bool = False) -> str | None:
    """The sign that a column is an identifier, if there is one. `alone`, a bare sequence is the table's axis."""
    kind = kind_of(values)
    known = values.dropna() if values.hasnans else values
    if kind is Kind.DATE or len(known) < _FEWEST_ROWS:
        return None
    called = Name.of(name)
    if kind is Kind.NUMERIC and not called.says_id and (known.iloc[:1_000] % 1).any():
        return None
    n_distinct = known.nunique()
    nearly_all = n_distinct >= _NEARLY_ALL * len(known)
    many = n_distinct >= max(_MANY * len(known), FEWEST_CODES)
    if called.says_category and not many and not nearly_all:
        return None  # Forty regions are a category, also as `region_id`.
    if n_distinct >= FEWEST_CODES and called.says_id:
        return "its name says so"
    if n_distinct >= FEWEST_CODES and _are_contacts(called, known):
        return "its values are personal details or codes"
    if _names_entities(called, known, n_distinct):
        return f"it names {called.entities}"
    if kind is Kind.NUMERIC:
        return _why_numbers_identify(called, known, nearly_all, alone) if nearly_all or many else None
    if nearly_all:
        return "almost all of its values differ"
    if many and called.says_name:
        return "its values are names"
    return "its values are codes" if many and called.says_numbering else None


def holds_identifiers(name: str, text: pd.Series, n_distinct: int) -> bool:
    """`why_identifier`, but quick for a column of few categories."""
    enough = n_distinct >= FEWEST_CODES or n_distinct >= _NEARLY_ALL * text.count()
    return enough and why_identifier(name, text) is not None


def are_codes(known: pd.Series) -> bool:
    """Whether the values are numbers, or one prefix and a number, as `P017` is."""
    if kind_of(known) is Kind.NUMERIC:
        return True
    texts = [str(value) for value in known.unique()[:_LOOKED_AT]]
    prefixes = {re.sub(r"\d+$", "", text) for text in texts}
    return len(prefixes) == 1


def _names_entities(called: Name, known: pd.Series, n_distinct: int) -> bool:
    if called.entity is None or n_distinct < FEWEST_ENTITIES:
        return False
    # Words under `device` may be phone and tablet, and a few under `customer` retail and wholesale.
    plainly_named = called.has_suffix or (called.says_person and n_distinct >= FEWEST_CODES)
    return plainly_named or are_codes(known)


def _are_contacts(called: Name, known: pd.Series) -> bool:
    if kind_of(known) is Kind.NUMERIC:
        return called.says_contact and known.median() >= _LEAST_CONTACT
    first = known.iloc[:_LOOKED_AT]
    addresses = sum(bool(re.fullmatch(r"[^@\s]+@[^@\s]+", str(value))) for value in first)
    return called.says_contact or 2 * addresses > len(first)


def _why_numbers_identify(called: Name, known: pd.Series, nearly_all: bool, alone: bool) -> str | None:
    numbers = known.to_numpy(dtype=float)
    if not np.isfinite(numbers).all() or (numbers % 1).any() or numbers.min() < 0:
        return None
    if called.says_id or (called.says_numbering and not called.says_measure):
        return "its numbers are codes" if nearly_all or "id" in called.words else None
    if not nearly_all or alone or called.says_measure or _are_dates(numbers):
        return None
    low = numbers.min()
    high = numbers.max()
    n_distinct = known.nunique()
    filled = n_distinct / (high - low + 1)
    rising = n_distinct >= FEWEST_CODES and (np.diff(numbers) > 0).all()
    if filled >= _DENSE or (filled >= _MANY and rising):
        return "its numbers form a sequence"
    same_width = len(f"{low:.0f}") == len(f"{high:.0f}") >= _CODE_DIGITS
    mostly_round = (numbers % 10 == 0).mean() >= 0.5
    return "its numbers are codes" if same_width and not mostly_round else None


def _are_dates(numbers: np.ndarray) -> bool:
    """Years, or days written as 20240131."""
    if numbers.min() >= 10_000_000:
        if not ((numbers // 100 % 100 <= 12).all() and (numbers % 100 <= 31).all()):
            return False
        numbers = numbers // 10_000
    return bool(_YEARS[0] <= numbers.min() and numbers.max() <= _YEARS[1])
