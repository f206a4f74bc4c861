"""Reducers by name, as in `enn+chen`, and sizes as users type them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from orepan.catalog.method import Method, Role, configure, setting_name
from orepan.catalog.registry import find
from orepan.data.dataset import Dataset
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.reduction import Chain, MergeAll
from orepan.reduction.reduced_classifier import consult, fit_on_reduced

SET_ELSEWHERE = ("keep", "task", "estimator")
_QUICK_TO_REFIT = ("forest", "boost", "cart", "c45", "linear")  # Curate fits its learner some twenty times.


@dataclass(frozen=True, eq=False)
class Plan:
    """A chain of reducers by name. With `keep`, its last step that takes a size gets that one."""

    name: str
    reducer: Chain
    keep: float | None = None

    @property
    def steps(self) -> list[Any]:
        return list(self.reducer.get_params(deep=False)["steps"])

    @property
    def sized(self) -> bool:
        return any(map(takes_size, self.steps))

    def at(self, keep: float | None) -> "Plan":
        return replace(self, keep=keep)

    def apply(self, data: Dataset, learner: Any = None) -> tuple[Dataset, np.ndarray | None]:
        """The rows that are kept for the `learner`, and their positions if they were selected."""
        fresh = replace(self, reducer=clone(self.reducer))
        consult(fresh.reducer, learner)
        if self.keep is not None:
            sized_steps = list(filter(takes_size, fresh.steps))
            sized_steps[-1].set_params(keep=self.keep)
        X, y = fresh.reducer.fit_resample(data.X, data.y, data.weight)
        if not len(y):
            raise OrepanError(f"With these settings, {self.name} keeps no rows. Leave keep_classes on.")
        kept = fresh.reducer.kept_rows()
        reduced = Dataset(X, y, data.regression) if kept is None else data.take(kept)
        return replace(reduced, weight=fresh.reducer.sample_weight_), kept


def fit_to_reduction(learner: Any, whole: Dataset, reduced: Dataset) -> Any:
    all_rows = whole.X, whole.y, whole.weight
    return fit_on_reduced(learner, all_rows, (reduced.X, reduced.y, reduced.weight), reduced.groups)


def takes_size(reducer: Any) -> bool:
    return "keep" in reducer.get_params(deep=False)


def suitable_reducers(learner: str, regression: bool, has_rare_class: bool = False) -> list[str]:
    """The last one keeps real rows."""
    particular = "curate" if learner in _QUICK_TO_REFIT else "medoids"
    if regression:
        return ["summarize", particular, "randomsample"]
    if learner in ("knn", "1nn") and not has_rare_class:  # An editor takes a rare class for noise.
        particular = "enn+chen"
    return ["distill", "summarize", particular, "randomsample"]


def usual_in_parts(learner: str, regression: bool) -> str:
    """For a table that is too large to try several."""
    if learner in ("forest", "boost"):
        return "curate"
    return "distill" if learner in ("knn", "1nn") and not regression else "summarize"


def make_plan(
    name: str, settings: Mapping[str, str], keep: float | None, regression: bool, seed: int, n_jobs: int | None
) -> Plan:
    """A setting `key` goes to every step that has it, and `step.key` to one. `a|b` keeps the rows that either keeps."""
    if "|" in name:
        members = [make_plan(member, settings, None, regression, seed, n_jobs) for member in name.split("|")]
        union = MergeAll([plan.reducer for plan in members], seed, n_jobs=n_jobs)
        return Plan("|".join(plan.name for plan in members), Chain([union], n_jobs=n_jobs))
    chained = reducers_in(name)
    steps = []
    for method in chained:
        given = {key.rpartition(".")[2]: text for key, text in settings.items() if applies(key, method)}
        steps.append(build_reducer(method, given, regression, seed, n_jobs))
    return Plan("+".join(method.name for method in chained), Chain(steps, n_jobs=n_jobs), keep)


def build_reducer(method: Method, settings: Mapping[str, str], regression: bool, seed: int, n_jobs: int | None) -> Any:
    reducer = configure(method.estimator, method.name, settings, seed, n_jobs)
    if "task" in reducer.get_params(deep=False):
        return reducer.set_params(task="regression" if regression else "classification")
    if regression:
        raise OrepanError(f"{method.name} needs classes. For numbers use {', '.join(suitable_reducers('', True))}.")
    return reducer


def reducers_in(name: str) -> list[Method]:
    return [find(single, Role.REDUCER) for single in re.split(r"[+|]", name)]


def applies(key: str, method: Method) -> bool:
    """Whether the user's setting `key`, or `step.key`, is for this reducer."""
    step, _, setting = setting_name(key).rpartition(".")
    return step in ("", method.name) and setting in method.estimator.get_params() and setting not in SET_ELSEWHERE


def parse_keep(text: str) -> float:
    """`2%` and `0.02` are shares, and `300` is a count."""
    cleaned = text.strip().replace(",", ".")
    if re.fullmatch(r"\d{1,12}", cleaned) and int(cleaned):
        return int(cleaned)
    may_be_thousands = re.fullmatch(r"[1-9]\d*[.,]\d{3}", text)  # 1,000 is no share of 1
    if (decimal := re.fullmatch(r"(\d*\.?\d+) ?(%?)", cleaned)) and not may_be_thousands:
        share = float(f"{decimal[1]}e-2" if decimal[2] else decimal[1])
        if 0 < share <= 1:
            return share
    raise OrepanError(f"--keep takes a share such as 2% or 0.02, or a count such as 300, not {quote(text)}.")
