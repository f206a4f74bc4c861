"""An edited tree, and its score after each edit."""

from dataclasses import dataclass

from orepan._json import hidden, inline
from orepan.commands.shared.overview import MethodUsed, Overview
from orepan.commands.shared.result import Brief, Reported
from orepan.commands.shared.scores import MEASURE_NAMES, measure_text, show_score
from orepan.data.sections import TreeSection
from orepan.evaluation.metrics import Score
from orepan.formatting import count
from orepan.rendering.terminal import Printer

_MOST_LINES = 150


@dataclass(frozen=True)
class AfterEdit:
    edit: str
    leaves: int
    score: float
    in_words: str = hidden()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EditResult(Reported):
    command = "edit"

    overview: Overview = inline()
    method: MethodUsed
    lines: list[str]  # the tree, with its nodes' numbers
    tree: TreeSection = hidden()
    history: list[AfterEdit]
    score: Score

    def show(self, out: Printer) -> None:
        self.overview.show(out, f"{count(self.score.rows, 'row')} of {self.overview.rows:,} set aside first")
        out.heading(f"Tree for {self.overview.target}", "[0] is the root")
        for line in self.lines[:_MOST_LINES]:
            out.line(f"  {line}")
        if len(self.lines) > _MOST_LINES:
            out.line(f"  ... and {len(self.lines) - _MOST_LINES:,} more")
        out.heading("Edits")
        rows = [[after.edit, f"{after.leaves:,}", f"{after.score:.3f}"] for after in self.history]
        out.table(["after", "leaves", self.score.measure], rows)
        show_score(out, self.score)
        out.files(self.files)

    def brief(self) -> Brief:
        score = self.score
        headline = f"{MEASURE_NAMES[score.measure]} {measure_text(score.measure, score.value)}"
        return Brief(headline, f"on {count(score.rows, 'row')} set aside; {count(self.tree.leaves, 'leaf', 'leaves')}")

    def _page_values(self) -> dict[str, object]:
        return vars(self.overview) | {"measure_names": MEASURE_NAMES, "measure_text": measure_text}
