"""Run the benchmarks, and write docs/performance.md: `python -m benchmarks [NAME...]`.

A benchmark's docstring is its section's title and method, and what it prints is the rest.
"""

import ast
import compileall
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from joblib import cpu_count

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
NAMES = (
    "waiting",
    "interfaces",
    "honest_scores",
    "tree_speed",
    "forest",
    "compact_accuracy",
    "risk",
    "scorecard",
    "reading",
    "memory",
    "neighbor_speed",
    "reducer_speed",
    "reduction_accuracy",
    "curate",
    "networks",
    "understanding",
    "scaling_out",
    "workbench",
    "growth",
)


def introduction() -> str:
    found = re.search(r"model name\s*: (.+)", info.read_text()) if (info := Path("/proc/cpuinfo")).exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn", "pandas"))
    return f"""# Performance

Measured on {cpu_count()} cores ({found[1] if found else platform.machine()}), with Python {platform.python_version()},
{libraries}. Each ratio comes from one run with its peer, and moves by about a quarter between runs.

`python -m benchmarks` writes this page, in about 50 minutes; name some benchmarks to renew only their sections.
It needs Linux, `pip install '.[benchmark]'`, Debian's `weka` with a JDK, 6 GB of disk, and the public tables
(from UCI and OpenML) in the folder named by `OREPAN_DATA`.
"""


def main() -> None:
    wanted = sys.argv[1:] or NAMES
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(NAMES)}.")
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as pip does for the peers
    for name in wanted:
        title, _, method = ast.get_docstring(ast.parse((HERE / f"{name}.py").read_text())).partition("\n\n")
        print(title, flush=True)
        printed = subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}"], check=True, stdout=subprocess.PIPE, text=True
        )
        parts = re.split(r"<!-- (\w+) -->\n", PAGE.read_text("utf-8"))
        sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {
            name: f"## {title}\n\n{method}\n\n{printed.stdout}"
        }
        listed = (f"<!-- {own} -->\n{sections[own].strip()}\n" for own in NAMES if own in sections)
        PAGE.write_text("\n".join([introduction(), *listed]), encoding="utf-8")


if __name__ == "__main__":
    main()
