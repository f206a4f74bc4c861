"""LVQ, maps, RBF and backpropagation, and what all networks promise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.networks import (
    SOM,
    BackpropClassifier,
    GAMEClassifier,
    GAMERegressor,
    GMDHClassifier,
    GMDHRegressor,
    LVQClassifier,
    RBFClassifier,
    SOMClassifier,
)
from orepan.reduction import Summarize

CLASSIFIERS = [
    *(LVQClassifier(rule) for rule in ("lvq1", "lvq2.1", "lvq3", "glvq", "rlvq", "grlvq")),
    *(kind(start=start) for kind in (LVQClassifier, RBFClassifier) for start in ("random", "som")),
    *(RBFClassifier(output=output) for output in ("ridge", "linear", "sigmoid", "step")),
    RBFClassifier(basis="inverse-multiquadric"),
    BackpropClassifier(),
    BackpropClassifier((8, 6), "sigmoid", learning_rate=0.5, weight_decay=0.1, learn_steepness=True),
    BackpropClassifier(activation="saturating", validation_share=0.2),
    SOMClassifier(),
    SOMClassifier(grid="hexagonal", neighborhood="bubble", training="batch", start="random"),
    SOMClassifier(grid="line", neighborhood="mexican-hat", conscience=True),
    SOMClassifier(neighborhood="mexican-hat", training="batch"),
    GAMEClassifier(2),
    GMDHClassifier(),
    GMDHClassifier("combi"),
]
REGRESSORS = [GAMERegressor(2), GMDHRegressor(), GMDHRegressor("combi")]
every_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda model: "".join(repr(model).split()))


def penguins():
    X = load_penguins().sample(frac=1, random_state=0)
    return X, X.pop("species")


@every_classifier
def test_it_learns_a_raw_table_and_its_summary(model):
    X, y = penguins()
    assert clone(model).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    summary = (reducer := Summarize(60)).fit_resample(X[::2], y[::2])
    assert clone(model).fit(*summary, sample_weight=reducer.sample_weight_).score(X[1::2], y[1::2]) > 0.88


@pytest.mark.parametrize(
    "model",
    [
        SOMClassifier(),
        RBFClassifier(),
        BackpropClassifier(),
        GAMEClassifier(),
        GMDHClassifier(),
        LVQClassifier(prototypes_per_class=1),
    ],
    ids=repr,
)
def test_weights_decide_where_classes_overlap(model):
    x = np.random.default_rng(0).normal(size=(200, 1))
    y = np.arange(200) % 2
    for heavy in (0, 1):
        assert (clone(model).fit(x, y, sample_weight=np.where(y == heavy, 20, 1)).predict(x) == heavy).mean() > 0.8


AWKWARD = {
    "constant and empty columns": (np.c_[np.arange(12.0), np.ones(12), np.full(12, np.nan)], np.arange(12) // 6),
    "identical rows": (np.ones((12, 2)), np.arange(12) % 2),
    "a class of one row": (
        np.c_[np.arange(12.0), np.arange(12) % 5],
        np.minimum(np.arange(12), 10) // 5 + np.eye(12)[11],
    ),
    "huge values": (np.c_[np.linspace(-1, 1, 12) * 1.7e308, np.arange(12) % 5 * 1e-300], np.arange(12) // 6),
    "two rows": (np.eye(2), np.arange(2)),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=lambda model: "".join(repr(model).split()))
def test_awkward_tables_give_no_nan(model, case):
    X, y = AWKWARD[case]
    model = clone(model).fit(X, y)
    asked = np.vstack([X, np.full((3, X.shape[1]), [[1e308], [-1e308], [np.nan]])])
    assert np.isfinite(model.predict_proba(asked) if is_classifier(model) else model.predict(asked)).all()
    assert np.isfinite(getattr(model, "feature_importances_", 0)).all()


@pytest.mark.parametrize("model", [LVQClassifier(), SOMClassifier(), RBFClassifier(), BackpropClassifier()], ids=repr)
def test_units_of_measure_do_not_matter_unless_scaling_is_off(model):
    X, y = penguins()
    other = X.assign(body_mass_g=X["body_mass_g"] * 2.0**40, bill_length_mm=X["bill_length_mm"] / 2.0**40)
    usual = clone(model).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(clone(model).fit(other, y).predict_proba(other), usual, atol=0.01)
    unscaled = clone(model).set_params(scale=False).fit(other, y).predict_proba(other)
    assert np.abs(unscaled - usual).max() > 0.1


@pytest.mark.parametrize("rule", ["grlvq", "rlvq"])
def test_relevances_rank_noise_last_and_give_rules(rule):
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (900, 6)), columns=list("abcdef"))
    X["colour"] = np.random.default_rng(1).choice(["red", "blue", "green"], 900)
    model = LVQClassifier(rule).fit(
        X, pd.Series(np.where(X.a < 4, "low", np.where(X.b < 5, "mid", "high")), name="size")
    )
    assert model.relevances_.sum() == pytest.approx(1)
    assert model.relevances_[:2].min() > 3 * model.relevances_[2:].max() >= 0
    assert {c.column.name for rule in model.rules() for c in rule.conditions} == {"a", "b"}
    assert sum(rule.coverage * rule.accuracy for rule in model.rules()) > 0.9


def test_prototypes_are_rows_in_the_users_units():
    X, y = penguins()
    model = LVQClassifier(prototypes_per_class=1).fit(X, y)
    gentoo = model.prototypes_[model.prototype_labels_ == "Gentoo"].iloc[0]
    assert list(model.prototypes_) == list(X)
    assert (gentoo["island"], gentoo["body_mass_g"] > 4_500) == ("Biscoe", True)
    with pytest.raises(OrepanError, match="grlvq"):
        model.rules()


@pytest.mark.parametrize("grid", ["hexagonal", "square", "line"])
def test_errors_of_a_map_that_is_not_square(grid):
    X = np.random.default_rng(0).normal(size=(300, 4))
    model = SOM(2, 3, grid=grid, scale=False).fit(X)
    distance = np.linalg.norm(X[:, None] - model.weights_.reshape(6, 4), axis=2)
    first, second = np.argsort(distance, axis=1).T[:2]
    pairs = {
        "hexagonal": "01 12 34 45 03 13 14 24 25",
        "square": "01 12 34 45 03 14 25 04 13 15 24",
        "line": "01 12 23 34 45",
    }
    near = pairs[grid].split()
    assert model.weights_.shape == (2, 3, 4)
    assert model.u_matrix().shape == model.hits_.shape == (2, 3)
    assert np.array_equal(model.predict(X), first)
    assert model.quantization_error(X) == model.quantization_error_ == pytest.approx(distance.min(axis=1).mean())
    apart = [f"{min(pair)}{max(pair)}" not in near for pair in zip(first, second, strict=True)]
    assert model.topographic_error(X) == pytest.approx(np.mean(apart))


@pytest.mark.parametrize("training", ["online", "batch"])
def test_a_map_unfolds_from_a_random_start(training):
    model = SOM(8, 8, training=training, start="random", radius=4).fit(np.random.default_rng(0).random((2_000, 2)))
    assert model.topographic_error_ < 0.03
    assert model.quantization_error_ < 0.25


def test_a_conscience_evens_the_wins():
    X = np.random.default_rng(0).exponential(size=(2_000, 2)) ** 2
    free, fair = (SOM(4, 4, conscience=on, final_radius=0.2).fit(X).hits_ for on in (False, True))
    assert fair.std() < free.std() / 2


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"n_epochs": 7}, "epochs"),
        ({"target_error": 0.3}, "error"),
        ({"least_change": 0.05}, "weight change"),
        ({"validation_share": 0.3, "patience": 2}, "validation"),
    ],
)
def test_why_backpropagation_stops(settings, reason):
    X = np.random.default_rng(0).normal(size=(200, 10))
    model = BackpropClassifier(**settings).fit(X, X[:, 0] + np.random.default_rng(1).normal(size=200) > 0)
    assert (model.stopped_by_, len(model.learning_curve_) < 100) == (reason, True)


def test_default_rbf_centres_are_not_rows():
    X = np.random.default_rng(0).standard_t(2, (200, 5))
    centres = RBFClassifier().fit(X, X[:, 0] > 0).centers_
    assert np.linalg.norm(X[:, None] - centres, axis=2).min() > 1e-3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SOM(100, 100), "limit of 4,096"),
        (BackpropClassifier((10_000, 10_000)), "limit of 10,000,000"),
        (BackpropClassifier((3, 0)), "hidden_layer_sizes must be"),
        (GAMEClassifier(units=("cubic",)), "units must be"),
        (GAMEClassifier(), "limit is 100"),
    ],
)
def test_limits(model, message):
    with pytest.raises(OrepanError, match=message):
        model.fit(np.arange(202.0)[:, None], np.arange(202) // 2)


def test_the_rows_of_a_rare_class_are_not_its_prototypes():
    X = np.vstack([np.random.default_rng(0).normal(size=(50, 2)), [[93, 91], [97, 95]]])
    prototypes = LVQClassifier().fit(X, ["usual"] * 50 + ["rare"] * 2).prototypes_
    assert np.abs(prototypes[:, None] - X[-2:]).sum(axis=2).min() > 1
