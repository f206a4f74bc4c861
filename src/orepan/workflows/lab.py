"""A tree under edit, and one node of it, as plain data."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from orepan.evaluation.splitters import case_of
from orepan.io.formats.spelling import spell
from orepan.reports.summaries import summarise_tree
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.workflows.edit import score_of

_ROWS = 8
_TESTS = 12


def cells_of(frame: pd.DataFrame) -> list[list[str | None]]:
    """Rows of text for showing, with None where a cell is missing."""
    columns = [
        [None if gap else text for text, gap in zip(_spelled(values), values.isna(), strict=True)]
        for _, values in frame.items()
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _spelled(values: pd.Series) -> list[str]:
    if values.dtype.kind == "f":
        return [f"{value:.15g}" if abs(value) >= 1e6 else f"{value:.7g}" for value in values.tolist()]
    return spell(values.astype(object) if values.dtype == "category" else values, "")


def look_at(editor: TreeEditor, problem: Problem, node: int) -> dict[str, Any]:
    fitted = editor.model.describer()
    path = next(path for own, _, path in fitted.walk() if own == node)
    labels = editor.labels[editor.rows(node)[:_ROWS]]
    rows = pd.concat([problem.data.X.loc[labels], problem.data.y.loc[labels]], axis=1)
    return {
        "tree": summarise_tree(fitted),
        "score": asdict(score_of(editor, problem)),
        "case": case_of(problem.data),
        "node": {
            "id": node,
            "path": list(map(str, path.values())),
            "answer": fitted.prediction_text(node),
            "evidence": fitted.evidence_text(node),
            "is_leaf": bool(fitted.tree.is_leaf[node]),
            "names": list(rows.columns),
            "rows": cells_of(rows),
            "tests": list(map(asdict, editor.candidates(node)[:_TESTS])),
        },
    }
