"""Files as other programs write them, and ours as other programs read them."""

import shutil
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import dask.dataframe
import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from xlsxwriter import Workbook

import orepan
from orepan import OrepanError, read_table, write_table
from orepan.io.formats import parquet
from orepan.io.options import ReadOptions
from orepan.io.reading import open_source
from orepan.prepare import join
from orepan.trees import CARTClassifier
from tests.conftest import need

WEKA = Path("/usr/share/java/weka.jar")


def contents(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.fixture
def frame():
    return pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": ["a", "b", "a"]})


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.Index([7, 3, 9], name="key"), ["key", "x", "y"]),
        (pd.Index([7, 3, 9]), ["x", "y"]),
        (pd.to_datetime(["2024-01-01", "2024-01-03", "2024-01-09"]), ["index", "x", "y"]),
    ],
)
def test_a_stored_index_is_never_the_last_column(frame, tmp_path, suffix, index, names):
    getattr(frame.set_axis(index), f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    assert list(read_table(path)) == names


def test_a_file_from_dask(frame, tmp_path):
    dask.dataframe.from_pandas(frame, npartitions=1).to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    assert contents(read_table(next(tmp_path.glob("*.parquet")))) == contents(frame)


def test_parquet_gives_the_values_of_the_frame(tmp_path):
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta([90, None], "min").as_unit("ns"),
            "small": np.float32([0.1, 0.7]),
            "zoned": pd.to_datetime(["2024-07-01 12:00", None]).tz_localize("Europe/Prague").as_unit("ns"),
            "price": [Decimal("0.10"), Decimal("19.99")],
            "grade": pd.Categorical([3, 1]),
            "level": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
        }
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    table = read_table(path)
    assert contents(table) == {
        "wait": [5400, None],
        "small": frame["small"].tolist(),
        "zoned": [pd.Timestamp("2024-07-01 10:00"), None],
        "price": [0.1, 19.99],
        "grade": ["3", "1"],
        "level": ["low", "high"],
        "month": [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-02-01")],
    }
    assert list(table["level"].cat.categories) == ["low", "high"]


def test_a_join_reads_parquet_as_any_command_does(frame, tmp_path):
    other = pd.DataFrame({"wait": pd.to_timedelta([1, 2], "min")}, pd.Index(["a", "b"], name="y"))
    other.to_parquet(tmp_path / "other.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    step = f"join {tmp_path / 'other.parquet'} on=y"
    orepan.run("prepare", {"file": tmp_path / "t.csv", "steps": [step]}, output := tmp_path / "out.csv")
    assert read_table(output)["wait"].tolist() == [60, 120, 60]


def test_arrow_types_in_a_frame():
    y = ["a", "b", "b"] * 10
    table = pa.table({"c": pa.array(["p", "q", None] * 10).dictionary_encode()})
    assert orepan.profile(table, no_target=True).to_dict()["columns"][0]["missing"] == 10
    prices = pd.Series([Decimal("1.5"), Decimal("2.5"), Decimal("3.5")] * 10, dtype=pd.ArrowDtype(pa.decimal128(5, 2)))
    assert CARTClassifier().fit(prices.to_frame("p"), y).predict(pd.DataFrame({"p": [1.6, 9]})).tolist() == ["a", "b"]


@pytest.mark.parametrize("values", [pl.Series([{"k": 1}] * 4), pl.Series([[1, 2]] * 4, dtype=pl.Array(pl.Int8, 2))])
def test_nested_columns_of_polars_are_refused(values):
    with pytest.raises(OrepanError, match="'x' holds lists or other nested values"):
        CARTClassifier().fit(pl.DataFrame({"x": values}), list("abab"))


def test_the_longest_integers_of_polars(tmp_path):
    table = pl.DataFrame({"x": pl.Series([1, 2, 8, 9] * 5, dtype=pl.Int128)})
    assert CARTClassifier().fit(table, list("aabb") * 5).predict(table[:4]).tolist() == list("aabb")
    table.write_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(OrepanError, match="a type that cannot be read"):
        read_table(path)


def test_pyarrow_reads_our_parquet(tmp_path):
    columns = {"": [1, 2], "a": [True, False], "A": [timedelta(1), None], "day": [date(2024, 1, 31), None]}
    write_table(pd.DataFrame(columns).assign(k=pd.Categorical(["x", None])), path := tmp_path / "t.parquet")
    assert pq.read_table(path).to_pydict() == columns | {"k": ["x", None]}


def saved(tmp_path, *rows, number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"][1:] if number_format else ():
        cell.number_format = number_format
    book.save(path := tmp_path / "t.xlsx")
    return path


def test_formulas_that_were_never_calculated_are_refused(tmp_path):
    with Workbook(zeros := tmp_path / "zeros.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([["x", "twice"], [1, "=A2*2"], [2, "=A3*2"]]):
            sheet.write_row(i, 0, row)
    for path in (zeros, saved(tmp_path, ["x", "twice"], [1, "=A2*2"], [2, "=A3*2"])):
        with pytest.raises(OrepanError, match="the formula in cell B2 was never calculated"):
            read_table(path)
    assert len(read_table(saved(tmp_path, ["=TODAY()"], ["x", "y"], [1, 2], [3, 4]))) == 2


def test_durations_in_a_sheet_are_seconds(tmp_path):
    path = saved(tmp_path, ["shift", "n"], [38 / 24, 1], [0.25, 2], number_format="[h]:mm")
    assert read_table(path)["shift"].tolist() == [38 * 3600, 6 * 3600]
    with pytest.raises(OrepanError, match="shown as a time, but is too large"):
        read_table(saved(tmp_path, ["shift", "n"], [2e9, 1], [0.25, 2], number_format="[h]:mm"))


def test_dates_that_a_sheet_swapped_are_refused_or_swapped_back(tmp_path):
    days = pd.date_range("2024-03-02", periods=12, freq="4D")
    cells = [datetime(2024, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    path = saved(tmp_path, ["day", "n"], *([cell, 1] for cell in cells))
    with pytest.raises(OrepanError, match=r"day and month swapped.*--date-order dmy"):
        read_table(path)
    assert read_table(path, date_order="dmy")["day"].tolist() == days.tolist()
    months = [[datetime(2024, month, 1), 1] for month in range(1, 12)]
    assert read_table(saved(tmp_path, ["day", "n"], *months, ["25/12/2024", 1]))["day"].dt.day.tolist() == [1] * 11 + [
        25
    ]


def test_libreoffice_reads_our_workbook_and_we_read_its_own(tmp_path):
    need(shutil.which("soffice"), "LibreOffice")
    table = pd.DataFrame(
        {
            "=name": ["=1+1", "007", "<r>Ž</r>"],
            "n": [0.1, -2.5e-07, None],
            "key": [-(2**53) - 1, 2**62, 2**62 + 1],
            "day": pd.to_datetime(["2024-02-29", "1999-12-31", None]),
            "ok": [True, False, True],
        }
    )
    write_table(table, ours := tmp_path / "ours.xlsx")
    formulas = saved(tmp_path, ["x", "twice", "note"], [1, "=A2*2", '=""'], [2, "=A3*2", '="a"'])
    for suffix, files in (("ods", [ours]), ("xlsx", [ours, formulas])):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", tmp_path / "theirs", *files]
        subprocess.run(command, check=True, capture_output=True)
        # LibreOffice may store a truth value as 1 or 0.
        theirs, own = (read_table(path, types={"ok": "numeric"}) for path in (tmp_path / f"theirs/ours.{suffix}", ours))
        assert contents(theirs) == contents(own)
    assert list(openpyxl.load_workbook(tmp_path / "theirs/ours.xlsx", data_only=True).active.values)[:2] == [
        tuple(table),
        ("=1+1", 0.1, str(-(2**53) - 1), datetime(2024, 2, 29), True),
    ]
    assert contents(read_table(tmp_path / "theirs/t.xlsx")) == {"x": [1, 2], "twice": [2, 4], "note": [None, "a"]}


def through_weka(path, *arguments):
    """The file as Weka writes it again, after a filter."""
    need(WEKA.exists(), "Debian's Weka")
    java = ["java", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Duser.language=en", "-cp", WEKA]
    output = path.with_name("weka.arff")
    subprocess.run([*java, *(arguments or ["weka.filters.AllFilter"]), "-i", path, "-o", output], check=True)
    return read_table(output)


def test_weka_reads_our_arff(tmp_path):
    table = pd.DataFrame(
        {
            "orepan_weight": [5, 0.5, 1],
            "it's 50%": ["a\tb\\", "?", "{Ž}, 'x'\n"],
            "n": [1e-5, -np.inf, None],
            "when": pd.to_datetime(["2024-02-29 13:05:09.250", None, "1950-01-01 00:00:00.000"]),
        }
    )
    write_table(table, path := tmp_path / "t.arff")
    assert "weight" not in path.read_text("utf-8")
    assert contents(through_weka(path)) == contents(table)


def test_we_read_arff_as_weka_does(write):
    header = ["@relation r", "@attribute s string", '@attribute d date "dd/MM/yy"']
    header += ['@attribute z date "EEE MMM dd HH:mm:ss z yyyy"', "@data"]
    rows = [
        r"'a\011b\101\u00e9\a',01/02/55,'Mon Apr 06 22:19:45 PDT 2009'",
        r"'\400',01/02/30,'Mon Jan 05 08:00:00 GMT+02:00 2009'",
        r"x,31/12/99,'Mon Jul 06 08:00:00 CEST 2009'",
    ]
    path = write("\n".join([*header, *rows]), "t.arff")
    table = read_table(path)
    assert table["s"].tolist() == ["a\tbAu00e9\a", " 0", "x"]
    assert table["d"].dt.year.tolist() == [1955, 2030, 1999]
    assert table["z"].dt.hour.tolist() == [5, 6, 6]
    in_full = "weka.filters.unsupervised.attribute.ChangeDateFormat"
    filters = [part for j in (2, 3) for part in ("-F", f"{in_full} -C {j}")]
    assert contents(through_weka(path, "weka.filters.MultiFilter", *filters)) == contents(table)


def test_value_labels_are_categories_and_declared_gaps_are_missing(tmp_path):
    frame = pd.DataFrame({"agree": [3.0, 1, 9, 2] * 5, "age": [*range(20, 39), 99], "name": ["a", ""] * 10})
    labels = {"agree": {1: "never", 3: "always", 9: "refused"}, "age": {99: "99 or more"}}
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels, missing_ranges={"agree": [9]})
    table = read_table(path)
    assert contents(table[:3]) == {"agree": ["always", "never", None], "age": [20, 21, 22], "name": ["a", None, "a"]}
    assert list(table["agree"].cat.categories) == ["never", "2", "always"]


@pytest.mark.parametrize("version", [114, 117, 119])
def test_each_version_of_stata(tmp_path, version):
    frame = pd.DataFrame({"n": [1.5, np.nan], "sex": pd.Categorical(["m", "f"])})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=version)
    assert contents(read_table(path)) == contents(frame)


def test_a_missing_extra_is_named(frame, tmp_path, monkeypatch):
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(OrepanError, match=r"t.sav: reading SPSS files needs an extra: pip install 'orepan\[stats\]'"):
        read_table(path)


def test_json_lines(write):
    rows = [
        '{"id": 12345678901234567890, "x": NaN, "zip": "01"}',
        "",
        '{"x": 2, "id": 1, "day": "2024-01-31", "t": [1]}',
    ]
    expected = {"id": ["12345678901234567890", "1"], "x": [None, 2], "zip": ["01", None]}
    expected |= {"day": [None, pd.Timestamp("2024-01-31")], "t": [None, "[1]"]}
    assert contents(read_table(write("\r\n".join(rows), "t.txt"))) == expected
    assert contents(read_table(write(f"[\n{rows[0]},\n{rows[2]}]", "t.json"))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"x": 1}\n{"x": 2', "line 2 is not a whole row"),
        ('{"x": 1}\n[2]', "line 2 is JSON, but not a row"),
        ('{"x": {"0": 1, "1": 2}}', "one JSON document"),
        ('{"x": "\\ud83d"}', "half of an escaped character"),
    ],
)
def test_json_that_is_not_rows(write, text, cause):
    with pytest.raises(OrepanError, match=cause):
        read_table(write(text, "t.jsonl"))


def test_an_index_that_pandas_stores_only_by_its_ends(frame, tmp_path):
    frame.set_axis(pd.RangeIndex(101, 107, 2, name="key")).to_parquet(path := tmp_path / "t.parquet")
    assert contents(read_table(path)) == {"key": [101, 103, 105]} | contents(frame)
    assert parquet.read_rows(path, range(1, 3)).columns[0].given().tolist() == [103, 105]
    assert join(pd.DataFrame({"key": [105, 101]}), path, "key").table["x"].tolist() == [3.5, 1.5]


@pytest.mark.parametrize("kind", ["date", "timestamp"])
def test_an_infinite_date_is_missing(tmp_path, kind):
    rows = f"SELECT day::{kind} AS day, 1 AS n FROM (VALUES ('infinity'), ('2024-01-31'), ('-infinity')) AS t(day)"
    duckdb.sql(rows).write_parquet(str(path := tmp_path / "t.parquet"))
    orepan.run("prepare", {"file": path, "no_target": True}, output := tmp_path / "t.csv")
    for file in (path, output):
        assert contents(read_table(file))["day"] == [None, pd.Timestamp("2024-01-31"), None]


def test_nested_text_in_a_feather_file_of_polars_is_passed_on(tmp_path):
    columns = {"list": [["a"], ["b"]], "struct": [{"k": "a"}, {"k": "b"}], "bytes": [b"a", b"b"]}
    pl.DataFrame(columns).write_ipc(path := tmp_path / "t.feather")
    chosen = [column.given().iloc[[1]].tolist() for column in open_source(path, ReadOptions()).columns]
    assert chosen == [values[1:] for values in columns.values()]


def test_long_keys_stay_apart_in_arff_and_the_last_moment_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"k": [2**62 + 1, 2**62 + 2]}), path := tmp_path / "t.arff")
    assert read_table(path)["k"].tolist() == [str(2**62 + 1), str(2**62 + 2)]
    write_table(pd.DataFrame({"end": [datetime.max, datetime(2024, 1, 1)]}), path := tmp_path / "t.xlsx")
    assert read_table(path)["end"][0] == datetime.max


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("yyyy-MM-dd HH:mm:ss.S", "2020-01-01 10:00:00.5", "2020-01-01 10:00:00.005"),
        ("yyyy-MM-dd kk:mm", "2020-01-01 10:00", "2020-01-01 10:00"),
        ("dd/MM/yy", "01/02/1925", "1925-02-01"),
    ],
)
def test_java_s_date_patterns(write, pattern, text, moment):
    table = read_table(write(f"@relation r\n@attribute d date '{pattern}'\n@data\n'{text}'\n", "t.arff"))
    assert table["d"].tolist() == [pd.Timestamp(moment)]
