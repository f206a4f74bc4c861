"""An entry of the catalog, and how the user's settings make an estimator of it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any

from sklearn.base import clone

from orepan._settings import Setting
from orepan.data.classifier import Classifier
from orepan.data.decision import CLASS_WEIGHT
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote

SET_BY_OPTIONS = ("random_state", "n_jobs")  # --seed and --jobs


class Role(StrEnum):
    LEARNER = "learner"
    CLUSTERER = "clusterer"
    REDUCER = "reducer"
    STEP = "step"


@dataclass(frozen=True)
class Method:
    """A way to learn, as an unfitted estimator for each task that it can do.

    Parameters
    ----------
    name : str
        What users type after `--method`.
    help : str
        One line for `orepan methods`.
    classifier, regressor : estimator, optional
        The unfitted estimator for that task.
    estimator : estimator, optional
        The unfitted estimator of a method that is not a learner.
    role : {"learner", "clusterer", "reducer", "step"}, default="learner"
        What the method does.
    aliases : tuple of str
        Other names that users may type.
    stored_as : tuple of str
        The kind in a model file for each of those estimators. It can never change. By default it follows the name.
    group : str, default=""
        The heading under which a step is listed.
    needs : tuple of str
        Settings that a user must give to a step.
    most_rows : int, optional
        The commands refuse to fit it on more rows than this.

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> list(Method("stump", "A tree of one test.", CARTClassifier(max_depth=1)).tasks)
    ['classification']
    """

    name: str
    help: str
    classifier: Any = None
    regressor: Any = None
    _: KW_ONLY
    estimator: Any = None
    role: str = "learner"  # a Role
    aliases: tuple[str, ...] = ()
    stored_as: tuple[str, ...] = ()
    group: str = ""  # the heading that a step is listed under
    needs: tuple[str, ...] = ()  # settings that a step cannot do without, though the estimator can
    most_rows: int | None = None

    @property
    def estimators(self) -> dict[str, Any]:
        """By the name of their field."""
        every = {"classifier": self.classifier, "regressor": self.regressor, "estimator": self.estimator}
        return {name: estimator for name, estimator in every.items() if estimator is not None}

    @property
    def tasks(self) -> dict[str, Any]:
        """A learner's estimators, by their task."""
        every = {"classification": self.classifier, "regression": self.regressor}
        return {task: estimator for task, estimator in every.items() if estimator is not None}

    def for_task(self, regression: bool) -> Any:
        """A learner's estimator, or None if it cannot do that task."""
        return self.regressor if regression else self.classifier


def settings_of(estimator: Any) -> dict[str, Setting]:
    """A plug-in need not declare any."""
    settings = {setting.name: setting for setting in getattr(estimator, "settings", ())}
    if isinstance(estimator, Classifier) and CLASS_WEIGHT.name in estimator.get_params(deep=False):
        settings[CLASS_WEIGHT.name] = CLASS_WEIGHT
    return settings


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def configure(template: Any, name: str, settings: Mapping[str, str], seed: int, n_jobs: int | None) -> Any:
    """A new estimator, with `settings` parsed from the user's text."""
    parameters = template.get_params()
    values = {key: value for key, value in zip(SET_BY_OPTIONS, (seed, n_jobs), strict=True) if key in parameters}
    known = settings_of(template)
    for typed, text in settings.items():
        key = setting_name(typed)
        if key not in known:
            raise OrepanError(f"The method {name} has no setting {quote(key)}. {suggest(key, known)}")
        values[key] = known[key].parse(text)
    return clone(template).set_params(**values)


def parsed_settings(settings: Mapping[str, str], *estimators: Any) -> dict[str, object]:
    """The values of those of the user's settings that the estimators have. A key may start with `step.`."""
    known = {name: setting for estimator in estimators for name, setting in settings_of(estimator).items()}
    parsed = {}
    for typed, text in settings.items():
        key = setting_name(typed)
        if setting := known.get(key.rpartition(".")[2]):
            parsed[key] = setting.parse(text)
    return parsed


def user_settings(estimator: Any) -> list[Setting]:
    """Those that `--set` is for."""
    return [setting for name, setting in settings_of(estimator).items() if name not in SET_BY_OPTIONS]
