"""Score a file with a saved model."""

import time
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from orepan._files import refuse_to_overwrite, replacing
from orepan.reports.summaries import summarise_notes
from orepan.table.options import ReadOptions
from orepan.table.passing import cells_as_given, style_of
from orepan.table.source import Note
from orepan.table.text import fold, label
from orepan.table.writing import format_for, write_as
from orepan.workflows.models import load
from orepan.workflows.new_rows import read_new_rows
from orepan.workflows.outputs import RUNS, check_writable, results_folder


def predict(model_path: Path, path: Path, output: Path | None, reading: ReadOptions) -> dict[str, Any]:
    """Write the file's columns, then `prediction`, a class's `confidence` and an ensemble's `credibility`."""
    started = time.perf_counter()
    model = load(model_path)
    as_text = output is None or format_for(output) == "delimited"
    check_writable(output.parent if output else RUNS)
    rows = read_new_rows(path, model.schema_, reading, model.habits_)
    if output:
        refuse_to_overwrite(output, [model_path, path])

    predicted = pd.Series(model.predict(rows.table.frame))
    added = {"prediction": predicted}
    if is_classifier(model):
        added["confidence"] = pd.Series(model.predict_proba(rows.table.frame).max(axis=1).round(6))
    if hasattr(inner := getattr(model, "estimator_", model), "credibility") and inner.n_models > 1:
        added["credibility"] = pd.Series(inner.credibility(rows.table.frame).round(6))
    frame, notes = cells_as_given(rows.source, rows.table.frame, rows.table.lossy, as_text), rows.notes
    columns = {}
    for role, values in added.items():
        columns[role] = name = _free_name(role, frame.columns)
        if name != role:
            notes.append(Note(f"The file has a column '{role}', so the new one is '{name}'."))
        frame = pd.concat([frame, values.rename(name)], axis=1)

    with results_folder(output and output.parent, path) as folder:
        output = output or folder / "predictions.csv"
        with replacing(output) as (temporary,):
            write_as(frame, output, temporary, style_of(rows.source, rows.table.habits))
    counts = predicted.value_counts() if is_classifier(model) else {}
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


def _free_name(wanted: str, names: pd.Index) -> str:
    taken, name, number = set(map(fold, names)), wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name
