"""A value is the same value, whichever file it came through."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orepan
from tests.writers import WRITERS

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

CODES = [["01", "02", "10"], ["north", "Žďár", "x y"], ["1", "2", "30"]]
CLASSES = [[False, True], ["no", "yes"], ["01", "02"], [0, 1]]


@st.composite
def tables(draw):
    """Each input is needed for the class, so a model that misreads one gives other answers."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    n = 90
    codes = draw(st.sampled_from(CODES))
    frame = pd.DataFrame(
        {
            "size": random.integers(1, 400, n) / 4,
            "code": random.choice(codes, n),
            "member": random.random(n) < 0.5,
            "day": pd.Timestamp("2024-01-10") + pd.to_timedelta(random.integers(20, size=n), "D"),
        }
    )
    votes = [frame["size"] > 50, frame["code"] == codes[0], frame["member"], frame["day"] > "2024-01-19"]
    frame.loc[random.choice(n, 3), "size"] = np.nan
    return frame.assign(answer=np.array(draw(st.sampled_from(CLASSES)))[(np.sum(votes, axis=0) > 1).astype(int)])


@settings(max_examples=2)
@given(tables())
def test_a_model_from_any_format_predicts_alike_on_any_other(frame):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, write in WRITERS.items():
            write(frame, folder / file)
        answers = {}
        for training in WRITERS:
            options = {"method": "cart", "settings": {"min_samples_leaf": 1}, "time": "none", "use": list(frame)[:-1]}
            orepan.save(orepan.mine(folder / training, **options).model, model := folder / "model.orepan")
            for new in WRITERS:
                orepan.run("predict", {"model": model, "file": folder / new}, output := folder / "out.csv")
                answers[training, new] = pd.factorize(orepan.read_table(output)["prediction"])[0].tolist()
    expected = answers["plain.csv", "plain.csv"]
    assert np.mean(expected == pd.factorize(frame["answer"])[0]) > 0.95
    assert [pair for pair, own in answers.items() if own != expected] == []


@pytest.fixture
def trained(cli, write):
    """Trains on cells whose first half has the class `low`. Returns what `predict` says of new cells."""

    def train(cells):
        rows = [f'"{cell}",{"low" if 2 * i < len(cells) else "high"}' for i, cell in enumerate(cells)]
        write("\n".join(["x,y", *rows * 4]), "t.csv")
        cli("mine", "t.csv", "-m", "cart", "-o", "out", "--use", "x", "--time", "none")

        def predict(*new, refused=False):
            write("\n".join(["x,n", *(f'"{cell}",1' for cell in new)]), "new.csv")
            if refused:
                return cli.refuses("predict", "out/model.orepan", "new.csv", "-o", "p.csv")
            cli("predict", "out/model.orepan", "new.csv", "-o", "p.csv")
            written = pd.read_csv("p.csv", dtype=str)
            assert written["x"].tolist() == list(new)
            return written["prediction"].tolist()

        return predict

    return train


def spelled(pattern):
    """The numbers 1 to 20."""
    return [pattern.format(n) for n in range(1, 21)]


@pytest.mark.parametrize(
    ("pattern", "low", "high"),
    [
        ("{} kg", "900 g", "30 lb"),
        ("{}km", "9000 m", "7 mi"),
        ("{} °C", "40 °F", "60 °F"),
        ("{}:00", "90 min", "1 day"),
        ("${}", "3 USD", "US$15"),
        ("{} kg", "3", "15"),
        ("{}%", "0.03", "0.15"),
        ("{}", "3 kg", "15 kg"),
        ("{}", "<2", ">18"),
    ],
)
def test_numbers_come_to_the_unit_of_training(trained, pattern, low, high):
    assert trained(spelled(pattern))(low, high) == ["low", "high"]


@pytest.mark.parametrize(
    ("pattern", "new", "cause"),
    [
        ("{}%", ["3.5", "12"], "no percent sign, and held percentages"),
        ("{}", ["3%", "12%"], "percent signs, and held bare numbers"),
        ("${}", ["€3", "€12"], "cannot be converted to '$'"),
        ("{} kg", ["3 km"], "cannot be converted to 'kg'"),
        ("{} kg", ["300 g", "12"], "'g' beside numbers with no unit"),
        ("{}", ["300 g", "12 kg"], "has both"),
    ],
)
def test_or_are_refused_with_the_cause(trained, pattern, new, cause):
    assert cause in trained(spelled(pattern))(*new, refused=True)


def test_percentages_meet_a_model_of_shares(trained):
    assert trained([n / 100 for n in range(1, 21)])("3%", "15%") == ["low", "high"]


