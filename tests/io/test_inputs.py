"""One table, saved in ordinary ways."""

import pandas as pd
import pytest

from orepan import OrepanError, read_table

SAME = [
    "semicolon-cp1250.csv", "unicode-text.txt", "bom-quoted.csv", "title-rows.csv", "empty-rows.csv",
    "missing-markers.csv", "headerless.data", "thousands.csv", "copy [2].csv", "workbook.xlsx", "workbook.xls",
    "table.arff", "date-attribute.arff", "table.parquet", "table.sqlite",
]  # fmt: skip
NOTES = {
    "title-rows.csv": "title",
    "workbook.xlsx": "title",
    "headerless.data": "No header",
    "semicolon-cp1250.csv": "Plzeň",
}


def test_the_clean_file(shared):
    table = read_table(shared / "inputs/clean.csv")
    assert [dtype.kind for dtype in table.dtypes] == list("OOOffMO")
    assert table.iloc[2].tolist() == ["3C", "Kraków", "'t Huis", 71.0, 21050.25, pd.Timestamp("2024-03-28"), "yes"]
    assert [(row, name) for name in table for row in table.index[table[name].isna()]] == [
        (6, "town"),
        (3, "area"),
        (9, "rent"),
    ]
    assert (len(table), table.attrs["notes"]) == (12, ())


@pytest.mark.parametrize("name", SAME)
def test_every_way_gives_the_same_table(shared, name):
    clean = read_table(shared / "inputs/clean.csv")
    table = read_table(shared / "inputs" / name, types={"listed": "date"} if name == "table.arff" else {})
    if name == "headerless.data":
        table.columns = clean.columns
    pd.testing.assert_frame_equal(table, clean, check_categorical=not name.endswith("arff"))
    assert NOTES.get(name, "") in " ".join(table.attrs["notes"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ragged-row.csv", "line 13 has 8 fields, 7 expected"),
        ("empty.csv", "the file is empty"),
        ("header-only.csv", "no data rows"),
        ("binary-junk.csv", "not a text table"),
    ],
)
def test_bad_files_are_refused(shared, name, message):
    with pytest.raises(OrepanError, match=f"{name}: .*{message}"):
        read_table(shared / "inputs/bad" / name)


def test_fake_game_files(shared):
    iris = read_table(shared / "data/iris-raw.txt")
    spirals = read_table(shared / "data/spirals.txt")
    mandarin = read_table(shared / "data/mandarin.txt")
    assert iris["class"].value_counts().to_dict() == {"Iris-setosa": 50, "Iris-versicolor": 50, "Iris-virginica": 50}
    assert (spirals.shape, spirals["class"].nunique()) == ((192, 3), 2)
    assert (mandarin.columns[-1], set(map(str, mandarin.dtypes))) == ("water", {"float64"})
