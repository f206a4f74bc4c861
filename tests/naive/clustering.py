"""Clustering and cutting, as the papers define them."""

import numpy as np
from scipy.stats import chi2


def qt(distance, limit, weight):
    """The clusters, as sets of rows."""
    free = list(range(len(distance)))
    clusters = []
    while free:
        candidates = []
        for seed in free:
            members = [seed]
            while len(members) < len(free):
                farthest = distance[members].max(axis=0)
                farthest[members] = np.inf
                nearest = free[farthest[free].argmin()]
                if farthest[nearest] > limit:
                    break
                members.append(nearest)
            candidates.append(members)
        clusters.append(frozenset(max(candidates, key=lambda members: weight[members].sum())))
        free = [row for row in free if row not in clusters[-1]]
    return set(clusters)


def fuzzy_step(points, weight, centres, m):
    """The next centres, and the objective of these."""
    distance = np.linalg.norm(points[:, None] - centres, axis=2)
    membership = 1 / ((distance[:, :, None] / distance[:, None, :]) ** (2 / (m - 1))).sum(axis=2)
    pull = weight[:, None] * membership**m
    return pull.T @ points / pull.sum(axis=0)[:, None], (pull * distance**2).sum()


def chi_merge(values, classes, significance, most):
    """The greatest value of each interval but the last."""
    intervals = [[value] for value in sorted(set(values))]

    def class_counts(interval):
        inside = [label for value, label in zip(values, classes, strict=True) if value in interval]
        return [inside.count(label) for label in set(classes)]

    def statistic(left, right):
        table = [class_counts(left), class_counts(right)]
        expected = np.outer(np.sum(table, axis=1), np.sum(table, axis=0)) / np.sum(table)
        return round(sum((o - e) ** 2 / e for o, e in zip(np.ravel(table), expected.ravel(), strict=True) if e), 9)

    while len(intervals) > 1:
        least, k = min((statistic(intervals[k], intervals[k + 1]), k) for k in range(len(intervals) - 1))
        if least > chi2.isf(significance, max(len(set(classes)) - 1, 1)) and len(intervals) <= most:
            break
        intervals[k : k + 2] = [intervals[k] + intervals[k + 1]]
    return [interval[-1] for interval in intervals[:-1]]
