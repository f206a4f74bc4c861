"""A table that a command is given: files, standard input, a sample such as `sample:penguins`, or a frame."""

import shutil
import sys
import tempfile
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO

import pandas as pd

from orepan.datasets import SAMPLES
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.frames import as_frame
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, naming, open_source, open_sources, source_of, table_of, type_source
from orepan.io.source import Source
from orepan.io.unpacking import copy_within_limit, scratch_folder

SAMPLE_PREFIX = "sample:"
_PIPE_NAMES = (Path("-"), Path("/dev/stdin"))


class Input:
    """It is no dataclass, or msgspec would expect its fields in a recipe."""

    def __init__(self, path: Path, frame: pd.DataFrame | None = None, more: Sequence[Path] = ()) -> None:
        if more and any(own in _PIPE_NAMES or str(own).startswith(SAMPLE_PREFIX) for own in (path, *more)):
            raise OrepanError("Only files can be given together. Give standard input, or a sample, alone.")
        self.is_piped = frame is None and path in _PIPE_NAMES
        self.path = Path("standard input") if self.is_piped else path  # if it is no file, only what messages call it
        self.frame = frame
        self.more = tuple(more)  # files of the same shape, whose rows follow

    @classmethod
    def of(cls, table: object, name: str = "the table") -> "Input":
        """Of a frame from any library that narwhals knows."""
        return table if isinstance(table, Input) else cls(Path(name), as_frame(table))

    @classmethod
    def of_files(cls, paths: Sequence[Path]) -> "Input":
        return cls(paths[0], more=paths[1:])

    @property
    def name(self) -> str:
        return f"{self.path.name} and {len(self.more)} more" if self.more else self.path.name

    @property
    def is_sample(self) -> bool:
        return str(self.path).startswith(SAMPLE_PREFIX)

    @property
    def is_passing(self) -> bool:
        """Whether it is gone after this run, so that no recipe could name it."""
        return self.frame is not None or self.is_piped

    @property
    def files(self) -> list[Path]:
        """What no output may replace."""
        return [] if self.is_passing or self.is_sample else [self.path, *self.more]

    @property
    def is_one_path(self) -> bool:
        """Only such a table can be read in parts."""
        return len(self.files) == 1

    def open(self, reading: ReadOptions) -> Source:
        """Its columns, before they are typed."""
        if self.frame is not None:
            with naming(self.path):
                return source_of(self.frame)
        if self.is_piped:
            return self._open_piped(reading)
        return self._sample().source if self.is_sample else open_sources(self.files, reading)

    def load(self, reading: ReadOptions) -> Table:
        if self.is_sample:
            return self._sample()
        source = self.open(reading)
        with naming(self.name):
            return type_source(source, reading)

    def _open_piped(self, reading: ReadOptions) -> Source:
        """As a file, so that every format can come this way."""
        with scratch_folder() as folder:
            with naming(self.path), (folder / self.path).open("wb") as copy:
                self._piped.seek(0)
                shutil.copyfileobj(self._piped, copy)
            return open_source(folder / self.path, reading)

    @cached_property
    def _piped(self) -> IO[bytes]:
        """It can be read only once, and a command may open its table twice."""
        if sys.stdin is None or sys.stdin.isatty():
            raise OrepanError("nothing is piped in. Name a file, or pipe a table to the command.")
        kept = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, kept.close)
        copy_within_limit(sys.stdin.buffer, kept)
        return kept

    def _sample(self) -> Table:
        name = str(self.path).removeprefix(SAMPLE_PREFIX)
        if name not in SAMPLES:
            raise OrepanError(f"There is no sample {quote(name)}. {suggest(name, SAMPLES)}")
        return table_of(SAMPLES[name]())
