"""The classes that a model file may name, by their kind there."""

from orepan.catalog.method import Role
from orepan.catalog.registry import methods, stored_kinds
from orepan.reduction.base import Reducer

# They get their golden files from the next release.
UNRELEASED = {
    "curate",
    *(f"{name}-classifier" for name in ("scorecard", "linear", "boost")),
    *(f"{name}-regressor" for name in ("compact", "scorecard", "linear", "boost", "forest", "knn", "rbf", "backprop")),
}

_OURS = {name: kind for name, kind in stored_kinds() if not name.startswith("plug-in")}
_STEPS = {type(method.estimator) for method in methods(Role.STEP).values()}

REDUCER_KINDS = {name: kind for name, kind in _OURS.items() if issubclass(kind, Reducer)}
STEP_KINDS = {name: kind for name, kind in _OURS.items() if kind in _STEPS and name not in REDUCER_KINDS}
MODEL_KINDS = {name: kind for name, kind in _OURS.items() if name not in REDUCER_KINDS | STEP_KINDS}
