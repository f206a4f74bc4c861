"""A model with steps: what its learner is given, and what it asks of new rows."""

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.io.column import BLANK
from orepan.neighbors import KNNClassifier
from orepan.prepare import (
    PCA,
    Balance,
    Discretize,
    DropColumns,
    DropDuplicates,
    Fill,
    OneHot,
    PreparedClassifier,
    Scale,
)
from orepan.trees import CARTClassifier, CompactTreeClassifier

X = load_penguins()[["island", "bill_length_mm", "body_mass_g", "sex"]].set_axis(
    ["island", "bill", "mass", "sex"], axis=1
)
y = load_penguins()["species"]


def drop(*names):
    return DropColumns(columns=list(names))


@pytest.mark.parametrize(
    ("steps", "needed"),
    [
        ([drop("sex", "mass")], "island bill"),
        ([Fill(), Scale(), drop("sex", "mass")], "island bill"),
        ([OneHot(), drop("sex=male", "sex=female", "island=Dream")], "island bill mass"),
        ([Discretize(levels=2), drop("bill_1", "mass_1", "mass_2")], "island bill sex"),
        ([PCA(2), drop("pc2", "sex")], "island bill mass"),
        ([Fill("nearest"), drop("mass")], "island bill mass sex"),
    ],
)
def test_new_rows_need_only_the_columns_that_reach_the_learner(steps, needed, tmp_path):
    fitted = PreparedClassifier(steps, KNNClassifier(3)).fit(X, y)
    needed = needed.split()
    orepan.save(fitted, tmp_path / "m.orepan")
    for model in (fitted, orepan.load(tmp_path / "m.orepan")):
        assert model.needed_.names == needed
        pd.testing.assert_frame_equal(
            model.prepare(X[needed]), fitted.prepare(X.to_numpy()), check_categorical=False, check_dtype=False
        )
        with pytest.raises(OrepanError, match=r"lacks columns.*'bill'"):
            model.predict(X.drop(columns="bill"))


def test_balancing_does_not_make_the_compact_tree_learn_noise():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.integers(3, size=(300, 10))).add_prefix("c")
    rare = random.random(300) < 0.2
    assert PreparedClassifier([Balance()]).fit(noise, rare).learner_.get_n_leaves() == 1
    assert CompactTreeClassifier().fit(*Balance().fit_resample(noise, rare)).get_n_leaves() > 5


def test_repeated_rows_count_as_often_as_they_were_repeated():
    merged = PreparedClassifier([Balance()], KNNClassifier(5)).fit(X, y)
    repeated = KNNClassifier(5).fit(*Balance().fit_resample(X, y))
    np.testing.assert_allclose(merged.learner_.predict_proba(X), repeated.predict_proba(X))


def test_a_dropped_twin_does_not_stand_in_for_a_needed_column():
    twins = X[["bill", "mass"]].set_axis(["T", "t"], axis=1)
    with pytest.raises(OrepanError, match=r"lacks columns.*'T'"):
        PreparedClassifier([drop("t")]).fit(twins, y).predict(twins[["t"]])


def test_categories_do_not_become_identifiers_in_few_rows():
    shops = pd.DataFrame({"shop": [f"s{n}" for n in range(24)] * 10})
    model = PreparedClassifier([DropDuplicates(), Fill()]).fit(shops, shops["shop"] < "s2")
    assert model.prepare(pd.DataFrame({"shop": [None]}))["shop"].tolist() == ["s0"]


@pytest.mark.parametrize("step", [Fill(), Fill("nearest"), Scale()])
@pytest.mark.parametrize("values", [[BLANK, *map(str, range(30))], [None, *"abcdefgh"]])
def test_a_saved_step_answers_as_before_beside_an_identifier(step, values, tmp_path):
    table = pd.DataFrame({"user_id": values, "x": range(len(values))})
    model = PreparedClassifier([step], CARTClassifier()).fit(table, table["x"] == 0)
    orepan.save(model, tmp_path / "m.orepan")
    new = pd.DataFrame({"user_id": [None, values[3]], "x": [5, None]})
    assert orepan.load(tmp_path / "m.orepan").prepare(new).to_csv() == model.prepare(new).to_csv()
