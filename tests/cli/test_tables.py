from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan.catalog.method import Role
from orepan.catalog.registry import methods
from orepan.catalog.steps import join_step, split_step
from orepan.commands.recipes import read_recipe
from orepan.datasets import load_penguins, load_taxi

HOSTILE = "R&D <b>$5^$"


@pytest.fixture
def penguins(cli):
    table = load_penguins().rename(columns={"bill_length_mm": HOSTILE})
    table.insert(0, "tag", [f"+{700_000 + n}x" for n in range(len(table))])
    table["island"] = table["island"].cat.rename_categories({"Dream": "</script><img src=x>"})
    orepan.write_table(table, "penguins.csv")
    return "penguins.csv"


def steps(*texts):
    return [part for text in texts for part in ("--step", text)]


def test_the_taxi_question(cli, visit):
    orepan.write_table(load_taxi(), "taxi.csv")
    shown = cli("profile", "taxi.csv", "--column", "km", "--at-least", 40, "--width", 7, "-o", "out")
    page = visit("out/report.html").inner_text("main")
    for text in ("63 and over", "0.4387 on 7 degrees", "14.067", "at least 40 in 42.9% of cases", "47.0% of the 100"):
        assert text in shown
        assert text in page
    assert cli.json("profile", "taxi.csv", "--at-least", 40)["distribution"]["family"] == "normal"


def test_where_no_family_fits_the_data_answer(cli):
    orepan.write_table(pd.DataFrame({"x": np.random.default_rng(0).normal(np.arange(600) % 2 * 10 + 20)}), "two.csv")
    shown = cli("profile", "two.csv", "--column", "x", "--at-most", 25)
    assert "No family fits" in shown
    assert "at most 25 in 50.0% of the 600 rows" in shown


def test_a_profile_finds_what_is_wrong(cli, penguins, visit):
    table = orepan.read_table(penguins)
    table = pd.concat([table, table[:2], table[5:6].assign(species="Gentoo", tag="new")], ignore_index=True)
    orepan.write_table(
        table.assign(
            one=1, code=table["species"].cat.codes if table["species"].dtype == "category" else table["species"].str[0]
        ),
        "bad.csv",
    )
    found = cli.json("profile", "bad.csv", "-t", "species", "--ignore", "code", "-o", "page.html")
    assert (found["identifiers"], found["constants"], found["duplicates"]["rows"]) == (["tag"], ["one"], 2)
    assert found["conflicts"] == {"rows": 2, "example": ["data row 6 (line 7)", "data row 347 (line 348)"]}
    mass = next(column for column in found["columns"] if column["name"] == "body_mass_g")
    assert (mass["missing"], mass["min"], mass["max"], mass["median"]) == (
        2,
        2_700,
        6_300,
        table["body_mass_g"].median(),
    )
    by_class = np.sum([bar["counts"] for bar in mass["histogram"]], axis=0).tolist()
    assert by_class == table.groupby("species")["body_mass_g"].count().tolist()
    page = visit("page.html")
    assert HOSTILE in page.inner_text("[data-part=ranking]")
    assert not page.locator("b, img").count()
    assert "700" + "001" not in Path("page.html").read_text("utf-8")
    assert cli.json("profile", "bad.csv", "-t", "species")["leaks"] == ["code"]


@pytest.mark.parametrize(
    "text",
    ["a\n1\n", "a,b\n1,x\n2,x\n", "when,n\n2024-01-01,1e308\n2024-03-01,-1e308\n,\n2025-01-01,5\n", "a,b\nx,\ny,\n"],
)
def test_any_table_has_a_profile(cli, write, text):
    assert cli.json("profile", write(text), "--no-target")["rows"] >= 1
    assert "Report" in cli("profile", write(text))


NEEDS = {"recode": " mapping=Biscoe=north", "drop-columns": " year", "roll-up": " island"}


@pytest.mark.parametrize("name", [name for name in methods(Role.STEP) if name not in ("join", "aggregate")])
def test_every_step_runs_with_its_defaults(cli, penguins, name):
    found = cli.json("prepare", penguins, *steps(name + NEEDS.get(name, "")))
    table = orepan.read_table(found["files"]["table"])
    assert len(table) == found["rows"] == found["steps"][0]["rows"]
    assert (table.columns[0] == "orepan_weight") == (methods(Role.STEP)[name].group == "reducers" or name == "balance")


