"""Data mining for tables: knowledge that a person can read and check."""

from importlib import import_module
from typing import Any

from orepan.errors import OrepanError

__version__ = "0.1.0"
__all__ = [
    "Method",
    "Model",
    "OrepanError",
    "Setting",
    "Size",
    "TableSection",
    "cluster",
    "compare",
    "fit_intervals",
    "load",
    "mine",
    "profile",
    "read_table",
    "reduce",
    "run",
    "save",
    "write_table",
]

# Imported on first use: pandas and scikit-learn would add over a second to `orepan --help`.
_NAMES = {
    "read_table": "io.reading",
    "write_table": "io.writing",
    "save": "catalog.model_files",
    "load": "catalog.model_files",
    **dict.fromkeys(("mine", "reduce", "profile", "cluster", "compare", "run"), "commands.functions"),
    "fit_intervals": "conformal",
    "Method": "catalog.method",
    "Model": "data.model",
    "Size": "data.model",
    "TableSection": "data.sections",
    "Setting": "_settings",
}
_PACKAGES = (
    "additive",
    "clustering",
    "datasets",
    "export",
    "neighbors",
    "networks",
    "prepare",
    "reduction",
    "stats",
    "trees",
)


def __getattr__(name: str) -> Any:
    if name in _NAMES:
        return getattr(import_module(f"orepan.{_NAMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"orepan.{name}")
    raise AttributeError(f"module 'orepan' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
