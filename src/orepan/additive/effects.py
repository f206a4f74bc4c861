"""The points that each column gives, by its value (partial dependence)."""

import numpy as np

from orepan.additive.card import Card
from orepan.additive.terms import Term
from orepan.data.card_section import Effect

_MOST_EFFECTS = 24
_MOST_CATEGORIES = 12
_FEW_VALUES = 4  # numbers that are shown like categories
_SHOWN_RANGE = (0.005, 0.995)  # quantiles, so that a few far values do not squeeze the picture


def effects_of(card: Card, sign: int, columns: np.ndarray) -> list[Effect]:
    """For the weightiest columns. In a product, the other factors take their mean over the rows."""
    shares = card.column_shares()
    weightiest = [j for j in np.argsort(-shares, kind="stable")[:_MOST_EFFECTS].tolist() if shares[j]]
    return [_effect(card, sign, columns, j) for j in weightiest if not np.isnan(columns[j]).all()]


def _effect(card: Card, sign: int, columns: np.ndarray, j: int) -> Effect:
    lines = card.lines
    column = lines.schema.columns[j]
    places = [t for t, term in enumerate(lines.terms) if any(factor.column.name == column.name for factor in term)]
    terms = [lines.terms[t] for t in places]
    known = columns[j, ~np.isnan(columns[j])]
    is_discrete = column.nominal or len(np.unique(known)) <= _FEW_VALUES
    values = _commonest(known) if is_discrete else _turning_points(terms, column.name, known)
    has_gaps = len(known) < columns.shape[1]
    asked = np.append(values, np.nan) if has_gaps else values

    points = np.zeros((len(asked), card.points.shape[1]))
    for t, term in zip(places, terms, strict=True):
        own = np.ones(len(asked))
        others = np.ones(columns.shape[1])
        for factor in term:
            if factor.column.name == column.name:
                own *= lines.factor_values(factor, asked)
            else:
                others *= lines.factor_values(factor, columns[lines.place[factor.column.name]])
        points += sign * others.mean() * np.outer(own, card.points[t])
    return Effect(
        column=column.name,
        discrete=is_discrete,
        values=values.tolist(),
        labels=[column.show(value) if is_discrete else column.show_typical(value, np.ptp(values)) for value in values],
        points=points[: len(values)].T.tolist(),
        if_missing=points[-1].tolist() if has_gaps else None,
        with_others=any(len(term) > 1 for term in terms),
    )


def _commonest(codes: np.ndarray) -> np.ndarray:
    present, counts = np.unique(codes, return_counts=True)
    return np.sort(present[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]])


def _turning_points(terms: list[Term], name: str, known: np.ndarray) -> np.ndarray:
    """Between these, the effect is a straight line. A step has one on either side."""
    low, high = np.quantile(known, _SHOWN_RANGE, method="nearest")
    knots = [
        end for term in terms for factor in term if factor.column.name == name for end in (factor.low, factor.high)
    ]
    inside = np.array([knot for knot in knots if low <= knot < high])
    return np.unique([low, high, *inside, *np.nextafter(inside, np.inf)])
