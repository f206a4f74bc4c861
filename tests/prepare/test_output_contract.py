"""Steps keep scikit-learn's contract for names and containers."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import estimator_checks

from orepan.prepare import Scale

X = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize("container", ["default", "pandas", "polars"])
def test_the_names_in_a_column_transformer(container):
    transformer = ColumnTransformer([("scale", Scale(), [0, 2])], remainder="passthrough")
    result = transformer.set_output(transform=container).fit_transform(X)
    names = ["scale__x0", "scale__x2", "remainder__x1"]
    assert list(transformer.get_feature_names_out()) == list(getattr(result, "columns", names)) == names


def test_a_clone_gives_a_frame_for_an_array():
    assert list(clone(Scale().set_output(transform="pandas")).fit_transform(X).columns) == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_scikit_learn_s_own_checks(check):
    check("Scale", Scale())
