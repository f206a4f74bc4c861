"""Reducer speed

With default settings.
"""

import subprocess
import sys
import time

from imblearn.under_sampling import CondensedNearestNeighbour
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale

from benchmarks.common import best_seconds, print_header, print_row, public_table, with_peers_at_their_best
from orepan import reduction

MILLION = """import resource, time
from benchmarks.common import continuous_table
from orepan.reduction import {0}
X, y = continuous_table(1_000_000, 10)
start = time.perf_counter()
{0}(2_000).fit_resample(X, y)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""


def main() -> None:
    with_peers_at_their_best()
    X, y = (part[:15_000] for part in public_table("letter.parquet"))
    search = best_seconds(lambda X: NearestNeighbors(n_neighbors=3, n_jobs=-1).fit(X).kneighbors(), minmax_scale(X))
    print_header("15,000 rows of letter", "rows kept", "ms", f"times scikit-learn's search ({1000 * search:.0f} ms)")
    for name in sorted(set(reduction.__all__) - {"Chain", "ReducedClassifier"}):
        seconds = best_seconds((reducer := getattr(reduction, name)()).fit, X, y, repeats=2)
        print_row(name, f"{len(reducer.sample_weight_):,}", f"{1000 * seconds:,.0f}", f"{seconds / search:.1f}")

    X, y = public_table("satimage.parquet")
    start = time.perf_counter()
    CondensedNearestNeighbour(random_state=0).fit_resample(minmax_scale(X), y.cat.codes)
    peer = time.perf_counter() - start
    print(
        f"\nCNN on satimage is {peer / best_seconds(reduction.CNN().fit, X, y):,.0f}x as fast as imbalanced-learn's.\n"
    )

    print_header("a million rows x 10, to 2,000", "seconds", "peak GB")
    for name in ("Summarize", "Distill"):
        seconds, peak = subprocess.check_output([sys.executable, "-c", MILLION.format(name)]).split()
        print_row(name, f"{float(seconds):.1f}", f"{int(peak) * 1024 / 1e9:.2f}")


if __name__ == "__main__":
    main()
