"""A model as one SELECT, with a step for each stage of its program."""

from typing import Any

from orepan.errors import OrepanError, suggest
from orepan.export.parts import Exported, unwrapped
from orepan.export.programs import program_of
from orepan.export.programs.expressions import Program, Value, call
from orepan.export.sql.dialects import DIALECTS
from orepan.export.sql.inputs import date_part, read_column
from orepan.export.sql.spelling import Speller, balanced, comment, identifier
from orepan.export.sql.walking import walk_steps
from orepan.formatting import quote
from orepan.io.values import plain

_MOST_LEAVES = 1_000  # to spell out; each is a column, and takes a database some milliseconds to plan
_MOST_CLASSES = 500
_MOST_COLUMNS = 1_600  # read and worked out, as PostgreSQL allows


def to_sql(model: Any, table: str = "data", dialect: str = "sqlite", prefix: str = "") -> str:
    """Write a model as one SELECT, which gives the columns of `table` and then those that `orepan predict` adds.

    Parameters
    ----------
    model : estimator
        A fitted model.
    table : str, default="data"
        The table that the query reads. Write "schema.table" to name its schema.
    dialect : {"sqlite", "duckdb", "postgres"}, default="sqlite"
        The database that will run the query.
    prefix : str, default=""
        Text to put before the new columns' names, for a table that has such columns already.

    Returns
    -------
    str

    Examples
    --------
    >>> import sqlite3
    >>> from contextlib import closing
    >>> from orepan.trees import CARTClassifier
    >>> query = to_sql(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb")))
    >>> with closing(sqlite3.connect(":memory:")) as database:
    ...     database.execute("CREATE TABLE data AS SELECT 4.5 AS x0").execute(query).fetchone()[:2]
    (4.5, 'b')
    """
    name = dialect.lower().replace("postgresql", "postgres")
    if name not in DIALECTS:
        raise OrepanError(f"There is no dialect {quote(dialect)}. {suggest(name, DIALECTS)}")
    exported = unwrapped(model, "SQL")
    form = exported.form
    program = program_of(form, min(_MOST_LEAVES, _MOST_COLUMNS - _MOST_CLASSES - len(form.columns)))
    n_values = len(program.columns) + len(program.scores) + sum(len(stage.values) for stage in program.stages)
    if len(program.scores) > _MOST_CLASSES or n_values > _MOST_COLUMNS:
        raise OrepanError(
            f"SQL takes {_MOST_CLASSES} classes, and {_MOST_COLUMNS:,} columns and units, at most. Export to python."
        )
    if name != "postgres" and len({own.lower() for own in form.schema.names}) < len(form.schema.names):
        raise OrepanError(f"{name} cannot tell apart columns that differ only in letter case. Rename one.")
    text = _Statement(exported, program, name).text(".".join(map(identifier, table.split("."))) + " AS t", prefix)
    if "\0" in text:
        raise OrepanError("SQL cannot hold the NUL character that a name or a category has. Export to python.")
    return text


