"""A model, its score and what it learned."""

from dataclasses import dataclass, field
from typing import Any

from orepan._json import hidden, inline
from orepan.commands.mine.assessment import OtherScore
from orepan.commands.mine.overfitting import Overfitting
from orepan.commands.shared.overview import MethodUsed, Overview, StepChange, show_steps
from orepan.commands.shared.result import Brief, Reported
from orepan.commands.shared.scores import (
    MEASURE_NAMES,
    R_SQUARED_IN_TIME,
    interval_text,
    is_in_time,
    measure_text,
    score_text,
    show_score,
)
from orepan.data.sections import OutOfBagSection, RulesSection, Section, TreeSection, first_of
from orepan.evaluation.importance import Importance
from orepan.evaluation.metrics import Score
from orepan.formatting import capitalised, count, percent
from orepan.rendering.findings import Finding
from orepan.rendering.section_text import show_sections
from orepan.rendering.terminal import Printer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MineResult(Reported):
    """What `orepan.mine` returns.

    Attributes
    ----------
    model : estimator
        Fitted on all rows.
    score : Score or None
        On unseen rows, with its `measure`, `value`, `interval` and `baseline`. Weighted rows have none.
    case : str
        What the score stands for, such as "for new patients".
    findings : list
        Warnings first. Each has a `code`, its `text` and its `values`.
    importance : list
        Each `column`, and its `share`.
    """

    command = "mine"

    overview: Overview = inline()
    method: MethodUsed
    steps: list[StepChange]
    score: Score | None
    case: str
    other_scores: list[OtherScore]
    used: list[str]
    importance: list[Importance]
    sections: list[Section] = inline()
    overfitting: Overfitting | None
    findings: list[Finding] = field(default_factory=list)
    read_and_fit_seconds: float
    model: Any = hidden()

    @property
    def tree(self) -> TreeSection | None:
        return first_of(TreeSection, self.sections)

    @property
    def rules(self) -> RulesSection | None:
        return first_of(RulesSection, self.sections)

    @property
    def out_of_bag(self) -> OutOfBagSection | None:
        return first_of(OutOfBagSection, self.sections)

    def show(self, out: Printer) -> None:
        self.overview.show(out)
        show_steps(out, self.steps)
        show_sections(out, self.sections, str(self.overview.target), self.method.name)
        if self.score:
            show_score(out, self.score)
        for other in self.other_scores:
            out.line(f"  {capitalised(other.case)}: {score_text(other.score)}")
        if self.out_of_bag:
            out.line(f"  Out-of-bag accuracy {percent(self.out_of_bag.oob_score, 1)}")
        out.findings(self.findings)
        out.files(self.files)

    def brief(self) -> Brief:
        score = self.score
        if score is None:
            return Brief("no score", "the rows are weighted")
        size = f", {count(self.tree.leaves, 'leaf', 'leaves')}" if self.tree else ""
        headline = f"{MEASURE_NAMES[score.measure]} {measure_text(score.measure, score.value)}"
        return Brief(headline, (interval_text(score) or "too few rows") + size)

    def _page_values(self) -> dict[str, object]:
        regression = self.overview.task == "regression"
        return vars(self.overview) | {
            "overfitting_chart": self.overfitting
            and self.tree
            and self.overfitting.chart(self.tree.leaves, regression),
            "in_time": self.score is not None and is_in_time(self.score),
            "r_squared_in_time": R_SQUARED_IN_TIME,
        }
