"""Join, aggregate and roll up tables, in DuckDB."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import PathLike, existing_file
from orepan.data.identifiers import why_identifier
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN, distinct
from orepan.io.database import connect
from orepan.io.formats.parquet import fetch, is_parquet, relation_of
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.reading import find_column, load_table, naming
from orepan.io.source import MOST_CELLS
from orepan.io.values import match

FUNCTIONS = {"count": "count", "sum": "fsum", "mean": "favg", "median": "median", "min": "min", "max": "max"}
_N_EXAMPLES = 3
_IDENTIFIER_SAMPLE_ROWS = 5_000

Names = str | Sequence[str]


@dataclass(frozen=True, eq=False)
class Combined:
    """A table, and how its keys met the other's. The table's row labels are kept."""

    table: pd.DataFrame
    unmatched: int  # rows of the table whose key the other lacks
    unused: int  # rows of the other whose key the table lacks
    multiplied: int  # rows of the table that met several
    examples: dict[str, list[str]]  # a few keys of each of these kinds
    notes: list[str]  # on how the other file was read


class _OtherTable:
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
        if is_parquet(path):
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


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _without_leading_zeros(labels: Sequence[str]) -> list[str]:
    return [(text.lstrip("0") or "0") if text.isdecimal() else text for text in labels]


def _match_key_column(cells: pd.Series, other: _OtherTable, j: int, k: int) -> np.ndarray:
    """Each cell's code, or -1. Registers `m{k}`, from the values of the other's column j to those codes, `k{k}`.

    Keys meet by their text. Letter case, spaces and leading zeros may differ where that is unambiguous.
    """
    codes, labels = distinct(cells)
    (other_values,) = other.query(f"SELECT DISTINCT c{j} FROM other WHERE c{j} IS NOT NULL")
    other_codes, other_labels = distinct(other_values)
    if (kind_of(other_values) is Kind.NUMERIC) != (kind_of(cells) is Kind.NUMERIC):  # A number has lost its zeros.
        labels = _without_leading_zeros(labels)
        other_labels = _without_leading_zeros(other_labels)
    # The -1 at the end is what a missing cell's code, -1, picks.
    matched = np.array([*match(other_labels, labels, exclusive=True), -1])[other_codes]
    lookup = pd.DataFrame({"value": _plain(other_values), f"k{k}": matched})
    other.connection.register(f"m{k}", lookup[matched >= 0])
    return np.array([*match(labels, labels), -1])[codes]  # Labels that have become equal share a code.


def _keys(table: pd.DataFrame, other: _OtherTable, on: Names) -> tuple[np.ndarray, list[str], set[int]]:
    """Each row's key as a number, or -1; the table's key columns; and the other's. Adds `key` to the view `keyed`."""
    codes = {}
    joins = []
    names = []
    places = set()
    for k, item in enumerate(_listed(on)):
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


def _match_rows(
    table: pd.DataFrame, other: _OtherTable, on: Names
) -> tuple[np.ndarray, np.ndarray, set[int], Combined]:
    """Each row's key, and how many rows of the other it meets; the other's key columns; and the report so far."""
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
    report = Combined(
        table,
        unmatched=int((n_matches == 0).sum()),
        unused=int(rows_per_key[0]),
        multiplied=int((n_matches > 1).sum()),
        examples=examples,
        notes=other.notes,
    )
    return key, n_matches, places, report


def _shown(keys: pd.DataFrame) -> list[str]:
    spelled = [spell(values, "(missing)") for _, values in keys.drop_duplicates().head(_N_EXAMPLES).items()]
    return [" ".join(parts) for parts in zip(*spelled, strict=True)]


def _with_columns(table: pd.DataFrame, added: dict[str, pd.Series], stem: str) -> pd.DataFrame:
    """A name that is taken gets `stem` as a suffix."""
    table = table.copy()
    for name, values in added.items():
        while name in table.columns:
            name = f"{name}_{stem}"
        table[name] = values.array
    return table


def join(table: pd.DataFrame, other: pd.DataFrame | PathLike, on: Names, how: str = "left", **reading: Any) -> Combined:
    """Add the other table's columns to the rows with the same key. `how="inner"` drops rows that meet none.

    `on` names the key columns; `own=theirs` where the names differ. `other` may be a file, with
    the overrides of `read_table`.

    >>> people, towns = pd.DataFrame({"town": ["Brno", "Cheb"]}), pd.DataFrame({"town": ["brno"], "size": [400]})
    >>> joined = join(people, towns, "town")
    >>> joined.table["size"].tolist(), joined.examples["unmatched"]
    ([400.0, nan], ['Cheb'])
    """
    if how not in ("left", "inner"):
        raise OrepanError(f"how must be left or inner, not {quote(how)}.")
    source = _OtherTable(other, **reading)
    with source.connection:
        key, n_matches, places, report = _match_rows(table, source, on)
        wanted = [j for j, name in enumerate(source.names) if j not in places and name != WEIGHT_COLUMN]
        least_copies = 1 if how == "left" else 0
        n_rows = int(np.maximum(n_matches, least_copies).sum())
        if n_rows * (table.shape[1] + len(wanted)) > MOST_CELLS:
            raise OrepanError(f"The join would make {n_rows:,} rows. Aggregate {source.name} instead, or add a key.")
        source.connection.register("given", pd.DataFrame({"place": np.arange(len(table)), "key": key}))
        columns = "".join(f", c{j}" for j in wanted)
        place, *values = source.query(
            f"SELECT place{columns} FROM given {how} JOIN keyed USING (key) ORDER BY place, line"
        )
    added = dict(zip((source.names[j] for j in wanted), values, strict=True))
    joined = _with_columns(table.iloc[place.to_numpy(np.int64)], added, Path(source.name).stem.replace(" ", "_"))
    return replace(report, table=joined)


