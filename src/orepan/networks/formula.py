"""A network of units as text that Python can evaluate."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

import numpy as np

from orepan.data.date_parts import FIRST_WEEKDAY, DatePart
from orepan.data.dense import DenseEncoder
from orepan.io.column import BLANK
from orepan.io.kinds import Kind
from orepan.networks.kernels.units import MAX_EXPONENT
from orepan.networks.units import KINDS, Polynomial, Unit, UnitNetwork

_LONGEST_NAME = 24  # of a variable that must differ from its column's name anyway
_FUNCTIONS = ("asarray", "clip", "exp", "isnan", "minimum", "nan_to_num", "sin", "take", "tanh", "where")
_ACTIVATIONS = {
    "sigmoid": " * tanh({})",
    "exponential": f" * exp(minimum({{}}, {MAX_EXPONENT:g}))",
    "sine": " * sin({})",
    "gaussian": " * exp(-({})**2)",
    "rational": " / (1 + ({})**2)",
}


def identifiers(names: Sequence[str], taken: set[str]) -> list[str]:
    """A variable for each name, as like it as Python allows. They are added to `taken`."""
    variables = []
    for name in names:
        stem = _stem(name)
        variable = stem
        number = 1
        # u1, u2 and so on are the units.
        while variable in taken or keyword.iskeyword(variable) or re.fullmatch(r"u\d+", variable):
            number += 1
            variable = f"{stem}_{number}"
        taken.add(variable)
        variables.append(variable)
    return variables


def _stem(name: str) -> str:
    """An identifier that resembles the name."""
    normalised = unicodedata.normalize("NFKC", name)  # as Python does with identifiers
    letters = "".join(char if f"_{char}".isidentifier() else " " for char in normalised)
    if name == letters and " " not in name:
        stem = name
    else:
        whole_words = shorten(letters, _LONGEST_NAME, placeholder="").split()
        stem = "_".join(whole_words) or letters[:_LONGEST_NAME].strip()
    stem = re.sub(r"^__+", "_", stem)  # Names such as __builtins__ are Python's.
    return stem if stem.isidentifier() else f"x{stem}"


@dataclass(frozen=True, eq=False)
class Writer:
    """Writes networks over the inputs `dense`. `gaps` marks those that had missing cells."""

    dense: DenseEncoder
    gaps: np.ndarray
    answers: Sequence[str]  # a name for each output
    markers: Sequence[float] = ()  # numbers that stand for missing

    def names(self) -> tuple[list[str], list[str]]:
        """The variables of the columns, and of the answers."""
        taken = set(_FUNCTIONS)
        return identifiers(self.dense.schema.names, taken), identifiers(self.answers, taken)

    def text(self, networks: Sequence[UnitNetwork], remark: str) -> str:
        """The mean of the networks' outputs."""
        variables, answers = self.names()
        inputs = [self._input(k, variables[j]) for k, j in enumerate(self.dense.source)]
        lines = []
        outputs = []
        used = set[int]()
        n_written = 0
        for number, network in enumerate(networks, 1):
            units = network.units
            unit_names = [f"u{n_written + u + 1}" for u in range(len(units))]
            if len(networks) == 1:
                unit_names[-len(answers) :] = answers
            else:
                lines += ["", f"# Model {number}"]
            factor_names = ["", *inputs, *unit_names]
            for name, unit in zip(unit_names, units, strict=True):
                lines.append(f"{name} = {_unit(unit, factor_names)}")
                used.update(factor - 1 for factor in unit.inputs if factor <= len(inputs))
            outputs.append(unit_names[-len(answers) :])
            n_written += len(units)
        if len(networks) > 1:
            lines.append("")
            for answer, members in zip(answers, zip(*outputs, strict=True), strict=True):
                lines.append(f"{answer} = ({' + '.join(members)}) / {len(members)}")
        body = "\n".join([*self._preamble(sorted(used), variables), *lines]).strip()
        needed = [name for name in _FUNCTIONS if f"{name}(" in body]
        text = f"from numpy import {', '.join(needed)}\n\n{body}"
        return f"{text}\n# {remark}" if remark else text

    def _preamble(self, used: list[int], variables: list[str]) -> list[str]:
        """Comments on the variables that need one, and the lines that fill in missing values."""
        remarks = {}
        parts = {}
        lines = []
        for k in used:
            column = self.dense.schema.columns[self.dense.source[k]]
            variable = variables[self.dense.source[k]]
            if isinstance(column, DatePart):
                date = variables[self.dense.schema.source[self.dense.source[k]]]
                remarks[date] = f"# {date} is the column {column.date!r}, in seconds since 1970"
                parts[variable] = f"{variable} = {_date_part(column, date)}"
            elif variable != column.name or column.kind is Kind.DATE:
                unit = ", in seconds since 1970" if column.kind is Kind.DATE else ""
                remarks[variable] = f"# {variable} is the column {column.name!r}{unit}"
            markers = self.markers if column.kind is Kind.NUMERIC and not isinstance(column, DatePart) else ()
            marked = [f"({variable} == {_number(marker)})" for marker in markers]
            if self.gaps[k] or marked:
                missing = " | ".join([f"isnan({variable})", *marked])
                lines.append(f"{variable} = where({missing}, {_number(self.dense.mean[k])}, {variable})")
        return [*remarks.values(), *parts.values(), *lines]

    def _input(self, k: int, variable: str) -> str:
        """The expression for dense column `k`."""
        dense = self.dense
        if dense.category[k] >= 0:
            categories = dense.schema.columns[dense.source[k]].categories
            category = categories[dense.category[k]]
            if category != BLANK:
                return _is(variable, category)
            # A blank may be given as None, NaN or empty text, so it is tested as none of the others.
            others = [_is(variable, other) for other in categories if other != BLANK]
            return f"(1 - {' - '.join(others) or 0})"
        centre = dense.centre[k]
        if centre:
            variable = f"({variable} {'-' if centre > 0 else '+'} {_number(abs(centre))})"
        return variable if dense.spread[k] == 1 else f"({variable} / {_number(dense.spread[k])})"


