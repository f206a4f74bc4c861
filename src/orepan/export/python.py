"""A model as a Python module with no dependencies. The nodes of trees are data, so no depth is too great."""

import math
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from orepan.data.date_parts import MONTHS, WEEKDAYS
from orepan.export.parts import unwrapped
from orepan.export.programs import program_of
from orepan.export.programs.expressions import Call, Cell, Choice, Expression, Program, Remarked, Value, Walk
from orepan.io.cells.markers import AMONG_NUMBERS
from orepan.io.column import Column
from orepan.io.values import label, plain, plain_spelling
from orepan.trees.engine.splits import split_at
from orepan.trees.inspection.conditions import Condition

# See walk.py.txt.
Node = tuple[Any, ...]

_OPERATORS = {"product": "*", "-": "-", "/": "/"}
_LONGEST_REMARK = 300


def to_python(model: Any) -> str:
    """Write a model as Python source code.

    The code has the function `predict(row)`, and also `predict_proba(row)` or `predict_interval(row)`.

    Parameters
    ----------
    model : estimator
        A fitted model.

    Returns
    -------
    str

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> scorer = {}
    >>> exec(to_python(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb"))), scorer)
    >>> scorer["predict"]({"x0": 4.5})
    'b'
    """
    exported = unwrapped(model, "Python")
    form = exported.form
    program = program_of(form, most_leaves=0)
    columns = {column.name: _column_entry(column) for column in program.given}
    classes = [] if form.classes is None else map(plain, form.classes)
    return _template("scorer").substitute(
        columns=_listed("{}", [f"{name!a}: {column!a}" for name, column in columns.items()]),
        date_parts=ascii({part.name: (part.date, part.part) for part in program.date_parts}),
        months=MONTHS,
        weekdays=WEEKDAYS,
        classes=ascii([value if isinstance(value, int | float) else label(value) for value in classes]),
        tie=program.tie,
        costs=exported.costs,
        missing=ascii([*map(plain_spelling, form.markers.texts), *form.markers.numbers]),
        no_numbers=ascii(sorted(AMONG_NUMBERS)),
        walk="" if program.walk is None else _walk_text(program.walk),
        body="\n".join(f"    {line}" for line in _body(program)),
    )


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(f"{name}.py.txt").read_text("utf-8"))


def _listed(brackets: str, items: list[str]) -> str:
    return brackets[0] + "\n" + "".join(f"    {item},\n" for item in items) + brackets[1]


def _column_entry(column: Column) -> tuple[str, list[str], dict[str, str]]:
    """Its kind, its categories, and those by their plain spellings."""
    spellings = {text: column.categories[code] for text, code in column.other_spellings().items()}
    return column.kind.value, list(column.categories), spellings


def _body(program: Program) -> list[str]:
    lines = []
    if program.walk is not None:
        lines.append(f"[{', '.join(program.walk.names)}] = _walk(cells, {len(program.walk.names)})")
    for stage in program.stages:
        lines.append(_comment(stage.title))
        for name, expression in stage.values.items():
            if isinstance(expression, Remarked):
                lines.append(_comment(expression.remark))
                expression = expression.expression
            if isinstance(expression, Call) and expression.function == "sum":
                parts = [line for part in expression.arguments for line in (*_remarks(part), f"{_spelled(part)},")]
                lines += [f"{name} = sum([", *(f"    {line}" for line in parts), "])"]
            else:
                lines.append(f"{name} = {_spelled(expression)}")
    interval = "None" if program.interval is None else f"({', '.join(program.interval)})"
    return [*lines, f"return [{', '.join(program.scores)}], {interval}"]


def _comment(text: str) -> str:
    return f"# {ascii(text[:_LONGEST_REMARK])[1:-1]}"


def _remarks(expression: Expression) -> list[str]:
    return [_comment(expression.remark)] if isinstance(expression, Remarked) else []


def _spelled(expression: Expression) -> str:
    match expression:
        case Remarked():
            return _spelled(expression.expression)
        case Value():
            return expression.name
        case Cell():
            return f"_number(cells[{expression.column.name!a}], {expression.if_missing!r})"
        case Choice():
            picks = [f"({' and '.join(map(_holds, tests))}, {_spelled(own)})" for tests, own in expression.branches]
            if len(picks) > 1:
                return f"_first([{', '.join(picks)}], {_spelled(expression.otherwise)})"
            ((tests, own),) = expression.branches
            return f"({_spelled(own)} if {' and '.join(map(_holds, tests))} else {_spelled(expression.otherwise)})"
        case Call(function, arguments):
            parts = list(map(_spelled, arguments))
            if function in _OPERATORS:
                return "(" + f" {_OPERATORS[function]} ".join(parts) + ")"
            return f"sum([{', '.join(parts)}])" if function == "sum" else f"{function}({', '.join(parts)})"
    return repr(float(expression))


def _holds(condition: Condition) -> str:
    value = f"cells[{condition.column.name!a}]"
    if condition.missing or condition.is_any_value:
        return f"{value} is None" if condition.missing else f"{value} is not None"
    if condition.column.nominal:
        listed = ascii([condition.column.categories[code] for code in sorted(condition.codes)])
        known = f"{value} {'not in' if condition.negated else 'in'} {listed}"
    else:
        low = f"{condition.low!r} < " if math.isfinite(condition.low) else ""
        known = f"{low}{value}" + (f" <= {condition.high!r}" if math.isfinite(condition.high) else "")
    return f"({value} is None or {known})" if condition.or_missing else f"({value} is not None and {known})"


def _walk_text(walk: Walk) -> str:
    roots = []
    nodes: list[Node] = []
    for describer, amounts in walk.trees:
        tree = describer.tree
        start = len(nodes)
        roots.append(start)
        for node in range(len(tree)):
            if tree.is_leaf[node]:
                nodes.append(({int(k): float(amounts[node, k]) for k in np.flatnonzero(amounts[node])},))
                continue
            split = split_at(tree, node)
            column = describer.schema.columns[split.column]
            children = [int(start + child) for child in tree.children(node)]
            shares = tree.missing_shares(node).tolist()
            missing = [(child, share) for child, share in zip(children, shares, strict=True) if share]
            rule: object = [column.categories[code] for code in split.members] if split.members else split.threshold
            if rule is None:
                rule = {text: code for code, text in enumerate(column.categories)}
            nodes.append((column.name, rule, children, missing))
    return _template("walk").substitute(roots=roots, nodes=_listed("[]", list(map(ascii, nodes))))
