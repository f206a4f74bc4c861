"""Who is at risk, and what to do about it: `mine`, `predict` and `compare` where a class is rare."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.commands.predict import work as predict_work
from orepan.datasets import PENGUINS
from orepan.io import streaming
from tests.tables import signal_table, smokers, visits


def codes(result):
    return [finding["code"] for finding in result["findings"]]


@pytest.mark.parametrize("options", [[], ["--step", "balance"], ["--set", "class_weight=balanced"]])
def test_segments_have_the_real_rows_and_rates(cli, options):
    result = cli.mine(smokers().drop(columns=["age", "town"]), *options)
    first, second = result["segments"]
    assert (first["conditions"], first["rows"], first["rate"], second["rate"]) == (["smoker = yes"], 200, 0.3, 0.02)
    assert (first["lift"], first["share"]) == pytest.approx((0.3 / 0.076, 60 / 76))
    assert first["interval"] == pytest.approx([0.3 - 1.5 * 0.0593, 0.367], abs=0.001)


def test_without_a_cost_it_says_that_nobody_passes_one_half(cli):
    result = cli.mine(smokers())
    assert (result["positive"], codes(result)[:2]) == ("yes", ["nobody_flagged", "ranking"])
    assert result["ranking"]["cutoff"]["flagged"] == 0
    printed = cli("mine", "t.csv")
    assert printed.index("AUC") < printed.index("Accuracy")


def test_a_miss_cost_sets_the_cut_off_of_the_score_the_model_and_the_recipe(cli):
    table = smokers()
    result = cli.mine(table, "--miss-cost", 8)
    cutoff = result["ranking"]["cutoff"]
    assert (cutoff["probability"], cutoff["recall"]) == pytest.approx((1 / 9, 60 / 76), abs=0.03)
    assert result["score"]["classes"][1]["recall"] == cutoff["recall"]
    assert "then ill = yes (200 rows, 30% right)" in cli("export", "out/model.orepan")
    cli("predict", "out/model.orepan", "t.csv", "-o", "p.csv", "--probabilities", "--reasons")
    scored = pd.read_csv("p.csv")
    assert (scored["prediction"] == table["smoker"]).all()
    assert (scored["reasons"] == "smoker = " + table["smoker"]).all()
    assert (scored["probability"] == scored["probability_yes"]).all()
    assert (
        scored["confidence"] == scored["probability_yes"].where(table["smoker"] == "yes", scored["probability_no"])
    ).all()
    assert cli.json("run", "out/recipe.toml", "-o", "again")["ranking"] == result["ranking"]


def test_the_positive_class_can_be_any_of_several(cli):
    result = cli.json("mine", PENGUINS, "--positive", "chinstrap", "--miss-cost", 50, "-o", "out")
    assert result["positive"] == "Chinstrap"
    assert result["segments"][0]["rate"] > 0.9
    assert cli.json("predict", "out/model.orepan", PENGUINS)["predicted"]["Chinstrap"] > 75


def test_the_score_gives_no_credit_for_answers_that_the_saved_model_never_gives():
    """Near the edge of pruning, some folds keep a test that the whole table does not."""
    n_cases = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        x = random.normal(size=300).round(3)
        table = pd.DataFrame({"x": x, "y": np.where(random.random(300) < np.where(x > 1.3, 0.5, 0.1), "yes", "no")})
        result = orepan.mine(table, "y", method="c45")
        if "yes" not in result.model.predict(table):
            n_cases += 1
            assert (result.ranking.cutoff.flagged, result.score.classes[1].recall) == (0, 0)
    assert n_cases


def test_a_patients_rows_widen_a_segments_interval():
    patient, table = visits(n_patients=100)
    table["y"] = np.where((table["x0"] > 0) ^ (patient % 8 == 0), "ill", "well")
    low, high = orepan.mine(table.assign(patient=patient), "y").segments.segments[0].interval
    assert high - low > 0.15  # About 50 patients, and not 300 rows.


def test_the_main_reasons_of_a_model_that_is_no_tree(cli):
    table = signal_table(400)
    cli.mine(table, "-m", "forest", "--positive", "yes")
    cli("predict", "out/model.orepan", "t.csv", "-o", "p.csv", "--reasons")
    reasons = pd.read_csv("p.csv")["reasons"].fillna("")
    assert reasons[(table["x0"] > 1.5) & (table["x1"] < 0)].str.startswith("x0 = ").all()


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(("top", "n_rows"), [("7%", 210), ("0.5", 1_500), ("12", 12), ("100%", 3_000)])
def test_top_writes_the_rows_most_at_risk(cli, monkeypatch, streams, top, n_rows):
    cli.mine(signal_table(3_000), "-m", "cart", "--set", "max_leaves=30")
    cli("predict", "out/model.orepan", "t.csv", "-o", "all.csv")
    if streams:
        monkeypatch.setattr(predict_work, "is_large", lambda path: True)
        monkeypatch.setattr(streaming, "PART_BYTES", 8_000)
    assert cli.json("predict", "out/model.orepan", "t.csv", "-o", "top.csv", "--top", top)["top"] == n_rows
    expected = pd.read_csv("all.csv").sort_values("probability", ascending=False, kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(pd.read_csv("top.csv"), expected[:n_rows], check_dtype=False)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--miss-cost", 0], "above 0"),
        (["--miss-cost", "nan"], "above 0"),
        (["--miss-cost", -2], "above 0"),
        (["--positive", "yse"], "Did you mean 'yes'"),
        (["--target", "age", "--positive", "50"], "holds numbers"),
        (["--target", "town", "--miss-cost", 2], "--positive"),
        (["-m", "svm", "--miss-cost", 2], "probabilities"),
    ],
)
def test_a_wrong_decision_is_refused(cli, options, said):
    smokers().to_csv("t.csv", index=False)
    assert said in cli.refuses("mine", "t.csv", *options)


@pytest.mark.parametrize(
    ("mined", "top", "said"),
    [
        (["--target", "age"], "10%", "predicts the number 'age'"),
        (["--target", "town"], "10%", "--positive"),
        (["--set", "max_leaves=1"], "10%", "the same probability"),
        *(([], top, "a share such as 10%") for top in ("0", "101%", "1.5", "many", "-5")),
    ],
)
def test_top_is_refused_where_it_cannot_rank(cli, mined, top, said):
    cli.mine(smokers(), *mined)
    assert said in cli.refuses("predict", "out/model.orepan", "t.csv", "--top", top)


def test_compare_ranks_by_auc_and_recommends_nothing_that_is_no_better_than_chance():
    table = smokers()
    found = orepan.compare(table, "ill", methods=["compact max_leaves=1", "compact"], repeats=1)
    assert (found.measure, found.recommended) == ("auc", "compact")
    assert (
        orepan.compare(table.drop(columns="smoker"), "ill", methods=["compact", "knn"], repeats=1).recommended is None
    )


def test_the_first_sheet_is_one_printed_page_with_a_dozen_segments_at_most(cli, visit):
    table = signal_table(4_000).add_prefix("a rather long name of ")
    table.iloc[:, -1] = np.where((table.iloc[:, -1] == "yes") & (table.iloc[:, 2] > 0), "yes", "no")
    assert cli.mine(table, default=True)["tree"]["leaves"] > 12
    page = visit(Path("out/report.html"))
    sheet = page.locator("[data-part=first-sheet]")
    assert 8 <= sheet.locator("[data-part=segments] tbody tr").count() <= 12
    assert sheet.locator("[data-part=gains] svg").count() == 1
    page.evaluate("document.querySelectorAll('main > :not(header, .sheet)').forEach(part => part.remove())")
    assert (
        len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter", margin=dict.fromkeys(("top", "bottom"), "1cm"))))
        == 1
    )


def test_a_miss_cost_or_class_weight_keeps_c45_from_pruning_the_rare_class_away(cli):
    table = smokers()[["smoker", "ill"]]
    assert cli.mine(table, "-m", "c45")["tree"]["leaves"] == 1
    for options in (["--miss-cost", 8], ["--set", "class_weight=yes=8"]):
        assert cli.mine(table, "-m", "c45", *options)["ranking"]["cutoff"]["flagged"] == 0.2
    assert orepan.mine(table, method="c45", settings={"class_weight": {"yes": 8}}).ranking.cutoff.flagged == 0.2


def test_reasons_say_when_a_row_lacks_the_value_that_they_name():
    model = orepan.mine(smokers()[["smoker", "ill"]]).model
    known, lacking = model.reasons(pd.DataFrame({"smoker": ["no", None]}))
    assert (known, lacking.startswith("smoker = no (a tested value is missing")) == ("smoker = no", True)
