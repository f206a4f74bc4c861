"""What a comparison compares: methods x settings x preparations x reducers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.prepare import Split
from orepan.trials.comparison import Pipeline
from orepan.workflows.learners import find_learner, settings_of_learner
from orepan.workflows.reducers import applies, make_plan, parse_keep, parts_of
from orepan.workflows.registry import setting_name
from orepan.workflows.steps import TableStep, build_step, settings_in

NONE = "none"
MOST_CANDIDATES = 500
_USUAL = {
    False: ("compact", "c45", "forest", "knn", "lvq", "rbf", "logistic"),
    True: ("compact", "combi", "gmdh", "random-forest", "linear"),
}


@dataclass(frozen=True)
class Grid:
    """All as the user typed them. `settings` and `sweep` go to every method or reducer that has them."""

    methods: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    sweep: Mapping[str, str] = field(default_factory=dict)
    preparations: Sequence[str] = ()
    reducers: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Candidate:
    method: str
    preparation: str
    reducer: str
    swept: dict[str, str]
    settings: dict[str, str]  # those that go to all

    def name(self, without: str = "") -> str:
        swept = [f"{key}={value}" for key, value in self.swept.items() if key != without]
        return " ".join(
            [" > ".join(part for part in (self.preparation, self.reducer, self.method) if part != NONE), *swept]
        )

    def given(self, text: str, has: Any) -> tuple[str, dict[str, str]]:
        """The name in `text`, and its settings: its own, and those that it `has` of the others."""
        name, own = _name_and_settings(text)
        return name, {key: value for key, value in (self.settings | self.swept).items() if has(name, key)} | own

    def pipeline(self, steps: list[Any], regression: bool, n_rows: int, seed: int) -> Pipeline:
        name, settings = self.given(self.method, lambda name, key: key in settings_of_learner(name, regression))
        learner = find_learner(name, regression, n_rows, seed, 1, settings)[1]
        plan = None
        texts = [] if self.preparation == NONE else re.split(r"\s+\+\s+", self.preparation)
        own = [build_step(text, regression, seed, 1) for text in texts]
        if any(isinstance(step, TableStep | Split) for step in own):
            raise OrepanError(f"{quote(self.preparation)} makes another table, and cannot be one of the preparations.")
        if self.reducer != NONE:
            name, settings = self.given(self.reducer, _reducer_has)
            for key in (key for key in settings if not _reducer_has(name, key)):
                raise OrepanError(f"There is no setting {quote(key)} in {name}. See `orepan methods`.")
            keep = parse_keep(settings["keep"]) if "keep" in settings else None
            plan = make_plan(name, settings, keep, regression, seed, 1)
        return Pipeline([*steps, *own], plan, learner)


def _name_and_settings(text: str) -> tuple[str, dict[str, str]]:
    name, settings = settings_in(text.strip())
    return re.sub(r"\s*([+|])\s*", r"\1", name), settings


def _reducer_has(name: str, key: str) -> bool:
    if name == NONE:
        return False
    return (
        make_plan(name, {}, None, False, 0, 1).sized
        if key == "keep"
        else any(applies(key, part) for part in parts_of(name))
    )


def _listed(items: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Names without settings may have commas between them."""
    parts = (part.strip() for item in items for part in ([item] if re.search(r"=|\w \w", item) else item.split(",")))
    return list(dict.fromkeys(NONE if part.lower() == NONE else part for part in parts if part)) or list(usual)


def candidates_of(grid: Grid, regression: bool) -> list[Candidate]:
    settings = {setting_name(key): value for key, value in grid.settings.items()}
    sweep = {
        setting_name(key): list(dict.fromkeys(map(str.strip, text.split(",")))) for key, text in grid.sweep.items()
    }
    found = list[Candidate]()
    used = set[str]()
    lists = (
        _listed(grid.methods, _USUAL[regression]),
        _listed(grid.preparations, [NONE]),
        _listed(grid.reducers, [NONE]),
    )
    for method, preparation, reducer in product(*lists):
        (learner, own), (chain, chain_own) = _name_and_settings(method), _name_and_settings(reducer)
        has = {
            key
            for key in (*settings, *sweep)
            if (key in settings_of_learner(learner, regression) and key not in own)
            or (_reducer_has(chain, key) and key not in chain_own)
        }
        used |= has
        keys = [key for key in sweep if key in has]
        plain = Candidate(method, preparation, reducer, {}, settings)
        for values in product(*(sweep[key] for key in keys)):
            found.append(replace(plain, swept=dict(zip(keys, values, strict=True))))
            if len(found) > MOST_CANDIDATES:
                raise OrepanError(f"That is over {MOST_CANDIDATES} combinations. Compare fewer.")
    for key in sorted({*settings, *sweep} - used):
        raise OrepanError(f"None of these methods or reducers takes the setting {quote(key)}. See `orepan methods`.")
    return found
