"""The catalog as a list."""

from dataclasses import dataclass

from orepan._settings import setting_text
from orepan.commands.shared.result import Result
from orepan.rendering.terminal import Printer


@dataclass(frozen=True)
class SettingLine:
    name: str
    default: object
    allowed: str
    help: str

    @property
    def typed(self) -> str:
        return f"{self.name}={setting_text(self.default)}"

    @property
    def described(self) -> str:
        return f"{self.help} Takes {self.allowed}."


@dataclass(frozen=True)
class Learner:
    name: str
    help: str
    tasks: dict[str, list[SettingLine]]


@dataclass(frozen=True)
class Clusterer:
    name: str
    help: str
    settings: list[SettingLine]


@dataclass(frozen=True)
class Step:
    name: str
    group: str
    help: str
    settings: list[SettingLine]


@dataclass(frozen=True)
class Reducer:
    name: str
    sized: bool  # whether it takes --keep
    settings: list[SettingLine]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MethodsResult(Result):
    command = "methods"

    methods: list[Learner]
    clusterers: list[Clusterer]
    steps: list[Step]
    reducers: list[Reducer]

    def show(self, out: Printer) -> None:
        for learner in self.methods:
            _show_learner(out, learner)
        out.heading("clusterers", "for `orepan cluster --method`")
        for clusterer in self.clusterers:
            _show_entry(out, clusterer)
        out.heading("steps", 'for --step "NAME KEY=VALUE"')
        for step in self.steps:
            if step.group != "reducers":
                _show_entry(out, step)
        out.heading("reducers", "for `orepan reduce --method`, joined by +, or as steps. Those with * take --keep")
        for reducer in self.reducers:
            name = reducer.name + ("*" if reducer.sized else "")
            out.line((f"  {name:20}", "cyan"), (" ".join(setting.typed for setting in reducer.settings), "dim"))


def _show_learner(out: Printer, learner: Learner) -> None:
    out.heading(learner.name, " and ".join(learner.tasks))
    out.line(f"  {learner.help}")
    # A setting that is the same for both tasks has one line.
    tasks_by_line: dict[tuple[str, str], list[str]] = {}
    for task, settings in learner.tasks.items():
        for setting in settings:
            tasks_by_line.setdefault((setting.typed, setting.described), []).append(task)
    for (typed, described), tasks in tasks_by_line.items():
        only = f" ({tasks[0]})" if len(tasks) < len(learner.tasks) else ""
        out.line((f"    {typed}", "cyan"), only, (f"  {described}", "dim"))


def _show_entry(out: Printer, entry: Clusterer | Step) -> None:
    out.line((f"  {entry.name}", "bold"), f"  {entry.help}")
    for setting in entry.settings:
        out.line((f"    {setting.typed}", "cyan"), (f"  {setting.described}", "dim"))
