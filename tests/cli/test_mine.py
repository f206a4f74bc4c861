import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.datasets import PENGUINS, load_penguins


def test_penguins(cli):
    text = cli("mine", PENGUINS)
    assert all(
        part in text for part in ("flipper_length_mm <= 206.5", "95% interval", "baseline 44.2%", "Chinstrap    68")
    )
    assert sorted(path.name for path in Path("orepan-out/001-penguins").iterdir()) == [
        "model.orepan",
        "recipe.toml",
        "report.html",
        "scorecard.orepan",
    ]


def test_two_runs_in_one_folder_are_apart_and_repeatable(cli):
    first, other, again = (cli.json("mine", PENGUINS, *more) for more in ([], ["--target", "SEX"], []))
    assert orepan.load(other["files"]["model"]).target_name_ == "sex"
    assert "Set aside 11 rows with no target: data row 4 (line 5)" in str(other["notes"])
    for role in ("model", "report"):
        assert first["files"][role] != again["files"][role]
        assert Path(first["files"][role]).read_bytes() == Path(again["files"][role]).read_bytes()


@pytest.mark.parametrize(
    ("options", "task"),
    [
        (["-t", "body_mass_g"], "regression"),
        (["-t", "year"], "classification"),
        (["-t", "year", "--task", "regression"], "regression"),
    ],
)
def test_the_task_follows_the_target(cli, options, task):
    assert cli.json("mine", PENGUINS, *options)["task"] == task


def test_zero_and_one_are_classes_and_equal_siblings_are_one_rule(cli, write):
    summary = cli.json("mine", write("x,y\n" + "0,0\n" * 4 + "1,0\n" * 3 + "1,1\n"))
    assert [(rule["conditions"], rule["prediction"]) for rule in summary["rules"]] == [([], "0")]
    assert summary["task"] == "classification"


def test_methods_and_settings(cli):
    assert "confidence=0.25" in cli("methods")
    assert cli.json("mine", PENGUINS, "--method", "cart", "--set", "max_depth=1")["tree"]["leaves"] == 2


def test_identifiers_are_set_aside_and_never_stored(cli):
    table = load_penguins()
    table.insert(0, "tag", [f"Žofie-{i}" for i in range(343)] + ["žofie-1"])
    table.insert(0, "customer", np.arange(344) + 770_000)
    table.to_csv("t.csv", index=False, encoding="cp1250")
    text = cli("mine", "t.csv", "-o", "out")
    assert "Set aside 'customer': it is an identifier" in text
    assert "Set aside 'tag': it is an identifier" in text
    with zipfile.ZipFile("out/model.orepan") as model:
        kept = Path("out/report.html").read_bytes() + model.read("model.json")
    assert b"ofie" not in kept
    assert b"77000" not in kept
    assert "customer" in orepan.load(cli.json("mine", "t.csv", "--use", "customer")["files"]["model"]).schema_.names


def test_a_copy_of_the_target_is_pointed_out(cli):
    table = load_penguins()
    table.insert(0, "kind", table["species"].cat.codes)
    orepan.write_table(table, "t.csv")
    assert cli.json("mine", "t.csv")["findings"][0]["text"].startswith("Leak: 'kind' is set aside")
    assert cli.json("mine", "t.csv", "--ignore", "kind")["leaks"] == []


@pytest.mark.parametrize("copies", [1, 3])
def test_noise_scores_at_chance_even_with_copied_rows(cli, copies):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 5))).add_prefix("x").assign(y=random.choice(["a", "b"], 300))
    orepan.write_table(pd.concat([table] * copies), "t.csv")
    summary = cli.json("mine", "t.csv", "--method", "cart")
    assert 0.4 < summary["score"]["value"] < 0.6


