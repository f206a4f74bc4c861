"""Keep some of the columns."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from orepan._settings import RANDOM_STATE, Setting
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_on
from orepan.io.column import Column
from orepan.prepare.base import COLUMNS, Changes, ColumnStep, StepTable, how_many
from orepan.prepare.ranking import associate, classes_of
from orepan.trees import CARTRegressor, CompactTreeClassifier


class Selection(ColumnStep):
    """The base of the steps that choose among `columns`. They leave any other column alone.

    Attributes
    ----------
    selected_ : list of str
        The names of the columns that stay.
    """

    @property
    def supervised(self) -> bool:
        return True

    def _choose(self, rows: StepTable, chosen: list[Column]) -> list[str]:
        raise NotImplementedError

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        kept = set(self._choose(rows, chosen))
        dropped = [column.name for column in chosen if column.name not in kept]
        if len(dropped) == self.n_features_in_:
            raise OrepanError("No column would be left.")
        return {"dropped": dropped}

    def run(self, rows: StepTable) -> StepTable:
        result = super().run(rows)
        self.schema_ = self.schema_.forgetting(self.learned_["dropped"])
        return result

    def _changes(self, X: pd.DataFrame) -> Changes:
        return {name: {} for name in self.learned_["dropped"]}

    @property
    def selected_(self) -> list[str]:
        dropped = set(self.learned_["dropped"])
        return [name for name in self.schema_.names if name not in dropped]


@dataclass(eq=False, repr=False)
class DropColumns(Selection):
    """Drop the `columns` that are named.

    Parameters
    ----------
    columns : name or list of names
        The columns to drop.

    Examples
    --------
    >>> import pandas as pd
    >>> DropColumns(columns="id").fit(pd.DataFrame({"id": [1, 2], "age": [30, 40]})).selected_
    ['age']
    """

    @property
    def supervised(self) -> bool:
        return False

    def _choose(self, rows: StepTable, chosen: list[Column]) -> list[str]:
        return [column.name for column in chosen] if self.columns is None else []


@dataclass(eq=False, repr=False)
class RankColumns(Selection):
    """Keep the columns that each say most about the target.

    Numeric columns are first discretised by MDL, and a numeric target into five classes of equal size.

    Parameters
    ----------
    criterion : str, default="gain_ratio"
        The measure of a column's association with the target.

    Attributes
    ----------
    scores_ : dict
        From each column's name to its score.

    Examples
    --------
    >>> from orepan.datasets import load_weather
    >>> table = load_weather()
    >>> RankColumns(keep=2).fit(table.drop(columns="play"), table["play"]).selected_
    ['outlook', 'humidity']
    """

    criterion: str = "gain_ratio"
    keep: float = 0.5

    settings = (
        Setting("criterion", "The measure.", choices=("gain_ratio", "gain", "chi2")),
        Setting("keep", "A number of columns, or a share of them.", float, 1e-6),
        COLUMNS,
    )

    def _choose(self, rows: StepTable, chosen: list[Column]) -> list[str]:
        label = classes_of(rows.y, rows.has_classes)
        scores = {}
        for column in chosen:
            association = associate(self._encoded(rows.X, column.name), column.nominal, label, rows.weights)
            scores[column.name] = asdict(association)[self.criterion]
        self.scores_ = scores
        # Rounded, so that columns which are equal on paper keep their order.
        best_first = sorted(scores, key=lambda name: -float(f"{scores[name]:.10g}"))
        return best_first[: how_many(self.keep, len(scores))]


@dataclass(eq=False, repr=False)
class TreeColumns(Selection):
    """Keep the columns that a small tree uses. If it uses none, keep the one with the highest information gain.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(40), "noise": [0, 1] * 20})
    >>> TreeColumns().fit(X, ["young"] * 20 + ["old"] * 20).selected_
    ['age']
    """

    random_state: int | None = 0

    settings = (COLUMNS, RANDOM_STATE)

    def _choose(self, rows: StepTable, chosen: list[Column]) -> list[str]:
        data = replace(rows, X=rows.X[[column.name for column in chosen]]).dataset()
        tree = CompactTreeClassifier() if rows.has_classes else CARTRegressor(ccp_alpha="1se", min_samples_leaf=3)
        grown = fit_on(tree.set_params(random_state=self.random_state), data).tree_
        used = data.X.columns[grown.tested].tolist()
        return used or RankColumns("gain", 1).fit(data.X, data.y, data.weight).selected_
