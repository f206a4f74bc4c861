"""A model's rules as text or CSV."""

import csv
import io
from typing import Any

from orepan.additive.forms import CardForm
from orepan.data.model import ExportForm
from orepan.errors import OrepanError
from orepan.export.parts import unwrapped
from orepan.io.formats.delimited import guard
from orepan.io.values import label
from orepan.trees.forms import RulesForm, TreesForm
from orepan.trees.inspection.conditions import joined
from orepan.trees.inspection.rules import rules_of


def to_rules(model: Any, as_csv: bool = False) -> str:
    """Write a model as rules, one on each line.

    A tree's rules cover the rows that have every tested value. A rule list's rules apply in their order. A scorecard is
    written as it prints.

    Parameters
    ----------
    model : estimator
        A fitted tree, rule list, scorecard or linear model.
    as_csv : bool, default=False
        Write the rules of a tree or a rule list as a CSV table.

    Returns
    -------
    str

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> print(to_rules(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb"))), end="")
    if x0 <= 3 then y = a (2 rows, 100% right)
    if x0 > 3 then y = b (2 rows, 100% right)
    """
    return rules_text(unwrapped(model, "rules", computes=False).form, as_csv)


def rules_text(form: ExportForm, as_csv: bool = False) -> str:
    if isinstance(form, CardForm) and not as_csv:
        return f"{form.text}\n"
    if not (isinstance(form, RulesForm) or (isinstance(form, TreesForm) and not form.is_forest)):
        raise OrepanError(
            "This model has no one set of rules. Mine with --method rules, or export it as sql or python."
        )
    rules = form.rules if isinstance(form, RulesForm) else rules_of(form.trees[0])
    if not as_csv:
        return f"{rules}\n"
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["if", "then", "rows", "coverage", "accuracy", "accuracy_low", "accuracy_high", "spread"])
    for rule in rules:
        premise = joined(rule.conditions) or "otherwise"
        low, high = rule.interval or (None, None)
        figures = rule.rows, rule.coverage, rule.accuracy, low, high, rule.spread
        cells = ["" if value is None else f"{value:.10g}" for value in figures]
        writer.writerow([guard(premise), guard(label(rule.prediction)), *cells])
    return text.getvalue()
