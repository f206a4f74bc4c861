"""A model as one SELECT.

Nothing nests with the tree's depth, as SQLite's parser overflows at about 50 levels. Each leaf is a flat
product with a factor for each column, and a class's score is a balanced sum of its leaves.
"""

import math
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from orepan.errors import OrepanError, suggest
from orepan.export.parts import Exported, Factor, leaves_of, unwrapped
from orepan.formatting import quote
from orepan.io.column import BLANK, Column, plain_spelling
from orepan.io.kinds import Kind
from orepan.io.values import label, plain
from orepan.trees.engine.kernels.layout import SMALL
from orepan.trees.forms import RulesForm
from orepan.trees.inspection.conditions import Condition

_GROUP = 20  # terms in a bracket, or arguments of a call
_MOST_FACTORS = 50_000
_MOST_CLASSES = 500
_MOST_COLUMNS = 900


@dataclass(frozen=True)
class Dialect:
    """`{0}` stands for a column, whatever type the database gave it."""

    number: str
    seconds: str
    greatest: str
    fence: str = ""  # stops the planner from copying a subquery's expressions into each use


# By way of text, so that a four-byte 0.1 is 0.1 and a boolean is 1 or 0.
_DOUBLE = (
    "NULLIF(CAST(CASE CAST({0} AS TEXT) WHEN 'true' THEN '1' WHEN 'false' THEN '0' WHEN '' THEN NULL "
    "ELSE CAST({0} AS TEXT) END AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
)
# A cast of a zoned time to TIMESTAMP would give the clock of the connection's time zone, and not that of UTC.
_ZONED = "':[0-9][0-9]([.][0-9]+)? ?(Z|[-+][0-9][0-9](:?[0-9][0-9])*)$'"
DIALECTS = {
    "sqlite": Dialect(
        # The comparison fails for text that is no number, which a cast alone would make 0.
        "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        "ROUND((julianday({0}) - 2440587.5) * 86400000) / 1000.0",
        "MAX",
        " LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect(
        _DOUBLE,
        f"CASE WHEN regexp_matches(CAST({{0}} AS TEXT), {_ZONED}) THEN epoch_us(CAST({{0}} AS TIMESTAMPTZ)) "
        "ELSE epoch_us(CAST({0} AS TIMESTAMP)) END / 1e6",
        "GREATEST",
    ),
    "postgres": Dialect(
        _DOUBLE,
        f"CAST(CASE WHEN pg_typeof({{0}}) = 'timestamptz'::regtype OR CAST({{0}} AS TEXT) ~ {_ZONED} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP)) END AS DOUBLE PRECISION)",
        "GREATEST",
        " OFFSET 0",
    ),
}


