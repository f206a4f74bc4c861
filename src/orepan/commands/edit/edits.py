"""An edit as it is typed: `NODE:cut`, `NODE:regrow`, or `NODE:` and a column or a condition as a tree prints it."""

import csv
import re

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.trees import TreeEditor

_TEST = re.compile(r"(?P<column>.+?)\s*(?P<sign>[<>!]=|[<>=]| (?:not )?in (?=\{))\s*(?P<value>.+)")
_EDIT = re.compile(r"\s*(?P<node>\d{1,9})\s*:\s*(?P<test>.+?)\s*")


def apply_edit(editor: TreeEditor, text: str) -> None:
    if not (found := _EDIT.fullmatch(text)):
        raise OrepanError(f"An edit is like 3:cut, 0:age, '0:age <= 30' or '2:town = Brno,Cheb', not {quote(text)}.")
    node = int(found["node"])
    test = found["test"]
    if test.lower() == "cut":
        editor.cut(node)
    elif test.lower() == "regrow":
        editor.regrow(node)
    elif test in editor.model.schema_.names or not (parts := _TEST.fullmatch(test)):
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
