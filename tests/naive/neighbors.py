"""Distances and votes, straight from their definitions."""

import math
from collections import Counter

import numpy as np


class Distance:
    """Between encoded rows, rounded so that distances which are equal on paper are tied."""

    def __init__(self, name, points, nominal, label):
        self.name = name
        self.nominal = nominal
        self.points = points
        self.label = label
        self.spread = [self.spread_of(values[~np.isnan(values)]) for values in points.T]

    def spread_of(self, known):
        if len(set(known)) < 2:
            return 0
        return 4 * known.std() if self.name == "hvdm" else np.ptp(known)

    def class_shares(self, j, category):
        labels = self.label[self.points[:, j] == category]
        return [np.mean(labels == c) for c in set(self.label)]

    def in_column(self, j, a, b):
        scaled = self.name in ("heom", "hvdm")
        if a != a or b != b:
            return 1 if scaled or self.nominal[j] else self.spread[j]
        if self.nominal[j] and self.name == "hvdm":
            return math.dist(self.class_shares(j, a), self.class_shares(j, b))
        if self.nominal[j]:
            return float(a != b)
        if not scaled:
            return abs(a - b)
        return abs(a - b) / self.spread[j] if self.spread[j] else 0

    def __call__(self, a, b):
        distances = [self.in_column(j, a[j], b[j]) for j in range(len(a))]
        combine = {"manhattan": sum, "chebyshev": max}.get(self.name, lambda distances: math.hypot(*distances))
        return float(f"{combine(distances):.10g}")


def vote(distances, label, k):
    """The classifier's: every row tied at the k-th distance votes."""
    radius = sorted(distances)[min(k, len(distances)) - 1]
    votes = Counter(row_class for row_class, d in zip(label, distances, strict=True) if d <= radius)
    nearest = {c: min(d for row_class, d in zip(label, distances, strict=True) if row_class == c) for c in votes}
    return min(votes, key=lambda c: (-votes[c], nearest[c], -list(label).count(c), c))


def voters(distances, weight, k):
    """Queries x rows: whether a row is as near as the one that brings the weight to k."""
    order = distances.argsort(axis=1)
    last = (weight[order].cumsum(axis=1) >= k).argmax(axis=1)
    radius = np.sort(distances)[np.arange(len(distances)), last]
    return distances <= radius[:, None]
