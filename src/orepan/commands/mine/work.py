"""Read, pose the problem, fit on all rows, score on unseen ones, and write."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from orepan.catalog.method import parsed_settings, settings_of
from orepan.catalog.model_files import write_to
from orepan.catalog.registry import build_learner, can_be_saved, find
from orepan.commands.mine.assessment import UNSEEN, Assessment, Saved, assess_by_folds, assess_on_file
from orepan.commands.mine.findings import findings_of
from orepan.commands.mine.overfitting import overfitting_of
from orepan.commands.mine.result import MineResult
from orepan.commands.mine.risk import with_honest_intervals
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.new_rows import read_test_rows
from orepan.commands.shared.options import ClassName, Learns
from orepan.commands.shared.outputs import (
    MODEL,
    REPORT,
    RUNS,
    Writer,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.commands.shared.overview import MethodUsed, overview_of_problem
from orepan.commands.shared.preparation import Preparing
from orepan.commands.shared.setup import set_up
from orepan.data.classifier import Classifier, decision_of, gives_probabilities
from orepan.data.dataset import Dataset
from orepan.data.decision import CLASS_WEIGHT, Decision
from orepan.data.estimator import TableEstimator
from orepan.data.model import columns_used_by, sections_of
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_on
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.reading import naming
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
    method = find(options.method)

    context.progress("Reading", 0, 1)
    table = file.load(options.read_options)
    with naming(file.path):
        preparing = Preparing(options.steps, options.seed, context.n_jobs)
        setup = set_up(table, options.choices, preparing, has_test_file=options.test is not None)
    table = setup.table
    problem = setup.problem
    data = problem.data

    # Whatever can be refused is refused before the fit, which may be long.
    learner = build_learner(method, data.regression, options.settings, options.seed, context.n_jobs, len(data))
    asked = _asked_decision(options, learner, data)
    if asked.costs and CLASS_WEIGHT.name in settings_of(learner):
        # A tree that is pruned by its errors must know the costs as it grows.
        learner.set_params(class_weight=dict.fromkeys(data.labels, 1.0) | dict(asked.costs))
    with naming(file.path):
        steps = setup.changes(learner)
    names = {"report": REPORT, "model": MODEL} if can_be_saved(learner) else {"report": REPORT}
    if context.output:
        check_unnamed([context.output / name for name in names.values()], file.files)
    elif context.writes:
        check_writable(RUNS)
    test_rows, notes = read_test_rows(options.test, data, table) if options.test else (None, [])

    context.progress("Fitting", 0, 1)
    model = fit_on(setup.before(learner), data)
    if isinstance(model, TableEstimator):
        model.dialect_ = table.dialect
    decision = asked if options.miss_cost else replace(asked, costs=decision_of(model).costs)
    if isinstance(model, Classifier):
        model.decide(decision)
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
    if "model" not in names:
        notes.append(Note(f"The method {method.name} cannot be saved, so there is no model file."))

    used = columns_used_by(model, list(data.X.columns))
    result = MineResult(
        overview=overview_of_problem(file.name, table, problem, used, notes),
        method=MethodUsed(method.name, parsed_settings(options.settings, learner), options.seed),
        steps=steps,
        score=assessment.score,
        ranking=assessment.ranking,
        positive=decision.positive,
        miss_cost=options.miss_cost,
        case=assessment.case,
        other_scores=assessment.others,
        used=used,
        importance=assessment.importance,
        sections=[with_honest_intervals(section, data) for section in sections_of(model, data.X)],
        overfitting=overfitting_of(model, data, options.seed),
        read_and_fit_seconds=fitted - started,
        model=model,
        face=context.face,
    )
    result = replace(result, findings=findings_of(result, problem, saved))
    if not context.writes:
        return result

    writers: dict[str, Writer] = {"report": text_writer(result.to_html()), "model": partial(write_to, model)}
    with results_folder(context.output, file.path) as folder:
        files = {role: folder / name for role, name in names.items()}
        write_files(files, writers)
    return replace(result, files=files)


def _asked_decision(options: Options, learner: Any, data: Dataset) -> Decision:
    option = "--positive" if options.miss_cost is None else "--miss-cost"
    if data.regression:
        if options.positive is not None or options.miss_cost is not None:
            raise OrepanError(f"{option} is for classes, but {quote(data.y.name)} holds numbers. See --task.")
        return Decision()
    if options.miss_cost is not None and not gives_probabilities(learner):
        raise OrepanError(f"{option} needs probabilities, and the method {options.method} gives none.")
    return Decision.of(data.y, data.weight).asked(data.classes, options.positive, options.miss_cost)


def _note_duplicates(data: Dataset) -> list[Note]:
    n_copies = len(data) - (data.units.max() + 1)
    if data.groups is not None or data.time is not None or not n_copies:
        return []
    copies = count(n_copies, "copy", "copies")
    return [Note(f"Found {copies} of other rows. A row and its copies are held out together.")]
