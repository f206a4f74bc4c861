"""The steps of growing and pruning, and the tree that they end in."""

from dataclasses import dataclass

from orepan._json import hidden, inline
from orepan.commands.shared.overview import MethodUsed, Overview
from orepan.commands.shared.result import Reported
from orepan.data.sections import TreeSection
from orepan.formatting import amounts, count, figure
from orepan.rendering.section_text import show_tree
from orepan.rendering.terminal import Printer
from orepan.trees.inspection.tracing import Step

_MOST_CANDIDATES = 10
_MOST_CLASSES = 8


@dataclass(frozen=True, kw_only=True)
class TracedStep:
    step: Step = inline()
    columns: dict[str, str]  # the figures that its table has, with their headings


@dataclass(frozen=True)
class GrownNode:
    id: int
    parent: int
    branch: str
    rows: str
    unseen: str  # the leaves below it that the replay leaves out
    final_rows: str = hidden(default="")  # if pruning leaves it. A raised branch takes over its siblings' rows.


@dataclass(frozen=True)
class GrownTree:
    leaves: int
    nodes: list[GrownNode]
    nodes_left_out: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TraceResult(Reported):
    command = "trace"

    overview: Overview = inline()
    method: MethodUsed
    steps: list[TracedStep]
    grown: GrownTree
    tree: TreeSection = inline()
    steps_to_show: int = hidden(default=20)

    def show(self, out: Printer) -> None:
        most_steps = self.steps_to_show
        self.overview.show(out, f"{count(self.overview.rows, 'row')}, traced with {self.method.name}")
        for number, traced in enumerate(self.steps[:most_steps], 1):
            out.heading(f"{number}. {traced.step.title}", traced.step.path)
            _show_step(out, traced.step, traced.columns)
        if len(self.steps) > most_steps:
            out.heading(f"... and {count(len(self.steps) - most_steps, 'more step')}", "in the page, or with --show")
        show_tree(out, self.tree, str(self.overview.target), self.method.name)
        out.files(self.files)

    def _page_values(self) -> dict[str, object]:
        return dict(vars(self.overview))


def _show_step(out: Printer, step: Step, columns: dict[str, str]) -> None:
    held = [f"{name}: {amounts([value])}" for name, value in step.counts.items() if value]
    if held:
        cut_off = ", ..." if len(held) > _MOST_CLASSES else ""
        impurity = "" if step.info is None else f"; info {figure(step.info)}, Gini {figure(step.gini)}"
        out.line(f"  {', '.join(held[:_MOST_CLASSES])}{cut_off}{impurity}")
    rows = [
        [test.test + (test.remark and f" ({test.remark})"), *(figure(vars(test)[key]) for key in columns)]
        for test in step.candidates[:_MOST_CANDIDATES]
    ]
    if rows:
        out.table(["test", *columns.values()], rows)
    if n_more := len(step.candidates) - len(rows) + step.more_candidates:
        out.aside(f"... and {count(n_more, 'more test')}")
    for name, value in step.figures.items():
        out.line(f"  {name}: {figure(value)}")
    out.line((f"  {step.reason}", "cyan"))
