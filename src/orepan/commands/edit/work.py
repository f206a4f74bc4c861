"""Set rows aside, grow a tree on the others, and apply the edits."""

from copy import copy
from dataclasses import replace

import numpy as np

from orepan._files import refuse_to_overwrite
from orepan.catalog.model_files import save
from orepan.commands.edit.edits import apply_edit, in_words
from orepan.commands.edit.result import AfterEdit, EditResult
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.one_tree import OneTree, one_tree
from orepan.commands.shared.options import Learns, Texts
from orepan.errors import OrepanError
from orepan.evaluation.metrics import Score, score
from orepan.evaluation.splitters import case_of, one_part
from orepan.evaluation.validation import predict_held_out
from orepan.formatting import quote
from orepan.io.column import WEIGHT_COLUMN
from orepan.io.reading import naming
from orepan.screening.problem import Problem
from orepan.trees import TreeEditor
from orepan.trees.inspection.sections import tree_section

ACCEPTS = ("output",)

_N_PARTS = 4  # of which one is set aside


class Options(Learns, kw_only=True, frozen=True):
    file: Input
    edits: Texts = Texts()


def run(options: Options, context: Context) -> EditResult:
    file = options.file
    table = file.load(options.read_options).without_cells()
    start = one_tree(file.name, table, options, context.n_jobs)
    if context.output:
        refuse_to_overwrite(context.output, file.files)
    with naming(file.path):
        editor = editor_for(start)
    history = [as_learned(editor), *(edited(editor, text) for text in options.edits)]
    if context.output:
        editor.model.dialect_ = table.dialect
        save(editor.model, context.output)
    return EditResult(
        overview=start.overview,
        method=start.method,
        lines=editor.to_text().split("\n"),
        tree=tree_section(editor.model.describer()),
        history=history,
        score=score_of(editor, start.problem),
        face=context.face,
        files={"model": context.output} if context.output else {},
    )


def editor_for(start: OneTree) -> TreeEditor:
    data = start.problem.data
    if data.weight is not None:
        raise OrepanError(f"it has {quote(WEIGHT_COLUMN)}, so its own rows cannot score an edit.")
    train, test = next(one_part(data, _N_PARTS, start.method.seed).split())
    # With both groups and time, some rows can be neither learned from nor scored.
    rows = data.take(np.union1d(train, test))
    return TreeEditor(start.learner, rows.X, rows.y, rows.X.index.isin(data.X.index[test]), groups=rows.groups)


def score_of(editor: TreeEditor, problem: Problem) -> Score:
    data = problem.data
    held_out = data.X.index.isin(editor.held_out.X.index)
    predictions = predict_held_out(editor.model, data.take(held_out), data.take(~held_out))
    source = ", ".join(filter(None, ("the rows that were set aside", case_of(data))))
    return score(replace(predictions, units=data.units[held_out]), source)


def as_learned(editor: TreeEditor) -> AfterEdit:
    return AfterEdit("learning", editor.model.get_n_leaves(), editor.score(), "learning")


def edited(editor: TreeEditor, text: str) -> AfterEdit:
    """Apply an edit, and say how the tree then stands."""
    before = copy(editor)
    apply_edit(editor, text)
    return AfterEdit(text, editor.model.get_n_leaves(), editor.score(), in_words(before, text))
