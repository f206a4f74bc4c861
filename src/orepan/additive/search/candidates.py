"""Lines that may be worth adding to a card, or putting in the place of one of its own."""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from orepan._threads import thread_map
from orepan.additive.search.kernels.layout import COLUMN, FALL, FIRST, LAST, MOST_FACTORS, NONE, RISE, SHAPE, Bins
from orepan.additive.search.kernels.propose import Errands, new_workspace, propose
from orepan.additive.search.kernels.scan import N_PROPOSALS
from orepan.additive.search.lines import FORBIDDEN, Product, as_lines, as_products, charges_of, signs_of

_MOST_PARENTS = 8  # in one round, beside the constant
_MOST_NEW = 32
_MOST_MOVED = 16
_BEST_OF_EACH_SCAN = 2
_LEAST_GAIN = 0.5  # in units of dispersion


class Residuals(NamedTuple):
    """What a card has left to explain."""

    gradient: np.ndarray  # rows x outputs
    hessian: np.ndarray
    variance: np.ndarray  # of the gradient, as each row shows it
    dispersion: float  # the usual ratio of that to the Hessian
    ridge: float


class _Errand(NamedTuple):
    parent: Product
    first_column: int
    n_columns: int
    centred: bool = True
    slope: int = RISE
    replaced: int = -1


