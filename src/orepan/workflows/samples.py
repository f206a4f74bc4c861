"""The tables that come with orepan, under names such as `sample:penguins`."""

from pathlib import Path

from orepan.datasets import SAMPLES
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, load_table, table_of

PREFIX = "sample:"


def is_sample(path: Path) -> bool:
    return str(path).startswith(PREFIX)


def load_table_or_sample(path: Path, reading: ReadOptions) -> Table:
    if not is_sample(path):
        return load_table(path, reading)
    if (name := str(path).removeprefix(PREFIX)) not in SAMPLES:
        raise OrepanError(f"There is no sample {quote(name)}. {suggest(name, SAMPLES)}")
    return table_of(SAMPLES[name]())
