"""From a file to a model, its honest score and its report."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orepan._files import replacing
from orepan.errors import count, quote
from orepan.evaluation.folds import make_folds, predict_held_out
from orepan.evaluation.leaks import likely_leaks
from orepan.evaluation.scores import score
from orepan.prepare.chain import as_seen
from orepan.reports.findings import findings_of
from orepan.reports.html import render
from orepan.reports.network_pictures import pictures_of_network
from orepan.reports.networks import summarise_network
from orepan.reports.overfitting import draw_overfitting
from orepan.reports.summaries import summarise_model, summarise_notes, summarise_table
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, load_table, naming
from orepan.table.roles import Choices, Problem
from orepan.table.schema import WEIGHT_COLUMN
from orepan.table.source import Note
from orepan.trees.base import BaseTree
from orepan.trees.overfitting import overfitting_curve
from orepan.workflows.bench import Preparing
from orepan.workflows.models import write_to
from orepan.workflows.new_rows import read_test_rows
from orepan.workflows.outputs import MODEL, REPORT, RUNS, check_unnamed, check_writable, results_folder
from orepan.workflows.problems import set_up
from orepan.workflows.progress import Progress, silent, stepper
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
    started, method = time.perf_counter(), find_method(learning.method)
    progress("Reading", 0, 1)
    table = load_table(path, reading)
    with naming(path):
        setup = set_up(table, choices, Preparing(learning.steps, learning.seed, learning.n_jobs), test)
        table, problem, steps = setup.table, setup.problem, setup.changes()
    learner = learning.estimator(problem.regression)
    savable = type(learner) in model_kinds().values()
    if output:
        check_unnamed([output / REPORT, output / MODEL] if savable else [output / REPORT], [path])
    else:
        check_writable(RUNS)

    progress("Fitting", 0, 1)
    weights = {} if problem.weight is None else {"sample_weight": problem.weight}
    model = setup.before(learner).fit(problem.X, problem.y, **weights)
    inner, seen = getattr(model, "learner_", model), as_seen(model, problem.X)
    fitted = time.perf_counter()
    if test:
        result, notes = _score_on_file(model, problem, table, test)
    elif weights:
        result, notes = None, [Note(f"The rows are weighted by {quote(WEIGHT_COLUMN)}.")]
    else:
        result, notes = _cross_validate(model, problem, learning.seed, progress)

    if not savable:
        notes.append(Note(f"The method {method.name} cannot be saved, so there is no model file."))
    summary = {
        "command": "mine",
        "file": path.name,
        **summarise_table(table, problem),
        "method": {"name": method.name, "settings": parsed_settings(learning.settings, inner), "seed": learning.seed},
        "steps": steps,
        "score": result,
        "leaks": likely_leaks(problem.X, problem.y, learning.seed),
        **summarise_model(inner, list(seen.columns)),
        **summarise_network(inner, seen),
        "overfitting": _overfitting(model, problem, learning.seed),
        "notes": summarise_notes(table.notes + problem.notes + notes, [*problem.X.columns, problem.y.name]),
    }
    summary["findings"] = findings_of(summary)
    pictures = pictures_of_network(summary["network"]) if "network" in summary else {}
    pictures["overfitting"] = summary["overfitting"] and draw_overfitting(summary)
    page = render("mine.html", summary | {"pictures": pictures})
    with results_folder(output, path) as folder:
        files = {"report": folder / REPORT} | ({"model": folder / MODEL} if savable else {})
        with replacing(*files.values()) as (report, *stored):
            report.write_text(page, encoding="utf-8")
            for temporary in stored:
                model.habits_ = table.habits
                write_to(model, temporary)
    return summary | {
        "files": {role: str(file) for role, file in files.items()},
        "read_and_fit_seconds": fitted - started,
        "seconds": time.perf_counter() - started,
    }


def _overfitting(model: Any, problem: Problem, seed: int) -> dict[str, list[float]] | None:
    if not isinstance(model, BaseTree) or problem.weight is not None:
        return None
    folds = make_folds(problem.X, problem.y, seed, count=5)
    tests = [folds.of_row == fold for fold in range(folds.count if len(problem.y) <= _ROWS_FOR_ONE_FOLD else 1)]
    curve = overfitting_curve(model, problem.X, problem.y, tests)
    return curve if len(curve["leaves"]) > 1 else None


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