def _aggregates(
    other: _OtherTable, keys: set[int], functions: Names, columns: Names | None, stem: str
) -> dict[str, str]:
    """From each new column's name to its SQL."""
    functions = [name.strip().lower() for name in _listed(functions)]
    unknown = [name for name in functions if name not in FUNCTIONS]
    if unknown:
        raise OrepanError(f"There is no function {quote(unknown[0])}. {suggest(unknown[0], FUNCTIONS)}")
    if WEIGHT_COLUMN in other.names:
        raise OrepanError(f"Rows that are weighted by {quote(WEIGHT_COLUMN)} cannot be aggregated. Use the full table.")
    sample = other.query(f"SELECT * FROM other LIMIT {_IDENTIFIER_SAMPLE_ROWS}")
    numeric = [j for j, kind in enumerate(other.kinds) if kind is Kind.NUMERIC and j not in keys]
    quantities = [j for j in numeric if not why_identifier(other.names[j], sample[j])]
    places = quantities if columns is None else map(other.place, _listed(columns))
    of_columns = [name for name in functions if name != "count"]
    expressions = {f"{stem}count": "count(*)"} if "count" in functions else {}
    for j in places:
        for name in of_columns:
            if other.kinds[j] is Kind.NOMINAL or (other.kinds[j] is Kind.DATE and name in ("sum", "mean")):
                raise OrepanError(f"{quote(other.names[j])} is {other.kinds[j]}, and has no {name}.")
            expressions[f"{other.names[j]}_{name}"] = f"{FUNCTIONS[name]}(c{j})"
    return expressions


def aggregate(
    table: pd.DataFrame,
    detail: pd.DataFrame | PathLike,
    on: Names,
    functions: Names = ("count", "sum", "mean"),
    columns: Names | None = None,
    **reading: Any,
) -> Combined:
    """Add summaries of the detail rows with each row's key: count, sum, mean, median, min or max.

    By default they are of every numeric column but identifiers. A row with no detail rows has a count and sums of 0.
    """
    source = _OtherTable(detail, **reading)
    stem = "detail" if isinstance(detail, pd.DataFrame) else Path(detail).stem
    with source.connection:
        key, n_matches, places, report = _match_rows(table, source, on)
        wanted = _aggregates(source, places, functions, columns, f"{stem}_")
        group_keys, *values = source.query(
            f"SELECT {', '.join(['key', *wanted.values()])} FROM keyed WHERE key >= 0 GROUP BY key"
        )
    added = {}
    for (name, sql), summary in zip(wanted.items(), values, strict=True):
        added[name] = summary.set_axis(group_keys.to_numpy(np.int64)).reindex(key)
        if sql.startswith(("count", "fsum")):
            added[name] = added[name].mask(n_matches == 0, 0.0)
    return replace(
        report, table=_with_columns(table, added, stem), multiplied=0, examples=report.examples | {"multiplied": []}
    )


def roll_up(
    table: pd.DataFrame | PathLike, by: Names, functions: Names = ("count", "sum", "mean"), columns: Names | None = None
) -> pd.DataFrame:
    """One row for each combination of the columns `by`, with summaries as in `aggregate`.

    >>> roll_up(pd.DataFrame({"town": ["Brno", "Cheb", "Brno"], "km": [1, 2, 4]}), "town", "sum")
       town  km_sum
    0  Brno     5.0
    1  Cheb     2.0
    """
    source = _OtherTable(table)
    with source.connection:
        keys = list(dict.fromkeys(map(source.place, _listed(by))))
        wanted = _aggregates(source, set(keys), functions, columns, "")
        groups = [f"c{j}" for j in keys]
        listed = ", ".join(groups)
        values = source.query(
            f"SELECT {', '.join([*groups, *wanted.values()])} FROM other GROUP BY {listed} ORDER BY {listed}"
        )
    grouped = pd.DataFrame({source.names[j]: column for j, column in zip(keys, values, strict=False)})
    return _with_columns(grouped, dict(zip(wanted, values[len(keys) :], strict=True)), "all")
