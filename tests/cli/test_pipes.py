"""Standard input and output, and several files as one table."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import orepan
from orepan.cli import app
from orepan.datasets import load_penguins


@pytest.fixture
def penguins(cli):
    orepan.write_table(table := load_penguins(), "all.csv")
    return table


def piped(data, *arguments):
    result = CliRunner().invoke(app, list(arguments), input=data, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_commands_are_piped(cli, penguins):
    cli("mine", "all.csv", "-m", "cart", "-o", "out")
    ours = f'"{sys.executable}" -m orepan'
    script = f"gzip < all.csv | {ours} prepare - --step fill -o - | {ours} predict out/model.orepan - -o -"
    done = subprocess.run(script, shell=True, capture_output=True, text=True, check=True)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert (table["prediction"] == table["species"]).mean() > 0.9
    assert len(table) == len(penguins)
    assert "standard input" in done.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["all.csv", "out"]


@pytest.mark.parametrize("command", [["cluster", "-k", "2"], ["reduce", "-m", "random"]])
def test_a_table_goes_to_standard_output_as_it_would_to_a_file(cli, penguins, command):
    cli(*command, "all.csv", "-o", "out.csv")
    assert piped(b"", *command, "all.csv", "-o", "-").stdout_bytes == Path("out.csv").read_bytes()


def test_any_format_comes_through_standard_input_and_leaves_no_recipe(cli, penguins):
    penguins.to_parquet("t.parquet")
    piped(Path("t.parquet").read_bytes(), "mine", "-", "-m", "cart", "-o", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["model.orepan", "report.html"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mine", "all.csv", "-o", "-"], "Only the table of"),
        (["prepare", "all.csv", "--step", "split", "-o", "-"], "--held-out"),
        (["profile", "-"], "standard input: the file is empty"),
        (["profile", "all.csv", "-"], "Only files can be given together"),
        (["profile", "all.csv", "./all.csv"], "given twice"),
    ],
)
def test_refusals(cli, penguins, arguments, cause):
    assert cause in cli.refuses(*arguments)


def test_files_of_one_shape_are_one_table(cli, penguins):
    penguins[:100].to_csv("a.csv", index=False, sep=";", decimal=",")
    penguins[100:200].iloc[:, ::-1].rename(columns=str.upper).to_excel("b.xlsx", index=False)
    penguins[200:].to_parquet("c.parquet")
    files = ["a.csv", "b.xlsx", "c.parquet"]
    pd.testing.assert_frame_equal(orepan.read_table(files), orepan.read_table("all.csv"))
    summary = cli.json("mine", *files, "-m", "cart", "-o", "out")
    assert summary["score"] == cli.json("mine", "all.csv", "-m", "cart")["score"]
    assert summary["score"] == cli.json("run", "out/recipe.toml")["score"]
    assert "never overwritten" in cli.refuses("predict", "out/model.orepan", *files, "-o", "b.xlsx")


def test_a_file_of_another_shape_is_named_and_so_is_the_place_of_a_cell(cli, write):
    write("x,y\n" + "1,a\n2,b\n3,a\n" * 20, "a.csv")
    write("x,z\n1,a\n", "b.csv")
    assert "b.csv: its columns differ from those of a.csv in 'y', 'z'" in cli.refuses("profile", "a.csv", "b.csv")
    write("x,y\n1,a\noops,b\n3,a\n", "c.csv")
    assert "'oops' in data row 2 (line 3) of c.csv" in orepan.read_table(["a.csv", "c.csv"]).attrs["notes"][0]
