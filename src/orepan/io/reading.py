"""From a user's file to a typed frame."""

import os
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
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
from orepan.io.formats.statistical import PROGRAMS
from orepan.io.options import ReadOptions
from orepan.io.signatures import format_of
from orepan.io.source import MANY_COLUMNS, MOST_BYTES, CodedCells, Note, Source
from orepan.io.stacking import stack
from orepan.io.unpacking import ARCHIVES, unpacked
from orepan.io.values import match

_MOST_NOTES = 40


@dataclass(frozen=True, eq=False)
class Table:
    """A frame, with how it was read."""

    frame: pd.DataFrame
    source: Source
    notes: list[Note]
    dialect: dict[str, str]
    lossy: set[str]  # columns whose values are not what their cells say
    options: ReadOptions = field(default_factory=ReadOptions)

    def without_cells(self) -> "Table":
        """For a command that passes no cell on. The file's text takes more memory than the frame."""
        return replace(self, source=replace(self.source, columns=[]))


def read_table(path: PathLike | Sequence[PathLike], **overrides: Any) -> pd.DataFrame:
    """Read a table, or a list of files of one shape as one table.

    It may be separated text, a workbook, ARFF, Parquet, Feather, JSON Lines, SQLite, a file of SPSS, Stata or SAS, or
    FAKE GAME text; also in a zip or gzip archive.

    Numbers are float64, dates are datetime64, and other columns are Categorical. The decisions that were
    made are listed in `frame.attrs["notes"]`, and these keywords override them.

    Parameters
    ----------
    path : path or list of paths
        The file, or several files with the same columns.
    encoding : str
        The encoding of a text file, such as "cp1250".
    separator : str
        The character between its cells.
    sheet : str
        The sheet of a workbook.
    table : str
        The table of a database, or of a zip archive.
    skip_rows : int
        The number of lines above the header.
    skip_last : int
        The number of rows at the end that are not data.
    header : bool
        Whether the first row holds the names of the columns.
    decimal : {".", ","}
        The decimal mark.
    date_order : {"dmy", "mdy", "ymd"}
        The order of day, month and year.
    missing : list of str
        More markers of a missing cell.
    not_missing : list of str
        Usual markers of a missing cell that are values in this file.
    types : dict
        From a column's name to "numeric", "nominal" or "date".
    keep_spellings : bool
        Leave rare spellings apart from the common ones.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> from orepan.datasets import PENGUINS
    >>> read_table(PENGUINS, types={"year": "nominal"})["year"].cat.categories.tolist()
    ['2007', '2008', '2009']
    """
    known = [option.name for option in fields(ReadOptions) if option.name != "keeps_totals"]
    unknown = [name for name in overrides if name not in known]
    if unknown:
        name = unknown[0]
        raise OrepanError(f"read_table has no override {quote(name)}. {suggest(name, known)}")
    table = load_table(path, ReadOptions(**overrides))
    table.frame.attrs["notes"] = tuple(map(str, table.notes))
    return table.frame


def load_table(path: PathLike | Sequence[PathLike], options: ReadOptions) -> Table:
    """Read and type a file, or several."""
    paths = [path] if isinstance(path, str | os.PathLike) else path
    source = open_sources(paths, options)
    with naming(paths[0]):
        return type_source(source, options)


def table_of(frame: pd.DataFrame) -> Table:
    """Wrap a frame that is typed already."""
    columns = [values for _, values in frame.items()]
    source = Source(list(frame.columns), columns, exact_labels=True)
    return Table(frame, source, notes=[], dialect={}, lossy=set())


def source_of(frame: pd.DataFrame) -> Source:
    """A user's frame. Its text is typed as a file's would be, so that dates and prices are found.

    An index with a name or of dates is data, such as the time, so it becomes a column.
    """
    if frame.empty:
        raise OrepanError("it has no rows, or no columns.")
    notes = []
    index_is_data = any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    if index_is_data and not frame.columns.isin(frame.index.names).any():
        n_levels = frame.index.nlevels
        frame = frame.reset_index(allow_duplicates=True)
        notes.append(Note(f"The index is taken as a column: {some(map(quote, frame.columns[:n_levels]))}."))
    columns = [_cells_or_series(values.reset_index(drop=True)) for _, values in frame.items()]
    return _with_distinct_names(Source(list(map(str, frame.columns)), columns, notes=notes))


