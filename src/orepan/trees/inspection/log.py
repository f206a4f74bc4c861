"""What a learner tells about its work, for a trace."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from orepan.trees.engine.tree import Tree


@dataclass(frozen=True)
class Candidate:
    """A column's best test at a node. Entropies are in bits.

    `score` is what the learner compared, under the name `Search.criterion`; None if the test was barred.
    `info` and `gini` are what remains in the branches. `gain` is net of `charge`, and counts known rows only.
    """

    column: str
    test: str
    branches: dict[str, list[float]] = field(default_factory=dict)  # class weights; or weight and mean
    score: float | None = None
    info: float | None = None
    gini: float | None = None
    gain: float | None = None
    charge: float = 0.0
    split_info: float | None = None
    gain_ratio: float | None = None
    remark: str = ""


@dataclass(frozen=True)
class Search:
    """The tests that were compared at one node, and why one won or none did."""

    criterion: str
    candidates: list[Candidate]
    winner: int | None  # its place among the candidates
    reason: str
    n_unlisted: int = 0  # weaker tests that are not among the `candidates`


@dataclass(frozen=True, eq=False)
class Verdict:
    """One decision of pruning: "keep", "cut", or "raise" the node's `child`."""

    node: int
    action: str
    summary: np.ndarray
    figures: dict[str, float]
    reason: str
    child: int | None = None


# From a grown tree, and the nodes whose children are wanted too, to the search at each wanted node.
Searches = Callable[[Tree, np.ndarray], Mapping[int, Search]]


class Grown(NamedTuple):
    tree: Tree  # before any pruning
    searches: Searches


@dataclass(eq=False)
class Log:
    """Nodes have their numbers in the tree as it was grown."""

    recording: bool = False
    grown: Grown | None = None
    verdicts: list[Verdict] = field(default_factory=list)

    def grew(self, tree: Tree, searches: Searches) -> None:
        self.grown = Grown(tree, searches)
