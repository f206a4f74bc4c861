"""Forms, made from the catalog and each estimator's settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from orepan._settings import Setting, setting_text
from orepan.catalog.method import Role, user_settings
from orepan.catalog.registry import methods


@dataclass(frozen=True)
class Offer:
    """A method that a form lists, with its estimator for the task at hand."""

    help: str
    template: Any


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str
    allowed: str
    usual: str
    value: str
    options: list[str]  # if it takes nothing else
    picks: bool  # whether it takes columns, which are ticked
    notches: list[str]


def listed(values: Sequence[str]) -> str:
    """Several values as one setting takes them."""
    return ",".join('"' + own.replace('"', '""') + '"' if "," in own or '"' in own else own for own in values)


def offers(role: Role) -> dict[str, Offer]:
    return {name: Offer(method.help, method.estimator) for name, method in methods(role).items()}


def learner_offers(regression: bool) -> dict[str, Offer]:
    every = {name: Offer(method.help, method.for_task(regression)) for name, method in methods().items()}
    return {name: offer for name, offer in every.items() if offer.template is not None}


def fields_of(template: Any, given: dict[str, str] | None = None) -> list[Field]:
    settings = [setting for setting in user_settings(template) if setting.name != "task"]  # The table says that.
    return [_field(setting, template.get_params(deep=False)[setting.name], given or {}) for setting in settings]


def _field(setting: Setting, default: Any, given: dict[str, str]) -> Field:
    usual = "" if default is None else setting_text(default)
    options = list(map(setting_text, setting.choices)) if setting.kind is None and not setting.many else []
    return Field(
        name=setting.name,
        label=setting.name.replace("_", " ").capitalize(),
        help=setting.help,
        allowed=setting.allowed,
        usual=usual,
        value=given.get(setting.name, usual),
        options=["true", "false"] if setting.kind is bool else options,
        picks=setting.name in ("columns", "by") and setting.kind is str,
        notches=_notches(setting, default),
    )


def _notches(setting: Setting, default: Any) -> list[str]:
    """The stops of a slider: round numbers that the setting allows, and not so large that they take long."""
    if setting.kind not in (int, float) or setting.many:
        return []
    fine = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7]
    stops: list[float] = [*fine * (setting.kind is float), 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100, 200]
    usual = [default] if isinstance(default, int | float) else []
    top = 0.7 if setting.name == "keep" else max(10 * usual[0], 20 if setting.kind is int else 0.1) if usual else 30
    allowed = {
        stop for stop in stops if setting.low <= stop <= min(setting.high, top) and (stop or setting.name != "keep")
    }
    numbers = [setting_text(default if [stop] == usual else stop) for stop in sorted({*allowed, *usual})]
    return [*numbers, *([""] if default is None else [default] if isinstance(default, str) else [])]
