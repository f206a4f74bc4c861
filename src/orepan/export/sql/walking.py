"""Large trees as tables of branches and leaves, which a recursive query walks. They are too slow to plan as text."""

import sys
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from orepan.errors import OrepanError
from orepan.export.programs.expressions import Program, Walk
from orepan.export.sql.spelling import Speller
from orepan.io.column import Column
from orepan.trees.engine.splits import split_at
from orepan.trees.engine.tree import Tree

MOST_NODES = 200_000

_FAR = sys.float_info.max
_NO_COLUMN = -1  # Its value is always missing, so a row goes on to the root of every tree.

Branch = tuple[int, int, int, float, float, float]  # parent, child, column, low, high, and a missing value's share


def walk_steps(speller: Speller, program: Program, inputs: str) -> list[str]:
    """The last is `orepan_walked`: the step `inputs`, with the walk's sums."""
    walk = program.walk
    assert walk is not None
    n_nodes = sum(len(describer.tree) for describer, _ in walk.trees)
    if n_nodes > MOST_NODES:
        raise OrepanError(
            f"The model has {n_nodes:,} nodes, and one SQL statement takes {MOST_NODES:,}. "
            "Fit fewer or smaller trees, or export to python."
        )
    place = {column.name: j for j, column in enumerate(program.columns)}
    branches, leaves = _tables(walk, place)
    value = " ".join(f"WHEN {j} THEN {_as_number(speller, column)}" for j, column in enumerate(program.columns))
    sums = ",\n".join(
        f"  SUM(CASE WHEN l.output = {k} THEN w.share * l.amount ELSE 0 END) AS {speller.name(name)}"
        for k, name in enumerate(walk.names)
    )
    return [
        _table(speller, "orepan_branches", "parent child col", "low high if_missing", branches),
        _table(speller, "orepan_leaves", "node output", "amount", leaves),
        _table(speller, "orepan_columns", "col", "", [(j,) for j in range(_NO_COLUMN, len(place))]),
        "-- A line for each cell. A category is its number.\n"
        "orepan_cells AS MATERIALIZED (SELECT i.orepan_key, c.col,\n"
        f"  {speller.double(f'CASE c.col WHEN {_NO_COLUMN} THEN NULL {value} END')} AS cell\n"
        f"FROM {inputs} AS i CROSS JOIN orepan_columns AS c)",
        "-- The nodes that each row passes. One that lacks a tested value may take several branches, each in part.\n"
        "orepan_walk(orepan_key, node, share) AS (\n"
        f"  SELECT orepan_key, 0, {speller.double('1')} FROM {inputs}\n"
        "  UNION ALL\n"
        "  SELECT w.orepan_key, b.child, w.share * CASE WHEN c.cell IS NULL THEN b.if_missing ELSE 1 END\n"
        "  FROM orepan_walk AS w\n"
        "  CROSS JOIN orepan_branches AS b CROSS JOIN orepan_cells AS c\n"  # SQLite keeps this order.
        "  WHERE b.parent = w.node AND c.orepan_key = w.orepan_key AND c.col = b.col\n"
        "  AND CASE WHEN c.cell IS NULL THEN b.if_missing > 0 ELSE c.cell > b.low AND c.cell <= b.high END)",
        f"orepan_sums AS (SELECT w.orepan_key,\n{sums}\n"
        "FROM orepan_walk AS w JOIN orepan_leaves AS l ON l.node = w.node GROUP BY w.orepan_key)",
        f"orepan_walked AS (SELECT * FROM {inputs} JOIN orepan_sums USING (orepan_key))",
    ]


def _as_number(speller: Speller, column: Column) -> str:
    value = f"i.{speller.alias[column.name]}"
    if not column.nominal:
        return value
    picks = (f"WHEN {speller.constant(text)} THEN {code}" for code, text in enumerate(column.categories))
    return f"CASE {value} {' '.join(picks)} END"


def _table(speller: Speller, name: str, whole: str, real: str, rows: list) -> str:
    """`whole` and `real` name its columns of each type."""
    n_whole = len(whole.split())
    if speller.dialect_name == "sqlite":
        lines = (", ".join([*map(str, row[:n_whole]), *map(speller.number, row[n_whole:])]) for row in rows)
        values = ",\n".join(f"({line})" for line in lines)
        # SQLite takes a list of values for a single row, and makes no index for it. A recursion it takes for large.
        select = f"SELECT * FROM (VALUES\n{values}) UNION ALL SELECT * FROM {name} WHERE 0"
    else:  # A list in one text is parsed far faster than as many rows of values.
        lists = (
            speller.dialect.unnested.format(
                ",".join(map(repr, column)), "INTEGER" if j < n_whole else "DOUBLE PRECISION"
            )
            for j, column in enumerate(zip(*rows, strict=True))
        )
        select = "SELECT\n" + ",\n".join(lists)
    return f"{name}({', '.join([*whole.split(), *real.split()])}) AS MATERIALIZED ({select})"


def _tables(walk: Walk, place: dict[str, int]) -> tuple[list[Branch], list[tuple[int, int, float]]]:
    branches: list[Branch] = []
    leaves: list[tuple[int, int, float]] = []
    root = 1
    for describer, amounts in walk.trees:
        tree = describer.tree
        branches.append((0, root, _NO_COLUMN, 0.0, 0.0, 1.0))
        for node in range(len(tree)):
            if tree.is_leaf[node]:
                outputs = np.flatnonzero(amounts[node]).tolist() or [0]  # A row must keep a line, even with nothing.
                leaves += [(root + node, k, float(amounts[node, k])) for k in outputs]
                continue
            column = describer.schema.columns[tree.nodes.column[node]]
            for child, low, high, share in _ranges(tree, node, column):
                branches.append((root + node, root + child, place[column.name], low, high, share))
        root += len(tree)
    return branches, leaves


def _ranges(tree: Tree, node: int, column: Column) -> Iterator[tuple[int, float, float, float]]:
    """Each child with a range of the values that go there. Its first range also has its share of a missing one."""
    split = split_at(tree, node)
    first = tree.nodes.first_child[node]
    shares = dict(enumerate(tree.missing_shares(node).tolist()))
    if split.threshold is None:
        branch = split.branches(np.arange(len(column.categories), dtype=float))
        starts = np.flatnonzero(np.diff(branch, prepend=-1))
        taken = branch[starts].tolist()
        edges = (np.append(starts, len(branch)) - 1).tolist()
    else:
        taken = [0, 1]
        edges = [-_FAR, min(split.threshold, _FAR), _FAR]
    for own, (low, high) in zip(taken, pairwise(edges), strict=True):
        yield int(first + own), float(low), float(high), shares.pop(own, 0.0)
    yield from ((int(first + own), 0.0, 0.0, share) for own, share in shares.items() if share)
