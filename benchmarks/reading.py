"""Reading a CSV file

`read_table` on a million rows in a running Python, as a ratio to the time of `pandas.read_csv` on the clean file.
The *measurements* have 20 columns. The *orders* have a unique key, a customer, a date, a timestamp, a town, a count and
a price. By default pandas leaves dates and categories as text, so the last ratio is to pandas when it makes those too.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import orepan
from benchmarks.common import best_seconds, mixed_table, print_header, print_row, with_peers_at_their_best

N_ROWS = 1_000_000
DATE_FORMATS = {"due": "%d.%m.%Y", "placed": "ISO8601"}


def orders(n_rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    moments = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.sort(random.integers(10**8, size=n_rows)), "s")
    return pd.DataFrame(
        {
            "order": [f"A{number:08}" for number in random.permutation(n_rows)],
            "customer": random.integers(10**5, 10**6, n_rows),
            "due": (moments + pd.Timedelta(days=30)).strftime("%d.%m.%Y"),
            "placed": moments,
            "town": random.choice(["Brno", "Hull", "Graz", "Lyon", "Newcastle, NSW"], n_rows),
            "items": random.integers(1, 20, n_rows),
            "price": random.lognormal(3, 1, n_rows).round(2),
        }
    )


def as_saved(text: str) -> dict[str, bytes]:
    lines = text.splitlines(keepends=True)

    def with_lines(line: str) -> str:
        return "".join(own + line * (number % 1_000 == 999) for number, own in enumerate(lines))

    accented = text.replace("north", "Žďár nad Sázavou").replace("Brno", "Žďár nad Sázavou")
    return {
        "clean": text.encode(),
        "with a title": f"Export of 3 May\n\n{text}".encode(),
        "with remarks": (with_lines("# checked\n") + "\nSource: the register\n").encode(),
        "with empty lines": with_lines("\n").encode(),
        "in Windows-1250": accented.replace("\n", "\r\n").encode("cp1250"),
    }


def typed_by_pandas(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    for name in table.select_dtypes(exclude="number"):
        is_date = name in DATE_FORMATS
        table[name] = pd.to_datetime(table[name], format=DATE_FORMATS[name]) if is_date else pd.Categorical(table[name])
    return table


def main() -> None:
    print_header("file", "seconds", "ratio to pandas.read_csv", "to pandas with the same types")
    for name, make in {"measurements": mixed_table, "orders": orders}.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            peers = []
            for way, data in as_saved(make(N_ROWS).to_csv(index=False)).items():
                path.write_bytes(data)
                peers = peers or [best_seconds(read, path) for read in (pd.read_csv, typed_by_pandas)]
                own = best_seconds(orepan.read_table, path)
                print_row(f"{name}, {way}", f"{own:.2f}", *(f"{own / peer:.2f}" for peer in peers))


if __name__ == "__main__":
    with_peers_at_their_best()
    main()