def test_a_chain_keeps_identifiers_with_their_rows_and_says_what_changed(cli, penguins):
    shown = cli(
        "prepare",
        penguins,
        "-o",
        "out.csv",
        *steps("shuffle", "drop-incomplete columns=year,body_mass_g", f"scale zscore columns={HOSTILE}", "fill"),
    )
    assert all(text in shown for text in ("Dropped 2 rows", "Rescaled 1 column", "Filled 9 cells: 9 in 'sex'"))
    before, after = (orepan.read_table(name).set_index("tag") for name in (penguins, "out.csv"))
    assert list(after) == list(before)
    assert after["body_mass_g"].tolist() == before["body_mass_g"][after.index].tolist()
    assert after[HOSTILE].std(ddof=0) == pytest.approx(1)


def test_steps_after_a_split_learn_nothing_from_the_held_out_rows(cli, write):
    path = write("x,c\n" + "".join(f"{x}.5,{'ab'[x % 2]}\n" for x in range(10)))
    cli("prepare", path, "-o", "a.csv", "--held-out", "b.csv", *steps("split 50% shuffle=false", "scale", "balance"))
    assert orepan.read_table("b.csv")["x"].tolist() == [1.25, 1.5, 1.75, 2, 2.25]
    assert cli.json("prepare", path, "-o", "c.csv", *steps("split"))["files"]["held_out"] == "c.held-out.csv"
    assert "--held-out" in cli.refuses("prepare", path, "-o", "c.csv", *steps("split"))


def test_joins_and_maps_from_files(cli, penguins, write):
    write("Island;km2\nbiscoe;12,5\nTorgersen;0,5\nAnvers;2432\n", "islands.csv")
    write("old,new\nBiscoe,north\nTorgersen,north\n", "map.csv")
    chain = steps("join islands.csv on=island", "recode file=map.csv into=side")
    shown = cli("prepare", penguins, "-o", "out.parquet", *chain)
    assert "124 rows found no match" in shown
    assert "1 row of the other table matched none here, such as 'Anvers'" in shown
    table = orepan.read_table("out.parquet")
    assert (table.columns[-1], table["km2"][0], table["side"][0]) == ("species", 0.5, "north")
    assert "km2" in [column["name"] for column in cli.json("mine", penguins, *chain)["columns"]]
    assert "never overwritten" in cli.refuses("prepare", penguins, "-o", "islands.csv", *chain)


def test_mine_stores_its_steps_and_predicts_every_row(cli, penguins, visit):
    chain = steps("drop-incomplete", "balance smote", "scale", "pca 2")
    cli("mine", penguins, "-o", "out", *chain)
    assert "Added 2 columns: 'pc1', 'pc2'" in visit("out/report.html").inner_text("[data-part=steps]")
    assert cli.json("predict", "out/model.orepan", penguins)["rows"] == 344
    assert "pc1" in cli("explain", "out/model.orepan", penguins, "--row", 1)
    assert "preparation" in cli.refuses("export", "out/model.orepan", "--to", "sql")


def test_mine_scores_noise_at_chance(cli):
    random = np.random.default_rng(0)
    orepan.write_table(
        pd.DataFrame(random.normal(size=(200, 80))).add_prefix("c").assign(y=random.random(200) < 0.25), "noise.csv"
    )
    score = cli.json("mine", "noise.csv", "-m", "knn", *steps("rank-columns keep=5", "balance"))["score"]
    assert (score["rows"], abs(score["balanced_accuracy"] - 0.5) < 0.08) == (200, True)


def test_the_target_can_be_cut_into_classes(cli, penguins):
    found = cli.json("mine", penguins, "-t", "body_mass_g", *steps("discretize at=4000 columns=body_mass_g"))
    assert [own["name"] for own in found["score"]["classes"]] == ["<= 4000", "> 4000"]


