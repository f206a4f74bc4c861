"""Describe each entry and its settings."""

from collections.abc import Collection
from typing import Any

from orepan.catalog.method import Role, user_settings
from orepan.catalog.reducers import SET_ELSEWHERE, takes_size
from orepan.catalog.registry import methods
from orepan.commands.methods.result import Clusterer, Learner, MethodsResult, Reducer, SettingLine, Step


def run() -> MethodsResult:
    return MethodsResult(
        methods=[
            Learner(method.name, method.help, {task: setting_lines(own) for task, own in method.tasks.items()})
            for method in methods().values()
        ],
        clusterers=[
            Clusterer(method.name, method.help, setting_lines(method.estimator))
            for method in methods(Role.CLUSTERER).values()
        ],
        steps=steps(),
        reducers=[
            Reducer(method.name, takes_size(method.estimator), setting_lines(method.estimator, SET_ELSEWHERE))
            for method in methods(Role.REDUCER).values()
        ],
    )


def steps() -> list[Step]:
    return [
        Step(method.name, method.group, method.help, setting_lines(method.estimator, ["task"]))
        for method in methods(Role.STEP).values()
    ]


def setting_lines(estimator: Any, left_out: Collection[str] = ()) -> list[SettingLine]:
    defaults = estimator.get_params(deep=False)
    return [
        SettingLine(setting.name, defaults[setting.name], setting.allowed, setting.help)
        for setting in user_settings(estimator)
        if setting.name not in left_out
    ]
