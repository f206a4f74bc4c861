"""From a table and its steps to a problem, with the steps that wait for the folds."""

from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone

from orepan.additive.base import Additive
from orepan.catalog.steps import build_step
from orepan.catalog.table_steps import RollUp, TableStep
from orepan.commands.shared.overview import StepChange
from orepan.commands.shared.preparation import PreparedTable, Preparing, columns_named_by, in_step
from orepan.commands.shared.step_changes import describe_change
from orepan.data.roles import Choices, guessed_target
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.prepare import (
    Balance,
    Discretize,
    DropColumns,
    DropDuplicates,
    DropIncomplete,
    Fill,
    OneHot,
    PreparedClassifier,
    PreparedRegressor,
    Recode,
    Scale,
    Split,
)
from orepan.prepare.base import StepTable
from orepan.prepare.chain import run_step, without_needless_balance
from orepan.screening.problem import Problem, pose
from orepan.trees.base import BaseTree

_BLIND_TO_SCALE = (Balance, DropColumns, DropDuplicates, DropIncomplete, Fill, OneHot, Scale)


@dataclass(frozen=True, eq=False)
class Setup:
    """A problem, and the steps that must be fitted inside its folds."""

    table: Table
    problem: Problem
    texts: list[str]
    steps: list[Any]
    earlier: list[StepChange]  # what was done to the whole table first, without any identifier's values

    def before(self, estimator: Any, balanced: bool = True) -> Any:
        """The estimator with the steps before it. One that only weights its answers need not be `balanced`."""
        kind = PreparedRegressor if self.problem.data.regression else PreparedClassifier
        steps = [step for step in self.steps if balanced or not isinstance(step, Balance)]
        steps = [step for k, step in enumerate(steps) if not _is_needless_scale(steps[k:], estimator)]
        return kind(steps, estimator) if steps else estimator

    def changes(self, learner: Any = None) -> list[StepChange]:
        """What each step does to all rows, before this learner."""
        changes = list(self.earlier)
        before = StepTable.of(self.problem.data)
        for k, (text, step) in enumerate(zip(self.texts, map(clone, self.steps), strict=True)):
            if _is_needless_scale(self.steps[k:], learner):
                said = ["This model is the same on any scale, so it keeps the table's own units."]
                changes.append(StepChange(text, len(before), before.X.shape[1] + 1, said))
                continue
            if not without_needless_balance([step], learner)[0]:
                said = ["The compact tree needs no copies of rows, so its answers are weighted instead."]
                changes.append(StepChange(text, len(before), before.X.shape[1] + 1, said))
                continue
            with in_step(text):
                after = replace(run_step(step, before), input_groups=before.input_groups)
            said = describe_change(step, before, after)
            changes.append(StepChange(text, len(after), after.X.shape[1] + 1, said))
            before = after
        return changes


def _is_needless_scale(steps: list[Any], learner: Any) -> bool:
    """Whether the first step would change nothing but the units in which the learner is read."""
    first, *later = steps
    if not isinstance(first, Scale):
        return False
    is_linear = first.method in ("minmax", "zscore")
    ignores_it = isinstance(learner, BaseTree) or (isinstance(learner, Additive) and is_linear)
    # A constant to fill with is on the new scale.
    return ignores_it and all(
        isinstance(step, _BLIND_TO_SCALE) and getattr(step, "value", None) is None for step in later
    )


def _replaces_one_column(step: Any) -> bool:
    in_place = (isinstance(step, Discretize) and step.levels == 1) or (isinstance(step, Recode) and not step.into)
    return in_place and len(step.columns) == 1


def set_up(table: Table, choices: Choices, preparing: Preparing, has_test_file: bool = False) -> Setup:
    """Joins, and changes to the target, define the problem, so they are made once. Other steps wait for the folds."""
    waiting: list[str] = []
    earlier: list[StepChange] = []
    if preparing.steps:
        whole = replace(PreparedTable.of(table, choices)[0], shows_keys=False)
        notes = [guessed_target(whole.target, table)] if whole.target and not choices.target else []
        waiting = _run_defining_steps(whole, preparing, has_test_file)
        earlier = whole.changes
        if earlier:
            table = _as_table(whole, table, notes)
            was_cut_into_classes = choices.task == "regression" and whole.has_classes
            task = None if was_cut_into_classes else choices.task
            choices = replace(choices, target=whole.target or choices.target, task=task)

    problem = pose(table, choices, preparing.seed)
    steps = [build_step(text, problem.data.regression, preparing.seed, preparing.n_jobs) for text in waiting]
    for step in steps:
        for name in problem.set_aside.keys() & columns_named_by(step):
            raise OrepanError(f"a step names {quote(name)}, which is set aside: {problem.set_aside[name]}. See --use.")
    return Setup(table, problem, waiting, steps, earlier)


def _run_defining_steps(whole: PreparedTable, preparing: Preparing, has_test_file: bool) -> list[str]:
    """Run those on the `whole` table, and return the other steps."""
    waiting = []
    for text in preparing.steps:
        step = build_step(text, False, 0, None)
        if isinstance(step, Split | RollUp):
            raise OrepanError(
                f"{quote(text)} makes another table. Make that first: with `orepan prepare`, or on the Prepare page."
            )
        adds_table = isinstance(step, TableStep)
        if not (adds_table or whole.names_target(step)):
            waiting.append(text)
            continue
        if not (adds_table or _replaces_one_column(step)):
            raise OrepanError(
                f"{quote(text)} names the target. Here that can only be recoded or discretized, alone and in place."
            )
        if has_test_file:
            raise OrepanError(f"{quote(text)} would not act on the --test file. Run `orepan prepare` on both first.")
        if adds_table and waiting:
            raise OrepanError(f"Put {quote(text)} before the steps that are fitted.")
        whole.run(text, preparing.seed, preparing.n_jobs)
        if whole.frame.index.has_duplicates:
            raise OrepanError(f"{quote(text)} repeats rows, which would flatter the score. Use aggregate instead.")
    return waiting


def _as_table(whole: PreparedTable, original: Table, notes: list[Note]) -> Table:
    """Its rows keep their line numbers in the file."""
    lines = original.source.lines
    source = replace(original.source, lines=None if lines is None else lines[whole.frame.index])
    if whole.frame.shape[1] > original.frame.shape[1]:
        notes = [*notes, Note("The model needs the joined columns: prepare new files in the same way.")]
    return replace(original, frame=whole.frame.reset_index(drop=True), source=source, notes=original.notes + notes)
