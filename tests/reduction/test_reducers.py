import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

import orepan
from orepan import OrepanError, datasets
from orepan.neighbors import KNNClassifier
from orepan.reduction import (
    CNN,
    DROP3,
    ENN,
    RNN,
    RSP3,
    Chain,
    Chang,
    Chen,
    Distill,
    MergeAll,
    RandomSample,
    ReducedClassifier,
    Summarize,
)  # fmt: skip
from orepan.reduction.base import Selector
from orepan.trees import C45Classifier
from tests.kinds import REDUCER_KINDS
from tests.tables import split

every = pytest.mark.parametrize("kind", [kind for name, kind in REDUCER_KINDS.items() if name != "chain"])


def column(*values):
    return np.array(values, float)[:, None]


def test_enn_cases():
    assert ENN(1).fit(column(0, 0, 10, 11, 20, 21), list("abaabb")).sample_indices_.tolist() == [2, 3, 4, 5]
    kept = ENN().fit(column(0, 1, 2, 3, 3.4, *range(20, 25)), list("aaaabbbbbb")).sample_indices_
    assert set(range(10)) - set(kept) == {4}
    assert "b" in ENN().fit_resample(column(0, 1, 2, 3, 1.5), list("aaaab"))[1]
    assert "b" not in ENN(keep_classes=False).fit_resample(column(0, 1, 2, 3, 1.5), list("aaaab"))[1]


@pytest.mark.parametrize("seed", range(5))
def test_cnn_keeps_one_row_of_each_of_three_classes(seed):
    X = column(0, 1, 2, 10, 11, 12, 13, 20, 21, 22, 23)
    y = list("aaabbbbcccc")
    model = ReducedClassifier(CNN(random_state=seed)).fit(X, y)
    assert (model.n_rows_, model.score(X, y)) == (3, 1.0)


@pytest.mark.parametrize("reducer", [CNN(), RNN(), Chang(), RSP3()])
def test_identical_rows_in_conflict_end(reducer):
    assert set(reducer.fit_resample(column(1, 1, 1, 1, 1), list("ababc"))[1]) == set("abc")


@every
def test_mixed_frames_keep_their_form_and_classes_on_any_threads(kind):
    X, y = split(datasets.load_penguins())
    X = X.assign(
        seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(X.index, "D"),
        big=X["body_mass_g"] > 4000,
        text=X["sex"].astype(object),
    )
    y = y.cat.add_categories("rare").mask(y.index == 7, "rare")
    reducer = kind(n_jobs=1)
    X_out, y_out = reducer.fit_resample(X, y)
    assert X_out.dtypes.equals(X.dtypes)
    assert (y_out.dtype, set(y_out)) == (y.dtype, set(y))
    assert len(X_out) == len(y_out) == (reducer.sample_weight_ > 0).sum() < len(X)
    assert X_out["seen"].between(X["seen"].min(), X["seen"].max()).all()
    assert X_out.equals(kind(n_jobs=3).fit_resample(X, y)[0])
    if reducer.kept_rows() is not None:
        assert X_out.equals(X.iloc[reducer.sample_indices_])
    edits = isinstance(reducer, Selector) and reducer.edits
    if not (edits or reducer.get_params().get("n_neighbors", 1) > 1):
        assert reducer.sample_weight_.sum() == pytest.approx(len(X))


@pytest.mark.parametrize("reducer", [CNN(), Summarize(2)])
def test_polars_in_and_out(reducer):
    X = pl.DataFrame({"n": [1, 2, 8, None], "c": ["u", "u", None, "v"]})
    X_out, y_out = reducer.fit_resample(X, pl.Series("y", list("aabb")))
    assert (X_out.columns, X_out["c"].dtype, set(y_out.to_list())) == (["n", "c"], pl.String, {"a", "b"})


@pytest.mark.parametrize("keep", [2, 57, 600, 0.25])
@pytest.mark.parametrize("kind", [Summarize, Distill, RandomSample, Chen])
def test_exact_sizes(kind, keep):
    _, y_out = kind(keep, keep_classes=False).fit_resample(*split(datasets.make_gaussians(800)))
    assert len(y_out) == (200 if keep < 1 else keep)


@pytest.mark.parametrize(("keep", "message"), [(1, "too few for 2 classes"), (1.5, "share up to 1.0"), (0.0, "share")])
def test_impossible_sizes(keep, message):
    with pytest.raises(OrepanError, match=message):
        Summarize(keep).fit(*split(datasets.make_teeth()))


