"""Expressions, conditions and constants in SQL."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from orepan.export.programs.expressions import Call, Cell, Choice, Expression, Program, Remarked, Value
from orepan.export.sql.dialects import DIALECTS, sqlite_double
from orepan.formatting import number_text, printable
from orepan.io.values import label
from orepan.trees.inspection.conditions import Condition

_GROUP = 40  # terms in a bracket, or arguments of a call
_LONGEST_ALIAS = 40
_LONGEST_REMARK = 300
_SMALL_WHOLE = 1e6  # sums of such numbers fit in an integer
_SHORT = re.compile(r"-?[\d.]{1,11}")  # every database turns it into the nearest double
_OPERATORS = {"sum": "+", "product": "*", "-": "-", "/": "/"}


def identifier(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def comment(text: str) -> str:
    """On one line, and without what a client could take for the end of a statement or for a parameter."""
    return "-- " + printable(text[:_LONGEST_REMARK]).replace(";", ",").replace("%", " percent").replace("\u2028", " ")


def balanced(terms: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    """Join the terms in groups of groups, so that nesting grows only with the logarithm of their number."""
    while len(terms) > 1:
        groups = (terms[start : start + _GROUP] for start in range(0, len(terms), _GROUP))
        terms = [join(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]


class Speller:
    def __init__(self, dialect: str, program: Program) -> None:
        self.dialect_name = dialect
        self.dialect = DIALECTS[dialect]
        self.alias: dict[str, str] = {}  # by column
        for column in (*program.given, *program.date_parts):
            letters = unicodedata.normalize("NFKD", column.name).encode("ascii", "ignore").decode().lower()
            stem = "_".join(re.findall("[a-z0-9]+", letters))[:_LONGEST_ALIAS]
            is_free = stem and f"in__{stem}" not in self.alias.values()
            self.alias[column.name] = f"in__{stem}" if is_free else f"in__{stem}__{len(self.alias) + 1}"

    def name(self, name: str) -> str:
        """Of a working value, unlike any column of the user's."""
        return f"orepan_{name}"

    def double(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE PRECISION)"

    def number(self, value: float, beside_double: bool = False) -> str:
        """Exactly this double. On its own, a bare literal would be a decimal in DuckDB and PostgreSQL."""
        value = float(value)
        if self.dialect_name == "sqlite":
            is_whole = value.is_integer() and abs(value) < _SMALL_WHOLE
            return number_text(value) if is_whole else sqlite_double(value)
        text = number_text(value)
        if _SHORT.fullmatch(text) and (beside_double or (value.is_integer() and abs(value) < _SMALL_WHOLE)):
            return text
        if self.dialect_name == "postgres":
            return f"{value!r}::float8"
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def constant(self, value: object) -> str:
        if isinstance(value, bool | int | float):
            return str(value).upper()
        text = label(value).replace("'", "''")
        # PostgreSQL reads a backslash in a plain literal by a setting of the server, and in an E literal always alike.
        if self.dialect_name == "postgres" and "\\" in text:
            return "E'" + text.replace("\\", "\\\\") + "'"
        return f"'{text}'"

    def laid_out(self, expression: Expression) -> str:
        """A stage's value: under its remark, and with a line for each part of a sum or of a leaf's product."""
        match expression:
            case Remarked():
                return f"{comment(expression.remark)}\n  {self.laid_out(expression.expression)}"
            case Call("sum" | "product" as function, parts) if function == "sum" or isinstance(parts[0], Choice):
                lines = [self._line(part, function) for part in parts]
                groups = [lines[start : start + _GROUP] for start in range(0, len(lines), _GROUP)]
                joined = [_joined(group, _OPERATORS[function]) for group in groups]
                if len(joined) == 1:
                    return joined[0]
                return balanced(
                    [f"({own})" for own in joined], lambda own: f"({f'{chr(10)}  {_OPERATORS[function]} '.join(own)})"
                )
            case Choice() if len(expression.branches) > 2:
                return self._choice(expression, "\n    ")
        return self.spelled(expression)

    def _line(self, part: Expression, function: str) -> tuple[str, str]:
        if isinstance(part, Remarked):
            return comment(part.remark), self._operand(part.expression, function, False)
        return "", self._operand(part, function, False)

    def spelled(self, expression: Expression) -> str:
        match expression:
            case Remarked():
                return self.spelled(expression.expression)
            case Value():
                return self.name(expression.name)
            case Cell():
                return f"COALESCE({self.alias[expression.column.name]}, {self._beside_cell(expression.if_missing)})"
            case Choice():
                return self._choice(expression, " ")
            case Call():
                return self._call(expression)
        return self.number(expression)

    def _beside_cell(self, value: float) -> str:
        """In SQLite a whole number would stay one, and divide as one."""
        return sqlite_double(value) if self.dialect_name == "sqlite" else self.number(value, beside_double=True)

    def _choice(self, choice: Choice, gap: str) -> str:
        picks = (
            f"WHEN {' AND '.join(map(self.holds, tests))} THEN {self.spelled(own)}" for tests, own in choice.branches
        )
        return gap.join(["CASE", *picks, f"ELSE {self.spelled(choice.otherwise)} END"])

    def _call(self, call: Call) -> str:
        function = call.function
        has_double = any(map(_reads_cell, call.arguments))
        arguments = [self._operand(argument, function, has_double) for argument in call.arguments]
        if function in _OPERATORS:
            text = balanced(arguments, lambda group: "(" + f" {_OPERATORS[function]} ".join(group) + ")")
            return text[1:-1]
        name = {"min": self.dialect.least, "max": self.dialect.greatest}.get(function, function.upper())
        return (
            f"{name}({arguments[0]})"
            if len(arguments) == 1
            else balanced(arguments, lambda own: f"{name}({', '.join(own)})")
        )

    def _operand(self, expression: Expression, function: str, beside_double: bool) -> str:
        if isinstance(expression, float):
            return self._beside_cell(expression) if beside_double or function == "/" else self.number(expression)
        text = self.spelled(expression)
        inner = expression.function if isinstance(expression, Call) else ""
        binds_tighter = function in ("sum", "-") and inner in ("product", "/")
        return f"({text})" if function in _OPERATORS and inner in _OPERATORS and not binds_tighter else text

    def holds(self, condition: Condition) -> str:
        value = self.alias[condition.column.name]
        if condition.missing:
            return f"{value} IS NULL"
        known = self._holds_if_known(value, condition)
        return f"({known} OR {value} IS NULL)" if condition.or_missing else known

    def _holds_if_known(self, value: str, condition: Condition) -> str:
        column = condition.column
        if condition.is_any_value:
            return f"{value} IS NOT NULL"
        if column.nominal:
            listed = ", ".join(self.constant(column.categories[code]) for code in sorted(condition.codes))
            return f"{value} {'NOT IN' if condition.negated else 'IN'} ({listed})"
        bounds = ((">", condition.low), ("<=", condition.high))
        return " AND ".join(
            f"{value} {sign} {self.number(bound, True)}" for sign, bound in bounds if math.isfinite(bound)
        )


def _joined(lines: list[tuple[str, str]], operator: str) -> str:
    """Each part on a line of its own, under its remark."""
    texts = []
    for k, (remark, text) in enumerate(lines):
        texts += [remark] if remark else []
        texts.append(f"{operator} {text}" if k else text)
    return "\n  ".join(texts)


def _reads_cell(expression: Expression) -> bool:
    """Then it is a double in every database."""
    return isinstance(expression, Cell) or (
        isinstance(expression, Call) and any(map(_reads_cell, expression.arguments))
    )
