from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orepan.data.schema import Schema
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.networks.swapping import gains
from orepan.reduction import Distill, ReducedClassifier, Summarize
from tests.naive.neighbors import Distance


@given(st.integers(0, 2**32), st.sampled_from([("heom", 2), ("euclidean", 2), ("manhattan", 1)]))
def test_a_gain_is_what_making_the_change_shows(seed, metric):
    random = np.random.default_rng(seed)
    (name, power) = metric
    X = pd.DataFrame({"x": 3 * random.random(12), **{c: random.choice(["p", "q", "r", None], 12) for c in "ab"}})
    X.loc[:1, ["a", "b"]] = [["p", "q"], ["q", "p"]]
    schema = Schema.learn(X)
    label = random.integers(2, size=12)
    weight = 1 + random.random(12)
    points = schema.points(X)
    prototypes = points[2:6] + np.array([0.1, 0, 0])
    labels = label[2:6]
    distance = Distance(name, points, schema.nominal, label)

    def measures(prototypes):
        return np.array([[distance(row, prototype) ** power for prototype in prototypes] for row in points])

    def score(prototypes):
        affinity = (measures(prototypes) + usual) ** -10
        return weight @ np.sqrt((affinity * (labels == label[:, None])).sum(axis=1) / affinity.sum(axis=1))

    usual = min(measures(prototypes).min(axis=1).mean(), 1)
    space = Space.of(Metric.learn(name, schema, points, label, weight), points, 1)
    column_gains = dict(
        gains(space.arrays, prototypes, labels, (points, label, weight), *space.index(prototypes).nearest(4, points))
    )
    assert list(column_gains) == [1, 2]
    for j, gain in column_gains.items():
        for (prototype, category), value in np.ndenumerate(gain):
            changed = prototypes.copy()
            changed[prototype, j] = category
            assert value == pytest.approx(score(changed) - score(prototypes), abs=1e-4)


def test_distill_learns_from_categories_alone():
    X = pd.DataFrame(product("abc", repeat=7), columns=list("pqrstuv")).sample(frac=1, random_state=0)
    y = (X["p"] == "a") | ((X["q"] == "b") & (X["r"] != "c"))
    distilled, start = (
        ReducedClassifier(reducer).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:])
        for reducer in (Distill(60), Summarize(60))
    )
    assert distilled > start + 0.05
