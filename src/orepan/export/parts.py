"""What the exports need to know of a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from orepan.errors import OrepanError
from orepan.prepare.chain import innermost
from orepan.table.schema import Column
from orepan.trees import ForestClassifier, RuleListClassifier
from orepan.trees.base import BaseTree
from orepan.trees.conditions import Condition
from orepan.trees.describe import Describer


def unwrapped(model: Any, format_name: str, computes: bool = True) -> Any:
    """The tree, forest or rule list in `model`. A format that `computes` cannot call the user's tests."""
    if computes and getattr(model, "changes_values", False):
        raise OrepanError(
            f"{format_name} would skip this model's preparation steps. Export its rules, or mine the prepared table."
        )
    model = innermost(model)
    if not isinstance(model, BaseTree | ForestClassifier | RuleListClassifier):
        hint = " Export its formula instead." if hasattr(model, "formula") else " Its report shows what it learned."
        raise OrepanError(
            f"Only trees, forests and rule lists export to {format_name}, not {type(model).__name__}.{hint}"
        )
    if not hasattr(model, "schema_"):
        raise OrepanError(f"This {type(model).__name__} is not fitted. Call fit before exporting it.")
    if computes and getattr(model, "tests", None) is not None:
        raise OrepanError(f"{format_name} cannot call your own tests. Add their outcomes as columns, and fit on those.")
    return model


def trees_of(model: Any) -> list[Describer]:
    """None, for a rule list."""
    return (
        model.describers()
        if isinstance(model, ForestClassifier)
        else [model.describer()]
        if isinstance(model, BaseTree)
        else []
    )


def one_tree(model: Any, format_name: str) -> Describer:
    if not isinstance(model := unwrapped(model, format_name, computes=False), BaseTree):
        raise OrepanError(
            f"{format_name} shows one tree, and a {type(model).__name__} is not one. Export it as sql or python."
        )
    return model.describer()


def tested_columns(model: Any) -> list[Column]:
    read = set(model._reads())
    return [column for column in model.schema_.columns if column.name in read]


@dataclass(frozen=True)
class Factor:
    """The share of a row that one column lets through: all or none if it is known, else `if_missing`."""

    condition: Condition
    if_missing: float

    @property
    def impossible(self) -> bool:
        """Whether no known value passes."""
        c = self.condition
        return c.missing or c.low >= c.high or (c.column.nominal and not c.negated and not c.codes)


def leaves_of(model: Any) -> Iterator[tuple[list[Factor], np.ndarray]]:
    """A row's answer is the sum, over these, of the product of the factors times the vector."""
    trees = trees_of(model)
    for fitted in trees:
        tree, missing = fitted.tree, {0: dict[str, float]()}
        for node, _, path in fitted.walk():
            shares = missing.pop(node)
            if tree.is_leaf[node]:
                yield (
                    [Factor(condition, shares[name]) for name, condition in path.items()],
                    tree.answer[node] / len(trees),
                )
                continue
            name = fitted.schema.names[tree.nodes.column[node]]
            for child, share in zip(tree.children(node), tree.missing_shares(node).tolist(), strict=True):
                missing[child] = shares | {name: shares.get(name, 1.0) * share}
