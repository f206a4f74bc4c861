"""A card as a person reads it: lines under their columns, and a table from points to the answer."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from orepan.additive.card import Card, heading_of
from orepan.additive.effects import effects_of
from orepan.additive.links import POINTS_TO_DOUBLE_ODDS, POINTS_TO_DOUBLE_VALUE, Scale
from orepan.additive.terms import asks_if_known, term_text
from orepan.data.card_section import CardGroup, CardLine, CardSection
from orepan.data.decision import Decision
from orepan.formatting import number_text, percent, rounded
from orepan.io.values import label

_ODDS_STEPS = range(-140, 141, 20)
_VALUE_STEPS = range(-300, 301, 50)
_MOST_EFFECT_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Reading:
    card: Card
    title: str
    target: str
    classes: np.ndarray | None
    decision: Decision

    @property
    def shown_class(self) -> int | None:
        """Of two classes, the one that points speak for."""
        if self.classes is None or len(self.classes) > 2:
            return None
        place = self.decision.place_of_positive(self.classes)
        return len(self.classes) - 1 if place is None else place

    @property
    def sign(self) -> int:
        """The card's own points speak for the second class."""
        return -1 if self.classes is not None and len(self.classes) == 2 and self.shown_class == 0 else 1

    def section(self, columns: np.ndarray | None = None) -> CardSection:
        """With rows, it has each column's effect too."""
        card = self.card
        terms = card.lines.terms
        points = (self.sign * card.points + 0.0).tolist()
        groups = [
            CardGroup(list(heading), [CardLine(term_text(terms[t]), points[t]) for t in places])
            for heading, places in groupby(range(len(terms)), lambda t: heading_of(terms[t]))
        ]
        sample = None if columns is None else columns[:, :: 1 + columns.shape[1] // _MOST_EFFECT_ROWS]
        labels = [] if self.classes is None else list(map(label, self.classes))
        return CardSection(
            title=self.title,
            target=self.target,
            scale=card.link.scale.value,
            classes=labels if self.shown_class is None else [labels[self.shown_class]],
            n_lines=len(terms),
            start=(self.sign * card.start + 0.0).tolist(),
            groups=groups,
            typical=self._typical(),
            rule=self._rule(labels),
            table=self._table(),
            effects=[] if sample is None else effects_of(card, self.sign, sample),
        )

    def _typical(self) -> dict[str, str]:
        lines = self.card.lines
        filled = {
            factor.column.name: factor.column for term in lines.terms for factor in term if not asks_if_known(factor)
        }
        return {name: column.show(lines.typical[lines.place[name]]) for name, column in filled.items()}

    def _rule(self, labels: list[str]) -> str:
        link = self.card.link
        if link.scale is Scale.VALUE:
            return f"The total is {self.target}{self._limits()}."
        if link.scale is Scale.LOG_VALUE:
            formula = f"{number_text(link.base)} * 2^(total / {POINTS_TO_DOUBLE_VALUE})"
            return f"Every {POINTS_TO_DOUBLE_VALUE} points double {self.target}: it is {formula}{self._limits()}."
        if self.shown_class is None:
            share = f"2^(total / {POINTS_TO_DOUBLE_ODDS})"
            return f"Each class has its own total, and a probability in proportion to {share}."
        shown = labels[self.shown_class]
        formula = f"1 / (1 + 2^(-total / {POINTS_TO_DOUBLE_ODDS}))"
        rule = f"Every {POINTS_TO_DOUBLE_ODDS} points double the odds of {shown}: its probability is {formula}."
        costs = self.decision.weights(labels)
        if costs is None:
            return f"{rule} The model predicts {shown} above 0 points."
        cutoff = POINTS_TO_DOUBLE_ODDS * math.log2(costs[1 - self.shown_class] / costs[self.shown_class])
        return f"{rule} The model predicts {shown} from {number_text(round(cutoff, 2))} points up."

    def _limits(self) -> str:
        limits = self.card.link.limits
        is_positive_anyway = self.card.link.scale is Scale.LOG_VALUE and limits.low == 0
        ends = {"at least": -math.inf if is_positive_anyway else limits.low, "at most": limits.high}
        said = " and ".join(f"{words} {number_text(end)}" for words, end in ends.items() if math.isfinite(end))
        return said and f", but {said}"

    def _table(self) -> list[tuple[int, str]]:
        link = self.card.link
        if link.scale is Scale.LOG_VALUE:
            values = link.answers(np.array(_VALUE_STEPS, float)[:, None])[:, 0]
            inside = (link.limits.low < values) & (values < link.limits.high)
            return [(_VALUE_STEPS[k], rounded(values[k], 0)) for k in np.flatnonzero(inside)]
        if self.shown_class is None:
            return []
        shares = link.answers(np.array(_ODDS_STEPS, float)[:, None])[:, 1]
        return [(points, percent(share, 1)) for points, share in zip(_ODDS_STEPS, shares, strict=True)]
