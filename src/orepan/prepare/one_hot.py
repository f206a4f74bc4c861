"""A column for each category."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orepan._settings import Setting
from orepan.data.dense import MOST_DENSE_CELLS
from orepan.errors import OrepanError
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, LABELS, Changes, ColumnStep, StepTable


@dataclass(eq=False, repr=False)
class OneHot(ColumnStep):
    """Give each category a column of 0 and 1, named like `colour=red`.

    A missing, unseen or rare category has 0 in all of them.

    Parameters
    ----------
    max_categories : int, default=100
        Only this many of the commonest categories get a column.

    Examples
    --------
    >>> import pandas as pd
    >>> OneHot().fit_transform(pd.DataFrame({"colour": ["red", "blue", "red"]}))["colour=red"].tolist()
    [1.0, 0.0, 1.0]
    """

    max_categories: int = 100

    suits = LABELS
    settings = (Setting("max_categories", "Only the commonest so many get a column.", int, 1, 10_000), COLUMNS)

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        marked = []
        for column in chosen:
            codes = self._encoded(rows.X, column.name)
            weight = np.bincount(codes[codes >= 0].astype(np.int64), rows.weights[codes >= 0])
            n_marked = min(self.max_categories, np.count_nonzero(weight))
            common = np.argsort(-weight, kind="stable")[:n_marked]
            marked.append([column.name, np.sort(common).tolist()])
        width = sum(len(codes) for _, codes in marked)
        if len(rows) * width > MOST_DENSE_CELLS:
            raise OrepanError(f"{width:,} new columns are too many for this table. Lower max_categories.")
        return {"marked": marked}

    def _columns_read(self) -> list[str]:
        return [*super()._columns_read(), *(name for name, _ in self.learned_["marked"])]

    def _changes(self, X: pd.DataFrame) -> Changes:
        changes = {}
        for name, marked in self.learned_["marked"]:
            codes = self._encoded(X, name)
            categories = self._column(name).categories
            changes[name] = {f"{name}={categories[code]}": (codes == code).astype(float) for code in marked}
        return changes
