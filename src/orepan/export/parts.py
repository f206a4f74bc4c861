"""What the exports need to know of a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from orepan.errors import OrepanError
from orepan.prepare.chain import Prepared
from orepan.reduction import ReducedClassifier
from orepan.table.missing import Markers, markers_of
from orepan.table.schema import Column
from orepan.trees import ForestClassifier, RuleListClassifier
from orepan.trees.base import BaseTree
from orepan.trees.conditions import Condition
from orepan.trees.describe import Describer

_SUM_ROUNDING = 1e-12  # other programs add up the leaves in another order


@dataclass(frozen=True)
class Cutoff:
    """Of two classes, the one at the place `positive` is the answer from this probability on."""

    positive: int
    probability: float


@dataclass(frozen=True, eq=False)
class Exported:
    """A tree, forest or rule list, and what its wrappers add to it."""

    learner: Any
    markers: Markers
    cutoff: Cutoff | None


def unwrapped(model: Any, format_name: str, computes: bool = True, cuts: bool = False) -> Exported:
    """A format that `computes` cannot call the user's tests or steps. One that `cuts` can apply a cut-off.

    Only wrappers that are known are opened, as any other may change the answers.
    """
    markers = markers_of(model)
    decider = None
    while isinstance(model, Prepared | ReducedClassifier | FixedThresholdClassifier | TunedThresholdClassifierCV):
        _require_fitted(model)
        if isinstance(model, Prepared):
            if computes and model.changes_values:
                raise OrepanError(
                    f"{format_name} would skip this model's preparation steps. "
                    "Export its rules, or mine the prepared table."
                )
            model = model.learner_
            continue
        if decider is None and not isinstance(model, ReducedClassifier):
            decider = model
        model = getattr(model, "estimator_", model.estimator)
        if isinstance(model, FrozenEstimator):
            model = model.estimator
        markers = markers if markers.texts else markers_of(model)
    if not isinstance(model, BaseTree | ForestClassifier | RuleListClassifier):
        hint = " Export its formula instead." if hasattr(model, "formula") else " Its report shows what it learned."
        raise OrepanError(
            f"Only trees, forests and rule lists export to {format_name}, not {type(model).__name__}.{hint}"
        )
    _require_fitted(model)
    if computes and getattr(model, "tests", None) is not None:
        raise OrepanError(f"{format_name} cannot call your own tests. Add their outcomes as columns, and fit on those.")
    if decider is not None and not cuts:
        raise OrepanError(f"This model's cut-off cannot be kept in {format_name}. Export it to sql or python.")
    return Exported(model, markers, None if decider is None else _cutoff_of(decider, model))


def _require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise OrepanError(f"This {type(model).__name__} is not fitted. Call fit before exporting it.") from None


def _cutoff_of(decider: Any, learner: Any) -> Cutoff:
    """scikit-learn answers with the positive class at the threshold itself."""
    if isinstance(decider, TunedThresholdClassifierCV):
        threshold = decider.best_threshold_
        # It is the scorer that knows the positive class, and scikit-learn offers no public way to ask.
        positive = decider._curve_scorer._get_pos_label()
    else:
        threshold = 0.5 if decider.threshold == "auto" else decider.threshold
        positive = decider.pos_label
    classes = learner._classes.tolist()
    if len(classes) != 2:
        raise OrepanError(f"A cut-off needs two classes, and this model has {len(classes)}.")
    return Cutoff(classes.index(learner.classes_[1] if positive is None else positive), threshold - _SUM_ROUNDING)


def trees_of(model: Any) -> list[Describer]:
    """None, for a rule list."""
    return (
        model.describers()
        if isinstance(model, ForestClassifier)
        else [model.describer()]
        if isinstance(model, BaseTree)
        else []
    )


def one_tree(model: Any, format_name: str) -> Describer:
    if not isinstance(model := unwrapped(model, format_name, computes=False).learner, BaseTree):
        raise OrepanError(
            f"{format_name} shows one tree, and a {type(model).__name__} is not one. Export it as sql or python."
        )
    return model.describer()


def tested_columns(model: Any) -> list[Column]:
    read = set(model._reads())
    return [column for column in model.schema_.columns if column.name in read]


@dataclass(frozen=True)
class Factor:
    """The share of a row that one column lets through: all or none if it is known, else `if_missing`."""

    condition: Condition
    if_missing: float


def leaves_of(model: Any) -> Iterator[tuple[list[Factor], np.ndarray]]:
    """A row's answer is the sum, over these, of the product of the factors times the vector."""
    trees = trees_of(model)
    for fitted in trees:
        tree, missing = fitted.tree, {0: dict[str, float]()}
        for node, _, path in fitted.walk():
            shares = missing.pop(node)
            if tree.is_leaf[node]:
                yield (
                    [Factor(condition, shares[name]) for name, condition in path.items()],
                    tree.answer[node] / len(trees),
                )
                continue
            name = fitted.schema.names[tree.nodes.column[node]]
            for child, share in zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True):
                missing[child] = shares | {name: shares.get(name, 1.0) * share}
