"""A table that a command is given: a file, a sample such as `sample:penguins`, or a frame."""

from pathlib import Path

import pandas as pd

from orepan.datasets import SAMPLES
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.frames import as_frame
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, naming, open_source, source_of, table_of, type_source
from orepan.io.source import Source

SAMPLE_PREFIX = "sample:"


class Input:
    """It is no dataclass, or msgspec would expect its fields in a recipe."""

    def __init__(self, path: Path, frame: pd.DataFrame | None = None) -> None:
        self.path = path  # for a frame, only what messages call it
        self.frame = frame

    @classmethod
    def of(cls, table: object, name: str = "the table") -> "Input":
        """Of a frame from any library that narwhals knows."""
        return table if isinstance(table, Input) else cls(Path(name), as_frame(table))

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_sample(self) -> bool:
        return str(self.path).startswith(SAMPLE_PREFIX)

    @property
    def files(self) -> list[Path]:
        """What no output may replace."""
        return [] if self.frame is not None or self.is_sample else [self.path]

    def open(self, reading: ReadOptions) -> Source:
        """Its columns, before they are typed."""
        if self.frame is not None:
            with naming(self.path):
                return source_of(self.frame)
        return self._sample().source if self.is_sample else open_source(self.path, reading)

    def load(self, reading: ReadOptions) -> Table:
        if self.is_sample:
            return self._sample()
        source = self.open(reading)
        with naming(self.path):
            return type_source(source, reading)

    def _sample(self) -> Table:
        name = str(self.path).removeprefix(SAMPLE_PREFIX)
        if name not in SAMPLES:
            raise OrepanError(f"There is no sample {quote(name)}. {suggest(name, SAMPLES)}")
        return table_of(SAMPLES[name]())