def _cells_or_series(values: pd.Series) -> CodedCells | pd.Series:
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    if not pd.api.types.is_string_dtype(values.dtype):
        return values
    try:
        return CodedCells.of_series(values)
    except TypeError:
        raise OrepanError(f"column {quote(values.name)} holds lists or other nested values. Leave it out.") from None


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
        file_format = format_of(path)
        if file_format in ARCHIVES:
            with unpacked(path, file_format, options.table) as (member, notes):
                # Where the option chose among several files, it does not also name a table within that one.
                source = _read(member, format_of(member), replace(options, table=None) if notes else options)
            source.notes[:0] = notes
        else:
            source = _read(path, file_format, options)
    return _with_distinct_names(gather_outputs(source))


def open_sources(paths: Sequence[PathLike], options: ReadOptions) -> Source:
    """One file, or several of one shape as one table."""
    if not paths:
        raise OrepanError("Name a file.")
    if len(paths) == 1:
        return open_source(paths[0], options)
    files = list(map(existing_file, paths))
    for file, n_times in Counter(file.resolve() for file in files).items():
        if n_times > 1:
            raise OrepanError(f"{file.name} is given twice. Name it once.")
    return stack([(file.name, open_source(file, options)) for file in files])


def _read(path: Path, file_format: str, options: ReadOptions) -> Source:
    if file_format in ARCHIVES:
        raise OrepanError("it holds another archive. Unpack it first.")
    # Imported by name, so that only the libraries of this format are loaded.
    module = "statistical" if file_format in PROGRAMS else file_format
    return import_module(f"orepan.io.formats.{module}").read(path, options)


def type_source(
    source: Source,
    options: ReadOptions,
    known: Mapping[str, Column] | None = None,
    dialect: Mapping[str, str] | None = None,
) -> Table:
    """Type the source's columns. `known` columns and `dialect` are those of the file that a model was trained on."""
    dialect = dialect or {}
    types = {find_column(name, source.names): kind for name, kind in options.types.items()}
    # A dialect carries the user's markers from training to prediction, one to a line.
    missing = [*dialect.get("missing", "").splitlines(), *(options.missing or ())]
    not_missing = [*dialect.get("not_missing", "").splitlines(), *(options.not_missing or ())]
    resolved = replace(options, types=types, missing=missing, not_missing=not_missing)
    typed = type_columns(source, resolved, known or {}, dialect)
    if missing:
        typed.dialect["missing"] = "\n".join(missing)
    if not_missing:
        typed.dialect["not_missing"] = "\n".join(not_missing)
    notes = _abridged(source.notes + typed.notes)
    # A copy joins columns of one type into a block, on which pandas works in one step and not column by column.
    frame = pd.DataFrame(typed.columns, copy=len(typed.columns) > MANY_COLUMNS)
    return Table(frame, source, notes, typed.dialect, typed.lossy, options)


def _abridged(notes: list[Note]) -> list[Note]:
    """The first notes, and one that names the columns of the rest."""
    if len(notes) <= _MOST_NOTES:
        return notes
    columns = [quote(note.column) for note in notes[_MOST_NOTES:] if note.column]
    return [*notes[:_MOST_NOTES], Note(f"More decisions of these kinds concern {some(columns)}.")]


def find_column(wanted: str, names: list[str]) -> str:
    """Return the name that the user means, whatever its letter case and spaces, or raise."""
    (index,) = match([wanted], names)
    if index < 0:
        raise OrepanError(f"there is no column {quote(wanted)}. {suggest(wanted, names)}")
    return names[index]


def _with_distinct_names(source: Source) -> Source:
    """Name a blank column by its position, and number the repeats of a name."""
    originals = [unicodedata.normalize("NFC", name) for name in source.names]
    reserved = set(originals)  # A made-up name must not take that of a later column.
    last_number = dict.fromkeys(originals, 1)
    names: dict[str, None] = {}  # an ordered set
    renamed = []
    for position, original in enumerate(originals, 1):
        name = original or f"column_{position}"
        while name in names or (name != original and name in reserved):
            last_number[original] += 1
            name = f"{original or 'column'}_{last_number[original]}"
        names[name] = None
        if name != original and not source.headerless:
            renamed.append(f"column {position} is {quote(name)}")
    notes = list(source.notes)
    if renamed:
        notes.append(Note(f"Blank or repeated names were replaced: {some(renamed)}."))
    return replace(source, names=list(names), notes=notes)
