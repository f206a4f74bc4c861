from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import orepan
from orepan.reduction import Curate, Distill, RandomSample, ReducedClassifier, Summarize
from orepan.trees import ForestClassifier, ForestRegressor
from tests.tables import customer_target, customers


def rings(n_rows, seed):
    X = np.random.default_rng(seed).normal(size=(n_rows, 3))
    return X, np.digitize(np.hypot(X[:, 0], X[:, 1]), [0.8, 1.5])


def patients(n_rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
    return table.assign(stroke=np.where(2 * table["a"] + random.logistic(size=n_rows) > 4.5, "yes", "no"))


def score_after(reducer, learner, train, test):
    return learner.fit(*reducer.fit_resample(*train), sample_weight=reducer.sample_weight_).score(*test)


def test_a_forest_learns_more_from_its_own_choice_than_from_a_sample():
    train, test = rings(2_000, 0), rings(2_000, 1)
    curated, sampled = (score_after(own, ForestClassifier(30), train, test) for own in (Curate(), RandomSample()))
    assert curated > sampled + 0.02


def test_on_a_noisy_rare_class_it_ranks_better_and_keeps_the_rate():
    X = patients(8_000)
    y = X.pop("stroke") == "yes"
    risks = []
    for reducer in (Curate(), RandomSample()):
        rows = reducer.fit_resample(X[:4_000], y[:4_000])
        risks.append(ForestClassifier().fit(*rows, reducer.sample_weight_).predict_proba(X[4_000:])[:, 1])
    curated, sampled = (roc_auc_score(y[4_000:], risk) for risk in risks)
    assert curated > sampled
    assert risks[0].mean() == pytest.approx(y[:4_000].mean(), rel=0.15)


def test_for_numbers_it_leaves_out_the_noise():
    X = np.random.default_rng(0).uniform(size=(3_000, 2))
    truth = np.sin(6 * X[:, 0]) + X[:, 1]
    train, test = (
        (X[:2_000], truth[:2_000] + np.random.default_rng(1).normal(0, 0.6, 2_000)),
        (X[2_000:], truth[2_000:]),
    )
    curated, sampled = (score_after(own, ForestRegressor(30), train, test) for own in (Curate(), RandomSample()))
    assert curated > sampled + 0.02


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearSVC(), DecisionTreeRegressor(random_state=0)])
def test_any_learner_takes_a_raw_table_with_weights(learner):
    X, total = customers(300)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05).assign(day=pd.date_range("2020-01-01", periods=300))
    y = customer_target(total, "sum" if isinstance(learner, DecisionTreeRegressor) else "three")
    weight = np.resize([1.0, 3.0], 300)
    reducer = Curate(learner, keep=40)
    kept, _ = reducer.fit_resample(X, y, weight)
    assert len(kept) == 40
    assert kept["day"].tolist() == X["day"].iloc[reducer.sample_indices_].tolist()
    assert reducer.sample_weight_.sum() == pytest.approx(weight.sum())


@pytest.mark.parametrize("kind", [Curate, Distill, Summarize, RandomSample])
@pytest.mark.parametrize("keep", [3, 30, 290])
def test_a_rare_class_has_its_share_and_the_weights_restore_all(kind, keep):
    X, _ = rings(300, 0)
    y = np.repeat(["common", "rare", "usual"], [200, 11, 89])
    reducer = kind(keep=keep)
    _, kept = reducer.fit_resample(X, y)
    assert len(kept) == keep
    assert (kept == "rare").mean() >= 11 / 300
    assert pd.Series(reducer.sample_weight_).groupby(kept).sum().tolist() == pytest.approx([200, 11, 89])


def test_a_reduced_classifier_lends_its_learner():
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    X, y = rings(300, 0)
    chosen = ReducedClassifier(Curate(), tree).fit(X, y).reducer_.sample_indices_
    assert chosen.tolist() == Curate(tree).fit(X, y).sample_indices_.tolist()


def test_a_saved_model_remembers_the_learner_that_was_consulted(tmp_path):
    X, y = rings(300, 0)
    model = ReducedClassifier(Curate(ForestClassifier(5))).fit(X, y)
    orepan.save(model, tmp_path / "m.orepan")
    loaded = orepan.load(tmp_path / "m.orepan")
    assert loaded.reducer.estimator.n_estimators == 5
    assert loaded.predict(X).tolist() == model.predict(X).tolist()


def test_reduce_judges_a_rare_class_by_its_auc(cli):
    patients(3_200).to_csv("t.csv", index=False)
    found = cli.json("reduce", "t.csv", "--for", "forest", "--method", "curate", "-o", "small.csv")
    whole, reduced = found["scores"]["all"], found["scores"]["reduced"]
    assert found["judged_by"] == "auc"
    assert whole["judged"] == pytest.approx(whole["auc"])
    assert found["loss"]["value"] == pytest.approx(whole["auc"] - reduced["auc"])
    assert "weights_matter" in [finding["code"] for finding in found["findings"]]
    assert "sample_weight=weights" in Path("small.report.html").read_text()


def test_a_learner_that_only_guesses_is_not_said_to_lose_nothing():
    table = patients(3_200).drop(columns="a")
    result = orepan.reduce(table, method="randomsample", keep="50%")
    assert result.findings[0].code == "only_guesses"


def test_no_editor_is_tried_on_a_rare_class():
    result = orepan.reduce(patients(3_200), keep=40)
    assert "enn+chen" not in result.tried
    assert (result.table["stroke"] == "yes").mean() >= (patients(3_200)["stroke"] == "yes").mean()
