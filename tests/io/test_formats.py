import csv
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from orepan import OrepanError, read_table, write_table

AWKWARD = [
    "O'Neil",
    "[bold]",
    "</script>",
    "=1+1",
    "'=2",
    "@me",
    "=a'",
    "-",
    "+",
    "-2+3",
    'say "a, b"',
    "50% {x}\\",
    "a\nb",
    "Žďár",
]


def awkward_table():
    n = len(AWKWARD)
    return pd.DataFrame(
        {
            "R&D <5": pd.Categorical(AWKWARD),
            "=sum": [0.1, -2.5e-07, np.nan, 1e22, *range(n - 4)],
            "day": pd.to_datetime(["2024-02-29", None, *["1850-01-01"] * (n - 2)]).as_unit("us"),
            "moment": pd.to_datetime(["2024-02-29 13:05:09"] * n).as_unit("us"),
            "code": pd.Categorical(["007", None, *["12"] * (n - 2)]),
        }
    )


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".arff", ".parquet", ".CSV"])
def test_what_is_written_is_read_back(tmp_path, suffix):
    write_table(awkward_table(), path := tmp_path / "k=v" / f"t[1]*{suffix}")
    pd.testing.assert_frame_equal(read_table(path), awkward_table())
    assert list(path.parent.iterdir()) == [path]


def test_no_spreadsheet_runs_the_text(tmp_path):
    write_table(awkward_table(), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert (header[1], rows[1][1]) == ("'=sum", "-2.5e-07")
    assert [row[0] for row in rows[3:10]] == ["'=1+1", "''=2", "'@me", "''=a'", "-", "+", "'-2+3"]
    write_table(awkward_table(), tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sheet_takes_as_text_the_integers_that_it_would_round(tmp_path, sign):
    exact = sign * 2**53
    too_long = sign * (2**53 + 1)
    write_table(pd.DataFrame({"n": [exact, too_long]}), path := tmp_path / "t.xlsx")
    with CalamineWorkbook.from_path(path) as book:
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows == [["n"], [exact], [str(too_long)]]


def test_fake_game_text(tmp_path):
    table = pd.DataFrame({"x": [1.5, np.nan, 3], "class": pd.Categorical(["b", "a", "b"], ["b", "a"])})
    write_table(table, path := tmp_path / "t.txt")
    assert path.read_text().splitlines()[:3] == ["x\t!b\t!a", "1.5\t1\t0", "?\t0\t1"]
    pd.testing.assert_frame_equal(read_table(path), table)


@pytest.mark.parametrize(("name", "message"), [("t.txt", "only numbers as inputs"), ("t.doc", "End its name in .csv")])
def test_a_refused_write_leaves_the_old_file(write, tmp_path, name, message):
    with pytest.raises(OrepanError, match=message):
        write_table(awkward_table(), path := write("old", name))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


ARFF = "@relation r\n@attribute n integer\n@attribute c {z, NA, '?', unused}\n@attribute s string\n@data\n"


def test_sparse_and_weighted_arff(write):
    table = read_table(write(ARFF + "{0 1.5, 2 'a b'}\n{1 NA}, {3}\n?, '?', x % remark\n", "t.arff"))
    assert list(table["c"].cat.categories) == ["z", "NA", "?", "unused"]
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    assert rows == [[1, 1.5, "z", "a b"], [3, 0, "NA", None], [1, None, "?", "x"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,q,x", "'q' for 'c'"), ("one,z,x", "'one' for 'n'"), ("1,z", "2 fields, 3 expected"), ("{7 1}", "sparse row")],
)
def test_bad_arff_rows_are_named(write, row, message):
    with pytest.raises(OrepanError, match=f"line 6 .*{message}"):
        read_table(write(ARFF + row, "t.arff"))


def test_the_first_sheet_with_a_table_is_read(tmp_path):
    with Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet("Cover").write_column(0, 0, ["Flats", "2024"])
        sheet = book.add_worksheet("Data")
        sheet.write_row(1, 1, ["town", "area", "let"])
        sheet.merge_range(2, 1, 4, 1, "Brno")
        sheet.write_column(2, 2, [1.234, "2,5", 3])
        sheet.write_column(2, 3, [True, False, True])
    table = read_table(path)
    assert table.to_dict("list") == {"town": ["Brno"] * 3, "area": [1.234, 2.5, 3], "let": ["True", "False", "True"]}
    assert "and not 'Cover'" in table.attrs["notes"][0]
    assert list(read_table(path, sheet="cover")) == ["Flats"]


def test_sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a?b#.db")) as database:
        database.executescript(
            """CREATE TABLE empty (a); CREATE TABLE "my ""rows" (n REAL, code TEXT, big INTEGER);
            CREATE TABLE raw (x TEXT);
            INSERT INTO "my ""rows" VALUES (1.234, '10', 9007199254740993), ('oops', 'NA', 1), (3, NULL, 2);
            INSERT INTO raw VALUES ('1,5'), ('2');"""
        )
    table = read_table(path)
    np.testing.assert_array_equal(table["n"], [1.234, np.nan, 3])
    assert (list(table["code"].cat.categories), table["big"][0]) == (["10", "NA"], "9007199254740993")
    assert read_table(path, table="raw")["x"].tolist() == [1.5, 2]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    write_table(awkward_table(), path := tmp_path / f"t{suffix}")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(OrepanError, match="that can be read"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".arff", ".parquet"])
def test_grouped_frames_and_durations_are_written(tmp_path, suffix):
    table = pd.DataFrame({"k": ["a", "a", "b"], "t": pd.to_timedelta([1, 2, 3], "min")})
    write_table(table.groupby("k").agg({"t": ["min", "max"]}), path := tmp_path / f"t{suffix}")
    assert read_table(path).to_dict("list") == {"k": ["a", "b"], "t min": [60, 180], "t max": [120, 180]}


def test_a_parquet_interval_is_seconds(tmp_path):
    path = tmp_path / "waits.parquet"
    duckdb.sql("SELECT to_minutes(range) AS wait, range AS n FROM range(3)").write_parquet(str(path))
    assert read_table(path)["wait"].tolist() == [0, 60, 120]
