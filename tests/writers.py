"""Other programs' ways to save a frame. None of them uses orepan."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat


def _sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("rows", database, index=False)


def _arff(frame, path):
    """As Weka's documentation describes it."""
    lines = ["@relation rows"]
    for name, values in frame.items():
        declared = {"f": "numeric", "i": "numeric", "M": 'date "yyyy-MM-dd"'}.get(values.dtype.kind)
        labels = ",".join(f"'{label}'" for label in sorted(values.dropna().unique()))
        lines.append(f"@attribute {name} {declared or '{' + labels + '}'}")
    rows = frame.to_csv(header=False, index=False, na_rep="?", quotechar="'")
    path.write_text("\n".join([*lines, "@data", rows]), encoding="utf-8")


def _truth_as_numbers(frame):
    """SPSS and Stata have no type for it."""
    return frame.astype(dict.fromkeys(frame.select_dtypes(bool), int))


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "czech.csv": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-16"
    ),
    "packed.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "packed.zip": lambda frame, path: frame.to_csv(path, index=False),
    "openpyxl.xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "odfpy.ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "pandas.parquet": lambda frame, path: frame.set_axis(frame.index[::-1] ** 2).to_parquet(path),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "duckdb.parquet": lambda frame, path: duckdb.from_arrow(pa.table(frame)).write_parquet(str(path)),
    "polars.feather": lambda frame, path: pl.from_pandas(frame).write_ipc(path),
    "rows.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "rows.sqlite": _sqlite,
    "rows.arff": _arff,
    "spss.sav": lambda frame, path: pyreadstat.write_sav(_truth_as_numbers(frame), path),
    "stata.dta": lambda frame, path: pd.DataFrame.to_stata(
        _truth_as_numbers(frame), path, write_index=False, version=118
    ),
    "sas.xpt": lambda frame, path: pyreadstat.write_xport(_truth_as_numbers(frame), path),
}
