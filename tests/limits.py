"""An input past each limit of docs/limits.md. `python -m tests.limits` tries them all, in the current folder.

It must be a process of its own, because it caps its memory and its processor time while each refusal is awaited.
"""

import asyncio
import bz2
import gzip
import json
import lzma
import math
import re
import resource
import signal
import sqlite3
import sys
import threading
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import xlsxwriter
from numba.core import event
from typer.testing import CliRunner

import orepan
from orepan import additive, clustering, export, networks, prepare, reduction, stats, trees
from orepan.cli import app
from orepan.commands.playground.work import check_points
from orepan.workbench.guard import Guard
from orepan.workbench.jobs import Jobs
from orepan.workbench.project import Project

MB = 2**20
GB = 2**30
# The caps, beyond what the process has used so far. A table of 200 million numbers takes 1.6 GB.
MOST_MEMORY = 400 * MB
MOST_SECONDS = 5


@dataclass(frozen=True)
class Case:
    limit: str  # the first cell of its row in limits.md
    name: str
    message: str  # a pattern for the limit and the way out
    prepare: Callable[[], Callable[[], object]]  # makes the input, and returns what must be refused


CASES: list[Case] = []


def case(limit, message, *variants):
    """Register a function once, or once for each variant, which is then its argument."""

    def register(function):
        for variant in variants:
            name = f"{function.__name__} {getattr(variant, '__name__', variant)}"
            CASES.append(Case(limit, name, message, partial(function, variant)))
        if not variants:
            CASES.append(Case(limit, function.__name__, message, function))
        return function

    return register


def command(*arguments):
    def run():
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        if result.exit_code == 2:
            raise orepan.OrepanError(result.stderr.strip())

    return run


def reading(path):
    return partial(orepan.read_table, path)


def written(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def sparse_file(name, n_bytes):
    with Path(name).open("wb") as file:
        file.truncate(n_bytes)
    return name


def with_stated_size(name, member, n_bytes):
    """A zip archive whose directory says that its member unpacks to this size."""
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, "x,y\n1,2\n")
        archive.getinfo(member).file_size = n_bytes
    return name


def names(n_columns):
    return [f"c{j}" for j in range(n_columns)]


def numbers(n_rows, n_columns=1):
    return pd.DataFrame(np.random.default_rng(0).random((n_rows, n_columns)), columns=names(n_columns))


def classes(n_rows, n_classes=2):
    return np.arange(n_rows) % n_classes


@cache
def table_file(n_rows):
    name = f"rows-{n_rows}.parquet"
    kind = np.random.default_rng(1).integers(2, size=n_rows)
    pq.write_table(pa.table({"x": numbers(n_rows)["c0"], "kind": kind}), name)
    return name


# Reading and writing tables

_TOO_MANY_BYTES = r"over 2 GB.*Take a sample"
_TOO_MANY_CELLS = r"over 200,000,000 cells.*Take a sample"


@case("size of a file", _TOO_MANY_BYTES)
def large_file():
    return command("mine", sparse_file("large.csv", 2 * GB + 1))


@case("size of a file", _TOO_MANY_BYTES, "zip", "xlsx")
def large_member(ending):
    member = "xl/workbook.xml" if ending == "xlsx" else "table.csv"
    return reading(with_stated_size(f"large.{ending}", member, 2 * GB + 1))


