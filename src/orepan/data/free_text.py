"""Find what people typed freely: it predicts nothing, and may hold anything about them."""

import re

import pandas as pd

_PROSE_WORDS = 4
_PROSE_LENGTH = 30  # for scripts without spaces
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")  # Japanese and Chinese characters, about two to a word
_CONTACT = re.compile(r"[^@\s]+@[^@\s]+\.\w|https?://|(?:\d[ ()/-]{0,2}){8}\d")

_FEWEST_ROWS = 20  # in a smaller table, any label may be rare
_RARE = 2  # rows
_MOST_REPEATS = 10
_FEWEST_TEXTS = 5
_FREE_SHARE = 0.2  # of the filled cells, from which the whole column is free text
_ONE_OFF_SHARE = 0.5  # likewise for phrases of any length that occur once


def without_free_text(values: pd.Series) -> pd.Series:
    """A nominal column less its rare cells that hold a sentence, an address or a phone number."""
    values = values.astype("category")
    labels = values.cat.categories
    counts = values.value_counts(sort=False).to_numpy()
    if counts.sum() < _FEWEST_ROWS:
        return values
    used = counts[counts > 0]
    # Where each customer has several rows, so has each customer's comment.
    most_rows = min(max(_RARE, used.min()), _MOST_REPEATS) if len(used) >= _FEWEST_ROWS else _RARE
    mostly_one_offs = (counts == 1).sum() >= _ONE_OFF_SHARE * counts.sum()
    rare = labels[counts <= most_rows]
    free = [text for text in rare if _is_free(str(text)) or (mostly_one_offs and " " in str(text))]
    return values.cat.set_categories(labels.drop(free)) if free else values


def is_free_text(n_free: int, n_filled: int) -> bool:
    """Whether so many cells are free text that they are no strays."""
    return n_free >= max(_FEWEST_TEXTS, _FREE_SHARE * n_filled)


def _is_free(text: str) -> bool:
    n_words = max(len(text.split()), len(_UNSPACED.findall(text)) // 2)
    return len(text) >= _PROSE_LENGTH or n_words >= _PROSE_WORDS or _CONTACT.search(text) is not None
