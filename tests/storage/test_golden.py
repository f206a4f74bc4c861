"""The model files that release 0.1.0 wrote open, and answer as they did."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import orepan
from orepan.catalog.registry import stored_kinds
from tests.kinds import UNRELEASED

GOLDEN = Path(__file__).with_name("golden")
ORCHARD = GOLDEN / "orchard"
EXPECTED = json.loads((ORCHARD / "expected.json").read_text())
MODELS = sorted(path.stem for path in ORCHARD.glob("*.orepan"))


def kinds_in(path):
    """Also those of the steps, reducers and learners inside the model."""
    with zipfile.ZipFile(path) as archive:
        return set(re.findall(r'"\$kind": "(.*?)"', archive.read("model.json").decode()))


@pytest.fixture(scope="module")
def new_rows():
    return orepan.read_table(ORCHARD / "new.csv").drop(columns=["kg", "crop"])


def test_every_stored_kind_has_a_golden_file():
    ours = {kind for kind, _ in stored_kinds() if not kind.startswith("plug-in ")}
    held = {kind for path in GOLDEN.rglob("*.orepan") for kind in kinds_in(path)}
    assert ours - UNRELEASED == held


def test_every_model_has_its_answers():
    assert sorted(EXPECTED) == MODELS


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_as_it_did(name, new_rows):
    model = orepan.load(ORCHARD / f"{name}.orepan")
    expected = EXPECTED[name]
    assert model.predict(new_rows).tolist() == pytest.approx(expected["predict"])
    if "predict_proba" in expected:
        np.testing.assert_allclose(model.predict_proba(new_rows), expected["predict_proba"], atol=1e-6)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "prepared" in EXPECTED[name]])
def test_a_step_prepares_rows_as_it_did(name, new_rows):
    """The tree after a step would hide a small change in its values."""
    prepared = orepan.load(ORCHARD / f"{name}.orepan").prepare(new_rows)
    found = json.loads(prepared.to_json(orient="split", index=False, date_format="iso", date_unit="s"))
    expected = EXPECTED[name]["prepared"]
    assert found["columns"] == expected["columns"]
    assert found["data"] == [pytest.approx(row, abs=1e-6) for row in expected["data"]]
