"""A project that release 0.1.0 (commit 7fc0a07) wrote opens, and its run answers as it did."""

import json
import re
import shutil
from pathlib import Path

import pytest

GOLDEN = Path(__file__).with_name("golden-orchard")


@pytest.fixture
def orchard(serving, tmp_path):
    with serving(shutil.copytree(GOLDEN / "project", tmp_path / "moved")) as bench:
        yield bench


def assert_answers_as_it_did(bench, run):
    for row in json.loads((GOLDEN / "expected.json").read_text()):
        form = {f"cell.{j}": cell for j, cell in enumerate(row["cells"])}
        page = bench.post(f"/runs/{run}/try", **form).text
        assert row["answer"] in page
        assert re.findall(r'<span class="n">(.*?)</span>', page) == row["shares"]


def test_its_table_steps_edits_and_run_are_shown(orchard):
    assert "pruned" in orchard.client.get("/data").text
    assert "discretize bins=3 columns=sun" in orchard.client.get("/prepare").text
    assert "0:soil" in orchard.client.get("/lab").text
    assert "accuracy 62.2%" in orchard.client.get("/model").text


def test_its_model_answers_as_it_did(orchard):
    assert_answers_as_it_did(orchard, run=1)


def test_its_table_and_steps_give_the_same_model_again(orchard):
    orchard.post("/model/mine", method="c45")
    orchard.finished(2)
    assert_answers_as_it_did(orchard, run=2)