def test_summaries_keep_weighted_class_means_even_when_chained():
    X, y = split(datasets.make_whirl(2000))
    reducer = Chain([Summarize(0.3), Summarize(0.01)])
    X_out, y_out = reducer.fit_resample(X, y)
    assert len(y_out) == 20
    for label in "ab":
        mean = np.average(X_out[y_out == label], axis=0, weights=reducer.sample_weight_[y_out == label])
        np.testing.assert_allclose(mean, X[y == label].mean(), rtol=1e-12)


def test_a_summary_of_few_distinct_rows_has_the_exact_size():
    assert len(Summarize(6).fit_resample(column(*[0, 1] * 10), list("aabb" * 5))[1]) == 6


@pytest.mark.parametrize("reducer", [RandomSample(40), Summarize(40), Summarize(40, real_rows=True)])
def test_a_numeric_target_or_none(reducer):
    X, _ = split(datasets.make_teeth())
    X_out, y_out = reducer.fit_resample(X, X["x"] * 100)
    np.testing.assert_allclose(y_out, X_out["x"] * 100)
    assert np.average(y_out, weights=reducer.sample_weight_) == pytest.approx(100 * X["x"].mean(), abs=1.5)
    X_out, y_out = reducer.fit_resample(X)
    assert (len(X_out), y_out) == (40, None)


def test_merge_all_is_the_union():
    X, y = split(datasets.make_chessboard(noise=0.1))
    union = {*ENN().fit(X, y).sample_indices_, *DROP3().fit(X, y).sample_indices_}
    assert set(MergeAll([ENN(), DROP3()]).fit(X, y).sample_indices_) == union
    with pytest.raises(OrepanError, match="select rows"):
        MergeAll([Chen()]).fit(X, y)


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(ENN(), Chen(), KNNClassifier())
    search = GridSearchCV(pipeline, {"chen__keep": [2, 0.3]}, cv=3).fit(*split(datasets.make_chessboard()))
    assert search.best_params_ == {"chen__keep": 0.3}
    assert search.best_score_ > 0.8


def test_the_classifier_passes_on_weights_and_the_metric(tmp_path):
    X, y = split(datasets.load_penguins())
    model = ReducedClassifier(Chain([ENN(), Summarize(6)]), KNNClassifier()).fit(X, y)
    orepan.save(model, tmp_path / "m")
    loaded = orepan.load(tmp_path / "m")
    assert np.array_equal(loaded.estimator_.metric_.spread, KNNClassifier().fit(X, y).metric_.spread)
    assert (loaded.estimator_.n_rows_, repr(loaded)) == (6, repr(clone(model)))
    tree = ReducedClassifier(Summarize(9), C45Classifier()).fit(X, y).estimator_.tree_
    assert tree.nodes.weight[0] == pytest.approx(344)
    with pytest.raises(OrepanError, match="'SVC'"):
        orepan.save(ReducedClassifier(CNN(), SVC()).fit(*split(datasets.make_teeth())), tmp_path / "m")


def test_distill_beats_all_rows_and_its_own_start_under_noise():
    X, y = split(datasets.make_chessboard(4000, noise=0.15))
    clean = split(datasets.make_chessboard(2000, random_state=1))
    distilled, start = (
        ReducedClassifier(reducer).fit(X, y).score(*clean) for reducer in (Distill(0.02), Summarize(0.02))
    )
    assert distilled > 0.93 > max(start, KNNClassifier().fit(X, y).score(*clean))


def test_distill_at_two_percent_on_a_public_table(shared):
    X, X_test, y, y_test = train_test_split(*split(orepan.read_table(shared / "data/magic.parquet")), random_state=0)
    distilled = ReducedClassifier(Distill(0.02)).fit(X, y).score(X_test, y_test)
    assert distilled > KNNClassifier().fit(X, y).score(X_test, y_test) + 0.03


@pytest.mark.parametrize(
    ("name", "n_rows"), [("teeth", 450), ("letters", 600), ("whirl", 244), ("chessboard", 856), ("gaussians", 500)]
)
def test_shapes(name, n_rows):
    make = getattr(datasets, f"make_{name}")
    assert make(noise=0.2)["class"].value_counts().tolist() == [n_rows // 2] * 2
    clean, noisy = (
        KNNClassifier(5).fit(*split(make(3000))).score(*split(make(noise=noise, random_state=1))) for noise in (0, 0.2)
    )
    assert clean > 0.85
    assert noisy == pytest.approx(0.2 + 0.6 * clean, abs=0.04)


def test_a_chain_passes_its_metric_on():
    X, y = split(datasets.load_penguins())
    model = ReducedClassifier(Chain([CNN()], metric="euclidean")).fit(X, y)
    assert model.estimator_.metric == "euclidean"
    assert model.n_rows_ == len(CNN(metric="euclidean").fit(X, y).sample_indices_)
