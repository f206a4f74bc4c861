"""A trace as plain data, and in the terminal."""

from dataclasses import asdict
from typing import Any

from orepan.formatting import count, rows_text
from orepan.reports.summaries import summarise_tree
from orepan.reports.terminal import Printer, show_tree
from orepan.trees.inspection.tracing import Trace

Summary = dict[str, Any]

_FIGURES = {"info": "info", "gain": "gain", "split_info": "split info", "gain_ratio": "ratio", "gini": "Gini"}
_MOST_CANDIDATES = 10
_MOST_CLASSES = 8


def summarise_trace(trace: Trace) -> Summary:
    grown = trace.grown
    tree = trace.grown.tree
    leaves = tree.over_leaves(tree.is_leaf)
    stepped = {step.node for step in trace.steps}
    nodes = [
        {
            "id": node,
            "parent": int(tree.parent[node]),
            "branch": grown.branch_text(node, path) if node else "all rows",
            "rows": rows_text(tree.nodes.weight[node]),
            "unseen": "" if trace.opened[node] or tree.is_leaf[node] else count(leaves[node], "leaf", "leaves"),
        }
        for node, _, path in grown.walk(trace.opened)
        if node in stepped
    ]
    return {
        "steps": [asdict(step) | {"columns": _columns(asdict(step))} for step in trace.steps],
        "grown": {"leaves": tree.n_leaves, "nodes": nodes, "nodes_left_out": len(tree) - len(nodes)},
        "tree": summarise_tree(trace.final),
    }


def _columns(step: Summary) -> dict[str, str]:
    """The figures that a step's table has, with their headings."""
    candidates = step["candidates"]
    columns = {key: name for key, name in _FIGURES.items() if any(c[key] is not None for c in candidates)}
    if any(c["charge"] for c in candidates):
        columns = {key: columns[key] for key in columns if key == "info"} | {"charge": "charge"} | columns
    return columns if step["criterion"] in ("gain", "gain ratio") else columns | {"score": step["criterion"]}


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e6 else f"{value:.2g}"


def amounts(values: list[float]) -> str:
    return ", ".join(f"{value:.6g}" if value % 1 == 0 or abs(value) < 0.1 else f"{value:.1f}" for value in values)


def show_trace(summary: Summary, most_steps: int = 20) -> None:
    out = Printer()
    steps = summary["steps"]
    out.line((summary["file"], "bold"), f": {count(summary['rows'], 'row')}, traced with {summary['method']['name']}")
    out.notes(summary)
    for number, step in enumerate(steps[:most_steps], 1):
        out.heading(f"{number}. {step['title']}", step["path"])
        held = [f"{name}: {amounts([value])}" for name, value in step["counts"].items() if value]
        impurity = "" if step["info"] is None else f"; info {figure(step['info'])}, Gini {figure(step['gini'])}"
        if held:
            out.line(f"  {', '.join(held[:_MOST_CLASSES])}{', ...' * (len(held) > _MOST_CLASSES)}{impurity}")
        if candidates := step["candidates"][:_MOST_CANDIDATES]:
            rows = [
                [c["test"] + (c["remark"] and f" ({c['remark']})"), *(figure(c[key]) for key in step["columns"])]
                for c in candidates
            ]
            out.table(["test", *step["columns"].values()], rows)
        if more := len(step["candidates"][_MOST_CANDIDATES:]) + step["more_candidates"]:
            out.line((f"  ... and {count(more, 'more test')}", "dim"))
        for name, value in step["figures"].items():
            out.line(f"  {name}: {figure(value)}")
        out.line((f"  {step['reason']}", "cyan"))
    if len(steps) > most_steps:
        out.heading(f"... and {count(len(steps) - most_steps, 'more step')}", "in the page, or with --show")
    show_tree(out, summary["tree"], f"Tree for {summary['target']}", summary["method"]["name"])
    out.files(summary)
