"""Join, aggregate and roll up tables, in DuckDB."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orepan._files import PathLike
from orepan.data.identifiers import why_identifier
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.kinds import Kind
from orepan.io.source import MOST_CELLS
from orepan.prepare.key_matching import KeyMatch, Names, OtherTable, as_list, match_rows

FUNCTIONS = {"count": "count", "sum": "fsum", "mean": "favg", "median": "median", "min": "min", "max": "max"}
_IDENTIFIER_SAMPLE_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Combined:
    """The result of `join` or `aggregate`: the table, and how its keys matched the other table's.

    Attributes
    ----------
    table : DataFrame
        The table with its new columns. It keeps its row labels.
    unmatched : int
        The number of its rows whose key the other table lacks.
    unused : int
        The number of the other table's rows whose key it lacks.
    multiplied : int
        The number of its rows that matched several.
    examples : dict
        From "unmatched", "unused" and "multiplied" to a few such keys.
    notes : list of str
        How the other file was read.
    """

    table: pd.DataFrame
    unmatched: int  # rows of the table whose key the other lacks
    unused: int  # rows of the other whose key the table lacks
    multiplied: int  # rows of the table that met several
    examples: dict[str, list[str]]  # a few keys of each of these kinds
    notes: list[str]  # on how the other file was read


def _combined(table: pd.DataFrame, matched: KeyMatch, other: OtherTable) -> Combined:
    return Combined(
        table,
        unmatched=int((matched.n_matches == 0).sum()),
        unused=matched.n_unused,
        multiplied=int((matched.n_matches > 1).sum()),
        examples=matched.examples,
        notes=other.notes,
    )


def _with_columns(table: pd.DataFrame, added: dict[str, pd.Series], stem: str) -> pd.DataFrame:
    """A name that is taken gets `stem` as a suffix."""
    table = table.copy()
    for name, values in added.items():
        while name in table.columns:
            name = f"{name}_{stem}"
        table[name] = values.array
    return table


def join(table: pd.DataFrame, other: pd.DataFrame | PathLike, on: Names, how: str = "left", **reading: Any) -> Combined:
    """Add the other table's columns to the rows that have the same key.

    Parameters
    ----------
    table : DataFrame
        The table that gets the columns.
    other : DataFrame or path
        The table that gives them.
    on : str or list of str
        The key columns. Write "own=theirs" where the names differ.
    how : {"left", "inner"}, default="left"
        "inner" drops the rows that have no match.
    **reading : keywords
        The keywords of `read_table`, if `other` is a file.

    Returns
    -------
    Combined

    Examples
    --------
    >>> people, towns = pd.DataFrame({"town": ["Brno", "Cheb"]}), pd.DataFrame({"town": ["brno"], "size": [400]})
    >>> joined = join(people, towns, "town")
    >>> joined.table["size"].tolist(), joined.examples["unmatched"]
    ([400.0, nan], ['Cheb'])
    """
    if how not in ("left", "inner"):
        raise OrepanError(f"how must be left or inner, not {quote(how)}.")
    source = OtherTable(other, **reading)
    with source.connection:
        matched = match_rows(table, source, on)
        wanted = [j for j, name in enumerate(source.names) if j not in matched.other_columns and name != WEIGHT_COLUMN]
        least_copies = 1 if how == "left" else 0
        n_rows = int(np.maximum(matched.n_matches, least_copies).sum())
        if n_rows * (table.shape[1] + len(wanted)) > MOST_CELLS:
            raise OrepanError(
                f"The join would make {n_rows:,} rows, over the limit of {MOST_CELLS:,} cells. "
                f"Aggregate {source.name} instead, or add a key."
            )
        source.connection.register("given", pd.DataFrame({"place": np.arange(len(table)), "key": matched.key}))
        columns = "".join(f", c{j}" for j in wanted)
        place, *values = source.query(
            f"SELECT place{columns} FROM given {how} JOIN keyed USING (key) ORDER BY place, line"
        )
    added = dict(zip((source.names[j] for j in wanted), values, strict=True))
    joined = _with_columns(table.iloc[place.to_numpy(np.int64)], added, Path(source.name).stem.replace(" ", "_"))
    return _combined(joined, matched, source)


def _aggregates(
    other: OtherTable, keys: set[int], functions: Names, columns: Names | None, stem: str
) -> dict[str, str]:
    """From each new column's name to its SQL."""
    functions = [name.strip().lower() for name in as_list(functions)]
    unknown = [name for name in functions if name not in FUNCTIONS]
    if unknown:
        raise OrepanError(f"There is no function {quote(unknown[0])}. {suggest(unknown[0], FUNCTIONS)}")
    if WEIGHT_COLUMN in other.names:
        raise OrepanError(f"Rows that are weighted by {quote(WEIGHT_COLUMN)} cannot be aggregated. Use the full table.")
    sample = other.query(f"SELECT * FROM other LIMIT {_IDENTIFIER_SAMPLE_ROWS}")
    numeric = [j for j, kind in enumerate(other.kinds) if kind is Kind.NUMERIC and j not in keys]
    quantities = [j for j in numeric if not why_identifier(other.names[j], sample[j])]
    places = quantities if columns is None else map(other.place, as_list(columns))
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
    """Add to each row a summary of the detail rows that have its key.

    A row with no detail rows gets a count and sums of 0.

    Parameters
    ----------
    table : DataFrame
        The table that gets the summaries, such as one of customers.
    detail : DataFrame or path
        The table that is summarised, such as one of orders.
    on : str or list of str
        The key columns. Write "own=theirs" where the names differ.
    functions : str or list of str
        Any of "count", "sum", "mean", "median", "min" and "max".
    columns : str or list of str, optional
        The columns to summarise. By default these are all numeric columns but identifiers.
    **reading : keywords
        The keywords of `read_table`, if `detail` is a file.

    Returns
    -------
    Combined

    Examples
    --------
    >>> customers = pd.DataFrame({"name": ["Ann", "Bob"]})
    >>> orders = pd.DataFrame({"name": ["Ann", "Ann"], "price": [2.5, 4.0]})
    >>> aggregate(customers, orders, "name", "sum").table["price_sum"].tolist()
    [6.5, 0.0]
    """
    source = OtherTable(detail, **reading)
    stem = "detail" if isinstance(detail, pd.DataFrame) else Path(detail).stem
    with source.connection:
        matched = match_rows(table, source, on)
        wanted = _aggregates(source, matched.other_columns, functions, columns, f"{stem}_")
        group_keys, *values = source.query(
            f"SELECT {', '.join(['key', *wanted.values()])} FROM keyed WHERE key >= 0 GROUP BY key"
        )
    added = {}
    for (name, sql), summary in zip(wanted.items(), values, strict=True):
        added[name] = summary.set_axis(group_keys.to_numpy(np.int64)).reindex(matched.key)
        if sql.startswith(("count", "fsum")):
            added[name] = added[name].mask(matched.n_matches == 0, 0.0)
    combined = _combined(_with_columns(table, added, stem), matched, source)
    # A row that meets several detail rows stays one row.
    return replace(combined, multiplied=0, examples=combined.examples | {"multiplied": []})


