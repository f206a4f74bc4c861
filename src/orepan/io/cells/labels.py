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


def read_labels(
    name: str, codes: np.ndarray, distinct: list[str], missing: Collection[str], merge: bool
) -> tuple[pd.Series, list[Note]]:
    """From places in `distinct` to a Categorical, sorted. With `merge`, a rare spelling joins the common one."""
    labels = [unicodedata.normalize("NFC", cell) if merge else cell for cell in distinct]
    rows: dict[str, int] = defaultdict(int)
    for cell, n in zip(labels, np.bincount(codes).tolist(), strict=True):
        if cell.lower() not in missing:
            rows[cell] += n
    joins, notes = _join_spellings(name, rows) if merge else ({}, [])
    categories = sorted(rows.keys() - joins.keys())
    place = {cell: i for i, cell in enumerate(categories)}
    places = np.array([place.get(joins.get(cell, cell), -1) for cell in labels], np.int64)
    return pd.Series(pd.Categorical.from_codes(places[codes], categories)), notes


def _join_spellings(name: str, rows: dict[str, int]) -> tuple[dict[str, str], list[Note]]:
    spellings = defaultdict(list)
    for cell in rows:
        spellings[fold(cell)].append(cell)
    # Among codes that hardly repeat, aB and Ab are two codes.
    repeats = len(spellings) <= 0.8 * sum(rows.values())
    joins = {}
    apart = []
    for group in spellings.values():
        if len(group) == 1:
            continue
        common = max(group, key=lambda cell: (rows[cell], cell == " ".join(cell.split()), cell.istitle()))
        for cell in group:
            rare = rows[cell] <= _RARE * rows[common] or (rows[cell] == 1 and (repeats or rows[common] > 1))
            if cell != common and (rare or cell.split() == common.split()):
                joins[cell] = common
            elif cell != common:
                apart.append(f"{quote(common)} and {quote(cell)}")
    notes = []
    if joins:
        cells = count(sum(rows[cell] for cell in joins), "cell")
        text = f"{quote(name)}: {cells} with a rare spelling joined the common one (--keep-spellings)."
        notes.append(Note(text, some((f"{quote(a)} is {quote(b)}" for a, b in joins.items()), 3) + ".", name))
    if apart:
        text = f"{quote(name)}: spellings that differ only in letter case are both common, and stay apart."
        notes.append(Note(text, some(apart, 3) + ".", name))
    return joins, notes