def test_reduce_after_steps(cli, penguins):
    cli("reduce", penguins, "-m", "summarize", "-o", "small.csv", "--model", "m.orepan", *steps("fill", "pca 2"))
    assert list(orepan.read_table("small.csv")) == ["orepan_weight", "island", "pc1", "pc2", "sex", "species"]
    table = orepan.read_table(penguins)
    assert orepan.load("m.orepan").score(table, table["species"]) > 0.9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fil", "'fill'"),
        ("fill metod=mean", "'method'"),
        ("fill average", "median or mean"),
        ("scale columns=island", "in the step 'scale columns=island'"),
        ("join islands.csv", "needs on="),
        ("drop-columns", "needs columns="),
    ],
)
def test_a_wrong_step_is_named(cli, penguins, text, message):
    assert message in cli.refuses("prepare", penguins, *steps(text))


@pytest.mark.parametrize("value", ["a b", "O'Neil, x=1", '"a,b",c', "a=b, c d=e", ""])
def test_a_steps_text_keeps_any_value(value):
    settings = {"columns": value, "method": "mean"}
    method, parsed = split_step(join_step("fill", settings))
    assert (method.name, parsed) == ("fill", settings)


@pytest.mark.parametrize(
    ("method", "part"),
    [("kmeans", "rows"), ("hierarchical", "dendrogram"), ("fuzzy", "rules"), ("qt", "rules"), ("som", "map")],
)
def test_cluster(cli, penguins, visit, method, part):
    found = cli.json("cluster", penguins, "-m", method, "-t", "species", "--ignore", "sex,year", "-o", "out")
    table, n = orepan.read_table("out/clusters.csv"), len(found["clusters"])
    assert table["cluster"].value_counts().sort_index().tolist() == [own["rows"] for own in found["clusters"]]
    assert (f"membership_{n - 1}" in table) == (method == "fuzzy")
    assert found["fidelity"] > 0.9
    assert found["agreement"]["rand"] > 0.3
    page = visit("out/report.html")
    assert all(page.locator(f"[data-part={name}]").count() for name in (part, "suggestion", "profiles", "tree"))
    assert not page.locator("b, img").count()
    cli("predict", "out/model.orepan", penguins, "-o", "again.csv")
    assert (orepan.read_table("again.csv")["prediction"] == table["cluster"]).mean() > 0.99
    assert "Rules" in cli("cluster", penguins, "-m", method, "-o", "out")


def test_cluster_cases(cli, write):
    assert "only 2 distinct rows" in cli("cluster", write("x\n1\n1\n1\n6\n6\n"), "-k", 3, "-o", "found.xlsx")
    assert "14 clusters cannot be made from 4 rows" in cli.refuses("cluster", write("x\n1\n2\n4\n9\n"), "-k", 14)
    Path("mine").mkdir()
    write("keep me", "mine/clusters.csv")
    assert "not orepan's" in cli.refuses("cluster", "table.csv", "-o", "mine")


@pytest.fixture
def customers(cli, write):
    rows = [f"C{100 + n},{'x' if n % 3 else ''},{20 + n % 2},{'ab'[n % 2]}\n" for n in range(60)]
    return write("customer_id,vip,age,class\n" + "".join(rows), "customers.csv")


@pytest.mark.parametrize("step", ["fill", "drop-incomplete", "drop-duplicates"])
def test_tick_boxes_and_distinct_customers_survive_cleaning(cli, customers, step):
    cli("prepare", customers, "-o", "out.csv", *steps(step))
    assert Path("out.csv").read_text().split() == customers.read_text().split()


def test_another_file_is_read_as_asked_and_keeps_its_identifiers(cli, customers, write):
    write(
        "customer_id,order_id,amount\n" + "".join(f"C{100 + n},{5_000 + n},{n % 4 or -999}\n" for n in range(60)),
        "o.csv",
    )
    cli("prepare", customers, "--missing", -999, "-o", "a.csv", *steps("aggregate o.csv on=customer_id functions=min"))
    table = orepan.read_table("a.csv")
    assert (list(table)[3:], table["amount_min"].min()) == (["amount_min", "class"], 1)
    cli("prepare", customers, "-o", "b.csv", *steps("join o.csv on=customer_id", "scale"))
    assert orepan.read_table("b.csv")["order_id"][7] == 5_007


