"""An edit as it is typed: `NODE:cut`, `NODE:regrow`, or `NODE:` and a column or a condition as a tree prints it.

A column that is itself named cut or regrow is forced with `NODE:force cut`.
"""

import csv
import re

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.trees import TreeEditor
from orepan.trees.inspection.conditions import joined

FORCE = "force "
_CONDITIONS_NAMED = 2

_TEST = re.compile(r"(?P<column>.+?)\s*(?P<sign>[<>!]=|[<>=]| (?:not )?in (?=\{))\s*(?P<value>.+)")
_EDIT = re.compile(r"\s*(?P<node>\d{1,9})\s*:\s*(?P<test>.+?)\s*")


def forcing(test: str) -> str:
    """What follows `NODE:` to force this column or condition, whatever the column's name."""
    return FORCE + test.strip() if test.strip().lower() in ("cut", "regrow") else test


def in_words(editor: TreeEditor, text: str) -> str:
    """An edit that can be applied, with the last conditions that lead to its node in place of the node's number."""
    found = _EDIT.fullmatch(text)
    assert found is not None
    path = next(path for node, _, path in editor.model.describer().walk() if node == int(found["node"]))
    last = list(path.values())[-_CONDITIONS_NAMED:]
    where = f"where {'... ' * (len(last) < len(path))}{joined(last)}" if path else "at the root"
    test = found["test"]
    return f"{test.lower() if test.lower() in ('cut', 'regrow') else f'force {test.removeprefix(FORCE)}'} {where}"


def apply_edit(editor: TreeEditor, text: str) -> None:
    if not (found := _EDIT.fullmatch(text)):
        raise OrepanError(f"An edit is like 3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb', not {quote(text)}.")
    node = int(found["node"])
    test = found["test"]
    names = editor.model.schema_.names
    if test.removeprefix(FORCE) in names and test.startswith(FORCE) and test not in names:
        editor.force(node, test.removeprefix(FORCE))
    elif test.lower() == "cut":
        editor.cut(node)
    elif test.lower() == "regrow":
        editor.regrow(node)
    elif test in names or not (parts := _TEST.fullmatch(test)):
        editor.force(node, test)
    elif parts["sign"] in ("<=", ">"):
        editor.force(node, parts["column"], threshold=parts["value"])
    elif parts["sign"] in ("<", ">="):
        raise OrepanError(f"A threshold parts <= from >, so write one of those in {quote(text)}.")
    else:
        values = parts["value"].removeprefix("{").removesuffix("}") if parts["sign"].endswith("in ") else parts["value"]
        whole = any(values in column.categories for column in editor.model.schema_.columns)
        listed = [values] if whole else next(csv.reader([values], skipinitialspace=True))
        editor.force(node, parts["column"], categories=listed)
