"""A tree under edit and one node of it, as the lab shows them."""

from dataclasses import dataclass

import numpy as np

from orepan.commands.edit.result import AfterEdit
from orepan.commands.edit.work import score_of
from orepan.data.sections import TreeSection
from orepan.evaluation.metrics import Score
from orepan.evaluation.splitters import case_of
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.inspection.sections import tree_section
from orepan.trees.inspection.tracing import Candidate


@dataclass(frozen=True, eq=False)
class NodeView:
    id: int
    path: list[str]
    way: list[int]  # the nodes above it, from the root
    children: dict[int, str]  # with their conditions
    answer: str
    evidence: str
    tested: str | None  # the column of its test
    rows: np.ndarray  # their places in the table
    tests: list[Candidate]


@dataclass(frozen=True)
class TreeView:
    tree: TreeSection
    score: Score
    case: str
    target: str
    n_rows: int  # that have a target
    n_learned_from: int
    node: NodeView
    history: list[AfterEdit]


def look_at(editor: TreeEditor, problem: Problem, node: int, history: list[AfterEdit]) -> TreeView:
    describer = editor.model.describer()
    tree = describer.tree
    path = next(path for own, _, path in describer.walk() if own == node)
    way = [node]
    while way[0]:
        way.insert(0, int(tree.parent[way[0]]))
    view = NodeView(
        id=node,
        path=list(map(str, path.values())),
        way=way[:-1],
        children={child: str(describer.condition(child)) for child in tree.children(node)},
        answer=describer.prediction_text(node),
        evidence=describer.evidence_text(node),
        tested=None if tree.is_leaf[node] else describer.schema.names[tree.nodes.column[node]],
        rows=editor.labels[editor.rows(node)].to_numpy(),
        tests=editor.candidates(node),
    )
    data = problem.data
    sizes = len(data), len(editor.rows(0))
    return TreeView(
        tree_section(describer), score_of(editor, problem), case_of(data), str(data.y.name), *sizes, view, history
    )