def test_a_weighted_table_is_scored_only_on_a_test_file(cli):
    table = load_penguins()
    orepan.write_table(table[::4].assign(orepan_weight=4), "t.csv")
    orepan.write_table(table[2::4], "test.xlsx")
    summary = cli.json("mine", "t.csv")
    assert (summary["score"], summary["target"], summary["tree"]["nodes"][0]["rows"]) == (None, "species", 344)
    score = cli.json("mine", "t.csv", "--test", "test.xlsx")["score"]
    assert (score["rows"], score["value"] > 0.85) == (86, True)
    assert cli.json("mine", "t.csv", "--test", PENGUINS)["score"]["rows"] == 344 - 86
    assert "has not seen" in cli.refuses("mine", "t.csv", "--test", "t.csv")


def test_text_stays_text_in_the_terminal(cli, write):
    text = cli("mine", write("R&D <5,y\n" + "[bold],:smile:\n[/x]\x1b[2J,=1+1\n" * 9), "--encoding", "utf-8")
    assert "R&D <5 = [bold]: :smile:" in text
    assert "R&D <5 = [/x]\\x1b[2J: =1+1" in text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "table.csv: the file is empty"),
        ("x,y\n1,a\n2,b,c\n3,a\n", [], "line 3 has 3 fields, 2 expected"),
        ("x,label\n1,a\n2,b\n", ["--target", "lable"], "Did you mean 'label'"),
        ("x,y\n1,a\n2,a\n", [], "only one class"),
        ("x,y\n1,a\n-inf,b\n", [], "'x' is infinite in data row 2 (line 3)"),
        ("x,y\n1,2.5\n2,inf\n", [], "'y' is infinite"),
        ("x,y\n1,a\n1,b\n", [], "no column is left"),
        ("x,y\n" + "".join(f"{i % 2},remark {i}\n" for i in range(9)), [], "looks like an identifier"),
        ("x,y\n1,1.5\n2,2.5\n", ["--method", "c45"], "cannot predict numbers"),
        ("x,y\n1,a\n2,b\n", ["--method", "carts"], "Did you mean 'cart'"),
        ("x,y\n1,a\n2,b\n", ["--set", "max_leafs=2"], "Did you mean 'max_leaves'"),
        ("x,y\n1,a\n2,b\n", ["--set", "max_leaves=0"], "whole number from 1"),
        ("x,y\n1,a\n2,b\n", ["-o", "table.csv/out"], "is a file, not a folder"),
    ],
)
def test_refusals(cli, write, text, options, message):
    assert message in cli.refuses("mine", write(text), *options)


def test_only_its_own_results_are_replaced(cli, write):
    cli("mine", PENGUINS, "-o", ".")
    cli("mine", PENGUINS, "-o", ".", "-t", "island")
    assert orepan.load("model.orepan").target_name_ == "island"
    write("my notes", "report.html")
    assert "left as it is" in cli.refuses("mine", PENGUINS, "-o", ".")


@pytest.mark.parametrize("options", [[], ["-o", "new/folder"]])
def test_a_full_disk_leaves_nothing_behind(cli, monkeypatch, options):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in cli.refuses("mine", PENGUINS, *options)


def test_help_imports_no_large_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "orepan", "mine", "--help"], capture_output=True, text=True
    )
    assert "--target" in done.stdout
    assert "numpy" not in done.stderr


def test_a_mostly_empty_last_column_is_not_taken_for_the_target(cli, write):
    path = write(
        "fee,left,notes\n" + "".join(f"{n},{'yes' if n > 9 else 'no'},{'ab'[n % 2] * (n < 2)}\n" for n in range(20))
    )
    assert "filled in only 2 of 20 rows" in cli.refuses("mine", path)
    assert cli.json("mine", path, "-t", "left", "--use", "fee", "-m", "J48")["method"]["name"] == "c45"
    assert "only for numbers" in cli.refuses("mine", path, "-t", "left", "--use", "fee", "--set", "max_depth=2")


def test_balancing_keeps_the_tree_small_and_is_judged_by_whom_it_flags(cli):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(800, 4))).add_prefix("x")
    orepan.write_table(table.assign(y=np.where(table.x0 + random.normal(size=800) > 1.4, "rare", "usual")), "t.csv")
    found = cli.json("mine", "t.csv", "--step", "balance")
    assert found["tree"]["leaves"] < 10
    assert not any(own["warning"] for own in found["findings"])
    assert any("the model flags" in own["text"] for own in found["findings"])
