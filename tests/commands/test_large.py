"""Tables in parts. The parts are made small, so that small tables have many."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.commands.reduce import folder as reduce_folder
from orepan.io import partitions, streaming

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(partitions, "PART_CELLS", 6_000)
    monkeypatch.setattr(reduce_folder, "SAMPLE_CELLS", 15_000)
    monkeypatch.setattr(reduce_folder, "_MOST_TESTED", 1_000)


def blobs(n, seed=0):
    random = np.random.default_rng(seed)
    kind = random.choice(3, n, p=[0.6, 0.3, 0.1])
    table = pd.DataFrame(
        {"id": np.arange(n) + 1.0, "x": 1_000 * random.normal(kind * 3), "y": random.normal(kind % 2 * 3)}
    )
    table["town"] = random.choice(["Brno", "Cheb"], n)
    table.loc[::40, "y"] = np.nan
    return table.assign(kind=np.array(list("abc"))[kind])


@pytest.fixture
def folder(cli):
    """Sorted by class, with a class of one row."""
    table = blobs(8_000).sort_values("kind", kind="stable").assign(id=np.arange(8_000.0))
    table.iloc[-1, -2:] = ["Zlin", "rare"]
    for k in range(4):
        orepan.write_table(table[2_000 * k : 2_000 * (k + 1)], f"parts/{k}.parquet")
    Path("parts/_SUCCESS").touch()
    return table


def test_weights_and_means_of_every_class_are_carried(cli, folder, visit):
    found = cli.json("reduce", "parts", "-m", "summarize", "--keep", 100, "-o", "small.csv", "--jobs", 1)
    small = orepan.read_table("small.csv")
    assert (found["rows"], len(small), list(small)) == (8_000, 100, ["orepan_weight", "x", "y", "town", "kind"])
    weights = small.groupby("kind")["orepan_weight"].sum()
    assert weights.to_dict() == folder["kind"].value_counts().to_dict()
    means = (small["x"] * small["orepan_weight"]).groupby(small["kind"]).sum() / weights
    np.testing.assert_allclose(means, folder.groupby("kind")["x"].mean())
    assert small["town"][small["kind"] == "rare"].tolist() == ["Zlin"]
    assert "from a sample of" in visit("small.report.html").inner_text("main")


def test_it_is_as_good_as_on_one_machine_and_the_same_on_dask(cli, folder, cluster):
    orepan.write_table(folder, "whole.csv")
    options, fresh = ("--keep", 60, "-m", "distill"), blobs(5_000, seed=1)
    cli("reduce", "whole.csv", *options, "--model", "whole.orepan")
    cli("reduce", "parts", *options, "--model", "parts.orepan", "-o", "here.csv", "--jobs", 1)
    cli("reduce", "parts", *options, "-o", "dask.csv", "--scheduler", cluster.scheduler_address)
    whole, parts = (orepan.load(f"{name}.orepan").score(fresh, fresh["kind"]) for name in ("whole", "parts"))
    assert parts > whole - 0.01
    assert Path("dask.csv").read_bytes() == Path("here.csv").read_bytes()


def test_curate_keeps_real_rows_of_every_class_and_the_same_on_dask(cli, folder, cluster):
    options = ("--keep", 100, "--for", "forest")
    found = cli.json("reduce", "parts", *options, "-o", "here.parquet", "--jobs", 1)
    cli("reduce", "parts", *options, "-o", "dask.parquet", "--scheduler", cluster.scheduler_address)
    small = orepan.read_table("here.parquet")
    assert (found["method"]["name"], found["generated"], len(small)) == ("curate", False, 100)
    assert len(small.merge(folder, on=["x", "y", "town", "kind"])) == 100
    weights = small.groupby("kind")["orepan_weight"].sum()
    assert weights.to_dict() == pytest.approx(folder["kind"].value_counts().to_dict())
    assert small.equals(orepan.read_table("dask.parquet"))


def test_a_column_in_the_folders_names_and_a_numeric_target(cli):
    for name, rows in blobs(3_000).groupby("kind"):
        orepan.write_table(rows.drop(columns="kind"), f"hive/kind={name}/0.parquet")
    assert [own["name"] for own in cli.json("reduce", "hive", "--jobs", 1)["classes"]] == list("abc")
    assert cli.json("reduce", "hive", "-t", "x", "--for", "linear", "--jobs", 1)["scores"]["reduced"]["value"] > 0.7


def test_refusals(cli, folder):
    assert "summarize, distill or curate" in cli.refuses("reduce", "parts", "-m", "enn")
    orepan.write_table(folder[:5].rename(columns={"y": "z"}), "parts/odd.parquet")
    assert "odd.parquet: its columns differ" in cli.refuses("reduce", "parts")
    orepan.write_table(folder[:5].assign(y="text"), "parts/odd.parquet")
    assert "'y' is nominal in some files and numeric in others" in cli.refuses("reduce", "parts", "--jobs", 1)


@pytest.fixture
def model(cli):
    orepan.write_table(blobs(300), "train.csv")
    cli("mine", "train.csv", "-m", "knn", "-o", "m")
    return "m/model.orepan"


def stream(monkeypatch, size=4_000):
    monkeypatch.setattr(streaming, "LARGE", 0)
    monkeypatch.setattr(streaming, "PART_BYTES", size)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_stream_of_text_gives_what_the_whole_file_gives(cli, model, monkeypatch, write, timeless, encoding, output):
    table = blobs(900).assign(note=['two\nlines; "quoted"', "Žluť", "007"] * 300, id=lambda t: "c" + t.id.astype(str))
    table.loc[[5, 700], "town"] = "Aš"
    path = write(
        "A title\n\n" + table.to_csv(sep=";", decimal=",", index=False) + "\nSource: a survey\n", "new.csv", encoding
    )
    whole, expected = cli.json("predict", model, path, "-o", output), orepan.read_table(output)
    stream(monkeypatch)
    parts = cli.json("predict", model, path, "-o", output)
    pd.testing.assert_frame_equal(orepan.read_table(output), expected, check_flags=False)
    assert timeless(parts | {"notes": []}) == timeless(whole | {"notes": []})


def test_a_folder_is_predicted_in_order(cli, model, folder):
    assert cli.json("predict", model, "parts", "-o", "out.parquet")["unseen"][0]["examples"][0]["row"] == 8_000
    scored = orepan.read_table("out.parquet")
    assert scored["id"].tolist() == folder["id"].tolist()
    assert scored["prediction"].tolist() == orepan.load(model).predict(folder).tolist()


def test_a_streams_memory_does_not_grow_with_the_file(cli, model, monkeypatch):
    stream(monkeypatch, 100_000)
    peaks = []
    for n in (4_000, 4_000, 40_000):
        orepan.write_table(blobs(n), "new.csv")
        tracemalloc.start()
        cli("predict", model, "new.csv", "-o", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]


def test_a_fault_late_in_a_stream_leaves_nothing(cli, model, monkeypatch, write):
    stream(monkeypatch)
    assert "fields" in cli.refuses(
        "predict", model, write(blobs(600).to_csv(index=False) + "1,2,3,4,5,6,7\n1,2,3,a,b\n"), "-o", "out.csv"
    )


def test_a_stream_reports_what_it_skips_in_a_middle_part(cli, model, monkeypatch, write):
    lines = blobs(900).to_csv(index=False).splitlines(keepends=True)
    stream(monkeypatch)
    found = cli.json("predict", model, write("".join([*lines[:450], lines[0], *lines[450:]]), "new.csv"))
    assert found["rows"] == 900
    assert any(note["text"].startswith("In the part from line") for note in found["notes"])
