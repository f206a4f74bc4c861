import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from skfuzzy import cmeans
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import orepan
from orepan import OrepanError
from orepan.clustering import FuzzyCMeans, Hierarchical, KMeans, QTClustering, SOMClustering
from orepan.clustering.base import SILHOUETTE_PER_DOUBLING, FewerClusters
from orepan.datasets import load_penguins
from tests.naive import clustering as naive

seeds = st.integers(0, 10_000)
COUNTED = [KMeans, FuzzyCMeans, Hierarchical, SOMClustering]
LINKAGES = ["single", "complete", "average", "centroid", "ward"]


def as_sets(labels):
    return {frozenset(np.flatnonzero(labels == k).tolist()) for k in set(labels)}


def test_fuzzy_c_means_on_iris():
    model = FuzzyCMeans(3, scale=False).fit(load_iris().data)
    assert model.objective_ == pytest.approx(60.506, abs=5e-4)
    assert [5.004, 3.414, 1.483, 0.254] in model.cluster_centers_.round(3).tolist()
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1)


def test_fuzzy_c_means_on_wekas_iris(shared):
    X = orepan.read_table(shared / "data/iris.arff").iloc[:, :4]
    assert FuzzyCMeans(3, scale=False).fit(X).objective_ == pytest.approx(60.576, abs=5e-4)


@pytest.mark.parametrize("m", [1.3, 2.0, 3.0])
def test_fuzzy_c_means_is_scikit_fuzzys_from_the_same_start(m):
    X = make_blobs(700, 3, centers=4, cluster_std=3, random_state=0)[0]
    start = X[:4] + 0.5
    pulls = cdist(start, X) ** (-2 / (m - 1))
    centres, memberships = cmeans(X.T, 4, m, error=0, maxiter=7, init=pulls / pulls.sum(axis=0))[:2]
    model = FuzzyCMeans(4, m, max_iter=7, tol=0, init=start, scale=False).fit(X)
    order = cdist(model.cluster_centers_, centres).argmin(axis=1)
    np.testing.assert_allclose(model.cluster_centers_, centres[order], atol=1e-9)
    np.testing.assert_allclose(model.memberships_, memberships[order].T, atol=1e-9)


@given(seeds, st.sampled_from([1.5, 2.0, 4.0]))
def test_a_weighted_fuzzy_step_is_the_naive_one(seed, m):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 2))
    weight = random.uniform(1, 4, 300)
    start = random.normal(size=(3, 2))
    model = FuzzyCMeans(3, m, max_iter=1, init=start, scale=False).fit(X, sample_weight=weight)
    centres, objective = naive.fuzzy_step(X, weight, start, m)
    np.testing.assert_allclose(np.sort(model.cluster_centers_, axis=0), np.sort(centres, axis=0), atol=1e-10)
    assert model.objective_ == pytest.approx(objective)


@pytest.mark.parametrize("m", [1.001, 2.0])
@pytest.mark.parametrize("seed", range(3))
def test_fuzzy_c_means_finds_25_blobs(m, seed):
    X, blob = make_blobs(2_500, 8, centers=25, cluster_std=0.5, random_state=seed)
    assert adjusted_rand_score(blob, FuzzyCMeans(25, m).fit(X).labels_) > 0.999


@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkages_are_scipys(linkage):
    iris = load_iris().data
    X = np.random.default_rng(0).normal(size=(120, 3)) * [1, 10, 100]
    expected = hierarchy.linkage(iris, linkage)
    assert np.array_equal((model := Hierarchical(3, linkage, scale=False).fit(iris)).linkage_, expected)
    assert as_sets(model.labels_) == as_sets(hierarchy.fcluster(expected, 3, "maxclust"))
    expected = hierarchy.linkage(X / np.ptp(X, axis=0), linkage)
    np.testing.assert_allclose((model := Hierarchical(None, linkage, 0.2).fit(X)).linkage_, expected, rtol=1e-8)
    assert as_sets(model.labels_) == as_sets(hierarchy.fcluster(expected, 0.2, "distance"))


@given(seeds, st.integers(2, 30), st.sampled_from([0, 1, 2, 3.5, 6, 50]), st.booleans())
def test_qt_is_the_naive_one_and_no_cluster_is_too_wide(seed, n, limit, weighted):
    random = np.random.default_rng(seed)
    X = random.integers(0, 8, (n, 2)).astype(float)
    weight = random.integers(1, 1 + 3**weighted, n).astype(float)
    labels = QTClustering(limit, scale=False).fit(X, sample_weight=weight).labels_
    distance = cdist(X, X)
    assert as_sets(labels) == naive.qt(distance, limit, weight)
    assert distance[labels[:, None] == labels].max() <= limit


