"""The target as the search sees it, on a scale near 1, and the way back to points."""

import numpy as np

from orepan.additive.base import EncodedRows
from orepan.additive.links import Link, Scale
from orepan.additive.search.losses import Logistic, Loss, Poisson, Softmax, Squares
from orepan.data.dense import moments

_LEAST_VARIATION_FOR_LOG = 0.15  # the standard deviation over the mean; with less, both links are nearly the same


class Targets:
    def __init__(self, rows: EncodedRows) -> None:
        self.n_classes = rows.n_classes
        self.is_signed = bool(rows.target.min() < 0)
        self.mean, self.deviation = (0.0, 1.0) if rows.n_classes else moments(rows.target, rows.weight)

    def kinds_of_loss(self) -> list[type[Loss]]:
        """Those that are worth trying."""
        if self.n_classes:
            return [Softmax if self.n_classes > 2 else Logistic]
        may_multiply = not self.is_signed and self.deviation > _LEAST_VARIATION_FOR_LOG * self.mean
        return [Squares, Poisson] if may_multiply else [Squares]

    def loss(self, kind: type[Loss], rows: EncodedRows) -> Loss:
        target = rows.target[:, None]
        if kind is Softmax:
            target = target == np.arange(self.n_classes)
        elif kind is Poisson:
            target = target / self.mean
        elif kind is Squares:
            target = (target - self.mean) / (self.deviation or 1.0)
        return kind(target.astype(float), rows.weight[:, None])

    def in_points(self, loss: Loss, exact: np.ndarray, noise: float) -> tuple[np.ndarray, float, Link]:
        """The start and the points, and the noise in their sum, as the card shows them."""
        if isinstance(loss, Squares):
            exact = exact * self.deviation
            exact[0] += self.mean
            return exact, noise * self.deviation or abs(self.mean) * 1e-12, Link(Scale.VALUE)
        link = Link.of_odds()
        if isinstance(loss, Poisson):
            link = Link.of_log_value(float(f"{self.mean:.0e}"))
            exact[0] += np.log(self.mean / link.base)
        if isinstance(loss, Softmax):  # Adding the same to every class changes nothing.
            exact = exact - exact.mean(axis=1, keepdims=True)
        return exact / link.per_point, noise / link.per_point, link
