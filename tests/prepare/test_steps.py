import zipfile

import numpy as np
import pandas as pd
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from sklearn import decomposition
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import StandardScaler

import orepan
from orepan import OrepanError, prepare
from orepan.datasets import load_penguins, load_weather
from orepan.neighbors import KNNClassifier
from orepan.prepare import Balance, Discretize, Fill, PreparedClassifier, RankColumns, Scale, SearchColumns
from orepan.reduction import ENN, Summarize
from orepan.trees import C45Classifier
from tests.naive import clustering as naive

# From Weka 3.6.14: weka.filters.supervised.attribute.Discretize -c last
WEKAS_CUTS = {
    "iris": [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]],
    "diabetes": [[6.5], [99.5, 127.5, 154.5], [], [], [14.5, 121], [27.85], [0.5275], [28.5]],
}


def column(*values, name="x"):
    return pd.DataFrame({name: values})


@pytest.mark.parametrize("name", WEKAS_CUTS)
def test_mdl_cuts_are_wekas(shared, name):
    table = orepan.read_table(shared / f"data/{name}.arff")
    assert list(Discretize("mdl").fit(table.iloc[:, :-1], table.iloc[:, -1]).cuts_.values()) == WEKAS_CUTS[name]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=2, max_size=50), st.integers(2, 6))
def test_chi_merge_is_the_naive_one(rows, most):
    values, classes = map(list, zip(*rows, strict=True))
    cuts = Discretize("chimerge", most, significance=0.2).fit(column(*values), classes).cuts_["x"]
    assert [max(v for v in values if v <= cut) for cut in cuts] == naive.chi_merge(values, classes, 0.2, most)


@pytest.mark.parametrize(
    ("step", "cuts"),
    [
        (Discretize("width", 3), [33.33, 66.67]),
        (Discretize("frequency", 3), [0.5, 26]),
        (Discretize("kmeans", 3), [26, 75.5]),
        (Discretize(at=(7, 3)), [3, 7]),
    ],
    ids=repr,
)
def test_cuts_without_a_target(step, cuts):
    assert step.fit(column(0, 0, 0, 0, 0, 0, 1, 1, 2, 50, 51, 100, None)).cuts_["x"] == cuts


def test_nested_intervals():
    table = Discretize("width", 2, levels=2).fit_transform(column(*range(9), None, name="age"))
    assert table["age_1"].cat.categories.tolist() == ["<= 4", "> 4"]
    assert (table.groupby("age_2")["age_1"].nunique() == 1).all()
    assert table["age_2"].nunique() == 4
    assert table.iloc[-1].isna().all()


@pytest.mark.parametrize(
    ("step", "number", "text"),
    [
        (Fill(), 2.5, "b"),
        (Fill("mean"), 4.25, "b"),
        (Fill("mode"), 2, "b"),
        (Fill("constant", "0,5"), 0.5, "0,5"),
        (Fill("category"), None, "missing"),
        (Fill("nearest"), 10, "c"),
    ],
    ids=repr,
)
def test_filling(step, number, text):
    X = pd.DataFrame({"key": [1, 2, 3, 9, 10], "x": [2, 2, 3, 10, None], "c": ["a", "b", "b", "c", None]})
    filled = step.fit_transform(X)
    assert filled.iloc[:4].astype(str).equals(X.iloc[:4].astype(filled.dtypes).astype(str))
    assert (None if pd.isna(filled["x"][4]) else filled["x"][4], filled["c"][4]) == (number, text)
    assert step.transform(X.assign(c="new"))["c"].tolist() == ["new"] * 5


