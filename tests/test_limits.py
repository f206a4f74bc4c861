"""Every limit of docs/limits.md has its quick refusal. The cases, and the caps on them, are in `tests/limits.py`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.no_cover
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_every_limit_is_refused_in_little_time_and_memory(tmp_path):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own allocator reserves far more than it uses.
    }
    command = [sys.executable, "-m", "tests.limits"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout[-500:] + run.stderr

    outcomes = list(map(json.loads, run.stdout.splitlines()))
    faults = {outcome["case"]: outcome["fault"] for outcome in outcomes if outcome["fault"]}
    assert not faults, faults

    lines = (ROOT / "docs/limits.md").read_text("utf-8").splitlines()
    stated = {line.split("|")[1].strip() for line in lines if line.startswith("| ")} - {"what"}
    assert {outcome["limit"] for outcome in outcomes} == stated
