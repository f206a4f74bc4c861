"""The recipes that release 0.1.0 (commit 7fc0a07) wrote give the results that it gave, which are in `expected`."""

import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

ORCHARD = Path(__file__).with_name("golden") / "orchard"
EXPECTED = ORCHARD / "expected"
# For each command: its recipe, where the results go, and the table among them. `explain` writes no recipe.
RUNS = {
    "cluster": ("cluster/recipe.toml", "out", "out/clusters.csv"),
    "compare": ("compare/recipe.toml", "out", None),
    "edit": ("edit.recipe.toml", "edit.orepan", None),
    "mine": ("mine/recipe.toml", "out", None),
    "predict": ("predict.recipe.toml", "predict.csv", "predict.csv"),
    "prepare": ("prepare.recipe.toml", "prepare.csv", "prepare.csv"),
    "profile": ("profile/recipe.toml", "out", None),
    "reduce": ("reduce.recipe.toml", "reduce.csv", "reduce.csv"),
    "trace": ("trace/trace.recipe.toml", "out", None),
}
# Since that release, intervals are wider, importance is measured anew, and a note that quotes a cell is private.
# A method is recommended only if it clearly beats the baseline, and a column's sd divides by n - 1.
CHANGED_KEYS = {"interval", "importance", "private", "recommended", "sd"}
ADDED_FINDINGS = {"weights_matter"}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    shutil.copytree(ORCHARD, tmp_path, dirs_exist_ok=True)


def assert_holds(found, expected, place):
    """Every key and value is still there. Keys may be added, and text of several words may be reworded."""
    if isinstance(expected, dict):
        assert expected.keys() <= found.keys(), place
        for key, value in expected.items():
            if key not in CHANGED_KEYS:
                assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for i, value in enumerate(expected):
            assert_holds(found[i], value, f"{place}[{i}]")
    elif isinstance(expected, str) and " " in expected:
        assert isinstance(found, str), place
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-9), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("command", RUNS)
def test_a_recipe_gives_what_it_gave(cli, command):
    recipe, output, table = RUNS[command]
    found = cli.json("run", recipe, "-o", output)
    if "findings" in found:
        found["findings"] = [own for own in found["findings"] if own["code"] not in ADDED_FINDINGS]
    assert_holds(found, json.loads((EXPECTED / f"{command}.json").read_text()), command)
    if table:
        pd.testing.assert_frame_equal(pd.read_csv(table), pd.read_csv(EXPECTED / Path(table).name))


def test_an_export_recipe_gives_sql_that_scores_as_it_did(cli):
    with duckdb.connect() as database:
        database.execute("CREATE TABLE trees AS FROM 'new.csv'")
        found = database.sql(cli("run", "export.recipe.toml")).df()
        expected = database.sql((EXPECTED / "export.sql").read_text(encoding="utf-8")).df()
    pd.testing.assert_frame_equal(found, expected)
