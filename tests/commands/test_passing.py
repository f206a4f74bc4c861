"""What a command passes on comes out with its values and its type."""

import csv
import tempfile
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orepan
from orepan.io import partitions, streaming

N = 60
TEXT = st.sampled_from(["007", "1.10", "1.1", "NA", "TRUE", "5%", "<5", " a", "Total", "x\ny", 'a "b"', "Ž", "12E3"])
MOMENTS = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1))
ARROW_VALUES = {
    pa.int64(): st.integers(2**63 - 9, 2**63 - 1) | st.integers(-5, 5),
    pa.uint8(): st.integers(0, 255),
    pa.float32(): st.floats(-1e6, 1e6, width=32),
    pa.float64(): st.floats(-1e9, 1e9),
    pa.bool_(): st.booleans(),
    pa.string(): TEXT | st.just(""),
    pa.dictionary(pa.int32(), pa.string()): TEXT,
    pa.decimal128(30, 2): st.decimals(-(10**20), 10**20, places=2),
    pa.date32(): st.dates(),
    pa.timestamp("ns", "Europe/Prague"): MOMENTS,
    pa.time64("us"): st.times(),
    pa.duration("ms"): st.integers(-(10**9), 10**9),
    pa.binary(): st.binary(max_size=4).map(lambda cell: cell.replace(b"\0", b"0")),
    pa.list_(pa.field("element", pa.int64())): st.lists(st.integers(0, 9), max_size=2),
    pa.struct({"k": pa.string()}): st.fixed_dictionaries({"k": TEXT}),
    pa.uuid(): st.uuids().map(lambda key: key.bytes),
}


def repeated(values):
    """A column that repeats a few such values, and may have gaps."""
    return st.lists(values | st.none(), min_size=2, max_size=5).map(lambda few: (few * N)[:N])


@st.composite
def arrow_columns(draw):
    return {f"c{j}": pa.array(draw(repeated(values)), kind) for j, (kind, values) in enumerate(ARROW_VALUES.items())}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    table = pd.DataFrame(mined_columns())
    orepan.save(orepan.mine(table, method="cart", time="none").model, path := tmp_path_factory.mktemp("m") / "m.orepan")
    return path


def mined_columns():
    x = np.random.default_rng(0).permutation(N) + 0.5
    return {"x": x.tolist(), "y": np.where(x > N / 2, "b", "a").tolist()}


def outputs(file, model, passed, suffix):
    """Each command's table, which has `x` as a key to its rows."""
    aside = {"file": file, "ignore": passed}
    recipes = {
        "predict": {"file": file, "model": model},
        "cluster": aside | {"clusters": 2},
        "prepare": {"file": file, "steps": ["fill mean columns=x"]} | ({} if suffix == ".parquet" else aside),
        "reduce": aside | {"keep": 20, "method": "random", "time": "none"},
    }
    for command, recipe in recipes.items():
        orepan.run(command, recipe, output := file.with_name(f"{command}{suffix}"))
        yield output


@pytest.mark.no_cover
@settings(max_examples=4)
@given(arrow_columns())
def test_every_type_of_parquet(model, columns):
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table(columns | mined_columns()), file := Path(folder) / "t.parquet")
        table = pq.read_table(file)
        for output in outputs(file, model, list(columns), ".parquet"):
            written = pq.read_table(output)
            expected = table.take(list(map(mined_columns()["x"].index, written["x"].to_pylist())))
            for name in columns:
                assert written[name].type == expected[name].type, (output.name, name)
                assert written[name].to_pylist() == expected[name].to_pylist(), (output.name, name)
        for suffix in (".csv", ".xlsx", ".arff"):
            orepan.run("predict", {"file": file, "model": model}, output := file.with_name(f"other{suffix}"))
            assert len(orepan.read_table(output, skip_last=0)) == N


@pytest.mark.no_cover
@settings(max_examples=4)
@given(
    st.lists(repeated(TEXT | st.sampled_from(["1.50", "1,000", "12345678901234567890", "1e3"])), min_size=4, max_size=4)
)
def test_any_text_of_a_csv(model, columns):
    columns = {f"c{j}": [cell or "" for cell in cells] for j, cells in enumerate(columns)}
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame(columns | mined_columns()).astype(str)
        table.to_csv(file := Path(folder) / "t.csv", index=False)
        for output in outputs(file, model, list(columns), ".csv"):
            written = pd.read_csv(output, dtype=str, keep_default_na=False)
            assert written[list(columns)].equals(
                table.set_index("x").loc[written["x"], list(columns)].reset_index(drop=True)
            )


