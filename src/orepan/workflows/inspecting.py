"""Watch a tree grow, ask about one row, or edit a tree."""

import csv
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orepan._files import refuse_to_overwrite, replacing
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
from orepan.trees import TreeEditor
from orepan.trees.base import BaseTree
from orepan.workflows.mine import Learning
from orepan.workflows.models import load, save
from orepan.workflows.new_rows import read_new_rows
from orepan.workflows.outputs import check_unnamed, results_folder

_TEST = re.compile(r"(?P<column>.+?)\s*(?P<sign>[<>!]=|[<>=]| (?:not )?in (?=\{))\s*(?P<value>.+)")
_EDIT = re.compile(r"\s*(?P<node>\d{1,9})\s*:\s*(?P<test>.+?)\s*")


def _start(
    path: Path, reading: ReadOptions, choices: Choices, learning: Learning
) -> tuple[Table, Problem, BaseTree, dict[str, Any]]:
    if learning.steps:
        raise OrepanError("Steps cannot be traced or edited. Make the table with `orepan prepare` first.")
    table = load_table(path, reading)
    with naming(path):
        problem = assign_roles(table, choices)
    if not isinstance(learner := learning.estimator(problem.regression), BaseTree):
        raise OrepanError(f"The method {learning.method} does not grow one tree. Try --method c45, cart or id3.")
    summary = {
        "file": path.name,
        **summarise_table(table, problem),
        "method": {"name": learning.method, "settings": dict(learning.settings), "seed": learning.seed},
        "notes": summarise_notes(table.notes + problem.notes, [*problem.X.columns, problem.y.name]),
    }
    return table, problem, learner, summary


def trace(
    path: Path, output: Path | None, reading: ReadOptions, choices: Choices, learning: Learning
) -> dict[str, Any]:
    """`output` is a page that ends in .html, or a folder for trace.html."""
    _, problem, learner, summary = _start(path, reading, choices, learning)
    named = output if output and output.suffix.lower() == ".html" else None
    if named:
        refuse_to_overwrite(named, [path])
    elif output:
        check_unnamed([output / "trace.html"], [path])
    summary = {"command": "trace"} | summary | summarise_trace(learner.trace(problem.X, problem.y, problem.weight))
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


def edit(
    path: Path,
    output: Path | None,
    reading: ReadOptions,
    choices: Choices,
    learning: Learning,
    edits: Sequence[str] = (),
) -> dict[str, Any]:
    """Each edit is `NODE:cut`, or `NODE:` and a column, or a condition as a tree prints it."""
    table, problem, learner, summary = _start(path, reading, choices, learning)
    if problem.weight is not None:
        raise OrepanError(f"{path.name}: it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score an edit.")
    if output:
        refuse_to_overwrite(output, [path])
    editor = TreeEditor(learner, problem.X, problem.y, make_folds(problem.X, problem.y, learning.seed, 4).of_row == 0)
    history = [{"edit": "learning", "leaves": editor.model.get_n_leaves(), "score": editor.score()}]
    for text in edits:
        _apply(editor, text)
        history.append({"edit": text, "leaves": editor.model.get_n_leaves(), "score": editor.score()})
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


def _apply(editor: TreeEditor, text: str) -> None:
    if not (found := _EDIT.fullmatch(text)):
        raise OrepanError(f"An edit is like 3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb', not {quote(text)}.")
    node, test = int(found["node"]), found["test"]
    if test.lower() == "cut":
        editor.cut(node)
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
