"""ID3, the user's own trees, forests, rule lists and C4.5's policies for missing values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

import orepan
from orepan import export
from orepan.datasets import load_penguins, load_weather, make_chessboard
from orepan.trees import C45Classifier, ForestClassifier, ID3Classifier, RuleListClassifier, TDIDTClassifier
from tests.naive import trees as naive
from tests.tables import mixed_tables, split

PAIRS = pd.DataFrame(
    [(4, 8, 1), (6, 12, 1), (3, 15, 0), (6, 13, 1), (2, 4, 1), (10, 20, 1), (3, 15, 0), (8, 16, 1), (5, 7, 0),
     (12, 24, 1), (13, 1, 0), (22, 44, 1), (16, 32, 1), (14, 28, 1), (5, 9, 0), (30, 60, 1), (9, 7, 0), (7, 13, 0),
     (11, 15, 0)],
    columns=["n", "k", "class"],
)  # fmt: skip
TESTS = {
    "t1": lambda row: row.n % 2 == 0 and row.k % 2 == 0,
    "t2": lambda row: row["n"] % 2 == 1 or row["k"] == 2 * row["n"],
    "t3": lambda row: row.n % 2 == 0 or row.k == 2 * row.n + 1,
}


def test_the_users_own_tests():
    model = TDIDTClassifier(TESTS).fit(*split(PAIRS))
    first = model.trace(*split(PAIRS)).steps[0]
    assert {c.test: round(c.info, 3) for c in first.candidates} == {"t1": 0.238, "t2": 0.939, "t3": 0}
    assert [str(rule.conditions[0]) for rule in model.rules()] == ["t3 = True", "t3 = False"]
    fresh = pd.DataFrame([(n, k) for n in range(1, 20) for k in (2 * n, 2 * n + 1, 2 * n + 3)], columns=["n", "k"])
    assert model.score(fresh, (fresh["k"] - 2 * fresh["n"] < 2).astype(int)) < 0.7
    assert cross_val_score(model, *split(PAIRS), cv=3).mean() > 0.9
    assert "t3 = True" in export.to_svg(model)
    assert model.explain(fresh[:1])[0].changes[0].column == "t3"


def test_the_users_functions_are_never_saved_or_exported(tmp_path):
    for model in (TDIDTClassifier(TESTS), TDIDTClassifier(criterion=lambda counts: 1.0)):
        with pytest.raises(orepan.OrepanError, match="your own function"):
            orepan.save(model.fit(*split(PAIRS)), tmp_path / "m")
    with pytest.raises(orepan.OrepanError, match="cannot call your own tests"):
        export.to_sql(TDIDTClassifier(TESTS).fit(*split(PAIRS)))


def test_the_users_criterion_and_pruner():
    def most_branches(counts):
        return len(counts)

    model = TDIDTClassifier(criterion=most_branches, pruner=lambda node, leaves: node.sum() < 14)
    assert model.fit(*split(load_weather())).get_n_leaves() == 3
    steps = model.trace(*split(load_weather())).steps
    assert steps[0].reason == "It has the highest most_branches, 3. It ties with temperature, and comes first."
    assert (steps[-2].action, steps[-1].action) == ("cut", "keep")


@given(mixed_tables(missing=(0.0,)))
def test_the_engine_and_plain_python_grow_the_same_id3_tree(table):
    X, y = table
    X = X.apply(lambda values: values.cat.remove_unused_categories() if values.dtype == "category" else values)
    assert ID3Classifier().fit(X, y).to_text() == TDIDTClassifier().fit(X, y).to_text()


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio", "random"])
def test_id3_goes_on_without_gain(criterion):
    X = pd.DataFrame({"a": list("xxyy"), "b": list("xyxy")})
    assert ID3Classifier(criterion).fit(X, [0, 1, 1, 0]).score(X, [0, 1, 1, 0]) == 1


def test_random_tests_depend_on_the_seed_alone():
    roots = [
        ID3Classifier("random", seed).fit(*split(load_weather())).tree_.nodes.column[0] for seed in [*range(30), 0]
    ]
    assert (set(roots), roots[0]) == ({0, 1, 2, 3}, roots[-1])


@given(mixed_tables(most_rows=100, missing=(0.3,)))
def test_a_branch_for_missing_values_is_one_more_category(table):
    X, y = table
    X = X.apply(lambda values: values if values.dtype == "category" else values.round().astype("category"))
    X = X.apply(lambda values: values.cat.set_categories(values.cat.categories[:4]))
    model = C45Classifier(missing="branch", prune=False).fit(X, y)
    tree = model.tree_
    columns = model.schema_.encode(X)
    np.testing.assert_allclose(tree.answers(columns), [naive.answer(tree, row) for row in columns.T])
    assert (tree.nodes.weight % 1 == 0).all()
    for candidate in model.trace(X, y).steps[0].candidates:
        if candidate.score is not None:
            codes = X[candidate.column].cat.codes
            rows = range(len(y))
            branches = [[(i, 1.0) for i in rows if codes[i] == code] for code in set(codes)]
            assert candidate.gain * len(y) == pytest.approx(naive.gain(list(y), branches, "entropy"), abs=1e-9)


def test_the_three_policies_for_missing_values():
    X = pd.DataFrame({"x": [1.0] * 6 + [2.0] * 4 + [np.nan] * 3})
    y = list("aaaaaabbbbccc")
    shares = [
        C45Classifier(missing=policy).fit(X, y).predict_proba(X[-1:])[0] for policy in ("blend", "heaviest", "branch")
    ]
    np.testing.assert_allclose(shares, [[6 / 13, 4 / 13, 3 / 13], [10 / 13, 0, 3 / 13], [0, 0, 1]])
    assert "x is missing: c" in C45Classifier(missing="branch").fit(X, y).to_text()


def test_the_forest_matches_scikit_learns_and_knows_its_own_score():
    X, y = split(make_chessboard(1500, noise=0.1, random_state=0))
    X = X.assign(z=np.random.default_rng(0).random(1500))
    fresh_X, fresh_y = split(make_chessboard(1500, noise=0.1, random_state=1))
    fresh = fresh_X.assign(z=np.random.default_rng(1).random(1500)), fresh_y
    model = ForestClassifier(n_jobs=1).fit(X, y)
    assert model.score(*fresh) == pytest.approx(
        RandomForestClassifier(random_state=0).fit(X, y).score(*fresh), abs=0.02
    )
    assert model.oob_score_ == pytest.approx(model.score(*fresh), abs=0.04)
    assert model.feature_importances_.argmin() == 2
    assert np.array_equal(model.predict_proba(X), ForestClassifier(n_jobs=3).fit(X, y).predict_proba(X))


@given(mixed_tables(most_rows=150), st.sampled_from([0.05, 0.25]))
def test_the_first_rule_that_fits_decides(table, confidence):
    X, y = table
    model = RuleListClassifier(confidence).fit(X, y)
    columns = dict(zip(X, model.schema_.encode(X), strict=True))
    rules = model.rules()
    first = [
        next(r for r in rules if all(c.holds(columns[c.column.name])[i] for c in r.conditions)) for i in range(len(y))
    ]
    assert [rule.prediction for rule in first] == list(model.predict(X))
    assert [first.count(rule) for rule in rules] == [rule.rows for rule in rules]


def test_rules_are_shorter_than_the_tree():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 4)).astype(bool), columns=list("abcd"))
    y = (X["a"] & X["b"]) | (X["c"] & X["d"])
    rules = RuleListClassifier().fit(X, y).rules()
    assert (
        sum(len(rule.conditions) for rule in rules)
        <= 8
        < sum(len(r.conditions) for r in C45Classifier().fit(X, y).rules())
    )
    assert RuleListClassifier().fit(X, y).score(X, y) == 1
    assert cross_val_score(RuleListClassifier(), *split(load_penguins())).mean() > 0.93
