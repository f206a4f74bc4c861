"""GMDH and GAME as programs: a stage for each layer of units."""

from dataclasses import replace

from orepan.additive.links import Link, Scale
from orepan.data.dense import LARGEST, DenseEncoder
from orepan.export.programs.expressions import Cell, Choice, Expression, Program, Stage, Value, call, clipped, times
from orepan.export.programs.sums import linked
from orepan.networks.forms import FormulaForm
from orepan.networks.kernels.units import MAX_EXPONENT
from orepan.networks.units import KINDS, Polynomial, Unit
from orepan.trees.inspection.conditions import Condition

_LEAST_EXPONENT = -100.0  # PostgreSQL refuses a result that is too small.


def formula_program(form: FormulaForm) -> Program:
    dense = form.dense
    layers: list[dict[str, Expression]] = [{}]
    depth = dict[str, int]()
    outputs = []
    for network in form.networks:
        names = ["", *(f"input_{k + 1}" for k in range(len(dense)))]  # Factor 0 is the constant.
        for unit in network.units:
            layers[0] |= {names[factor]: _input(dense, factor - 1) for factor in unit.inputs if factor <= len(dense)}
            name = f"unit_{len(depth) + 1}"
            depth[name] = 1 + max((depth.get(names[factor], 0) for factor in unit.inputs), default=0)
            if depth[name] == len(layers):
                layers.append({})
            layers[depth[name]][name] = _unit(unit, names)
            names.append(name)
        outputs.append(names[-network.circuit.n_outputs :])
    stages = [Stage(f"Layer {k}." if k else "The inputs.", layer) for k, layer in enumerate(layers) if layer]
    means = [times(1 / len(members), call("sum", *map(Value, members))) for members in zip(*outputs, strict=True)]
    return replace(linked(form, stages, means, Link(Scale.VALUE if form.classes is None else Scale.LOG_ODDS)), tie=0.0)


def _input(dense: DenseEncoder, k: int) -> Expression:
    column = dense.schema.columns[dense.source[k]]
    if dense.category[k] >= 0:
        return Choice([([Condition(column, codes=frozenset([int(dense.category[k])]))], 1.0)], 0.0)
    value: Expression = Cell(column, float(dense.mean[k]))
    if dense.centre[k]:
        value = call("-", value, float(dense.centre[k]))
    if dense.spread[k] != 1:
        value = call("/", value, float(dense.spread[k]))
    return clipped(value, -LARGEST, LARGEST)


def _polynomial(polynomial: Polynomial, names: list[str]) -> Expression:
    terms = (
        call("product", coefficient, *(Value(names[factor]) for factor in term))
        for term, coefficient in polynomial.items()
    )
    return call("sum", *terms)


def _unit(unit: Unit, names: list[str]) -> Expression:
    value = _polynomial(unit.outer, names)
    if unit.inner:
        value = call("sum", value, times(unit.amplitude, _activation(KINDS[unit.kind], _polynomial(unit.inner, names))))
    return clipped(value, unit.low, unit.high)


def _activation(kind: str, inner: Expression) -> Expression:
    square = call("product", inner, inner)
    return {
        "sigmoid": call("tanh", inner),
        "exponential": call("exp", clipped(inner, _LEAST_EXPONENT, MAX_EXPONENT)),
        "sine": call("sin", inner),
        "gaussian": call("exp", call("max", times(-1, square), _LEAST_EXPONENT)),
        "rational": call("/", 1.0, call("sum", 1.0, square)),
    }[kind]
