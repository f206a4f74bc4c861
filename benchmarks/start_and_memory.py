"""Start-up and memory

Each in a new process.
"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.common import DATA, best_seconds, print_header, print_row, with_peers_at_their_best

BARE_TYPER = "import typer\ndef main(name: str): ...\ntyper.run(main)"
FIT = """import resource
from benchmarks.common import continuous_table
from {} import {} as Learner
Learner().fit(*continuous_table(1_000_000))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""


def python(*arguments: object, **variables: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | variables).stdout


def main() -> None:
    with_peers_at_their_best()
    print_header("start-up", "seconds", "peer", "its seconds", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        mine = ["-m", "orepan", "mine", DATA / "data/credit-g.arff", "-o", folder]
        for name, ours, peer, theirs in [
            ("`orepan --help`", ["-m", "orepan", "--help"], "a bare Typer program", ["-c", BARE_TYPER, "--help"]),
            (
                "`mine` on credit-g",
                mine,
                "importing `sklearn.tree` and Matplotlib",
                ["-c", "import sklearn.tree, matplotlib.figure"],
            ),
        ]:
            own, other = best_seconds(python, *ours), best_seconds(python, *theirs)
            print_row(name, f"{own:.2f}", peer, f"{other:.2f}", f"{own / other:.2f}")
        start = time.perf_counter()
        python(*mine, NUMBA_CACHE_DIR=folder)
        print_row("the same, with the first compile", f"{time.perf_counter() - start:.1f}", "", "", "")

    print()
    print_header("a million rows x 20", "peak GB, with the table", "ratio to scikit-learn")
    peer_peak = int(python("-c", FIT.format("sklearn.tree", "DecisionTreeClassifier")))
    for learner in ("CARTClassifier", "C45Classifier", "CompactTreeClassifier"):
        peak = int(python("-c", FIT.format("orepan.trees", learner)))
        print_row(learner, f"{peak * 1024 / 1e9:.2f}", f"{peak / peer_peak:.1f}")


if __name__ == "__main__":
    main()
