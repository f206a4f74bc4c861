"""Tell the columns that name a row from those that describe it."""

import re

import numpy as np
import pandas as pd

from orepan.table.kinds import Kind, kind_of

_FEWEST_ROWS = 6
_NEARLY_ALL = 0.8  # of the values are distinct
_MANY = 0.3  # enough, if the name says so too
FEWEST_CODES = 20  # fewer are categories, such as shops
_DENSE = 0.85  # of the whole numbers in its range: no measurement fills its range and hardly repeats
_CODE_DIGITS, _LEAST_CONTACT = 7, 100_000
_YEARS = (1700, 2200)

_NAMING = {"id", "ids", "uid", "uuid", "guid", "key", "no", "nr", "num", "number", "code", "ref", "index", "idx", "#"}
_CODES = {"id", "uid", "uuid", "guid"}
_CONTACTS = {"email", "mail", "iban", "phone", "ssn", "surname", "username"}
_NAMED = {"customer", "client", "account", "patient", "user", "member", "student", "employee", "order", "invoice"}
_NAMED |= {"row", "record", "case", "subject", "serial", "phone", "ssn", "zip", "ticket", "contract", "policy"}
_MEASURED = re.compile(
    r"price|cost|amount|income|salary|revenue|sales|value|balance|profit|budget|population|count\b|total|size|bytes"
    r"|area|volume|weight|height|length|distance|\bage\b|dose|time|date|year|day|\bof\b"
)


def why_identifier(name: str, values: pd.Series, alone: bool = False) -> str | None:
    """The sign that a column is an identifier, if there is one. `alone`, a bare sequence is the table's axis."""
    kind = kind_of(values)
    if kind is Kind.DATE or len(known := values.dropna() if values.hasnans else values) < _FEWEST_ROWS:
        return None
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]
    called_so = words[-1] in _NAMING or words[0] == "id" or (len(words) == 1 and words[0].removesuffix("id") in _NAMED)
    personal = words[-1] in _CODES or words[-1] in _CONTACTS
    if kind is Kind.NUMERIC and words[-1] not in _CODES:
        if (known.iloc[:1_000] % 1).any():
            return None
        personal = personal and known.median() >= _LEAST_CONTACT  # Not so for minutes_on_phone.
    n_distinct = known.nunique()
    many = n_distinct >= max(_MANY * len(known), FEWEST_CODES)
    if n_distinct >= FEWEST_CODES and (personal or (kind is Kind.NOMINAL and _are_addresses(known))):
        return "its values are codes or addresses"
    nearly_all = n_distinct >= _NEARLY_ALL * len(known)
    if kind is Kind.NOMINAL:
        return (
            "almost all of its values differ" if nearly_all else "its values are codes" if called_so and many else None
        )

    if not (nearly_all or many):
        return None
    numbers = known.to_numpy(dtype=float)
    if not np.isfinite(numbers).all() or (numbers % 1).any() or numbers.min() < 0:
        return None
    if words[-1] == "id" or (called_so and not _MEASURED.search(" ".join(words))):
        return "its numbers are codes" if nearly_all or (many and "id" in words) else None
    low, high = numbers.min(), numbers.max()
    if not nearly_all or alone or _MEASURED.search(" ".join(words)) or _are_dates(numbers):
        return None
    span = high - low + 1
    if n_distinct >= _DENSE * span or (n_distinct >= _MANY * span and many and (np.diff(numbers) > 0).all()):
        return "its numbers form a sequence"
    same_width = len(f"{low:.0f}") == len(f"{high:.0f}") >= _CODE_DIGITS
    return "its numbers are codes" if same_width and (numbers % 10 > 0).mean() > 0.5 else None


def holds_identifiers(name: str, text: pd.Series, n_distinct: int, n_known: int) -> bool:
    """`why_identifier`, but quick for a column of few categories."""
    return n_distinct >= min(FEWEST_CODES, _NEARLY_ALL * n_known) and why_identifier(name, text) is not None


def _are_addresses(values: pd.Series) -> bool:
    return 2 * sum(bool(re.fullmatch(r"[^@\s]+@[^@\s]+", str(value))) for value in values[:50]) > min(len(values), 50)


def _are_dates(numbers: np.ndarray) -> bool:
    """Years, or days written as 20240131."""
    if numbers.min() >= 10_000_000:
        if not ((numbers // 100 % 100 <= 12).all() and (numbers % 100 <= 31).all()):
            return False
        numbers = numbers // 10_000
    return bool(_YEARS[0] <= numbers.min() and numbers.max() <= _YEARS[1])
