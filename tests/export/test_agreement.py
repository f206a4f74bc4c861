import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier

from orepan import OrepanError, export
from orepan.additive.forms import CardForm
from orepan.neighbors import KNNClassifier
from orepan.trees import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    ID3Classifier,
    RuleListClassifier,
)
from orepan.trees.forms import TreesForm
from tests.conftest import need
from tests.export.conftest import run_pmml, run_python
from tests.tables import mixed_tables

NAMES = ["R&D <5", 'say "x"', "select", "O'Neil $x\\ ž"]
VALUES = ["O'Neil", '</script> & "b"', "=1+1", "a\\b -- [ž]"]
MODELS = [
    CARTClassifier(), C45Classifier(), C45Classifier(missing="branch"), C45Classifier(missing="heaviest"),
    ID3Classifier(), RuleListClassifier(), ForestClassifier(3), CARTRegressor(max_depth=5),
]  # fmt: skip


def assert_agrees(scorer, model, X):
    predicted, confidence = scorer(model, X)
    if not is_classifier(model):
        np.testing.assert_allclose(predicted, model.predict(X), rtol=1e-9, atol=1e-12)
        return
    assert list(map(str, predicted)) == list(map(str, model.predict(X)))
    np.testing.assert_allclose(
        confidence, model.predict_proba(X)[model.classes_ == model.predict(X)[:, None]], rtol=1e-9
    )


def hard_rows(model, X):
    """The training rows; values on a threshold and next to it; unseen categories; and a fifth of the cells missing."""
    random = np.random.default_rng(0)
    rows = X.apply(lambda c: c.astype(object) if c.dtype == "category" else c)
    edges = rows.copy()
    form = model.export_form()
    trees = form.trees if isinstance(form, TreesForm) else []
    for j, name in enumerate(X):
        cuts = [t for f in trees for t in f.tree.nodes.threshold[f.tree.nodes.column == j]] or [0.0]
        if isinstance(form, CardForm):
            ends = [(own.low, own.high) for term in form.card.lines.terms for own in term if own.column.name == name]
            cuts += [end for end in np.ravel(ends) if np.isfinite(end)]
        options = [*cuts, *np.nextafter(cuts, np.inf)] if X[name].dtype.kind == "f" else [*VALUES, "unseen"]
        edges[name] = random.choice([value for value in options if value != 5e-324], len(X))
    return pd.concat([rows, edges, edges.mask(random.random(X.shape) < 0.2)], ignore_index=True)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@settings(max_examples=8)
@given(data=st.data(), unit=st.sampled_from([1.0, 1e-9, 1e30]))
def test_exports_agree_with_predict(scorer, model, data, unit):
    X, y = data.draw(mixed_tables(most_rows=30, missing=(0.0, 0.2), regression=not is_classifier(model)))
    X = X.apply(lambda c: c.cat.rename_categories(VALUES) if c.dtype == "category" else c * unit).set_axis(
        NAMES[: X.shape[1]], axis=1
    )
    model = clone(model).fit(X, y.replace(dict(zip("abc", VALUES, strict=False))) if is_classifier(model) else y)
    assert_agrees(scorer, model, hard_rows(model, X))


@settings(max_examples=12)
@given(mixed_tables(most_rows=30), st.sampled_from(MODELS[:5]))
def test_pmml_as_a_tree_agrees(table, model):
    need(shutil.which("java"), "Java")
    model = clone(model).fit(*table)
    assert_agrees(lambda model, X: run_pmml(model, X, as_tree=True), model, hard_rows(model, table[0]))


def test_known_cases(scorer):
    X = pd.DataFrame({"x": [20250130, 20250131, 20250132, 20250133]})
    assert scorer(CARTClassifier().fit(X, list("aaab")), X)[0] == list("aaab")
    model = CARTClassifier().fit(pd.DataFrame({"x": [0] * 6 + [1] * 4}), list("aaaabbbbbb"))
    assert scorer(model, pd.DataFrame({"x": [np.nan]})) == (["b"], [pytest.approx(0.6)])


def test_a_tree_200_levels_deep(scorer):
    X = pd.DataFrame({"x": np.arange(201.0)})
    model = CARTClassifier().fit(X, np.arange(201) % 2)
    assert model.get_depth() == 200
    assert_agrees(scorer, model, pd.concat([X, X[:1] * np.nan]))


def test_dates_booleans_codes_and_letter_case(scorer):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("1969-12-30") + pd.to_timedelta(random.integers(0, 400_000, 80), "s"),
            "paid": random.random(80) < 0.5,
            "code": pd.Categorical(random.integers(1, 4, 80)),
            "town": random.choice(["Brno", "Cheb"], 80),
        }
    )
    model = CARTClassifier().fit(X, random.integers(0, 2, 80))
    if scorer is run_pmml:
        with pytest.raises(OrepanError, match="dates"):
            export.to_pmml(model)
    else:
        assert_agrees(scorer, model, X.assign(code=X["code"].astype(float), town=" " + X["town"].str.upper()))


def test_nan_is_missing_in_duckdb():
    model = CARTClassifier().fit(pd.DataFrame({"x": [0, 0, 1]}), list("aab"))
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS SELECT 'NaN'::DOUBLE AS x")
        assert database.execute(export.to_sql(model, dialect="duckdb")).fetchone()[1] == "a"


def test_pictures_and_rules_keep_text_as_text():
    need(shutil.which("dot"), "Graphviz")
    model = ID3Classifier().fit(pd.DataFrame({"=R&D <5": VALUES}), VALUES)
    drawn = subprocess.run(["dot", "-Tsvg"], input=export.to_dot(model), capture_output=True, text=True, check=True)
    for svg in (export.to_svg(model), drawn.stdout, model._repr_mimebundle_()["image/svg+xml"]):
        texts = [text.text.replace("\xa0", " ") for text in ElementTree.fromstring(svg).findall(".//{*}text")]
        assert set(VALUES) <= set(texts)
    rules = list(csv.DictReader(io.StringIO(export.to_rules(model, as_csv=True))))
    assert ("'=R&D <5 = =1+1", "'=1+1") in [(rule["if"], rule["then"]) for rule in rules]


@pytest.mark.parametrize(
    ("function", "model", "message"),
    [
        (export.to_sql, KNNClassifier(), "Only trees"),
        (export.to_dot, ForestClassifier(2), "shows one tree"),
        (export.to_rules, ForestClassifier(2), "no one set"),
        (export.to_pmml, CARTClassifier(), "XML cannot hold"),
        (export.to_sql, CARTClassifier(), "NUL"),
    ],
)
def test_what_a_format_cannot_express_is_refused(function, model, message):
    with pytest.raises(OrepanError, match=message):
        function(model.fit(pd.DataFrame({"x\0": [0, 1]}), ["a", "b"]))


def test_a_prefix_and_durations():
    X = pd.DataFrame({"wait": pd.to_timedelta([1, 2, 9], "h")})
    model = CARTClassifier().fit(X, list("aab"))
    assert run_python(model, X)[0] == list("aab")
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS SELECT 0 AS wait, 'old' AS prediction")
        assert database.execute(export.to_sql(model, dialect="duckdb", prefix="new_")).df()["new_prediction"][0] == "a"
