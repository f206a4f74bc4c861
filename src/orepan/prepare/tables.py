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


class _Other:
    """The other table as the view `other`, with columns c0, c1 and so on. Parquet is never loaded whole."""

    def __init__(self, source: pd.DataFrame | PathLike, **reading: Any) -> None:
        self.connection = connect()
        self.notes = list[str]()
        self.name = "the other table" if isinstance(source, pd.DataFrame) else Path(source).name
        if not isinstance(source, pd.DataFrame) and is_parquet(path := existing_file(source)):
            with naming(path):
                self.names, relation = relation_of(self.connection, path)
        else:
            frame: Any = source
            if not isinstance(source, pd.DataFrame):
                table = load_table(source, ReadOptions(**reading))
                frame = table.frame
                self.notes = [f"In {self.name}: {note.text.rstrip(':.')}." for note in table.notes]
            self.names = list(map(str, frame.columns))
            relation = self.connection.from_df(
                pd.DataFrame({f"c{j}": _plain(frame.iloc[:, j]) for j in range(frame.shape[1])})
            )
        relation.create_view("other")
        self.kinds = [kind_of(values) for values in fetch(relation.limit(0))]

    def query(self, sql: str) -> list[pd.Series]:
        return fetch(self.connection.sql(sql))

    def place(self, name: str) -> int:
        with naming(self.name):
            return self.names.index(find_column(name, self.names))


def _plain(values: pd.Series) -> Any:
    exact = values.dtype.kind not in "iu" or not (values.abs() >= 2**53).any()  # Longer numbers are codes.
    if exact and kind_of(values) is not Kind.NOMINAL:
        return values.to_numpy(float, na_value=np.nan) if kind_of(values) is Kind.NUMERIC else values.array
    codes, labels = distinct(values)
    return pd.Categorical([*labels, None], dict.fromkeys([*labels, ""]))[codes]


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _keys(table: pd.DataFrame, other: _Other, on: Names) -> tuple[np.ndarray, list[str], set[int]]:
    """Each row's key as a number, or -1; the table's key columns; and the other's. Adds `key` to the view `keyed`.

    Keys meet by their text. Letter case, spaces and leading zeros may differ where that is unambiguous.
    """
    codes = {}
    joins = []
    names = []
    places = set()
    for k, item in enumerate(_listed(on)):
        own, _, theirs = (item, "", "") if item in table.columns else item.partition("=")
        names.append(find_column(own, list(table.columns)))
        places.add(j := other.place(theirs or own))
        codes[f"k{k}"], labels = distinct(table[names[-1]])
        (values,) = other.query(f"SELECT DISTINCT c{j} FROM other WHERE c{j} IS NOT NULL")
        their_codes, their_labels = distinct(values)
        if (kind_of(values) is Kind.NUMERIC) != (kind_of(table[names[-1]]) is Kind.NUMERIC):
            labels, their_labels = (
                [t.lstrip("0") or "0" if t.isdecimal() else t for t in side] for side in (labels, their_labels)
            )
        met = np.array([*match(their_labels, labels, exclusive=True), -1])[their_codes]
        codes[f"k{k}"] = np.array([*match(labels, labels), -1])[codes[f"k{k}"]]
        other.connection.register(f"m{k}", pd.DataFrame({"value": _plain(values), f"k{k}": met})[met >= 0])
        cast = "::VARCHAR" if other.kinds[j] is Kind.NOMINAL else ""
        joins.append(f"LEFT JOIN m{k} ON c{j}{cast} = m{k}.value{cast}")
    parts = pd.DataFrame(codes)
    parts["key"] = np.where((parts < 0).any(axis=1), -1, parts.groupby(list(codes), sort=False).ngroup())
    other.connection.register("keys", parts[parts["key"] >= 0].drop_duplicates())
    numbered = "(SELECT *, row_number() OVER () AS line FROM other)"
    other.connection.execute(
        f"CREATE VIEW keyed AS SELECT * FROM {numbered} {' '.join(joins)} LEFT JOIN keys USING ({', '.join(codes)})"
    )
    return parts["key"].to_numpy(), names, places


def _meet(table: pd.DataFrame, other: _Other, on: Names) -> tuple[np.ndarray, np.ndarray, set[int], Combined]:
    """Each row's key, and how many rows of the other it meets; the other's key columns; and the report so far."""
    key, names, places = _keys(table, other, on)
    found, counts = (
        part.to_numpy(float) for part in other.query("SELECT coalesce(key, -1), count(*) FROM keyed GROUP BY ALL")
    )
    of_key = np.bincount(found.astype(np.int64) + 1, counts, key.max() + 2).astype(np.int64)
    meets = np.where(key < 0, 0, of_key[key + 1])
    columns = ", ".join(f"c{j}" for j in sorted(places))
    unused = other.query(f"SELECT DISTINCT {columns} FROM keyed WHERE key IS NULL ORDER BY ALL LIMIT 3")
    examples = {
        "unmatched": _shown(table.loc[meets == 0, names]),
        "unused": _shown(pd.concat(unused, axis=1)),
        "multiplied": _shown(table.loc[meets > 1, names]),
    }
    if not meets.any():
        raise OrepanError(
            f"No key matches: the table has {quote(examples['unmatched'][0])}, and {other.name} has "
            f"{quote(next(iter(examples['unused']), 'none'))}. Check the key columns."
        )
    return (
        key,
        meets,
        places,
        Combined(table, int((meets == 0).sum()), int(of_key[0]), int((meets > 1).sum()), examples, other.notes),
    )


