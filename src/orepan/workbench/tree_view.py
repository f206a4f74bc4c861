"""A tree under edit and one node of it, as the lab shows them."""

from dataclasses import dataclass

import pandas as pd

from orepan.commands.edit.result import AfterEdit
from orepan.commands.edit.work import score_of
from orepan.data.sections import TreeSection
from orepan.evaluation.metrics import Score
from orepan.evaluation.splitters import case_of
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.inspection.sections import tree_section
from orepan.trees.inspection.tracing import Candidate
from orepan.workbench.cells import cells_of

_MOST_ROWS = 8
_MOST_TESTS = 12


@dataclass(frozen=True)
class NodeView:
    id: int
    path: list[str]
    answer: str
    evidence: str
    is_leaf: bool
    names: list[str]
    rows: list[list[str | None]]
    tests: list[Candidate]


@dataclass(frozen=True)
class TreeView:
    tree: TreeSection
    score: Score
    case: str
    node: NodeView
    history: list[AfterEdit]


def look_at(editor: TreeEditor, problem: Problem, node: int, history: list[AfterEdit]) -> TreeView:
    describer = editor.model.describer()
    path = next(path for own, _, path in describer.walk() if own == node)
    labels = editor.labels[editor.rows(node)[:_MOST_ROWS]]
    rows = pd.concat([problem.data.X.loc[labels], problem.data.y.loc[labels]], axis=1)
    view = NodeView(
        id=node,
        path=list(map(str, path.values())),
        answer=describer.prediction_text(node),
        evidence=describer.evidence_text(node),
        is_leaf=bool(describer.tree.is_leaf[node]),
        names=list(rows.columns),
        rows=cells_of(rows),
        tests=editor.candidates(node)[:_MOST_TESTS],
    )
    return TreeView(tree_section(describer), score_of(editor, problem), case_of(problem.data), view, history)
