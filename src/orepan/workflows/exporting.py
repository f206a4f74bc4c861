"""Write a saved model for another program."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from orepan import export
from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError, quote, suggest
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
    """The text, in the format `form` or that of the `output`'s name. By default it is the rules."""
    writers: dict[str, Callable[[Any], str]] = {
        "sql": lambda model: export.to_sql(model, table, dialect, prefix),
        "python": export.to_python,
        "pmml": export.to_pmml,
        "pmml-tree": lambda model: export.to_pmml(model, as_tree=True),
        "dot": export.to_dot,
        "svg": export.to_svg,
        "rules": export.to_rules,
        "csv": lambda model: export.to_rules(model, as_csv=True),
    }
    if form is None and output and output.suffix.lower() not in _SUFFIXES:
        raise OrepanError(
            f"Cannot tell which format {output} should have. Give --to, or end it in {', '.join(_SUFFIXES)}."
        )
    form = (form or (_SUFFIXES[output.suffix.lower()] if output else "rules")).lower()
    if form not in writers:
        raise OrepanError(f"There is no format {quote(form)}. {suggest(form, writers)}")
    text = writers[form](load(path))
    if output:
        refuse_to_overwrite(output, [path])
        with replacing(output) as (temporary,):
            temporary.write_text(text, encoding="utf-8", newline="")
    return text
