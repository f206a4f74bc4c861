"""Cost-complexity pruning: the nested subtrees that are best as a leaf's price rises."""

from dataclasses import dataclass

import numpy as np

from orepan.trees.engine.kernels.weakest_link import weakest_links
from orepan.trees.engine.tree import Tree
from orepan.trees.inspection.log import Log, Verdict

_ROUNDING = 1e-9  # relative: prices this close are one step of the path


@dataclass(frozen=True, eq=False)
class PruningPath:
    """A test stays in the tree while the price of a leaf, alpha, is below its own `price`."""

    tree: Tree
    price: np.ndarray  # for each node, in cost for each unit of training weight; 0 at leaves

    @classmethod
    def of(cls, tree: Tree, cost: np.ndarray) -> "PruningPath":
        """The path for `cost`, which is what each node would cost as a leaf."""
        gain = tree.saved(cost)
        gain[gain < _ROUNDING * cost] = 0.0
        price = np.full(len(tree), np.nan)
        weakest_links(tree.parent, gain, tree.nodes.n_children - 1.0, price)
        return cls(tree, np.where(tree.is_leaf, 0.0, price) / tree.nodes.weight[0])

    @property
    def alphas(self) -> np.ndarray:
        """The prices at which the tree shrinks, rising from 0. The last leaves only the root."""
        prices = np.unique(self.price)
        return prices[np.concatenate([[True], np.diff(prices) > _ROUNDING * prices[1:]])]

    def at(self, alpha: float, log: Log | None = None) -> Tree:
        if log and log.recording:
            self._record(alpha, log)
        return self.tree.cut(self.price <= alpha * (1 + 2 * _ROUNDING))

    def _record(self, alpha: float, log: Log) -> None:
        """The weakest links in turn, up to the first that holds."""
        tree = self.tree
        above = np.where(tree.parent < 0, np.inf, self.price[tree.parent])
        links = np.flatnonzero(~tree.is_leaf & (self.price < above))
        for node in links[np.argsort(self.price[links], kind="stable")]:
            weak = self.price[node] <= alpha * (1 + 2 * _ROUNDING)
            asked = {"the price of a leaf": alpha} if alpha < np.inf else {}
            figures = {"cost that each of its leaves saves, for each training row": self.price[node], **asked}
            reason = f"It is the weakest link, and its leaves save {'no more' if weak else 'more'} than their price."
            log.verdicts.append(
                Verdict(int(tree.numbers[node]), "cut" if weak else "keep", tree.summary[node], figures, reason)
            )
            if not weak:
                return

    def total(self, values: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """For each alpha, the sum of `values` (one, or a row, for each node) over the leaves that remain."""
        order = np.argsort(-self.price, kind="stable")
        saved = np.cumulative_sum(self.tree.saved(values)[order], axis=0, include_initial=True)
        return values[0] - saved[np.searchsorted(-self.price[order], -alphas * (1 + 2 * _ROUNDING))]

    def total_by_class(self, values: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """Rising alphas x classes: the sum of `values` over the remaining leaves that predict the class."""
        tree = self.tree
        sums = np.zeros((len(alphas) + 1, self.tree.summary.shape[1]))
        cut_from = np.searchsorted(alphas * (1 + 2 * _ROUNDING), self.price)
        np.add.at(sums, (cut_from, tree.label), values)
        np.subtract.at(sums, (cut_from[tree.parent[1:]], tree.label[1:]), values[1:])
        return sums.cumsum(axis=0)[:-1]

    def n_leaves(self, alphas: np.ndarray) -> np.ndarray:
        return self.total(np.ones(len(self.tree)), alphas)

    def candidates(self, max_leaves: int | None) -> np.ndarray:
        """An alpha in the middle of each step of the path whose tree is small enough, rising.

        The middle is the geometric mean, as in Breiman's cross-validation.
        """
        alphas = self.alphas
        middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
        return middles if max_leaves is None else middles[self.n_leaves(middles) <= max_leaves]