def test_each_cell_of_a_workbook_keeps_its_type(model, tmp_path):
    few = {
        "mixed": [12, "12", True, datetime(2024, 1, 31), "n/a", 0.1 + 0.2],
        "text": ["00123", "456", "<r>x</r>"],
        "flag": [True, False, None],
        "long": [timedelta(hours=38), timedelta(minutes=5)],
        "clock": [time(8, 30), time(17, 0)],
    }
    columns = {name: (cells * N)[:N] for name, cells in few.items()} | mined_columns()
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(file := tmp_path / "t.xlsx")

    def cells_of(path):
        names, *rows = openpyxl.load_workbook(path, rich_text=False).active.values
        return {row[names.index("x")]: [repr(row[names.index(name)]) for name in few] for row in rows}

    for output in outputs(file, model, list(few), ".xlsx"):
        assert cells_of(output).items() <= cells_of(file).items(), output.name


def test_text_becomes_the_type_that_holds_it(model, tmp_path):
    few = {"n": ["7", ""], "f": ["1.0", "2.0"], "key": ["1234567890123456789", "1234567890123456790"]}
    few |= {"mass": ["500 g", "2 kg"], "day": ["31.01.2024", "01.02.2024"], "zip": ["10115", "80331"]}
    few |= {"clock": ["8:10", "17:45"], "price": ["€5", "€7"], "phone": ["601234567", "+420601234567"]}
    few |= {"part": ["1234", "12E3"], "share": ["5%", "7%"], "weight": ["2 kg", "3 kg"]}
    table = pd.DataFrame({name: cells * (N // 2) for name, cells in few.items()} | mined_columns())
    table.to_csv(file := tmp_path / "t.csv", index=False)
    recipe = {"file": file, "model": model, "reading": {"types": {"zip": "nominal"}}}
    orepan.run("predict", recipe, output := tmp_path / "p.parquet")
    written = pq.read_table(output)[:2].select(list(few)).to_pydict()
    days = [datetime(2024, 1, 31), datetime(2024, 2, 1)]
    assert repr(written) == repr(few | {"n": [7, None], "f": [1.0, 2.0], "day": days})
    assert pd.read_parquet(output)["n"].dtype == "Int64"


def test_stored_values_are_written_in_full_as_text(model, tmp_path):
    few = {
        "key": pa.array([Decimal(10**19 + 1)]),
        "small": pa.array([0.1], pa.float32()),
        "wait": pa.array([timedelta(hours=38)]),
        "day": pa.array([date(2024, 1, 31)]),
        "moment": pa.array([datetime(2024, 1, 31, 8, tzinfo=UTC)]),
        "tags": pa.array([["a", "b"]]),
        "uuid": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
    }
    pq.write_table(pa.table(few | {"x": [1.0]}), file := tmp_path / "t.parquet")
    orepan.run("predict", {"file": file, "model": model}, output := tmp_path / "p.csv")
    row = list(csv.reader(output.read_text().splitlines()))[1][: len(few)]
    moments = ["2024-01-31", "2024-01-31 08:00:00+00:00"]
    assert row == [str(10**19 + 1), "0.1", "38:00:00", *moments, '["a", "b"]', str(uuid.UUID(int=1))]


def test_a_stream_keeps_the_types(model, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PART_CELLS", 70)
    columns = {"key": [None, *range(2**62, 2**62 + N - 1)], "wait": pa.array(range(N), pa.duration("s"))}
    pq.write_table(table := pa.table(columns | mined_columns()), file := tmp_path / "t.parquet", row_group_size=25)
    orepan.run("predict", {"file": file, "model": model}, output := tmp_path / "p.parquet")
    assert pq.read_table(output).select(table.column_names).equals(table)
    assert pd.read_parquet(output)["key"].iloc[-1] == 2**62 + N - 2


def test_predict_answers_a_row_of_totals_too(model, cli, write):
    write("shop,x,n\n" + "".join(f"s{n},{n},2\n" for n in range(10)) + "Total,45,20\n", "t.csv")
    summary = cli.json("predict", model, "t.csv")
    assert summary["rows"] == 11
    assert "Kept 1 line that may be totals" in str(summary["notes"])
    assert len(orepan.read_table("t.csv")) == 10


@pytest.mark.parametrize(
    ("training", "early", "late"),
    [
        (["1.5", "2.5", "800.5", "900.5"], "1.250", "1.250,5"),
        (["01/13/2024", "02/13/2024", "10/13/2024", "11/13/2024"], "12/01/2024", "25/01/2024"),
    ],
)
def test_a_stream_is_read_in_one_dialect(cli, write, monkeypatch, training, early, late):
    write("c,y\n" + "".join(f"{cell},{'ab'[k // 2]}\n" for k, cell in enumerate(training)) * 9, "t.csv")
    cli("mine", "t.csv", "-m", "cart", "--time", "none", "-o", "out")
    write("c;n\n" + f"{early};1\n" * 200 + f"{late};1\n" * 100, "new.csv")
    whole = cli.json("predict", "out/model.orepan", "new.csv")["predicted"]
    monkeypatch.setattr(streaming, "LARGE", 0)
    monkeypatch.setattr(streaming, "PART_BYTES", 600)
    assert cli.json("predict", "out/model.orepan", "new.csv")["predicted"] == whole
    assert len(whole) == 1
