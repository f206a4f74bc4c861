"""A model, its score and what it learned."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orepan._json import hidden, inline
from orepan.commands.mine import risk
from orepan.commands.mine.assessment import OtherScore
from orepan.commands.mine.errors import Errors
from orepan.commands.mine.evidence import Evidence
from orepan.commands.mine.overfitting import Overfitting
from orepan.commands.mine.rivals import NAMES, TREE, Comparison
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
from orepan.data.card_section import CardSection
from orepan.data.sections import OutOfBagSection, RulesSection, Section, SegmentsSection, TreeSection, first_of
from orepan.evaluation.importance import Importance
from orepan.evaluation.metrics import ClassificationScore, Score
from orepan.evaluation.ranking import Ranking
from orepan.formatting import capitalised, count
from orepan.rendering.findings import Finding
from orepan.rendering.html import render
from orepan.rendering.section_text import show_sections
from orepan.rendering.terminal import Printer

_VERDICTS = ("ranking", "cutoff", "score", "interval")
_MOST_FIRST_WARNINGS = 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MineResult(Reported):
    """What `orepan.mine` returns.

    Attributes
    ----------
    model : estimator
        Fitted on all rows.
    scorecard : estimator or None
        Without a `method`, a scorecard on all rows. `comparison` has its score beside the tree's and boosting's.
    errors : Errors or None
        For a number, how far off it is. The model's `predict_interval` gives each row's interval.
    score : Score or None
        On unseen rows, with its `measure`, `value`, `interval` and `baseline`. Weighted rows have none.
    ranking : Ranking or None
        How well the probabilities find the `positive` class: `auc`, `average_precision`, `gains` and `cutoff`.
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
    ranking: Ranking | None
    errors: Errors | None
    positive: str | None
    miss_cost: float | None
    case: str
    other_scores: list[OtherScore]
    comparison: Comparison | None
    used: list[str]
    importance: list[Importance]
    sections: list[Section] = inline()
    card: CardSection | None = inline()  # of `scorecard`
    overfitting: Overfitting | None
    findings: list[Finding] = field(default_factory=list)
    read_and_fit_seconds: float
    model: Any = hidden()
    scorecard: Any = hidden()
    evidence: Evidence | None = hidden(default=None)

    @property
    def tree(self) -> TreeSection | None:
        return first_of(TreeSection, self.sections)

    @property
    def segments(self) -> SegmentsSection | None:
        return first_of(SegmentsSection, self.sections)

    @property
    def ranks_first(self) -> bool:
        """Whether the scores of ranking say more than accuracy."""
        return self.ranking is not None and (self.ranking.is_rare or self.miss_cost is not None)

    @property
    def rules(self) -> RulesSection | None:
        return first_of(RulesSection, self.sections)

    @property
    def out_of_bag(self) -> OutOfBagSection | None:
        return first_of(OutOfBagSection, self.sections)

    @property
    def out_of_bag_text(self) -> str:
        measure = "r_squared" if self.overview.task == "regression" else "accuracy"
        return (
            f"{MEASURE_NAMES[measure]} {measure_text(measure, self.out_of_bag.oob_score if self.out_of_bag else None)}"
        )

    def show(self, out: Printer) -> None:
        self.overview.show(out)
        show_steps(out, self.steps)
        show_sections(out, self.sections, str(self.overview.target), self.method.name)
        if self.score and self.ranking and self.ranks_first:
            risk.show_ranking(out, self.ranking, self.score.source)
        if self.score:
            show_score(out, self.score)
        for other in self.other_scores:
            out.line(f"  {capitalised(other.case)}: {self.text_of(other.score)}")
        if self.out_of_bag:
            out.line(f"  Out-of-bag {self.out_of_bag_text}")
        if self.score and self.ranking and not self.ranks_first:
            risk.show_ranking(out, self.ranking, self.score.source)
        if self.card and self.comparison and self.comparison.use != TREE:
            show_sections(out, [self.card], str(self.overview.target), self.method.name)
        if self.comparison:
            self.comparison.show(out)
        out.findings(self.findings)
        out.files(self.files)

    def text_of(self, score: Score) -> str:
        if self.ranks_first and isinstance(score, ClassificationScore) and score.auc is not None:
            return f"AUC {score.auc:.3f}, {score_text(score)}"
        return score_text(score)

    def brief(self) -> Brief:
        score = self.score
        if score is None:
            return Brief("no score", "the rows are weighted")
        size = f", {count(self.tree.leaves, 'leaf', 'leaves')}" if self.tree else ""
        if self.ranking and self.ranks_first:
            low, high = self.ranking.auc_interval
            return Brief(f"AUC {self.ranking.auc:.3f}", f"{low:.3f} to {high:.3f}{size}")
        headline = f"{MEASURE_NAMES[score.measure]} {measure_text(score.measure, score.value)}"
        return Brief(headline, (interval_text(score) or "too few rows") + size)

    def side_by_side(self) -> str | None:
        """A page with the tree, the scorecard and the yardstick, if they were compared."""
        if self.comparison is None or self.tree is None:
            return None
        names = {"measure_names": MEASURE_NAMES, "measure_text": measure_text, "target": self.overview.target}
        return render(Path(__file__).with_name("side_by_side.html"), **vars(self), **names, command="mine", result=self)

    def _answer(self, regression: bool) -> str:
        """The whole result in a sentence."""
        target = str(self.overview.target)
        said = {finding.code: finding.text for finding in self.findings}
        if "near_baseline" in said:
            return f"No pattern was found that clearly predicts {target}."
        by_segment = self.segments and risk.answer_in_a_sentence(self.segments, target, regression)
        return by_segment or said.get("leading_columns") or said.get("score") or f"This is a model of {target}."

    def _page_values(self) -> dict[str, object]:
        regression = self.overview.task == "regression"
        # The first sheet has room for the gravest warnings, and for the sentences that give the scores.
        verdicts = [finding for finding in self.findings if finding.code in _VERDICTS]
        trust = [finding for finding in self.findings if finding.warning][:_MOST_FIRST_WARNINGS] + verdicts[:2]
        return vars(self.overview) | {
            "answer": self._answer(regression),
            "trust": trust,
            "gain_chart": self.ranking and risk.gain_chart(self.ranking),
            "calibration_chart": self.ranking and risk.calibration_chart(self.ranking),
            "cost_chart": self.ranking and risk.cost_chart(self.ranking),
            "overfitting_chart": self.overfitting
            and self.tree
            and self.overfitting.chart(self.tree.leaves, regression),
            "measure_names": MEASURE_NAMES,
            "measure_text": measure_text,
            "rival_names": NAMES,
            "in_time": self.score is not None and is_in_time(self.score),
            "r_squared_in_time": R_SQUARED_IN_TIME,
        }
