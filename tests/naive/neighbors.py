"""Distances and votes, straight from their definitions."""

import math
from collections import Counter

import numpy as np


class Distance:
    """Between encoded rows, rounded so that distances which are equal on paper are tied."""

    def __init__(self, name, points, nominal, label):
        self.name, self.nominal, self.points, self.label = name, nominal, points, label
        known = [values[~np.isnan(values)] for values in points.T]
        self.spread = [(4 * v.std() if name == "hvdm" else np.ptp(v)) if len(set(v)) > 1 else 0 for v in known]

    def part(self, j, a, b):
        scaled = self.name in ("heom", "hvdm")
        if a != a or b != b:
            return 1 if scaled or self.nominal[j] else self.spread[j]
        if not self.nominal[j]:
            return abs(a - b) if not scaled else abs(a - b) / self.spread[j] if self.spread[j] else 0
        if self.name != "hvdm":
            return float(a != b)
        shares = [[np.mean(self.label[self.points[:, j] == v] == c) for c in set(self.label)] for v in (a, b)]
        return math.dist(*shares)

    def __call__(self, a, b):
        parts = [self.part(j, a[j], b[j]) for j in range(len(a))]
        combine = {"manhattan": sum, "chebyshev": max}.get(self.name, lambda parts: math.hypot(*parts))
        return float(f"{combine(parts):.10g}")


def vote(distances, label, k):
    """The classifier's: every row tied at the k-th distance votes."""
    radius = sorted(distances)[min(k, len(distances)) - 1]
    votes = Counter(own for own, d in zip(label, distances, strict=True) if d <= radius)
    nearest = {c: min(d for own, d in zip(label, distances, strict=True) if own == c) for c in votes}
    return min(votes, key=lambda c: (-votes[c], nearest[c], -list(label).count(c), c))
