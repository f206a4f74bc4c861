"""Several files of one shape as one table. Their cells are joined before they are typed, so all are read alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.source import Cells, CodedCells, Note, PlainValues, Source, SourceColumn, TextColumn, check_size
from orepan.io.stored import Stored
from orepan.io.values import match


def stack(files: Sequence[tuple[str, Source]]) -> Source:
    """One file's rows under another's. Each has the columns of the first, in any order."""
    first_name, first = files[0]
    columns: list[list[SourceColumn]] = [[] for _ in first.names]
    places = []
    notes: dict[str, Note] = {}
    n_rows = 0
    for name, source in files:
        positions = match(first.names, source.names, exclusive=True)
        lacking = [wanted for wanted, j in zip(first.names, positions, strict=True) if j < 0]
        extra = [source.names[j] for j in sorted(set(range(len(source.names))).difference(positions))]
        if lacking or extra:
            differing = some(map(quote, lacking + extra))
            raise OrepanError(f"{name}: its columns differ from those of {first_name} in {differing}.")
        for parts, j in zip(columns, positions, strict=True):
            parts.append(source.columns[j])
        places.append((name, replace(source, columns=[], first_row=n_rows)))
        for note in source.notes:  # A decision that several files share is noted for the first.
            notes.setdefault(note.text, replace(note, text=f"In {name}: {note.text}"))
        n_rows += len(source.columns[0])
    check_size(n_rows, len(first.names))
    return replace(
        first,
        columns=list(map(_joined, columns)),
        lines=None,
        notes=list(notes.values()),
        exact_labels=all(source.exact_labels for _, source in files),
        files=places,
    )


def _joined(parts: list[SourceColumn]) -> SourceColumn:
    stored = [part for part in parts if isinstance(part, Stored)]
    if len(stored) == len(parts):
        with suppress(pa.ArrowException):  # Types that have none in common are joined as text.
            tables = [pa.table({"values": part.values}) for part in stored]
            return Stored(pa.concat_tables(tables, promote_options="permissive")["values"])
    plain = [part for part in parts if isinstance(part, PlainValues)]
    marks = {part.mark for part in plain} - {""}
    if len(plain) == len(parts) and len(marks) <= 1 and len({part.values.dtype for part in plain}) == 1:
        sample = Cells(np.concatenate([part.sample.text for part in plain]))
        values = np.concatenate([part.values for part in plain])
        return PlainValues(values, "".join(marks), sample, lambda: _joined_text(parts))
    return _joined_text(parts)


def _joined_text(parts: list[SourceColumn]) -> CodedCells:
    coded = list(map(_coded, parts))
    offsets = np.cumsum([0, *(len(part.distinct) for part in coded[:-1])])
    codes = np.concatenate([part.codes + offset for part, offset in zip(coded, offsets, strict=True)])
    text = pa.concat_arrays([part.distinct.cast(pa.large_string()) for part in coded])
    native = [np.zeros(len(part.distinct), bool) if part.native is None else part.native for part in coded]
    merged = CodedCells.of(text, np.concatenate(native))
    return replace(merged, codes=merged.codes[codes])


def _coded(part: SourceColumn) -> CodedCells:
    if isinstance(part, TextColumn):
        return part.coded()
    if isinstance(part, Stored):
        part = part.given() if part.holds_durations else part.typed()
    return CodedCells.of_series(part)
