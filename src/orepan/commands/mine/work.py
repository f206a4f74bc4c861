"""Read, pose the problem, fit on all rows, score on unseen ones, and write."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from orepan.additive import ScorecardClassifier
from orepan.additive.base import MOST_CLASSES
from orepan.catalog.method import parsed_settings, settings_of
from orepan.catalog.model_files import write_to
from orepan.catalog.registry import build_learner, can_be_saved, find
from orepan.commands.mine.assessment import UNSEEN, Assessment, Saved, assess_by_folds, assess_on_file
from orepan.commands.mine.errors import measure_errors
from orepan.commands.mine.evidence import Evidence
from orepan.commands.mine.findings import findings_of
from orepan.commands.mine.overfitting import overfitting_of
from orepan.commands.mine.result import MineResult
from orepan.commands.mine.risk import with_honest_intervals
from orepan.commands.mine.rivals import Rivals, compared
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import ClassName, Learns
from orepan.commands.shared.outputs import (
    MODEL,
    REPORT,
    RUNS,
    SCORECARD,
    Writer,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.commands.shared.overview import MethodUsed, overview_of_problem
from orepan.commands.shared.preparation import Preparing
from orepan.commands.shared.scoring_file import read_test_rows
from orepan.commands.shared.setup import Setup, set_up
from orepan.data.card_section import CardSection
from orepan.data.classifier import Classifier, decision_of, gives_probabilities
from orepan.data.dataset import Dataset
from orepan.data.decision import CLASS_WEIGHT, Decision
from orepan.data.estimator import TableEstimator
from orepan.data.model import columns_used_by, sections_of
from orepan.data.sections import first_of
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_on
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.reading import Table, naming
from orepan.io.source import Note

ACCEPTS = ("output",)


class Options(Learns, kw_only=True, frozen=True):
    file: Input
    test: Input | None = None
    positive: ClassName | None = None
    miss_cost: float | None = None


def run(options: Options, context: Context) -> MineResult:
    started = time.perf_counter()
    file = options.file
    method = find(options.method_name)

    context.progress("Reading", 0, 1)
    table = file.load(options.read_options).without_cells()
    with naming(file.path):
        preparing = Preparing(options.steps, options.seed, context.n_jobs)
        setup = set_up(table, options.choices, preparing, has_test_file=options.test is not None)
    table = setup.table
    problem = setup.problem
    data = problem.data

    # Whatever can be refused is refused before the fit, which may be long.
    learner = build_learner(method, data.regression, options.settings, options.seed, context.n_jobs, len(data))
    asked = _asked_decision(options, learner, data)
    _tell_decision(learner, asked, data)
    with naming(file.path):
        steps = setup.changes(learner)
    has_rivals = options.method is None and len(data.classes) <= MOST_CLASSES
    names = {"report": REPORT, "model": MODEL} if can_be_saved(learner) else {"report": REPORT}
    names |= {"scorecard": SCORECARD} if has_rivals else {}
    if context.output:
        check_unnamed([context.output / name for name in names.values()], file.files)
    elif context.writes:
        check_writable(RUNS)
    test_rows, notes = read_test_rows(options.test, data, table) if options.test else (None, [])

    context.progress("Fitting", 0, 1)
    model = fit_on(setup.before(learner), data)
    decision = asked if options.miss_cost else replace(asked, costs=decision_of(model).costs)
    _equip(model, table, decision)
    saved = Saved.of(model, decision, options.miss_cost is not None, data)
    fitted = time.perf_counter()

    if options.test and test_rows:
        assessment = assess_on_file(saved, problem, test_rows, options.test.name, options.seed)
    elif data.weight is not None:  # A reduced table is no sample, so its own rows cannot score a model.
        assessment = Assessment(None, UNSEEN, [], [])
        notes.append(Note(f"The rows are weighted by {quote(WEIGHT_COLUMN)}."))
    else:
        with naming(file.path):
            assessment = assess_by_folds(saved, problem, options.seed, not options.time, context.progress)
        notes += _note_duplicates(data)
    trial = assessment.trial
    errors = measure_errors(model, data, trial.tested, trial.predictions, options.seed) if trial else None

    scorecard = None
    rivals = None
    if has_rivals:
        scorecard, rivals = _rivals(saved, setup, assessment, options.seed, context)
    notes += _notes_on_files(method.name, names, context)

    used = columns_used_by(model, list(data.X.columns))
    result = MineResult(
        overview=overview_of_problem(file.name, table, problem, used, notes),
        method=MethodUsed(method.name, parsed_settings(options.settings, learner), options.seed),
        steps=steps,
        score=assessment.score,
        ranking=assessment.ranking,
        errors=errors,
        positive=decision.positive,
        miss_cost=options.miss_cost,
        case=assessment.case,
        other_scores=assessment.others,
        comparison=rivals.comparison if rivals else None,
        used=used,
        importance=assessment.importance,
        sections=[with_honest_intervals(section, data) for section in sections_of(model, data.X)],
        card=None if scorecard is None else first_of(CardSection, sections_of(scorecard, data.X)),
        overfitting=overfitting_of(model, data, options.seed),
        read_and_fit_seconds=fitted - started,
        model=model,
        scorecard=scorecard,
        face=context.face,
    )
    held_out = {"model": trial.predictions} if trial and test_rows is None else {}
    held_out |= {"scorecard": rivals.of_scorecard} if held_out and rivals else {}
    miss_cost = result.ranking.miss_cost if result.ranking else 1.0
    evidence = Evidence.of(data, held_out, result.segments, decision.positive, miss_cost)
    result = replace(result, findings=findings_of(result, problem, saved), evidence=evidence)
    if not context.writes:
        return result

    context.answer(result)
    writers: dict[str, Writer] = {
        "report": text_writer(result.to_html()),
        "model": partial(write_to, model),
        "scorecard": partial(write_to, scorecard),
    }
    with results_folder(context.output, file.path) as folder:
        files = {role: folder / name for role, name in names.items()}
        write_files(files, writers)
    return replace(result, files=files)


def _tell_decision(learner: Any, asked: Decision, data: Dataset) -> None:
    """Some learners must know it as they are fitted."""
    if asked.costs and CLASS_WEIGHT.name in settings_of(learner):  # A tree may be pruned by its errors.
        learner.set_params(class_weight=dict.fromkeys(data.labels, 1.0) | dict(asked.costs))
    if isinstance(learner, ScorecardClassifier) and (learner.rising or learner.falling):
        learner.set_params(positive=asked.positive)


def _equip(model: Any, table: Table, decision: Decision) -> None:
    """With what it needs to score new files."""
    if isinstance(model, TableEstimator):
        model.dialect_ = table.dialect
    if isinstance(model, Classifier):
        model.decide(decision)


def _rivals(
    saved: Saved, setup: Setup, assessment: Assessment, seed: int, context: Context
) -> tuple[Any, Rivals | None]:
    """A scorecard on all rows, and how it and a boosted yardstick score beside the tree."""
    data = setup.problem.data
    card, yardstick = (
        setup.before(build_learner(find(name), data.regression, {}, seed, context.n_jobs), balanced=False)
        for name in ("scorecard", "boost")
    )
    context.progress("Fitting a scorecard", 0, 1)
    _equip(fit_on(card, data), setup.table, saved.decision)
    if assessment.trial is None:
        return card, None
    # A cost that came with the tree's own settings holds for all three.
    alike = replace(saved, has_own_cost=saved.decision.costs is not None)
    rivals = compared(alike, card, yardstick, data, assessment, seed, context.progress)
    measure_errors(card, data, assessment.trial.tested, rivals.of_scorecard, seed)
    return card, rivals


def _notes_on_files(method: str, names: dict[str, str], context: Context) -> list[Note]:
    notes = []
    if "model" not in names:
        notes.append(Note(f"The method {method} cannot be saved, so there is no model file."))
    if "scorecard" not in names and context.output and (context.output / SCORECARD).exists():
        notes.append(Note(f"{SCORECARD} in this folder is from an earlier run, and is left as it is."))
    return notes


def _asked_decision(options: Options, learner: Any, data: Dataset) -> Decision:
    option = "--positive" if options.miss_cost is None else "--miss-cost"
    if data.regression:
        if options.positive is not None or options.miss_cost is not None:
            raise OrepanError(f"{option} is for classes, but {quote(data.y.name)} holds numbers. See --task.")
        return Decision()
    if options.miss_cost is not None and not gives_probabilities(learner):
        raise OrepanError(f"{option} needs probabilities, and the method {options.method_name} gives none.")
    return Decision.of(data.y, data.weight).asked(data.classes, options.positive, options.miss_cost)


def _note_duplicates(data: Dataset) -> list[Note]:
    n_duplicates = len(data) - (data.units.max() + 1)
    if data.groups is not None or data.time is not None or not n_duplicates:
        return []
    return [Note(f"Found {count(n_duplicates, 'duplicate row')}. A row and its duplicates are held out together.")]
