"""A network of units in the user's own units, and as text that Python can evaluate."""

import keyword
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from textwrap import shorten
from typing import Any

import numpy as np

from orepan.data.dense import DenseEncoder
from orepan.io.column import BLANK, DAY
from orepan.io.kinds import Kind
from orepan.networks.kernels.units import STEEPEST
from orepan.networks.units import KINDS, Polynomial, Unit, UnitNetwork

_FAR_FROM_ZERO = 50  # standard deviations: powers of such a column would cancel, so it is centred
_TAME = 1e15  # a column that spreads more than this, or less than its inverse, is rescaled
_ROUNDING = 2e-4  # of an output's spread: what shorter numbers may cost
_LONGEST_NAME = 24  # of a variable that must differ from its column's name anyway
_FUNCTIONS = ("clip", "exp", "isnan", "minimum", "sin", "tanh", "where")
_BENDS = {
    "sigmoid": " * tanh({})",
    "exponential": f" * exp(minimum({{}}, {STEEPEST:g}))",
    "sine": " * sin({})",
    "gaussian": " * exp(-({})**2)",
    "rational": " / (1 + ({})**2)",
}


def plain_scales(dense: DenseEncoder, points: np.ndarray) -> DenseEncoder:
    """The inputs of a formula: the user's own numbers, shifted or rescaled only where they must be."""
    centre = np.zeros(len(dense))
    spread = np.ones(len(dense))
    for k in np.flatnonzero(dense.category < 0):
        if not np.ptp(points[:, k]):
            spread[k] = np.inf
            continue
        deviation = points[:, k].std() * dense.spread[k]
        magnitude = math.floor(math.log10(max(deviation, 1e-307)))
        if dense.schema.columns[dense.source[k]].kind is Kind.DATE:
            spread[k] = DAY if deviation > DAY else 1.0
            centre[k] = dense.mean[k] // spread[k] * spread[k]
            continue
        if abs(dense.mean[k]) / _FAR_FROM_ZERO > deviation:
            centre[k] = round(float(dense.mean[k]), -magnitude)
        if not 1 / _TAME < deviation < _TAME:
            spread[k] = float(f"1e{magnitude}")
    return replace(dense, centre=centre, spread=spread)


def change_of_scales(old: DenseEncoder, new: DenseEncoder) -> tuple[np.ndarray, np.ndarray]:
    """The factor and the shift that give each old dense column from the new one."""
    varies = np.isfinite(new.spread)
    shift = (np.where(varies, new.centre, old.mean) / 2 - old.centre / 2) / old.spread * 2
    return np.where(varies, new.spread, 0.0) / old.spread, shift


def converted(points: np.ndarray, old: DenseEncoder, new: DenseEncoder) -> np.ndarray:
    factor, shift = change_of_scales(old, new)
    return points if old is new else np.divide(points - shift, factor, np.zeros_like(points), where=factor > 0)


def substituted(unit: Unit, factor: np.ndarray, shift: np.ndarray, binary: np.ndarray) -> Unit:
    """The unit with each input x replaced by `factor` * x + `shift`, and multiplied out."""

    def rewrite(old: Polynomial) -> Polynomial:
        new: Polynomial = defaultdict(float, {(): 0.0})
        for term, coefficient in old.items():
            options = [[(f, factor[f - 1]), (0, shift[f - 1])] if f <= len(factor) else [(f, 1.0)] for f in term]
            for choice in product(*options):
                factors = [f for f, _ in choice if f]
                once = {f for f in factors if f <= len(factor) and binary[f - 1]}
                merged = tuple(sorted([*once, *(f for f in factors if f not in once)]))
                new[merged] += coefficient * math.prod(float(value) for _, value in choice)
        return {term: new[term] for term in sorted(new, key=lambda term: (len(term), term)) if new[term] or not term}

    return unit.rewritten(rewrite)


