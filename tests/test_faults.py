"""A full disk, a kill during a write, two runs into one folder, and input past the limits."""

import subprocess
import sys
from pathlib import Path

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
