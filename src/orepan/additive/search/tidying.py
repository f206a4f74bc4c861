"""The same sum in lines that are easier to read: those of one column should not overlap."""

from itertools import pairwise

import numpy as np

from orepan.additive.card import Lines
from orepan.additive.terms import Factor, Slope, Term, asks_if_known
from orepan.trees.inspection.conditions import Condition

Points = dict[Term, np.ndarray]  # The empty term is the start.


def tidied(lines: Lines, exact: np.ndarray, max_terms: int) -> tuple[Lines, np.ndarray]:
    """`exact` has the start, and then the lines' points."""
    points: Points = dict(zip([(), *lines.terms], exact, strict=True))
    for j in lines.read:
        column = lines.schema.columns[j]
        alone = [term[0] for term in lines.terms if len(term) == 1 and term[0].column == column]
        if column.nominal:
            old = [factor for factor in alone if not asks_if_known(factor)]
            new = _disjoint_sets(old, points, lines.typical[j])
            has_room = len(points) - len(old) + len(new) - 2 <= max_terms
        else:
            old = [factor for factor in alone if isinstance(factor, Slope)]
            new = _consecutive_slopes(old, points)
            has_room = len(new) - 1 <= len(old)
        if len(old) > 1 and has_room:
            points = {term: own for term, own in points.items() if len(term) != 1 or term[0] not in old} | new
    start = points.pop(())
    return Lines(lines.schema, list(points), lines.typical), np.array([start, *points.values()])


def _disjoint_sets(sets: list[Factor], points: Points, typical: float) -> Points:
    """Categories that are in the same sets share a line. Those in none need no line, or else the typical one's."""
    conditions = [own for own in sets if isinstance(own, Condition)]
    if not conditions:
        return {}
    members: dict[tuple[Condition, ...], set[int]] = {}
    for code in range(len(conditions[0].column.categories)):
        members.setdefault(tuple(own for own in conditions if code in own.codes), set()).add(code)
    earned = {key: sum((points[own,] for own in key), np.zeros_like(points[()])) for key in members}
    reference = () if () in members else next(key for key, codes in members.items() if typical in codes)
    new: Points = {(): points[()] + earned[reference]}
    for key, codes in members.items():
        if key != reference:
            new[Condition(conditions[0].column, codes=frozenset(codes)),] = earned[key] - earned[reference]
    return new


def _consecutive_slopes(rises: list[Factor], points: Points) -> Points:
    slopes = [own for own in rises if isinstance(own, Slope)]
    new: Points = {(): points[()]}
    for low, high in pairwise(sorted({end for own in slopes for end in (own.low, own.high)})):
        if covering := [own for own in slopes if own.low <= low and high <= own.high]:
            piece = Slope.between(covering[0].column, low, high)
            new[piece,] = np.sum([points[own,] * (piece.unit / own.unit) for own in covering], axis=0)
    return new
