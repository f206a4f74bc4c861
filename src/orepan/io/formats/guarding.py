"""Keep a spreadsheet from running a CSV file's text as a formula, by an apostrophe that reading takes off again."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"""
    (?: [=@\t\r]
      | [-+] (?! [\d.,%\s]* (?:[eE][-+]?\d+)? '? \Z )  # a sign, but not of a number or a label such as '-1'
    )
"""
# A formula after any apostrophes that already guard it. Other programs put text in apostrophes, as in '-a'.
# So text that ends in one is guarded by a pair, and a single one before it is left alone.
_GUARDED = re.compile(rf"(?: (?!.*'\Z) '* | (?:'')* ) {_FORMULA}", re.VERBOSE | re.DOTALL)


def _guard_for(text: str) -> str:
    return "''" if text.endswith("'") else "'"


def guard(text: str) -> str:
    """Text with an apostrophe before it if a spreadsheet would run it."""
    return _guard_for(text) + text if _GUARDED.match(text) else text


def guard_all(texts: pa.Array) -> np.ndarray:
    """`guard` for each. Only the few that start like a formula, and are no plain number, are looked at in Python."""
    guarded = texts.to_numpy(zero_copy_only=False, writable=True)
    starts_alike = pc.match_substring_regex(texts, r"^['=@\t\r+-]")
    is_number = pc.match_substring_regex(texts, r"^-[\d.,]*$")
    for i in pc.indices_nonzero(pc.and_not(starts_alike, is_number)).to_pylist():
        guarded[i] = guard(guarded[i])
    return guarded


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text.removeprefix(_guard_for(text)) if _GUARDED.match(text) else text
