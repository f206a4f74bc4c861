"""What the user waits for

Whole commands, each in a new process, with their imports and reports. A *unit* is the time of
`python -c "import sklearn.tree, pandas"`, measured just before. `mine` is the default one, with all three models. The
price is 6,000 diamonds. The last rows run release 0.1.0 from this repository's history; its `mine` fits only a tree.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import (
    DATA,
    best_seconds,
    mixed_table,
    peak_of,
    print_header,
    print_row,
    public_table,
    python,
    seconds_of,
    unit_seconds,
    wide_table,
    with_peers_at_their_best,
)

RELEASE = "7fc0a07"
BARE_TYPER = "import typer\ndef main(name: str): ...\ntyper.run(main)"


def orepan(*arguments: object, **variables: str) -> None:
    python("-m", "orepan", *arguments, **variables)


def show(name: str, *arguments: object, repeats: int = 3) -> float:
    unit = unit_seconds()
    seconds = min(seconds_of(orepan, *arguments) for _ in range(repeats))
    print_row(name, f"{seconds:.1f}", f"{seconds / unit:.2f}")
    return seconds


def show_first_run(table: Path, out: Path) -> None:
    unit = unit_seconds()
    warm = best_seconds(orepan, "mine", table, "-o", out, repeats=1)
    with tempfile.TemporaryDirectory() as empty:
        added = seconds_of(lambda: orepan("mine", table, "-o", out, NUMBA_CACHE_DIR=empty)) - warm
    print_row(f"what an empty compile cache adds to `mine`, {table.stem}", f"{added:.1f}", f"{added / unit:.2f}")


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
        show_first_run(telco, out)
        model = out / "model.orepan"
        show("`predict`, telco", "predict", model, telco, "-o", folder / "scored.csv")
        show("`explain`, one row of telco", "explain", model, telco, "--row", 1)
        show("`export` as SQL", "export", model, "--to", "sql")
        show("`mine`, 150 rows x 12,000 columns", "mine", wide, "-o", out, repeats=1)
        own = show("`--help`", "--help")
        ratio = own / best_seconds(python, "-c", BARE_TYPER, "--help")
        print(f"\n`--help` takes {ratio:.2f} of a bare Typer program's time.\n")
        show_a_million_rows(folder, telco)


if __name__ == "__main__":
    main()
