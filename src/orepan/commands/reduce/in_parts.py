"""Reduce Parquet files that may not fit in memory, and measure that on a sample."""

from dataclasses import replace
from functools import partial
from typing import Any

from orepan._threads import n_threads
from orepan.catalog.reducers import fit_to_reduction, make_plan, usual_in_parts
from orepan.commands.reduce.folder import reduce_folder
from orepan.commands.reduce.measures import kept_by_class, measures_of
from orepan.commands.reduce.options import Options, learner_for
from orepan.commands.reduce.output_rows import generated_rows
from orepan.commands.reduce.result import ALL_ROWS, ReduceResult, ReducerUsed, Reduction
from orepan.commands.reduce.trials import Trial, fairly_judged
from orepan.commands.shared.context import Context
from orepan.commands.shared.leaks import suspected_leaks
from orepan.commands.shared.overview import note_lines, overview_of_problem
from orepan.errors import OrepanError
from orepan.evaluation.splitters import case_of
from orepan.io.options import ReadOptions
from orepan.io.source import Note
from orepan.parallel import workers
from orepan.screening.problem import Problem


def reduce_in_parts(options: Options, context: Context) -> ReduceResult:
    wanted = (options.method or "").strip().lower()
    needs_memory = options.test, options.max_loss is not None, options.settings, options.steps, options.time
    if (
        wanted not in ("", "curate", "distill", "summarize")
        or any(needs_memory)
        or options.read_options != ReadOptions()
    ):
        raise OrepanError(
            "Parquet files are reduced in parts by summarize, distill or curate, without --test, --max-loss, --set, "
            "--step, --time or reading options. Summarize them first, and use those on the result."
        )

    def method_for(problem: Problem) -> tuple[str, Any]:
        data = problem.data
        name, learner = learner_for(data, options, context)
        return make_plan(wanted or usual_in_parts(name, data.regression), {}, None, data.regression, 0, 1).name, learner

    threads = n_threads(context.n_jobs)
    with workers(context.scheduler, context.n_jobs) as pool:
        found = reduce_folder(
            options.file.path, options.choices, options.keep, method_for, options.seed, pool, threads, context.progress
        )

    context.progress("Measuring", 0, 1)
    problem = found.problem
    name, learner = learner_for(problem.data, options, context)
    method, _ = method_for(problem)
    (trial,) = fairly_judged([Trial(learner, found.sample, found.test)])
    at_random = make_plan("randomsample", {}, len(found.measured), problem.data.regression, options.seed, 1)
    measures = measures_of([trial], [trial.outcome(found.measured)], [trial.reduced(at_random)], {})

    saw_all = len(problem.data) == found.n_rows
    notes = (
        problem.notes
        if saw_all
        else [*problem.notes, Note("The distinct and missing cells are counted in the sample.")]
    )
    overview = overview_of_problem(options.file.name, found.table, problem)
    table = generated_rows(found.table, found.reduced)
    fit = partial(fit_to_reduction, learner, found.sample, found.reduced)
    return ReduceResult(
        overview=replace(overview, rows=found.n_rows, rows_read=found.n_read, notes=note_lines(notes, ())),
        case=case_of(problem.data),
        warnings=[finding.text for finding in suspected_leaks(problem)],
        learner=name,
        method=ReducerUsed(method, {}, options.seed, len(found.reduced) / found.n_rows),
        whole=ALL_ROWS if saw_all else f"a sample of {len(found.sample):,} rows",
        classes=kept_by_class(found.class_rows, found.reduced),
        measures=measures,
        rows_kept=len(table),
        generated=method != "curate",
        reduction=Reduction(found.sample, found.reduced, None, table, {}, fit),
    )