@dataclass(eq=False)
class Proposer:
    bins: Bins
    direction: np.ndarray  # for each column: 1 or -1 if its effect may only rise or fall, and otherwise 0
    threads: int
    round: int = 0
    # By the columns of a parent: its best gain when it was last tried, and that round.
    tried: dict[tuple[int, ...], tuple[float, int]] = field(default_factory=dict)

    def candidates(
        self, lines: np.ndarray, points: np.ndarray, worth: np.ndarray, residuals: Residuals, faint: bool
    ) -> np.ndarray:
        self.round += 1
        products = as_products(lines)
        own = set(map(frozenset, products))
        parents = self._parents(products, worth)
        errands = [_Errand(parent, 0, len(self.bins.n_bins)) for parent in parents] + self._moves(products, own)
        found, errand, scan, gain = self._run(errands, len(parents), lines, points, residuals)

        best = np.zeros(len(errands))
        np.maximum.at(best, errand, gain)
        self.tried |= {_columns_of(parent): (best[e], self.round) for e, parent in enumerate(parents)}

        net = gain - charges_of(self.bins, found, faint)
        by_scan = np.lexsort((-net, scan))
        rank = np.empty(len(net), np.int64)
        rank[by_scan] = np.arange(len(net)) - np.searchsorted(scan[by_scan], scan[by_scan])
        new = np.flatnonzero((errand < len(parents)) & (rank < _BEST_OF_EACH_SCAN))
        new = new[np.argsort(-net[new], kind="stable")[:_MOST_NEW]]
        moved = np.flatnonzero((errand >= len(parents)) & (rank == 0))
        moved = moved[np.array([frozenset(product) not in own for product in as_products(found[moved])], bool)]
        moved = np.roll(moved, self.round * _MOST_MOVED)[:_MOST_MOVED]  # They take turns.
        # A product is scored as if its parent had points, so the parent must be able to get some.
        lone_parents = as_lines([parent for parent in parents if frozenset(parent) not in own])
        return np.concatenate([found[new], found[moved], lone_parents])

    def nudged(self, lines: np.ndarray) -> np.ndarray:
        """Lines with one knot of a slope moved a little. A scan misses these where other lines patch its error."""
        found = []
        for t, k in np.argwhere(np.isin(lines[..., SHAPE], (RISE, FALL))).tolist():
            for end, shift in itertools.product((FIRST, LAST), (-4, -1, 1, 4)):
                line = lines[t].copy()
                line[k, end] += shift
                j, _, first, last = line[k]
                if 0 <= first < last <= self.bins.n_bins[j] and self.bins.knot[j, first] < self.bins.knot[j, last]:
                    found.append(line)
        return np.roll(np.array(found, np.int64).reshape(-1, *lines.shape[1:]), self.round * _MOST_MOVED, 0)[
            :_MOST_MOVED
        ]

    def _parents(self, products: list[Product], worth: np.ndarray) -> list[Product]:
        """The constant, and the most promising of the card's lines and their parts (Friedman 1993, *Fast MARS*)."""
        weight: dict[Product, float] = {}
        for product, own_worth in zip(products[1:], worth[1:].tolist(), strict=True):
            parts = [_without(product, k) for k in range(len(product))] if len(product) > 1 else []
            for parent in parts if len(product) == MOST_FACTORS else [product, *parts]:
                weight[parent] = weight.get(parent, 0.0) + own_worth

        def promise(parent: Product) -> tuple[bool, float]:
            if _columns_of(parent) not in self.tried:
                return True, weight[parent]
            gain, when = self.tried[_columns_of(parent)]
            return False, gain * (self.round - when)

        return [(), *sorted(weight, key=promise, reverse=True)[:_MOST_PARENTS]]

    def _moves(self, products: list[Product], own: set[frozenset[tuple[int, ...]]]) -> list[_Errand]:
        """Each factor is searched again, given the rest of its line."""
        errands = []
        for t, product in enumerate(products):
            for k, factor in enumerate(product):
                if self.bins.n_bins[factor[COLUMN]] > 2:
                    parent = _without(product, k)
                    slope = FALL if factor[SHAPE] == FALL else RISE
                    errands.append(_Errand(parent, factor[COLUMN], 1, frozenset(parent) in own, slope, t))
        return errands

    def _run(
        self, listed: list[_Errand], n_parents: int, lines: np.ndarray, points: np.ndarray, residuals: Residuals
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The lines that are found, each with its errand, the number of its scan, and its gain."""
        parents, first_column, n_columns, centred, slope, replaced = zip(*listed, strict=True)
        sizes = np.array(n_columns)
        errands = Errands(
            as_lines(list(parents)),
            np.array(first_column),
            sizes,
            np.cumsum(sizes) - sizes,
            *map(np.array, (centred, slope, replaced)),
        )
        gains = np.zeros((sizes.sum(), N_PROPOSALS))
        factors = np.zeros((sizes.sum(), N_PROPOSALS, 4), np.int64)
        gradient = residuals.gradient
        # A few wild rows would gain most of all. Counting their own variance in leaves them little.
        guarded = (residuals.hessian + residuals.variance / residuals.dispersion) / 2

        def run(lane: int) -> None:
            chosen = np.arange(lane, len(listed), self.threads)
            work = new_workspace(len(gradient), sizes.max(), gradient.shape[1])
            for own, hessian in (
                (chosen[chosen < n_parents], guarded),
                (chosen[chosen >= n_parents], residuals.hessian),
            ):
                propose(
                    self.bins, errands, own, lines, points, gradient, hessian, residuals.ridge, work, gains, factors
                )

        thread_map(run, range(self.threads), self.threads)
        gains /= residuals.dispersion
        scan, proposal = np.nonzero(gains > _LEAST_GAIN)
        errand = np.repeat(np.arange(len(listed)), sizes)[scan]
        found = errands.parent[errand]
        factor = factors[scan, proposal]
        is_used = found[..., SHAPE] != NONE
        repeats_column = (is_used & (found[..., COLUMN] == factor[:, [COLUMN]])).any(axis=1)
        found[np.arange(len(found)), is_used.sum(axis=1)] = factor
        kept = ~repeats_column & (signs_of(self.bins, found, self.direction) != FORBIDDEN)
        return found[kept], errand[kept], scan[kept], gains[scan, proposal][kept]


def _without(product: Product, k: int) -> Product:
    return product[:k] + product[k + 1 :]


def _columns_of(product: Product) -> tuple[int, ...]:
    return tuple(factor[COLUMN] for factor in product)
