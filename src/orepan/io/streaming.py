"""Read and write a table of any size, a part at a time."""

import codecs
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import duckdb
import pandas as pd

from orepan._files import at_home, existing_file
from orepan.errors import OrepanError
from orepan.io.database import connect, just
from orepan.io.options import ReadOptions
from orepan.io.partitions import partitions_of
from orepan.io.reading import format_of, naming
from orepan.io.source import Source
from orepan.io.writing import format_for, write_as

LARGE = 2**24
PART_BYTES = 2**22
_LONGEST_ROW = 2**24

Opener = Callable[[Path, ReadOptions], Source]


def is_large(path: Path) -> bool:
    """Whether it is worth reading in parts, and can be."""
    if path.is_dir():
        return True
    with naming(path := existing_file(path)):
        kind = format_of(path)
    return (kind == "delimited" and path.stat().st_size > LARGE) or (kind == "parquet" and len(partitions_of(path)) > 1)


def parts_of(path: Path, options: ReadOptions, open_whole: Opener) -> Iterator[tuple[Source, float]]:
    """The parts of a table that `is_large`, each with the share of it that has then been read."""
    if path.is_dir() or format_of(path) == "parquet":
        parts = partitions_of(at_home(path))
        first = 0
        for done, part in enumerate(parts, 1):
            yield part.source(first), done / len(parts)
            first += len(part.rows)
        return
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if wide else "latin-1"  # Latin-1 passes any bytes through.
    with path.open(encoding=encoding, newline="") as text, tempfile.TemporaryDirectory() as folder:
        yield from _text_parts(text, Path(folder) / path.name, options, open_whole, path.stat().st_size)


def _text_parts(
    file: TextIO, scratch: Path, options: ReadOptions, open_whole: Opener, size: int
) -> Iterator[tuple[Source, float]]:
    """Each part is the file's top, down to its header, and then some of its rows."""
    top = ""
    n_lines = 0
    n_rows = 0
    block = _block(file)
    while block:
        following = _block(file)
        if len(following) < PART_BYTES // 2:  # Remarks under the table stay with rows.
            block = block + following
            following = ""
        scratch.write_text(top + block, file.encoding, newline="")
        try:
            source = open_whole(scratch, replace(options, skip_last=0) if following else options)
        except OrepanError as error:
            raise OrepanError(f"{error} Add {n_lines:,} to that line's number." if n_lines else str(error)) from None
        assert source.lines is not None
        if not n_rows:
            with scratch.open(encoding=file.encoding, newline="") as part:
                top = "".join(islice(part, source.lines[0] - 1))
            block = block[len(top) :]
            options = replace(options, separator=source.separator, header=not source.headerless)
            usual = set(source.notes)
        if not block.isascii():
            options = replace(options, encoding=source.encoding)
        later = f"In the part from line {n_lines + 1:,}, whose lines are counted anew: " * bool(n_lines)
        notes = [replace(note, text=later + note.text) for note in source.notes if not (n_lines and note in usual)]
        yield replace(source, lines=source.lines + n_lines, first_row=n_rows, notes=notes), file.buffer.tell() / size
        n_lines = n_lines + (block.count("\n") or block.count("\r"))
        n_rows = n_rows + len(source.lines)
        block = following


def _block(file: TextIO) -> str:
    """Whole rows: a line break inside quotes ends none. A stray quote, as in 5", must not swallow the file."""
    lines = [file.read(PART_BYTES) + file.readline(_LONGEST_ROW)]
    inside = lines[0].count('"') % 2
    extra = 0
    while inside and extra < PART_BYTES // 4 and (line := file.readline(_LONGEST_ROW)):
        lines.append(line)
        inside = (inside + line.count('"')) % 2
        extra = extra + len(line)
    return "".join(lines)


@contextmanager
def appending(path: Path, temporary: Path) -> Iterator[Callable[[pd.DataFrame, dict[str, str]], None]]:
    """A function that adds rows to `temporary`, which has the format of `path`: CSV, TSV or Parquet."""
    parts: list[Path] = []
    styles: list[dict[str, str]] = []
    with tempfile.TemporaryDirectory(prefix=".orepan-", dir=temporary.parent) as folder:

        def append(frame: pd.DataFrame, style: dict[str, str]) -> None:
            styles.append(style)
            if format_for(path) == "parquet":
                parts.append(Path(folder) / f"{len(parts)}.parquet")
                write_as(frame, path, parts[-1], {})
            else:
                write_as(frame, path, temporary, styles[0] | {"mode": "a" if len(styles) > 1 else "w"})

        yield append
        if parts:
            try:
                with connect() as connection:
                    connection.execute("SET threads = 1")  # More would hold rows back, to keep their order.
                    rows = connection.read_parquet(list(map(just, parts)), hive_partitioning=False, union_by_name=True)
                    rows.write_parquet(str(temporary), use_tmp_file=False)
            except duckdb.IOException as error:
                raise OSError(str(error).splitlines()[0]) from None
