"""Save and load the models of the catalog."""

from pathlib import Path
from typing import Any

from orepan._files import PathLike, at_home, existing_file, replacing
from orepan.catalog.registry import stored_kinds
from orepan.data.estimator import TableEstimator
from orepan.data.model import Model
from orepan.errors import OrepanError
from orepan.io.cells.scales import for_columns
from orepan.io.reading import naming
from orepan.storage.model_file import read_model, write_model


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model as JSON and plain arrays. The file appears whole or not at all.

    Parameters
    ----------
    model : estimator
        One of orepan's, fitted.
    path : path
        The file to write, which by convention ends in .orepan.

    Examples
    --------
    >>> import orepan
    >>> from tempfile import TemporaryDirectory
    >>> model = orepan.trees.CARTClassifier().fit([[1], [2], [4], [5]], list("aabb"))
    >>> with TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/tree.orepan")
    """
    with replacing(at_home(path)) as (temporary,):
        write_to(model, temporary)


def write_to(model: Any, path: Path) -> None:
    if hasattr(model, "fit_resample"):  # a reducer, or a step that changes the rows
        raise OrepanError("A reducer is no model. Save a ReducedClassifier, or write the reduced table.")
    is_ours = isinstance(model, TableEstimator)
    if is_ours and not model.__sklearn_is_fitted__():
        raise OrepanError(f"This {type(model).__name__} is not fitted. Call fit before saving it.")
    dialect = model.dialect_ if is_ours else {}
    if isinstance(model, Model):  # It says nothing of the columns that it does not read.
        dialect = for_columns(dialect, model.columns_needed().names)
    write_model(model, dialect, path, stored_kinds)


def load(path: PathLike) -> Any:
    """Read a model that `save` or `orepan mine` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : path
        The model file.

    Returns
    -------
    estimator

    Examples
    --------
    >>> import orepan
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(orepan.trees.CARTClassifier().fit([[1], [2], [4], [5]], list("aabb")), f"{folder}/tree.orepan")
    ...     load(f"{folder}/tree.orepan").predict([[4.5]]).tolist()
    ['b']
    """
    path = existing_file(path)
    with naming(path):
        model, dialect = read_model(path, stored_kinds)
    model.dialect_ = dialect
    return model
