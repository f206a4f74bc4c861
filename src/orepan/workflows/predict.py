"""Score a file with a saved model."""

import time
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor

from orepan._files import refuse_to_overwrite, replacing
from orepan.errors import OrepanError
from orepan.prepare.chain import as_seen, innermost
from orepan.reports.summaries import summarise_notes
from orepan.table.options import ReadOptions
from orepan.table.passing import cells_as_given, style_of, with_columns
from orepan.table.text import label
from orepan.table.writing import format_for, write_as
from orepan.workflows.models import load
from orepan.workflows.new_rows import read_new_rows
from orepan.workflows.outputs import RUNS, check_writable, results_folder


def predict(model_path: Path, path: Path, output: Path | None, reading: ReadOptions) -> dict[str, Any]:
    """Write the file's columns, then `prediction`, a class's `confidence` and an ensemble's `credibility`."""
    started = time.perf_counter()
    model = load(model_path)
    if not hasattr(model, "predict"):
        raise OrepanError(f"{model_path.name} holds a preparation step, which predicts nothing. Name a model.")
    as_text = output is None or format_for(output) == "delimited"
    check_writable(output.parent if output else RUNS)
    rows = read_new_rows(path, model.schema_, reading, model.habits_)
    if output:
        refuse_to_overwrite(output, [model_path, path])

    added = answers_of(model, rows.table.frame)
    given = cells_as_given(rows.source, rows.table.frame, rows.table.lossy, as_text)
    frame, columns, notes = with_columns(given, added)
    predicted, notes = pd.Series(added["prediction"]), rows.notes + notes

    with results_folder(output and output.parent, path) as folder:
        output = output or folder / "predictions.csv"
        with replacing(output) as (temporary,):
            write_as(frame, output, temporary, style_of(rows.source, rows.table.habits))
    counts = {} if is_regressor(model) else predicted.value_counts()
    return {
        "command": "predict",
        "file": path.name,
        "rows": len(frame),
        "target": model.target_name_,
        "columns": columns,
        "predicted": {label(name): int(n) for name, n in counts.items()},
        "unseen": rows.unseen,
        "notes": summarise_notes(notes, model.schema_.names),
        "files": {"predictions": str(output)},
        "seconds": time.perf_counter() - started,
    }


def answers_of(model: Any, X: pd.DataFrame) -> dict[str, Any]:
    answers, inner = {"prediction": model.predict(X)}, innermost(model)
    if is_classifier(model) or hasattr(model, "memberships"):
        chances = model.predict_proba(X) if is_classifier(model) else model.memberships(X)
        answers["confidence"] = chances.max(axis=1).round(6)
    if hasattr(inner, "credibility") and inner.n_models > 1:
        answers["credibility"] = inner.credibility(as_seen(model, X)).round(6)
    return answers
