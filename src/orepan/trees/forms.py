"""Trees and rule lists as exports get them."""

from dataclasses import dataclass

import numpy as np

from orepan.data.model import ExportForm
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import RuleList


@dataclass(frozen=True, eq=False, kw_only=True)
class TreesForm(ExportForm):
    """The answer is the mean of the trees' answers."""

    trees: list[Describer]
    is_forest: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class RulesForm(ExportForm):
    """The first rule that fits decides, and the last has no conditions."""

    rules: RuleList
    counts: np.ndarray  # rules x classes: the training weight that each decides

    @property
    def answers(self) -> np.ndarray:
        return self.counts / self.counts.sum(axis=1, keepdims=True)
