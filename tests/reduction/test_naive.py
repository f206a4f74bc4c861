import numpy as np
import pytest
from hypothesis import given, settings

from orepan.data.schema import Schema
from tests.kinds import REDUCER_KINDS
from tests.naive.reducers import Naive
from tests.tables import encoded, metrics, tied_tables

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

PLAIN = ["enn", "allknn", "cnn", "rnn", "ib2", "ib3", "drop1", "drop2", "drop3", "fcnn", "icf", "lssm", "lsbo"]
SELECTORS = [(name, {}) for name in PLAIN] + [
    ("enn", {"n_neighbors": 2, "repeat": True}),
    ("cnn", {"n_neighbors": 3}),
    ("ib3", {"seed_fraction": 0.3}),
    ("drop1", {"n_neighbors": 1}),
    ("drop2", {"n_neighbors": 4}),
    ("leaveoutneighbors", {"radius": 1.0}),
]
GENERATORS = [("chang", {}), ("chang", {"weighted": False}), ("rsp3", {}), ("rhc", {})]
GENERATORS += [(name, {"keep": 7}) for name in ("chen", "rsp1", "rsp2", "kdcells")]


@pytest.mark.parametrize(("name", "given_settings"), SELECTORS, ids=str)
@settings(max_examples=20)
@given(table=tied_tables(most_rows=80), metric=metrics)
def test_selectors(name, given_settings, table, metric):
    reducer = REDUCER_KINDS[name](**given_settings, metric=metric, keep_classes=False).fit(*table)
    naive_method = getattr(Naive(metric, *encoded(*table)), name)
    assert reducer.sample_indices_.tolist() == sorted(naive_method(**given_settings))


@pytest.mark.parametrize(("name", "given_settings"), GENERATORS, ids=str)
@settings(max_examples=20)
@given(table=tied_tables(most_rows=20), metric=metrics)
def test_generators(name, given_settings, table, metric):
    X, y = REDUCER_KINDS[name](**given_settings, metric=metric, keep_classes=False).fit_resample(*table)
    naive_method = getattr(Naive(metric, *encoded(*table)), name)
    points, label = zip(*naive_method(**given_settings), strict=True)
    np.testing.assert_allclose(Schema.learn(table[0]).points(X), points, atol=1e-12)
    assert y.tolist() == np.unique(table[1])[list(label)].tolist()


@pytest.mark.parametrize("name", ["cnn", "rnn", "fcnn"])
@settings(max_examples=15)
@given(table=tied_tables(most_rows=60, missing=(0.0,)))
def test_condensers_classify_every_training_row_right(name, table):
    X, y = table
    y = y.groupby([values for _, values in X.items()], observed=True).transform("first")
    kept = REDUCER_KINDS[name]().fit(X, y).sample_indices_
    naive = Naive("heom", *encoded(X, y))
    assert all(naive.right(i, kept) for i in naive.all)