def _shown(keys: pd.DataFrame) -> list[str]:
    spelled = [spell(values, "(missing)") for _, values in keys.drop_duplicates().head(3).items()]
    return [" ".join(parts) for parts in zip(*spelled, strict=True)]


def _beside(table: pd.DataFrame, added: dict[str, pd.Series], stem: str) -> pd.DataFrame:
    """A name that is taken gets the other file's."""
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
    source = _Other(other, **reading)
    with source.connection:
        key, meets, places, report = _meet(table, source, on)
        wanted = [j for j, name in enumerate(source.names) if j not in places and name != WEIGHT_COLUMN]
        if (n_rows := int(np.maximum(meets, how == "left").sum())) * (table.shape[1] + len(wanted)) > MOST_CELLS:
            raise OrepanError(f"The join would make {n_rows:,} rows. Aggregate {source.name} instead, or add a key.")
        source.connection.register("own", pd.DataFrame({"place": np.arange(len(table)), "key": key}))
        columns = "".join(f", c{j}" for j in wanted)
        place, *values = source.query(
            f"SELECT place{columns} FROM own {how} JOIN keyed USING (key) ORDER BY place, line"
        )
    added = dict(zip((source.names[j] for j in wanted), values, strict=True))
    joined = _beside(table.iloc[place.to_numpy(np.int64)], added, Path(source.name).stem.replace(" ", "_"))
    return replace(report, table=joined)


def _aggregates(other: _Other, keys: set[int], functions: Names, columns: Names | None, stem: str) -> dict[str, str]:
    """From each new column's name to its SQL."""
    functions = [name.strip().lower() for name in _listed(functions)]
    for name in set(functions) - FUNCTIONS.keys():
        raise OrepanError(f"There is no function {quote(name)}. {suggest(name, FUNCTIONS)}")
    if WEIGHT_COLUMN in other.names:
        raise OrepanError(f"Rows that are weighted by {quote(WEIGHT_COLUMN)} cannot be aggregated. Use the full table.")
    start = other.query("SELECT * FROM other LIMIT 5000")
    usual = [j for j, kind in enumerate(other.kinds) if kind is Kind.NUMERIC and j not in keys]
    usual = [j for j in usual if not why_identifier(other.names[j], start[j])]
    found = {f"{stem}count": "count(*)"} if "count" in functions else {}
    for j in usual if columns is None else map(other.place, _listed(columns)):
        for name in (name for name in functions if name != "count"):
            if other.kinds[j] is Kind.NOMINAL or (other.kinds[j] is Kind.DATE and name in ("sum", "mean")):
                raise OrepanError(f"{quote(other.names[j])} is {other.kinds[j]}, and has no {name}.")
            found[f"{other.names[j]}_{name}"] = f"{FUNCTIONS[name]}(c{j})"
    return found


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
    source = _Other(detail, **reading)
    stem = "detail" if isinstance(detail, pd.DataFrame) else Path(detail).stem
    with source.connection:
        key, meets, places, report = _meet(table, source, on)
        wanted = _aggregates(source, places, functions, columns, f"{stem}_")
        found, *values = source.query(
            f"SELECT {', '.join(['key', *wanted.values()])} FROM keyed WHERE key >= 0 GROUP BY key"
        )
    added = {}
    for (name, sql), own in zip(wanted.items(), values, strict=True):
        added[name] = own.set_axis(found.to_numpy(np.int64)).reindex(key)
        if sql.startswith(("count", "fsum")):
            added[name] = added[name].mask(meets == 0, 0.0)
    return replace(
        report, table=_beside(table, added, stem), multiplied=0, examples=report.examples | {"multiplied": []}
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
    source = _Other(table)
    with source.connection:
        keys = list(dict.fromkeys(map(source.place, _listed(by))))
        wanted = _aggregates(source, set(keys), functions, columns, "")
        groups = [f"c{j}" for j in keys]
        listed = ", ".join(groups)
        values = source.query(
            f"SELECT {', '.join([*groups, *wanted.values()])} FROM other GROUP BY {listed} ORDER BY {listed}"
        )
    grouped = pd.DataFrame({source.names[j]: own for j, own in zip(keys, values, strict=False)})
    return _beside(grouped, dict(zip(wanted, values[len(keys) :], strict=True)), "all")
