"""Scaling out

A comparison's times include the start of its workers, and are given as gains on one core. Reductions are scored on a
quarter of the rows that they did not see.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client

import orepan
from benchmarks.common import DATA, peak_of, print_header, print_row, public_table, with_peers_at_their_best
from orepan.parallel import Job, workers
from orepan.parallel.cluster import local_cluster

WORKER_BYTES, ROWS_PER_FILE, N_COLUMNS = 600_000_000, 500_000, 20


def timed(*arguments: object, **options: object) -> tuple[dict, float]:
    start = time.perf_counter()
    return orepan.run(*arguments, **options), time.perf_counter() - start


def comparisons(folder: Path) -> None:
    print_header("the usual comparison on", "one core, seconds", "two cores", "two threads", "a local Dask cluster")
    recipe = {"files": [DATA / "data" / "credit-g.arff"]}
    orepan.run("compare", recipe | {"repeats": 1, "folds": 2}, folder / "warm", n_jobs=1)
    ways = [{"n_jobs": 1}, {"n_jobs": 2}, {"n_jobs": 2, "scheduler": "threads"}, {"n_jobs": 2, "scheduler": "local"}]
    one, *others = (timed("compare", recipe, folder / f"way{k}", **way)[1] for k, way in enumerate(ways))
    print_row("credit-g", f"{one:.0f}", *(f"{one / own:.2f}x" for own in others))


def in_parts(folder: Path) -> None:
    print()
    print_header("1-NN on 2%, distilled", "from one file", "from eight parts, sorted by class")
    for name in ("letter", "magic", "satimage", "covertype-sample"):
        table = pd.concat(public_table(f"{name}.parquet"), axis=1).sample(frac=1, random_state=0)
        test, train = table[: len(table) // 4], table[len(table) // 4 :].sort_values("class", kind="stable")
        for k, rows in enumerate(np.array_split(np.arange(len(train)), 8)):
            orepan.write_table(train.iloc[rows], folder / name / f"{k}.parquet")
        whole = orepan.reduction.ReducedClassifier(orepan.reduction.Distill(0.02)).fit(
            train.iloc[:, :-1], train["class"]
        )
        recipe, model = {"file": folder / name, "keep": "2%"}, folder / "model.orepan"
        orepan.run("reduce", recipe, folder / "small.csv", model=model, n_jobs=1)
        print_row(name, *(f"{100 * own.score(test, test['class']):.1f}" for own in (whole, orepan.load(model))))


def write_large(folder: Path, n_bytes: int) -> int:
    """Each file holds one of four classes. Random doubles do not compress."""
    random = np.random.default_rng(0)
    centres, n_files = random.normal(size=(4, N_COLUMNS)) / 2, -(-n_bytes // (8 * N_COLUMNS * ROWS_PER_FILE))
    for k in range(n_files):
        values = random.standard_normal((N_COLUMNS, ROWS_PER_FILE)).T + centres[own := 4 * k // n_files]
        table = (
            pd.DataFrame(values)
            .add_prefix("x")
            .assign(kind=pd.Categorical.from_codes(np.full(len(values), own), list("abcd")))
        )
        orepan.write_table(table, folder / f"{k:03}.parquet")
    return sum(path.stat().st_size for path in folder.iterdir())


def larger_than_memory(folder: Path) -> None:
    size = write_large(folder / "large", 4 * 2 * WORKER_BYTES)
    with local_cluster(2, memory_limit=WORKER_BYTES) as cluster, Client(cluster) as client:
        before, places = client.run(os.getpid), {"scheduler": cluster.scheduler_address}
        recipe = {"file": folder / "large", "keep": "2000"}
        found, seconds = timed("reduce", recipe, folder / "small.csv", model=folder / "model.orepan", **places)
        restarted = len(set(before.values()) - set(client.run(os.getpid).values()))
        with workers(cluster.scheduler_address, None) as pool:
            start = time.perf_counter()
            list(pool.run([Job(max, 0, (k,)) for k in range(2_000)]))
            per_job = (time.perf_counter() - start) / 2_000
    scores = {role: 100 * score["value"] for role, score in found["scores"].items()}
    print(
        f"\nA folder of {size / 1e9:.1f} GB ({found['rows']:,} rows, "
        f"sorted by class) is {size / 2 / WORKER_BYTES:.1f}x "
        f"the memory of two workers with {WORKER_BYTES / 1e6:.0f} MB each. They reduce it to 2,000 rows in "
        f"{seconds:.0f} s, with {restarted} restarts. 1-NN scores {scores['reduced']:.1f} on those, against "
        f"{scores['all']:.1f} on {found['whole']}. An empty job costs {1000 * per_job:.1f} ms."
    )

    print()
    print_header("predict, from Parquet to Parquet", "seconds", "peak memory, MB")
    orepan.run("mine", {"file": folder / "small.csv", "method": "cart"}, folder / "tree")
    for n_files in (1, 5):
        (part := folder / f"first{n_files}").mkdir()
        for path in sorted((folder / "large").iterdir())[:n_files]:
            (part / path.name).hardlink_to(path)
        seconds, peak = peak_of("predict", folder / "tree" / "model.orepan", part, "-o", folder / "scored.parquet")
        print_row(f"{n_files * ROWS_PER_FILE:,} rows", f"{seconds:.0f}", f"{peak / 1e6:,.0f}")


def main() -> None:
    with_peers_at_their_best()
    for part in (comparisons, in_parts, larger_than_memory):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))


if __name__ == "__main__":
    main()
