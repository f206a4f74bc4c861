"""Each scorer takes a model and a frame, and returns predictions, and confidences or intervals, from an export."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg
import pytest

from orepan import export
from tests.conftest import need

TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}


def records(X):
    return X.astype(object).where(X.notna(), None).to_dict("records")


def run_sql(connection, dialect, model, X):
    columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), TYPES[X[name].dtype.kind]) for name in X)
    connection.execute('DROP TABLE IF EXISTS "my table"')
    connection.execute(f'CREATE TABLE "my table" ({columns})')
    insert = f'INSERT INTO "my table" VALUES ({", ".join(["%s" if dialect == "postgres" else "?"] * X.shape[1])})'
    rows = [[str(value) if hasattr(value, "date") else value for value in row.values()] for row in records(X)]
    connection.cursor().executemany(insert, rows)
    result = connection.execute(export.to_sql(model, "my table", dialect))
    assert [column[0] for column in result.description][: X.shape[1] + 1] == [*X, "prediction"]
    answers = list(zip(*result.fetchall(), strict=True))[X.shape[1] :]
    if len(answers) == 3 and result.description[-1][0] == "upper":
        return list(answers[0]), list(zip(*answers[1:], strict=True))
    return list(answers[0]), answers[1:] and list(answers[1])


@pytest.fixture(scope="session")
def postgres():
    """A server of our own, on a socket in a temporary folder."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    need(programs, "PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        owner = {"user": "postgres"} if os.getuid() == 0 else {}
        if owner:
            shutil.chown(folder, "postgres")

        def run(program, *arguments):
            subprocess.run(
                [programs[-1] / program, "-D", f"{folder}/data", *arguments],
                check=True,
                cwd=folder,
                stdout=subprocess.DEVNULL,
                **owner,
            )

        run("initdb", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off", "start")
        try:
            with psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def run_python(model, X):
    module = {}
    exec(compile(export.to_python(model), "scorer", "exec"), module)
    rows = X.to_dict("records")
    shares = [module["predict_proba"](row)[module["predict"](row)] for row in rows if module["CLASSES"]]
    return list(map(module["predict"], rows)), shares or list(map(module["predict_interval"], rows))


def run_pmml(model, X, as_tree=False):
    from pypmml import Model

    scorer = Model.fromString(export.to_pmml(model, as_tree))
    results = [
        dict(scorer.predict({name: value for name, value in row.items() if value is not None})) for row in records(X)
    ]
    predicted = [next(value for name, value in result.items() if name.startswith("predicted")) for result in results]
    if "lower_y" in results[0]:
        return predicted, [(result["lower_y"], result["upper_y"]) for result in results]
    return predicted, [result.get(f"probability_{name}") for name, result in zip(predicted, results, strict=True)]


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "python", "pmml"], scope="session")
def scorer(request):
    if request.param == "pmml":
        need(shutil.which("java"), "Java")
    if request.param in ("python", "pmml"):
        yield run_python if request.param == "python" else run_pmml
    elif request.param == "postgres":
        connection = request.getfixturevalue("postgres")
        yield lambda model, X: run_sql(connection, "postgres", model, X)
    else:
        with closing(sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect()) as connection:
            yield lambda model, X: run_sql(connection, request.param, model, X)