def test_a_loaded_model_converts_a_frame_too(trained):
    trained(spelled("{} min"))
    model = orepan.load("out/model.orepan")
    for new in (["200 s", "1 h"], pd.to_timedelta([200, 3600], "s")):
        assert model.predict(pd.DataFrame({"x": new})).tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("cells", "new"),
    [
        (["007", "012"], ["7", "12.0"]),
        (["no", "yes"], ["FALSE", "1"]),
        (["0", "1"], ["False", "TRUE"]),
        (["north", "south"], [" NORTH", "\uff53\uff4f\uff55\uff54\uff48"]),
        (["<=50K", ">50K"], ["<=50K.", ">50K."]),
        (["2023-03-15", "2023-03-16"], ["45000", "45001"]),
        (["1,5", "x", "2,5", "y"], ["1.5", "2.5"]),
        (["1.1", "1.9", "1.10", "1.2"], ["1.1", "1.10"]),
        (["01", "02", "1", "2"], ["01", "1"]),
    ],
)
def test_values_are_matched_by_meaning(trained, cells, new):
    assert trained(cells)(*new) == ["low", "high"]


def test_categories_that_cannot_be_matched_are_refused(trained):
    predict = trained(["F", "M"])
    assert "has 'female', 'male', and the model knows only 'F', 'M'" in predict("female", "male", refused=True)
    assert predict("F", "other")[0] == "low"


def graded(low, high, start=0.0):
    return "x,grade\n" + "".join(f"{n + start},{low if n < 20 else high}\n" for n in range(40))


@pytest.mark.parametrize(
    ("training", "test"),
    [
        (("01", "02"), ("1", "2.0")),
        (("0", "1"), ("no", "YES")),
        (("False", "True"), ("0", "1")),
        (("1", "2"), ("01", "02")),
    ],
)
def test_the_classes_of_a_test_file_are_matched_by_meaning(cli, write, training, test):
    write(graded(*training), "a.csv")
    write(graded(*test, start=0.25), "b.csv")
    assert cli.json("mine", "a.csv", "-m", "cart", "--test", "b.csv")["score"]["value"] == 1


def test_a_test_file_with_none_of_the_classes_is_refused(cli, write):
    write(graded("bad", "good"), "a.csv")
    write(graded("B", "G", start=0.25), "b.csv")
    assert "the classes in training are 'bad', 'good'" in cli.refuses("mine", "a.csv", "--test", "b.csv")


def test_a_class_that_training_lacks_is_noted_and_counts_once(cli, write):
    write(graded("bad", "good"), "a.csv")
    write(graded("bad", "good", 0.25) + "50,caf\u00e9\n51,cafe\u0301\n", "b.csv")
    summary = cli.json("mine", "a.csv", "-m", "cart", "--test", "b.csv")
    assert len(summary["score"]["classes"]) == 3
    assert "The class of 2 rows is unseen in training" in str(summary["notes"])


def test_reading_options_apply_to_the_test_file(cli, write):
    for name, start in (("a", 0), ("b", 0.25)):
        table = pd.read_csv(write(graded("κακό", "καλό", start), f"{name}.csv", "cp737"), encoding="cp737")
        with pd.ExcelWriter(f"{name}.xlsx") as book:
            table.assign(grade=table["grade"].to_numpy()[:: 1 if name == "a" else -1]).to_excel(book, sheet_name="Old")
            table.to_excel(book, sheet_name="New", index=False)
    for files in (
        ["a.csv", "--test", "b.csv", "--encoding", "cp737"],
        ["a.xlsx", "--test", "b.xlsx", "--sheet", "New"],
    ):
        assert cli.json("mine", *files, "-m", "cart")["score"]["value"] == 1


def test_a_test_file_may_lack_the_title_that_training_skips(cli, write):
    write("A title\n" + graded("a", "b"), "a.csv")
    write(graded("a", "b", 0.25), "b.csv")
    assert cli.json("mine", "a.csv", "--skip-rows", "1", "--test", "b.csv", "-m", "cart")["score"]["rows"] == 40


def test_a_model_keeps_no_scale_of_a_column_that_it_does_not_read(cli, write):
    write("bonus,x,y\n" + "".join(f"{n % 7}%,{n // 2} kg,{'ab'[n > 21]}\n" for n in range(40)), "t.csv")
    cli("mine", "t.csv", "-m", "cart", "--ignore", "bonus", "-o", "out")
    assert orepan.load("out/model.orepan").dialect_ == {"unit of x": "kg"}
