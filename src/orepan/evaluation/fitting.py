"""Fit any estimator so that weights and groups reach the learner, whatever it is wrapped in."""

import inspect
import warnings
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils.validation import has_fit_parameter

from orepan.data.dataset import Dataset
from orepan.errors import IdentifierWarning, OrepanError


def fit_on(estimator: Any, data: Dataset) -> Any:
    """An identifier that is still among the columns of a `Dataset` is there at the user's wish."""
    with warnings.catch_warnings(action="ignore", category=IdentifierWarning):
        return fit_with(estimator, data.X, data.y, data.weight, data.groups)


def fit_with(estimator: Any, X: Any, y: Any, weight: np.ndarray | None, groups: Any = None) -> Any:
    """Weights that the learner cannot take are refused. Groups matter only to a learner that asks for them."""
    extras = {}
    if weight is not None and (weight != 1).any():
        if not (key := weight_parameter(estimator)):
            raise OrepanError(
                f"{type(estimator).__name__} cannot be given the rows' weights. Use a learner that takes sample_weight."
            )
        extras[key] = weight
    if groups is not None and (key := _parameter(estimator, "groups")):
        extras[key] = np.asarray(groups)
    estimator.fit(X, y, **extras)
    return estimator


def weight_parameter(estimator: Any) -> str | None:
    """The keyword of `fit` under which weights reach the learner, if there is one."""
    return _parameter(estimator, "sample_weight")


def _parameter(estimator: Any, name: str) -> str | None:
    if has_fit_parameter(estimator, name):
        return name
    parameters = inspect.signature(estimator.fit).parameters.values()
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    if get_config()["enable_metadata_routing"]:
        # The wrapper routes weights as its parts have asked, and objects if they have not said.
        return name if name == "sample_weight" or estimator.get_metadata_routing().consumes("fit", [name]) else None
    from sklearn.pipeline import Pipeline  # It is slow to import, and our own estimators never come this far.

    if isinstance(estimator, Pipeline):
        last_name, last = estimator.steps[-1]
        key = _parameter(last, name)
        return key and f"{last_name}__{key}"
    # A search hands its keywords on, but keeps `groups` for its own splitter, which may not want them.
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return _parameter(inner, name) if inner is not None and name == "sample_weight" else None
