"""What a comparison compares: methods x settings x preparations x reducers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from orepan.catalog.method import setting_name, settings_of
from orepan.catalog.reducers import Plan, applies, make_plan, parse_keep, reducers_in
from orepan.catalog.registry import build_learner, find
from orepan.catalog.steps import build_step, settings_in
from orepan.catalog.table_steps import TableStep
from orepan.commands.compare.splits import Pipeline
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.prepare import Split
from orepan.prepare.chain import without_needless_balance

NONE = "none"
MOST_CANDIDATES = 500
_USUAL = {
    False: ("compact", "scorecard", "c45", "forest", "knn", "lvq", "rbf", "logistic"),
    True: ("compact", "scorecard", "linear", "combi", "gmdh", "forest", "knn"),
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

    def pipeline(self, steps: list[Any], regression: bool, n_rows: int, seed: int) -> Pipeline:
        """Every part has one thread, as the jobs share the cores."""
        name, own = _name_and_settings(self.method)
        shared = {key: value for key, value in self._for_all.items() if _learner_has(name, key, regression)}
        learner = build_learner(find(name), regression, shared | own, seed, 1, n_rows)
        steps, learner = without_needless_balance([*steps, *self._preparation(regression, seed)], learner)
        return Pipeline(steps, self._plan(regression, seed), learner)

    @property
    def _for_all(self) -> dict[str, str]:
        return self.settings | self.swept

    def _preparation(self, regression: bool, seed: int) -> list[Any]:
        texts = [] if self.preparation == NONE else re.split(r"\s+\+\s+", self.preparation)
        steps = [build_step(text, regression, seed, 1) for text in texts]
        if any(isinstance(step, TableStep | Split) for step in steps):
            raise OrepanError(f"{quote(self.preparation)} makes another table, and cannot be one of the preparations.")
        return steps

    def _plan(self, regression: bool, seed: int) -> Plan | None:
        if self.reducer == NONE:
            return None
        name, own = _name_and_settings(self.reducer)
        for key in own:
            if not _reducer_has(name, key):
                raise OrepanError(f"There is no setting {quote(key)} in {name}. See `orepan methods`.")
        settings = {key: value for key, value in self._for_all.items() if _reducer_has(name, key)} | own
        keep = parse_keep(settings["keep"]) if "keep" in settings else None
        return make_plan(name, settings, keep, regression, seed, 1)


def _name_and_settings(text: str) -> tuple[str, dict[str, str]]:
    name, settings = settings_in(text.strip())
    return re.sub(r"\s*([+|])\s*", r"\1", name), settings


def _learner_has(name: str, key: str, regression: bool) -> bool:
    return key in settings_of(find(name).for_task(regression))


def _reducer_has(name: str, key: str) -> bool:
    if name == NONE:
        return False
    if key == "keep":
        return make_plan(name, {}, None, False, 0, 1).sized
    return any(applies(key, method) for method in reducers_in(name))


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
        learner, own = _name_and_settings(method)
        chain, chain_own = _name_and_settings(reducer)
        has = {
            key
            for key in (*settings, *sweep)
            if (_learner_has(learner, key, regression) and key not in own)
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
