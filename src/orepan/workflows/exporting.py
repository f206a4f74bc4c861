"""Write a saved model for another program."""

from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

from orepan import export as formats
from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.prepare.chain import innermost
from orepan.workflows.models import load

_SUFFIXES = {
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


def export(
    model_path: Path,
    output: Path | None,
    form: str | None = None,
    table: str = "data",
    dialect: str = "sqlite",
    prefix: str = "",
) -> dict[str, Any]:
    """The text, in the format `form` or that of the `output`'s name. By default: rules, or a formula."""
    writers: dict[str, Callable[[Any], str]] = {
        "sql": lambda model: formats.to_sql(model, table, dialect, prefix),
        "python": formats.to_python,
        "pmml": formats.to_pmml,
        "pmml-tree": lambda model: formats.to_pmml(model, as_tree=True),
        "dot": formats.to_dot,
        "svg": formats.to_svg,
        "formula": _formula,
        "rules": _rules,
        "csv": lambda model: formats.to_rules(model, as_csv=True),
    }
    if form is None and output and output.suffix.lower() not in _SUFFIXES:
        raise OrepanError(
            f"Cannot tell which format {output} should have. Give --to, or end it in {', '.join(_SUFFIXES)}."
        )
    model = load(model_path)
    usual = _SUFFIXES.get(output.suffix.lower()) if output else "rules"
    has_formula = hasattr(innermost(model), "formula")
    form = (form or ("formula" if has_formula and usual in ("rules", "python") else str(usual))).lower()
    if form not in writers:
        raise OrepanError(f"There is no format {quote(form)}. {suggest(form, writers)}")
    text = writers[form](model)
    if output:
        refuse_to_overwrite(output, [model_path])
        with replacing(output) as (temporary,):
            temporary.write_text(text, encoding="utf-8", newline="")
    return {"command": "export", "format": form, "text": text, "files": {"export": str(output)} if output else {}}


def suffix_of(form: str) -> str:
    return next((suffix for suffix, own in _SUFFIXES.items() if own == form), ".py" if form == "formula" else ".pmml")


def formats_for(model: Any) -> list[str]:
    inner = innermost(model)
    one_tree = hasattr(inner, "describer")
    listed = hasattr(inner, "clauses_")
    computed = (one_tree or listed or hasattr(inner, "describers")) and not getattr(model, "changes_values", False)
    offered = {
        ("sql", "python", "pmml"): computed,
        ("rules",): one_tree or listed or getattr(inner, "rule_tree_", None) is not None,
        ("svg", "dot"): one_tree,
        ("formula",): hasattr(inner, "formula"),
    }
    return [form for forms, can in offered.items() if can for form in forms]


def _remark(model: Any) -> str:
    return "# The columns are as the model's preparation steps leave them.\n" * getattr(model, "changes_values", False)


def _rules(model: Any) -> str:
    if tree := getattr(innermost(model), "rule_tree_", None):
        return _remark(model) + "# A simpler picture of the prototypes.\n" + formats.to_rules(tree)
    return _remark(model) + formats.to_rules(model)


def _formula(model: Any) -> str:
    learner = copy(innermost(model))
    if not hasattr(learner, "formula"):
        raise OrepanError(f"Only GAME and GMDH models have a formula, not {type(learner).__name__}.")
    if not _remark(model):  # The formula reads the file's own values, missing markers among them.
        learner.dialect_ = model.dialect_
    return _remark(model) + learner.formula() + "\n"
