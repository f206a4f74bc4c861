"""Cost-complexity pruning (Breiman and others 1984, chapter 3).

For each alpha, one subtree has the least cost plus alpha times its leaves. These subtrees are nested.
"""

from dataclasses import dataclass

import numpy as np

from orepan.trees.engine.kernels.weakest_link import weakest_links
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log, Verdict

_ROUNDING = 1e-9  # relative: alphas this close are one step of the path
_PAST_ROUNDING = 1 + 2 * _ROUNDING  # so that a step's alpha cuts every test of that step


@dataclass(frozen=True, eq=False)
class PruningPath:
    """A test stays in the tree while alpha is below its `effective_alpha`."""

    tree: Tree
    effective_alpha: np.ndarray  # for each node, in cost for each unit of training weight; 0 at leaves

    @classmethod
    def of(cls, tree: Tree, cost: np.ndarray) -> "PruningPath":
        """The path for `cost`, which is what each node would cost as a leaf."""
        gain = tree.saved(cost)
        return cls.of_gains(tree, np.where(gain < _ROUNDING * cost, 0.0, gain))

    @classmethod
    def of_gains(cls, tree: Tree, gain: np.ndarray) -> "PruningPath":
        """The path for `gain`, which is what each test saves."""
        alpha = weakest_links(tree.parent, np.maximum(gain, 0.0), tree.nodes.n_children - 1.0)
        return cls(tree, np.where(tree.is_leaf, 0.0, alpha) / tree.nodes.weight[0])

    @property
    def alphas(self) -> np.ndarray:
        """The alphas at which the tree shrinks, rising from 0. The last leaves only the root."""
        distinct = np.unique(self.effective_alpha)
        return distinct[np.concatenate([[True], np.diff(distinct) > _ROUNDING * distinct[1:]])]

    def at(self, alpha: float, log: Log | None = None) -> Tree:
        """The best subtree for `alpha`."""
        if log and log.recording:
            self._record(alpha, log)
        return self.tree.cut(self.effective_alpha <= alpha * _PAST_ROUNDING)

    def _record(self, alpha: float, log: Log) -> None:
        """The weakest links in turn, up to the first that holds."""
        tree = self.tree
        # A test with its parent's alpha goes with the parent, and is no link of its own.
        parents_alpha = np.where(tree.parent < 0, np.inf, self.effective_alpha[tree.parent])
        links = np.flatnonzero(~tree.is_leaf & (self.effective_alpha < parents_alpha))
        weakest_first = links[np.argsort(self.effective_alpha[links], kind="stable")]
        for node in weakest_first:
            weak = self.effective_alpha[node] <= alpha * _PAST_ROUNDING
            figures = {"cost that each of its leaves saves, for each training row": self.effective_alpha[node]}
            if alpha < np.inf:
                figures["alpha, which a leaf must save"] = alpha
            reason = f"It is the weakest link, and its leaves save {'no more' if weak else 'more'} than alpha."
            action = "cut" if weak else "keep"
            log.verdicts.append(Verdict(int(tree.numbers[node]), action, tree.summary[node], figures, reason))
            if not weak:
                return

    def total(self, values: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """For each alpha, the sum of `values` (one, or a row, for each node) over the leaves that remain."""
        # The leaves' sum is the root's value less what each remaining test saves, and the strongest tests remain.
        strongest_first = np.argsort(-self.effective_alpha, kind="stable")
        saved = np.cumulative_sum(self.tree.saved(values)[strongest_first], axis=0, include_initial=True)
        n_remaining = np.searchsorted(-self.effective_alpha[strongest_first], -alphas * _PAST_ROUNDING)
        return values[0] - saved[n_remaining]

    def n_leaves(self, alphas: np.ndarray) -> np.ndarray:
        return self.total(np.ones(len(self.tree)), alphas)

    def least_alpha(self, max_leaves: int) -> float:
        """The lowest alpha whose tree is small enough."""
        alphas = self.alphas
        return float(alphas[self.n_leaves(alphas) <= max_leaves][0])

    def candidates(self, max_leaves: int | None) -> np.ndarray:
        """An alpha in the middle of each step of the path whose tree is small enough, rising.

        The middle is the geometric mean, as in Breiman's cross-validation.
        """
        alphas = self.alphas
        middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
        return middles if max_leaves is None else middles[self.n_leaves(middles) <= max_leaves]