def to_sql(model: Any, table: str = "data", dialect: str = "sqlite", prefix: str = "") -> str:
    """A SELECT of the columns of `table`, then `prediction` and, for classes, `confidence`.

    `dialect` is "sqlite", "duckdb" or "postgres". A dot in `table` ends the name of its schema. `prefix`
    goes before the new columns' names, for a table that has such columns already.
    """
    name = dialect.lower().replace("postgresql", "postgres")
    if name not in DIALECTS:
        raise OrepanError(f"There is no dialect {quote(dialect)}. {suggest(name, DIALECTS)}")
    return _Writer(unwrapped(model, "SQL", cuts=True), name).select(table, prefix)


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _balanced(terms: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    while len(terms) > 1:
        groups = (terms[start : start + _GROUP] for start in range(0, len(terms), _GROUP))
        terms = [join(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]


class _Writer:
    def __init__(self, exported: Exported, dialect: str) -> None:
        form = exported.form
        self.markers = form.markers
        self.cutoff = exported.cutoff
        self.form = form
        self.name = dialect
        self.dialect = DIALECTS[dialect]
        self.columns = form.columns
        self.alias = {column.name: f"orepan_x{j}" for j, column in enumerate(self.columns)}
        self.numbers: dict[float, str] = {}
        self.classes = [] if form.classes is None else [plain(value) for value in form.classes]
        if len(self.classes) > _MOST_CLASSES or len(self.columns) > _MOST_COLUMNS:
            raise OrepanError(
                f"SQL takes {_MOST_CLASSES} classes and {_MOST_COLUMNS} columns at most. Export to python."
            )
        if dialect != "postgres" and len({name.lower() for name in form.schema.names}) < len(form.schema.names):
            raise OrepanError(f"{dialect} cannot tell apart columns that differ only in letter case. Rename one.")

    def select(self, table: str, prefix: str) -> str:
        source = ".".join(map(_name, table.split("."))) + " AS t"
        inputs = ",\n".join(f"  {self._encoded(c)} AS {self.alias[c.name]}" for c in self.columns) or "1 AS orepan_x"
        scores = ",\n".join(f"  {score} AS orepan_s{k}" for k, score in enumerate(self._scores()))
        names = [f"orepan_s{k}" for k in range(len(self.classes))]
        best = _balanced(names or ["orepan_s0"], lambda group: f"{self.dialect.greatest}({', '.join(group)})")
        outputs = {"prediction": "orepan_s0"}
        if self.classes:
            picks = (
                f"WHEN {s} >= orepan_best - {SMALL} THEN {self._constant(c)}"
                for s, c in zip(names, self.classes, strict=True)
            )
            outputs = {"prediction": f"CASE {' '.join(picks)} END", "confidence": "orepan_best"}
        if self.cutoff:
            yes = self.cutoff.positive
            no = 1 - self.cutoff.positive
            choice = f"CASE WHEN {names[yes]} >= {self._number(self.cutoff.probability)} THEN"
            answers = [self._constant(value) for value in self.classes]
            outputs = {
                "prediction": f"{choice} {answers[yes]} ELSE {answers[no]} END",
                "confidence": f"{choice} {names[yes]} ELSE {names[no]} END",
            }
        outputs = {_name(prefix + name): value for name, value in outputs.items()}
        listed = ", ".join(f"{value} AS {name}" for name, value in outputs.items())
        if self.name == "duckdb":
            helpers = ", ".join([*(self.alias.values() or ["orepan_x"]), *(names or ["orepan_s0"]), "orepan_best"])
            stages = f"(SELECT *,\n{scores}\nFROM (SELECT t.*,\n{inputs}\nFROM {source}))"
            text = f"SELECT * EXCLUDE ({helpers}), {listed}\nFROM (SELECT *, {best} AS orepan_best FROM {stages})"
        else:
            fence = self.dialect.fence
            stages = f"(SELECT\n{scores}\nFROM (SELECT\n{inputs}{fence}) AS inputs{fence}) AS scores"
            stages = f"FROM (SELECT *, {best} AS orepan_best FROM {stages}{fence}) AS ranked"
            text = f"SELECT t.*, answer.* FROM {source} CROSS JOIN LATERAL (SELECT {listed}\n{stages}) AS answer"
            if self.name == "sqlite":  # It has no lateral join.
                each = ",\n".join(f"(SELECT {value}\n{stages}) AS {name}" for name, value in outputs.items())
                text = f"SELECT t.*,\n{each}\nFROM {source}"
        if "\0" in text:
            raise OrepanError("SQL cannot hold the NUL character that a name or a category has. Export to python.")
        return text + "\n"

    def _encoded(self, column: Column) -> str:
        """A number, or a category's code. A missing marker is NULL, and so is an unseen category."""
        value = f"t.{_name(column.name)}"
        text = f"CAST({value} AS TEXT)"
        folded = f"LOWER(TRIM({text}))"
        # As `plain_spelling`. The third test leaves only a decimal number: digits, a sign and the point.
        plain_text = (
            f"CASE WHEN {folded} LIKE '%.%' AND {folded} NOT LIKE '%.%.%' AND LTRIM({folded}, '-.0123456789') = '' "
            f"THEN RTRIM(RTRIM({folded}, '0'), '.') ELSE {folded} END"
        )
        blank = str(column.categories.index(BLANK)) if BLANK in column.categories else "NULL"
        if column.nominal:
            exact = self._cases({text: code for code, text in enumerate(column.categories)})
            loose = self._cases(column.other_spellings())
            encoded = f"CASE {text} {exact}" + f" ELSE CASE {plain_text} {loose} END" * bool(loose) + " END"
            if blank != "NULL":
                encoded = f"CASE WHEN COALESCE({text}, '') = '' THEN {blank} ELSE {encoded} END"
        elif column.kind is Kind.DATE:
            encoded = self.dialect.seconds.format(value)
            plain_text = f"REPLACE({folded}, ' 00:00:00', '')"
        else:
            encoded = self.dialect.number.format(value)
            for number in self.markers.numbers:
                encoded = f"NULLIF({encoded}, {self._number(number)})"
        if not self.markers.texts:
            return encoded
        marks = ", ".join(self._constant(plain_spelling(marker)) for marker in self.markers.texts)
        return f"CASE WHEN {plain_text} IN ({marks}) THEN {blank} ELSE {encoded} END"

    def _cases(self, codes: dict[str, int]) -> str:
        return " ".join(f"WHEN {self._constant(text)} THEN {code}" for text, code in codes.items())

    def _scores(self) -> list[str]:
        if isinstance(self.form, RulesForm):
            *tests, _ = (" AND ".join(map(self._holds, clause.conditions)) for clause in self.form.rules)
            return [self._first_fitting(tests, shares) for shares in self.form.answers.T.tolist()]
        terms: list[list[str]] = [[] for _ in range(max(len(self.classes), 1))]
        size = 0
        for factors, answer in leaves_of(self.form):
            product = list(map(self._factor, factors))
            for k in answer.nonzero()[0]:
                terms[k].append(" * ".join([self._number(answer[k]), *product]))
                if (size := size + len(product)) > _MOST_FACTORS:
                    raise OrepanError(
                        "The model is too large for one SQL statement. Fit a smaller one, or export to python."
                    )
        return [
            _balanced(own or [self._number(0.0)], lambda group: "(" + "\n    + ".join(group) + ")") for own in terms
        ]

    def _first_fitting(self, tests: list[str], shares: list[float]) -> str:
        picks = " ".join(f"WHEN {test} THEN {self._number(share)}" for test, share in zip(tests, shares, strict=False))
        return f"CASE {picks} ELSE {self._number(shares[-1])} END" if picks else self._number(shares[-1])

    def _factor(self, factor: Factor) -> str:
        known = f"WHEN {self._holds(factor.condition)} THEN 1 " if factor.condition.can_hold else ""
        missing = f"WHEN {self.alias[factor.condition.column.name]} IS NULL THEN {self._number(factor.if_missing)}"
        return f"CASE {known}{missing} ELSE 0 END"

    def _holds(self, c: Condition) -> str:
        value = self.alias[c.column.name]
        if c.column.nominal:
            return f"{value} {'NOT ' * c.negated}IN ({', '.join(map(str, sorted(c.codes)))})"
        bounds = ((">", c.low), ("<=", c.high))
        return " AND ".join(f"{value} {sign} {self._number(bound)}" for sign, bound in bounds if math.isfinite(bound))

    def _number(self, value: float) -> str:
        """Exactly this double. A bare literal would be a decimal in DuckDB and PostgreSQL."""
        if (value := float(value)) not in self.numbers:
            self.numbers[value] = _for_sqlite(value) if self.name == "sqlite" else f"'{value!r}'::float8"
        return self.numbers[value]

    def _constant(self, value: object) -> str:
        if isinstance(value, bool | int | float):
            return str(value).upper()
        text = label(value).replace("'", "''")
        return "E'" + text.replace("\\", "\\\\") + "'" if self.name == "postgres" and "\\" in text else f"'{text}'"


def _for_sqlite(value: float) -> str:
    """SQLite reads some decimals one bit off. Those are written as a whole number times powers of two."""
    with closing(sqlite3.connect(":memory:")) as database:
        if database.execute(f"SELECT {value!r}").fetchone() == (value,):
            return repr(value)
    mantissa, exponent = math.frexp(value)
    shift = exponent - 53
    steps = [min(abs(shift) - done, 62) for done in range(0, abs(shift), 62)]
    return (
        f"({int(mantissa * 2**53)} * 1.0" + "".join(f" {'*' if shift > 0 else '/'} {2**step}" for step in steps) + ")"
    )
