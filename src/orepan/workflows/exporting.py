"""Write a saved model for another program."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from orepan import export
from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError, quote, suggest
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


def export_model(path: Path, output: Path | None, form: str | None, table: str, dialect: str, prefix: str) -> str:
    """The text, in the format `form` or that of the `output`'s name. By default: rules, or a formula."""
    writers: dict[str, Callable[[Any], str]] = {
        "sql": lambda model: export.to_sql(model, table, dialect, prefix),
        "python": export.to_python,
        "pmml": export.to_pmml,
        "pmml-tree": lambda model: export.to_pmml(model, as_tree=True),
        "dot": export.to_dot,
        "svg": export.to_svg,
        "formula": _formula,
        "rules": export.to_rules,
        "csv": lambda model: export.to_rules(model, as_csv=True),
    }
    if form is None and output and output.suffix.lower() not in _SUFFIXES:
        raise OrepanError(
            f"Cannot tell which format {output} should have. Give --to, or end it in {', '.join(_SUFFIXES)}."
        )
    model, usual = load(path), _SUFFIXES.get(output.suffix.lower()) if output else "rules"
    has_formula = hasattr(innermost(model), "formula")
    form = (form or ("formula" if has_formula and usual in ("rules", "python") else str(usual))).lower()
    if form not in writers:
        raise OrepanError(f"There is no format {quote(form)}. {suggest(form, writers)}")
    text = writers[form](model)
    if output:
        refuse_to_overwrite(output, [path])
        with replacing(output) as (temporary,):
            temporary.write_text(text, encoding="utf-8", newline="")
    return text


def _formula(model: Any) -> str:
    remark = "# The columns are as the model's preparation steps leave them.\n" * getattr(
        model, "changes_values", False
    )
    if not hasattr(model := innermost(model), "formula"):
        raise OrepanError(f"Only GAME and GMDH models have a formula, not {type(model).__name__}.")
    return remark + model.formula() + "\n"
