"""Force tests on a tree or cut it, and score it on rows that were set aside first."""

import csv
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from orepan._files import refuse_to_overwrite
from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.evaluation.metrics import Score, score
from orepan.evaluation.splitters import case_of, one_part
from orepan.evaluation.validation import predict_held_out
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.options import ReadOptions
from orepan.io.reading import load_table, naming
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.workflows.mine import Learning
from orepan.workflows.models import save
from orepan.workflows.trace import start

_TEST = re.compile(r"(?P<column>.+?)\s*(?P<sign>[<>!]=|[<>=]| (?:not )?in (?=\{))\s*(?P<value>.+)")
_EDIT = re.compile(r"\s*(?P<node>\d{1,9})\s*:\s*(?P<test>.+?)\s*")


def edit(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    learning: Learning,
    edits: Sequence[str] = (),
) -> dict[str, Any]:
    """Each edit is `NODE:cut`, `NODE:regrow`, or `NODE:` and a column, or a condition as a tree prints it."""
    problem, learner, summary = start(table := load_table(path, reading), path, choices, learning)
    if output:
        refuse_to_overwrite(output, [path])
    with naming(path):
        editor = editor_for(problem, learner, learning.seed)
    history = [standing(editor, "learning")]
    for text in edits:
        apply_edit(editor, text)
        history.append(standing(editor, text))
    if output:
        editor.model.dialect_ = table.dialect
        save(editor.model, output)
    return (
        {"command": "edit"}
        | summary
        | {
            "lines": editor.to_text().split("\n"),
            "history": history,
            "score": asdict(score_of(editor, problem)),
            "files": {"model": str(output)} if output else {},
        }
    )


def editor_for(problem: Problem, learner: BaseTree, seed: int) -> TreeEditor:
    data = problem.data
    if data.weight is not None:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score an edit.")
    train, test = next(one_part(data, 4, seed).split())
    # With both groups and time, some rows can be neither learned from nor scored.
    rows = data.take(np.union1d(train, test))
    return TreeEditor(learner, rows.X, rows.y, rows.X.index.isin(data.X.index[test]), groups=rows.groups)


def score_of(editor: TreeEditor, problem: Problem) -> Score:
    data = problem.data
    held_out = data.X.index.isin(editor.held_out.X.index)
    predictions = predict_held_out(editor.model, data.take(held_out), data.take(~held_out))
    source = ", ".join(filter(None, ("the rows that were set aside", case_of(data))))
    return score(replace(predictions, units=data.units[held_out]), source)


def standing(editor: TreeEditor, edit: str) -> dict[str, Any]:
    return {"edit": edit, "leaves": editor.model.get_n_leaves(), "score": editor.score()}


def apply_edit(editor: TreeEditor, text: str) -> None:
    if not (found := _EDIT.fullmatch(text)):
        raise OrepanError(f"An edit is like 3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb', not {quote(text)}.")
    node = int(found["node"])
    test = found["test"]
    if test.lower() == "cut":
        editor.cut(node)
    elif test.lower() == "regrow":
        editor.regrow(node)
    elif test in editor.model.schema_.names or not (parts := _TEST.fullmatch(test)):
        editor.force(node, test)
    elif parts["sign"] in ("<=", ">"):
        editor.force(node, parts["column"], threshold=parts["value"])
    elif parts["sign"] in ("<", ">="):
        raise OrepanError(f"A threshold parts <= from >, so write one of those in {quote(text)}.")
    else:
        values = parts["value"].removeprefix("{").removesuffix("}") if parts["sign"].endswith("in ") else parts["value"]
        whole = any(values in column.categories for column in editor.model.schema_.columns)
        listed = [values] if whole else next(csv.reader([values], skipinitialspace=True))
        editor.force(node, parts["column"], categories=listed)
