import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import orepan
from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.prepare import Balance, DropColumns, Fill, PreparedClassifier, Scale
from orepan.storage import model_file
from orepan.trees import C45Classifier, CARTClassifier, ForestClassifier, RuleListClassifier
from tests.kinds import MODEL_KINDS, UNRELEASED

GOLDEN = Path(__file__).with_name("golden")
with zipfile.ZipFile(GOLDEN / "compact-tree.orepan") as golden:
    PARTS = {name: golden.read(name) for name in golden.namelist()}


@pytest.mark.parametrize("kind", sorted(MODEL_KINDS.keys() - UNRELEASED))
def test_stored_models_still_open(kind):
    """Each was fitted on the penguins, and `expected.json` holds its answers for every 20th."""
    model, expected = (orepan.load(GOLDEN / f"{kind}.orepan"), json.loads((GOLDEN / "expected.json").read_text())[kind])
    answer = getattr(model, "predict_proba", model.predict)
    assert type(model) is MODEL_KINDS[kind]
    np.testing.assert_allclose(answer(load_penguins()[::20]), expected, atol=1e-5)


def altered(path, changes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (PARTS | changes).items():
            archive.writestr(name, data)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@given(
    part=st.sampled_from(sorted(set(PARTS) - {"model.json"})),
    place=st.integers(0, 99),
    value=st.sampled_from([-1, 0, 1, 3, 2**40]),
)
def test_an_altered_array_is_refused_or_harmless(tmp_path, part, place, value):
    array = np.load(io.BytesIO(PARTS[part]))
    array.flat[place % array.size] = value
    try:
        model = orepan.load(altered(tmp_path / "m", {part: npy(array)}))
    except OrepanError as error:
        assert "damaged" in str(error)
    else:
        assert len(model.predict(load_penguins())) == 344
        assert model.to_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.json": b"[" * 100_000}, "damaged"),
        ({"model.json": PARTS["model.json"].replace(b'"format": 1', b'"format": 99')}, "Upgrade"),
        ({"model.json": PARTS["model.json"].replace(b"compact-tree", b"os.system")}, "unknown kind 'os.system'"),
        ({"0.npy": npy(np.array([{}], object))}, "damaged"),
        ({"0.npy": npy(np.zeros(3)).replace(b"(3,)        ", b"(9999999999,")}, "damaged"),
        ({"model.json": b" " * (model_file.MOST_JSON_BYTES + 1)}, "too large"),
    ],
    ids=range(6),
)
def test_bad_files_are_refused(tmp_path, changes, message):
    with pytest.raises(OrepanError, match=message):
        orepan.load(altered(tmp_path / "m", changes))


@pytest.mark.parametrize(
    ("model", "message"), [(CARTClassifier(), "not fitted"), (DecisionTreeClassifier(), "own models")]
)
def test_only_our_fitted_models_are_saved(tmp_path, model, message):
    with pytest.raises(OrepanError, match=message):
        orepan.save(model, tmp_path / "new" / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("classes", [[0, 1], [False, True], [1.0, 2.0], ["0", "1"]])
def test_classes_keep_their_type(tmp_path, classes):
    orepan.save(CARTClassifier().fit([[0], [1]], classes), tmp_path / "m")
    assert repr(orepan.load(tmp_path / "m").predict([[0], [1]]).tolist()) == repr(classes)


@pytest.mark.parametrize(
    "model",
    [
        C45Classifier(),
        RuleListClassifier(),
        PreparedClassifier([Balance(), Fill(), Scale()], C45Classifier()),
        PreparedClassifier([Balance("smote")], C45Classifier()),
        PreparedClassifier([Fill(), Scale()], C45Classifier()),
        PreparedClassifier([Fill("nearest"), DropColumns(columns="owner")], ForestClassifier(3)),
    ],
)
def test_an_identifier_that_nothing_reads_is_not_stored(model, tmp_path):
    X = load_penguins().assign(owner=[f"person {n}" if n else None for n in range(344)])
    y = X.pop("species")
    orepan.save(model.fit(X, y), path := tmp_path / "m.orepan")
    with zipfile.ZipFile(path) as archive:
        assert b"person" not in archive.read("model.json")
        assert b"Biscoe" in archive.read("model.json")
    np.testing.assert_array_equal(orepan.load(path).predict_proba(X), model.predict_proba(X))


def test_an_identifier_that_a_tree_tests_is_stored(tmp_path):
    X, y = pd.DataFrame({"owner": [f"person {n}" for n in range(30)]}), ["a", "b", "b"] * 10
    with pytest.warns(UserWarning, match="'owner', which looks like an identifier"):
        orepan.save(CARTClassifier().fit(X, y), path := tmp_path / "m.orepan")
    assert orepan.load(path).predict(X).tolist() == y
