from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import orepan
from orepan.trees import CARTClassifier

HEADER = "id;zip;grade;vowel;area;day;y\n"
ROWS = [
    f"{i:05};{['10', '20', '3A'][i // 12]};{['NA', 'EU'][i % 2]};{['hid', 'hId'][i > 3 and i % 2]};"
    f"{1 + i / 8:.3f};{i % 28 + 1:02}/03/2024;{'ab'[i >= 3]}\n".replace(".", ",")
    for i in range(36)
]


@pytest.fixture
def model(cli, write):
    cli("mine", write(HEADER + "".join(ROWS), "train.csv"), "-o", "out", "--method", "cart")
    return "out/model.orepan"


def test_five_rows_score_as_they_did_in_training(cli, write, model):
    """Alone, their zip codes look like numbers, their dates have no clear order, and hId is rare."""
    summary = cli.json("predict", model, write(HEADER + "".join(ROWS[1:6])), "-o", "p.csv")
    lines = Path("p.csv").read_text().splitlines()
    assert lines[0] == HEADER.strip() + ";prediction;confidence;probability"
    assert [line.rsplit(";", 2)[0] for line in lines[1:]] == [f"{row.strip()};{row[-2]}" for row in ROWS[1:6]]
    assert summary["unseen"] == []


@pytest.mark.parametrize("name", ["p.xlsx", "p.parquet", "p.arff", "p.tsv"])
def test_codes_and_numbers_survive_in_every_format(cli, model, name):
    cli("predict", model, "train.csv", "-o", name)
    assert orepan.read_table(name, decimal=",").loc[1, ["id", "area", "prediction"]].tolist() == ["00001", 1.125, "a"]


def test_no_column_is_overwritten(cli, model):
    first = cli.json("predict", model, "train.csv")["files"]["predictions"]
    cli("predict", model, first, "-o", "again.csv")
    assert list(orepan.read_table("again.csv"))[-4:] == ["probability", "prediction_2", "confidence_2", "probability_2"]


def test_an_unseen_category_is_reported(cli, write):
    cli("mine", write("colour,y\n" + "red,a\n" * 3 + "blue,b\n" * 2), "-o", ".", "-m", "cart")
    text = cli("predict", "model.orepan", write("Colour\nBLUE\ngreen\n"), "-o", "p.csv")
    assert "1 cell with a category unseen in training" in text
    assert "'green' in data row 2 (line 3)" in text
    assert Path("p.csv").read_text().splitlines()[1:] == ["BLUE,b,1,1", "green,a,0.6,0.4"]


def test_a_model_fitted_on_an_array_takes_columns_in_order(cli, write):
    orepan.save(CARTClassifier().fit([[0, 0], [0, 9]], ["a", "b"]), "m")
    assert cli.json("predict", "m", write("0,8\n1,7\n"))["predicted"] == {"b": 2}


def test_refusals(cli, write, model):
    assert "lacks columns that the model needs: 'zip'" in cli.refuses("predict", model, write("area\n1\n"))
    assert "never overwritten" in cli.refuses("predict", model, "train.csv", "-o", "./train.csv")
    assert "not an orepan model" in cli.refuses("predict", "train.csv", model)
    assert "damaged" in cli.refuses("predict", write(Path(model).read_bytes()[:900], "cut"), "train.csv")
    assert "does not exist" in cli.refuses("predict", model, "absent.csv")


def test_markers_and_tick_boxes_are_remembered(cli, write):
    cli("mine", write("age,coupon,y\n" + "20,X,a\n60,,b\n60,X,a\n30,,b\n-999,,b\n" * 4), "--missing=-999", "-o", ".")
    summary = cli.json("predict", "model.orepan", write("age,coupon\n-999,\n-999,\n5,X\n"))
    assert summary["predicted"] == {"b": 2, "a": 1}
    assert "Read as missing: '-999'" in str(summary["notes"])


def test_extra_columns_lose_nothing_in_a_workbook(cli, write):
    orepan.save(CARTClassifier().fit(pd.DataFrame({"x": [0, 1]}), ["a", "b"]), "m")
    cli("predict", "m", write("x,note,version,n\n0,NA,1.10,2.50\n1,3,1.1,3\n"), "-o", "p.xlsx")
    assert CalamineWorkbook.from_path("p.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()[1][:4] == [
        0,
        "NA",
        "1.10",
        2.5,
    ]


def test_a_column_that_a_step_drops_is_not_asked_for(cli, write):
    table = write("x,junk,y\n" + "".join(f"{n}.5,{n % 3},{'ab'[n > 9]}\n" for n in range(20)), "train.csv")
    cli("mine", table, "--step", "fill", "--step", "rank-columns criterion=gain keep=1", "-o", "out")
    new = write("x\n2\n17\n", "new.csv")
    assert cli.json("predict", "out/model.orepan", new)["predicted"] == {"a": 1, "b": 1}
    assert "The answer is b" in cli("explain", "out/model.orepan", new, "--row", "2")
