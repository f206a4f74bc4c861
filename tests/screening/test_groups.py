import numpy as np
import pandas as pd
import pytest

from tests.tables import signal_table, visits
from tests.test_nothing_leaked import text_of_files

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

FIRST_NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
FORMS = {
    "patient_id": lambda n: 770_000 + n,
    "subject#": lambda n: n + 1,
    "CustomerNo": lambda n: f"QZ{n:04}",
    "patient": lambda n: f"{FIRST_NAMES[n % 10]} QZ{'abcdefgh'[n // 10]}",
    "device": lambda n: f"QZ-{n}",
    "who": lambda n: f"{FIRST_NAMES[n % 10]} QZ{'abcdefgh'[n // 10]}",
    "k": lambda n: n,
}


def roles(summary):
    return {column["name"]: column["role"] for column in summary["columns"]}


@pytest.mark.parametrize("name", FORMS)
def test_random_labels_for_each_patient_score_at_chance(cli, name):
    patient, table = visits()
    table.insert(0, name, list(map(FORMS[name], patient)))
    summary = cli.mine(table, "-m", "cart")
    assert (summary["group"], roles(summary)[name]) == (name, "set aside")
    assert summary["score"]["interval"][0] < 0.5 < summary["score"]["interval"][1]
    assert ("for new patients" if name.startswith("patient") else "for new ") in summary["score"]["source"]
    assert "QZ" not in text_of_files("out")


def test_the_trees_own_choice_of_size_is_grouped_too(cli):
    patient, table = visits()
    assert cli.mine(table.assign(patient=patient), "-t", "y")["tree"]["leaves"] < 8
    assert cli.mine(table.assign(patient=patient), "-t", "y", "--group", "none")["tree"]["leaves"] > 15


def test_large_groups_under_a_neutral_name_show_by_their_scores(cli):
    patient, table = visits(30, 40)
    assert cli.mine(table.assign(tag=[f"t{n}" for n in patient]), "-t", "y")["group"] == "tag"


@pytest.mark.parametrize("name", ["region", "region_id", "k"])
@pytest.mark.parametrize("form", [str, "R{:02}".format, lambda n: "abcdefgh"[n // 5] + "aeiou"[n % 5]])
def test_forty_regions_are_a_category(cli, name, form):
    random = np.random.default_rng(1)
    region = random.integers(40, size=1_500)
    table = signal_table(1_500, regression=True)
    table["y"] += 2 * random.normal(size=40)[region]
    summary = cli.mine(table.assign(**{name: list(map(form, region))}), "-t", "y")
    assert (summary["group"], summary["importance"][0]["column"]) == (None, name)


def test_replicates_of_a_measurement_are_no_groups(cli):
    level = np.repeat(np.arange(60), 4)
    table = signal_table(240).assign(level=level, y=np.sin(level / 9) + np.random.default_rng(0).normal(0, 0.05, 240))
    assert cli.mine(table, "-t", "y")["group"] is None


def test_of_several_identifiers_the_outermost_groups_the_rows(cli):
    patient, table = visits(60, 8)
    order = patient * 10 + np.arange(len(patient)) % 2
    guest = np.where(np.arange(len(patient)) % 3 == 0, "guest", [f"C{n}" for n in patient])
    assert cli.mine(table.assign(order_id=order, account_id=patient), "-t", "y")["group"] == "account_id"
    summary = cli.mine(table.assign(customer_id=guest), "-t", "y")
    assert summary["group"] == "customer_id"


@pytest.mark.parametrize("option", ["--ignore", "--use"])
def test_rows_stay_together_whatever_the_model_may_see(cli, option):
    patient, table = visits()
    assert cli.mine(table.assign(patient_id=patient), "-t", "y", option, "patient_id")["group"] == "patient_id"


def test_the_other_commands_score_for_new_patients_too(cli):
    patient, table = visits(120)
    table.insert(0, "patient_id", patient)
    table.to_csv("t.csv", index=False)
    compared = cli.json("compare", "t.csv", "-m", "knn", "--repeats", 1)
    assert "for new patients" in compared["tables"][0]["design"]
    scores = [
        compared["candidates"][0]["score"],
        cli.json("reduce", "t.csv", "-m", "cnn")["scores"]["all"]["value"],
        cli.json("edit", "t.csv", "-m", "cart")["score"]["value"],
    ]
    cli("prepare", "t.csv", "--step", "shuffle", "-o", "t.parquet")
    scores.append(cli.json("reduce", "t.parquet", "--scheduler", "threads")["scores"]["all"]["value"])
    assert max(scores) < 0.7


def test_a_test_file_of_known_patients_is_called_that(cli):
    patient, table = visits()
    table.insert(0, "patient_id", patient)
    later = (patient >= 60) | (np.arange(len(table)) % 4 == 0)
    table[later].to_csv("later.csv", index=False)
    summary = cli.mine(table[~later], "-m", "knn", "--test", "later.csv")
    (other,) = summary["other_scores"]
    assert (other["case"], other["score"]["rows"]) == ("for new patients", 120)
    assert "share their 'patient_id'" in summary["case"]


@pytest.mark.parametrize("command", ["mine", "compare", "reduce", "edit"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "wardd"], "no column 'wardd'. Did you mean 'ward'"),
        (["--time", "dai"], "no column 'dai'"),
        (["--group", "site"], "a single group"),
        (["--time", "ward"], "dates or numbers"),
        (["--time", "day"], "a single time"),
        (["--group", "y", "-t", "y"], "is the target"),
    ],
)
def test_bad_groups_and_times_are_refused(cli, command, options, message):
    more = pd.DataFrame({"ward": list("abc") * 20, "site": "Brno", "day": "2024-01-31"})
    pd.concat([more, signal_table(60)], axis=1).to_csv("t.csv", index=False)
    assert message in cli.refuses(command, "t.csv", *options)
