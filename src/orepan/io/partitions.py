"""A folder of Parquet files, or one large file, as parts that each fit in memory."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.formats.parquet import describe, is_parquet, names_of, read_rows
from orepan.io.options import ReadOptions
from orepan.io.reading import naming, type_source
from orepan.io.source import Source
from orepan.io.stored import Stored

PART_CELLS = 2_500_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    """A range of rows in one Parquet file."""

    path: Path
    rows: range
    names: tuple[str, ...]  # in the order that all parts share
    fixed: tuple[tuple[str, str], ...]  # columns whose value is in the name of a folder, as in class=a

    def source(self, first_row: int) -> Source:
        """Read the rows, which start at `first_row` of the whole table, with the columns that folders' names give."""
        with naming(self.path):
            source = read_rows(self.path, self.rows)
        columns = dict(zip(source.names, source.columns, strict=True))
        for name, text in self.fixed:
            value = pa.scalar(None if text == _HIVE_NULL else text, pa.string())
            columns.setdefault(name, Stored.of(pa.repeat(value, len(self.rows))))
        return Source(list(self.names), [columns[name] for name in self.names], exact_labels=True, first_row=first_row)

    def frame(self) -> pd.DataFrame:
        return type_source(self.source(0), ReadOptions()).frame


def partitions_of(path: Path) -> list[Partition]:
    """Divide a file, or a folder's files in the order of their names, into even ranges of about `PART_CELLS`."""
    partitions: list[Partition] = []
    for file in _data_files(path):
        fixed = _hive_columns(file.relative_to(path))
        with naming(file):
            schema, n_rows = describe(file)
            names = names_of(schema, n_rows)
            names += [name for name, _ in fixed if name not in names]
            shared_names = partitions[0].names if partitions else tuple(names)
            if differing := set(names) ^ set(shared_names):
                raise OrepanError(
                    f"its columns differ from those of {partitions[0].path.name} "
                    f"in {some(map(quote, sorted(differing)))}."
                )
        n_partitions = min(n_rows, math.ceil(n_rows * len(names) / PART_CELLS))
        bounds = np.linspace(0, n_rows, n_partitions + 1).astype(int).tolist()
        for start, stop in pairwise(bounds):
            partitions.append(Partition(file, range(start, stop), shared_names, fixed))
    if not partitions:
        raise OrepanError(f"{path} holds no Parquet file with rows. Name a file, or a folder of Parquet files.")
    return partitions


def _data_files(path: Path) -> list[Path]:
    """The file itself, or the Parquet files under a folder."""
    if not path.is_dir():
        return [path]
    files = []
    for file in sorted(path.rglob("*")):
        # Spark and Hive keep their logs and checksums under such names.
        hidden = any(name.startswith((".", "_")) for name in file.relative_to(path).parts)
        if not hidden and file.is_file() and (file.suffix.lower() == ".parquet" or is_parquet(file)):
            files.append(file)
    return files


def _hive_columns(relative_path: Path) -> tuple[tuple[str, str], ...]:
    """The name and value in each folder such as class=a."""
    columns = []
    for folder in relative_path.parts[:-1]:
        name, equals_sign, value = unquote(folder).partition("=")
        if equals_sign:
            columns.append((name, value))
    return tuple(columns)
