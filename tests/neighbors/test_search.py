import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from orepan.neighbors import KNNClassifier, KNNRegressor
from orepan.neighbors.knn import distinct_rows
from tests.naive.neighbors import Distance, vote, voters
from tests.tables import encoded, metrics, tied_tables


@given(tied_tables(most_rows=150), metrics, st.integers(1, 5))
def test_the_search_equals_brute_force(table, metric, k):
    points, nominal, label = encoded(*table)
    distance = Distance(metric, points, nominal, label)
    distances, neighbours = KNNClassifier(k, metric).fit(*table).kneighbors()
    for i in range(0, len(points), 7):
        expected = sorted((distance(points[i], other), j) for j, other in enumerate(points) if j != i)[:k]
        assert neighbours[i].tolist() == [j for _, j in expected]
        np.testing.assert_allclose(distances[i], [d for d, _ in expected], rtol=1e-8, atol=1e-12)


def _changed(column):
    """Values that give rows outside the training rows, and outside their range."""
    if column.name == "c0":
        return column.iloc[::-1].array
    return column * 3 if column.dtype.kind == "f" else column


@given(tied_tables(), metrics, st.integers(1, 5))
def test_the_vote_equals_the_naive_one_in_any_row_order(table, metric, k):
    X, y = table
    points, nominal, label = encoded(X, y)
    distance = Distance(metric, points, nominal, label)
    asked = X.apply(_changed)
    model = KNNClassifier(k, metric).fit(X[::-1], y[::-1])
    expected = [vote([distance(row, p) for p in points], label, k) for row in model.schema_.points(asked)]
    assert model.predict(asked).tolist() == model.classes_[expected].tolist()
    assert model.predict_proba(asked).argmax(axis=1).tolist() == expected


@pytest.mark.parametrize(
    ("metric", "name"), [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("chebyshev", "chebyshev")]
)
@pytest.mark.parametrize(("shape", "unit"), [((9_000, 3), 1e-200), ((300_000, 2), 1.0), ((300, 700), 1e200)])
def test_deep_and_wide_tables_with_values_that_float32_cannot_tell_apart(metric, name, shape, unit):
    X = np.random.default_rng(0).normal(size=shape)
    X[:30] = 1000 + X[:30] * 1e-5
    _, neighbours = KNNClassifier(4, metric).fit(X * unit, np.arange(len(X)) % 2).kneighbors(X[:60] * unit)
    assert np.array_equal(neighbours, cdist(X[:60], X, name).argsort(axis=1)[:, :4])


@pytest.mark.parametrize(("metric", "name"), [("euclidean", "sqeuclidean"), ("chebyshev", "chebyshev")])
@pytest.mark.parametrize(("shape", "n_values", "k"), [((9_000, 3), 40, 1), ((9_000, 6), 5, 90), ((1_000, 40), 2, 3)])
def test_queries_in_groups_find_every_tied_voter(metric, name, shape, n_values, k):
    random = np.random.default_rng(0)
    X = random.integers(n_values, size=shape)
    y = random.integers(3, size=len(X))
    weight = random.integers(1, 5, len(X)) / 4
    queries = random.integers(-1, n_values + 1, (100, shape[1]))
    votes = (voters(cdist(queries, X, name), weight, k) * weight) @ np.eye(3)[y]
    shares = votes / votes.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(KNNClassifier(k, metric).fit(X, y, weight).predict_proba(queries), shares)
    np.testing.assert_allclose(KNNRegressor(k, metric).fit(X, y, weight).predict(queries), shares @ np.arange(3))


def test_an_answer_depends_neither_on_threads_nor_on_the_other_queries():
    random = np.random.default_rng(0)
    X, queries = random.integers(4, size=(2, 9_000, 12))
    y = random.normal(size=len(X))  # Its sums show the order in which tied rows are found.
    together = KNNRegressor(n_jobs=3).fit(X, y).predict(queries)
    assert np.array_equal(KNNRegressor(n_jobs=1).fit(X, y).predict(queries[::-50]), together[::-50])


def test_many_categories():
    random = np.random.default_rng(0)
    codes = random.integers(0, 300, 600)
    X = pd.DataFrame({"c": codes.astype(str), "x": random.random(600)})
    y = codes % 2  # The column decides the class, so it has its full weight.
    points, nominal, label = encoded(X, y)
    distance = Distance("heom", points, nominal, label)
    neighbours = KNNClassifier().fit(X, y).kneighbors(X[:20], 4)[1]
    assert neighbours.tolist() == [
        np.argsort([distance(row, p) for p in points], kind="stable")[:4].tolist() for row in points[:20]
    ]


def test_missing_cells_are_one_apart():
    X = pd.DataFrame({"colour": ["red", "blue"], "size": [np.nan, np.nan]})
    assert KNNClassifier().fit(X, ["a", "b"]).kneighbors()[0][0, 0] == pytest.approx(2**0.5)


def test_distances_that_are_equal_on_paper_are_tied():
    model = KNNClassifier().fit([[4.9], [5.1], [5.1], [0.0]], list("abba"))
    assert model.predict_proba([[5.0]])[0] == pytest.approx([1 / 3, 2 / 3])


def test_rows_without_weight_keep_their_numbers():
    assert KNNClassifier().fit([[1], [2], [3]], list("abc"), [0, 1, 1]).kneighbors([[3]])[1].tolist() == [[2]]


@given(tied_tables(most_rows=150))
def test_equal_rows_are_found(table):
    points, _, label = encoded(*table)
    odd_row = np.arange(len(points))[:, None] % 2 == 1
    points = np.ascontiguousarray(np.where((points == 0) & odd_row, -0.0, points))
    cells = np.where(np.isnan(points), None, points).tolist()  # None equals itself, as NaN does not.
    keys = list(zip(label, cells, strict=True))
    first, group = distinct_rows(points, label)
    assert first[group].tolist() == list(map(keys.index, keys))
    assert first.tolist() == sorted(set(first))


@pytest.mark.parametrize(
    ("metric", "name"), [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("chebyshev", "chebyshev")]
)
def test_a_scan_that_gives_up_early_misses_nothing(metric, name):
    random = np.random.default_rng(0)
    X = random.normal(size=(3_000, 4)) @ random.normal(size=(4, 70)) + random.normal(0, 0.2, (3_000, 70))
    _, neighbours = KNNClassifier(5, metric).fit(X, np.arange(len(X)) % 2).kneighbors()
    assert np.array_equal(neighbours[:300], cdist(X[:300], X, name).argsort(axis=1)[:, 1:6])
