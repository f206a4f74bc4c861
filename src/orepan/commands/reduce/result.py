"""A reduced table, and what the reduction costs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orepan._json import hidden, inline
from orepan.commands.reduce.measures import ClassDrift, KeptOfClass, Measures
from orepan.commands.reduce.pictures import MOST_DOTS, curve_chart, plane_charts
from orepan.commands.shared.overview import MethodUsed, Overview, StepChange, show_notes, show_steps
from orepan.commands.shared.result import Brief, Reported
from orepan.commands.shared.scores import interval_text, measure_text
from orepan.data.dataset import Dataset
from orepan.evaluation.metrics import Score
from orepan.formatting import count, duration
from orepan.rendering.findings import Finding
from orepan.rendering.terminal import Printer

ALL_ROWS = "all rows"
_MOST_CLASSES = 12


@dataclass(frozen=True)
class ReducerUsed(MethodUsed):
    keep: float | None


@dataclass(frozen=True, eq=False)
class Reduction:
    """The rows before and after, and how to write them and learn from them."""

    whole: Dataset  # or a sample
    reduced: Dataset
    kept: np.ndarray | None  # their places in `whole`, unless they were generated
    table: pd.DataFrame
    style: dict[str, str]
    fit: Callable[[], Any]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReduceResult(Reported):
    """What `orepan.reduce` returns.

    Attributes
    ----------
    table : DataFrame
        The reduced rows. Their weights are the first column.
    model : estimator
        The learner, fitted on them.
    score : Score
        Of a learner of reduced rows, on rows that neither it nor the reducer saw.
    measures : Measures
        Its `scores` beside those from all rows and from random ones, and the `loss`.
    findings : list
        The verdict first.
    """

    command = "reduce"

    overview: Overview = inline()
    case: str
    warnings: list[str]
    learner: str
    method: ReducerUsed
    steps: list[StepChange] = field(default_factory=list)
    tried: dict[str, float] = field(default_factory=dict)  # each candidate's score when it was chosen
    max_loss: float | None = None
    whole: str = ALL_ROWS  # what the reduction is compared with
    classes: list[KeptOfClass]
    measures: Measures = inline()
    rows_kept: int
    generated: bool
    findings: list[Finding] = field(default_factory=list)
    reduction: Reduction = hidden()

    @property
    def table(self) -> pd.DataFrame:
        return self.reduction.table

    @cached_property
    def model(self) -> Any:
        return self.reduction.fit()

    @property
    def score(self) -> Score:
        return self.measures.scores.reduced.score

    def shown(self, value: float) -> str:
        """An accuracy, or R squared."""
        return measure_text(self.score.measure, value)

    def judged(self, value: float) -> str:
        """A score of the kind that the reduction is judged by."""
        return measure_text(self.measures.judged_by, value)

    def brief(self) -> Brief:
        return Brief(f"{self.rows_kept:,} of {count(self.overview.rows, 'row')}", self.findings[0].worded(self.face))

    def show(self, out: Printer) -> None:
        for number, finding in enumerate(self.findings):
            styles = ["bold"] if number == 0 else []
            styles += ["yellow"] if finding.warning else []
            out.line((finding.worded(out.face), " ".join(styles)))
        overview = self.overview
        out.heading(overview.file, f"{count(overview.rows_read, 'row')}, reduced by {self.method.name}")
        out.aside(
            "The rows are generated, not selected from the file." if self.generated else "The rows are the file's own."
        )
        show_notes(out, overview.notes, overview.columns)
        if self.tried:
            out.aside(f"Tried: {', '.join(f'{name} {self.judged(value)}' for name, value in self.tried.items())}.")
        show_steps(out, self.steps)
        self._show_scores(out)
        self._show_classes(out)
        out.files(self.files)

    def _show_scores(self, out: Printer) -> None:
        scores = self.measures.scores
        whole = scores.all.score
        held_out = ", ".join(filter(None, (f"on {count(whole.rows, 'held-out row')}", self.case)))
        out.heading("Score", f"{held_out}; baseline {self.shown(whole.baseline)}")
        by_name = {
            "all" if self.whole == ALL_ROWS else "large sample": scores.all,
            "reduced": scores.reduced,
            "random": scores.random,
        }
        by_auc = self.measures.judged_by == "auc"
        rows = [
            [
                name,
                f"{own.training_rows:,}",
                *([self.judged(own.judged)] if by_auc else []),
                self.shown(own.score.value),
                interval_text(own.score),
                duration(own.fit_seconds),
                duration(own.predict_seconds),
            ]
            for name, own in by_name.items()
        ]
        out.table(
            [
                "trained on",
                "rows",
                *(["AUC"] if by_auc else []),
                whole.measure,
                "95% interval",
                "training",
                "prediction",
            ],
            rows,
        )

    def _show_classes(self, out: Printer) -> None:
        drift = {own.class_: own for own in self.measures.drift}
        classes = self.classes or [KeptOfClass(ALL_ROWS, self.overview.rows, self.rows_kept)]
        out.heading("Classes" if self.classes else "Rows", "columns that moved, by Welch's test and the F-test")
        rows = [[own.name, f"{own.rows:,}", f"{own.kept:,}", *_drift_cells(drift.get(own.name))] for own in classes]
        out.table(["class", "rows", "kept", "means", "largest shift", "variances"], rows[:_MOST_CLASSES])
        if len(rows) > _MOST_CLASSES:
            out.aside(f"... and {len(rows) - _MOST_CLASSES:,} more in the report")

    def _page_values(self) -> dict[str, object]:
        reduction = self.reduction
        charts, projected = plane_charts(reduction.whole, reduction.reduced, reduction.kept)
        charts["curve"] = curve_chart(self.measures, self.method.name, self.method.keep, self.whole)
        return (
            vars(self.overview)
            | vars(self.measures)
            | {"charts": charts, "projected": projected, "most_dots": MOST_DOTS}
        )


def _drift_cells(drift: ClassDrift | None) -> list[str]:
    if drift is None:
        return ["-", "-", "-"]
    n_columns = len(drift.columns)
    return [
        f"{drift.means_moved} of {n_columns}",
        f"{drift.mean['shift']:+.2f} sd",
        f"{drift.variances_moved} of {n_columns}",
    ]
