"""Traces, explanations and edits."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit

import orepan
from orepan.datasets import load_penguins, load_weather, make_gaussians
from orepan.trees import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CompactTreeClassifier,
    ForestClassifier,
    ID3Classifier,
    RuleListClassifier,
    TreeEditor,
)  # fmt: skip
from orepan.trees.inspection.overfitting import overfitting_curve
from tests.naive import trees as naive
from tests.tables import dataset, mixed_tables, split

learners = st.sampled_from(
    [C45Classifier(), CARTClassifier(ccp_alpha=0.02), CompactTreeClassifier(), ID3Classifier("gain_ratio")]
)


def test_the_weather_table_from_the_trace():
    X, y = split(load_weather())
    first = ID3Classifier().trace(X.assign(row=X.index.astype(str)), y).steps[0]
    assert (round(first.info, 3), first.counts) == (0.940, {"yes": 9, "no": 5})
    assert {c.test: tuple(np.round([c.gain, c.split_info, c.gain_ratio], 3)) for c in first.candidates} == {
        "outlook": (0.247, 1.577, 0.156),
        "temperature": (0.029, 1.557, 0.019),
        "humidity": (0.152, 1.000, 0.152),
        "windy": (0.048, 0.985, 0.049),
        "row": (0.940, 3.807, 0.247),
    }
    cut = ID3Classifier().trace([[0]] * 6 + [[1]] * 8, list("aaaabb" + "aaaaabbb")).steps[0].candidates[0]
    assert (list(cut.branches.values()), round(cut.gain, 4)) == ([[4, 2], [5, 3]], 0.0013)


@given(mixed_tables(most_rows=80), learners)
def test_replaying_the_steps_gives_the_fitted_tree(table, learner):
    trace = learner.trace(*table)
    children = {step.node: list(trace.grown.tree.children(step.node)) for step in trace.steps}
    for step in trace.steps:
        if step.action == "split" and not isinstance(learner, CompactTreeClassifier):  # Its teacher chooses.
            assert step.candidates[0].score >= max(c.score for c in step.candidates if c.score is not None) - 2e-6
        if step.action in ("cut", "raise"):
            children[step.node] = children[step.child] if step.action == "raise" else []

    def n_leaves(node):
        return sum(map(n_leaves, children[node])) or 1

    assert n_leaves(0) == learner.fit(*table).get_n_leaves()
    assert trace.final.to_text() == learner.to_text()


@given(mixed_tables(most_rows=80))
def test_the_figures_of_c45_are_the_naive_ones(table):
    X, y = table
    model = C45Classifier().fit(X, y)
    oracle = naive.C45(
        model.schema_.encode(X), [len(c.categories) for c in model.schema_.columns], list(y), 0.25, 2, True
    )
    steps = model.trace(X, y).steps
    for candidate in steps[0].candidates:
        expected = oracle.candidate(list(X).index(candidate.column), [(i, 1.0) for i in range(len(y))])
        assert (expected is None) == (candidate.gain_ratio is None)
        assert expected is None or (candidate.gain, candidate.gain_ratio) == pytest.approx(expected[2:], abs=1e-9)
    for step in (step for step in steps if "estimated errors as a leaf" in step.figures):
        rows = [(list(y).index(name), weight) for name, weight in step.counts.items()]
        assert step.figures["estimated errors as a leaf"] == pytest.approx(oracle.estimate(rows))


def test_a_regression_trace():
    first = CARTRegressor().trace([[1], [2], [4], [5]], [10, 10, 30, 30]).steps[0]
    assert (first.candidates[0].score, first.candidates[0].branches) == (100, {"x0 <= 3": [2, 10], "x0 > 3": [2, 30]})


@given(
    mixed_tables(),
    st.sampled_from(
        [C45Classifier(), C45Classifier(missing="branch"), CARTClassifier(), RuleListClassifier(), ForestClassifier(3)]
    ),
)
def test_an_explanation_has_the_answer_and_a_change_that_alters_it(table, model):
    X, y = table
    for i, explanation in enumerate(model.fit(X, y).explain(X[:4])):
        assert explanation.prediction == model.predict(X[i : i + 1])[0]
        assert sum(step.share for step in explanation.path if step.answer is not None) == pytest.approx(1)
        changed = X[i : i + 1].astype(object).assign(**{change.column: change.value for change in explanation.changes})
        assert model.predict(changed)[0] == (explanation.otherwise or explanation.prediction)
        assert explanation.otherwise != explanation.prediction


@given(mixed_tables(most_rows=25, missing=(0.0,)))
def test_no_fewer_columns_would_alter_the_answer(table):
    X = table[0].iloc[:, :3]
    y = table[1]
    model = CARTClassifier().fit(X, y)
    (explanation,) = model.explain(X[:1])
    grid = pd.DataFrame(product(*(values.unique() for _, values in X.items())), columns=X.columns)
    altered = (grid != X.iloc[0]).sum(axis=1)[model.predict(grid) != explanation.prediction]
    assert len(explanation.changes) == (altered.min() if len(altered) else 0)


def test_missing_and_unseen_values_are_explained():
    model = CARTClassifier().fit(pd.DataFrame({"c": ["red"] * 6 + ["blue"] * 4}), list("aaaabbbbbb"))
    missing, unseen = model.explain(pd.DataFrame({"c": [None, "green"]}))
    assert missing.headline == "The answer is b, with a probability of 60%."
    assert "c = red [it is missing, so 60% goes here]: a (6 rows, 67% right)" in repr(missing)
    assert "'green' was not seen in training" in repr(unseen)
    assert unseen.advice == "The answer would be a with c = red."


def test_the_explanation_agrees_in_the_gap():
    (explanation,) = CARTClassifier().fit([[1], [2], [4], [5]], list("aabb")).explain([[3]])
    assert (explanation.prediction, explanation.path[0].condition) == ("a", "x0 <= 3")
    assert explanation.advice == "The answer would be b with x0 > 3 (such as 3.01)."


@pytest.mark.parametrize(
    "learner", [C45Classifier(), C45Classifier(missing="branch"), CompactTreeClassifier(), ID3Classifier()]
)
def test_edits(learner, tmp_path):
    X, y = split(load_penguins())
    editor = TreeEditor(learner, X, y)
    before = editor.to_text()
    editor.force(0, "island", categories=["Dream"]).force(2, "body_mass_g", threshold=4000).cut(1)
    tree = editor.model.tree_
    assert editor.to_text().splitlines()[0].startswith("[1] island = Dream: Chinstrap")
    assert "[3] body_mass_g <= 4000" in editor.to_text()
    assert tree.nodes.weight[0] == 258 == pytest.approx(tree.nodes.weight[tree.is_leaf].sum())
    assert editor.score() == (editor.model.predict(editor.held_out.X) == editor.held_out.y).mean() > 0.7
    orepan.save(editor.model, tmp_path / "m")
    assert orepan.load(tmp_path / "m").to_text() == editor.model.to_text()
    assert editor.undo().undo().undo().undo().to_text() == before


def test_edits_never_see_the_rows_that_score_them():
    X, y = split(make_gaussians(400, noise=0.5))
    editor = TreeEditor(CARTClassifier(), X, y).force(0, "y")
    assert (
        editor.score()
        < 0.62
        < 0.99
        < editor.model.score(X.drop(editor.held_out.X.index), y.drop(editor.held_out.X.index))
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((99, "sex"), "no node 99"),
        ((0, "iland"), "Did you mean"),
        ((0, "year", 1900), "does not part"),
        ((0, "sex", 1), "categories"),
    ],
)
def test_impossible_edits(arguments, message):
    with pytest.raises(orepan.OrepanError, match=message):
        TreeEditor(C45Classifier(), *split(load_penguins())).force(*arguments)


def test_the_overfitting_curve():
    X, y = split(make_gaussians(2000))
    test = np.arange(2000) % 2 == 0
    curve = overfitting_curve(CARTClassifier(), dataset(X, y), PredefinedSplit(test - 1))
    assert curve["training"] == sorted(curve["training"], reverse=True)
    assert (curve["leaves"][0], curve["training"][-1]) == (1, pytest.approx(0, abs=1e-9))
    assert curve["validation"][-1] == pytest.approx(
        1 - CARTClassifier().fit(X[~test], y[~test]).score(X[test], y[test])
    )
    assert min(curve["validation"]) < curve["validation"][-1] - 0.02


def test_a_forced_test_keeps_the_branch_for_missing_values():
    X = pd.DataFrame({"x": [1.0] * 20 + [2.0] * 30 + [np.nan] * 20})
    y = list("a" * 20 + "b" * 30 + "c" * 20)
    assert TreeEditor(C45Classifier(missing="branch"), X, y).force(0, "x", threshold=1).score() == 1
    assert "takes the heaviest" in repr(C45Classifier(missing="heaviest").fit(X, y).explain(X[-1:])[0])
