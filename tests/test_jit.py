import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import orepan

CALLER = """from orepan._jit import kernel
from orepan.toy.kernels.callee import value

@kernel
def answer():
    return value()
"""
CALLEE = "from orepan._jit import step\n\n@step\ndef value():\n    return {}\n"


@pytest.fixture
def kernels(tmp_path):
    """A package with the real `_jit` and two small kernels."""
    (folder := tmp_path / "orepan/toy/kernels").mkdir(parents=True)
    (tmp_path / "orepan/__init__.py").touch()
    shutil.copy(Path(orepan.__file__).with_name("_jit.py"), tmp_path / "orepan")
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(1))
    return folder


def run(kernels, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", "from orepan.toy.kernels.caller import answer; print(answer())"]
    done = subprocess.run(command, cwd=kernels.parents[2], env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling once" in done.stderr


def test_the_cache_is_used_but_never_stale(kernels):
    assert [run(kernels), run(kernels)] == [(1, True), (1, False)]
    (kernels / "callee.py").write_text(CALLEE.format(2))
    assert run(kernels) == (2, True)


def test_it_runs_with_nowhere_to_write_the_cache(kernels):
    (blocked := kernels / "__pycache__").touch()
    for _ in range(2):
        assert run(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, True)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-400] + bytes(300) + data[-100:]],
    ids=["emptied", "cut short", "zeroed"],
)
def test_a_damaged_cache_costs_one_recompile(kernels, ending, damage):
    run(kernels)
    (file,) = kernels.glob(f"__pycache__/*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(kernels), run(kernels)] == [(1, True), (1, False)]


def test_a_disk_that_fills_while_the_cache_is_written(kernels):
    with (kernels / "caller.py").open("a") as caller:
        caller.write("import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n")
    assert [run(kernels), run(kernels)] == [(1, True), (1, True)]
