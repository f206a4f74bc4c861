"""A folder of Parquet files, or one large file, as parts that each fit in memory."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.database import connect
from orepan.io.formats.parquet import fetch, is_parquet, relation_of
from orepan.io.reading import naming
from orepan.io.source import Source

PART_CELLS = 2_500_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    path: Path
    rows: range
    names: tuple[str, ...]  # in the order that all parts share
    fixed: tuple[tuple[str, str], ...]  # columns whose value is in the name of a folder, as in class=a

    def frame(self) -> pd.DataFrame:
        with connect() as connection, naming(self.path):
            connection.execute("SET threads = 1")
            names, relation = relation_of(connection, self.path, self.rows)
            columns = dict(zip(names, fetch(relation), strict=True))
        for name, text in self.fixed:
            values = pd.Categorical([None if text == _HIVE_NULL else text])
            columns.setdefault(name, pd.Series(values.take(np.zeros(len(self.rows), int))))
        return pd.DataFrame({name: columns[name] for name in self.names}, copy=False)

    def source(self, first_row: int) -> Source:
        return Source(
            list(self.names), [values for _, values in self.frame().items()], exact_labels=True, first_row=first_row
        )


def partitions_of(path: Path) -> list[Partition]:
    """In the order of their names. Files and folders that start with _ or a dot are not data."""
    files = [path]
    if path.is_dir():
        inside = [own for own in sorted(path.rglob("*")) if not any(p[0] in "._" for p in own.relative_to(path).parts)]
        files = [own for own in inside if own.is_file() and (own.suffix.lower() == ".parquet" or is_parquet(own))]
    parts: list[Partition] = []
    with connect() as connection:
        for file in files:
            pairs = (unquote(folder).partition("=") for folder in file.relative_to(path).parts[:-1])
            fixed = tuple((name, text) for name, sign, text in pairs if sign)
            with naming(file):
                names, relation = relation_of(connection, file)
                names += [name for name, _ in fixed if name not in names]
                shared = parts[0].names if parts else tuple(names)
                n_rows = relation.shape[0]
                if differing := set(names) ^ set(shared):
                    raise OrepanError(
                        f"its columns differ from those of {parts[0].path.name} "
                        f"in {some(map(quote, sorted(differing)))}."
                    )
            bounds = np.linspace(0, n_rows, 1 - (-n_rows * len(names) // PART_CELLS)).astype(int).tolist()
            parts += [Partition(file, range(a, b), shared, fixed) for a, b in pairwise(bounds)]
    if not parts:
        raise OrepanError(f"{path} holds no Parquet file with rows. Name a file, or a folder of Parquet files.")
    return parts