def test_dates_are_filled_and_cut_as_dates():
    X = column(*pd.to_datetime(["2024-01-01", "2024-01-05", None]))
    assert Fill().fit_transform(X)["x"][2] == pd.Timestamp("2024-01-03")
    assert Discretize(bins=2).fit_transform(X)["x"][0] == "<= 2024-01-03"


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Scale(), [0, 1]),
        (Scale(low=-5, high=5), [-5, 5]),
        (Scale("zscore"), [-1, 1]),
        (Scale("softmax"), [0.268941, 0.731059]),
        (Scale("sigmoid", steepness=2, shift=1), [0.1 + 0.8 * 0.017986, 0.5]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("unit", [1, 1e-200, 1.7e308])
def test_scales(step, expected, unit):
    scaled = step.fit_transform(column(-unit, unit, None).assign(c="text"))
    np.testing.assert_allclose(scaled["x"], [*expected, np.nan], atol=1e-6)
    assert scaled["c"].tolist() == ["text"] * 3


def test_cleaning():
    X = column(*range(98), 98, 1e6).assign(c=["a", None] * 50)
    assert prepare.DropExtremes().fit(X).sample_indices_.tolist() == list(range(1, 99))
    assert prepare.DropExtremes("bins").fit(X).sample_indices_.tolist() == list(range(99))
    assert len(prepare.DropIncomplete().fit_resample(X)[0]) == 50
    deduplicated = prepare.DropDuplicates().fit(column(1, 1, 1, None, None), list("aabaa"))
    assert deduplicated.sample_indices_.tolist() == [0, 2, 3]


def test_a_hierarchy_from_a_map():
    step = prepare.Recode({"Brno": "Moravia", "zlin": "Moravia", "?!": ""}, others="other", into="region")
    table = step.fit_transform(column("Brno", "Zlin", "Cheb", "?!", None, name="town").assign(size="big"))
    assert list(table) == ["town", "region", "size"]
    assert table["region"].astype(object).fillna("-").tolist() == ["Moravia", "Moravia", "other", "-", "-"]


def test_one_hot_keeps_names_apart():
    X = pd.DataFrame({"c": ["red", "blue"], "c=red": [7, 8]})
    step = prepare.OneHot().fit(X)
    assert step.get_feature_names_out().tolist() == ["c=blue", "c=red_", "c=red"]
    assert step.transform(X.assign(c=["green", "red"])).to_numpy().tolist() == [[0, 0, 7], [0, 1, 8]]


def test_pca_is_scikit_learns_and_leaves_text():
    X = load_penguins().dropna()
    table = prepare.PCA(2).fit_transform(X)
    expected = decomposition.PCA(2).fit_transform(StandardScaler().fit_transform(X.select_dtypes("number")))
    assert list(table) == ["island", "pc1", "pc2", "sex", "species"]
    np.testing.assert_allclose(table[["pc1", "pc2"]], expected, atol=1e-9)


def test_wavelets_keep_the_strongest_coefficients():
    signals = np.random.default_rng(0).normal(size=(30, 4)).repeat(4, axis=1)
    step = prepare.Wavelet(keep=4).fit(signals)
    assert step.energy_ == pytest.approx(1)
    np.testing.assert_allclose(step.transform(signals), np.hstack(pywt.wavedec(signals, "haar")[:3]))


@pytest.mark.parametrize(
    ("criterion", "scores"),
    [
        ("gain", [0.247, 0.029, 0.152, 0.048]),
        ("gain_ratio", [0.156, 0.019, 0.152, 0.049]),
        ("chi2", [3.547, 0.57, 2.8, 0.933]),
    ],
)
def test_ranking_the_weather(criterion, scores):
    X = load_weather()
    step = RankColumns(criterion, keep=2).fit(X.drop(columns="play"), X["play"])
    assert [round(score, 3) for score in step.scores_.values()] == scores
    assert list(step.transform(X)) == ["outlook", "humidity"]


@pytest.mark.parametrize(
    "step",
    [
        *(SearchColumns(way, 2) for way in ("forward", "backward", "stepwise")),
        prepare.TreeColumns(),
        RankColumns(keep=2),
    ],
    ids=repr,
)
@pytest.mark.parametrize("regression", [False, True])
def test_selection_finds_the_columns_that_matter(step, regression):
    X = pd.DataFrame(np.random.default_rng(0).random((400, 5)), columns=list("abcde"))
    y = 2.5 * (X.b > 0.5) + (X.d > 0.5)
    assert step.fit(X, y if regression else y.astype(str)).selected_ == ["b", "d"]


def test_stepwise_drops_a_column_that_only_stood_in():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(2, size=(900, 3)).astype(str), columns=list("abc"))
    y = X.a + X.b + X.c
    X.insert(0, "proxy", y.mask(random.random(900) < 0.4, random.permutation(y.tolist())))
    assert "proxy" in SearchColumns("forward").fit(X, y).selected_
    assert SearchColumns("stepwise").fit(X, y).selected_ == ["a", "b", "c"]


