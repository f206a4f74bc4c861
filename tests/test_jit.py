import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import orepan
from orepan._jit import ahead
from orepan._jit.build import Build
from orepan.trees.engine.kernels import shape

CALLER = """from orepan._jit import kernel
from orepan.toy.kernels.callee import value

@kernel
def answer(factor: int):
    return factor * value()
"""
CALLEE = "from orepan._jit import step\n\n@step\ndef value():\n    return {}\n"
OTHER = "from orepan._jit import kernel\n\n@kernel\ndef other():\n    return {}\n"


@pytest.fixture
def kernels(tmp_path):
    """A package with the real `_jit` and two small kernels."""
    (folder := tmp_path / "orepan/toy/kernels").mkdir(parents=True)
    (tmp_path / "orepan/__init__.py").touch()
    real = Path(orepan.__file__).parent
    shutil.copytree(real / "_jit", tmp_path / "orepan/_jit", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "orepan/_threads.py").write_text("def n_threads(n_jobs):\n    return 2\n")
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "other.py").write_text(OTHER.format(1))
    return folder


def run(kernels, code="print(answer(1))", **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", f"from orepan.toy.kernels.caller import answer\n{code}"]
    done = subprocess.run(command, cwd=kernels.parents[2], env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling once" in done.stderr


def test_the_cache_is_used_but_never_stale(kernels):
    assert [run(kernels), run(kernels)] == [(1, True), (1, False)]
    (kernels / "other.py").write_text(OTHER.format(2))
    assert run(kernels) == (1, False)
    (kernels / "callee.py").write_text(CALLEE.format(2))
    assert run(kernels) == (2, True)
    assert len(list(kernels.glob("__pycache__/*.nbc"))) == 1


def test_a_process_from_before_an_upgrade_does_not_store_its_code_as_the_new(kernels):
    upgrade = f"open({str(kernels / 'callee.py')!r}, 'w').write({CALLEE.format(2)!r})"
    assert run(kernels, f"{upgrade}\nprint(answer(1))") == (1, True)
    assert run(kernels) == (2, True)


def test_another_process_compiles_the_kernels_that_go_together(kernels):
    (kernels / "__init__.py").write_text("USED_TOGETHER = ('caller', 'other')")
    waiting = """import time
from orepan.toy.kernels.other import other
answer(1)
deadline = time.monotonic() + 60
while not other.usual.is_stored and time.monotonic() < deadline:
    time.sleep(0.05)
print(int(other.usual.is_stored and other.usual.compiled is None))"""
    assert run(kernels, waiting) == (1, True)


def test_arguments_of_other_types_get_a_build_of_their_own():
    parent = np.array([-1, 0, 0])
    values = np.array([0, 1, 2], np.float32)
    parent.flags.writeable = False
    shape.sum_up(parent, values)
    assert values.tolist() == [3, 1, 2]


def test_warm_leaves_nothing_to_compile(cli):
    builds = ahead.all_builds()
    assert f"All {len(builds)} kernels are ready" in cli("warm")
    assert all(build.is_stored for build in builds)
    assert "Compiled" not in cli("warm")


def test_warm_refuses_where_it_can_store_nothing(cli, monkeypatch):
    monkeypatch.setattr(Build, "folder", property(lambda build: None))
    assert "NUMBA_CACHE_DIR" in cli.refuses("warm")


def test_it_runs_with_nowhere_to_write_the_cache(kernels):
    (blocked := kernels / "__pycache__").touch()
    for _ in range(2):
        assert run(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, True)


@pytest.mark.parametrize(
    ("ending", "damage"),
    [("nbi", lambda data: data[: len(data) // 2]), ("nbc", lambda data: data[:-400] + bytes(300) + data[-100:])],
    ids=["an index cut short", "code zeroed"],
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
