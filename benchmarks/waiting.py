"""What the user waits for

Whole commands, each in a new process, with their imports and reports. A *unit* is the time of
`python -c "import sklearn.tree, pandas"`. Each command takes five turns with it, and the figures are medians.
`mine` is the default one, with all three models. The price is 6,000 diamonds. The last rows are single runs, beside
release 0.1.0 from this repository's history; its `mine` fits only a tree.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.common import (
    DATA,
    UNIT,
    best_seconds,
    mixed_table,
    peak_of,
    print_header,
    print_row,
    public_table,
    python,
    seconds_of,
    wide_table,
    with_peers_at_their_best,
)

RELEASE = "7fc0a07"
TURNS = 5
BARE_TYPER = "import typer\ndef main(name: str): ...\ntyper.run(main)"


def orepan(*arguments: object, **variables: str) -> None:
    python("-m", "orepan", *arguments, **variables)


def show_timed(name: str, timed: Callable[[], float]) -> float:
    turns = [(seconds_of(python, *UNIT), timed()) for _ in range(TURNS)]
    unit, seconds = map(median, zip(*turns, strict=True))
    print_row(name, f"{seconds:.1f}", f"{seconds / unit:.2f}")
    return seconds


def show(name: str, *arguments: object) -> float:
    return show_timed(name, lambda: seconds_of(orepan, *arguments))


def added_by_an_empty_cache(*arguments: object) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds_of(lambda: orepan(*arguments, NUMBA_CACHE_DIR=empty)) - seconds_of(orepan, *arguments)


def show_a_million_rows(folder: Path, small: Path) -> None:
    mixed_table(1_000_000).to_csv(large := folder / "million.csv", index=False)
    archive = subprocess.run(["git", "archive", RELEASE, "src"], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    print_header("`mine` on a million rows x 20", "seconds", "peak GB")
    own, own_peak = peak_of("mine", large, "-o", folder / "now")
    print_row("this release", f"{own:.0f}", f"{own_peak / 1e9:.2f}")
    os.environ["PYTHONPATH"] = str(folder / "src")
    peak_of("mine", small, "-o", folder / "then")  # It compiles the kernels.
    released, released_peak = peak_of("mine", large, "-o", folder / "then")
    print_row("0.1.0", f"{released:.0f}", f"{released_peak / 1e9:.2f}")
    print_row("ratio", f"{own / released:.2f}", f"{own_peak / released_peak:.2f}")


def main() -> None:
    with_peers_at_their_best()
    orepan("warm")
    print_header("command", "seconds", "units")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        out = folder / "out"
        X, y = public_table("everyday/diamonds.parquet")
        X.assign(price=y).sample(6_000, random_state=0).to_csv(price := folder / "price.csv", index=False)
        wide_table(150, 12_000).to_csv(wide := folder / "wide.csv", index=False)
        telco = DATA / "data/raw/telco.csv"
        for table in (price, DATA / "data/raw/stroke.csv", telco):
            show(f"`mine`, {table.stem}", "mine", table, "-o", out)
        show_timed("what an empty compile cache adds to it", lambda: added_by_an_empty_cache("mine", telco, "-o", out))
        model = out / "model.orepan"
        show("`predict`, telco", "predict", model, telco, "-o", folder / "scored.csv")
        show("`explain`, one row of telco", "explain", model, telco, "--row", 1)
        show("`export` as SQL", "export", model, "--to", "sql")
        show("`mine`, 150 rows x 12,000 columns", "mine", wide, "-o", out)
        own = show("`--help`", "--help")
        ratio = own / best_seconds(python, "-c", BARE_TYPER, "--help")
        print(f"\n`--help` takes {ratio:.2f} of a bare Typer program's time.\n")
        show_a_million_rows(folder, telco)


if __name__ == "__main__":
    main()