@case("size of a file", r"it unpacks to over.*Take a sample", gzip, bz2, lzma)
def large_stream(codec):
    """Such a file must be unpacked to be measured, which takes seconds at 2 GB. So the limit is lowered here."""
    path = written("stream.csv.packed", codec.compress(b"1" * MB) * (2 * GB // MB + 1))

    def read():
        with (
            patch("orepan.io.source.MOST_BYTES", 16 * MB),
            patch("orepan.io.unpacking.MOST_BYTES", 16 * MB),
            patch("orepan.io.unpacking._UNCHECKED_BYTES", MB),
        ):
            orepan.read_table(path)

    return read


@case("cells", _TOO_MANY_CELLS)
def tall_parquet():
    part = pa.table(dict.fromkeys(names(10), pa.nulls(2_000_001)))
    with pq.ParquetWriter("tall.parquet", part.schema) as writer:
        for _ in range(10):
            writer.write_table(part)
    return reading("tall.parquet")


@case("cells", _TOO_MANY_CELLS)
def tall_feather():
    part = pa.table(dict.fromkeys(names(100), np.zeros(100_001, np.int32)))
    with pa.ipc.new_file("tall.feather", part.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for _ in range(20):
            writer.write_table(part)
    return reading("tall.feather")


@case("cells", _TOO_MANY_CELLS)
def tall_csv():
    return reading(written("tall.csv", ",".join(names(1_000)) + "\n" + ("1," * 999 + "1\n") * 100 + "1\n" * 200_000))


@case("cells", _TOO_MANY_CELLS)
def tall_sparse_arff():
    header = "".join(f"@attribute {name} numeric\n" for name in names(1_000))
    return reading(written("tall.arff", f"@relation tall\n{header}@data\n" + "{0 1}\n" * 200_001))


@case("cells", _TOO_MANY_CELLS)
def tall_json_lines():
    return reading(written("tall.jsonl", json.dumps(dict.fromkeys(names(2_000), 1)) + '\n{"c0": 1}' * 100_000))


@case("cells", _TOO_MANY_CELLS)
def tall_sqlite():
    with closing(sqlite3.connect("tall.sqlite")) as database:
        database.execute("CREATE TABLE digits (digit)")
        database.executemany("INSERT INTO digits VALUES (?)", [(digit,) for digit in range(5_000)])
        columns = ", ".join(f"a.digit AS {name}" for name in names(16))
        database.execute(f"CREATE VIEW pairs AS SELECT {columns} FROM digits AS a, digits AS b")
        database.commit()
    return partial(orepan.read_table, "tall.sqlite", table="pairs")


@case("cells", _TOO_MANY_CELLS)
def tall_stata():
    pyreadstat.write_dta(numbers(3, 2), "tall.dta", version=15)
    stated = b"<N>" + (100_000_001).to_bytes(8, "little")
    return reading(written("tall.dta", re.sub(b"<N>.{8}", lambda _: stated, Path("tall.dta").read_bytes(), count=1)))


@case("cells of a sheet", r"over 100,000,000 cells.*Delete any stray cell")
def sheet_with_a_far_cell():
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write("XFD1048576", "stray")
    return reading("far.xlsx")


@case("columns", r"100,001 columns, over the limit of 100,000. Keep fewer")
def wide_csv():
    return reading(written("wide.csv", ",".join(names(100_001)) + "\n" + "1," * 100_000 + "1\n"))


@case("one cell of a text file", r"over 131,072 characters")
def long_cell():
    return reading(written("long.csv", f"x,y\n1,{'a' * 131_073}\n"))


@case("a sheet that orepan writes", r"1,048,575 rows of 16,384 columns.*Write CSV", (1_048_576, 1), (1, 16_385))
def large_sheet(shape):
    return partial(orepan.write_table, numbers(*shape), "written.xlsx")


# Learning


@case("classes", r"1,001 classes, over the limit of 1,000. Choose another target")
def many_classes():
    return partial(trees.CompactTreeClassifier().fit, numbers(100_000), classes(100_000, 1_001))


@case(
    "classes of a scorecard, linear model, boosted model, GAME or GMDH",
    r"limit is 100: use .*tree",
    additive.ScorecardClassifier,
    additive.LinearClassifier,
    additive.BoostClassifier,
    networks.GAMEClassifier,
    networks.GMDHClassifier,
)
def many_sums(kind):
    return partial(kind().fit, numbers(100_000), classes(100_000, 101))


@case("a tree's categories times its classes", r"limit of 50,000,000. Leave out the columns")
def large_histogram():
    codes = pd.DataFrame({"code": pd.Categorical(np.arange(110_000) // 2)})
    return partial(trees.C45Classifier().fit, codes, classes(110_000, 1_000))


@case(
    "cells after one-hot encoding, for linear models, networks and clustering",
    r"250,000,000 cells.*educe its rows",
    additive.LinearClassifier,
    networks.BackpropClassifier,
    clustering.KMeans,
)
def large_dense_table(kind):
    n_rows = 90_000
    table = pd.DataFrame(dict.fromkeys(names(30), pd.Categorical(classes(n_rows, 100))))
    return partial(kind().fit, table, classes(n_rows))


@case("rows for hierarchical and QT clustering", r"limit is 30,000 rows. Use kmeans", "hierarchical", "qt")
def many_pairs(method):
    return command("cluster", table_file(30_001), "-m", method)


@case("memory for hierarchical and QT clustering", r"7.7 GB for 30,000. That much is not free. Use kmeans")
def little_free_memory():
    def fit():
        with patch("psutil.virtual_memory", return_value=Mock(available=7 * GB)):
            clustering.Hierarchical(2).fit(numbers(30_000))

    return fit


@case("units of a map", r"limit of 4,096. Use a smaller")
def large_map():
    return partial(networks.SOM(64, 65).fit, numbers(100_000))


@case("LVQ prototypes", r"limit of 10,000. Use fewer")
def many_prototypes():
    return partial(networks.LVQClassifier(prototypes_per_class=101).fit, numbers(100_000), classes(100_000, 100))


@case("RBF centres", r"from 1 to 3000")
def many_centres():
    return partial(networks.RBFClassifier(3_001).fit, numbers(100_000), classes(100_000))


@case("backpropagation weights", r"limit of 10,000,000. Use fewer neurons")
def many_weights():
    return partial(networks.BackpropClassifier((4_000, 4_000)).fit, numbers(100_000), classes(100_000))


@case("rows for an SVM", r"limit is 100,000. Use linear")
def svm_in_reduce():
    return command("reduce", table_file(100_001), "--for", "svm")


@case("rows for an SVM", r"limit is 100,000. Use linear")
def svm_in_compare():
    return command("compare", table_file(100_001), "-m", "svm")


@case("candidates in a comparison", r"over 500 combinations. Compare fewer")
def many_candidates():
    values = ",".join(map(str, range(1, 502)))
    return command("compare", table_file(30_001), "-m", "knn", "--sweep", f"n_neighbors={values}")


# Reducing and preparing

_QUADRATIC = ("Chang", "IB3", "RSP2", "ICF", "LSSm", "LSBo", "MergeAll")
_QUADRATIC_LIMIT = "rows for Chang, IB3, RSP2, ICF, LSSm, LSBo, and MergeAll with its default selectors"


@case(_QUADRATIC_LIMIT, r"limit is 200,000. Use cnn", *_QUADRATIC)
def quadratic_reducer(name):
    return partial(getattr(reduction, name)().fit, numbers(200_001), classes(200_001))


@case(_QUADRATIC_LIMIT, r"limit is 200,000. Use cnn")
def quadratic_reducer_in_reduce():
    return command("reduce", table_file(200_001), "-m", "chang")


@case("categories of a column, in a reduction by parts", r"over 10,000 categories. Leave it out")
def many_categories_in_parts():
    Path("parts").mkdir()
    towns = [f"town {number}" for number in classes(40_004, 10_001)]
    table = pa.table({"town": towns, "x": numbers(40_004)["c0"], "kind": np.where(classes(40_004), "a", "b")})
    pq.write_table(table, "parts/0.parquet")
    return command("reduce", "parts", "--use", "town", "--jobs", 1)


@case("columns for `pca` and `wavelet`", r"5,000 numeric columns.*rank-columns", prepare.PCA, prepare.Wavelet)
def wide_projection(kind):
    return partial(kind().fit, numbers(10, 5_001))


@case("fits in `search-columns`", r"50,000.*Put rank-columns before it")
def long_search():
    return partial(prepare.SearchColumns("backward").fit, numbers(1_000, 150), classes(1_000))


@case("intervals of `discretize`", r"over 10,000 intervals. Use fewer")
def many_intervals():
    return partial(prepare.Discretize("width", bins=101, levels=2).fit, numbers(100_000))


@case("bins of a histogram", r"10,000 bins. Change their", {"bins": 10**9}, {"width": 1e-9})
def many_bins(options):
    return partial(stats.histogram, [0, 1], **options)


@case("cells in the result of a join", r"200,000,000 cells. Aggregate")
def large_join():
    table = pd.DataFrame({"key": np.zeros(10_001)})
    return partial(prepare.join, table, table.assign(other=1.0), "key")


# Exports and stored files


@case("nodes in a SQL export", r"takes 200,000. Fit fewer or smaller trees")
def large_forest_as_sql():
    table = numbers(4_000, 2)
    forest = trees.ForestRegressor(50, min_samples_leaf=1).fit(table[["c0"]], table["c1"])
    return partial(export.to_sql, forest)


@case("classes in a SQL export", r"500 classes.*Export to python")
def many_classes_as_sql():
    return partial(export.to_sql, trees.CARTClassifier(max_depth=1).fit(numbers(1_002), classes(1_002, 501)))


@case("columns and intermediate values in a SQL export", r"1,600 columns.*Export to python")
def many_columns_as_sql():
    table = numbers(20, 1_602)
    return partial(export.to_sql, additive.LinearRegressor().fit(table.iloc[:, 1:], table["c0"]))


@case("nodes in a PMML TreeModel", r"over 20,000 nodes. Export it as plain pmml")
def large_tree_as_pmml():
    tree = trees.CARTClassifier().fit(numbers(600, 20), classes(600))
    return partial(export.to_pmml, tree, as_tree=True)


@case("size of a model file", r"1,024 MB.*smaller model")
def large_model_file():
    return partial(orepan.load, sparse_file("large.orepan", GB + 1))


@case("size of a model file", r"(1,024|64) MB.*smaller model", ("0.npy", GB + 1), ("model.json", 64 * MB + 1))
def large_model_member(member):
    return partial(orepan.load, with_stated_size("packed.orepan", *member))


@case("size of a recipe", r"over 1 MB.*Name the recipe")
def large_recipe():
    return command("run", sparse_file("large.toml", GB))


# The workbench


@case("size of an upload", r"limit is 1,024 MB.*command line")
def large_upload():
    return partial(post, "/files", GB + 1)


@case("size of any other request", r"limit is 2 MB")
def large_form():
    return partial(post, "/playground", 2 * MB + 1)


def post(path, n_bytes):
    """Hand the guard the head of a request. It has neither a body to read nor a page to pass it on to."""
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"host", b"localhost:8000"), (b"content-length", str(n_bytes).encode())]
    scope = {"type": "http", "method": "POST", "path": path, "query_string": b"token=secret", "headers": headers}
    asyncio.run(Guard(None, 8000, "secret")(scope, None, send))
    if sent[0]["status"] == 413:
        raise orepan.OrepanError(sent[1]["body"].decode())


@case("runs at once", r"4 runs are under way. Wait for one")
def fifth_run():
    project = Mock(Project, lock=threading.RLock(), read=lambda name: {"state": "running"})
    jobs = Jobs(project)
    jobs._running = dict.fromkeys(range(4), (Mock(is_alive=lambda: True), None))
    return partial(jobs.start, Mock(), {}, "")


@case("the playground", r"up to 3,000 points of 6 classes", "points", "classes")
def full_playground(what):
    return partial(check_points, [[0.5, 0.5, 0]] * 3_001 if what == "points" else [[0.5, 0.5, 6]])


class OutOfTime(BaseException):
    """No `except Exception` in the code under test can hide it."""


class Caps(event.Listener):
    """Caps on memory and processor time. They are lifted while Numba compiles, which only a first run does."""

    def __init__(self):
        self.n_compiling = 0

    def __enter__(self):
        event.register("numba:compile", self)
        self._apply()

    def __exit__(self, *error):
        self._lift()
        event.unregister("numba:compile", self)

    def on_start(self, started):
        self.n_compiling += 1
        self._lift()

    def on_end(self, ended):
        self.n_compiling -= 1
        if not self.n_compiling:
            self._apply()

    def _apply(self):
        _set_limit(resource.RLIMIT_DATA, psutil.Process().memory_info().data + MOST_MEMORY)
        _set_limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + MOST_SECONDS)

    def _lift(self):
        for kind in (resource.RLIMIT_DATA, resource.RLIMIT_CPU):
            _set_limit(kind, resource.getrlimit(kind)[1])


def _set_limit(kind, soft):
    resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))


def _out_of_time(*signal_and_frame):
    raise OutOfTime


def fault_of(case):
    """None if the case is refused as it should be."""
    attempt = case.prepare()
    try:
        with Caps():
            attempt()
    except orepan.OrepanError as refusal:
        is_right = re.search(case.message, str(refusal)) and len(str(refusal).splitlines()) <= 2
        return None if is_right else f"the refusal is: {refusal}"
    except (Exception, OutOfTime) as error:
        return repr(error)
    return "it was not refused"


if __name__ == "__main__":
    signal.signal(signal.SIGXCPU, _out_of_time)
    for chosen in CASES:
        if re.search("|".join(sys.argv[1:]), chosen.name):  # Arguments choose cases by their names.
            started = time.process_time()
            outcome = {"case": chosen.name, "fault": fault_of(chosen), "limit": chosen.limit}
            print(json.dumps({"seconds": round(time.process_time() - started, 2)} | outcome), flush=True)
