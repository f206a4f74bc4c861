"""Text cells as categories."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from orepan.formatting import count, quote, some
from orepan.io.source import Note
from orepan.io.values import fold

_RARE = 0.25  # a spelling is rare if it is at most this frequent, beside the commonest one
_MOSTLY_DISTINCT = 0.8  # labels per row, above which a column holds codes
_EXAMPLES = 3


def read_labels(
    name: str, codes: np.ndarray, distinct: list[str], missing: Collection[str], merge: bool
) -> tuple[pd.Series, list[Note]]:
    """Turn indices into `distinct` into a sorted Categorical. With `merge`, a rare spelling joins the common one."""
    labels = [unicodedata.normalize("NFC", cell) if merge else cell for cell in distinct]
    counts: dict[str, int] = defaultdict(int)
    for label, n_rows in zip(labels, np.bincount(codes).tolist(), strict=True):
        if label.lower() not in missing:
            counts[label] += n_rows
    joins: dict[str, str] = {}
    notes = []
    if merge:
        joins, kept_apart = _join_spellings(counts)
        notes = _spelling_notes(name, counts, joins, kept_apart)
    categories = sorted(counts.keys() - joins.keys())
    code_of = {category: code for code, category in enumerate(categories)}
    new_codes = np.array([code_of.get(joins.get(label, label), -1) for label in labels], np.int64)
    return pd.Series(pd.Categorical.from_codes(new_codes[codes], categories)), notes


def _join_spellings(counts: dict[str, int]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the common spelling for each rare one, and the pairs of spellings that are both common."""
    spellings = defaultdict(list)
    for label in counts:
        spellings[fold(label)].append(label)
    # Among codes that hardly repeat, aB and Ab are two codes.
    labels_repeat = len(spellings) <= _MOSTLY_DISTINCT * sum(counts.values())

    def preference(label: str) -> tuple[int, bool, bool]:
        tidily_spaced = label == " ".join(label.split())
        return counts[label], tidily_spaced, label.istitle()

    joins = {}
    kept_apart = []
    for group in spellings.values():
        if len(group) == 1:
            continue
        common = max(group, key=preference)
        group.remove(common)
        for label in group:
            rare = counts[label] <= _RARE * counts[common]
            one_off = counts[label] == 1 and (labels_repeat or counts[common] > 1)
            only_spaces_differ = label.split() == common.split()
            if rare or one_off or only_spaces_differ:
                joins[label] = common
            else:
                kept_apart.append((common, label))
    return joins, kept_apart


def _spelling_notes(
    name: str, counts: dict[str, int], joins: dict[str, str], kept_apart: list[tuple[str, str]]
) -> list[Note]:
    notes = []
    if joins:
        cells = count(sum(counts[label] for label in joins), "cell")
        text = f"{quote(name)}: {cells} with a rare spelling joined the common one (--keep-spellings)."
        examples = [f"{quote(rare)} is {quote(common)}" for rare, common in joins.items()]
        notes.append(Note(text, some(examples, _EXAMPLES) + ".", name))
    if kept_apart:
        text = f"{quote(name)}: spellings that differ only in letter case are both common, and stay apart."
        examples = [f"{quote(common)} and {quote(other)}" for common, other in kept_apart]
        notes.append(Note(text, some(examples, _EXAMPLES) + ".", name))
    return notes
