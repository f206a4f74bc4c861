"""What a model with steps asks of new rows."""

import pandas as pd
import pytest

import orepan
from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.neighbors import KNNClassifier
from orepan.prepare import PCA, Discretize, DropColumns, Fill, OneHot, PreparedClassifier, Scale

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
    fitted, needed = PreparedClassifier(steps, KNNClassifier(3)).fit(X, y), needed.split()
    orepan.save(fitted, tmp_path / "m.orepan")
    for model in (fitted, orepan.load(tmp_path / "m.orepan")):
        assert model.needed_.names == needed
        pd.testing.assert_frame_equal(
            model.prepare(X[needed]), fitted.prepare(X.to_numpy()), check_categorical=False, check_dtype=False
        )
        with pytest.raises(OrepanError, match=r"lacks columns.*'bill'"):
            model.predict(X.drop(columns="bill"))
