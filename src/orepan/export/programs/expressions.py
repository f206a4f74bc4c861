"""The parts of a program. Every value is a number, and none is ever missing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from orepan.data.date_parts import DatePart
from orepan.io.column import Column
from orepan.io.kinds import Kind
from orepan.trees.engine.kernels.layout import SMALL
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer


@dataclass(frozen=True)
class Value:
    """One that an earlier stage has named."""

    name: str


@dataclass(frozen=True)
class Cell:
    """A column's number, or a date's seconds since 1970."""

    column: Column
    if_missing: float


@dataclass(frozen=True)
class Call:
    """`sum`, `product`, `min` and `max` take any number of arguments; `-` and `/` two; `exp`, `sin` and `tanh` one."""

    function: str
    arguments: Sequence["Expression"]


@dataclass(frozen=True)
class Choice:
    """The value of the first branch whose conditions all hold."""

    branches: Sequence[tuple[Sequence[Condition], "Expression"]]
    otherwise: "Expression"


@dataclass(frozen=True)
class Remarked:
    """A stage's value, or a part of its sum, with a remark for whoever reviews it."""

    expression: "Expression"
    remark: str


Expression = float | Value | Cell | Call | Choice | Remarked


@dataclass(frozen=True)
class Stage:
    title: str
    values: dict[str, Expression]


@dataclass(frozen=True, eq=False)
class Walk:
    """Each name is the sum, over the leaves that a row reaches, of their amounts times its share there."""

    names: list[str]
    trees: list[tuple[Describer, np.ndarray]]  # each with its amounts: nodes x names


@dataclass(frozen=True)
class Program:
    """`scores` name the predicted number, or each class's probability. Within `tie`, the first class wins."""

    stages: list[Stage]
    scores: list[str]
    walk: Walk | None = None  # before the stages
    interval: tuple[str, str] | None = None
    tie: float = SMALL
    columns: list[Column] = field(default_factory=list)  # those that it reads

    @property
    def date_parts(self) -> list[DatePart]:
        return [column for column in self.columns if isinstance(column, DatePart)]

    @property
    def given(self) -> list[Column]:
        """The table's own columns that it needs."""
        own = {column.name: column for column in self.columns if not isinstance(column, DatePart)}
        return list((own | {part.date: Column(part.date, Kind.DATE) for part in self.date_parts}).values())


def call(function: str, *arguments: Expression) -> Expression:
    """A sum or a product of one part is that part."""
    if function in ("sum", "product") and len(arguments) < 2:
        return arguments[0] if arguments else float(function == "product")
    return Call(function, arguments)


def times(factor: float, expression: Expression) -> Expression:
    return expression if factor == 1 else Call("product", (float(factor), expression))


def clipped(expression: Expression, low: float, high: float) -> Expression:
    if np.isfinite(low):
        expression = Call("max", (expression, float(low)))
    return Call("min", (expression, float(high))) if np.isfinite(high) else expression


def score_names(n_scores: int) -> list[str]:
    return ["number"] if n_scores == 0 else [f"class_{k + 1}" for k in range(n_scores)]
