"""From a table and its steps to a problem, with the steps that wait for the folds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from orepan.data.roles import Choices, guessed_target
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.prepare import Discretize, PreparedClassifier, PreparedRegressor, Recode, Split
from orepan.prepare.base import StepTable
from orepan.prepare.chain import run_step
from orepan.reports.steps import describe_change
from orepan.screening.problem import Problem, pose
from orepan.workflows.bench import Bench, Preparing, in_step
from orepan.workflows.steps import RollUp, TableStep, build_step


@dataclass(frozen=True, eq=False)
class Setup:
    """A problem, and the steps that must be fitted inside its folds."""

    table: Table
    problem: Problem
    texts: list[str]
    steps: list[Any]
    earlier: list[dict[str, Any]]  # what was done to the whole table first, without any identifier's values

    def before(self, estimator: Any) -> Any:
        """The estimator with the steps before it."""
        kind = PreparedRegressor if self.problem.data.regression else PreparedClassifier
        return kind(self.steps, estimator) if self.steps else estimator

    def changes(self) -> list[dict[str, Any]]:
        """What each step does to all rows."""
        changes = list(self.earlier)
        before = StepTable.of(self.problem.data)
        for text, step in zip(self.texts, map(clone, self.steps), strict=True):
            with in_step(text):
                after = replace(run_step(step, before), input_groups=before.input_groups)
            said = describe_change(step, before, after)
            changes.append({"step": text, "rows": len(after), "columns": after.X.shape[1] + 1, "changes": said})
            before = after
        return changes


def _replaces_one_column(step: Any) -> bool:
    in_place = (isinstance(step, Discretize) and step.levels == 1) or (isinstance(step, Recode) and not step.into)
    return in_place and len(step.columns) == 1


def set_up(table: Table, choices: Choices, preparing: Preparing, test: Path | None = None) -> Setup:
    """Joins, and changes to the target, define the problem, so they are made once. Other steps wait for the folds."""
    texts: list[str] = []
    bench = replace(Bench.of(table, choices)[0], shows_keys=False) if preparing.steps else None
    guessed = [guessed_target(bench.target)] if bench and bench.target and not choices.target else []
    for text in preparing.steps:
        assert bench is not None
        if isinstance(step := build_step(text, False, 0, None), Split | RollUp):
            raise OrepanError(
                f"{quote(text)} makes another table. Make that first: with `orepan prepare`, or on the Prepare page."
            )
        if not (isinstance(step, TableStep) or bench.names_target(step)):
            texts.append(text)
            continue
        if not (isinstance(step, TableStep) or _replaces_one_column(step)):
            raise OrepanError(
                f"{quote(text)} names the target. Here that can only be recoded or discretized, alone and in place."
            )
        if test:
            raise OrepanError(f"{quote(text)} would not act on the --test file. Run `orepan prepare` on both first.")
        if isinstance(step, TableStep) and texts:
            raise OrepanError(f"Put {quote(text)} before the steps that are fitted.")
        bench.run(text, preparing.seed, preparing.n_jobs)
        if bench.frame.index.has_duplicates:
            raise OrepanError(f"{quote(text)} repeats rows, which would flatter the score. Use aggregate instead.")
    if bench and bench.changes:
        source = replace(
            table.source, lines=None if table.source.lines is None else table.source.lines[bench.frame.index]
        )
        joined = bench.frame.shape[1] > table.frame.shape[1]
        notes = guessed + [Note("The model needs the joined columns: prepare new files in the same way.")] * joined
        table = replace(table, frame=bench.frame.reset_index(drop=True), source=source, notes=table.notes + notes)
        task = None if choices.task == "regression" and bench.has_classes else choices.task  # It was cut into classes.
        choices = replace(choices, target=bench.target or choices.target, task=task)
    problem = pose(table, choices, preparing.seed)
    steps = [build_step(text, problem.data.regression, preparing.seed, preparing.n_jobs) for text in texts]
    for step in steps:
        for name in {*problem.set_aside} & {*(getattr(step, "columns", None) or ())}:
            raise OrepanError(f"a step names {quote(name)}, which is set aside: {problem.set_aside[name]}. See --use.")
    return Setup(table, problem, texts, steps, bench.changes if bench else [])
