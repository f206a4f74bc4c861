"""From a tree's rules to a short ordered list, in the manner of C4.5rules (Quinlan 1993, chapter 5)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from orepan.trees.inspection.conditions import Condition
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.rules import rules_of

_MOST_RULES = 500  # of the tree's, the widest
_SAMPLE_ROWS = 50_000
_ERRORS_PER_CONDITION = 1.0  # that a rule must save, to be worth reading


@dataclass(frozen=True)
class Clause:
    conditions: tuple[Condition, ...]
    label: int


def covered(conditions: tuple[Condition, ...], columns: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
    return np.all([np.ones(n_rows, bool), *(c.holds(columns[c.column.name]) for c in conditions)], axis=0)


def _pessimism(right: np.ndarray, total: np.ndarray, confidence: float) -> np.ndarray:
    """The upper confidence limit on the error rate."""
    return np.where(right > 1e-9, betaincinv(total - right + 1, np.maximum(right, 1e-9), 1 - confidence), 1.0)


def simplify(
    fitted: Describer, columns: np.ndarray, y: np.ndarray, weight: np.ndarray, confidence: float
) -> list[Clause]:
    """The last clause has no conditions."""
    sample = np.sort(np.random.default_rng(0).permutation(len(y))[:_SAMPLE_ROWS])
    named = dict(zip(fitted.schema.names, columns[:, sample], strict=True))
    y = y[sample]
    weight = weight[sample]
    clauses = [
        _generalise(Clause(rule.conditions, int(fitted.tree.label[rule.leaf])), named, y, weight, confidence)
        for rule in rules_of(fitted, _MOST_RULES)
        if rule.rows and rule.conditions
    ]
    clauses = list(dict.fromkeys(clauses))
    covers = [np.flatnonzero(covered(clause.conditions, named, len(y))) for clause in clauses]
    order = _by_reliability(clauses, covers, y, weight, confidence)
    order, default = _without_idle(clauses, covers, order, y, weight)
    return [*(clauses[i] for i in order), Clause((), default)]


def _generalise(
    clause: Clause, named: dict[str, np.ndarray], y: np.ndarray, weight: np.ndarray, confidence: float
) -> Clause:
    """Drop conditions, the least missed first, while the estimated error rate does not rise."""
    conditions = list(clause.conditions)
    own = weight * (y == clause.label)
    fails = np.array([~c.holds(named[c.column.name]) for c in conditions])
    while len(conditions) > 1:
        n_failed = fails.sum(axis=0)
        met = n_failed == 0
        near = n_failed == 1
        right, total = (load[met].sum() + np.append(fails[:, near] @ load[near], 0.0) for load in (own, weight))
        best = int(_pessimism(right, total, confidence).argmin())
        if best == len(conditions):
            break
        del conditions[best]
        fails = np.delete(fails, best, axis=0)
    return Clause(tuple(sorted(conditions, key=clause.conditions.index)), clause.label)


def _by_reliability(
    clauses: list[Clause], covers: list[np.ndarray], y: np.ndarray, weight: np.ndarray, confidence: float
) -> list[int]:
    """Again and again, the clause that is most reliable on the rows that none has taken."""
    open_weight = weight.copy()
    waiting = list(range(len(clauses)))
    order = []
    hits = [rows[y[rows] == clause.label] for clause, rows in zip(clauses, covers, strict=True)]
    while waiting:
        right, total = (np.array([open_weight[rows[i]].sum() for i in waiting]) for rows in (hits, covers))
        if not right.any():
            break
        order.append(best := waiting[int(_pessimism(right, total, confidence).argmin())])
        open_weight[covers[best]] = 0.0
        waiting = [i for i, left in zip(waiting, right, strict=True) if left and i != best]
    return order


def _without_idle(
    clauses: list[Clause], covers: list[np.ndarray], order: list[int], y: np.ndarray, weight: np.ndarray
) -> tuple[list[int], int]:
    """Remove the clause that is least worth its length, until all are. Also returns the default class."""
    labels = np.array([c.label for c in clauses], int)
    lengths = np.array([len(c.conditions) for c in clauses])
    while True:
        first, second = np.full((2, len(y)), len(clauses))
        for i in reversed(order):
            second[covers[i]] = first[covers[i]]
            first[covers[i]] = i
        left = np.bincount(y, weight * (first == len(clauses))) + 1e-9 * np.bincount(y, weight)
        answer = np.append(labels, default := int(left.argmax()))
        saved = np.bincount(first, weight * ((answer[first] == y) * 1.0 - (answer[second] == y)), len(answer))
        worth = saved[order] - _ERRORS_PER_CONDITION * lengths[order]
        if not order or worth.min() > 0:
            return order, default
        del order[int(worth.argmin())]
