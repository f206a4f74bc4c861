"""Say why one row gets its answer."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from orepan.errors import OrepanError
from orepan.formatting import rounded
from orepan.io.options import ReadOptions
from orepan.io.source import TEXT, Cells, Source
from orepan.io.values import label
from orepan.prepare.chain import as_seen, innermost, needed_by
from orepan.reports.summaries import summarise_notes
from orepan.workflows.models import load
from orepan.workflows.new_rows import read_new_rows, type_new_rows
from orepan.workflows.predict import answers_of


def explain(model_path: Path, path: Path, reading: ReadOptions, row: int = 1) -> dict[str, Any]:
    """Data rows count from 1."""
    model = load(model_path)
    if not hasattr(inner := innermost(model), "explain"):
        raise OrepanError(f"{model_path.name}: only trees, forests and rule lists explain their answers.")
    rows = read_new_rows(path, needed_by(model), reading, model.dialect_)
    if not 1 <= row <= len(rows.table.frame):
        raise OrepanError(
            f"{path.name}: there is no row {row}. Its data rows count from 1 to {len(rows.table.frame):,}."
        )
    (explanation,) = inner.explain(as_seen(model, rows.table.frame.iloc[[row - 1]]))
    return {
        "command": "explain",
        "file": path.name,
        "row": row,
        "place": rows.source.place(row - 1),
        **asdict(explanation),
        "text": repr(explanation),
        "notes": summarise_notes([note for note in rows.table.notes if note.column], needed_by(model).names),
    }


def ask(model: Any, cells: Sequence[str]) -> dict[str, Any]:
    """The answer to one row that was typed, and for trees and rules, why."""
    columns: list[Any] = [Cells(np.array([cell], TEXT)) for cell in cells]
    schema = needed_by(model)
    rows = type_new_rows(Path("The row"), Source(list(schema.names), columns), schema, ReadOptions(), {"decimal": "."})
    row = rows.table.frame
    inner = innermost(model)
    answers = {key: own[0] for key, own in answers_of(model, row).items()}
    answer = rounded(answers["prediction"], 0) if is_regressor(model) else label(answers["prediction"])
    probabilities = (
        zip(map(label, model.classes_), model.predict_proba(row)[0].tolist(), strict=True)
        if is_classifier(model)
        else ()
    )
    remarks = [
        *map(str, rows.notes),
        *([f"Credibility {answers['credibility']:.2f}."] if "credibility" in answers else []),
    ]
    return {
        "headline": f"{model.target_name_} = {answer}",
        "shares": dict(sorted(probabilities, key=lambda pair: -pair[1])[:5]),
        "lines": repr(inner.explain(as_seen(model, row))[0]).split("\n")[1:] if hasattr(inner, "explain") else [],
        "remarks": remarks,
    }
