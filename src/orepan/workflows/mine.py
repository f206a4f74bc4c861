"""From a file to a model, its honest score and its report."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from orepan._files import replacing
from orepan.data.dataset import Dataset
from orepan.data.roles import Choices
from orepan.evaluation.fitting import fit_on
from orepan.evaluation.splitters import default_splitter, one_part, stratified_folds
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.reading import load_table, naming
from orepan.io.source import Note
from orepan.prepare.chain import as_seen, columns_used
from orepan.reports.findings import findings_of
from orepan.reports.html import render
from orepan.reports.network_pictures import pictures_of_network
from orepan.reports.networks import summarise_network
from orepan.reports.overfitting import draw_overfitting
from orepan.reports.summaries import summarise_model, summarise_notes, summarise_problem
from orepan.trees.base import BaseTree
from orepan.trees.inspection.overfitting import overfitting_curve
from orepan.workflows.assessing import UNSEEN, Assessment, assess_by_folds, assess_on_file
from orepan.workflows.bench import Preparing
from orepan.workflows.models import write_to
from orepan.workflows.new_rows import read_test_rows
from orepan.workflows.outputs import MODEL, REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.problems import set_up
from orepan.workflows.progress import Progress, silent
from orepan.workflows.registry import find_method, model_kinds, parsed_settings

_ROWS_FOR_ONE_FOLD = 20_000


@dataclass(frozen=True)
class Learning:
    """Which method to fit, and how. `settings` are as the user typed them."""

    method: str = "compact"
    settings: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    n_jobs: int | None = None
    steps: Sequence[str] = ()

    def estimator(self, regression: bool) -> Any:
        return find_method(self.method).build(regression, self.settings, self.seed, self.n_jobs)


def mine(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    learning: Learning,
    test: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Fit on all rows, and score by cross-validation or on the file `test`."""
    started = time.perf_counter()
    method = find_method(learning.method)
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    with naming(path):
        setup = set_up(table, choices, Preparing(learning.steps, learning.seed, learning.n_jobs), test)
        table = setup.table
        problem = setup.problem
        steps = setup.changes()
    data = problem.data
    learner = learning.estimator(data.regression)
    savable = type(learner) in model_kinds().values()
    if output:
        check_unnamed([output / REPORT, output / MODEL] if savable else [output / REPORT], [path])
    else:
        check_writable(RUNS)

    test_rows, notes = read_test_rows(test, data, table) if test else (None, [])

    progress("Fitting", 0, 1)
    model = fit_on(setup.before(learner), data)
    model.dialect_ = table.dialect
    inner = getattr(model, "learner_", model)
    fitted = time.perf_counter()
    if test and test_rows:
        assessment = assess_on_file(model, problem, test_rows, test.name, learning.seed)
    elif data.weight is not None:
        assessment = Assessment(None, UNSEEN, [], [])
        notes.append(Note(f"The rows are weighted by {quote(WEIGHT_COLUMN)}."))
    else:
        with naming(path):
            assessment = assess_by_folds(model, problem, learning.seed, not choices.time, progress)
        notes += _note_duplicates(data)

    if not savable:
        notes.append(Note(f"The method {method.name} cannot be saved, so there is no model file."))
    used = columns_used(model, list(data.X.columns))
    summary = {
        "command": "mine",
        "file": path.name,
        **summarise_problem(table, problem),
        "method": {"name": method.name, "settings": parsed_settings(learning.settings, inner), "seed": learning.seed},
        "steps": steps,
        "score": assessment.score and asdict(assessment.score),
        "case": assessment.case,
        "other_scores": list(map(asdict, assessment.others)),
        "used": used,
        "importance": list(map(asdict, assessment.importance)),
        **summarise_model(inner),
        **summarise_network(inner, as_seen(model, data.X)),
        "overfitting": _overfitting(model, data, learning.seed),
        "notes": summarise_notes(table.notes + problem.notes + notes, [*used, data.y.name]),
    }
    summary["findings"] = findings_of(summary, problem)
    pictures = pictures_of_network(summary["network"]) if "network" in summary else {}
    pictures["overfitting"] = summary["overfitting"] and draw_overfitting(summary)
    page = render("mine.html", summary | {"pictures": pictures})
    with results_folder(output, path) as folder:
        files = {"report": folder / REPORT} | ({"model": folder / MODEL} if savable else {})
        with replacing(*files.values()) as (report, *stored):
            report.write_text(page, encoding="utf-8")
            for temporary in stored:
                write_to(model, temporary)
    return summary | {
        "files": {role: str(file) for role, file in files.items()},
        "read_and_fit_seconds": fitted - started,
        "seconds": time.perf_counter() - started,
    }


def _overfitting(model: Any, data: Dataset, seed: int) -> dict[str, list[float]] | None:
    if not isinstance(model, BaseTree) or data.weight is not None:
        return None
    splitter = stratified_folds(data, 5, seed) if data.time is None else default_splitter(data, seed)
    if len(data) > _ROWS_FOR_ONE_FOLD:
        splitter = one_part(data, 5, seed)
    curve = overfitting_curve(model, data, splitter)
    return curve if len(curve["leaves"]) > 1 else None


def _note_duplicates(data: Dataset) -> list[Note]:
    n_copies = len(data) - (data.units.max() + 1)
    if data.groups is not None or data.time is not None or not n_copies:
        return []
    return [
        Note(f"Found {count(n_copies, 'copy', 'copies')} of other rows. A row and its copies are held out together.")
    ]