def test_the_target_cannot_be_copied_into_an_input(cli, customers):
    assert "in place" in cli.refuses("mine", customers, *steps("recode mapping=a=A columns=class into=copy"))


def test_fuzzy_centres_are_kept_apart(cli):
    orepan.write_table(
        pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (200, 12))).add_prefix("c"), "wide.csv"
    )
    found = cli.json("cluster", "wide.csv", "-m", "fuzzy", "-k", 3, "-o", "out")
    assert orepan.read_table("out/clusters.csv")["membership_0"].max() > 0.6
    assert "centres merged" in str(found["notes"])


def test_a_model_keeps_its_report(cli, penguins):
    cli("mine", penguins, "-o", "out")
    report = Path("out/report.html").read_bytes()
    assert "belongs with model.orepan" in cli.refuses("compare", penguins, "-m", "c45", "-o", "out")
    assert Path("out/report.html").read_bytes() == report
    assert "is the target" in cli.refuses("compare", penguins, "--target", "species", "--group", "species")


def test_no_command_replaces_a_file_that_is_not_its_own(cli, penguins, write):
    cli("profile", penguins, "-o", "out")
    for command, name in (("compare", "results.csv"), ("cluster", "clusters.csv")):
        write("keep me", f"out/{name}")
        assert "not orepan's" in cli.refuses(command, penguins, "-o", "out")
    write("island,km2\nBiscoe,4\nDream,5\nTorgersen,1\n", "side.csv")
    assert "is an input" in cli.refuses("reduce", penguins, *steps("join side.csv on=island"), "-o", "side.csv")
    cli("mine", penguins, "-o", "out")
    cli("trace", penguins, "-o", "out")
    assert 'command = "mine"' in Path("out/recipe.toml").read_text()


def test_a_count_to_keep_holds_after_steps(cli, penguins):
    assert cli.json("reduce", penguins, "-m", "random", "--keep", 100, *steps("drop-incomplete"))["rows_kept"] == 100


def test_copies_do_not_narrow_the_intervals_of_a_reduction(cli, penguins):
    few = orepan.read_table(penguins).dropna().iloc[::5]
    orepan.write_table(few.loc[few.index.repeat(8)], "copies.csv")
    low, high = cli.json("reduce", "copies.csv", "-m", "random", "-t", "sex")["scores"]["all"]["interval"]
    assert high - low > 0.12


def test_groups_are_held_out_anew_in_each_repeat(cli, penguins):
    table = orepan.read_table(penguins)
    table.insert(0, "nest", [f"n{row % 20}" for row in range(len(table))])
    orepan.write_table(table, "nests.csv")
    found = cli.json(
        "compare", "nests.csv", "-m", "c45", "--group", "nest", "--hold-out", "30%", "--repeats", 6, "--jobs", 1
    )
    results = orepan.read_table(found["files"]["results"])
    assert (len(results), results["accuracy"].nunique() > 2) == (6, True)


def test_files_of_one_name_have_their_own_checksums(cli, penguins):
    for folder, n in (("a", 200), ("b", 300)):
        orepan.write_table(orepan.read_table(penguins)[:n], f"{folder}/t.csv")
    cli("compare", "a/t.csv", "b/t.csv", "-m", "c45", "--repeats", 1, "--jobs", 1, "-o", "out")
    recipe = read_recipe(Path("out/recipe.toml"))
    assert (len(recipe.checksums), recipe.differences()) == (2, [])


@pytest.mark.parametrize(
    ("command", "method", "key"),
    [
        ("mine", "cart", "max_depth"),
        ("trace", "cart", "max_depth"),
        ("cluster", "kmeans", "n_init"),
        ("reduce", "enn", "enn.n_neighbors"),
    ],
)
def test_every_command_gives_settings_as_values(cli, penguins, command, method, key):
    assert cli.json(command, penguins, "--method", method, "--set", f"{key.upper()}=2")["method"]["settings"] == {
        key: 2
    }


def test_a_profile_s_sd_is_that_of_a_sample(cli, write):
    write("x,y\n1.5,a\n2.5,b\n2.5,a\n7.5,b\n", "t.csv")
    assert cli.json("profile", "t.csv")["columns"][0]["sd"] == pytest.approx((22 / 3) ** 0.5)
