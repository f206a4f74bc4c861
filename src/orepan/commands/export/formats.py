"""The formats by name, and which of them a model can be written in."""

from collections.abc import Callable
from typing import Any

from orepan import export
from orepan.additive.forms import CardForm
from orepan.data.model import ExportForm, Obstacle, form_of
from orepan.errors import OrepanError
from orepan.export.rules import rules_text
from orepan.networks.forms import FormulaForm
from orepan.trees.forms import RulesForm, TreesForm

SUFFIXES = {
    ".sql": "sql",
    ".py": "python",
    ".pmml": "pmml",
    ".xml": "pmml",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".txt": "rules",
    ".csv": "csv",
}
_SHARED_SUFFIXES = {"formula": ".py", "pmml-tree": ".pmml"}


def writers(table: str, dialect: str, prefix: str) -> dict[str, Callable[[Any], str]]:
    """The arguments are for SQL."""
    return {
        "sql": lambda model: export.to_sql(model, table, dialect, prefix),
        "python": export.to_python,
        "pmml": export.to_pmml,
        "pmml-tree": lambda model: export.to_pmml(model, as_tree=True),
        "dot": export.to_dot,
        "svg": export.to_svg,
        "formula": _formula,
        "rules": _rules,
        "csv": lambda model: export.to_rules(model, as_csv=True),
    }


def suffix_of(name: str) -> str:
    return _SHARED_SUFFIXES.get(name) or next(suffix for suffix, own in SUFFIXES.items() if own == name)


def formats_for(model: Any) -> list[str]:
    """Those that are worth offering."""
    form = form_of(model)
    if form is None:
        return []
    if Obstacle.SKETCH in form.obstacles:
        return ["rules"]
    programs = [] if form.obstacles else ["sql", "python", "pmml"]
    if isinstance(form, FormulaForm):
        return ["formula", *programs]
    if isinstance(form, RulesForm | CardForm):
        return [*programs, "rules"]
    return [*programs, "rules", "svg", "dot"] if isinstance(form, TreesForm) and not form.is_forest else programs


def _remarks(form: ExportForm | None) -> str:
    remarks = {
        Obstacle.STEPS: "# The columns are as the model's preparation steps leave them.\n",
        Obstacle.SKETCH: "# A simpler picture of the prototypes.\n",
    }
    return "".join(remark for obstacle, remark in remarks.items() if form and obstacle in form.obstacles)


def _rules(model: Any) -> str:
    form = form_of(model)
    if isinstance(form, TreesForm) and Obstacle.SKETCH in form.obstacles:
        return _remarks(form) + rules_text(form)
    return _remarks(form) + export.to_rules(model)


def _formula(model: Any) -> str:
    form = form_of(model)
    if not isinstance(form, FormulaForm):
        raise OrepanError(f"Only GAME and GMDH models have a formula, not {type(model).__name__}.")
    return _remarks(form) + form.write(form.markers) + "\n"


def reasons_against(model: Any) -> dict[str, str]:
    """For each kind of program that is not offered, why the model cannot be written as that."""
    offered = formats_for(model)
    reasons = {}
    for name in ("sql", "python", "pmml"):
        try:
            if name not in offered:
                writers("rows", "sqlite", "")[name](model)
        except OrepanError as error:
            reasons[name] = str(error)
    return reasons
