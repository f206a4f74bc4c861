"""Reducers by name, as in `enn+chen`, and sizes as users type them."""

import re
from collections.abc import Mapping
from typing import Any

from orepan import reduction
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.trials.reduction import Plan
from orepan.workflows.registry import REDUCER_KINDS, configure, describe_settings, setting_name

_TEMPLATES = {name: cls() for name, cls in REDUCER_KINDS.items() if name != "chain"}
_TEMPLATES["medoids"] = reduction.Summarize(real_rows=True)
REDUCERS = {name: (str(template.__doc__).split("\n")[0], template) for name, template in _TEMPLATES.items()}
REDUCERS["medoids"] = ("Summarize, but the real row nearest to each centroid.", _TEMPLATES["medoids"])
ALIASES = {"random": "randomsample", "sample": "randomsample"}
_SET_ELSEWHERE = ("keep", "task")


def suitable_methods(learner: str, regression: bool) -> list[str]:
    """The last one keeps real rows."""
    if regression:
        return ["summarize", "medoids", "randomsample"]
    return ["distill", "summarize", "enn+chen" if learner == "knn" else "medoids", "randomsample"]


def make_plan(
    name: str, settings: Mapping[str, str], keep: float | None, regression: bool, seed: int, n_jobs: int | None
) -> Plan:
    """A setting `key` goes to every step that has it, and `step.key` to one. `a|b` keeps the rows that either keeps."""
    if "|" in name:
        members = [make_plan(part, settings, None, regression, seed, n_jobs) for part in name.split("|")]
        merged = reduction.MergeAll([plan.reducer for plan in members], seed, n_jobs=n_jobs)
        return Plan("|".join(plan.name for plan in members), reduction.Chain([merged], n_jobs=n_jobs), None)
    names = [_find(part) for part in name.split("+")]
    steps = []
    for own in names:
        given = {key.rpartition(".")[2]: text for key, text in settings.items() if applies(key, own)}
        steps.append(build_reducer(own, given, regression, seed, n_jobs))
    return Plan("+".join(names), reduction.Chain(steps, n_jobs=n_jobs), keep)


def build_reducer(name: str, settings: Mapping[str, str], regression: bool, seed: int, n_jobs: int | None) -> Any:
    reducer = configure(_TEMPLATES[name], name, settings, seed, n_jobs)
    if hasattr(reducer, "task"):
        return reducer.set_params(task="regression" if regression else "classification")
    if regression:
        raise OrepanError(f"{name} needs classes. For numbers use {', '.join(suitable_methods('', True))}.")
    return reducer


def parts_of(name: str) -> list[str]:
    return list(map(_find, re.split(r"[+|]", name)))


def applies(key: str, reducer: str) -> bool:
    step, _, setting = setting_name(key).rpartition(".")
    return step in ("", reducer) and setting in _TEMPLATES[reducer].get_params() and setting not in _SET_ELSEWHERE


def _find(name: str) -> str:
    key = re.sub(r"[\s_-]", "", name.lower())
    if (key := ALIASES.get(key, key)) not in _TEMPLATES:
        raise OrepanError(f"There is no reducer {quote(name)}. {suggest(key, _TEMPLATES)}")
    return key


def parse_keep(text: str) -> float:
    """`2%` and `0.02` are shares, and `300` is a count."""
    cleaned = text.strip().replace(",", ".")
    if re.fullmatch(r"\d{1,12}", cleaned) and int(cleaned):
        return int(cleaned)
    if (found := re.fullmatch(r"(\d*\.?\d+) ?(%?)", cleaned)) and not re.fullmatch(r"[1-9]\d*[.,]\d{3}", text):
        share = float(found[1] + "e-2" * len(found[2]))
        if 0 < share <= 1:
            return share
    raise OrepanError(f"--keep takes a share such as 2% or 0.02, or a count such as 300, not {quote(text)}.")


def describe_reducers() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "sized": hasattr(template, "keep"),
            "settings": [s for s in describe_settings(template) if s["name"] not in _SET_ELSEWHERE],
        }
        for name, template in _TEMPLATES.items()
    ]
