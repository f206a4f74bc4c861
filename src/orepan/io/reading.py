"""From a user's file to a typed frame."""

import unicodedata
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from orepan._files import PathLike, existing_file
from orepan.errors import OrepanError, prefixed, suggest
from orepan.formatting import quote, some
from orepan.io.cells.columns import type_columns
from orepan.io.column import Column
from orepan.io.formats.fakegame import gather_outputs
from orepan.io.options import ReadOptions
from orepan.io.source import MOST_BYTES, Note, Source
from orepan.io.values import match

# A file's first bytes are trusted over its name: many an `.xls` is text.
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"SQLite format 3\0": "sqlite",
}
_SUFFIXES = {".arff": "arff", ".parquet": "parquet", ".sqlite": "sqlite", ".db": "sqlite", ".xlsx": "workbook"}
_NOT_TABLES = {b"<": "HTML or XML", b"[{": "JSON", b'{"': "JSON", b"%PDF": "PDF", b"\x1f\x8b": "compressed"}
_MOST_NOTES = 40
_MARKER_LISTS = ("missing", "not_missing")


@dataclass(frozen=True, eq=False)
class Table:
    """A frame, with how it was read."""

    frame: pd.DataFrame
    source: Source
    notes: list[Note]
    dialect: dict[str, str]
    lossy: set[str]
    options: ReadOptions = field(default_factory=ReadOptions)


def read_table(path: PathLike, **overrides: Any) -> pd.DataFrame:
    """Read CSV and other separated text, xlsx, xls, ARFF, Parquet, SQLite or FAKE GAME text.

    Numbers are float64, dates are datetime64, and other columns are Categorical. The decisions that were
    made are listed in `frame.attrs["notes"]`, and these keywords override them.

    Parameters
    ----------
    encoding, separator : str
    sheet, table : str
        Which sheet of a workbook, or table of a database.
    skip_rows, skip_last : int
        Lines above the header, and rows at the end.
    header : bool
    decimal : {".", ","}
    date_order : {"dmy", "mdy", "ymd"}
    missing, not_missing : list of str
        More markers of a missing cell, and usual markers that are values in this file.
    types : dict
        From a column's name to "numeric", "nominal" or "date".
    keep_spellings : bool
        Leave rare spellings apart from the common ones.
    """
    known = [own.name for own in fields(ReadOptions)]
    for name in overrides.keys() - set(known):
        raise OrepanError(f"read_table has no override {quote(name)}. {suggest(name, known)}")
    table = load_table(path, ReadOptions(**overrides))
    table.frame.attrs["notes"] = tuple(map(str, table.notes))
    return table.frame


def load_table(path: PathLike, options: ReadOptions) -> Table:
    source = open_source(path, options)
    with naming(path):
        return type_source(source, options)


def table_of(frame: pd.DataFrame) -> Table:
    """A frame that is typed already."""
    return Table(
        frame, Source(list(frame.columns), [values for _, values in frame.items()], exact_labels=True), [], {}, set()
    )


def naming(path: PathLike) -> AbstractContextManager[None]:
    """Put the file's name before a refusal."""
    return prefixed(Path(path).name)


def open_source(path: PathLike, options: ReadOptions) -> Source:
    """The file's columns with their final names, before they are typed."""
    path = existing_file(path)
    with naming(path):
        if path.stat().st_size > MOST_BYTES:
            raise OrepanError(
                f"the file is over {MOST_BYTES >> 30} GB, which is the limit. Take a sample, or reduce it as Parquet."
            )
        source = import_module(f"orepan.io.formats.{format_of(path)}").read(path, options)
    return _with_distinct_names(gather_outputs(source))


def type_source(
    source: Source,
    options: ReadOptions,
    known: Mapping[str, Column] | None = None,
    dialect: Mapping[str, str] | None = None,
) -> Table:
    """`known` columns and `dialect` are those of the file that a model was trained on."""
    given = {find_column(name, source.names): kind for name, kind in options.types.items()}
    lists = {name: [*(dialect or {}).get(name, "").splitlines(), *getattr(options, name)] for name in _MARKER_LISTS}
    typed = type_columns(source, replace(options, types=given, **lists), known or {}, dialect or {})  # type: ignore[arg-type]
    typed.dialect |= {name: "\n".join(markers) for name, markers in lists.items() if markers}
    notes = source.notes + typed.notes
    if len(notes) > _MOST_NOTES:
        rest = (quote(note.column) for note in notes[_MOST_NOTES:] if note.column)
        notes = [*notes[:_MOST_NOTES], Note(f"More decisions of these kinds concern {some(rest)}.")]
    return Table(pd.DataFrame(typed.columns, copy=False), source, notes, typed.dialect, typed.lossy, options)


def find_column(wanted: str, names: list[str]) -> str:
    (place,) = match([wanted], names)
    if place < 0:
        raise OrepanError(f"there is no column {quote(wanted)}. {suggest(wanted, names)}")
    return names[place]


def format_of(path: Path) -> str:
    if not path.stat().st_size:
        raise OrepanError("the file is empty.")
    with path.open("rb") as file:
        start = file.read(4096)
    for signature, name in _SIGNATURES.items():
        if start.startswith(signature):
            return name
    start = b"".join(start.removeprefix(b"\xef\xbb\xbf").split()).lower()
    if start.startswith((b"@relation", b"%")) and b"@attribute" in start:
        return "arff"
    for opening, name in _NOT_TABLES.items():
        if start.startswith(opening.lower()) and (
            opening != b"<" or start.startswith((b"<!", b"<?", b"<html", b"<table"))
        ):
            raise OrepanError(f"it is {name}, not a text table. Save or unpack it as CSV or xlsx.")
    return _SUFFIXES.get(path.suffix.lower(), "delimited")


def _with_distinct_names(source: Source) -> Source:
    given = [unicodedata.normalize("NFC", name) for name in source.names]
    names: dict[str, None] = {}
    taken = set(given)
    copies = dict.fromkeys(given, 1)
    renamed = []
    for j, own in enumerate(given, 1):
        name = own or f"column_{j}"
        while name in names or (name != own and name in taken):
            copies[own] += 1
            name = f"{own or 'column'}_{copies[own]}"
        names[name] = None
        if name != own and not source.headerless:
            renamed.append(f"column {j} is {quote(name)}")
    notes = [Note(f"Blank or repeated names were replaced: {some(renamed)}.")] if renamed else []
    return replace(source, names=list(names), notes=source.notes + notes)