@pytest.mark.parametrize(("method", "size"), [("over", 152), ("under", 1), ("smote", 152)])
def test_balancing_a_mixed_table(method, size):
    X = load_penguins().iloc[:277]
    y = X.pop("species")
    new, classes = Balance(method).fit_resample(X, y)
    assert classes.value_counts().tolist() == [size] * 3
    gentoo = new[(classes == "Gentoo").to_numpy()]
    assert set(gentoo["island"]) == {"Biscoe"}
    assert gentoo["body_mass_g"].dropna().between(3_950, 6_300).all()
    assert (len(gentoo.drop_duplicates()) > 124) == (method == "smote")


def test_noise_shuffle_and_split():
    X = column(*np.arange(1_000.0))
    y = pd.Series(list("aaab") * 250)
    noisy, wrong = prepare.AddNoise(0.5, wrong=0.2).fit_resample(X, y)
    assert (noisy - X).std()["x"] / X.std()["x"] == pytest.approx(0.5, rel=0.1)
    assert (wrong != y).sum() == 200
    shuffled = prepare.Shuffle().fit_resample(X, y)[0]["x"].tolist()
    assert sorted(shuffled) == X["x"].tolist() != shuffled
    assert prepare.Split(0.2).fit_resample(X, y)[1].value_counts().tolist() == [600, 200]
    assert prepare.Split(0.002, shuffle=False).fit(X).held_out_.tolist() == [998, 999]


@pytest.mark.parametrize("method", ["over", "smote"])
def test_nothing_leaks_from_selecting_and_balancing_pure_noise(method):
    random = np.random.default_rng(0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    X = pd.DataFrame(random.normal(size=(200, 150))).add_prefix("c")
    y = pd.Series(random.random(200) < 0.25)
    model = PreparedClassifier([RankColumns("chi2", 8), Balance(method)], KNNClassifier())
    assert abs(cross_val_score(model, X, y, cv=folds, scoring="balanced_accuracy").mean() - 0.5) < 0.08
    beforehand = Balance(method).fit_resample(RankColumns("chi2", 8).fit_transform(X, y), y)
    assert cross_val_score(KNNClassifier(), *beforehand, cv=folds, scoring="balanced_accuracy").mean() > 0.75


def test_a_saved_chain_changes_columns_but_never_rows_at_prediction(tmp_path):
    X = load_penguins()
    y = X.pop("species")
    steps = [
        prepare.DropIncomplete(),
        prepare.DropDuplicates(),
        prepare.DropExtremes(),
        prepare.AddNoise(),
        prepare.Shuffle(),
        prepare.Recode({"Dream": "south"}),
        Fill("nearest"),
        prepare.DropColumns(columns="year"),
        Balance("smote"),
        Discretize("mdl", columns="bill_length_mm"),
        prepare.OneHot(),
        Scale(),
        prepare.TreeColumns(columns=["sex=male"]),
        prepare.Wavelet(keep=1.0),
        prepare.PCA(),
        RankColumns(keep=5),
        SearchColumns(keep=4),
        ENN(),
        Summarize(60),
    ]
    model = PreparedClassifier(steps, KNNClassifier()).fit(X, y)
    orepan.save(model, tmp_path / "m")
    loaded = orepan.load(tmp_path / "m")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert loaded.predict(X[3:4]).shape == (1,)
    assert loaded.score(X, y) > 0.9
    with pytest.raises(OrepanError, match="preparation"):
        orepan.export.to_sql(PreparedClassifier([Scale()]).fit(X, y), "t")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Scale(columns="island"), "numeric columns, and 'island'"),
        (Fill(columns="ilsand"), "Did you mean 'island'"),
        (Fill("constant", "x", columns="year"), "cannot be filled"),
        (Scale(low=2), "less than"),
        (prepare.Wavelet("harr"), "'haar'"),
        (Discretize("mdl"), "target"),
    ],
    ids=repr,
)
def test_refusals(step, message):
    with pytest.raises(OrepanError, match=message):
        step.fit(load_penguins())