def _date_part(part: DatePart, date: str) -> str:
    """From seconds since 1970. A missing date has no month or weekday, and NaN for its year and hour."""
    seconds = f"nan_to_num({date})"
    months = f"asarray({seconds} // 86400, 'i8').astype('M8[D]').astype('M8[M]').astype('i8')"
    if not part.nominal:
        return f"0 * {date} + " + (f"1970 + {months} // 12" if part.part == "year" else f"{seconds} % 86400 // 3600")
    place = f"{months} % 12" if part.part == "month" else f"asarray({seconds} // 86400 + {FIRST_WEEKDAY}, 'i8') % 7"
    return f"where(isnan({date}), '', take({list(part.categories)}, {place}))"


def _is(variable: str, category: str) -> str:
    """A category that spells a truth value or a number may be given as one."""
    test = f"({variable} == {category!r})"
    literal = category.title() if category.lower() in ("true", "false") else category
    if re.fullmatch(r"True|False|-?(0|[1-9][0-9]*)(\.[0-9]+)?", literal):
        return f"({test} | ({variable} == {literal}))"
    return test


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _signed(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {_number(abs(value))}"


def _power(name: str, exponent: int) -> str:
    return name if exponent == 1 else f"{name}**{exponent}"


def _polynomial(polynomial: Polynomial, names: list[str]) -> str:
    text = ""
    for term, coefficient in polynomial.items():
        powers = [_power(names[factor], term.count(factor)) for factor in dict.fromkeys(term)]
        text += "*".join([_signed(coefficient) if text else _number(coefficient), *powers])
    return text


def _unit(unit: Unit, names: list[str]) -> str:
    text = _polynomial(unit.outer, names)
    if unit.inner:
        text += _signed(unit.amplitude) + _ACTIVATIONS[KINDS[unit.kind]].format(_polynomial(unit.inner, names))
    return f"clip({text}, {_number(unit.low)}, {_number(unit.high)})"
