"""Weights and groups reach the learner through every wrapper."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from orepan import OrepanError
from orepan.prepare import Balance, Fill, PreparedClassifier, Shuffle
from orepan.reduction import RandomSample, ReducedClassifier
from orepan.trees import CARTClassifier, CompactTreeClassifier
from tests.tables import signal_table, split, visits

X, Y = split(signal_table(120))
WEIGHT = np.where(Y == "yes", 5.0, 1.0)
OURS = {
    "prepared": lambda learner: PreparedClassifier([Fill()], learner),
    "reduced": lambda learner: ReducedClassifier(RandomSample(keep=1.0), learner),
}
THEIRS = {
    "bare": lambda learner: learner,
    "pipeline": lambda learner: make_pipeline(Fill(), learner),
    "nested pipeline": lambda learner: make_pipeline(Fill(), make_pipeline(learner)),
    "search": lambda learner: GridSearchCV(learner, {}, cv=2),
    "searched pipeline": lambda learner: GridSearchCV(make_pipeline(learner), {}, cv=2),
}


@pytest.mark.parametrize("outer", OURS)
@pytest.mark.parametrize("inner", THEIRS)
def test_weights_reach_the_learner(outer, inner):
    model = OURS[outer](THEIRS[inner](CARTClassifier(max_depth=2))).fit(X, Y, WEIGHT)
    expected = CARTClassifier(max_depth=2).fit(X, Y, WEIGHT).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    assert not np.allclose(expected, CARTClassifier(max_depth=2).fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("outer", OURS)
def test_a_learner_that_cannot_take_the_users_weights_is_refused(outer):
    model = OURS[outer](make_pipeline(KNeighborsClassifier()))
    assert model.fit(X, Y).score(X, Y) > 0.7
    with pytest.raises(OrepanError, match="weights"):
        model.fit(X, Y, WEIGHT)


def test_metadata_routing():
    expected = CARTClassifier(max_depth=2).fit(X, Y, WEIGHT).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        tree = CARTClassifier(max_depth=2).set_fit_request(sample_weight=True)
        prepared = PreparedClassifier([Fill()], make_pipeline(tree)).set_fit_request(sample_weight=True)
        np.testing.assert_allclose(make_pipeline(prepared).fit(X, Y, sample_weight=WEIGHT).predict_proba(X), expected)


@pytest.mark.parametrize("wrap", [THEIRS["bare"], lambda learner: PreparedClassifier([Balance()], learner)])
def test_groups_reach_the_inner_folds(wrap):
    patient, table = visits()

    def leaves(model):
        return getattr(model, "learner_", model).get_n_leaves()

    model = wrap(CompactTreeClassifier())
    assert leaves(model.fit(*split(table))) > 15
    assert leaves(model.fit(*split(table), groups=patient)) < 8


class Spy(CARTClassifier):
    def fit(self, X, y, sample_weight=None, groups=None):
        self.grouped_ = pd.Series(groups).groupby(X["x0"].round(1).to_numpy()).nunique().max()
        return super().fit(X, y, sample_weight)


def test_under_routing_the_outer_groups_reach_the_learner_unasked():
    groups = X["x0"].round(1)
    with config_context(enable_metadata_routing=True):
        model = PreparedClassifier([Shuffle(), Balance()], Spy())
        found = cross_validate(model, X, Y, cv=GroupKFold(3), params={"groups": groups}, return_estimator=True)
    assert [own.learner_.grouped_ for own in found["estimator"]] == [1, 1, 1]