@pytest.mark.parametrize(("n_columns", "jitter", "limit"), [(2, 1e-3, 2.2), (4, 1e-3, 3.2), (4, 0, 3.2), (3, 1, 4)])
def test_qt_is_the_naive_one_on_overlapping_rows(n_columns, jitter, limit):
    """Near a lattice, many pairs have the same level, and only their exact distances say which row joins first."""
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (150, n_columns)) + random.normal(0, jitter, (150, n_columns))
    weight = random.integers(1, 9, len(X)) / 2
    labels = QTClustering(limit, scale=False).fit(X, sample_weight=weight).labels_
    assert as_sets(labels) == naive.qt(cdist(X, X), limit, weight)


def test_qt_measures_mixed_rows_by_heom():
    X = pd.DataFrame({"colour": ["red", "red", "blue", "blue"], "size": [0, 5, 10, None]})
    assert QTClustering(0.5).fit(X).labels_.tolist() == [0, 0, 1, 2]
    assert QTClustering(1.0).fit(X).labels_.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("kind", COUNTED)
def test_fewer_distinct_rows_than_clusters(kind):
    with pytest.warns(FewerClusters, match="2 distinct rows"):
        model = kind(3).fit([[1], [1], [1], [6], [6]])
    np.testing.assert_allclose(model.cluster_centers_, [[1], [6]])
    with pytest.raises(OrepanError, match="14 clusters cannot be made from 4 rows"):
        kind(14).fit([[1], [2], [3], [4]])


@pytest.mark.parametrize("kind", [*COUNTED, QTClustering])
@pytest.mark.parametrize("n_blobs", [3, 22])
def test_the_suggested_size_finds_the_blobs(kind, n_blobs):
    X, blob = make_blobs(2_000, 6, centers=n_blobs, cluster_std=0.6, random_state=1)
    model = kind().fit(X)
    assert adjusted_rand_score(blob, model.labels_) > 0.95
    assert model.suggestion_["chosen"] in model.suggestion_["tried"]
    if model.suggestion_["setting"] == "n_clusters":
        tried = model.suggestion_["tried"]
        penalised = model.suggestion_["silhouettes"] - SILHOUETTE_PER_DOUBLING * np.log2(tried)
        assert model.suggestion_["chosen"] == tried[penalised.argmax()] == model.n_clusters_


@pytest.mark.parametrize("model", [*(kind(3) for kind in COUNTED), QTClustering(1.2)], ids=repr)
def test_a_mixed_table_with_gaps_in_the_users_units(model):
    X = load_penguins().drop(columns=["sex", "year"])
    model = clone(model).fit(X)
    gentoo = model.centers_.set_index("species").loc[["Gentoo"]].iloc[0]
    assert (gentoo["island"], round(gentoo["body_mass_g"], -3)) == ("Biscoe", 5_000)
    assert np.array_equal(model.predict(X)[complete := X.notna().all(axis=1)], model.labels_[complete])
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert np.array_equal(clone(model).fit(X.assign(body_mass_g=X["body_mass_g"] * 2.0**900)).labels_, model.labels_)


def test_new_rows_follow_clusters_of_any_shape():
    X, ring = make_circles(900, factor=0.4, noise=0.03, random_state=0)
    model = Hierarchical(2, "single").fit(X[:600])
    assert adjusted_rand_score(ring[600:], model.predict(X[600:])) > 0.95
    assert model.n_rows_ < 150


@pytest.mark.parametrize("kind", COUNTED)
def test_categories_do_not_inflate_the_suggestion(kind):
    assert kind().fit(load_penguins()).n_clusters_ <= 10  # Its categories and years make 30 combinations.


@pytest.mark.parametrize("kind", [Hierarchical, QTClustering])
def test_too_many_pairs_are_refused_at_once(kind):
    with pytest.raises(OrepanError, match=r"GB for 500,000\..*kmeans"):
        kind().fit(np.zeros((500_000, 1)))


@given(st.integers(0, 99), st.integers(3, 40), st.sampled_from(["ward", "average", "centroid", "complete"]))
def test_a_weighted_linkage_is_that_of_repeated_rows(seed, n, linkage):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    weight = random.integers(1, 6, n)
    weighted = Hierarchical(3, linkage, scale=False).fit(X, sample_weight=weight)
    repeated = Hierarchical(3, linkage, scale=False).fit(X.repeat(weight, axis=0))
    np.testing.assert_allclose(weighted.linkage_[:, 2], repeated.linkage_[1 - n :, 2], rtol=1e-7)
    assert as_sets(weighted.labels_.repeat(weight)) == as_sets(repeated.labels_)
