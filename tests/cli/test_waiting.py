"""What a command makes the user wait for."""

import subprocess
import sys

from orepan.commands.mine.result import MineResult
from orepan.datasets import PENGUINS

UNNEEDED = {
    "clevercsv",
    "duckdb",
    "matplotlib",
    "orepan.reduction.base",
    "orepan.screening.problem",
    "scipy.stats._stats_py",
    "sklearn.ensemble",
    "sklearn.metrics",
}
LIST_IMPORTS = """import sys, orepan.cli
for command in {commands!r}:
    orepan.cli.app(command, standalone_mode=False)
print(*sys.modules)
from scipy.stats import norm
print(norm.cdf(0))"""


def test_applying_a_model_imports_only_what_it_needs(cli):
    cli("mine", PENGUINS, "-m", "compact", "-o", "out")
    commands = [
        ["predict", "out/model.orepan", str(PENGUINS), "-o", "scored.csv"],
        ["explain", "out/model.orepan", str(PENGUINS), "--row", "1"],
        ["export", "out/model.orepan", "--to", "sql"],
    ]
    code = LIST_IMPORTS.format(commands=commands)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    *_, modules, from_the_postponed_module = done.stdout.splitlines()
    assert not UNNEEDED.intersection(modules.split())
    assert from_the_postponed_module == "0.5"


def test_mine_answers_before_it_draws(cli, monkeypatch):
    def drawn(result):
        print("drawing")
        return "<html>"

    monkeypatch.setattr(MineResult, "to_html", drawn)
    printed = cli("mine", PENGUINS, "-m", "compact", "-o", "out")
    assert printed.index("Findings") < printed.index("drawing") < printed.index("Report: ")


def test_mine_writes_its_files_though_nobody_reads_the_answer(tmp_path):
    command = [sys.executable, "-m", "orepan", "mine", PENGUINS, "-m", "cart", "-o", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as mining:
        mining.stdout.close()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.orepan", "recipe.toml", "report.html"]
