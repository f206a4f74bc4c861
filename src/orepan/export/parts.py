"""What the exports need to know of a model."""

from dataclasses import dataclass
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from orepan.data.model import ExportForm, Model, Obstacle, form_of
from orepan.errors import OrepanError

_SUM_ROUNDING = 1e-12  # other programs add up the leaves in another order


@dataclass(frozen=True, eq=False)
class Exported:
    """With `costs`, the answer is the class with the largest probability times cost."""

    form: ExportForm
    costs: list[float] | None
    positive: int | None  # the place of the class whose probability is reported


def unwrapped(model: Any, format_name: str, computes: bool = True) -> Exported:
    """A format that `computes` needs the model's answers from raw rows.

    Of scikit-learn's wrappers only those that set a cut-off are opened, as any other may change the answers.
    """
    wrapper, model = (None, model) if isinstance(model, Model) else _opened(model)
    if isinstance(model, Model):
        _require_fitted(model)
    form = form_of(model)
    if form is None or Obstacle.SKETCH in form.obstacles:
        hint = "Its report shows what it learned."
        if not isinstance(model, Model):
            hint = "If it wraps one, export that: a search's best_estimator_, or the only step of a pipeline."
        raise OrepanError(
            f"Only trees, rules, cards and formulas export to {format_name}, not {type(model).__name__}. {hint}"
        )
    if computes and Obstacle.STEPS in form.obstacles:
        raise OrepanError(
            f"{format_name} would skip this model's preparation steps. Export its rules, or mine the prepared table."
        )
    if computes and Obstacle.OWN_TESTS in form.obstacles:
        raise OrepanError(f"{format_name} cannot call your own tests. Add their outcomes as columns, and fit on those.")
    if wrapper is not None:
        if not computes:
            raise OrepanError(f"This wrapper's cut-off cannot be kept in {format_name}. Set class_weight instead.")
        return _with_cutoff(wrapper, form)
    if form.classes is None:
        return Exported(form, None, None)
    costs = form.decision.weights(form.classes)
    return Exported(form, None if costs is None else costs.tolist(), form.decision.place_of_positive(form.classes))


def _opened(estimator: Any) -> tuple[Any, Any]:
    """The wrapper that sets a cut-off, if it is one, and the model inside."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    if not isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return None, estimator
    _require_fitted(estimator)
    # A fixed cut-off around a model that is already fitted needs no fit, and then has no `estimator_`.
    model = getattr(estimator, "estimator_", estimator.estimator)
    return estimator, model.estimator if isinstance(model, FrozenEstimator) else model


def _require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise OrepanError(f"This {type(model).__name__} is not fitted. Call fit before exporting it.") from None


def _with_cutoff(wrapper: Any, form: ExportForm) -> Exported:
    """scikit-learn answers with the positive class at the threshold itself."""
    if hasattr(wrapper, "best_threshold_"):  # It was tuned.
        threshold = wrapper.best_threshold_
        # It is the scorer that knows the positive class, and scikit-learn offers no public way to ask.
        positive = wrapper._curve_scorer._get_pos_label()
    else:
        threshold = 0.5 if wrapper.threshold == "auto" else wrapper.threshold
        positive = wrapper.pos_label
    classes = [] if form.classes is None else form.classes.tolist()
    if len(classes) != 2:
        raise OrepanError(f"A cut-off needs two classes, and this model has {len(classes)}.")
    place = classes.index(max(classes) if positive is None else positive)
    cutoff = float(threshold) - _SUM_ROUNDING
    # p (1 - cutoff) > (1 - p) cutoff just where p > cutoff.
    return Exported(form, [1 - cutoff if k == place else cutoff for k in range(2)], place)
