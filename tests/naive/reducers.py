"""Each reducer as its paper states it. Selectors return row numbers, and generators (point, class) pairs."""

import math
from collections import Counter
from itertools import combinations

import numpy as np

from tests.naive.neighbors import Distance


def wilson(successes, trials, z):
    if not trials:
        return float(z > 0)
    p = successes / trials
    centre = p + z * z / (2 * trials)
    margin = z * math.sqrt(p * (1 - p) / trials + z * z / (4 * trials**2))
    return (centre + margin) / (1 + z * z / trials)


def commonest(values):
    return min(Counter(values).items(), key=lambda pair: (-pair[1], pair[0]))[0]


class Naive:
    def __init__(self, metric, points, nominal, label):
        self.points = points
        self.nominal = nominal
        self.y = label
        self.all = list(range(len(label)))
        self.distance = Distance(metric, points, nominal, label)
        self.d = np.array([[self.distance(a, b) for b in points] for a in points])

    def nearest(self, i, among, k=1):
        return sorted(among, key=lambda j: (self.d[i, j], j))[:k]

    def right(self, i, among, k=1):
        votes = Counter(self.y[j] for j in self.nearest(i, among, k))
        return bool(votes and max(votes, key=votes.get) == self.y[i])

    def order(self):
        return list(np.random.default_rng(0).permutation(len(self.y)))

    def centroid(self, rows, weights=None):
        centre = []
        for j, values in enumerate(np.array(rows).T):
            known = ~np.isnan(values)
            weight = np.array(weights or [1] * len(rows))[known]
            values = values[known]
            if not len(values):
                centre.append(np.nan)
            elif self.nominal[j]:
                centre.append(commonest(np.repeat(values, weight)))
            else:
                centre.append(values[0] + np.average(values - values[0], weights=weight))
        return np.array(centre)

    def of_class(self, c, among):
        return [i for i in among if self.y[i] == c]

    def enn(self, n_neighbors=3, repeat=False, among=None):
        among = self.all if among is None else among
        kept = [i for i in among if len(among) == 1 or self.right(i, set(among) - {i}, n_neighbors)]
        return self.enn(n_neighbors, True, kept) if repeat and kept != among else kept

    def allknn(self):
        return set(self.enn(1)) & set(self.enn(2)) & set(self.enn(3))

    def cnn(self, n_neighbors=1, once=False):
        kept = []
        before = None
        while kept != before and not (once and kept):
            before = list(kept)
            for i in self.order():
                if i not in kept and not self.right(i, kept, n_neighbors):
                    kept.append(i)
        return kept

    def ib2(self):
        return self.cnn(once=True)

    def rnn(self):
        kept = set(self.cnn())
        for candidate in [i for i in self.order() if i in kept]:
            if len(kept) > 1 and all(self.right(i, kept - {candidate}) for i in self.all if self.right(i, kept)):
                kept.remove(candidate)
        return kept

    def ib3(self, seed_fraction=0.0):
        random = np.random.default_rng(0)
        order = random.permutation(len(self.y))
        draws = random.random(len(self.y))
        record = {}
        seen = Counter()

        def acceptable(n):
            return [j for j in record if wilson(*record[j], -0.9) > wilson(seen[self.y[j]], n, 0.9)]

        for step, i in enumerate(order):
            acceptable_rows = acceptable(step)
            misclassified = True
            seen[self.y[i]] += 1
            if record and step >= round(seed_fraction * len(order)):
                nearest = (
                    self.nearest(i, acceptable_rows)[0]
                    if acceptable_rows
                    else list(record)[int(draws[step] * len(record))]
                )
                misclassified = self.y[nearest] != self.y[i]
                for j in [j for j in record if self.d[i, j] <= self.d[i, nearest]]:
                    record[j] = (record[j][0] + (self.y[j] == self.y[i]), record[j][1] + 1)
                    if wilson(*record[j], 0.7) < wilson(seen[self.y[j]], step + 1, -0.7):
                        del record[j]
            if misclassified:
                record[i] = (0, 0)
        return acceptable(len(order))

    def to_enemy(self, i, among):
        return min((self.d[i, j] for j in among if self.y[j] != self.y[i]), default=math.inf)

    def drop(self, order, count_removed, k):
        kept = set(order)
        for p in order:
            associates = [a for a in (self.all if count_removed else kept) if p in self.nearest(a, kept - {a}, k + 1)]
            right_with = sum(self.right(a, kept - {a}, k) for a in associates)
            right_without = sum(self.right(a, kept - {a, p}, k) for a in associates)
            if right_without >= right_with:
                kept.remove(p)
        return kept

    def drop1(self, n_neighbors=3):
        return self.drop(self.all, False, n_neighbors)

    def drop2(self, n_neighbors=3, among=None):
        among = self.all if among is None else among
        return self.drop(sorted(among, key=lambda i: -self.to_enemy(i, among)), True, n_neighbors)

    def drop3(self):
        return self.drop2(3, self.enn())

    def fcnn(self):
        kept = set()
        added = set()
        for c in set(self.y):
            centre = self.centroid(self.points[self.y == c])
            added.add(min(self.of_class(c, self.all), key=lambda i: self.distance(self.points[i], centre)))
        while added:
            kept |= added
            wrong = [i for i in self.all if i not in kept and not self.right(i, kept)]
            added = set()
            for p in kept:
                voronoi_enemies = [i for i in wrong if self.nearest(i, kept) == [p]]
                added.update(self.nearest(p, voronoi_enemies))
            added |= {i for i in wrong if any(self.d[i, p] == 0 for p in kept)}
        return kept

    def local_sets(self, among):
        return {i: {i} | {j for j in among if self.d[i, j] < self.to_enemy(i, among)} for i in among}

    def icf(self):
        kept = self.enn()
        before = None
        while kept != before:
            before = kept
            sets = self.local_sets(kept)
            kept = [i for i in kept if len(sets[i]) <= sum(i in local_set for local_set in sets.values())]
        return kept

    def lssm(self):
        sets = self.local_sets(self.all)
        harm = Counter(e for i in self.all for e in self.nearest(i, np.flatnonzero(self.y != self.y[i])))
        return [i for i in self.all if sum(i in local_set for local_set in sets.values()) >= harm[i]]

    def lsbo(self):
        sets = self.local_sets(self.lssm())
        kept = set()
        for i in sorted(sets, key=lambda i: len(sets[i])):
            if not sets[i] & kept:
                kept.add(i)
        return kept

    def leaveoutneighbors(self, radius):
        left = self.all
        kept = []
        while left:
            nearby = {i: {i} | {j for j in self.of_class(self.y[i], left) if self.d[i, j] <= radius} for i in left}
            kept.append(max(left, key=lambda i: len(nearby[i])))
            left = [i for i in left if i not in nearby[kept[-1]]]
        return kept

    def chang(self, weighted=True):
        def rights(prototypes):
            owners = [min(sorted(prototypes), key=lambda p: self.distance(x, prototypes[p])) for x in self.points]
            return self.y[owners] == self.y

        def closest_pairs(prototypes):
            pairs = set()
            for a in prototypes:
                same_class = [b for b in self.of_class(self.y[a], prototypes) if b != a]
                if same_class:
                    distance, b = min((self.distance(prototypes[a], prototypes[b]), b) for b in same_class)
                    pairs.add((distance, min(a, b), max(a, b)))
            return [(a, b) for _, a, b in sorted(pairs)]

        prototypes = dict(enumerate(self.points))
        weight = Counter(self.all)
        while True:
            merged_in_pass = set()
            for a, b in closest_pairs(prototypes):
                if {a, b} & merged_in_pass:
                    continue
                merged = self.centroid([prototypes[a], prototypes[b]], [weight[a], weight[b]] if weighted else None)
                after = {p: point for p, point in prototypes.items() if p != b} | {a: merged}
                if (rights(after) >= rights(prototypes)).all():
                    prototypes = after
                    weight[a] += weight[b]
                    merged_in_pass |= {a, b}
            if not merged_in_pass:
                break
        return [(prototypes[p], self.y[p]) for p in sorted(prototypes)]

    def mixed(self, group):
        return len(set(self.y[group])) > 1

    def widest(self, group):
        return max(combinations(group, 2), key=self.d.__getitem__)

    def has_different_rows(self, group):
        return len({tuple(np.nan_to_num(self.points[i], nan=99)) for i in group}) > 1

    def split(self, most, priority, eligible=bool):
        groups = [self.all]
        while len(groups) < most:
            ready = [group for group in sorted(groups) if eligible(group) and self.has_different_rows(group)]
            if not ready:
                break
            group = max(ready, key=priority)
            groups.remove(group)
            a, b = self.widest(group)
            far = [i for i in group if i == b or (i != a and self.d[i, b] < self.d[i, a])]
            groups += [far, [i for i in group if i not in far]]
        return sorted(groups)

    def by_diameter(self, group):
        return self.mixed(group), self.d[self.widest(group)]

    def by_overlap(self, group):
        if not self.mixed(group):
            return self.by_diameter(group)
        pairs = list(combinations(group, 2))
        inside = [self.d[a, b] for a, b in pairs if self.y[a] == self.y[b]]
        between = [self.d[a, b] for a, b in pairs if self.y[a] != self.y[b]]
        return True, np.float32(np.mean(between) / np.mean(inside)) if sum(inside) else math.inf

    def centres(self, groups, per_class=False):
        if per_class:
            groups = [self.of_class(c, group) for group in groups for c in sorted(set(self.y[group]))]
        return [(self.centroid(self.points[group]), commonest(self.y[group])) for group in groups]

    def chen(self, keep):
        return self.centres(self.split(keep, self.by_diameter))

    def rsp1(self, keep):
        return self.centres(self.split(keep, self.by_diameter), per_class=True)

    def rsp2(self, keep):
        return self.centres(self.split(keep, self.by_overlap), per_class=True)

    def rsp3(self):
        return self.centres(self.split(math.inf, len, self.mixed))

    def pure_clusters(self, rows):
        clusters = [self.of_class(c, rows) for c in sorted(set(self.y[rows]))]
        centres = [None] * len(clusters)
        for _ in range(100):
            for k, cluster in enumerate(clusters):
                if cluster:  # An empty cluster keeps its centre.
                    centres[k] = self.centroid(self.points[cluster])
            nearest = {i: np.argmin([self.distance(self.points[i], centre) for centre in centres]) for i in rows}
            before = clusters
            clusters = [[i for i in rows if nearest[i] == k] for k in range(len(centres))]
            if before == clusters:
                break
        if rows in clusters:
            return [rows]
        return [pure for cluster in clusters if cluster for pure in self.pure_clusters(cluster)]

    def rhc(self):
        return self.centres(sorted(self.pure_clusters(self.all)))

    def lower_half(self, cell):
        known = [sorted(values[values == values]) or [0] for values in self.points[cell].T]
        overlap = self.distance.name == "hvdm"
        widths = [
            float(v[0] != v[-1]) if overlap and self.nominal[j] else self.distance.in_column(j, v[0], v[-1])
            for j, v in enumerate(known)
        ]
        j = np.argmax(np.float32(widths))
        values = self.points[cell, j]
        median = known[j][(len(known[j]) - 1) // 2]
        lower = values == commonest(known[j]) if self.nominal[j] else (values <= median) & (values < known[j][-1])
        return list(np.array(cell)[lower]) if widths[j] else []

    def kdcells(self, keep):
        done = []
        waiting = [self.all]
        while waiting and len(self.centres(done + waiting, True)) < min(keep, len(self.y)):
            cell = max(sorted(waiting), key=len)
            waiting.remove(cell)
            lower = self.lower_half(cell)
            halves = [lower, [i for i in cell if i not in lower]]
            if lower and len(self.centres(done + waiting + halves, True)) <= keep:
                waiting += halves
            else:
                done.append(cell)
        return self.centres(sorted(done + waiting), per_class=True)
