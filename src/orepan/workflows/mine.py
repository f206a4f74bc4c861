"""From a file to a model, its honest score and its report."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orepan._files import replacing
from orepan.errors import count, quote
from orepan.evaluation.folds import make_folds, predict_held_out
from orepan.evaluation.leaks import likely_leaks
from orepan.evaluation.scores import score
from orepan.reports.findings import findings_of
from orepan.reports.html import render
from orepan.reports.summaries import summarise_model, summarise_notes, summarise_table
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, load_table, naming
from orepan.table.roles import Choices, Problem, assign_roles
from orepan.table.schema import WEIGHT_COLUMN
from orepan.table.source import Note
from orepan.workflows.models import write_to
from orepan.workflows.new_rows import read_test_rows
from orepan.workflows.outputs import MODEL, REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.progress import Progress, silent, stepper
from orepan.workflows.registry import find_method


@dataclass(frozen=True)
class Learning:
    """Which method to fit, and how. `settings` are as the user typed them."""

    method: str = "compact"
    settings: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0
    n_jobs: int | None = None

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
    started, method = time.perf_counter(), find_method(learning.method)
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    if output:
        check_unnamed([output / REPORT, output / MODEL], [path])
    else:
        check_writable(RUNS)
    with naming(path):
        problem = assign_roles(table, choices)

    progress("Fitting", 0, 1)
    weights = {} if problem.weight is None else {"sample_weight": problem.weight}
    model = learning.estimator(problem.regression).fit(problem.X, problem.y, **weights)
    model.habits_ = table.habits
    fitted = time.perf_counter()
    if test:
        result, notes = _score_on_file(model, problem, table, test)
    elif weights:
        result, notes = None, [Note(f"The rows are weighted by {quote(WEIGHT_COLUMN)}.")]
    else:
        result, notes = _cross_validate(model, problem, learning.seed, progress)

    summary = {
        "command": "mine",
        "file": path.name,
        **summarise_table(table, problem),
        "method": {"name": method.name, "settings": _changed_settings(model, learning), "seed": learning.seed},
        "score": result,
        "leaks": likely_leaks(problem.X, problem.y, learning.seed),
        **summarise_model(model),
        "notes": summarise_notes(table.notes + problem.notes + notes, [*problem.X.columns, problem.y.name]),
    }
    summary["findings"] = findings_of(summary)
    with results_folder(output, path) as folder, replacing(folder / REPORT, folder / MODEL) as (report, stored):
        report.write_text(render("mine.html", summary), encoding="utf-8")
        write_to(model, stored)
    return summary | {
        "files": {"report": str(folder / REPORT), "model": str(folder / MODEL)},
        "read_and_fit_seconds": fitted - started,
        "seconds": time.perf_counter() - started,
    }


def _changed_settings(model: Any, learning: Learning) -> dict[str, Any]:
    given = {key.strip().lower().replace("-", "_") for key in learning.settings}
    return {key: value for key, value in model.get_params().items() if key in given}


def _cross_validate(model: Any, problem: Problem, seed: int, progress: Progress) -> tuple[dict[str, Any], list[Note]]:
    folds = make_folds(problem.X, problem.y, seed)
    predicted = predict_held_out(model, problem.X, problem.y, folds, stepper(progress, "Scoring", folds.count))
    result = score(problem.y, predicted, problem.y, folds.n_independent)
    copies = len(problem.y) - folds.n_independent
    note = Note(f"Found {count(copies, 'copy', 'copies')} of other rows. A row and its copies are held out together.")
    return result | {"source": f"{folds.count}-fold cross-validation"}, [note] if copies else []


def _score_on_file(model: Any, problem: Problem, table: Table, path: Path) -> tuple[dict[str, Any], list[Note]]:
    X, y, notes = read_test_rows(path, problem, table)
    result = score(y, model.predict(X), problem.y, weight=problem.weight) | {"source": f"the file {path.name}"}
    return result, notes