def shortened(network: UnitNetwork, points: np.ndarray) -> UnitNetwork:
    """With as few digits as leave its outputs alone. The model is then exactly what its formula says."""
    exact = network.run(points)
    circuit = network.circuit
    for digits in range(4, 16):
        short: dict[str, Any] = {key: _rounded(getattr(circuit, key), digits) for key in ("coef", "low", "high")}
        candidate = replace(network, circuit=circuit._replace(**short))
        if np.abs(candidate.run(points) - exact).max() <= _ROUNDING * np.ptp(exact):
            return candidate
    return network


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def identifiers(names: Sequence[str], taken: set[str]) -> list[str]:
    """A variable for each name, as like it as Python allows. They are added to `taken`."""
    found = []
    for name in names:
        letters = "".join(c if f"_{c}".isidentifier() else " " for c in unicodedata.normalize("NFKC", name))
        stem = "_".join(shorten(letters, _LONGEST_NAME, placeholder="").split()) or letters[:_LONGEST_NAME].strip()
        stem = re.sub(r"^__+", "_", name if name == letters and " " not in name else stem)
        stem = stem if stem.isidentifier() else f"x{stem}"
        variable = stem
        number = 1
        while variable in taken or keyword.iskeyword(variable) or re.fullmatch(r"u\d+", variable):
            number += 1
            variable = f"{stem}_{number}"
        taken.add(variable)
        found.append(variable)
    return found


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
            own = [f"u{n_written + u + 1}" for u in range(len(units))]
            if len(networks) == 1:
                own[-len(answers) :] = answers
            else:
                lines += ["", f"# Model {number}"]
            lines += [f"{name} = {_unit(unit, ['', *inputs, *own])}" for name, unit in zip(own, units, strict=True)]
            used.update(factor - 1 for unit in units for factor in unit.inputs if factor <= len(inputs))
            outputs.append(own[-len(answers) :])
            n_written += len(units)
        if len(networks) > 1:
            lines.append("")
            for answer, parts in zip(answers, zip(*outputs, strict=True), strict=True):
                lines.append(f"{answer} = ({' + '.join(parts)}) / {len(parts)}")
        body = "\n".join([*self._preamble(sorted(used), variables), *lines]).strip()
        needed = [name for name in _FUNCTIONS if f"{name}(" in body]
        return "\n".join([f"from numpy import {', '.join(needed)}", "", body, *([f"# {remark}"] if remark else [])])

    def _preamble(self, used: list[int], variables: list[str]) -> list[str]:
        remarks = {}
        lines = []
        for k in used:
            column = self.dense.schema.columns[self.dense.source[k]]
            variable = variables[self.dense.source[k]]
            if variable != column.name or column.kind is Kind.DATE:
                unit = ", in seconds since 1970" if column.kind is Kind.DATE else ""
                remarks[variable] = f"# {variable} is the column {column.name!r}{unit}"
            marked = [f"({variable} == {_number(marker)})" for marker in self.markers if column.kind is Kind.NUMERIC]
            if self.gaps[k] or marked:
                missing = " | ".join([f"isnan({variable})", *marked])
                lines.append(f"{variable} = where({missing}, {_number(self.dense.mean[k])}, {variable})")
        return [*remarks.values(), *lines]

    def _input(self, k: int, variable: str) -> str:
        dense = self.dense
        if dense.category[k] >= 0:
            categories = dense.schema.columns[dense.source[k]].categories
            if (own := categories[dense.category[k]]) == BLANK:
                return f"(1 - {' - '.join(_is(variable, other) for other in categories if other != BLANK) or 0})"
            return _is(variable, own)
        if centre := dense.centre[k]:
            variable = f"({variable} {'-' if centre > 0 else '+'} {_number(abs(centre))})"
        return variable if dense.spread[k] == 1 else f"({variable} / {_number(dense.spread[k])})"


def _is(variable: str, category: str) -> str:
    """A category that spells a truth value or a number may be given as one."""
    test = f"({variable} == {category!r})"
    literal = category.title() if category.lower() in ("true", "false") else category
    return (
        f"({test} | ({variable} == {literal}))"
        if re.fullmatch(r"True|False|-?(0|[1-9][0-9]*)(\.[0-9]+)?", literal)
        else test
    )


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _signed(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {_number(abs(value))}"


def _polynomial(polynomial: Polynomial, names: list[str]) -> str:
    text = ""
    for term, coefficient in polynomial.items():
        powers = [names[f] + (f"**{term.count(f)}" if term.count(f) > 1 else "") for f in dict.fromkeys(term)]
        text += "*".join([_signed(coefficient) if text else _number(coefficient), *powers])
    return text


def _unit(unit: Unit, names: list[str]) -> str:
    text = _polynomial(unit.outer, names)
    if unit.inner:
        text += _signed(unit.amplitude) + _BENDS[KINDS[unit.kind]].format(_polynomial(unit.inner, names))
    return f"clip({text}, {_number(unit.low)}, {_number(unit.high)})"
