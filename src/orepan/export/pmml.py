"""A model as PMML 4.4."""

import math
import re
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np

import orepan
from orepan.data.missing import Markers
from orepan.errors import OrepanError
from orepan.export.parts import unwrapped
from orepan.export.programs import program_of
from orepan.export.programs.expressions import Call, Cell, Choice, Expression, Program, Remarked, Value
from orepan.export.unblending import unblended
from orepan.formatting import quote
from orepan.io.column import BLANK, Column
from orepan.io.kinds import Kind
from orepan.io.values import label
from orepan.trees.engine.tree import decided
from orepan.trees.forms import RulesForm, TreesForm
from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_DOUBLE = {"optype": "continuous", "dataType": "double"}
_NUDGE = 1e-11  # for each place in the order of classes, so that a scorer breaks ties as the model does


def to_pmml(model: Any, as_tree: bool = False) -> str:
    """Write a model as PMML: a rule list as a TreeModel, and any other as a RegressionModel over derived fields.

    Parameters
    ----------
    model : estimator
        A fitted model.
    as_tree : bool, default=False
        Write a classification tree as a TreeModel, which viewers can draw. Each test then gets one more branch for a
        missing value, because scoring engines cannot be relied on to blend branches.

    Returns
    -------
    str

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> "<TreeModel" in to_pmml(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb")), as_tree=True)
    True
    """
    exported = unwrapped(model, "PMML")
    form = exported.form
    program = program_of(form, most_leaves=math.inf)
    columns = program.given
    dates = [column.name for column in columns if column.kind is Kind.DATE]
    if dates:
        raise OrepanError(
            f"PMML scorers disagree on dates, such as {quote(dates[0])}. Make it a number, or export to sql."
        )
    target = form.target
    while target in form.schema.names:  # Fields need distinct names.
        target += "_"
    classes = None if form.classes is None else list(map(label, form.classes))
    fields = [_input_field(column, form.markers) for column in columns] + [_data_field(target, classes)]
    schema = _tag("MiningSchema", *map(_mining_field, columns), _tag("MiningField", name=target, usageType="target"))
    if classes and exported.costs:
        schema += "\n" + _decided_output(target, classes, exported.costs)
    if isinstance(form, RulesForm):
        body = _rule_model(form, schema, classes or [], exported.costs)
    elif not as_tree:
        body = _program_model(program, [*form.schema.names, target], schema, classes)
    elif classes and isinstance(form, TreesForm) and len(form.trees) == 1:
        body = _tree_model(form.trees[0], schema, classes, exported.costs)
    else:
        raise OrepanError("A TreeModel cannot blend numbers, and holds only one tree. Export it as plain pmml.")
    header = _tag("Header", _tag("Application", name="orepan", version=orepan.__version__))
    text = _tag(
        "PMML", header, _tag("DataDictionary", *fields), body, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"
    )
    if forbidden := _NOT_XML.search(text):
        raise OrepanError(
            f"XML cannot hold the character {forbidden[0]!a} that a name or a category has. Export to python."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _opening(tag: str, /, **attributes: object) -> str:
    return "<" + " ".join([tag, *(f"{name}={quoteattr(str(value))}" for name, value in attributes.items())])


def _tag(tag: str, /, *children: str, **attributes: object) -> str:
    opening = _opening(tag, **attributes)
    if not children:
        return f"{opening}/>"
    return "\n".join([f"{opening}>", *children, f"</{tag}>"])


def _input_field(column: Column, markers: Markers) -> str:
    """A marker among categories is an unseen one, and so missing already."""
    if column.nominal:
        return _data_field(column.name, column.categories)
    # Some scorers compare a marker as text, and others as a number.
    spellings = dict.fromkeys(text for number in markers.numbers for text in (repr(number), label(number)))
    return _data_field(column.name, None, [_tag("Value", value=text, property="missing") for text in spellings])


def _data_field(name: str, categories: Sequence[str] | None, missing: Sequence[str] = ()) -> str:
    if categories is None:
        return _tag("DataField", *missing, name=name, optype="continuous", dataType="double")
    values = (_tag("Value", value=value) for value in categories)
    return _tag("DataField", *values, name=name, optype="categorical", dataType="string")


def _mining_field(column: Column) -> str:
    blank = {"missingValueReplacement": BLANK} if BLANK in column.categories else {}
    return _tag("MiningField", name=column.name, invalidValueTreatment="asMissing", **blank)


def _decided_output(target: str, classes: list[str], costs: list[float]) -> str:
    """A model's own answer is the likeliest class, so the one that the costs choose is an output."""
    fields = [
        _tag("OutputField", name=f"probability_{name}", feature="probability", value=name, **_DOUBLE)
        for name in classes
    ]
    weighted = [
        _apply("*", _tag("FieldRef", field=f"probability_{name}"), _constant(cost))
        for name, cost in zip(classes, costs, strict=True)
    ]
    texts = [f'<Constant dataType="string">{escape(name)}</Constant>' for name in classes]
    answer = texts[-1]
    for k in reversed(range(len(classes) - 1)):
        answer = _apply("if", _apply("greaterOrEqual", weighted[k], _apply("max", *weighted[k:])), texts[k], answer)
    text = {"optype": "categorical", "dataType": "string"}
    return _tag(
        "Output", *fields, _tag("OutputField", answer, name=f"predicted_{target}", feature="transformedValue", **text)
    )


def _joined(operator: str, predicates: list[str]) -> str:
    return predicates[0] if len(predicates) == 1 else _tag("CompoundPredicate", *predicates, booleanOperator=operator)


def _predicate(condition: Condition) -> str:
    def compare(operator: str, value: object) -> str:
        return _tag("SimplePredicate", field=condition.column.name, operator=operator, value=value)

    if condition.missing:
        return _tag("SimplePredicate", field=condition.column.name, operator="isMissing")
    if condition.is_any_value:
        return _tag("SimplePredicate", field=condition.column.name, operator="isNotMissing")
    if condition.column.nominal:  # An Array would need quoting that scorers read differently.
        tests = [
            compare("notEqual" if condition.negated else "equal", condition.column.categories[code])
            for code in sorted(condition.codes)
        ]
        return _joined("and" if condition.negated else "or", tests)
    bounds = (("greaterThan", condition.low), ("lessOrEqual", condition.high))
    return _joined("and", [compare(operator, bound) for operator, bound in bounds if math.isfinite(bound)])


def _node(predicate: str, shares: np.ndarray, weight: float, classes: list[str], costs: list[float] | None) -> str:
    """Its opening, up to its children."""
    nudged = shares * (1 - _NUDGE * np.arange(len(classes)))
    distribution = (
        _tag(
            "ScoreDistribution", value=name, recordCount=share * weight, confidence=probability, probability=probability
        )
        for name, share, probability in zip(classes, shares.tolist(), nudged.tolist(), strict=True)
    )
    prediction = classes[decided(shares[None], None if costs is None else np.array(costs))[0]]
    opening = _opening("Node", score=prediction, recordCount=weight)
    return "\n".join([f"{opening}>", predicate, *distribution])


def _tree_model(describer: Describer, schema: str, classes: list[str], costs: list[float] | None) -> str:
    lines = []
    depth_before = -1
    nodes = list(unblended(describer))  # A tree that grows too large is refused before any of it is written.
    for node in nodes:
        predicate = _tag("True") if node.condition is None else _predicate(node.condition)
        # Close the nodes that are not this one's ancestors.
        lines += ["</Node>"] * (depth_before - node.depth + 1)
        lines.append(_node(predicate, node.answer, node.weight, classes, costs))
        depth_before = node.depth
    lines += ["</Node>"] * (depth_before + 1)
    return _tag("TreeModel", schema, *lines, functionName="classification", missingValueStrategy="none")


def _rule_model(form: RulesForm, schema: str, classes: list[str], costs: list[float] | None) -> str:
    """A root whose children are the rules: the first that is true wins, and a missing value is false."""
    weights = form.counts.sum(axis=1).tolist()
    rules = []
    for rule, shares, weight in zip(form.rules, form.answers, weights, strict=True):
        predicate = _joined("and", list(map(_predicate, rule.conditions))) if rule.conditions else _tag("True")
        rules.append(_node(predicate, shares, weight, classes, costs) + "</Node>")
    root = _node(_tag("True"), form.counts.sum(axis=0) / sum(weights), sum(weights), classes, costs)
    return _tag(
        "TreeModel", schema, root, *rules, "</Node>", functionName="classification", missingValueStrategy="none"
    )


def _apply(function: str, *arguments: str) -> str:
    return _tag("Apply", *arguments, function=function)


def _constant(value: float) -> str:
    return f'<Constant dataType="double">{value}</Constant>'


def _holds(condition: Condition) -> str:
    """1 or 0. A comparison with a missing value would make the whole result missing, so that is asked first."""
    name = condition.column.name
    field = _tag("FieldRef", field=name)
    known = _constant(float(condition.can_hold))
    if condition.column.nominal and condition.codes:
        marks = (
            _tag("NormDiscrete", field=name, value=condition.column.categories[code])
            for code in sorted(condition.codes)
        )
        known = _apply("sum", _constant(0.0), *marks)
        known = _apply("-", _constant(1.0), known) if condition.negated else known
    for function, bound in (("greaterThan", condition.low), ("lessOrEqual", condition.high)):
        if math.isfinite(bound):
            known = _apply("if", _apply(function, field, _constant(bound)), known, _constant(0.0))
    return _apply("if", _apply("isMissing", field), _constant(float(condition.missing or condition.or_missing)), known)


def _spelled(expression: Expression, prefix: str) -> str:
    match expression:
        case Remarked():
            return _spelled(expression.expression, prefix)
        case Value():
            return _tag("FieldRef", field=prefix + expression.name)
        case Cell():
            return _tag("FieldRef", field=expression.column.name, mapMissingTo=expression.if_missing)
        case Call(function, arguments):
            return _apply(function, *(_spelled(argument, prefix) for argument in arguments))
        case Choice():
            text = _spelled(expression.otherwise, prefix)
            for conditions, own in reversed(expression.branches):
                met = _apply("product", _constant(1.0), *map(_holds, conditions))
                text = _apply("if", _apply("greaterThan", met, _constant(0.5)), _spelled(own, prefix), text)
            return text
    return _constant(float(expression))


def _program_model(program: Program, names: list[str], schema: str, classes: list[str] | None) -> str:
    """A derived field for each of the program's values, and a linear model that only picks the scores."""
    prefix = "orepan_"
    while any(name.startswith(prefix) for name in names):
        prefix += "_"
    fields = [
        _tag("DerivedField", _spelled(expression, prefix), name=prefix + name, **_DOUBLE)
        for stage in program.stages
        for name, expression in stage.values.items()
    ]
    derived = _tag("LocalTransformations", *fields)
    picks = [
        _tag("NumericPredictor", name=prefix + name, coefficient=1 - _NUDGE * k)
        for k, name in enumerate(program.scores)
    ]
    if classes:
        tables = [
            _tag("RegressionTable", pick, intercept=0.0, targetCategory=name)
            for pick, name in zip(picks, classes, strict=True)
        ]
        return _tag(
            "RegressionModel", schema, derived, *tables, functionName="classification", normalizationMethod="simplemax"
        )
    if program.interval:
        ends = [
            _tag(
                "OutputField",
                _tag("FieldRef", field=prefix + name),
                name=f"{name}_{names[-1]}",
                feature="transformedValue",
                **_DOUBLE,
            )
            for name in program.interval
        ]
        answer = _tag("OutputField", name=f"predicted_{names[-1]}", feature="predictedValue", **_DOUBLE)
        schema += "\n" + _tag("Output", answer, *ends)
    return _tag(
        "RegressionModel", schema, derived, _tag("RegressionTable", picks[0], intercept=0.0), functionName="regression"
    )
