"""The candidates in order, with their results on each table."""

from dataclasses import dataclass, field

import pandas as pd

from orepan._json import hidden, inline
from orepan.commands.compare import pictures
from orepan.commands.compare.ranking import MEASURES, OnTable, Ranked, RankTest, Sweep
from orepan.commands.shared.overview import Overview
from orepan.commands.shared.result import Brief, Reported
from orepan.commands.shared.scores import MEASURE_NAMES, measure_text
from orepan.formatting import count, duration, p_value_text
from orepan.rendering.findings import Finding
from orepan.rendering.terminal import Printer


@dataclass(frozen=True, kw_only=True)
class ComparedTable:
    overview: Overview = inline()
    design: str
    warnings: list[str]
    overlap: float  # test rows for each training row, which the corrected t-test allows for
    results: list[OnTable]
    baseline: float | None  # in the task's first measure
    measure_baseline: float | None = hidden()  # in the measure that ranks

    def result_of(self, name: str) -> OnTable:
        return next(result for result in self.results if result.name == name)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CompareResult(Reported):
    """What `orepan.compare` returns.

    Attributes
    ----------
    best : str or None
        The candidate with the highest score.
    recommended : str or None
        The smallest candidate within a standard error of the best.
    candidates : list
        The best first. Each has its `name`, its `score` and its `p_value` against the best.
    splits : DataFrame
        Every candidate's figures on every split.
    findings : list
        Each has a `code`, its `text` and its `values`.
    """

    command = "compare"

    measure: str
    seed: int
    tables: list[ComparedTable]
    candidates: list[Ranked]
    friedman: RankTest | None
    sweeps: list[Sweep]
    best: str | None
    recommended: str | None
    findings: list[Finding] = field(default_factory=list)
    resumed: int
    splits: pd.DataFrame = hidden()

    @property
    def scored(self) -> list[Ranked]:
        return [own for own in self.candidates if own.score is not None]

    @property
    def baseline(self) -> float | None:
        """If there is one table."""
        return self.tables[0].measure_baseline if len(self.tables) == 1 else None

    def shown(self, value: float | None) -> str:
        return measure_text(self.measure, value)

    def show(self, out: Printer) -> None:
        for table in self.tables:
            table.overview.show(out, f"{count(table.overview.rows, 'row')}, {table.design}")
        if self.resumed:
            out.aside(f"Took {count(self.resumed, 'fit')} from an earlier run.")
        several = len(self.tables) > 1
        baseline = "" if self.baseline is None else f"baseline {self.shown(self.baseline)}"
        out.heading("Results", "means over the tables" if several else baseline)
        header = ["", MEASURE_NAMES[self.measure], "mean rank" if several else "95% interval", "p", "size", "fit"]
        out.table(header, map(self._cells, self.scored))
        out.findings(self.findings)
        out.files(self.files)

    def _cells(self, own: Ranked) -> list[str]:
        estimate = self.tables[0].result_of(own.name).estimate(self.measure)
        if len(self.tables) == 1 and estimate:
            detail = " to ".join(map(self.shown, estimate.interval or ()))
        else:
            detail = f"{own.rank or 1:.1f}"
        p_value = "best" if own.name == self.best else p_value_text(own.p_value)
        return [
            own.name,
            self.shown(own.score),
            detail,
            p_value,
            own.means.size_text,
            duration(own.means.fit_seconds or 0),
        ]

    def brief(self) -> Brief:
        return Brief(f"{self.recommended or 'nothing'} is recommended", f"of {len(self.candidates)}")

    def _page_values(self) -> dict[str, object]:
        scored = self.scored
        values: dict[str, object] = {
            "measures": MEASURES[self.tables[0].overview.task],
            "front_chart": pictures.front_chart(scored, self.measure),
            "sweep_charts": [pictures.sweep_chart(sweep, self.measure) for sweep in self.sweeps],
            "ranks_chart": self.friedman and pictures.ranks_chart(scored, self.friedman.critical_difference),
        }
        if len(self.tables) == 1:
            estimates = {own.name: self.tables[0].result_of(own.name).estimate(self.measure) for own in scored}
            values["intervals_chart"] = pictures.intervals_chart(estimates, self.recommended, self.measure)
        return values
