"""Replay how a tree is grown and pruned."""

from pathlib import Path
from typing import Any

from sklearn.base import clone

from orepan._files import PathLike, refuse_to_overwrite, replacing
from orepan.data.roles import Choices
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_on
from orepan.io.options import ReadOptions
from orepan.io.reading import Table, load_table, naming
from orepan.prepare.chain import columns_used
from orepan.reports.html import render
from orepan.reports.summaries import summarise_notes, summarise_problem
from orepan.reports.trace import summarise_trace
from orepan.screening.problem import Problem, pose
from orepan.trees.base import BaseTree
from orepan.workflows.mine import Learning
from orepan.workflows.outputs import check_unnamed, results_folder
from orepan.workflows.registry import parsed_settings


def start(
    table: Table, path: PathLike, choices: Choices, learning: Learning
) -> tuple[Problem, BaseTree, dict[str, Any]]:
    """The problem, a learner of one tree, and what their summaries share."""
    if learning.steps:
        raise OrepanError("Steps cannot be traced or edited. Make the table with `orepan prepare` first.")
    with naming(path):
        problem = pose(table, choices, learning.seed)
    if not isinstance(learner := learning.estimator(problem.data.regression), BaseTree):
        raise OrepanError(f"The method {learning.method} does not grow one tree. Try --method c45, cart or id3.")
    summary = {
        "file": Path(path).name,
        **summarise_problem(table, problem),
        "method": {
            "name": learning.method,
            "settings": parsed_settings(learning.settings, learner),
            "seed": learning.seed,
        },
        "notes": summarise_notes(table.notes + problem.notes, [problem.data.y.name]),
    }
    return problem, learner, summary


def traced(problem: Problem, learner: BaseTree, summary: dict[str, Any]) -> dict[str, Any]:
    data = problem.data
    return {"command": "trace"} | summary | summarise_trace(learner.trace(data.X, data.y, data.weight, data.groups))


def trace_page(problem: Problem, learner: BaseTree, summary: dict[str, Any]) -> str:
    """A page may be passed on, so it shows no values of the columns that the tree ends up without."""
    data = problem.data
    unused = data.X.columns.difference(columns_used(fit_on(clone(learner), data), list(data.X.columns)))
    steps = summarise_trace(learner.trace(data.X, data.y, data.weight, data.groups, hidden=set(unused)))
    return render("trace.html", {"command": "trace"} | summary | steps)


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
        temporary.write_text(trace_page(*started), encoding="utf-8")
    return summary | {"files": {"report": str(page)}}
