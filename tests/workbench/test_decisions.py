"""What was decided about a table stays decided."""

import json

import pytest

from orepan.workbench.wording import sentence

TABLE = "id,salary,shop,same,y\n" + "".join(f"{n},{n * 7 % 31}.5,{'abc'[n % 3]},k,{n % 4}\n" for n in range(60))
ROLES = {"use.0": "on", "type.0": "numeric", "use.1": "on", "type.1": "numeric", "type.2": "nominal"}


@pytest.fixture
def decided(bench):
    bench.upload("t.csv", TABLE)
    bench.post("/data/columns", target="y", task="regression", **ROLES)
    return bench


def work(bench):
    state = json.loads((bench.folder / "project.json").read_text())
    return state["works"][state["table"]]


def test_a_wrong_reading_loses_no_decision(decided):
    decided.post("/data/columns", target="y", task="regression", **ROLES | {"type.1": "nominal"})
    before = work(decided)
    decided.post("/data/reading", header="no")
    assert "target" not in work(decided)["choices"]
    decided.post("/data/reading")
    assert work(decided)["choices"] == {"target": "y", "task": "regression", "ignore": ["shop"], "use": ["id"]}
    assert work(decided)["reading"] == before["reading"] == {"types": {"salary": "nominal"}}


def test_a_new_table_keeps_the_question(decided):
    decided.post("/prepare/steps", step="scale", **{"set.columns": "salary"})
    decided.post("/prepare/adopt")
    choices = work(decided)["choices"]
    assert (choices["target"], choices["task"], choices["use"], work(decided)["steps"]) == (
        "y",
        "regression",
        ["id"],
        [],
    )


def test_a_reduced_table_is_no_new_table(decided):
    decided.post("/prepare/steps", step="summarize")
    assert "would flatter" in decided.post("/prepare/adopt").text


def test_the_methods_suit_the_target(decided):
    decided.post("/prepare/steps", step="discretize", **{"set.columns": "salary"})
    assert work(decided)["steps"]
    assert "c45" not in decided.client.get("/model").text
    decided.post("/prepare/steps", step="discretize", **{"set.columns": "y"})
    assert "c45" in decided.client.get("/model").text


def test_a_useless_target_can_be_replaced(decided):
    decided.post("/data/reading", missing="1, 2, 3")
    page = decided.client.get("/data").text
    assert "nothing to learn" in page
    assert 'name="target"' in page
    decided.post("/data/columns", target="salary")
    assert "nothing to learn" not in decided.client.get("/data").text


def test_a_refusal_names_a_field_not_an_option():
    said = sentence("the target 'y' is empty. Name another with --target.")
    assert said == "The target 'y' is empty. Name another with “What to predict”. That is on the Data page."


def test_edits_apply_only_to_the_tree_that_they_were_made_on(bench):
    def assign(**roles):
        bench.post("/data/columns", target="species", **roles)
        return bench.client.get("/lab").text

    bench.post("/data/open", sample="penguins")
    bench.post("/lab/edit?node=1", test="cut")
    assert "1:cut" in assign()
    without_island = assign(**{"type.0": "nominal"})
    assert "1:cut" not in without_island
    assert 'data-part="resting"' in without_island
    assert "1:cut" in assign(**{"type.0": "nominal", "use.0": "on"})

    assign(**{"type.0": "nominal"})
    bench.post("/lab/edit?node=2", test="cut")
    assert work(bench)["edits"] == ["2:cut"]


def test_a_new_table_keeps_the_groups_and_the_time(decided):
    decided.post("/data/question", group="shop", time="id")
    decided.post("/prepare/steps", step="scale", **{"set.columns": "salary"})
    decided.post("/prepare/adopt")
    assert (work(decided)["choices"]["group"], work(decided)["choices"]["time"]) == ("shop", "id")


def test_a_segment_shows_the_mean_of_its_rows(bench):
    prices = [(x, 100 * (x > 2) + 10 * (n % 7)) for n in range(42) for x in (n % 6,)]
    bench.upload("t.csv", "x,price\n" + "".join(f"{x},{price}.5\n" for x, price in prices))
    bench.post("/model/mine", method="compact", **{"set.max_leaves": "2"})
    bench.finished(1)
    page = bench.client.get("/runs/1/segments").text
    assert ">30.5<" in page
    assert "Rows 1 to 15 of 21" in page
