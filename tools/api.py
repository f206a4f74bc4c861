"""The API reference: an index, and a page for each package."""

import ast
import builtins
import doctest
import inspect
import re
from functools import cache
from importlib import import_module
from typing import Any

from orepan.additive.card_model import CardModel
from orepan.clustering.base import Clusterer
from orepan.commands.shared.result import Reported
from orepan.data.classifier import Classifier
from orepan.data.estimator import TableEstimator
from orepan.data.model import Model
from orepan.data.regressor import Regressor
from orepan.networks.inductive import Inductive
from orepan.networks.som import Map
from orepan.prepare.base import ColumnStep, RowStep
from orepan.prepare.tables import Combined
from orepan.reduction.base import Reducer
from orepan.stats.distributions import DistributionFit
from orepan.stats.histograms import Histogram
from orepan.trees.base import BaseTree
from tools import members
from tools.docstrings import docstring_of
from tools.markdown import NOTICE, table
from tools.schemas import result_class

PAGES = (
    "orepan",
    "trees",
    "additive",
    "networks",
    "neighbors",
    "reduction",
    "clustering",
    "prepare",
    "stats",
    "export",
    "datasets",
)
# The base classes that have an entry, with its page. What any other base gives is listed with each of its subclasses.
BASES = {
    TableEstimator: "orepan",
    Model: "orepan",
    Classifier: "orepan",
    Regressor: "orepan",
    Reported: "orepan",
    BaseTree: "trees",
    CardModel: "additive",
    Inductive: "networks",
    Map: "networks",
    Reducer: "reduction",
    Clusterer: "clustering",
    ColumnStep: "prepare",
    RowStep: "prepare",
}
# The classes that public functions return, with their page.
RETURNED = {
    **{result_class(command): "orepan" for command in ("mine", "reduce", "profile", "cluster", "compare")},
    Combined: "prepare",
    DistributionFit: "stats",
    Histogram: "stats",
}

_MODULES = {"np": "import numpy as np", "pd": "import pandas as pd", "orepan": "import orepan"}
_CONVENTIONS = """\
Every estimator has scikit-learn's `get_params` and `set_params`, and every classifier and regressor has its `score`.
[Coming from other tools](coming-from.md#scikit-learn) lists what differs. An attribute whose name ends in `_` exists
after `fit`. The methods share these arguments:

| argument | meaning |
|---|---|
| `X` | A pandas, Polars or Arrow table, or a 2-D array. Columns may hold numbers, text, booleans or dates, \
and cells may be missing. After `fit`, a table's columns are matched by name. |
| `y` | The target, with one value for each row. The order of a `Categorical` breaks ties between classes. |
| `sample_weight` | How many rows each row stands for. By default it is the column `orepan_weight`, if `X` has one. |
| `groups` | A label for each row, such as its patient. Where an estimator holds rows out, a group stays together. |"""


def _package(page_name: str) -> Any:
    return import_module("orepan" if page_name == "orepan" else f"orepan.{page_name}")


@cache
def public(page_name: str) -> dict[str, Any]:
    """A package's classes and functions, by their names."""
    package = _package(page_name)
    values = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower)}
    return {name: value for name, value in values.items() if callable(value)}


def index() -> str:
    rows = []
    for page_name in PAGES:
        links = ", ".join(f"[{name}](api/{page_name}.md#{name.lower()})" for name in public(page_name))
        rows.append((f"[`{_package(page_name).__name__}`](api/{page_name}.md)", links))
    names = table(("package", "classes and functions"), rows)
    return f"# API reference\n{NOTICE}\n\n{names}\n\n## What the estimators share\n\n{_CONVENTIONS}\n"


def page(page_name: str) -> str:
    package = _package(page_name)
    values = public(page_name).values()
    parts = [
        f"# {package.__name__}\n{NOTICE}",
        docstring_of(package).text,
        "The [index](../api.md) describes the arguments `X`, `y`, `sample_weight` and `groups`.",
        *(_public_entry(value, page_name) for value in values),
    ]
    for heading, classes in {"Returned objects": RETURNED, "Base classes": BASES}.items():
        here = [kind for kind, place in classes.items() if place == page_name and kind not in values]
        if here:
            parts += [f"## {heading}", *(_supporting_entry(kind, page_name) for kind in here)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _public_entry(value: Any, page_name: str) -> str:
    docstring = docstring_of(value)
    parameters = members.parameters(value)
    rows = [(f"`{name}`", own.type, _default(name, own.default), own.meaning) for name, own in parameters.items()]
    parts = [
        f"## {value.__name__}",
        f"`{_signature(value)}`" if parameters or inspect.isfunction(value) else "",
        docstring.text,
        table(("parameter", "type", "default", "meaning"), rows),
        *(f"Returns {_linked(item.type, page_name)}. {item.meaning}".strip() for item in docstring.returns),
        *(_class_parts(value, page_name) if inspect.isclass(value) else []),
        # Not `pycon`, which the manual's tests would run: these already run as doctests.
        f"```python\n{standalone(docstring.example)}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def _supporting_entry(kind: type, page_name: str) -> str:
    """Users do not create these, so they have neither parameters nor an example."""
    parts = [f"### {kind.__name__}", docstring_of(kind).summary, *_class_parts(kind, page_name)]
    return "\n\n".join(filter(None, parts))


def _class_parts(kind: type, page_name: str) -> list[str]:
    attributes = [(f"`{name}`", own.type, own.meaning) for name, own in members.attributes(kind, BASES).items()]
    methods = [(f"`{_signature(own)}`", docstring_of(own).summary) for own in members.methods(kind, BASES).values()]
    bases = ", ".join(_link(base, BASES[base], page_name) for base in kind.__mro__[1:] if base in BASES)
    return [
        table(("attribute", "type", "meaning"), attributes),
        table(("method", "meaning"), methods),
        f"It inherits the attributes and methods of {bases}." if bases else "",
    ]


def _link(kind: type, place: str, page_name: str) -> str:
    file = "" if place == page_name else f"{place}.md"
    return f"[{kind.__name__}]({file}#{kind.__name__.lower()})"


def _linked(type_name: str, page_name: str) -> str:
    for kind, place in RETURNED.items():
        if kind.__name__ == type_name:
            return _link(kind, place, page_name)
    return f"`{type_name}`"


def _default(name: str, value: Any) -> str:
    if name.startswith("**"):
        return ""
    return "required" if value is members.REQUIRED else f"`{members.literal(value)}`"


def _signature(value: Any) -> str:
    """Without annotations, as the table gives the types."""
    parameters = inspect.signature(value).parameters.values()
    bare = [own.replace(annotation=own.empty) for own in parameters if own.name != "self"]
    return value.__name__ + str(inspect.Signature(bare)).replace("'", '"')


def standalone(example: str) -> str:
    """The example after the imports that a doctest gets from its module, so that it can be pasted and run."""
    source = "".join(own.source for own in doctest.DocTestParser().get_examples(example))
    bound = set(dir(builtins))
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.ClassDef | ast.FunctionDef | ast.ExceptHandler):
            bound.add(node.name)
    imports = sorted(map(_import_of, used - bound), key=lambda line: (line.startswith("from"), line))
    shown = re.sub(r" +# doctest:.*", "", example).replace("<BLANKLINE>", "")
    return "".join(f">>> {line}\n" for line in imports) + shown


def _import_of(name: str) -> str:
    if name in _MODULES:
        return _MODULES[name]
    for page_name in PAGES:
        if name in public(page_name):
            return f"from {_package(page_name).__name__} import {name}"
    raise NameError(f"An example uses {name}, which is not public. Import it in the example.")