class _Statement:
    """Each step adds columns to the one before. The databases differ in how the working columns are dropped again."""

    def __init__(self, exported: Exported, program: Program, dialect: str) -> None:
        self.exported = exported
        self.program = program
        self.dialect = dialect
        self.speller = Speller(dialect, program)
        self.steps: list[str] = []
        self.last = ""
        self.working: list[str] = []

    def text(self, source: str, prefix: str) -> str:
        heading = comment(f"Predicts {self.exported.form.target}. Written by orepan.")
        body = self._by_row(source, prefix) if self.program.walk is None else self._by_table(source, prefix)
        return f"{heading}\n{body}\n"

    def _by_row(self, source: str, prefix: str) -> str:
        """The steps see one row at a time, so that a query of a few rows scores only those."""
        is_duckdb = self.dialect == "duckdb"
        self._add_inputs(["t.*"] if is_duckdb else [], source if is_duckdb else "")
        outputs = self._add_stages()
        steps = "WITH\n" + ",\n".join(self.steps)
        listed = _listed({identifier(prefix + name): value for name, value in outputs.items()})
        if is_duckdb:
            return f"{steps}\nSELECT * EXCLUDE ({', '.join(self.working)}),\n{listed}\nFROM {self.last}"
        if self.dialect == "postgres":
            answer = f"{steps}\nSELECT\n{listed}\nFROM {self.last}"
            return f"SELECT t.*, answer.*\nFROM {source} CROSS JOIN LATERAL (\n{answer}\n) AS answer"
        # SQLite has no lateral join, but the argument of json_each may read the row.
        packed = ",\n".join(f"  '{name}', {value}" for name, value in outputs.items())
        unpacked = _listed({identifier(prefix + name): f"json_extract(answer.value, '$.{name}')" for name in outputs})
        answer = f"{steps}\nSELECT json_array(json_object(\n{packed}))\nFROM {self.last}"
        return f"SELECT t.*,\n{unpacked}\nFROM {source}, json_each((\n{answer}\n)) AS answer"

    def _by_table(self, source: str, prefix: str) -> str:
        """All rows walk the trees together, each under a key."""
        assert self.program.walk is not None
        cells = [f"quote(t.{identifier(column.name)})" for column in self.program.given] or ["''"]
        sqlite_key = balanced(cells, lambda group: "(" + " || ',' || ".join(group) + ")")
        first = {
            "sqlite": [f"DISTINCT {sqlite_key} AS orepan_key"],
            "duckdb": ["t.*", "row_number() OVER () AS orepan_key"],
            "postgres": ["COALESCE(t.*) AS orepan_row", "row_number() OVER () AS orepan_key"],
        }[self.dialect]
        self._add_inputs(first, source)
        self.steps[0] = self.steps[0].replace(" AS (", " AS MATERIALIZED (", 1)  # Every reader must see the same keys.
        self.steps += walk_steps(self.speller, self.program, self.last)
        self.last = "orepan_walked"
        self.working += ["orepan_key", *(self.speller.name(name) for name in self.program.walk.names)]
        outputs = self._add_stages()
        steps = "WITH RECURSIVE\n" + ",\n".join(self.steps)
        listed = _listed({identifier(prefix + name): value for name, value in outputs.items()})
        if self.dialect == "sqlite":
            return f"{steps}\nSELECT t.*,\n{listed}\nFROM {source} LEFT JOIN {self.last} ON orepan_key = {sqlite_key}"
        own = "(orepan_row).*" if self.dialect == "postgres" else f"* EXCLUDE ({', '.join(self.working)})"
        return f"{steps}\nSELECT {own},\n{listed}\nFROM {self.last} ORDER BY orepan_key"

    def _add_step(self, title: str, values: dict[str, str], first: list[str] | None = None, source: str = "") -> None:
        """By default it has the columns of the step before."""
        name = f"orepan_step_{len(self.steps) + 1}"
        first, source = (["*"], self.last) if first is None else (first, source)
        select = "SELECT " + "".join(f"{own}, " for own in first)
        tail = " ".join(filter(None, (source and f"FROM {source}", self.speller.dialect.fence)))
        self.steps.append(f"{comment(title)}\n{name} AS ({select.rstrip()}\n{_listed(values)}\n{tail})")
        self.last = name
        self.working += values

    def _add_inputs(self, first: list[str], source: str) -> None:
        speller = self.speller
        markers = self.exported.form.markers
        read = {speller.alias[own.name]: read_column(speller, own, markers) for own in self.program.given}
        title = "The columns, as the model reads them. An unseen category is NULL."
        self._add_step(title, read or {"orepan_nothing": "1"}, first, source)  # A SELECT needs a column.
        if parts := self.program.date_parts:
            self._add_step(
                "The parts of dates, in UTC.", {speller.alias[own.name]: date_part(speller, own) for own in parts}
            )

    def _add_stages(self) -> dict[str, str]:
        """Returns the new columns."""
        speller = self.speller
        program = self.program
        for stage in program.stages:
            self._add_step(
                stage.title, {speller.name(name): speller.laid_out(own) for name, own in stage.values.items()}
            )
        scores = [speller.double(speller.name(name)) for name in program.scores]
        classes = self.exported.form.classes
        if classes is None:
            ends = dict(zip(("lower", "upper"), program.interval or (), strict=False))
            return {"prediction": scores[0]} | {end: speller.double(speller.name(name)) for end, name in ends.items()}

        costs = self.exported.costs
        weighted = [
            call("product", *([costs[k]] if costs else []), Value(name)) for k, name in enumerate(program.scores)
        ]
        best = speller.spelled(call("max", *weighted) if len(weighted) > 1 else weighted[0])
        self._add_step(
            "The largest probability times its cost." if costs else "The largest probability.", {"orepan_best": best}
        )
        least = "orepan_best" if costs or not program.tie else f"orepan_best - {program.tie}"

        def of_winner(values: list[str]) -> str:
            picks = (
                f"\n    WHEN {speller.spelled(own)} >= {least} THEN {value}"
                for own, value in zip(weighted, values, strict=True)
            )
            return f"CASE{''.join(picks)} END"

        outputs = {
            "prediction": of_winner([speller.constant(plain(class_)) for class_ in classes]),
            "confidence": of_winner(scores) if costs else speller.double("orepan_best"),
        }
        positive = self.exported.positive
        return outputs if positive is None else outputs | {"probability": scores[positive]}


def _listed(values: dict[str, str]) -> str:
    return ",\n".join(f"  {value} AS {name}" for name, value in values.items())
