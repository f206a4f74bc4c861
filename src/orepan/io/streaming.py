"""Read and write a table of any size, a part at a time."""

import codecs
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from orepan._files import at_home, existing_file
from orepan.errors import OrepanError
from orepan.io.options import ReadOptions
from orepan.io.partitions import partitions_of
from orepan.io.reading import naming
from orepan.io.signatures import format_of
from orepan.io.source import Note, Source
from orepan.io.writing import format_for, write_as

# In bytes.
LARGE = 2**24
PART_BYTES = 2**22
_LONGEST_ROW = 2**24

Opener = Callable[[Path, ReadOptions], Source]


def is_large(path: Path) -> bool:
    """Whether it is worth reading in parts, and can be."""
    if path.is_dir():
        return True
    path = existing_file(path)
    with naming(path):
        file_format = format_of(path)
    if file_format == "delimited":
        return path.stat().st_size > LARGE
    return file_format == "parquet" and len(partitions_of(path)) > 1


def parts_of(path: Path, options: ReadOptions, open_whole: Opener) -> Iterator[tuple[Source, float]]:
    """The parts of a table that `is_large`, each with the share of it that has then been read."""
    if path.is_dir() or format_of(path) == "parquet":
        partitions = partitions_of(at_home(path))
        first_row = 0
        for n_read, partition in enumerate(partitions, 1):
            yield partition.source(first_row), n_read / len(partitions)
            first_row += len(partition.rows)
        return
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_utf16 else "latin-1"  # Latin-1 passes any bytes through.
    with path.open(encoding=encoding, newline="") as text, tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / path.name  # Refusals quote the file's name.
        yield from _text_parts(text, scratch, options, open_whole, path.stat().st_size)


def _text_parts(
    file: TextIO, scratch: Path, options: ReadOptions, open_whole: Opener, size: int
) -> Iterator[tuple[Source, float]]:
    """Read each block of rows as a small file of its own, under a copy of the lines above the data."""
    top = ""
    first_notes: set[Note] = set()
    lines_before = 0  # not counting `top`, which every part has
    rows_before = 0
    for block, is_last in _blocks(file):
        scratch.write_text(top + block, file.encoding, newline="")
        try:
            # Only the last part can have a footer.
            source = open_whole(scratch, options if is_last else replace(options, skip_last=0))
        except OrepanError as error:
            if lines_before and _names_a_line(error, scratch):
                raise OrepanError(f"{error} Add {lines_before:,} to that line's number.") from None
            raise
        assert source.lines is not None

        # What one part shows of the layout and the encoding holds for the later ones.
        if not rows_before:
            with scratch.open(encoding=file.encoding, newline="") as written:
                top = "".join(islice(written, source.lines[0] - 1))
            block = block[len(top) :]
            options = replace(options, separator=source.separator, header=not source.headerless)
            first_notes = set(source.notes)
        if not block.isascii():
            options = replace(options, encoding=source.encoding)

        notes = source.notes
        if lines_before:
            preface = f"In the part from line {lines_before + 1:,}, whose lines are counted anew: "
            notes = [replace(note, text=preface + note.text) for note in notes if note not in first_notes]
        share_read = file.buffer.tell() / size
        yield replace(source, lines=source.lines + lines_before, first_row=rows_before, notes=notes), share_read
        lines_before += block.count("\n") or block.count("\r")
        rows_before += len(source.lines)


def _names_a_line(error: OrepanError, path: Path) -> bool:
    """The readers begin such a refusal with the line, after the file's name."""
    return str(error).removeprefix(f"{path.name}: ").startswith("line ")


def _blocks(file: TextIO) -> Iterator[tuple[str, bool]]:
    """Yield blocks of whole rows, each with whether it is the last."""
    block = _read_block(file)
    while block:
        following = _read_block(file)
        if len(following) < PART_BYTES // 2:  # A short end may be only remarks, which must stay with rows.
            block += following
            following = ""
        yield block, not following
        block = following


def _read_block(file: TextIO) -> str:
    """Read about `PART_BYTES` of whole rows. A line break inside quotes ends no row."""
    lines = [file.read(PART_BYTES) + file.readline(_LONGEST_ROW)]
    n_quotes = lines[0].count('"')
    overrun = 0
    # The overrun is limited, or a stray quote, as in 5", would swallow the file.
    while n_quotes % 2 and overrun < PART_BYTES // 4:
        line = file.readline(_LONGEST_ROW)
        if not line:
            break
        lines.append(line)
        n_quotes += line.count('"')
        overrun += len(line)
    return "".join(lines)


@contextmanager
def appending(path: Path, temporary: Path) -> Iterator[Callable[[pd.DataFrame, dict[str, str]], None]]:
    """Yield a function that adds rows to `temporary`, which has the format of `path`: CSV, TSV or Parquet."""
    parquet_files: list[Path] = []
    first_style: dict[str, str] | None = None
    with tempfile.TemporaryDirectory(prefix=".orepan-", dir=temporary.parent) as folder:

        def append(frame: pd.DataFrame, style: dict[str, str]) -> None:
            nonlocal first_style
            if format_for(path) == "parquet":  # It cannot be appended to, so the parts are joined at the end.
                file = Path(folder) / f"{len(parquet_files)}.parquet"
                parquet_files.append(file)
                write_as(frame, path, file, {})
            elif first_style is None:
                first_style = style
                write_as(frame, path, temporary, style | {"mode": "w"})
            else:
                write_as(frame, path, temporary, first_style | {"mode": "a"})

        yield append
        if parquet_files:
            from orepan.io.formats.parquet import concatenate

            concatenate(parquet_files, temporary)
