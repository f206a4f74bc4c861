"""Text cells as categories."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orepan.formatting import count, quote, some
from orepan.io.cells.decisions import Decisions
from orepan.io.column import Column
from orepan.io.source import CodedCells, Note
from orepan.io.stored import recoded, sorted_labels
from orepan.io.values import same_values, unstopped

_RARE = 0.25  # a spelling is rare if it is at most this frequent, beside the commonest one
_MOSTLY_DISTINCT = 0.8  # labels per row, above which a column holds codes
_MANY_LABELS = 10_000
_EXAMPLES = 3

_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1+)+")  # folded: aa, a/a or aabb; and ratings, as Aaa is not AAA
_FRACTION = re.compile(r"-?\d+[.,](?!\d{3}$)\d+")  # 1,5 or 1.5, but not 1,000
_OTHER_MARK = str.maketrans(".,", ",.")


@dataclass(frozen=True, eq=False)
class Labeller:
    """Reads the nominal columns of one file. Its markers of a missing cell are in lower case."""

    usual_markers: set[str]
    user_markers: set[str]
    exact: bool  # whether spaces around a label belong to it
    merges: bool  # whether a rare spelling joins the common one
    decisions: Decisions

    def read(self, name: str, cells: CodedCells, known: Column | None) -> pd.Series:
        """A sorted Categorical. A column that a model knows is matched to the model's spellings later."""
        trained = {category.lower() for category in known.categories} if known else set()
        missing = (self.usual_markers - trained) | self.user_markers | {""}  # A category of training stays one.
        if len(cells.distinct) > _MANY_LABELS and cells.native is None and _are_tidy(cells.distinct):
            return self._as_they_are(cells, missing)

        labels = cells.distinct.to_pylist() if self.exact else cells.stripped().tolist()
        self.decisions.markers |= {label for label in labels if label.lower() in missing} - {""}
        if known:
            labels = _with_decimal_marks_of(known, labels)
        elif self.merges:
            labels = [unicodedata.normalize("NFC", label) for label in labels]
        counts: dict[str, int] = defaultdict(int)
        for label, n_rows in zip(labels, cells.counts.tolist(), strict=True):
            if label.lower() not in missing:
                counts[label] += n_rows
        joins: dict[str, str] = {}
        if self.merges and not known:
            joins, kept_apart = _join_spellings(counts)
            self.decisions.column_notes += _spelling_notes(name, counts, joins, kept_apart)
        categories = sorted(counts.keys() - joins.keys())
        code_of = {category: code for code, category in enumerate(categories)}
        new_codes = np.array([code_of.get(joins.get(label, label), -1) for label in labels], np.int64)
        return recoded(cells.codes, new_codes, categories)

    def _as_they_are(self, cells: CodedCells, missing: set[str]) -> pd.Series:
        """The quick way for many labels, such as identifiers, of which none needs mending."""
        is_marker = pc.is_in(pc.ascii_lower(cells.distinct), pa.array(missing, cells.distinct.type))
        self.decisions.markers |= set(cells.distinct.filter(is_marker).to_pylist()) - {""}
        kept = ~is_marker.to_numpy(zero_copy_only=False)
        new_codes = np.where(kept, np.cumsum(kept) - 1, -1)
        return sorted_labels(new_codes[cells.codes], cells.distinct.filter(kept))


def _are_tidy(distinct: pa.Array) -> bool:
    """Whether all are ASCII with no stray space or full stop, and no two differ only in letter case."""
    if pc.any(pc.match_substring_regex(distinct, "[^ -~]|^ |[ .]$|  ")).as_py():
        return False
    lower = pc.ascii_lower(distinct)
    return lower == distinct or pc.ascii_upper(distinct) == distinct or len(lower.unique()) == len(distinct)


def _with_decimal_marks_of(known: Column, labels: list[str]) -> list[str]:
    """Write a label such as 1,5 with the other mark, if only then it is one of the column's categories."""
    fractions = [label for label in labels if _FRACTION.fullmatch(label)]
    others = [label.translate(_OTHER_MARK) for label in fractions]
    own_codes = same_values(fractions, known.categories)
    other_codes = same_values(others, known.categories)
    respelled = {
        label: other
        for label, other, own_code, other_code in zip(fractions, others, own_codes, other_codes, strict=True)
        if own_code < 0 <= other_code
    }
    return [respelled.get(label, label) for label in labels]


def _join_spellings(counts: dict[str, int]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the common spelling for each rare one, and the pairs of spellings that stay apart."""
    spellings = defaultdict(list)
    for label in counts:
        spellings[unstopped(label)].append(label)
    # Among codes that hardly repeat, aB and Ab are two codes.
    labels_repeat = len(spellings) <= _MOSTLY_DISTINCT * sum(counts.values())

    def preference(label: str) -> tuple[int, bool, bool]:
        tidily_spaced = label == " ".join(label.split())
        return counts[label], tidily_spaced, label.istitle()

    joins = {}
    kept_apart = []
    for folded, group in spellings.items():
        if len(group) == 1:
            continue
        common = max(group, key=preference)
        group.remove(common)
        for label in group:
            rare = counts[label] <= _RARE * counts[common]
            one_off = counts[label] == 1 and (labels_repeat or counts[common] > 1)
            only_spaces_differ = label.split() == common.split()
            if only_spaces_differ or ((rare or one_off) and not _GENOTYPE.fullmatch(folded)):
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
        text = f"{quote(name)}: spellings that differ only in letter case or a full stop stay apart."
        examples = [f"{quote(common)} and {quote(other)}" for common, other in kept_apart]
        notes.append(Note(text, some(examples, _EXAMPLES) + ".", name))
    return notes
