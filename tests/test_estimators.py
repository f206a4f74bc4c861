"""What every estimator promises."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import orepan
from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.networks.base import Network
from tests.kinds import MODEL_KINDS, REDUCER_KINDS, STEP_KINDS

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

ESTIMATORS = [kind() for kind in MODEL_KINDS.values()]
REDUCERS = [kind() for kind in REDUCER_KINDS.values()]
STEPS = [kind() for kind in STEP_KINDS.values()]
RANDOMISED = (
    "CompactTreeClassifier",
    "CompactTreeRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "BoostClassifier",
    "BoostRegressor",
    "ReducedClassifier",
    "PreparedClassifier",
    "KMeans",
    "Hierarchical",
    "QTClustering",
    "FuzzyCMeans",
    "SOMClustering",
    "TreeColumns",
    "SearchColumns",
)
every = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


def excused(estimator):
    randomised = type(estimator).__name__ in RANDOMISED or isinstance(estimator, Network)
    return {"check_sample_weight_equivalence_on_dense_data": "randomised"} if randomised else {}


def without_array_api(checks):
    """scikit-learn's parametrization, less the checks that it skips unless SCIPY_ARRAY_API is set."""
    names, cases = checks.args
    kept = [case for case in cases if "array_api" not in check_of(case).func.__name__]
    return pytest.mark.parametrize(names, kept, **checks.kwargs)


def check_of(case):
    """An excused case is a `pytest.param`, and any other a plain pair."""
    _, check = getattr(case, "values", case)
    return check


@pytest.mark.filterwarnings("default")
@without_array_api(parametrize_with_checks(ESTIMATORS + REDUCERS + STEPS, expected_failed_checks=excused))
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def penguins(estimator):
    table = load_penguins().dropna(subset="body_mass_g")
    table["seen"] = pd.to_datetime(table["year"].astype(int).astype(str)) + pd.to_timedelta(table.index, "D")
    table["heavy"] = table["flipper_length_mm"] > 200
    y = table.pop("species" if is_classifier(estimator) else "body_mass_g")
    return table, y


@every
def test_columns_go_by_name(estimator):
    X, y = penguins(estimator)
    model = clone(estimator).fit(X, y)
    assert np.array_equal(model.predict(X), model.predict(X.iloc[:, ::-1].assign(extra="x")))
    with pytest.raises(OrepanError, match="'island'"):
        model.predict(X.drop(columns="island"))


@every
def test_text_objects_and_polars_give_the_same_model(estimator):
    X, y = penguins(estimator)
    expected = clone(estimator).fit(X, y).predict(X)
    loose = X.astype(object).where(X.notna(), None)
    polars = pl.DataFrame({name: values.tolist() for name, values in loose.items()})
    for frame in (loose, polars):
        assert np.array_equal(clone(estimator).fit(frame, y.tolist()).predict(frame), expected)


@every
def test_a_saved_model_predicts_the_same(estimator, tmp_path):
    X, y = penguins(estimator)
    model = clone(estimator).fit(X, y)
    orepan.save(model, tmp_path / "a")
    orepan.save(loaded := orepan.load(tmp_path / "a"), tmp_path / "b")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert repr(loaded) == repr(model)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@every
def test_display_works_fitted_or_not(estimator):
    for model in (estimator, clone(estimator).fit(*penguins(estimator))):
        assert type(model).__name__ in repr(model)
        assert any("<" in text for text in model._repr_mimebundle_().values())


@every
@pytest.mark.parametrize(("weight", "message"), [(1 / 342, "counts of rows"), (-1, "negative"), (0, "zero")])
def test_weights_that_are_no_counts_are_refused(estimator, weight, message):
    X, y = penguins(estimator)
    with pytest.raises(OrepanError, match=message):
        clone(estimator).fit(X, y, sample_weight=np.full(len(y), weight))


@every
def test_infinite_values_are_refused(estimator):
    X, y = penguins(estimator)
    X.loc[5, "bill_depth_mm"] = np.inf
    with pytest.raises(OrepanError, match="'bill_depth_mm' is infinite at row 5"):
        clone(estimator).fit(X, y)