def test_numbers_are_cut_at_numbers_and_dates_at_dates():
    X = pd.DataFrame({"age": [20.0, 40.0], "day": pd.to_datetime(["2023-05-01", "2024-05-01"])})
    assert Discretize(at=30).fit_transform(X)["day"].equals(X["day"])
    at = Discretize.settings[4].parse("30, 2024-01-01")
    assert Discretize(at=at).fit_transform(X).to_numpy().tolist() == [
        ["<= 30", "<= 2024-01-01"],
        ["> 30", "> 2024-01-01"],
    ]
    with pytest.raises(OrepanError, match="dates at dates"):
        Discretize(at=2024, columns=["day"]).fit(X)


@pytest.mark.parametrize("step", ["fill", "recode mapping=yes=ticked", "one-hot"])
def test_a_blank_tick_box_stays_blank_at_prediction(cli, write, step):
    path = write("size,member,y\n" + "".join(f"{n % 7},{'yes,in' if n % 3 else ',out'}\n" for n in range(90)))
    cli("mine", path, "--step", step, "--use", "member", "-o", "out")
    assert cli.json("predict", "out/model.orepan", path)["predicted"] == {"in": 60, "out": 30}


@pytest.mark.parametrize("step", [Scale(), Fill(), Discretize()], ids=repr)
def test_an_array_has_the_same_codes_in_every_batch(step):
    X = np.array([[1, "a"], [2, "b"], [3, "c"]], object)
    assert step.fit(X).transform(X[2:]).tolist() == step.transform(X)[2:].tolist()


def test_twins_in_letter_case_do_not_stand_in_for_each_other():
    words = pd.DataFrame({"v": ["hid", "hId"]})
    recode = prepare.Recode({"hid": "X"}).fit(words)
    assert recode.transform(words[1:])["v"].tolist() == ["hId"]
    X = pd.DataFrame({"t": [1, 1, 1, 1], "T": [1, 2, 8, 9]})
    with pytest.raises(OrepanError, match="lacks columns"):
        KNNClassifier().fit(X, list("aabb")).predict(X[["t"]])


def test_weights_pass_through_steps():
    X = pd.DataFrame({"orepan_weight": [9.0, 1, 1], "x": [1.0, 2, 3]})
    assert Scale().fit_transform(X)["orepan_weight"].tolist() == [9, 1, 1]
    assert prepare.Shuffle().fit_resample(X)[0].sort_values("x")["orepan_weight"].tolist() == [9, 1, 1]


def test_a_dropped_column_leaves_no_values_in_the_model_file(tmp_path):
    X = pd.DataFrame({"email": [f"p{n}@example.org" for n in range(30)], "x": np.arange(30.0), "c": ["a", "b"] * 15})
    steps = [prepare.DropColumns(columns=np.array(["email"])), prepare.Recode({"a": np.nan})]
    path = tmp_path / "m.orepan"
    orepan.save(PreparedClassifier(steps).fit(X, X["x"] > 9), path)
    assert b"@" not in zipfile.ZipFile(path).read("model.json")
    assert orepan.load(path).score(X, X["x"] > 9) == 1


@pytest.mark.parametrize("method", ["median", "nearest"])
def test_no_row_is_given_anothers_identifier(method):
    owners = [f"person {n}" for n in range(29)]
    X = pd.DataFrame({"owner": [None, *owners], "x": range(30)})
    assert Fill(method).fit_transform(X)["owner"].tolist() == ["missing", *owners]
    assert Fill("mode").fit_transform(X)["owner"][0] == Fill(method).fit_transform(X[:8])["owner"][0] == "person 0"


def test_an_interval_is_quoted_in_a_tree():
    model = PreparedClassifier([Discretize(at=[2])], C45Classifier()).fit(column(1, 2, 3, 4), list("aabb"))
    assert model.learner_.to_text().startswith('x = "<= 2": a')
