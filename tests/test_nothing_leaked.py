"""Marked values are planted in a table, and must turn up in no file that is written."""

import re
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orepan
from orepan.catalog.method import Role
from orepan.catalog.registry import methods
from orepan.trees.base import BaseTree
from tests.conftest import Commands
from tests.tables import signal_table

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

FORMATS = ("sql", "python", "pmml", "pmml-tree", "dot", "svg", "rules", "csv", "formula")
QUICK = {"game": ["--set", "n_models=1", "--set", "max_layers=2"], "forest": ["--set", "n_estimators=5"]}


def text_of_files(folder):
    """Of every file, with a model's parts unpacked and its arrays as numbers."""
    texts = []
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        if path.suffix != ".orepan":
            texts.append(
                re.sub(r"base64,[^\"]*", "", path.read_bytes().decode(errors="ignore"))
            )  # Pictures spell anything.
            continue
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                part = archive.open(name)
                texts.append(str(np.load(part).tolist()) if name.endswith(".npy") else part.read().decode())
    return "\n".join(texts)


def marked_table(seed, regression):
    """Values with SECRET, and account numbers, are private. One with SPARE may be stored only if its column is used."""
    random = np.random.default_rng(seed)
    n_rows = 150
    table = signal_table(n_rows, seed, regression).astype({"x1": object})
    person = random.integers(30, size=n_rows)
    comments = [f"please call SECRET{row} on 555 01{row:04} today" for row in range(n_rows)]
    marked = pd.DataFrame(
        {
            "customer": [f"SECRET {'abcdef'[n % 6]}{'uvwxy'[n // 6]}" for n in person],
            "account_no": 9_081_700 + random.permutation(n_rows),
            "comment": np.where(random.random(n_rows) < 0.4, random.choice(["fine", "no"], n_rows), comments),
            "colour": random.choice(["SPARE red", "SPARE blue", "spare Red"], n_rows, p=[0.5, 0.48, 0.02]),
            "size": np.where(table["x0"] > 0, "large", "small").astype(object),
        }
    )
    rows = random.choice(n_rows, 3, replace=False)
    table.loc[rows[0], "x1"] = "SECRET@example.org"
    marked.loc[rows[1:], "size"] = ["SECRET@example.org", "asked for SECRET to ring back"]
    return pd.concat([marked, table], axis=1)


def assert_clean(folder, colour_is_used):
    text = text_of_files(folder).upper()
    assert "SECRET" not in text
    assert not re.search(r"(?<![\d.])9,?081,?[78]\d\d\b", text)
    assert colour_is_used or "SPARE" not in text


@pytest.mark.parametrize("name", methods())
@settings(max_examples=2)
@given(seed=st.integers(0, 10_000), regression=st.booleans(), steps=st.sampled_from([[], ["--step", "shuffle"]]))
def test_no_method_leaks_into_any_file(name, seed, regression, steps):
    cli = Commands()
    method = methods()[name]
    regression = regression and method.regressor is not None
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        summary = cli.mine(marked_table(seed, regression), "-m", name, *QUICK.get(name, ()), *steps)
        exported = 0
        for form in FORMATS:
            try:
                orepan.run("export", {"model": "out/model.orepan", "to": form}, f"out/{form}.txt")
                exported += 1
            except orepan.OrepanError:
                continue
        assert exported or "tree" not in summary
        assert_clean("out", "colour" in summary["used"])
        if isinstance(method.regressor if regression else method.classifier, BaseTree):
            tree = cli.json("trace", "t.csv", "-m", name, "-o", "traced/trace.html")["tree"]
            assert_clean("traced", "colour" in str(tree))
            lines = cli.json("edit", "t.csv", "-m", name, "-o", "edited/tree.orepan")["lines"]
            assert_clean("edited", "colour" in str(lines))


@pytest.mark.parametrize(
    "command",
    [
        ["profile"],
        ["compare", "-m", "c45,knn", "--repeats", 1],
        ["reduce", "-m", "summarize", "--model", "out/small.orepan"],
        *(["cluster", "-m", name] for name in methods(Role.CLUSTERER)),
    ],
    ids=str,
)
def test_no_other_command_leaks(cli, command):
    marked_table(0, False).to_csv("t.csv", index=False)
    files = cli.json(command[0], "t.csv", *command[1:], "-o", "out/rows.csv" if command[0] == "reduce" else "out")[
        "files"
    ]
    if command[0] == "cluster":  # Its table is the user's own, with one more column.
        Path(files["table"]).unlink()
    assert_clean("out", command[0] != "compare")


def test_the_marks_are_found_where_the_user_keeps_the_columns(cli):
    cli.mine(marked_table(0, False), "-m", "knn", "--use", "size,account_no")
    assert all(mark in text_of_files("out") for mark in ("SECRET", "9081777.0", "SPARE"))


def test_a_stray_cell_is_named_by_row_and_quoted_only_in_the_terminal(cli):
    table = signal_table(100).astype({"x0": object})
    table.loc[6, "x0"] = "eva@example.org"
    table.to_csv("t.csv", index=False)
    assert "eva@example.org" in cli("mine", "t.csv", "-o", "out")
    assert "data row 7 (line 8)" in text_of_files("out")
    assert "eva@" not in text_of_files("out")


def test_free_text_is_set_aside_but_long_labels_are_not(cli):
    table = marked_table(0, False)
    table["size"] = np.where(table["x0"] > 0, "Self-employed, with no staff of their own", "Employed by a large firm")
    reasons = {column["name"]: column["reason"] for column in cli.mine(table)["columns"]}
    assert (reasons["comment"], reasons["size"]) == ("it holds free text", None)


def test_prepare_passes_free_text_through(cli):
    table = marked_table(0, False)
    table.to_csv("t.csv", index=False)
    cli("prepare", "t.csv", "--step", "scale", "-o", "p.csv")
    assert pd.read_csv("p.csv")[["comment", "size"]].equals(pd.read_csv("t.csv")[["comment", "size"]])


@pytest.mark.parametrize("regression", [False, True])
def test_the_default_three_models_leak_nothing(cli, regression):
    summary = cli.mine(marked_table(0, regression), default=True)
    assert_clean("out", "colour" in str([summary["used"], summary["card"]["groups"]]))
