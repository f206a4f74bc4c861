"""Whole commands

With their imports, reading, scoring and report. `compare` has three methods on five folds. A unit is the time of
`python -c "import sklearn.tree, pandas"`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import (
    DATA,
    best_seconds,
    mixed_table,
    peak_of,
    print_header,
    print_row,
    with_peers_at_their_best,
)

COMPARE = ("-m", "compact,c45,lvq", "--folds", 5, "--repeats", 1)


def main() -> None:
    with_peers_at_their_best()
    unit = best_seconds(subprocess.check_call, [sys.executable, "-c", "import sklearn.tree, pandas"])
    print_header("seconds; units (peak GB)", "`mine`", "`reduce --keep 2000`", "`compare`")
    with tempfile.TemporaryDirectory() as scratch:
        mixed_table(1_000_000).to_csv(large := Path(scratch) / "a million rows.csv", index=False)
        warm_up = DATA / "data/credit-g.arff"  # It compiles the kernels.
        for path in (warm_up, DATA / "data/adult.parquet", DATA / "data/covertype-sample.parquet", large):
            out = Path(scratch) / path.stem
            runs = [
                ("mine", "-o", out),
                ("reduce", "--keep", 2_000, "-o", out / "small.csv"),
                ("compare", *COMPARE, "-o", out / "c"),
            ]
            measured = [peak_of(command, path, *options) for command, *options in runs]
            if path != warm_up:
                print_row(
                    path.stem,
                    *(f"{seconds:.0f}; {seconds / unit:.1f} ({peak / 1e9:.1f})" for seconds, peak in measured),
                )


if __name__ == "__main__":
    main()
