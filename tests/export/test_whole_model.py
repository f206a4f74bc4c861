"""An export has the model's cut-off and missing markers, and takes the column types that databases have."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

import orepan
from orepan import OrepanError, export
from orepan.trees import C45Classifier, CARTClassifier, CompactTreeClassifier, ForestClassifier, RuleListClassifier
from tests.export.conftest import run_pmml, run_python
from tests.tables import signal_table, split

X, Y = split(signal_table(300))


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """Stores literals in a column `v` of a given type, and returns a model's answers to them."""

    def answers(model, sql_type, literals):
        connection.execute("DROP TABLE IF EXISTS typed")
        connection.execute(f"CREATE TABLE typed (n INTEGER, v {sql_type})")
        connection.execute(f"INSERT INTO typed VALUES {', '.join(f'({n}, {v})' for n, v in enumerate(literals))}")
        query = f"SELECT prediction FROM ({export.to_sql(model, 'typed', request.param)}) AS scored ORDER BY n"
        return [answer for (answer,) in connection.execute(query).fetchall()]

    if request.param == "postgres":
        connection = request.getfixturevalue("postgres")
        connection.execute("SET TIME ZONE 'Asia/Tokyo'")
        yield answers
        connection.execute("RESET TIME ZONE")
        return
    with closing(sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect()) as connection:
        if request.param == "duckdb":
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
        yield answers


def parting(first, second):
    """A tree that answers a and b for these values, and a where the value is missing."""
    return C45Classifier().fit(pd.DataFrame({"v": [first] * 5 + [second] * 3}), list("aaaaabbb"))


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(CARTClassifier(max_depth=3), threshold=0.1),
        FixedThresholdClassifier(ForestClassifier(10), threshold=0.3, pos_label="no"),
        TunedThresholdClassifierCV(CARTClassifier(max_depth=3), scoring="balanced_accuracy"),
    ],
    ids=["fixed", "forest", "tuned"],
)
def test_a_cut_off_is_kept_or_refused(scorer, model):
    y = np.where(Y == "yes", np.where(X["x2"] > 0.5, "yes", "no"), "no")
    model.fit(X, y)
    assert (model.predict(X) != model.estimator_.predict(X)).any()
    assert scorer(model, X)[0] == list(model.predict(X))
    for function in (export.to_rules, export.to_svg):
        with pytest.raises(OrepanError, match="cut-off"):
            function(model)


def test_an_unknown_wrapper_is_refused():
    with pytest.raises(OrepanError, match="not RFE"):
        export.to_sql(RFE(CARTClassifier(), n_features_to_select=2).fit(X, Y))


def test_missing_markers_are_kept(scorer, cli):
    table = X.assign(x0=X["x0"].mask(X.index % 7 == 0, -999), y=Y)
    cli.mine(table, "--missing=-999", "-m", "c45")
    cli("predict", "out/model.orepan", "t.csv", "-o", "p.csv")
    expected = pd.read_csv("p.csv")["prediction"].tolist()
    model = orepan.load("out/model.orepan")
    assert "yes" in expected[::7]
    assert list(model.predict(table)) == expected
    assert scorer(model, table[X.columns])[0] == expected


def test_a_formula_keeps_the_missing_markers(cli):
    table = signal_table(200, regression=True)
    cli.mine(table, "--missing=-999", "-m", "combi")
    table.loc[::3, "x0"] = -999
    exec(cli("export", "out/model.orepan"), variables := {name: table[name].to_numpy() for name in X})
    np.testing.assert_allclose(variables["y"], orepan.load("out/model.orepan").predict(table))


@pytest.mark.parametrize(("no", "yes"), [("f", "t"), ("no", "yes"), ("N", "Y"), (False, True), (0.0, 1.0)])
def test_truth_values_in_a_boolean_column(database, no, yes):
    model = parting(no, yes)
    assert database(model, "BOOLEAN", ["TRUE", "FALSE"]) == ["b", "a"]
    rows = pd.DataFrame({"v": [True, False]})
    assert list(model.predict(rows)) == run_python(model, rows)[0] == ["b", "a"]


