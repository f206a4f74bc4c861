"""A model as one SELECT.

Nothing nests with the tree's depth, as SQLite's parser overflows at about 50 levels. Each leaf is a flat
product with a factor for each column, and a class's score is a balanced sum of its leaves.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from orepan.errors import OrepanError, suggest
from orepan.export.parts import Exported, Factor, leaves_of, unwrapped
from orepan.export.sql_dialects import DIALECTS, sqlite_double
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


def to_sql(model: Any, table: str = "data", dialect: str = "sqlite", prefix: str = "") -> str:
    """A SELECT of the columns of `table`, then `prediction` and, for classes, `confidence` and `probability`.

    `dialect` is "sqlite", "duckdb" or "postgres". A dot in `table` ends the name of its schema. `prefix`
    goes before the new columns' names, for a table that has such columns already.
    """
    name = dialect.lower().replace("postgresql", "postgres")
    if name not in DIALECTS:
        raise OrepanError(f"There is no dialect {quote(dialect)}. {suggest(name, DIALECTS)}")
    return _Writer(unwrapped(model, "SQL"), name).select(table, prefix)


def _identifier(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _listed(outputs: dict[str, str]) -> str:
    return ", ".join(f"{value} AS {name}" for name, value in outputs.items())


def _case(tests: list[str], values: list[str]) -> str:
    return f"CASE {' '.join(f'{test} {value}' for test, value in zip(tests, values, strict=True))} END"


def _balanced(terms: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    """Join the terms in groups of groups, so that nesting grows only with the logarithm of their number."""
    while len(terms) > 1:
        groups = (terms[start : start + _GROUP] for start in range(0, len(terms), _GROUP))
        terms = [join(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]


class _Writer:
    def __init__(self, exported: Exported, dialect: str) -> None:
        form = exported.form
        self.markers = form.markers
        self.costs = exported.costs
        self.positive = exported.positive
        self.form = form
        self.name = dialect
        self.dialect = DIALECTS[dialect]
        self.columns = form.columns
        self.alias = {column.name: f"orepan_x{j}" for j, column in enumerate(self.columns)}
        self.numbers: dict[float, str] = {}  # literals that were already written
        self.classes = [] if form.classes is None else [plain(value) for value in form.classes]
        self.score_names = [f"orepan_s{k}" for k in range(max(len(self.classes), 1))]
        if len(self.classes) > _MOST_CLASSES or len(self.columns) > _MOST_COLUMNS:
            raise OrepanError(
                f"SQL takes {_MOST_CLASSES} classes and {_MOST_COLUMNS} columns at most. Export to python."
            )
        if dialect != "postgres" and len({name.lower() for name in form.schema.names}) < len(form.schema.names):
            raise OrepanError(f"{dialect} cannot tell apart columns that differ only in letter case. Rename one.")

    def select(self, table: str, prefix: str) -> str:
        """Four stages, each reading the one before: encoded inputs, scores, the best score, and the answers."""
        source = ".".join(map(_identifier, table.split("."))) + " AS t"
        encoded = [f"  {self._encoded(column)} AS {self.alias[column.name]}" for column in self.columns]
        inputs = ",\n".join(encoded) or "1 AS orepan_x"  # A lone leaf reads no column, but a SELECT needs one.
        scores = ",\n".join(
            f"  {score} AS {name}" for score, name in zip(self._scores(), self.score_names, strict=True)
        )
        best = _balanced(self._weighted_scores(), lambda group: f"{self.dialect.greatest}({', '.join(group)})")
        outputs = {_identifier(prefix + name): value for name, value in self._outputs().items()}
        if self.name == "duckdb":
            text = self._as_nested_selects(source, inputs, scores, best, outputs)
        else:
            text = self._as_subquery_per_row(source, inputs, scores, best, outputs)
        if "\0" in text:
            raise OrepanError("SQL cannot hold the NUL character that a name or a category has. Export to python.")
        return text + "\n"

    def _outputs(self) -> dict[str, str]:
        """The new columns, in terms of the scores."""
        scores = self.score_names
        if not self.classes:
            return {"prediction": scores[0]}
        answers = [self._constant(value) for value in self.classes]
        if self.costs:
            tests = [f"WHEN {weighted} >= orepan_best THEN" for weighted in self._weighted_scores()]
            confidence = _case(tests, scores)
        else:  # As `most_likely`: the first class within rounding of the best.
            tests = [f"WHEN {score} >= orepan_best - {SMALL} THEN" for score in scores]
            confidence = "orepan_best"
        outputs = {"prediction": _case(tests, answers), "confidence": confidence}
        return outputs if self.positive is None else outputs | {"probability": scores[self.positive]}

    def _weighted_scores(self) -> list[str]:
        if not self.costs:
            return self.score_names
        return [f"{score} * {self._number(cost)}" for score, cost in zip(self.score_names, self.costs, strict=True)]

    def _as_nested_selects(self, source: str, inputs: str, scores: str, best: str, outputs: dict[str, str]) -> str:
        """Each stage adds columns to the table, and DuckDB's EXCLUDE drops them at the end."""
        input_names = list(self.alias.values()) or ["orepan_x"]
        working = ", ".join([*input_names, *self.score_names, "orepan_best"])
        stages = f"(SELECT *,\n{scores}\nFROM (SELECT t.*,\n{inputs}\nFROM {source}))"
        return f"SELECT * EXCLUDE ({working}), {_listed(outputs)}\nFROM (SELECT *, {best} AS orepan_best FROM {stages})"

    def _as_subquery_per_row(self, source: str, inputs: str, scores: str, best: str, outputs: dict[str, str]) -> str:
        fence = self.dialect.fence
        scored = f"(SELECT\n{scores}\nFROM (SELECT\n{inputs}{fence}) AS inputs{fence}) AS scores"
        stages = f"FROM (SELECT *, {best} AS orepan_best FROM {scored}{fence}) AS ranked"
        if self.name == "sqlite":  # It has no lateral join, so each output repeats the stages.
            each = ",\n".join(f"(SELECT {value}\n{stages}) AS {name}" for name, value in outputs.items())
            return f"SELECT t.*,\n{each}\nFROM {source}"
        return f"SELECT t.*, answer.* FROM {source} CROSS JOIN LATERAL (SELECT {_listed(outputs)}\n{stages}) AS answer"

    def _encoded(self, column: Column) -> str:
        """A number, or a category's code. A missing marker is NULL, and so is an unseen category."""
        value = f"t.{_identifier(column.name)}"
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
            otherwise = f" ELSE CASE {plain_text} {loose} END" if loose else ""
            encoded = f"CASE {text} {exact}{otherwise} END"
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
        """An expression for each class's probability, or one for the predicted number."""
        if isinstance(self.form, RulesForm):
            tests = [" AND ".join(map(self._holds, rule.conditions)) for rule in self.form.rules[:-1]]
            return [self._first_fitting(tests, shares) for shares in self.form.answers.T.tolist()]
        terms: list[list[str]] = [[] for _ in self.score_names]
        n_factors = 0
        for factors, answer in leaves_of(self.form):
            product = list(map(self._factor, factors))
            for k in answer.nonzero()[0]:
                terms[k].append(" * ".join([self._number(answer[k]), *product]))
                n_factors += len(product)
                if n_factors > _MOST_FACTORS:
                    raise OrepanError(
                        "The model is too large for one SQL statement. Fit a smaller one, or export to python."
                    )
        return [
            _balanced(class_terms or [self._number(0.0)], lambda group: "(" + "\n    + ".join(group) + ")")
            for class_terms in terms
        ]

    def _first_fitting(self, tests: list[str], shares: list[float]) -> str:
        picks = " ".join(f"WHEN {test} THEN {self._number(share)}" for test, share in zip(tests, shares, strict=False))
        return f"CASE {picks} ELSE {self._number(shares[-1])} END" if picks else self._number(shares[-1])

    def _factor(self, factor: Factor) -> str:
        known = f"WHEN {self._holds(factor.condition)} THEN 1 " if factor.condition.can_hold else ""
        missing = f"WHEN {self.alias[factor.condition.column.name]} IS NULL THEN {self._number(factor.if_missing)}"
        return f"CASE {known}{missing} ELSE 0 END"

    def _holds(self, condition: Condition) -> str:
        value = self.alias[condition.column.name]
        if condition.is_any_value:
            return f"{value} IS NOT NULL"
        if condition.column.nominal:
            operator = "NOT IN" if condition.negated else "IN"
            return f"{value} {operator} ({', '.join(map(str, sorted(condition.codes)))})"
        bounds = ((">", condition.low), ("<=", condition.high))
        return " AND ".join(f"{value} {sign} {self._number(bound)}" for sign, bound in bounds if math.isfinite(bound))

    def _number(self, value: float) -> str:
        """Exactly this double. A bare literal would be a decimal in DuckDB and PostgreSQL."""
        value = float(value)
        if value not in self.numbers:
            self.numbers[value] = sqlite_double(value) if self.name == "sqlite" else f"'{value!r}'::float8"
        return self.numbers[value]

    def _constant(self, value: object) -> str:
        if isinstance(value, bool | int | float):
            return str(value).upper()
        text = label(value).replace("'", "''")
        # PostgreSQL reads a backslash in a plain literal by a setting of the server, and in an E literal always alike.
        return "E'" + text.replace("\\", "\\\\") + "'" if self.name == "postgres" and "\\" in text else f"'{text}'"
