"""Find a method by its name, among ours and the plug-ins'."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from orepan.catalog.entries import entries, other_kinds
from orepan.catalog.method import Method, Role, configure, setting_name, settings_of, user_settings
from orepan.data.estimator import TableEstimator
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote

_NOUNS = {Role.LEARNER: "method", Role.CLUSTERER: "clustering method", Role.REDUCER: "reducer", Role.STEP: "step"}


@cache
def catalog() -> list[Method]:
    """Ours, and those that other packages offer through the entry point `orepan.methods`."""
    known = list(entries())
    for entry in sorted(entry_points(group="orepan.methods"), key=lambda entry: entry.name):
        try:
            method = entry.load()
            taken = {(other.role, other.name.lower()) for other in known}
            if not isinstance(method, Method) or (method.role, method.name.lower()) in taken:
                raise TypeError("it must be an orepan.Method with a name of its own")
        except Exception as error:  # One broken package must not take every command with it.
            logging.getLogger("orepan").warning("Left out the plug-in %s: %s", entry.name, error)
        else:
            known.append(method)
    return known


def methods(role: Role = Role.LEARNER) -> dict[str, Method]:
    """By name. Every reducer is a step too."""
    roles = (role, Role.REDUCER) if role == Role.STEP else (role,)
    return {method.name.lower(): method for wanted in roles for method in catalog() if method.role == wanted}


def find(typed: str, role: Role = Role.LEARNER) -> Method:
    """A name comes before an alias, and both before a name that is spelled with other dashes or spaces."""
    key = typed.strip().lower()
    for method in entries():  # The search ends before the later entries are imported.
        if (method.role, method.name) == (role, key):
            return method
    known = methods(role)
    if key in known:
        return known[key]
    spellings = {_bare(name): method for name, method in known.items()}
    spellings |= {_bare(alias): method for method in known.values() for alias in method.aliases}
    if _bare(key) not in spellings:
        hint = " See `orepan methods`." if role == Role.LEARNER else ""
        raise OrepanError(f"There is no {_NOUNS[role]} {quote(typed)}. {suggest(key, known)}{hint}")
    return spellings[_bare(key)]


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name)


def learner_template(method: Method, regression: bool) -> Any:
    template = method.for_task(regression)
    if template is None:
        able = [name for name, other in methods().items() if other.for_task(regression) is not None]
        raise OrepanError(
            f"The method {method.name} cannot predict {'numbers' if regression else 'classes'}. "
            f"Use {', '.join(able)}, or change --task."
        )
    return template


def build_learner(
    method: Method, regression: bool, settings: Mapping[str, str], seed: int, n_jobs: int | None, n_rows: int = 0
) -> Any:
    """A new estimator for a table of `n_rows`, with `settings` parsed from the user's text."""
    template = learner_template(method, regression)
    if method.most_rows is not None and n_rows > method.most_rows:
        raise OrepanError(
            f"The method {method.name} would take hours on all {n_rows:,} rows; the limit is {method.most_rows:,}. "
            "Use linear, or first `orepan reduce --method summarize --for linear`, whose rows suit it too."
        )
    if settings and not settings_of(template):
        raise OrepanError(f"Here {method.name} is used as it comes. It takes no settings.")
    for_other_task = settings_of(method.for_task(not regression)).keys() - settings_of(template).keys()
    if misplaced := sorted(for_other_task.intersection(map(setting_name, settings))):
        raise OrepanError(
            f"The method {method.name} takes {misplaced[0]} only for {'classes' if regression else 'numbers'}. "
            f"Here it takes {', '.join(setting.name for setting in user_settings(template))}."
        )
    return configure(template, method.name, settings, seed, n_jobs)


def can_be_saved(estimator: Any) -> bool:
    return any(cls is type(estimator) for _, cls in stored_kinds()) and estimator.can_be_saved


def stored_kinds() -> Iterator[tuple[str, type]]:
    """Each name in a model file, with its class. A plug-in's is made from the name of its method."""
    for method in entries():
        yield from _declared_kinds(method)
    yield from other_kinds().items()
    named = {cls for method in catalog() for _, cls in _declared_kinds(method)} | set(other_kinds().values())
    for method in catalog():
        yield from _declared_kinds(method)
        for field, estimator in method.estimators.items():
            has_state = isinstance(estimator, TableEstimator) and estimator.can_be_saved
            if has_state and type(estimator) not in named:
                named.add(type(estimator))
                yield f"plug-in {method.name.lower()} {field}", type(estimator)


def _declared_kinds(method: Method) -> Iterator[tuple[str, type]]:
    return zip(method.stored_as, map(type, method.estimators.values()), strict=False)