@pytest.mark.parametrize("sql_type", ["DECIMAL(4,2)", "REAL", "DOUBLE PRECISION", "VARCHAR(9)"])
@pytest.mark.parametrize(("first", "second"), [("1", "2"), ("1", "10"), ("1.5", "2.50"), (0.1, 0.7)])
def test_numbers_in_any_type(database, sql_type, first, second):
    model = parting(first, second)
    literals = [f"{float(value):.2f}" for value in (second, first)]
    assert database(model, sql_type, literals) == ["b", "a"]
    rows = pd.DataFrame({"v": list(map(Decimal, literals))})
    assert list(model.predict(rows)) == run_python(model, rows)[0] == ["b", "a"]


@pytest.mark.parametrize(
    ("categories", "cells"), [(("00", "012"), ("12", "0")), (("0.5", "7"), ("007", ".50")), (("x", "y"), ("Y.", "x"))]
)
def test_other_spellings_of_a_category(database, categories, cells):
    model = parting(*categories)
    assert database(model, "VARCHAR(9)", [f"'{cell}'" for cell in cells]) == ["b", "a"]
    rows = pd.DataFrame({"v": cells})
    assert list(model.predict(rows)) == run_python(model, rows)[0] == ["b", "a"]


def test_a_marker_of_text_among_numbers(database):
    model = parting(5.0, -5.0)
    model.dialect_ = {"missing": "Unknown\n-9"}
    assert database(model, "VARCHAR(9)", ["'unknown'", "'-9.0'", "''", "'-8'"]) == ["a", "a", "a", "b"]


@pytest.mark.parametrize(
    ("sql_type", "zone"), [("TIMESTAMPTZ", "+00:00"), ("TIMESTAMP", ""), ("TEXT", "+00:00"), ("TEXT", "")]
)
def test_times_do_not_depend_on_the_connections_zone(database, sql_type, zone):
    model = parting(pd.Timestamp("2024-03-01 10:00"), pd.Timestamp("2024-03-01 12:00"))
    assert database(model, sql_type, [f"'2024-03-01 {hour}:00:00{zone}'" for hour in (10, 12)]) == ["a", "b"]


def test_what_is_piped_is_utf_8(tmp_path):
    orepan.save(parting("Plzeň", "Łódź"), tmp_path / "m.orepan")
    command = [sys.executable, "-m", "orepan", "export", tmp_path / "m.orepan", "--to", "sql"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "'Plzeň'" in done.stdout.decode()


def test_a_tree_model_that_cannot_hold_every_missing_value_is_refused():
    noise = np.random.default_rng(0).random((1_000, 12))
    with pytest.raises(OrepanError, match="plain pmml"):
        export.to_pmml(CARTClassifier().fit(noise, np.arange(1_000) % 2), as_tree=True)


@pytest.mark.parametrize("kind", [CompactTreeClassifier, RuleListClassifier, partial(ForestClassifier, 5)])
@pytest.mark.parametrize("class_weight", [None, {"b": 6}, {"a": 2, "c": 9}])
def test_costs_and_tests_for_missing_values_are_kept(scorer, kind, class_weight):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 3)).round(2)).add_prefix("x").assign(town=random.choice(list("pqr"), 500))
    X = X.mask(random.random(X.shape) < 0.25).astype({"town": object})
    signal = 2 * X["x0"].isna() + 2 * X["town"].isna() + X["x1"].fillna(2) + random.normal(size=500) / 2
    y = np.array(list("abc"))[np.digitize(signal, [2.5] if class_weight == {"b": 6} else [1, 3])]
    model = kind(class_weight=class_weight).fit(X, y)
    assert kind is not CompactTreeClassifier or "is missing" in model.to_text()
    assert scorer(model, X[:120])[0] == model.predict(X[:120]).tolist()
    if scorer is run_pmml and kind is CompactTreeClassifier:
        assert run_pmml(model, X[:120], as_tree=True)[0] == model.predict(X[:120]).tolist()
