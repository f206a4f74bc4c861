"""A model's sections in the terminal. Those that are only pictures are left to the report."""

from collections.abc import Iterable
from itertools import accumulate

from orepan.data.card_section import CardSection
from orepan.data.sections import (
    FormulaSection,
    MapSection,
    PrototypesSection,
    RulesSection,
    Section,
    SegmentsSection,
    TableSection,
    TreeNode,
    TreeSection,
)
from orepan.formatting import all_of, count, percent, rounded
from orepan.rendering.charts import clipped
from orepan.rendering.terminal import MOST_CLASSES, MOST_LINES, Printer

_LONGEST_BRANCH = 200
_LONGEST_FORMULA = 3_000
_PROTOTYPE_MARGIN = 22  # characters, for a prototype's answer and its rows


def show_sections(out: Printer, sections: Iterable[Section], target: str, method: str) -> None:
    for section in sections:
        match section:
            case TreeSection():
                show_tree(out, section, target, method)
            case RulesSection() if section.origin != "tree":  # A tree's rules would only repeat it.
                _show_rules(out, section, target)
            case SegmentsSection() if section.positive is not None and len(section.segments) > 1:
                _show_segments(out, section)
            case CardSection():
                _show_card(out, section)
            case FormulaSection():
                _show_formula(out, section, target)
            case PrototypesSection():
                _show_prototypes(out, section, target)
            case MapSection():
                _show_map(out, section)
            case TableSection():
                _show_table(out, section)


def show_tree(out: Printer, tree: TreeSection, target: str, method: str) -> None:
    out.heading(f"Tree for {target}", f"{method}, {count(tree.leaves, 'leaf', 'leaves')}")
    visible = _unfolded(tree.nodes)
    for node in visible[1:MOST_LINES] or visible:  # The root has a line only if it is all there is.
        branch = node.branch if len(node.branch) <= _LONGEST_BRANCH else node.branch[:_LONGEST_BRANCH] + "..."
        indent = ("  " + "|   " * (node.depth - 1), "dim")
        if node.is_leaf:
            out.line(indent, branch, ": ", (node.prediction, "bold green"), (f" ({node.evidence})", "dim"))
        else:
            out.line(indent, branch, ("" if node.unfolded else f" ... {node.leaves:,} leaves", "dim"))
    if len(visible) > MOST_LINES:
        out.aside(f"... and {count(len(visible) - MOST_LINES, 'more branch', 'more branches')}")


def _show_segments(out: Printer, section: SegmentsSection) -> None:
    digits = 1 if section.overall < 0.1 else 0
    out.heading(
        "Segments", f"by their rate of {section.positive}, which is {percent(section.overall, digits)} in all rows"
    )
    out.aside(f"{'rate':>6} {'95% interval':>15} {'lift':>5} {'share':>6} {'rows':>8}")
    for segment in section.segments:
        interval = " to ".join(percent(bound, digits) for bound in segment.interval)
        figures = f" {interval:>15} {segment.lift or 0:5.1f} {percent(segment.share or 0):>6} {segment.rows:8,.0f}  "
        who = all_of(clipped(condition, _LONGEST_BRANCH) for condition in segment.conditions)
        out.line((f"  {percent(segment.rate, digits):>6}", "bold"), figures, who)


def _unfolded(nodes: list[TreeNode]) -> list[TreeNode]:
    """Those that are below no folded node."""
    visible = []
    folded_at = None
    for node in nodes:
        if folded_at is None or node.depth <= folded_at:
            visible.append(node)
            folded_at = None if node.unfolded else node.depth
    return visible


def _show_rules(out: Printer, section: RulesSection, target: str) -> None:
    aside = "a simpler picture of the prototypes" if section.origin == "sketch" else "the first that fits decides"
    out.heading(f"Rules for {target}", aside)
    for rule in section.rules[:MOST_LINES]:
        premise = f"if {' and '.join(rule.conditions)}: " if rule.conditions else "otherwise: "
        out.line(f"  {premise}", (rule.prediction, "bold green"), (f" ({rule.evidence})", "dim"))


def _show_card(out: Printer, section: CardSection) -> None:
    out.heading(section.heading, count(section.n_lines, "line"))
    body = section.body()
    for points, text in body[:MOST_LINES]:
        out.line(("    " + points if points else "", "bold green"), f"  {text}")
    if len(body) > MOST_LINES:
        out.aside("... and more in the report")
    for line in section.footer():
        out.aside(clipped(line, _LONGEST_FORMULA))


def _show_formula(out: Printer, section: FormulaSection, target: str) -> None:
    out.heading(f"Formula for {target}", f"{count(section.units, 'unit')} in {count(section.models, 'model')}")
    if len(section.formula) > _LONGEST_FORMULA:
        out.aside("Too long for here: see the report, or `orepan export MODEL --to formula`.")
        return
    for line in section.formula.splitlines()[2:]:  # It starts with its imports and a blank line.
        out.line((f"  {line}", "dim" if line.startswith("#") else ""))


def _show_prototypes(out: Printer, section: PrototypesSection, target: str) -> None:
    right_edges = accumulate(max(len(name), 8) + 2 for name in section.columns)
    n_shown = max(1, sum(edge <= out.console.width - _PROTOTYPE_MARGIN for edge in right_edges))
    is_whole = n_shown == len(section.columns) and len(section.rows) <= MOST_CLASSES
    out.heading(f"Prototypes for {target}", "" if is_whole else "in part; the report has more")
    cells = [[row.answer, f"{row.rows:,}", *row.cells[:n_shown]] for row in section.rows[:MOST_CLASSES]]
    out.table(["", "rows", *section.columns[:n_shown]], cells)


def _show_map(out: Printer, section: MapSection) -> None:
    out.heading("Map", f"{section.rows} x {section.columns}, drawn in the report")
    quantization = rounded(section.quantization_error, 0)
    out.line(f"  Quantisation error {quantization}; topographic error {percent(section.topographic_error, 1)}")


def _show_table(out: Printer, section: TableSection) -> None:
    out.heading(section.title)
    if section.text:
        out.line(f"  {section.text}")
    if section.rows:
        out.table(section.header, section.rows[:MOST_CLASSES])
    if len(section.rows) > MOST_CLASSES:
        out.aside(f"... and {len(section.rows) - MOST_CLASSES:,} more in the report")
