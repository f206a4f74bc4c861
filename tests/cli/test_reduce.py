from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import orepan
from orepan.datasets import PENGUINS, make_chessboard, make_gaussians
from orepan.stats.drift import drift


@pytest.fixture
def board(cli):
    table = make_chessboard(3200)
    table.insert(0, "tag", [f"{i:05}" for i in range(len(table))])
    orepan.write_table(table, "board.csv")
    return "board.csv"


def test_the_best_method_is_taken_and_weights_go_out(cli, board, visit):
    summary = cli.json("reduce", board, "--keep", "2%", "-o", "small.xlsx", "--model", "m")
    table, scores = orepan.read_table("small.xlsx"), summary["scores"]
    assert (list(table), len(table), table["orepan_weight"].sum()) == (["orepan_weight", "x", "y", "class"], 64, 3200)
    assert summary["method"]["name"] == max(summary["tried"], key=summary["tried"].get) == "distill"
    assert scores["reduced"]["value"] > scores["random"]["value"] + 0.1
    assert (scores["all"]["rows"], scores["random"]["training_rows"]) == (800, scores["reduced"]["training_rows"])
    assert cli.json("predict", "m", board)["rows"] == 3200
    page = visit("small.report.html")
    assert page.locator("figure svg").count() == 4
    assert "00012" not in page.inner_text("main")


def test_selected_rows_go_out_as_they_came(cli, board):
    cli("reduce", board, "--method", "ENN+cnn", "--set", "enn.n_neighbors=5", "-o", "small.csv")
    lines = Path("small.csv").read_text().splitlines()
    assert {line.split(",", 1)[1] for line in lines} < set(Path(board).read_text().splitlines())


def test_harm_is_the_first_line(cli, board):
    assert cli("reduce", board, "--method", "random", "--keep", "6").startswith("This reduction does harm")


def test_max_loss_finds_a_small_set(cli):
    orepan.write_table(make_gaussians(3200), "t.csv")
    summary = cli.json("reduce", "t.csv", "--max-loss", "1", "--method", "summarize")
    assert (summary["rows_kept"] < 10, summary["loss"]["value"] < 0.01) == (True, True)


def test_a_large_count_is_measured_as_a_share(cli):
    summary = cli.json("reduce", PENGUINS, "--method", "random", "--keep", "300")
    assert (summary["rows_kept"], summary["scores"]["reduced"]["training_rows"]) == (300, 225)


def test_a_summary_is_not_tested_on_its_own_source(cli):
    cli("reduce", PENGUINS, "--method", "summarize", "--keep", "6", "-o", "s.csv")
    assert "what was reduced" in cli.refuses("mine", "s.csv", "--test", PENGUINS)


def test_a_class_of_one_row(cli, write):
    table = write("x,y\n" + "".join(f"{i}.5,{'ab'[i == 7]}\n" for i in range(40)))
    assert cli.json("reduce", table, "--for", "svm", "--method", "cnn")["classes"][1]["kept"] == 1


def test_noise_stays_at_chance(cli):
    orepan.write_table(make_gaussians(600, noise=0.5), "t.csv")
    assert cli.json("reduce", "t.csv", "--method", "enn+distill", "--keep", "30%")["scores"]["reduced"]["value"] < 0.57


@pytest.mark.parametrize("learner", ["svm", "random-forest", "logistic", "mlp", "c45"])
def test_learners(cli, learner):
    scores = cli.json("reduce", PENGUINS, "--for", learner, "--method", "rsp3", "--test", held_out(cli))["scores"]
    assert min(scores["all"]["value"], scores["reduced"]["value"] + 0.15) > 0.9


def held_out(cli):
    table = orepan.read_table(PENGUINS)[::3]
    orepan.write_table(table.assign(bill_depth_mm=table["bill_depth_mm"] + 0.05), "test.csv")
    return "test.csv"


def test_a_numeric_target(cli):
    summary = cli.json("reduce", PENGUINS, "--target", "body_mass_g", "--keep", "30")
    assert (summary["rows_kept"], summary["scores"]["reduced"]["value"] > 0.7) == (30, True)


def test_text_stays_text_in_the_pictures(cli, visit):
    table = make_gaussians(40).set_axis(["$x^2$ </svg><b>", "日本", "y"], axis=1)
    orepan.write_table(table, "t.csv")
    cli("reduce", "t.csv", "--method", "cnn", "-o", "r.csv")
    page = visit("r.report.html")
    assert "$x^2$ </svg><b>" in page.text_content("[data-part=rows] svg")
    assert page.locator("b").count() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--keep", "2"], "too few for 3 classes"),
        (["--keep", "150%"], "takes a share"),
        (["--keep", "2%", "--max-loss", "1"], "not both"),
        (["--method", "cnn", "--keep", "2%"], "finds its own size"),
        (["--method", "enn+chem"], "Did you mean 'chen'"),
        (["--method", "enn", "--set", "radius=1"], "no setting 'radius'"),
        (["--method", "enn", "-t", "body_mass_g"], "needs classes"),
        (["--for", "smv"], "Did you mean 'svm'"),
        (["-o", "t.csv"], "never overwritten"),
        (["-m", "cnn", "-o", "q.csv", "--model", "./q.csv"], "both be written"),
        (["-o", "t.doc"], "End its name in"),
    ],
)
def test_refusals(cli, write, options, message):
    assert message in cli.refuses("reduce", write(PENGUINS.read_bytes(), "t.csv"), *options)


def test_drift_is_welchs_test_and_the_f_test():
    before, after = np.random.default_rng(0).normal(size=(2, 40)) * [[1], [2]]
    result = drift(before, after, np.full(40, 7.0))
    assert result["welch_p"] == pytest.approx(stats.ttest_ind(after, before, equal_var=False).pvalue)
    assert result["f_p"] == pytest.approx(2 * stats.f.sf(after.var() / before.var(), 39, 39))


def test_a_folder_is_not_reduced_into_itself(cli, tmp_path):
    (tmp_path / "parts").mkdir()
    assert "outside parts" in cli.refuses("reduce", "parts", "-o", "parts/small.parquet")
