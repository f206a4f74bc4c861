"""Grow the tree with its log, and write the page that replays it."""

from collections.abc import Collection
from dataclasses import replace

from sklearn.base import clone

from orepan._files import refuse_to_overwrite
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.one_tree import OneTree, one_tree
from orepan.commands.shared.options import Learns
from orepan.commands.shared.outputs import check_unnamed, results_folder, text_writer, write_files
from orepan.commands.trace.result import GrownNode, GrownTree, TracedStep, TraceResult
from orepan.evaluation.fitting import fit_on
from orepan.formatting import count, rows_text
from orepan.trees.inspection.sections import tree_section
from orepan.trees.inspection.tracing import Step, Trace

ACCEPTS = ("output",)

_PAGE = "trace.html"
_HEADINGS = {
    "info": "info",
    "charge": "charge",
    "gain": "gain",
    "split_info": "split info",
    "gain_ratio": "ratio",
    "gini": "Gini",
}


class Options(Learns, kw_only=True, frozen=True):
    file: Input


def run(options: Options, context: Context) -> TraceResult:
    """The output is a page that ends in .html, or a folder for trace.html."""
    file = options.file
    output = context.output
    start = one_tree(file.name, file.load(options.read_options).without_cells(), options, context.n_jobs)
    named_page = output if output and output.suffix.lower() == ".html" else None
    if named_page:
        refuse_to_overwrite(named_page, file.files)
    elif output:
        check_unnamed([output / _PAGE], file.files)
    result = traced(start)
    with results_folder(output, file.path) as folder:
        files = {"report": named_page or folder / _PAGE}
        write_files(files, {"report": text_writer(page_of(start))})
    return replace(result, files=files)


def traced(start: OneTree, hidden: Collection[str] = ()) -> TraceResult:
    """The values of the `hidden` columns are not shown."""
    data = start.problem.data
    trace = start.learner.trace(data.X, data.y, data.weight, data.groups, hidden=set(hidden))
    return TraceResult(
        overview=start.overview,
        method=start.method,
        steps=[TracedStep(step=step, columns=_columns_of(step)) for step in trace.steps],
        grown=_grown_tree(trace),
        tree=tree_section(trace.final),
    )


def page_of(start: OneTree) -> str:
    """A page may be passed on, so it shows no values of the columns that the tree ends up without."""
    data = start.problem.data
    used = fit_on(clone(start.learner), data).columns_used()
    return traced(start, hidden=data.X.columns.difference(used)).to_html()


def _columns_of(step: Step) -> dict[str, str]:
    def applies(key: str) -> bool:
        values = [vars(candidate)[key] for candidate in step.candidates]
        return any(values) if key == "charge" else any(value is not None for value in values)

    columns = {key: heading for key, heading in _HEADINGS.items() if applies(key)}
    # Gain and its ratio have their columns already.
    return columns if step.criterion in ("gain", "gain ratio") else columns | {"score": step.criterion}


def _grown_tree(trace: Trace) -> GrownTree:
    grown = trace.grown
    tree = grown.tree
    leaves_below = tree.over_leaves(tree.is_leaf)
    with_steps = {step.node for step in trace.steps}
    final = trace.final.tree
    final_rows = dict(zip(final.numbers.tolist(), map(rows_text, final.nodes.weight), strict=True))
    nodes = [
        GrownNode(
            id=node,
            parent=int(tree.parent[node]),
            branch=grown.branch_text(node, path) if node else "all rows",
            rows=rows_text(tree.nodes.weight[node]),
            unseen="" if trace.opened[node] or tree.is_leaf[node] else count(leaves_below[node], "leaf", "leaves"),
            final_rows=final_rows.get(node, ""),
        )
        for node, _, path in grown.walk(trace.opened)
        if node in with_steps
    ]
    return GrownTree(tree.n_leaves, nodes, len(tree) - len(nodes))
