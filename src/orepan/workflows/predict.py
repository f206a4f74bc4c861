"""Score a file with a saved model."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor

from orepan._files import at_home, refuse_to_overwrite, replacing
from orepan.errors import OrepanError
from orepan.io.options import ReadOptions
from orepan.io.passing import cells_as_given, style_of, with_columns
from orepan.io.source import Note
from orepan.io.streaming import appending, is_large, parts_of
from orepan.io.values import label
from orepan.io.writing import format_for, write_as
from orepan.prepare.chain import as_seen, innermost, needed_by
from orepan.reports.summaries import summarise_notes
from orepan.workflows.models import load
from orepan.workflows.new_rows import NewRows, note_unseen, open_for, read_new_rows, type_new_rows
from orepan.workflows.outputs import RUNS, check_writable, results_folder
from orepan.workflows.progress import Progress, silent

_MOST_NOTES = 40


def predict(
    model_path: Path, path: Path, output: Path | None, reading: ReadOptions, progress: Progress = silent
) -> dict[str, Any]:
    """Write the file's columns, then `prediction`, a class's `confidence` and an ensemble's `credibility`.

    Large text and Parquet tables pass through a part at a time.
    """
    started = time.perf_counter()
    model = load(model_path)
    path = at_home(path)
    if not hasattr(model, "predict"):
        raise OrepanError(f"{model_path.name} holds a preparation step, which predicts nothing. Name a model.")
    kind = "delimited" if output is None else format_for(output)
    check_writable(output.parent if output else RUNS)
    streams = is_large(path) and kind in ("delimited", "parquet")
    if output:
        refuse_to_overwrite(output, [model_path, path])

    counts = Counter[str]()
    n_rows = 0
    notes = dict[str, Note]()
    unseen = dict[str, dict[str, Any]]()
    with (
        results_folder(output and output.parent, path) as folder,
        replacing(output := output or folder / "predictions.csv") as (temporary,),
    ):
        whole = nullcontext(lambda frame, style: write_as(frame, output, temporary, style))
        with appending(output, temporary) if streams else whole as write:
            for rows in (
                _parts(model, path, reading, progress)
                if streams
                else [read_new_rows(path, needed_by(model), reading, model.dialect_)]
            ):
                added = answers_of(model, rows.table.frame)
                # Parts could be typed differently, so in a stream only the model's columns are.
                given = cells_as_given(rows.source, rows.table.frame, rows.table.lossy, kind == "delimited" or streams)
                if streams and kind == "parquet":
                    given = given.assign(
                        **{
                            c.name: rows.table.frame[c.name]
                            for c in needed_by(model).columns
                            if not c.nominal and c.name in given and c.name not in rows.table.lossy
                        }
                    )
                frame, columns, renamed = with_columns(given, added)
                write(frame, style_of(rows.source, rows.table.dialect))
                n_rows += len(frame)
                if not is_regressor(model):
                    counts.update({label(name): n for name, n in pd.Series(added["prediction"]).value_counts().items()})
                notes |= {str(note): note for note in rows.table.notes + renamed if len(notes) < _MOST_NOTES}
                for own in rows.unseen:
                    before = unseen.get(own["column"], {"cells": 0, "examples": []})
                    unseen[own["column"]] = own | {
                        "cells": before["cells"] + own["cells"],
                        "examples": (before["examples"] + own["examples"])[:3],
                    }
    return {
        "command": "predict",
        "file": path.name,
        "rows": n_rows,
        "target": model.target_name_,
        "added": columns,
        "predicted": dict(counts.most_common()),
        "unseen": list(unseen.values()),
        "notes": summarise_notes([*notes.values(), *map(note_unseen, unseen.values())], needed_by(model).names),
        "files": {"predictions": str(output)},
        "seconds": time.perf_counter() - started,
    }


def _parts(model: Any, path: Path, reading: ReadOptions, progress: Progress) -> Iterator[NewRows]:
    """What one part shows of the file's dialect holds for those after it."""
    dialect = model.dialect_
    for source, share in parts_of(path, reading, partial(open_for, needed_by(model))):
        yield (rows := type_new_rows(path, source, needed_by(model), reading, dialect))
        dialect = dialect | {
            key: value for key, value in rows.table.dialect.items() if key in ("decimal", "date_order")
        }
        progress("Predicting", round(100 * share), 100)


def answers_of(model: Any, X: pd.DataFrame) -> dict[str, Any]:
    answers = {"prediction": model.predict(X)}
    inner = innermost(model)
    if is_classifier(model) or hasattr(model, "memberships"):
        probabilities = model.predict_proba(X) if is_classifier(model) else model.memberships(X)
        answers["confidence"] = probabilities.max(axis=1).round(6)
    if hasattr(inner, "credibility") and inner.n_models > 1:
        answers["credibility"] = inner.credibility(as_seen(model, X)).round(6)
    return answers
