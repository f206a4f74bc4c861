"""Watch a tree grow, ask about one row, or edit a tree."""

import csv
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from orepan._files import PathLike, refuse_to_overwrite, replacing
from orepan.errors import OrepanError, quote
from orepan.evaluation.folds import make_folds
from orepan.evaluation.scores import score
from orepan.prepare.chain import as_seen, innermost
from orepan.reports.html import render
from orepan.reports.summaries import summarise_notes, summarise_table
from orepan.reports.trace import summarise_trace
from orepan.table.options import ReadOptions
from orepan.table.reading import Table, load_table, naming
from orepan.table.roles import Choices, Problem, assign_roles
from orepan.table.schema import WEIGHT_COLUMN
from orepan.table.source import TEXT, Cells, Source
from orepan.table.text import label
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.trees.describe import rounded
from orepan.workflows.mine import Learning
from orepan.workflows.models import load, save
from orepan.workflows.new_rows import read_new_rows, type_new_rows
from orepan.workflows.outputs import check_unnamed, results_folder
from orepan.workflows.predict import answers_of

_TEST = re.compile(r"(?P<column>.+?)\s*(?P<sign>[<>!]=|[<>=]| (?:not )?in (?=\{))\s*(?P<value>.+)")
_EDIT = re.compile(r"\s*(?P<node>\d{1,9})\s*:\s*(?P<test>.+?)\s*")


def start(
    table: Table, path: PathLike, choices: Choices, learning: Learning
) -> tuple[Problem, BaseTree, dict[str, Any]]:
    """The problem, a learner of one tree, and what their summaries share."""
    if learning.steps:
        raise OrepanError("Steps cannot be traced or edited. Make the table with `orepan prepare` first.")
    with naming(path):
        problem = assign_roles(table, choices)
    if not isinstance(learner := learning.estimator(problem.regression), BaseTree):
        raise OrepanError(f"The method {learning.method} does not grow one tree. Try --method c45, cart or id3.")
    summary = {
        "file": Path(path).name,
        **summarise_table(table, problem),
        "method": {"name": learning.method, "settings": dict(learning.settings), "seed": learning.seed},
        "notes": summarise_notes(table.notes + problem.notes, [*problem.X.columns, problem.y.name]),
    }
    return problem, learner, summary


def traced(problem: Problem, learner: BaseTree, summary: dict[str, Any]) -> dict[str, Any]:
    return {"command": "trace"} | summary | summarise_trace(learner.trace(problem.X, problem.y, problem.weight))


def trace(
    path: Path, output: Path | None, reading: ReadOptions, choices: Choices, learning: Learning
) -> dict[str, Any]:
    """`output` is a page that ends in .html, or a folder for trace.html."""
    started = start(load_table(path, reading), path, choices, learning)
    named = output if output and output.suffix.lower() == ".html" else None
    if named:
        refuse_to_overwrite(named, [path])
    elif output:
        check_unnamed([output / "trace.html"], [path])
    summary = traced(*started)
    with results_folder(output, path) as folder, replacing(page := named or folder / "trace.html") as (temporary,):
        temporary.write_text(render("trace.html", summary), encoding="utf-8")
    return summary | {"files": {"page": str(page)}}


def explain(model_path: Path, path: Path, reading: ReadOptions, row: int = 1) -> dict[str, Any]:
    """Data rows count from 1."""
    model = load(model_path)
    if not hasattr(inner := innermost(model), "explain"):
        raise OrepanError(f"{model_path.name}: only trees, forests and rule lists explain their answers.")
    rows = read_new_rows(path, model.schema_, reading, model.habits_)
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
        "notes": summarise_notes([note for note in rows.table.notes if note.column], model.schema_.names),
    }


def ask(model: Any, cells: Sequence[str]) -> dict[str, Any]:
    """The answer to one row that was typed, and for trees and rules, why."""
    columns: list[Any] = [Cells(np.array([cell], TEXT)) for cell in cells]
    rows = type_new_rows(
        Path("The row"), Source(list(model.schema_.names), columns), model.schema_, ReadOptions(), {"decimal": "."}
    )
    row, inner = rows.table.frame, innermost(model)
    answers = {key: own[0] for key, own in answers_of(model, row).items()}
    answer = rounded(answers["prediction"], 0) if is_regressor(model) else label(answers["prediction"])
    chances = (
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
        "shares": dict(sorted(chances, key=lambda pair: -pair[1])[:5]),
        "lines": repr(inner.explain(as_seen(model, row))[0]).split("\n")[1:] if hasattr(inner, "explain") else [],
        "remarks": remarks,
    }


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
        editor.model.habits_ = table.habits
        save(editor.model, output)
    result = score(editor.held_out.y, editor.model.predict(editor.held_out.X), problem.y)
    return (
        {"command": "edit"}
        | summary
        | {
            "lines": editor.to_text().split("\n"),
            "history": history,
            "score": result | {"source": "the rows that were set aside"},
            "files": {"model": str(output)} if output else {},
        }
    )


def editor_for(problem: Problem, learner: BaseTree, seed: int) -> TreeEditor:
    if problem.weight is not None:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score an edit.")
    return TreeEditor(learner, problem.X, problem.y, make_folds(problem.X, problem.y, seed, 4).of_row == 0)


def standing(editor: TreeEditor, edit: str) -> dict[str, Any]:
    return {"edit": edit, "leaves": editor.model.get_n_leaves(), "score": editor.score()}


def apply_edit(editor: TreeEditor, text: str) -> None:
    if not (found := _EDIT.fullmatch(text)):
        raise OrepanError(f"An edit is like 3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb', not {quote(text)}.")
    node, test = int(found["node"]), found["test"]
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
