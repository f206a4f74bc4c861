"""Cards and boosted trees as exports get them."""

from dataclasses import dataclass

import numpy as np

from orepan.additive.card import Card
from orepan.additive.links import Link
from orepan.data.model import ExportForm
from orepan.trees.inspection.describe import Describer


@dataclass(frozen=True, eq=False, kw_only=True)
class CardForm(ExportForm):
    card: Card
    sign: int  # -1 if the printed points speak for the first of two classes
    text: str  # as it prints


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedForm(ExportForm):
    """Each output is its start plus the answers of its trees, in which a missing value always takes one branch."""

    start: np.ndarray
    trees: list[list[Describer]]  # by output
    link: Link
