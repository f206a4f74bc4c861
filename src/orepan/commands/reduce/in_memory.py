"""Choose a reduction and measure it on parts of the table, and then reduce all of it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from orepan._threads import n_threads
from orepan.catalog.method import parsed_settings
from orepan.catalog.reducers import (
    Plan,
    applies,
    fit_to_reduction,
    make_plan,
    parse_keep,
    reducers_in,
    suitable_reducers,
)
from orepan.commands.reduce.measures import Measures, kept_by_class, measures_of
from orepan.commands.reduce.options import Options, learner_for
from orepan.commands.reduce.output_rows import generated_rows, selected_rows
from orepan.commands.reduce.result import ReduceResult, ReducerUsed, Reduction
from orepan.commands.reduce.trials import (
    Choice,
    Trial,
    choose,
    fairly_judged,
    hold_out,
    prepare_rows,
    size_curve,
    usable_shares,
)
from orepan.commands.shared.context import Context
from orepan.commands.shared.leaks import suspected_leaks
from orepan.commands.shared.overview import overview_of_problem
from orepan.commands.shared.preparation import Preparing
from orepan.commands.shared.progress import stage, stepper
from orepan.commands.shared.scoring_file import read_test_rows
from orepan.commands.shared.setup import set_up
from orepan.data.dataset import Dataset
from orepan.data.estimator import TableEstimator
from orepan.data.schema import Schema
from orepan.errors import OrepanError
from orepan.evaluation.splitters import case_of
from orepan.formatting import quote, some
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.passing import style_of
from orepan.io.reading import naming
from orepan.io.source import Note
from orepan.io.writing import format_for
from orepan.reduction.base import SMALL_CLASS

_USUAL_SHARE = 0.1
_FEWEST_ROWS = 8
_NEARLY_ALL = 0.95


def reduce_in_memory(options: Options, context: Context) -> ReduceResult:
    file = options.file
    table = file.load(options.read_options)
    with naming(file.path):
        preparing = Preparing(options.steps, options.seed, context.n_jobs)
        setup = set_up(table, options.choices, preparing, has_test_file=options.test is not None)
        steps = setup.changes()
        _check_rows(setup.problem.data, options)
    table = setup.table
    problem = setup.problem
    data = problem.data

    learner_name, learner = learner_for(data, options, context)
    fitted_steps, rows = prepare_rows(setup.steps, data)
    plans = _plans(options, learner_name, data, len(rows), context.n_jobs)
    if "metric" in learner.get_params():  # Rows that were kept under one distance must be searched under it.
        learner.set_params(metric=plans[0].steps[-1].metric)
    test_rows, notes = read_test_rows(options.test, data, table) if options.test else (None, [])
    trials = hold_out(learner, data, options.seed) if test_rows is None else [Trial(learner, data, test_rows)]
    trials = [trial.prepared(setup.steps) for trial in fairly_judged(trials)]

    chosen = _choose(trials, plans, data, options, context)
    final = _final(chosen)
    plan = final.plan
    notes += _note_varied_choice(chosen)
    runs_once = plan.name == "distill" and not steps and _holds_out_little(trials[0], rows)
    if runs_once:
        # Distill learns from samples of a large table, so the few held-out rows would add nothing to a second run.
        assert plan.keep is not None
        chosen = [replace(final, plan=plan.at(max(round(plan.keep * len(rows)), rows.y.nunique())))]
    measures, measured = _measure(trials, chosen, plan, options.seed, context)

    context.progress("Reducing", 65, 100)
    reduced, kept = (_standing_for(rows, measured), None) if runs_once else plan.apply(rows, learner)
    if kept is None or steps:
        frame = generated_rows(table, reduced)
        if problem.set_aside:
            notes.append(
                Note(f"{'Prepared' if steps else 'Generated'} rows have no {some(map(quote, problem.set_aside))}.")
            )
    else:
        file_format = format_for(context.output or Path("reduced.csv")) if context.writes else None
        frame = selected_rows(table, data.X.index[kept], reduced.weight, file_format)

    def fit() -> Any:
        model = fit_to_reduction(clone(learner), rows, reduced)
        if setup.steps:
            model = setup.before(learner).assemble_around(model, fitted_steps, Schema.learn(data.X))
        if isinstance(model, TableEstimator):
            model.dialect_ = table.dialect
        return model

    settings = parsed_settings(options.settings, *(method.estimator for method in reducers_in(plan.name)))
    return ReduceResult(
        overview=overview_of_problem(file.name, table, problem, data.X.columns, notes),
        case="" if options.test else case_of(data),
        warnings=[finding.text for finding in suspected_leaks(problem)],
        learner=learner_name,
        method=ReducerUsed(plan.name, settings, options.seed, plan.keep),
        steps=steps,
        tried=final.scores,
        max_loss=options.max_loss,
        classes=kept_by_class(None if data.regression else data.y.value_counts(sort=False), reduced),
        measures=measures,
        rows_kept=len(frame),
        generated=kept is None,
        reduction=Reduction(rows, reduced, kept, frame, style_of(table.source, table.dialect), fit),
    )


def _check_rows(data: Dataset, options: Options) -> None:
    if len(data) < _FEWEST_ROWS:
        raise OrepanError(f"it has too few rows to hold any out. A reduction needs {_FEWEST_ROWS}.")
    if data.weight is not None and not options.test:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score it. Give --test FILE.")


def _plans(options: Options, learner: str, data: Dataset, n_rows: int, n_jobs: int | None) -> list[Plan]:
    """The reductions to choose from. `n_rows` are those after the steps."""
    if options.keep is not None and options.max_loss is not None:
        raise OrepanError("Give --keep or --max-loss, not both.")
    has_rare_class = not data.regression and np.bincount(data.target).min() < SMALL_CLASS * len(data)
    names: list[str] = (
        [options.method] if options.method else suitable_reducers(learner, data.regression, has_rare_class)
    )
    plans = [make_plan(name, options.settings, None, data.regression, options.seed, n_jobs) for name in names]
    for key in options.settings:
        if not any(applies(key, method) for plan in plans for method in reducers_in(plan.name)):
            raise OrepanError(f"There is no setting {quote(key)} in {some(names)}. See `orepan methods`.")
    plans[0].reducer.check_size(n_rows)
    if not plans[0].sized:
        if options.keep is not None or options.max_loss is not None:
            raise OrepanError(
                f"{plans[0].name} finds its own size. Leave out --keep and --max-loss, or add +summarize."
            )
        return plans

    keep = _USUAL_SHARE if options.keep is None else parse_keep(options.keep)
    if isinstance(keep, int):
        if not data.regression and keep < data.y.nunique():
            raise OrepanError(f"--keep {keep} is too few for {data.y.nunique()} classes. For a share, write {keep}%.")
        keep = min(keep / n_rows, 1.0)  # As a share, a count also suits the parts of the table that are measured.
    return [plan.at(keep) for plan in plans]


def _choose(trials: list[Trial], plans: list[Plan], data: Dataset, options: Options, context: Context) -> list[Choice]:
    """A choice for each trial, which its test rows take no part in."""
    max_loss = None if options.max_loss is None else options.max_loss / 100
    n_sizes = 1 if max_loss is None else len(usable_shares(data)) // 2 + 2
    step_done = stepper(stage(context.progress, 0, 20), "Choosing", len(trials) * len(plans) * n_sizes)
    return [choose(trial, plans, max_loss, options.seed, step_done) for trial in trials]


def _final(chosen: list[Choice]) -> Choice:
    """The largest size wins, and then the method that was chosen most often."""
    names = [choice.plan.name for choice in chosen]
    return max(chosen, key=lambda choice: (choice.plan.keep or 0, names.count(choice.plan.name)))


def _note_varied_choice(chosen: list[Choice]) -> list[Note]:
    varied = dict.fromkeys(f"{choice.plan.name} at {100 * (choice.plan.keep or 0):.3g}%" for choice in chosen)
    if len(varied) == 1:
        return []
    return [Note(f"For the scores, the method was chosen anew in each fold: {', '.join(varied)}.")]


def _measure(
    trials: list[Trial], chosen: list[Choice], plan: Plan, seed: int, context: Context
) -> tuple[Measures, Dataset]:
    """With the reduced rows of the first trial."""
    at_random = make_plan("randomsample", {}, None, trials[0].train.regression, seed, context.n_jobs)
    step_done = stepper(stage(context.progress, 20, 50), "Measuring", len(trials))
    reduced = []
    sampled = []
    for trial, choice in zip(trials, chosen, strict=True):
        reduced.append(trial.reduced(choice.plan))
        sampled.append(trial.reduced(at_random.at(len(reduced[-1].rows) / len(trial.train))))
        step_done()

    threads = n_threads(context.n_jobs)
    context.progress("Trying other sizes", 50, 100)
    curve = {at_random.name: size_curve(trials, at_random, sampled, seed, threads)}
    if plan.sized:
        known = reduced if all(choice.plan.name == plan.name for choice in chosen) else None
        curve = {plan.name: size_curve(trials, plan, known, seed, threads)} | curve
    return measures_of(trials, reduced, sampled, curve), reduced[0].rows


def _holds_out_little(trial: Trial, whole: Dataset) -> bool:
    """Few rows, no whole class, and not the latest rows."""
    train = trial.train
    return len(train) > _NEARLY_ALL * len(whole) and train.y.nunique() == whole.y.nunique() and whole.time is None


def _standing_for(whole: Dataset, reduced: Dataset) -> Dataset:
    """With weights that add up to the `whole` of each class."""
    assert reduced.weight is not None
    label = whole.classes.get_indexer(reduced.y)
    factor = np.bincount(whole.target, whole.weight)[label] / np.bincount(label, reduced.weight)[label]
    return replace(reduced, weight=factor * reduced.weight)