def roll_up(
    table: pd.DataFrame | PathLike, by: Names, functions: Names = ("count", "sum", "mean"), columns: Names | None = None
) -> pd.DataFrame:
    """Group the rows, and summarise each group in one row.

    Parameters
    ----------
    table : DataFrame or path
        The table to group.
    by : str or list of str
        The columns whose values make a group.
    functions : str or list of str
        Any of "count", "sum", "mean", "median", "min" and "max".
    columns : str or list of str, optional
        The columns to summarise. By default these are all numeric columns but identifiers.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> roll_up(pd.DataFrame({"town": ["Brno", "Cheb", "Brno"], "km": [1, 2, 4]}), "town", "sum")
       town  km_sum
    0  Brno     5.0
    1  Cheb     2.0
    """
    source = OtherTable(table)
    with source.connection:
        keys = list(dict.fromkeys(map(source.place, as_list(by))))
        wanted = _aggregates(source, set(keys), functions, columns, "")
        groups = [f"c{j}" for j in keys]
        listed = ", ".join(groups)
        values = source.query(
            f"SELECT {', '.join([*groups, *wanted.values()])} FROM other GROUP BY {listed} ORDER BY {listed}"
        )
    grouped = pd.DataFrame({source.names[j]: column for j, column in zip(keys, values, strict=False)})
    return _with_columns(grouped, dict(zip(wanted, values[len(keys) :], strict=True)), "all")
