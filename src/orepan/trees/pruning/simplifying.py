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
_NEGLIGIBLE = 1e-9  # of a row's weight


@dataclass(frozen=True)
class Clause:
    conditions: tuple[Condition, ...]
    label: int


def covered(conditions: tuple[Condition, ...], columns: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
    """Which rows meet all the conditions."""
    met = np.ones(n_rows, bool)
    for condition in conditions:
        met &= condition.holds(columns[condition.column.name])
    return met


def _pessimistic_error(right: np.ndarray, total: np.ndarray, confidence: float) -> np.ndarray:
    """The upper confidence limit on the error rate: the exact binomial one, from the beta distribution."""
    return np.where(
        right > _NEGLIGIBLE, betaincinv(total - right + 1, np.maximum(right, _NEGLIGIBLE), 1 - confidence), 1.0
    )


def simplify(
    describer: Describer, columns: np.ndarray, y: np.ndarray, weight: np.ndarray, confidence: float
) -> list[Clause]:
    """The last clause has no conditions."""
    sample = np.sort(np.random.default_rng(0).permutation(len(y))[:_SAMPLE_ROWS])
    columns_by_name = dict(zip(describer.schema.names, columns[:, sample], strict=True))
    y = y[sample]
    weight = weight[sample]
    leaf_rules = [rule for rule in rules_of(describer, _MOST_RULES) if rule.rows and rule.conditions]
    clauses = [Clause(rule.conditions, int(describer.tree.label[rule.leaf])) for rule in leaf_rules]
    clauses = [_generalise(clause, columns_by_name, y, weight, confidence) for clause in clauses]
    clauses = list(dict.fromkeys(clauses))  # Several leaves may generalise to one clause.
    covers = [np.flatnonzero(covered(clause.conditions, columns_by_name, len(y))) for clause in clauses]
    order = _by_reliability(clauses, covers, y, weight, confidence)
    order, default = _without_idle(clauses, covers, order, y, weight)
    return [*(clauses[i] for i in order), Clause((), default)]


def _generalise(
    clause: Clause, columns_by_name: dict[str, np.ndarray], y: np.ndarray, weight: np.ndarray, confidence: float
) -> Clause:
    """Drop conditions, the least missed first, while the estimated error rate does not rise."""
    conditions = list(clause.conditions)
    right_weight = weight * (y == clause.label)
    fails = np.array([~condition.holds(columns_by_name[condition.column.name]) for condition in conditions])
    while len(conditions) > 1:
        n_failed = fails.sum(axis=0)
        met = n_failed == 0
        fails_one = n_failed == 1
        # Dropping a condition admits the rows that fail it alone. The last choice is to drop none.
        right = right_weight[met].sum() + np.append(fails[:, fails_one] @ right_weight[fails_one], 0.0)
        total = weight[met].sum() + np.append(fails[:, fails_one] @ weight[fails_one], 0.0)
        best = int(_pessimistic_error(right, total, confidence).argmin())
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
        right = np.array([open_weight[hits[i]].sum() for i in waiting])
        total = np.array([open_weight[covers[i]].sum() for i in waiting])
        if not right.any():
            break
        best = waiting[int(_pessimistic_error(right, total, confidence).argmin())]
        order.append(best)
        open_weight[covers[best]] = 0.0
        waiting = [i for i, still_right in zip(waiting, right, strict=True) if still_right and i != best]
    return order


def _without_idle(
    clauses: list[Clause], covers: list[np.ndarray], order: list[int], y: np.ndarray, weight: np.ndarray
) -> tuple[list[int], int]:
    """Remove the clause that is least worth its length, until all are. Also returns the default class."""
    labels = np.array([clause.label for clause in clauses], int)
    lengths = np.array([len(clause.conditions) for clause in clauses])
    no_clause = len(clauses)  # stands for the default
    while True:
        # Without the first clause that fits a row, the second would decide it.
        first = np.full(len(y), no_clause)
        second = np.full(len(y), no_clause)
        for i in reversed(order):
            second[covers[i]] = first[covers[i]]
            first[covers[i]] = i
        # The default is the commonest class among uncovered rows; on a tie, the commonest of all.
        uncovered = np.bincount(y, weight * (first == no_clause))
        default = int((uncovered + _NEGLIGIBLE * np.bincount(y, weight)).argmax())
        answer = np.append(labels, default)
        improvement = (answer[first] == y).astype(float) - (answer[second] == y)
        saved = np.bincount(first, weight * improvement, len(answer))
        worth = saved[order] - _ERRORS_PER_CONDITION * lengths[order]
        if not order or worth.min() > 0:
            return order, default
        del order[int(worth.argmin())]
