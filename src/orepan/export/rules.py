"""A model's rules as text or CSV."""

import csv
import io
from typing import Any

from orepan.errors import OrepanError
from orepan.export.parts import unwrapped
from orepan.table.formats.delimited import guard
from orepan.table.text import label


def to_rules(model: Any, as_csv: bool = False) -> str:
    """One rule to a line. A tree's cover the rows that lack no tested value; a rule list's apply in order."""
    if not hasattr(model := unwrapped(model, "rules", computes=False).learner, "rules"):
        raise OrepanError("A forest has no one set of rules. Mine with --method rules, or export it as sql or python.")
    if not as_csv:
        return f"{model.rules()}\n"
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["if", "then", "rows", "coverage", "accuracy", "accuracy_low", "accuracy_high", "spread"])
    for rule in model.rules():
        words = " and ".join(map(str, rule.conditions)) or "otherwise", label(rule.prediction)
        figures = rule.rows, rule.coverage, rule.accuracy, *(rule.interval or (None, None)), rule.spread
        writer.writerow([*map(guard, words), *("" if value is None else f"{value:.10g}" for value in figures)])
    return text.getvalue()
