"""A column's name and values as text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from orepan.io.column import distinct
from orepan.io.kinds import Kind, kind_of


def sql_identifier(name: str) -> str:
    """The name in double quotes, as SQLite and DuckDB take it."""
    return '"' + name.replace('"', '""') + '"'


def spell(values: pd.Series, missing: str, escape: Callable[[str], str] = str, decimal: str = ".") -> list[str]:
    """Numbers are written in full, dates in ISO form, and labels through `escape`."""
    codes, labels = distinct(values)
    kind = kind_of(values)
    if kind is Kind.NOMINAL:
        labels = list(map(escape, labels))
    elif kind is Kind.NUMERIC and decimal != ".":
        labels = [text.replace(".", decimal) for text in labels]
    return np.array([*labels, missing], object)[codes].tolist()  # The code -1 takes the last item.
