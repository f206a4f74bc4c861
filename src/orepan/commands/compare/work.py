"""Pose each table's problem, run the candidates on shared splits, rank them, and write."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from orepan.commands.compare.candidates import Grid, candidates_of
from orepan.commands.compare.findings import findings_of
from orepan.commands.compare.ranking import MEASURES, on_table, over_tables, ranked, recommended, sweeps_of
from orepan.commands.compare.resampling import ROWS_FOR_ONE_REPEAT, USUAL_FOLDS, Resampling
from orepan.commands.compare.result import ComparedTable, CompareResult
from orepan.commands.compare.running import Outcome, run_all
from orepan.commands.compare.splits import Task
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.leaks import suspected_leaks
from orepan.commands.shared.options import Inputs, Seeded, Settings, Text, Texts
from orepan.commands.shared.outputs import (
    REPORT,
    RUNS,
    check_unnamed,
    check_writable,
    results_folder,
    text_writer,
    write_files,
)
from orepan.commands.shared.overview import Overview, overview_of_problem
from orepan.commands.shared.preparation import Preparing
from orepan.commands.shared.progress import stepper
from orepan.commands.shared.setup import set_up
from orepan.data.decision import has_rare_class
from orepan.data.roles import named_column
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.reading import naming
from orepan.io.source import Note
from orepan.io.writing import write_as
from orepan.parallel import Failure
from orepan.rendering.html import is_report

ACCEPTS = ("output", "scheduler")
FINISHED = "finished.sqlite"
RESULTS = "results.csv"


class Options(Seeded, kw_only=True, frozen=True):
    files: Inputs
    methods: Texts = Texts()
    settings: Settings = msgspec.field(default_factory=Settings)
    sweep: Settings = msgspec.field(default_factory=Settings)
    preparations: Texts = Texts()
    reducers: Texts = Texts()
    folds: int = USUAL_FOLDS
    repeats: int | None = None
    hold_out: float | None = None
    steps: Texts = Texts()  # before every candidate
    table_steps: dict[str, Texts] = msgspec.field(default_factory=dict)  # before those, on the table with that name
    measure: Text | None = None


@dataclass(frozen=True, eq=False)
class _PosedTable:
    overview: Overview
    warnings: list[str]
    task: Task
    steps: list[Any]


def run(options: Options, context: Context) -> CompareResult:
    """Finished work is kept in the output, or else beside the numbered folders, and is not done again."""
    output = context.output
    posed = _pose_all(options, context)
    task = _shared_task(posed)
    regression = task == "regression"
    measure = (options.measure or "").lower().replace("-", "_")
    if measure and measure not in MEASURES[task]:
        raise OrepanError(f"The measure must be {' or '.join(MEASURES[task])}, not {quote(measure)}.")
    grid = Grid(options.methods, options.settings, options.sweep, options.preparations, options.reducers)
    candidates = candidates_of(grid, regression)
    pipelines = [
        [candidate.pipeline(table.steps, regression, len(table.task.data), options.seed) for candidate in candidates]
        for table in posed
    ]
    inputs = [path for file in options.files for path in file.files]
    if output:
        check_unnamed([output / REPORT], inputs)
        check_unnamed([output / RESULTS], inputs, named=is_report(output / REPORT, "compare"))
    elif context.writes:
        check_writable(RUNS)

    store = (output or RUNS) / FINISHED if context.writes else None
    outcomes, n_resumed = run_all([table.task for table in posed], pipelines, store, context)

    measure = measure or _usual_measure(posed, outcomes)
    names = [candidate.name() for candidate in candidates]
    tables = [_compared(table, names, own, measure) for table, own in zip(posed, outcomes, strict=True)]
    overall = [
        over_tables(candidate, [table.results[k] for table in tables], measure)
        for k, candidate in enumerate(candidates)
    ]
    in_order, friedman = ranked(overall)
    baseline = float(np.mean([table.measure_baseline or 0.0 for table in tables]))
    pick = recommended(in_order, tables[0].results if len(tables) == 1 else [], measure, baseline)
    result = CompareResult(
        measure=measure,
        seed=options.seed,
        tables=tables,
        candidates=in_order + [own for own in overall if own.score is None],
        friedman=friedman,
        sweeps=sweeps_of(overall),
        best=in_order[0].name if in_order else None,
        recommended=pick.name if pick else None,
        resumed=n_resumed,
        splits=_every_split(posed, names, outcomes),
        face=context.face,
    )
    result = replace(result, findings=findings_of(result))
    if not context.writes:
        return result

    page = result.to_html()
    with results_folder(output, options.files[0].path if len(posed) == 1 else Path("compare")) as folder:
        files = {"report": folder / REPORT, "results": folder / RESULTS}
        write_results = partial(write_as, result.splits, files["results"], style={})
        write_files(files, {"report": text_writer(page), "results": write_results})
    return replace(result, files=files)


def _pose_all(options: Options, context: Context) -> list[_PosedTable]:
    files = options.files
    names = [file.name for file in files]
    if not files or len({file.path.resolve() for file in files}) < len(files):
        raise OrepanError("Name one table or more, and each of them once.")
    for name in options.table_steps.keys() - names:
        raise OrepanError(f"table_steps names {quote(name)}, which is not one of the files.")
    step_done = stepper(context.progress, "Reading", len(files))
    posed = []
    for file in files:
        with_folder = str(Path(*file.path.absolute().parts[-2:]))
        posed.append(_pose(file, file.name if names.count(file.name) == 1 else with_folder, options))
        step_done()
    return posed


def _pose(file: Input, name: str, options: Options) -> _PosedTable:
    table = file.load(options.read_options).without_cells()
    with naming(file.path):
        if WEIGHT_COLUMN in table.frame:
            raise OrepanError(
                f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score a model. Use --reducer on the full table."
            )
        steps = [*options.table_steps.get(file.name, ()), *options.steps]
        setup = set_up(table, options.choices, Preparing(steps, options.seed, 1))
        data = setup.problem.data
        resampling = Resampling(options.folds, options.repeats, options.hold_out, options.seed)
        splitter = resampling.splitter(data, named_column(options.time, setup.table) is not None)
    notes = []
    if len(splitter.fold) == 1 and not options.repeats and len(data) > ROWS_FOR_ONE_REPEAT and data.time is None:
        notes.append(Note("The table is large, so it is split into folds once (--repeats)."))
    overview = overview_of_problem(name, setup.table, setup.problem, more_notes=notes)
    warnings = [finding.text for finding in suspected_leaks(setup.problem)]
    return _PosedTable(overview, warnings, Task(data, splitter), setup.steps)


def _shared_task(posed: list[_PosedTable]) -> str:
    example = {table.overview.task: table.overview.file for table in posed}
    if len(example) > 1:
        raise OrepanError(
            f"{example['regression']} has a target of numbers, and {example['classification']} one of classes. "
            "Compare them apart."
        )
    return posed[0].overview.task


def _usual_measure(posed: list[_PosedTable], outcomes: list[list[Outcome]]) -> str:
    """Where a class is rare, accuracy cannot tell a model from one that never finds it."""
    if posed[0].task.data.regression:
        return "r_squared"
    if not all(has_rare_class(np.bincount(table.task.data.target)) for table in posed):
        return "accuracy"
    finished = [outcome for table in outcomes for outcome in table if not isinstance(outcome, Failure)]
    all_rank = all(any(split.auc is not None for split in splits) for splits in finished)
    return "auc" if all_rank else "balanced_accuracy"


def _compared(table: _PosedTable, names: list[str], outcomes: list[Outcome], measure: str) -> ComparedTable:
    splitter = table.task.splitter
    results, baseline = on_table(names, outcomes, table.overview.task, measure, splitter.overlap)
    by_chance = {"auc": 0.5, "balanced_accuracy": 1 / max(len(table.task.data.classes), 1)}
    return ComparedTable(
        overview=table.overview,
        design=splitter.description,
        warnings=table.warnings,
        overlap=splitter.overlap,
        results=results,
        baseline=baseline,
        measure_baseline=by_chance.get(measure, baseline),
    )


def _every_split(posed: list[_PosedTable], names: list[str], outcomes: list[list[Outcome]]) -> pd.DataFrame:
    rows = []
    for table, by_candidate in zip(posed, outcomes, strict=True):
        splitter = table.task.splitter
        n_folds = splitter.get_n_splits() // len(splitter.fold)
        for name, outcome in zip(names, by_candidate, strict=True):
            for number, split in enumerate([] if isinstance(outcome, Failure) else outcome):
                repeat, fold = divmod(number, n_folds)
                where = {"table": table.overview.file, "candidate": name, "repeat": repeat + 1, "fold": fold + 1}
                rows.append(where | asdict(split))
    return pd.DataFrame(rows).loc[:, :"predict_seconds"].dropna(axis=1, how="all")
