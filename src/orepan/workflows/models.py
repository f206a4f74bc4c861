"""Save and load models."""

from pathlib import Path
from typing import Any

from orepan._files import PathLike, at_home, existing_file, replacing
from orepan.errors import OrepanError
from orepan.io.reading import naming
from orepan.storage.model_file import read_model, write_model
from orepan.workflows.registry import model_kinds


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model as JSON and plain arrays. The file appears whole or not at all."""
    with replacing(at_home(path)) as (temporary,):
        write_to(model, temporary)


def write_to(model: Any, path: Path) -> None:
    if hasattr(model, "fit_resample"):
        raise OrepanError("A reducer is no model. Save a ReducedClassifier, or write the reduced table.")
    if hasattr(model, "to_state") and not hasattr(model, "schema_"):
        raise OrepanError(f"This {type(model).__name__} is not fitted. Call fit before saving it.")
    write_model(model, getattr(model, "dialect_", {}), path, model_kinds())


def load(path: PathLike) -> Any:
    """Read a model that `save` or `orepan mine` wrote. Nothing in the file is run."""
    path = existing_file(path)
    with naming(path):
        model, dialect = read_model(path, model_kinds())
    model.dialect_ = dialect
    return model
