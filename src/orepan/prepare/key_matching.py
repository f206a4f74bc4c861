"""Find the rows of another table that have each row's key, in DuckDB."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import PathLike, existing_file
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import distinct
from orepan.io.database import connect, fetch, relation_of
from orepan.io.formats.parquet import is_parquet
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import find_column, load_table, naming
from orepan.io.values import match, plain_spelling

_N_EXAMPLES = 3

Names = str | Sequence[str]


@dataclass(frozen=True, eq=False)
class KeyMatch:
    """How the keys of a table met the other's."""

    key: np.ndarray  # each row's key as a number, or -1 where a part of it is missing
    n_matches: np.ndarray  # for each row, how many rows of the other it meets
    other_columns: set[int]  # the places of the other's key columns
    n_unused: int  # rows of the other whose key the table lacks
    examples: dict[str, list[str]]  # a few unmatched, unused and multiplied keys


class OtherTable:
    """The other table as the view `other`, with columns c0, c1 and so on. Parquet is never loaded whole."""

    def __init__(self, source: pd.DataFrame | PathLike, **reading: Any) -> None:
        self.connection = connect()
        self.notes: list[str] = []
        if isinstance(source, pd.DataFrame):
            self.name = "the other table"
            self.names, relation = self._relation_of(source)
        else:
            self.name = Path(source).name
            self.names, relation = self._read(source, **reading)
        relation.create_view("other")
        self.kinds = [kind_of(values) for values in fetch(relation.limit(0))]

    def _read(self, source: PathLike, /, **reading: Any) -> tuple[list[str], Any]:
        path = existing_file(source)
        if is_parquet(path) and not (reading.get("missing") or reading.get("types")):
            with naming(path):
                return relation_of(self.connection, path)
        table = load_table(source, ReadOptions(**reading))
        self.notes = [f"In {self.name}: {note.text.rstrip(':.')}." for note in table.notes]
        return self._relation_of(table.frame)

    def _relation_of(self, frame: pd.DataFrame) -> tuple[list[str], Any]:
        columns = {f"c{j}": _plain(frame.iloc[:, j]) for j in range(frame.shape[1])}
        return list(map(str, frame.columns)), self.connection.from_df(pd.DataFrame(columns))

    def query(self, sql: str) -> list[pd.Series]:
        return fetch(self.connection.sql(sql))

    def place(self, name: str) -> int:
        with naming(self.name):
            return self.names.index(find_column(name, self.names))


def _plain(values: pd.Series) -> Any:
    """The values as floats, dates or categories of text, which DuckDB takes as they are."""
    exact = values.dtype.kind not in "iu" or not (values.abs() >= 2**53).any()  # Longer numbers are codes.
    if exact and kind_of(values) is not Kind.NOMINAL:
        return values.to_numpy(float, na_value=np.nan) if kind_of(values) is Kind.NUMERIC else values.array
    codes, labels = distinct(values)
    return pd.Categorical([*labels, None], dict.fromkeys([*labels, ""]))[codes]


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _match_key_column(cells: pd.Series, other: OtherTable, j: int, k: int) -> np.ndarray:
    """Each cell's code, or -1. Registers `m{k}`, from the values of the other's column j to those codes, `k{k}`.

    Keys meet by their text. Letter case, spaces and leading zeros may differ where that is unambiguous.
    """
    codes, labels = distinct(cells)
    (other_values,) = other.query(f"SELECT DISTINCT c{j} FROM other WHERE c{j} IS NOT NULL")
    other_codes, other_labels = distinct(other_values)
    if kind_of(other_values) is not kind_of(cells):  # A number has lost its zeros, and cannot tell 01 from 1.
        labels = list(map(plain_spelling, labels))
        other_labels = list(map(plain_spelling, other_labels))
    # The -1 at the end is what a missing cell's code, -1, picks.
    matched = np.array([*match(other_labels, labels, exclusive=True), -1])[other_codes]
    lookup = pd.DataFrame({"value": _plain(other_values), f"k{k}": matched})
    other.connection.register(f"m{k}", lookup[matched >= 0])
    return np.array([*match(labels, labels), -1])[codes]  # Labels that have become equal share a code.


def _keys(table: pd.DataFrame, other: OtherTable, on: Names) -> tuple[np.ndarray, list[str], set[int]]:
    """Each row's key as a number, or -1; the table's key columns; and the other's. Adds `key` to the view `keyed`."""
    codes = {}
    joins = []
    names = []
    places = set()
    for k, item in enumerate(as_list(on)):
        if item in table.columns:  # A column's name may hold "=" itself.
            wanted = other_wanted = item
        else:
            wanted, _, other_wanted = item.partition("=")
        name = find_column(wanted, list(table.columns))
        j = other.place(other_wanted or wanted)
        names.append(name)
        places.add(j)
        codes[f"k{k}"] = _match_key_column(table[name], other, j, k)
        cast = "::VARCHAR" if other.kinds[j] is Kind.NOMINAL else ""
        joins.append(f"LEFT JOIN m{k} ON c{j}{cast} = m{k}.value{cast}")
    keys = pd.DataFrame(codes)
    incomplete = (keys < 0).any(axis=1)
    keys["key"] = np.where(incomplete, -1, keys.groupby(list(codes), sort=False).ngroup())
    other.connection.register("keys", keys[keys["key"] >= 0].drop_duplicates())
    numbered = "(SELECT *, row_number() OVER () AS line FROM other)"  # A join keeps no order by itself.
    other.connection.execute(
        f"CREATE VIEW keyed AS SELECT * FROM {numbered} {' '.join(joins)} LEFT JOIN keys USING ({', '.join(codes)})"
    )
    return keys["key"].to_numpy(), names, places


def match_rows(table: pd.DataFrame, other: OtherTable, on: Names) -> KeyMatch:
    """Match the two tables' keys, or refuse if none meets. Leaves the view `keyed` in the other's connection."""
    key, names, places = _keys(table, other, on)
    other_keys, counts = other.query("SELECT coalesce(key, -1), count(*) FROM keyed GROUP BY ALL")
    # Shifted by one, so that place 0 counts the other's rows whose key the table lacks.
    shifted = other_keys.to_numpy(float).astype(np.int64) + 1
    rows_per_key = np.bincount(shifted, counts.to_numpy(float), key.max() + 2).astype(np.int64)
    n_matches = np.where(key < 0, 0, rows_per_key[key + 1])
    columns = ", ".join(f"c{j}" for j in sorted(places))
    unused = other.query(f"SELECT DISTINCT {columns} FROM keyed WHERE key IS NULL ORDER BY ALL LIMIT {_N_EXAMPLES}")
    examples = {
        "unmatched": _shown(table.loc[n_matches == 0, names]),
        "unused": _shown(pd.concat(unused, axis=1)),
        "multiplied": _shown(table.loc[n_matches > 1, names]),
    }
    if not n_matches.any():
        raise OrepanError(
            f"No key matches: the table has {quote(examples['unmatched'][0])}, and {other.name} has "
            f"{quote(next(iter(examples['unused']), 'none'))}. Check the key columns."
        )
    return KeyMatch(key, n_matches, places, n_unused=int(rows_per_key[0]), examples=examples)


def _shown(keys: pd.DataFrame) -> list[str]:
    spelled = [spell(values, "(missing)") for _, values in keys.drop_duplicates().head(_N_EXAMPLES).items()]
    return [" ".join(parts) for parts in zip(*spelled, strict=True)]
