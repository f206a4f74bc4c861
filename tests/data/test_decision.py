"""Costs move a classifier's answers, and leave its counts and probabilities true."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression

import orepan
from orepan import OrepanError
from orepan.neighbors import KNNClassifier
from orepan.networks import RBFClassifier
from orepan.prepare import Balance, OneHot, PreparedClassifier
from orepan.trees import C45Classifier, CARTClassifier, CompactTreeClassifier, ForestClassifier, RuleListClassifier
from tests.kinds import MODEL_KINDS
from tests.tables import signal_table, smokers, split

X, Y = split(smokers())
SMOKES = (X["smoker"] == "yes").to_numpy()
ONE_COLUMN = X[["smoker"]]


@pytest.mark.parametrize("kind", [kind for kind in MODEL_KINDS.values() if is_classifier(kind())], ids=str)
def test_every_classifier_takes_class_weight_and_keeps_it_in_its_file(kind, tmp_path):
    X, y = split(signal_table(200))
    weighted = kind(class_weight={"yes": 1e6}).fit(X, y)
    new = split(signal_table(200, seed=1))[0]
    assert (weighted.predict(new) == "yes").sum() > (kind().fit(X, y).predict(new) == "yes").sum()
    orepan.save(weighted, tmp_path / "m.orepan")
    assert (orepan.load(tmp_path / "m.orepan").predict(new) == weighted.predict(new)).all()


@pytest.mark.parametrize("learner", [CompactTreeClassifier(), C45Classifier(), CARTClassifier(), RuleListClassifier()])
@pytest.mark.parametrize("how", ["class_weight", "over", "under", "smote"])
def test_a_balanced_tree_counts_the_real_rows(learner, how):
    if how == "class_weight":
        model = shown = clone(learner).set_params(class_weight="balanced").fit(ONE_COLUMN, Y)
    else:
        model = PreparedClassifier([Balance(how)], learner).fit(ONE_COLUMN, Y)
        shown = model.learner_
    assert {(rule.prediction, rule.evidence) for rule in shown.rules()} == {
        ("yes", "200 rows, 30% right"),
        ("no", "800 rows, 98% right"),
    }
    assert ((model.predict(ONE_COLUMN) == "yes") == SMOKES).all()
    np.testing.assert_allclose(model.predict_proba(ONE_COLUMN)[:, 1], np.where(SMOKES, 0.3, 0.02), atol=0.005)


@pytest.mark.parametrize("learner", [ForestClassifier(10), KNNClassifier(), RBFClassifier(), LogisticRegression()])
def test_probabilities_after_balancing_are_of_the_real_rate(learner):
    model = PreparedClassifier([OneHot(), Balance()], learner).fit(ONE_COLUMN, Y)
    np.testing.assert_allclose(model.predict_proba(ONE_COLUMN)[:, 1], np.where(SMOKES, 0.3, 0.02), atol=0.05)
    assert ((model.predict(ONE_COLUMN) == "yes") == SMOKES).all()


def test_the_costly_class_is_the_answer_at_the_cut_off_itself():
    model = ForestClassifier(1, class_weight={"b": 3}).fit([[0]] * 4, list("aaab"))
    model.recount([[0]] * 4, list("aaab"), np.ones(4))
    assert model.predict_proba([[0]]).tolist() == [[0.75, 0.25]]
    assert model.predict([[0]]).tolist() == ["b"]


@pytest.mark.parametrize(
    ("class_weight", "said"),
    [({"yse": 2}, "'yes'"), ({"yes": 0}, "above 0"), ({"yes": "x"}, "above 0"), ("even", "balanced")],
)
def test_a_wrong_class_weight_is_refused(class_weight, said):
    with pytest.raises(OrepanError, match=said):
        CARTClassifier(class_weight=class_weight).fit(X, Y)
