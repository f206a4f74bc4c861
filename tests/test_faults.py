"""A full disk, a kill during a write, two runs into one folder, and input past the limits."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.datasets import load_penguins

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

COMMANDS = [
    ["mine", "t.csv", "-m", "c45", "-o", "out"],
    ["profile", "t.csv", "-o", "out"],
    ["cluster", "t.csv", "-k", "2", "-o", "out"],
    ["prepare", "t.csv", "--step", "fill", "-o", "out/t.parquet"],
]


def after(preamble, *arguments):
    script = f"import os, resource, signal, orepan.cli\n{preamble}\norepan.cli.main()"
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def visible(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if not path.name.startswith(".")}


@pytest.fixture
def table(cli):
    orepan.write_table(load_penguins(), "t.csv")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_full_disk_leaves_the_earlier_results(cli, table, command):
    cli(*command)
    before = visible()
    with after("resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))", *command, "--ignore", "sex") as run:
        assert "Cannot write" in run.communicate()[1]
    assert (run.returncode, visible(), len(list(Path("out").iterdir()))) == (2, before, len(before))


def test_a_kill_during_a_write_leaves_the_earlier_results(cli, table):
    cli(*COMMANDS[0])
    before = visible()
    with after("os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)", *COMMANDS[0], "--ignore", "sex") as run:
        run.communicate()
    assert (run.returncode, visible()) == (-9, before)


@pytest.mark.parametrize("output", [["-o", "out"], []], ids=["named", "numbered"])
def test_two_runs_at_once_leave_whole_files(cli, table, output):
    runs = [after("", "mine", "t.csv", "-m", method, *output) for method in ("c45", "id3")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    folders = [path.parent for path in Path().rglob("report.html")]
    assert len(folders) == (1 if output else 2)
    for folder in folders:
        assert visible(folder)["report.html"].endswith(b"</html>")
        assert len(orepan.load(folder / "model.orepan").predict(load_penguins())) == 344


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["cluster", "-m", "hierarchical"], "30,000 rows"),
        (["cluster", "-m", "qt"], "30,000 rows"),
        (["reduce", "-m", "chang"], "200,000"),
        (["reduce", "--for", "svm"], "100,000"),
        (["mine", "-m", "lvq", "-t", "many", "--task", "classification"], "limit of 1,000"),
        (["mine", "-m", "som", "--set", "rows=900", "--set", "columns=900"], "4,096"),
        (["mine", "-m", "rbf", "--set", "n_centers=200000"], "to 3000"),
        (["prepare", "--step", "discretize width bins=1000 levels=6"], "10,000"),
        (["compare", "-m", "knn", "--sweep", f"n_neighbors={','.join(map(str, range(1, 999)))}"], "over 500"),
        (["prepare", "--step", "join large.parquet on=kind"], "The join would make"),
    ],
    ids=lambda value: "-".join(value[:3]) if isinstance(value, list) else "",
)
def test_past_a_limit_the_refusal_needs_little_time_and_memory(cli, command, message):
    random, n = np.random.default_rng(0), 300_000
    table = pd.DataFrame(
        {"x": random.random(n), "many": random.integers(2_000, size=n), "kind": random.integers(2, size=n)}
    )
    orepan.write_table(table, "large.parquet")
    caps = "resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32)); resource.setrlimit(resource.RLIMIT_CPU, (90, 90))"
    with after(caps, command[0], "large.parquet", *command[1:]) as run:
        assert message in run.communicate()[1]
    assert run.returncode == 2
